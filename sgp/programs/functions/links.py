"""The node that holds together the roots of a program with several outputs; see `sgp.programs.roots`."""

from sgp.programs.definition import declare
from sgp.programs.value_types import TypeSignature, ValueType

OUTPUTS = ValueType("outputs", why_no_predictions="linked outputs must be split into roots before they can predict")

declare(TypeSignature.closed(OUTPUTS, 2), "link", "the outputs a, and then the output b")
