"""Recorded runs as paths through the chain of their populations."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.checks.support.population_chain import PopulationChain
from analysis.checks.support.programs import language_of
from analysis.checks.support.samples import RunSample
from analysis.checks.support.spaces import finite_space
from sgp.errors import InputError


class ChainRuns:
    """The Markov chain of a set-up's populations, and the states and steps that its runs went through."""

    def __init__(self, sample: RunSample, **changes: Any) -> None:
        """`changes` are engine settings that the chain has in place of the runs' own."""
        space, settings = finite_space(sample), sample.settings
        self.settings = space.settings.model_copy(update=changes)
        self.chain = PopulationChain(space._replace(settings=self.settings))
        self.generations, self.stops = settings["budget.generations"], settings["budget.stop_on_success"]
        is_whole = sample.runs["generations"].eq(self.generations) | sample.runs["solved"] & self.stops
        if not self.generations or not is_whole.all() or settings["islands.count"] > 1:
            raise InputError("this check needs islands.count=1, and runs that end by budget.generations, of 1 or more")
        if sample.runs["data_id"].nunique() > 1:
            raise InputError("this check needs the same data in every run; see problem.data_seed")
        self.count, self.named, self._language = len(sample.runs), sample.named, language_of(sample)
        self.visits = self._visits(sample["individuals"])
        states, is_step = self.visits["state"].to_numpy(), self.visits["generation"].to_numpy()[1:] > 0
        self.steps = np.zeros(self.chain.moves.shape, np.int64)  # from each state to each
        np.add.at(self.steps, (states[:-1][is_step], states[1:][is_step]), 1)

    def laws(self, while_unsolved: bool = False) -> np.ndarray:
        """Returns `PopulationChain.laws`, starting from the runs' own first populations."""
        first = np.bincount(self.visits.loc[self.visits["generation"] == 0, "state"], minlength=len(self.steps))
        return self.chain.laws(first / self.count, self.generations, while_unsolved)

    def unsolved(self) -> np.ndarray:
        """Returns how many runs have not yet held a solution, by generation."""
        firsts = self.visits[self.chain.is_solved[self.visits["state"]]].groupby("run")["generation"].min()
        return self.count - np.bincount(firsts, minlength=self.generations + 1).cumsum()

    def bounds(self) -> np.ndarray:
        """Returns the theorem's upper bound on the share of unsolved runs, by generation."""
        births = (self.settings.population - self.settings.elites) * np.arange(self.generations + 1)
        return (1 - self.chain.least_chance_of_a_solution()) ** births

    def text(self, state: int) -> str:
        members = np.repeat(np.arange(len(self.chain.programs)), self.chain.states[state])
        return "{" + ", ".join(self._language.text(self.chain.programs[member]) for member in members) + "}"

    def _visits(self, individuals: pd.DataFrame) -> pd.DataFrame:
        """Returns each run's state in each generation. A recorded program is recognised by its size and error."""
        known = pd.MultiIndex.from_arrays([self.chain.sizes, self.chain.errors])
        if not known.is_unique:
            raise InputError(
                "this check needs programs that all differ in size or in error; see problem and engine.functions"
            )
        numbers = known.get_indexer(pd.MultiIndex.from_frame(individuals[["size", "error"]]))
        if (numbers < 0).any():
            raise InputError("this check needs operators that keep to the given symbols; see engine.mutation")
        keys = {"run": individuals["run_id"].cat.codes.to_numpy(), "generation": individuals["generation"].to_numpy()}
        copies = pd.DataFrame(np.eye(len(known), dtype=np.int64)[numbers]).assign(**keys).groupby(list(keys)).sum()
        return copies.index.to_frame(index=False).assign(state=self.chain.state_of(copies.to_numpy()))
