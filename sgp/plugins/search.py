"""Makes a user's `Engine` one that an island can run."""

import inspect
from typing import Any

import numpy as np
from pydantic import ValidationError

from sgp.errors import InputError
from sgp.plugins.blame import PluginError
from sgp.plugins.classes import instance, settings_class, subclass_at
from sgp.plugins.code import once_per_version
from sgp.plugins.engine import Engine
from sgp.plugins.engine_settings import UsersEngineSettings
from sgp.plugins.guards import GuardedScorer, Guards
from sgp.plugins.residents import Resident, Rng
from sgp.plugins.trees import Language, Tree, forest_of
from sgp.plugins.trials import try_once
from sgp.probes import tree_rows
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.model import Model
from sgp.randomness import Stream
from sgp.search import engine
from sgp.search.engine import Arrays, IslandContext, Migrants
from sgp.search.footprint import Footprint
from sgp.search.language import LanguageSettings
from sgp.search.scorer import Scorer
from sgp.trees.breeder import TreeBreeder
from sgp.trees.settings import TreeSettings

_BREAKS_A_RULE = "breaks engine.bounded or engine.nesting"


@once_per_version
def engine_settings(path: str) -> type[UsersEngineSettings]:
    kind, fields = subclass_at(path, Engine), UsersEngineSettings.model_fields
    reserved = {"name", "population", *LanguageSettings.model_fields}
    own_meanings = frozenset(name for name in fields.keys() - reserved if _has_own_meaning(kind, name))
    made = settings_class(path, Engine, UsersEngineSettings, own_meanings)
    made._own_meanings = own_meanings
    return made


def _has_own_meaning(kind: type, name: str) -> bool:
    """Whether the class has an attribute of this name that is no value of the shared setting, as a method is not."""
    if not hasattr(kind, name):
        return any(name in inspect.get_annotations(base) for base in kind.__mro__)
    try:
        TreeSettings.model_validate({"functions": ["add"], name: getattr(kind, name)})
    except ValidationError:
        return True
    return False


def tried_engine(settings: UsersEngineSettings, problem: Problem, site: IslandContext) -> "UsersEngine":
    """Refuses an engine that fails in its first generations, or does not repeat."""
    searches: dict[Resident, UsersEngine] = {}

    def make(rng: Stream) -> Resident:
        search = UsersEngine(settings, problem.for_warmup(), site._replace(rng=rng, tables=()))
        searches[search.resident] = search
        return search.resident

    def act(resident: Resident) -> list[Tree]:
        """The second of two trials starts from the state of the first."""
        search = searches[resident]
        if hasattr(resident.code, "trees"):
            search.take_stock()
        else:
            search.next_generation()
        search.next_generation()
        return list(resident.code.trees)

    try_once(settings.name, Language.of(settings, problem), act, settings.model_dump_json(), make)
    return UsersEngine(settings, problem, site)


