"""The letters of the Royal Tree problem. They have no kernels: a tree is scored by its shape."""

from sgp.programs.definition import declare
from sgp.programs.value_types import ROYAL, TypeSignature

ROYAL_LETTERS = "ABCDE"

for _arity, _letter in enumerate(ROYAL_LETTERS, 1):
    declare(TypeSignature.closed(ROYAL, _arity), _letter, f"the Royal Tree's letter of arity {_arity}")
