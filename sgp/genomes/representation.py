"""All that is particular to one kind of genome."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.search.engine import Arrays

Crossover = Callable[[Forest, Forest], Forest]  # a child for each parent and its donor
Mutation = Callable[[Forest], Forest]


class Expressed(NamedTuple):
    programs: Forest  # postfix trees, or what `listings.effective` makes; an invalid genome's is empty
    genomes: Forest | None = None  # to keep in their places: pruned, say, or with notes for crossover
    sizes: np.ndarray | None = None  # if given, the engine does not read the programs, nor hold them to its limits


class Representation(ABC):
    """A genome is a run of words: whole numbers from 0 up, or words of programs. Operators return new forests.

    Only `first_genomes` and the operators may draw from the island's stream.
    """

    crossover: tuple[str, Crossover] | None = None  # with its name; parents come as `express` left them
    mutations: Sequence[tuple[str, Mutation]] = ()  # one is drawn for each mutant; repeats add weight
    has_programs = True  # otherwise what it expresses is for its problem alone to read, as text is

    @abstractmethod
    def first_genomes(self, count: int) -> Forest: ...

    @abstractmethod
    def express(self, genomes: Forest) -> Expressed: ...

    @abstractmethod
    def lift(self, program: Graph) -> np.ndarray | str:
        """A genome with the same outputs, or in a few fixed words why there is none.

        The engine has checked the program against its limits, and goes on to check that the genome is valid.
        """

    def state(self) -> Arrays:
        """Whatever it has learned, for a checkpoint."""
        return {}

    def restore(self, state: Arrays) -> None:  # noqa: B027
        """Takes back what `state` gave."""