class UsersEngine(engine.Engine):
    """A line of descent belongs to a place in the population."""

    meter: Scorer

    def __init__(self, settings: UsersEngineSettings, problem: Problem, site: IslandContext) -> None:
        self._path, self._problem, self._tables = settings.name, problem, site.tables
        trees = settings.as_trees()
        self.breeder, self.guards = TreeBreeder(trees, problem, site.rng), Guards(trees, problem)
        self.meter, self.rows = GuardedScorer(problem, self.guards, owes_a_champion=site.island == 0), {}
        if trees.initial_programs and self.guards.are_broken(self.breeder.first_population()).any():
            raise InputError(f"an initial program is refused: it {_BREAKS_A_RULE}")
        self.population, self.errors = Forest.of([]), np.empty(0)
        self.lines = np.zeros(settings.population, np.int64)
        self._language = language = Language.of(settings, problem)
        self._scored: list[Tree] = []

        def make(kind: type, rng: Rng) -> Any:
            return instance(kind, settings, rng=rng, language=language, generation=-1, _search=self)

        self.resident = Resident(settings.name, site.rng, language, make)
        self._own = self.resident.code

    def next_generation(self) -> None:
        self._scored = []
        with self.resident.running() as (own, _):
            own.generation += 1
            own.step() if own.generation else own.start()
        if not self._scored:
            raise PluginError(f"{self._path} must evaluate a tree in each generation, or no budget would end the run")
        self.take_stock()
        self.rows = (
            {"individuals": tree_rows.individuals(self.population, self.errors)}
            if "individuals" in self._tables
            else {}
        )

    def evaluated(self, trees: list[Tree]) -> list[float]:
        if not all(isinstance(tree, Tree) for tree in trees):
            raise InputError("evaluate takes a list of trees")
        if not all(map(self._language.fits, trees)):
            raise InputError("a tree is over engine.max_size or engine.max_depth; ask language.fits first")
        self._scored += trees
        return self.meter(forest_of(trees)).tolist() if trees else []

    def take_stock(self) -> None:
        trees, errors, count = getattr(self._own, "trees", ()), getattr(self._own, "errors", ()), len(self.lines)
        if len(trees) != count or len(errors) != count or not all(isinstance(tree, Tree) for tree in trees):
            raise PluginError(
                f"{self._path} must keep engine.population={count} trees and errors in self.trees and self.errors"
            )
        self.population, self.errors = forest_of(trees), np.array(errors, np.float64)

    def programs_of(self, genomes: Forest) -> Forest:
        return genomes

    def sizes(self) -> np.ndarray:
        return self.population.sizes

    def mean_size(self) -> float:
        return self.population.nodes / len(self.errors)

    def footprint(self, is_sampled: bool) -> Footprint:
        return Footprint.of_population(len(self.lines), self.breeder.mean_early_size())

    def line_of(self, evaluation: int) -> int:
        tree, kept = self._scored[evaluation], list(getattr(self._own, "trees", ()))[: len(self.lines)]
        return int(self.lines[kept.index(tree) if tree in kept else evaluation % len(self.lines)])

    def model(self) -> Model:
        return self._problem.model(self.meter.champion)

    def champion_size(self, model: Model) -> int:
        return len(self.meter.champion)

    def programs(self) -> list[tuple]:
        return tree_rows.programs(self.population, self.errors, self._problem.input_names) if len(self.errors) else []

    def state(self) -> Arrays:
        """The island saves the user's attributes."""
        return {"lines": self.lines.copy(), "champion_words": self.meter.champion}

    def restore(self, state: Arrays) -> None:
        self.lines, self.meter.champion = state["lines"].copy(), state["champion_words"].copy()
        self.take_stock()

    def emigrants(self, chosen: np.ndarray) -> Migrants:
        trees = self.population.take(chosen).compact()
        return Migrants("trees", self.errors[chosen], trees.sizes, {"words": trees.words})

    def refusals(self, party: Migrants) -> list[str | None]:
        trees = Forest.packed(party.arrays["words"], party.sizes)
        reasons = zip(self.breeder.refusals(trees), self.guards.are_broken(trees).tolist(), strict=True)
        return [reason or (_BREAKS_A_RULE if is_broken else None) for reason, is_broken in reasons]

    def admit(self, party: Migrants, members: np.ndarray, places: np.ndarray) -> None:
        self.settle(Forest.packed(party.arrays["words"], party.sizes).take(members), party.errors[members], places)

    def graph_of(self, individual: int) -> Graph:
        return lower(self.population.take(np.array([individual])))

    def lift(self, program: Graph) -> np.ndarray | str:
        tree = self.breeder.lifted(program)
        return _BREAKS_A_RULE if not isinstance(tree, str) and self.guards.are_broken(Forest.of([tree]))[0] else tree

    def settle(self, lifted: Forest, errors: np.ndarray, places: np.ndarray) -> None:
        own = self._own
        own.trees, own.errors = (list(kept) if isinstance(kept, tuple) else kept for kept in (own.trees, own.errors))
        for place, tree, error in zip(places.tolist(), self._language.trees(lifted), errors.tolist(), strict=True):
            own.trees[place], own.errors[place] = tree, error
        self.take_stock()
