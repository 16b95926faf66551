"""Dynamic subset selection (Gathercole and Ross 1994): scores on cases that are difficult, or long unused."""

import numpy as np

from sgp.engines.engine import Arrays, Site
from sgp.engines.mating import Mating
from sgp.problems.problem import Problem
from sgp.selectors import urn
from sgp.selectors.by_cases import ByCases
from sgp.selectors.selector import Pool
from sgp.selectors.settings import SelectionSettings


class DynamicSubsets(ByCases):
    """A case is drawn by difficulty + age^3.5. Its difficulty is the number of programs that last failed it."""

    def __init__(self, settings: SelectionSettings, problem: Problem, site: Site) -> None:
        super().__init__(settings, problem, site)
        self.difficulty, self.age = np.zeros(problem.train_rows), np.ones(problem.train_rows)

    def mating(self, pool: Pool) -> Mating:
        for sample in self.samples:
            self.difficulty[sample.rows] = np.count_nonzero(~self.passes(pool), axis=0)
        return super().mating(pool)

    def state(self) -> Arrays:
        return {**super().state(), "case_difficulty": self.difficulty.copy(), "case_age": self.age.copy()}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.difficulty, self.age = state["case_difficulty"].copy(), state["case_age"].copy()

    def _draw_rows(self) -> list[np.ndarray]:
        age = self.age
        rows = urn.sample(self.difficulty + age * age * age * np.sqrt(age), self.sample_size, self.rng)
        age[rows] = 0
        age += 1
        return [rows]
