"""The settings that mean the same in every engine that has them: what programs are made of, and their limits."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field, ValidationInfo

from sgp.core.settings import Settings
from sgp.errors import InputError
from sgp.programs.words import MAX_NODES


def _in_order(bounds: tuple[float, float], field: ValidationInfo) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise InputError(f"engine.{field.field_name}={list(bounds)} must be [low,high]")
    return bounds


_Bound = TypeVar("_Bound")
Bounds = Annotated[tuple[_Bound, _Bound], AfterValidator(_in_order)]
Size = Annotated[int, Field(ge=1, le=MAX_NODES)]
Depth = Annotated[int, Field(ge=0, le=MAX_NODES)]


class LanguageSettings(Settings):
    """What programs are made of, and how large they may be."""

    functions: list[str] = Field(min_length=1)
    """The functions that programs may use. The problem supplies the default."""
    constants: list[float] = []
    """Fixed constants, each a terminal."""
    random_constants: Bounds[float] | None = None
    """[low,high]: one more terminal, which takes a uniform value when it is drawn. The problem may supply a default."""
    max_size: Size | None = None
    """The most nodes in a program; null for no limit. The problem may supply a default."""
    max_depth: Depth | None = 17
    """The most edges from root to leaf; null for no limit."""

    @property
    def all_functions(self) -> list[str]:
        """Every function that a program may hold, even if no operator draws it."""
        return self.functions
