"""The settings of the representations whose genomes are sequences of instructions."""

from typing import Annotated

from pydantic import Field

from sgp.genomes.language import Bounds, Depth, LanguageSettings

Length = Annotated[int, Field(ge=1, le=100_000)]


class SequenceSettings(LanguageSettings):
    """The lengths of genomes that are sequences of instructions."""

    initial_length: Bounds[Length] = (5, 20)
    """[shortest,longest]: the instructions in a first genome, up to max_length."""
    max_length: Length = 200
    """The most instructions in a genome, dead ones included."""
    max_depth: Depth | None = None


class RegisterSettings(SequenceSettings):
    """The settings of the register machine."""

    registers: int = Field(8, ge=1, le=256)
    """The registers that instructions write to. They start as the inputs, repeated, and the first is the output."""
    protect_inputs: bool = True
    """Inputs can always be read. Otherwise they are only in the registers, and can be overwritten; there are then at
    least as many registers as inputs."""
    skip_rate: float = Field(0.0, ge=0, lt=1)
    """The share of new instructions that skip the next one unless a > b; for Boolean programs unless a, and for
    discrete ones unless a = b. They bring `if` into programs, whatever engine.functions is."""
