"""The settings that mean the same in every engine that has them: what programs are made of, and their limits."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from sgp.errors import InputError
from sgp.programs.words import MAX_NODES
from sgp.settings import Settings

Size = Annotated[int, Field(ge=1, le=MAX_NODES)]
Depth = Annotated[int, Field(ge=0, le=MAX_NODES)]


class LanguageSettings(Settings):
    functions: list[str] = Field(min_length=1)
    """The functions that programs may use. The problem supplies the default."""
    constants: list[float] = []
    """Fixed constants, each a terminal."""
    random_constants: tuple[float, float] | None = None
    """[low,high]: one more terminal, which takes a uniform value when it is drawn. The problem may supply a default."""
    max_size: Size | None = None
    """The most nodes in a program; null for no limit. The problem may supply a default."""
    max_depth: Depth | None = 17
    """The most edges from root to leaf; null for no limit."""

    @model_validator(mode="after")
    def _constants_have_a_range(self) -> Self:
        if (bounds := self.random_constants) and bounds[0] > bounds[1]:
            raise InputError(f"engine.random_constants={list(bounds)} must be [low,high]")
        return self
