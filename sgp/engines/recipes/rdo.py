"""Tree GP with the random desired operator."""

from typing import Any, ClassVar

from pydantic import model_validator

from sgp.engines.recipes.tree import TreeRecipe
from sgp.search.recipe import register_engine

_OPERATORS = {"mutation": ["rdo"], "one_operator": True, "crossover_rate": 0.5, "mutation_rate": 0.5}


@register_engine
class RdoRecipe(TreeRecipe):
    """Tree GP with half of its children from semantic backpropagation (Wieloch and Krawiec 2013)."""

    name: str = "rdo"

    fits_tables: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _has_its_operators(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Either rate, given alone, leaves the other children to the other operator."""
        rates = {}
        for one, other in (("crossover_rate", "mutation_rate"), ("mutation_rate", "crossover_rate")):
            if isinstance(rate := given.get(one), int | float) and 0 <= rate <= 1:
                rates[other] = round(1 - rate, 12)
        return {**_OPERATORS, **rates, **given}
