"""Problems that score a program by its outputs on rows of inputs."""

import copy
from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np

from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.model import Model

_BATCH_NODES = 200_000


class CaseScoring(NamedTuple):
    """How a program's output on one training case is judged, for selection by cases."""

    weights: np.ndarray  # by case
    tolerance: float  # the distance from the target within which a case is solved
    has_labels: bool  # the target is a class
    is_discrete: bool  # programs' outputs are classes too
    counts_misses: bool  # a case's error is 0 or 1, and not a distance
    is_squared: bool  # the problem's error sums the squares of the cases' errors
    has_pass_mark: bool  # the problem itself says which outputs pass a case


class SupervisedProblem(BaseProblem):
    """A problem with rows of inputs and a target.

    A vector is a program's outputs on the training rows, in the form that the evaluator takes and gives.
    """

    interface_of = Capability.TARGET_OUTPUTS
    capabilities = Capability.TARGET_OUTPUTS | Capability.CASE_ERRORS
    inputs: np.ndarray  # a vector for each input
    target: np.ndarray  # by row
    needs_trees = False

    @property
    def is_scaled(self) -> bool:
        """Whether a program is scored after the linear map of its output that fits the target best."""
        return False

    def on(self, vectors: np.ndarray) -> Self:
        """Returns the same problem with these vectors as its inputs, to score each as a one-leaf program."""
        other = copy.copy(self)
        other.inputs = vectors
        return other

    def vectors(self, programs: Forest) -> np.ndarray:
        """Returns each program's vector."""
        if programs.nodes <= _BATCH_NODES:
            return self._batch(programs).outputs()
        return np.concatenate([self._batch(batch).outputs() for batch in programs.batches(_BATCH_NODES)])

    def by_row(self, vectors: np.ndarray) -> np.ndarray:
        """Returns the vectors with one number for each row, comparable with `target`."""
        return vectors

    @abstractmethod
    def train_error(self, model: Model) -> float:
        """Returns the model's error on the training rows, from a fresh evaluation."""

    @abstractmethod
    def on_rows(self, rows: np.ndarray) -> "SupervisedProblem":
        """Returns the same problem on some of its training rows, with no test rows."""

    @abstractmethod
    def case_scoring(self) -> CaseScoring:
        """Returns how single cases are judged."""

    def _batch(self, programs: Forest) -> Batch:
        return Batch(lower(programs), self.inputs)
