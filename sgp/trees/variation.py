"""What operators may know besides their parents."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sgp.programs.words import arity_of
from sgp.randomness import Stream
from sgp.trees.alphabet import FIRST, Alphabet
from sgp.trees.edits import UNIFORM_POINTS, Limits
from sgp.trees.growth import feasible_sizes

if TYPE_CHECKING:
    from sgp.fitting.rules import Rules
    from sgp.selection.selector import Selector
    from sgp.semantic.guided.guide import Guide

_ALWAYS_GROWN = 4096  # nodes


@dataclass(frozen=True)
class Variation:
    symbols: Alphabet
    limits: Limits
    rng: Stream
    function_probability: float = UNIFORM_POINTS
    attempts: int = 1
    mutation_depth: int = 4
    constant_noise: float = 0.1
    selector: "Selector | None" = None  # the engine's, which may keep an archive
    guide: "Guide | None" = None  # where an operator looks at programs' outputs
    rules: "Rules | None" = None  # where an operator suits its constants to the inputs' ranges

    @cached_property
    def largest_graft(self) -> int:
        """Where subtree mutation stops growing. It is not the size limit, which would bias the sizes proposed."""
        return int(min(self._grown_size(max(self._arities)), max(self.limits.size, _ALWAYS_GROWN)))

    @cached_property
    def mean_graft(self) -> float:
        """NaN if a graft can be cut short."""
        is_exact = self._grown_size(max(self._arities)) == self.largest_graft
        return self._grown_size(sum(self._arities) / len(self._arities)) if is_exact else math.nan

    def feasible_below(self, size: int) -> np.ndarray:
        """Whether a tree can have each size from 0 to at least size - 1."""
        bits = size.bit_length()
        if bits not in self._feasible:
            self._feasible[bits] = np.isin(np.arange(1 << bits), feasible_sizes(self.symbols, 1, 1 << bits))
        return self._feasible[bits]

    @cached_property
    def _feasible(self) -> dict[int, np.ndarray]:
        return {}

    @cached_property
    def _arities(self) -> list[int]:
        return [arity_of(word) for word in self.symbols[FIRST:].tolist()]

    def _grown_size(self, arity: float) -> float:
        size = 1.0
        for _ in range(self.mutation_depth):
            size = 1 + arity * size
        return size
