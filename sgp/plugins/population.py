"""A population as users' selections and probes see it."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.plugins.trees import Language, Tree, forest_of
from sgp.plugins.trials import edge_case_trees
from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.programs.listings import measured, written_out

_MOST_TRIED = 1000
_MOST_NODES = 100_000_000


class PopulationView:
    """A read-only population, with its `generation` and its `language`.

    Its lists and arrays have an entry for each individual, and are made when they are first asked for.
    """

    def __init__(
        self,
        programs: Forest | None,
        errors: np.ndarray,
        sizes: np.ndarray,
        problem: BaseProblem,
        language: Language,
        generation: int,
    ) -> None:
        self._programs, self._errors, self._sizes, self._problem = programs, errors, sizes, problem
        self.language, self.generation = language, generation

    @classmethod
    def edge_cases(cls, count: int, problem: BaseProblem, language: Language) -> list["PopulationView"]:
        """Returns populations for trials: one with infinite and zero errors, one all tied, and one all infinite."""
        count = min(count, _MOST_TRIED)
        trees = edge_case_trees(language) if language.inputs else []
        programs = forest_of(trees).take(np.arange(count) % len(trees)) if trees else None
        sizes = programs.sizes if programs else np.arange(count) % 7 + 1
        patterns = [1.5, math.inf, 0.0, 1.5, 0.25, 1e300], [1.0], [math.inf]
        return [cls(programs, np.resize(errors, count), sizes, problem, language, 1) for errors in patterns]

    def __len__(self) -> int:
        return len(self._errors)

    @cached_property
    def errors(self) -> list[float]:
        """Less is better. A program that is not finite on some row has infinity."""
        return self._errors.tolist()

    @cached_property
    def sizes(self) -> list[int]:
        return self._sizes.tolist()

    @cached_property
    def trees(self) -> list[Tree]:
        if not self.language.has_trees:
            raise InputError("this engine's individuals are not trees")
        if measured(programs := self._forest())[0].sum() > _MOST_NODES:
            raise InputError(f"as trees, these programs have over {_MOST_NODES:,} nodes; set engine.max_size")
        return self.language.trees(written_out(programs))

    @cached_property
    def outputs(self) -> np.ndarray:
        """The programs' outputs after any linear scaling, of shape (individuals, training rows)."""
        return self._cases.outputs(self._forest())

    @cached_property
    def case_errors(self) -> np.ndarray:
        """Each output's distance from the target, of the same shape."""
        return self._cases.errors(self.outputs)

    @property
    def target(self) -> np.ndarray:
        return self._cases.target.copy()

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns copies of the errors and sizes, for kernels."""
        return self._errors.copy(), self._sizes.copy()

    def _forest(self) -> Forest:
        if self._programs is None:
            raise InputError("this population has only errors and sizes")
        return self._programs

    @cached_property
    def _cases(self) -> Any:
        from sgp.selection.cases import TrainingCases

        return TrainingCases(self._problem.require(SupervisedProblem, "a plug-in that reads outputs"))
