"""Trajectories: the states of a system, and any inputs that drive it, at rising times."""

import hashlib
import itertools
import json
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

FEWEST_ROWS = 8  # of a trajectory


class Trajectories(NamedTuple):
    """One or several trajectories, one after another."""

    times: np.ndarray
    states: np.ndarray  # [states, rows]
    inputs: np.ndarray  # [inputs, rows]
    edges: np.ndarray  # each trajectory's first row, and then the number of all rows

    @property
    def spans(self) -> list[slice]:
        """The rows of each trajectory."""
        return list(itertools.starmap(slice, itertools.pairwise(self.edges.tolist())))

    def take(self, spans: list[slice]) -> "Trajectories":
        """Returns these runs of rows, each as a trajectory."""
        rows = np.concatenate([np.arange(0), *(np.arange(span.start, span.stop) for span in spans)])
        edges = np.cumsum([0, *(span.stop - span.start for span in spans)])
        return Trajectories(self.times[rows], self.states.take(rows, axis=1), self.inputs.take(rows, axis=1), edges)

    def split(self, test_fraction: float) -> tuple["Trajectories", "Trajectories"]:
        """Returns the training and the test part: the last trajectories, or if there are too few, the end of each.

        Rows between training rows would test nothing but interpolation.
        """
        spans = self.spans
        if (held_out := min(int(test_fraction * len(spans)), len(spans) - 1)) or not test_fraction:
            return self.take(spans[: len(spans) - held_out]), self.take(spans[len(spans) - held_out :])
        early, late = [], []
        for span in spans:
            cut = max(span.start + FEWEST_ROWS, span.stop - round(test_fraction * (span.stop - span.start)))
            cut = cut if span.stop - cut > 2 else span.stop  # the start is fitted, so fewer rows test nothing
            early.append(slice(span.start, cut))
            late += [slice(cut, span.stop)] if cut < span.stop else []
        return self.take(early), self.take(late)


@dataclass
class TrajectoryTable:
    """What a file of trajectories holds."""

    train: Trajectories
    test: Trajectories
    time_name: str
    state_names: list[str]
    input_names: list[str]
    notes: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str:
        """A hash of its content."""
        arrays = [*self.train, *self.test]
        facts = [self.time_name, self.state_names, self.input_names, [array.shape for array in arrays]]
        digest = hashlib.sha256(json.dumps(facts).encode())
        for array in arrays:
            digest.update(np.ascontiguousarray(array, "<f8").tobytes())
        return digest.hexdigest()
