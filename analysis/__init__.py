"""Statistics, reports, checks of theory and studies. They read records, and never start a run themselves."""

import warnings

from sgp.core.name_clashes import explanation, unreported

for _clash in unreported(__name__):  # a script or notebook would otherwise get our modules and believe them its own
    warnings.warn(explanation(_clash), stacklevel=2)
