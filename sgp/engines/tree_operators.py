"""Registers the semantic tree operators."""

from contextlib import suppress

from sgp.semantic.guided import filters, replacements
from sgp.trees.catalogue import GUIDED_CROSSOVERS, GUIDED_MUTATIONS
from sgp.trees.operators import CROSSOVERS, MUTATIONS

for registry, names in ((CROSSOVERS, GUIDED_CROSSOVERS), (MUTATIONS, GUIDED_MUTATIONS)):
    for name in names:
        with suppress(ValueError):  # it has registered itself
            registry.register(name)(getattr(replacements, name, None) or getattr(filters, name))
