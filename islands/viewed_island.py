"""An island that searches on its own view of the problem, and is judged on the common problem."""

from collections.abc import Collection, Sequence

import numpy as np

from islands import migration
from islands.common_ground import CommonChampion, ViewSolutions
from islands.island import Island, Rows, State, Status
from islands.lineage import Route
from islands.migration import Arrivals, Entry, MigrantBatch
from islands.setup import SetupSettings
from islands.translation import translated
from sgp.core.context import Arrays
from sgp.errors import InputError
from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.problems.views import Translation
from sgp.programs.graph import Graph
from sgp.programs.model import Model
from sgp.search.search import Finalist, Part, Search


class ViewedIsland(Island):
    """Its status, its champion and the table `generations` are in the common problem's terms, and all else in its own.

    A migrant from an island with another view is scored again, at the cost of an evaluation. One that predicts another
    function of the target is first translated, if this island can hold the translation.
    """

    def __init__(
        self, settings: SetupSettings, problem: BaseProblem, seed: int, index: int, probes: Collection[str]
    ) -> None:
        self._views = settings.islands.island_views
        self._viewed, self._view = self._views.problem(problem, seed, index), self._views.key(index)
        super().__init__(settings, self._viewed.problem, seed, index, probes)
        representation = self.search.representation
        if not (representation.has_programs or representation.depends_on_rows):  # a semantic engine can build them
            raise InputError(f"islands.views needs expressions, which engine={self.recipe.name} does not make")
        self._common = CommonChampion(problem.require(SupervisedProblem, "islands.views"), self._viewed, self.search)
        self._probes.compare_on(problem, self._viewed, has_own_rows=self._views.is_own(index))
        self._crossings.problem = problem  # in whose inputs programs travel
        self._migrant_costs = _MigrantCosts()
        self.search.parts = ViewSolutions(self._common, self.search), *self.search.parts, self._migrant_costs

    @property
    def status(self) -> Status:
        return super().status._replace(**self._common.standing._asdict())

    @property
    def is_solved(self) -> bool:
        return self._common.standing.solved_at > 0

    def step(self, rows: Rows, arrivals: Arrivals | None = None) -> bool:
        generation, evaluations = self.generation, self.evaluator.totals.evaluations
        self._migrant_costs.scored = []
        received = {source: self._as_received(batch, source) for source, batch in (arrivals or {}).items()}
        goes_on = super().step(rows, received)
        if self.generation > generation:
            is_new = self.evaluator.totals.best_at > evaluations
            judged = self._common.judge(self.generation, self.champion_route) if is_new else None
            *start, own_error, mean_size = rows["generations"].pop()
            rows["generations"].append((*start, self._common.standing.best_error, mean_size))
            rescored = sum(len(errors) for errors, _ in self._migrant_costs.scored)
            rows["views"].append((self.index, self.generation, own_error, judged, rescored))
        return goes_on

    def front(self) -> Arrays | None:
        return self._common.front()

    def finalists(self, fronts: list[Arrays]) -> list[Finalist]:
        return self._common.finalists(fronts, self._seed)

    @property
    def lineage(self) -> Route:
        return self._common.route

    def champion(self) -> tuple[Model, float]:
        return self._common.model_and_size()

    def state(self) -> State:
        return super().state() | self._common.state()

    def restore(self, state: State) -> None:
        super().restore(state)
        self._common.restore(state)

    def _batch_of(self, chosen: np.ndarray, destinations: list[int]) -> MigrantBatch:
        """Programs travel in the common problem's inputs."""
        batch = super()._batch_of(chosen, destinations)
        programs = batch.programs
        if not programs and any(self._views.key(island) != self._view for island in destinations):
            programs = migration.graphs_for(self._settings.engines, self.migration, chosen)
        if not all(self._views.have_one_target(self.index, island) for island in destinations):
            batch = batch._replace(predictions=_rewritten(programs, self._common.prediction))
        programs = _rewritten(programs, self._viewed.outward)
        return batch._replace(programs=programs, view=self._view, inputs=list(self._viewed.problem.input_names))

    def _as_received(self, batch: MigrantBatch, source: int) -> MigrantBatch:
        """A genome that would mean something else here is not taken as it is, but lifted from its program."""
        programs = _rewritten(batch.programs, self._viewed.inward)
        predictions = () if self._views.have_one_target(self.index, source) else batch.predictions
        translations = [translated(each, self._viewed, self.migration) for each in predictions]
        has_same_inputs = batch.inputs == list(self._viewed.problem.input_names)
        if any(translations):
            programs = [translation or program for translation, program in zip(translations, programs, strict=True)]
        elif batch.view == self._view or (has_same_inputs and not self.search.representation.depends_on_rows):
            return batch._replace(programs=programs)
        return batch._replace(programs=programs, migrants=batch.migrants._replace(form=""), engine="")

    def _entries_of(self, batch: MigrantBatch) -> Sequence[Entry]:
        return migration.entries_of(batch, self.migration, self.recipe.name)

    def _with_errors_here(self, batch: MigrantBatch, entries: Sequence[Entry]) -> MigrantBatch:
        members = np.flatnonzero([not isinstance(entry, str) for entry in entries] & (batch.migrants.sizes > 0))
        if batch.view == self._view or not len(members):
            return batch
        programs, errors = migration.programs_of(batch, entries, members, self.migration), batch.migrants.errors.copy()
        errors[members] = self.search.problem.errors(programs)
        self._migrant_costs.scored.append((errors[members], programs.nodes))
        return batch._replace(migrants=batch.migrants._replace(errors=errors))


def _rewritten(programs: Sequence[Graph | str], rewrite: Translation) -> list[Graph | str]:
    """A text says why a migrant has no program, and stays as it is."""
    return [each if isinstance(each, str) else rewrite(each) for each in programs]


class _MigrantCosts(Part):
    """Charges for migrants that were scored again, within the generation, where the budget may end."""

    def __init__(self) -> None:
        self.scored: list[tuple[np.ndarray, int]] = []  # the errors and nodes of the migrants that have just come

    def begin_generation(self, search: Search) -> None:
        evaluator = search.evaluator
        for errors, nodes in self.scored:
            evaluator.least_recent_error = min(evaluator.least_recent_error, float(errors.min()))
            evaluator.charge(len(errors), nodes / len(errors))
