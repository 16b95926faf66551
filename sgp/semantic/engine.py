"""What the geometric semantic engines share: individuals that are a vector and a record in an ancestry."""

from abc import abstractmethod
from collections import defaultdict

import numpy as np

from sgp.core.context import Arrays, IslandContext
from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.model import Model
from sgp.programs.words import MAX_NODES
from sgp.search.evaluator import Evaluator
from sgp.search.footprint import Footprint
from sgp.search.migration import Migrants
from sgp.semantic import exchange
from sgp.semantic.ancestry import ID, NOBODY, Ancestry, lowered
from sgp.semantic.settings import SemanticSettings

_MOST_TRAVELLING_WORDS = 100_000  # of a program that no tree could hold
_SCORED_OTHERWISE = "semantic engines score three or more classes in their own way"


class SemanticEngine:
    """It stands in for a search, its population, its strategy and its migration."""

    form, lifts_own_engine, keeps_one_parent, is_stuck, has_halted, local_search, elite_count = (
        "",
        False,
        False,
        False,
        False,
        None,
        0,
    )
    population = strategy = search = representation = property(lambda self: self)
    vectors: np.ndarray  # a row for each individual

    def __init__(self, settings: SemanticSettings, problem: BaseProblem, site: IslandContext) -> None:
        problem = problem.require(SupervisedProblem, f"engine={settings.name}")
        self._problem, self._inputs, self._rng = problem, len(problem.input_names), site.rng
        self.evaluator, self.ancestry = Evaluator(problem, site.island == 0), Ancestry(site.island)
        count = settings.individuals
        self.records, self._champion = np.full(count, NOBODY), NOBODY  # places in the ancestry
        self.errors, self._sizes, self.lineage_ids = np.full(count, np.inf), np.zeros(count), np.zeros(count, np.int64)
        self._is_scored_otherwise = getattr(problem, "scores_terms", False)
        self._fetch: exchange.Fetch | None = None

    def next_generation(self) -> None:
        self.rows: dict[str, list[tuple]] = defaultdict(list)
        self.evaluator.champion_lineage_id = int(self.lineage_ids[0])
        if self._champion == NOBODY:
            self._found()
        else:
            self._advance()
        received, self._fetch = self._fetch.received if self._fetch else 0, None
        if self._sweep_if_due() or received:
            self.rows["ancestry"].append((len(self.ancestry), len(self.ancestry.words), received))

    @abstractmethod
    def _found(self) -> None: ...

    @abstractmethod
    def _advance(self) -> None: ...

    @property
    def sizes(self) -> np.ndarray:
        return self._sizes

    def __len__(self) -> int:
        return len(self.errors)

    def best_error(self) -> float:
        return float(self.errors.min())

    def errors_of(self, migrants: Migrants) -> np.ndarray:
        return migrants.errors

    def learned(self) -> list[tuple]:
        return []

    def sample_graph(self) -> Graph | None:
        return None

    def footprint(self, is_sampled: bool) -> Footprint:
        return Footprint()

    def mean_size(self) -> float:
        return sum(self._sizes.tolist()) / len(self._sizes)

    def mean_size_when_cut(self, evaluations: int, nodes: int) -> float:
        return sum(self._sizes[:evaluations].tolist()) / len(self._sizes[:evaluations])

    def model(self) -> Model:
        return self.model_of(self._champion)

    def model_of(self, record: int) -> Model:
        return self._problem.model(self._graph(record))

    def champion_size(self, program: np.ndarray, model: Model) -> float:
        return model.size

    def state(self) -> Arrays:
        own = {name: array.copy() for name, array in self._individuals().items()}
        return {**own, "champion": np.array([self._champion]), **self.ancestry.state()}

    def restore(self, state: Arrays) -> None:
        for name, array in self._individuals().items():
            array[:] = state[name]
        self._champion = state["champion"].item()
        self.ancestry.restore(state)

    def emigrants(self, chosen: np.ndarray) -> Migrants:
        arrays = {"ids": self.ancestry.records[self.records[chosen], ID], "vectors": self.vectors[chosen]}
        return Migrants(self.form, self.errors[chosen], self._sizes[chosen], arrays, is_whole=False)

    def refusals(self, party: Migrants) -> list[str | None]:
        return [None if party.form == self.form else f"made of {party.form}, not {self.form}"] * len(party.errors)

    def request(self, admitted: dict[int, tuple[Migrants, np.ndarray]]) -> dict[int, Arrays]:
        self._fetch = exchange.Fetch(self.ancestry)
        return self._fetch.requests({source: party.arrays["ids"][at] for source, (party, at) in admitted.items()})

    def supply(self, request: Arrays) -> Arrays:
        return exchange.supply(self.ancestry, request)

    def receive(self, supplies: dict[int, Arrays]) -> dict[int, Arrays]:
        assert self._fetch
        return self._fetch.receive(supplies)

    def admit(self, party: Migrants, members: np.ndarray, places: np.ndarray) -> None:
        known = self.ancestry.places()
        self.records[places] = [known[member] for member in party.arrays["ids"][members].tolist()]
        self.vectors[places] = party.arrays["vectors"][members]
        self.errors[places], self._sizes[places] = party.errors[members], party.sizes[members]

    def graph_of(self, individual: int) -> Graph | str:
        if self._is_scored_otherwise:
            return _SCORED_OTHERWISE
        record = int(self.records[individual])
        if self._sizes[individual] > MAX_NODES and self.ancestry.line(record)[1].nodes > _MOST_TRAVELLING_WORDS:
            return "too large to travel"
        return self._graph(record)

    def lift(self, program: Graph) -> np.ndarray | str:
        """It becomes a founder, whatever functions it has: only random trees keep to engine.functions."""
        if self.form.startswith("polynomials"):
            return f"not among the {self.form}"
        return _SCORED_OTHERWISE if self._is_scored_otherwise else listings.program_of(program)

    def admit_lifted(self, lifted: Forest, errors: np.ndarray, places: np.ndarray) -> None:
        self.records[places] = self.ancestry.add(np.full((len(lifted), 2), NOBODY), lifted)
        self.errors[places] = errors
        self.vectors[places], self._sizes[places] = self._as_founders(lifted)

    def _as_founders(self, programs: Forest) -> tuple[np.ndarray, np.ndarray]:
        """Their vectors and sizes."""
        return self._problem.vectors(programs), listings.measured(programs)[0]

    def _graph(self, record: int) -> Graph:
        return lowered(*self.ancestry.line(record), self._inputs)

    def _individuals(self) -> Arrays:
        own = {"records": self.records, "vectors": self.vectors, "sizes": self._sizes}
        return {**own, "errors": self.errors, "lines": self.lineage_ids}

    def _sweep_if_due(self) -> bool:
        if is_due := self.ancestry.needs_sweeping:
            places = self.ancestry.sweep(np.append(self.records, self._champion))
            self.records, self._champion = places[:-1], int(places[-1])
        return is_due
