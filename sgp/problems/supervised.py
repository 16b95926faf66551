"""Problems that score a program by its outputs on rows of inputs."""

import copy
from abc import abstractmethod
from typing import Self

import numpy as np

from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.model import Model

_BATCH_NODES = 200_000


class Supervised(Problem):
    """A vector is a program's outputs on the training rows, in the form that the evaluator takes and gives."""

    inputs: np.ndarray  # a vector for each input
    target: np.ndarray  # by row
    needs_trees = False

    @property
    def is_scaled(self) -> bool:
        """Whether a program is scored after the linear map of its output that fits the target best."""
        return False

    def on(self, vectors: np.ndarray) -> Self:
        """The same problem with other inputs, which is how vectors are scored: each as a program of one leaf."""
        other = copy.copy(self)
        other.inputs = vectors
        return other

    def vectors(self, programs: Forest) -> np.ndarray:
        if programs.nodes <= _BATCH_NODES:
            return self._batch(programs).outputs()
        return np.concatenate([self._batch(batch).outputs() for batch in programs.batches(_BATCH_NODES)])

    def by_row(self, vectors: np.ndarray) -> np.ndarray:
        """As numbers that compare with `target`."""
        return vectors

    @abstractmethod
    def train_error(self, model: Model) -> float:
        """From a fresh evaluation."""

    def _batch(self, programs: Forest) -> Batch:
        return Batch(lower(programs), self.inputs)
