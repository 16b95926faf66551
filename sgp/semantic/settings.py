"""The settings of the geometric semantic operators."""

from typing import Annotated, Literal

from pydantic import Field

from sgp.core.settings import Count, Settings
from sgp.genomes.language import Bounds

Depth = Annotated[int, Field(ge=0, le=12)]


class GeometricSettings(Settings):
    """What the geometric operators read, under either engine that uses them."""

    functions: list[str] = Field(min_length=1)
    """The functions of random real and Boolean trees. The problem supplies the default."""
    constants: list[float] = []
    """Fixed constants of random trees, each a terminal."""
    random_constants: Bounds[float] | None = None
    """[low,high]: one more terminal, which takes a uniform value when it is drawn. The problem may supply a default."""
    random_depth: Depth = 3
    """The greatest depth of the random trees that operators grow."""

    founders: Literal["trees", "constant", "table"] = "trees"
    """The first programs: random trees; the constant 0, false or class 1; or uniformly random tables of outputs."""
    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which first trees are spread."""

    variant: Literal["bounded", "manhattan", "euclidean", "polynomial"] = "bounded"
    """Real programs. euclidean mixes parents by one random weight, and manhattan by a random function into [0, 1].
    bounded is manhattan whose mutation moves no output by more than the step. polynomial is euclidean on coefficients.
    """
    degree: int = Field(10, ge=1, le=100)
    """With variant=polynomial: the degree of every program and random function."""
    step: float = Field(1.0, gt=0)
    """Real mutation adds a step times the difference of two random functions."""
    random_step: bool = True
    """Draw each mutation's step uniformly from 0 to `step`."""

    block: Literal["point", "fixed", "alternative", "varying", "multiple_size"] = "point"
    """Boolean and classifier mutation forces the output wherever some variables have random values. They are: all;
    a set chosen once a run; one of several disjoint sets; a new set each time; or a new set of a new size.
    """
    block_variables: Count | None = None
    """The size of that set, which must be less than the number of inputs. By default 2 log2(rows) + 4, if that is."""

    def unused(self) -> set[str]:
        matters = {
            "initial_depth": self.founders == "trees",
            "degree": self.variant == "polynomial",
            "block_variables": self.block not in ("point", "multiple_size"),
        }
        return super().unused() | {key for key, is_used in matters.items() if not is_used}
