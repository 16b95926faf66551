"""The base of every group of settings: typed, checked once at the edge, and frozen."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Count = Annotated[int, Field(ge=1, lt=2**62)]
Natural = Annotated[int, Field(ge=0, lt=2**62)]
PopulationSize = Annotated[int, Field(ge=1, le=10_000_000)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """A group of settings. A field's docstring is its documentation for users."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    def unused(self) -> set[str]:
        """The fields that cannot affect the result, given the others."""
        return set()

    def repeats_anywhere(self) -> bool:
        """Whether results are the same on any machine. False if they call a library whose numbers vary with the CPU."""
        return True

    def identity(self) -> dict[str, Any]:
        """What these settings add to a run's name.

        Defaults are left out, so a new setting whose default changes nothing renames no run. Changing a default
        therefore needs a new RESULTS_VERSION.
        """
        return self.model_dump(mode="json", exclude_defaults=True, exclude=self.unused())
