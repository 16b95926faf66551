"""Judges the champions of an island with a view on the common problem, on which all islands are compared."""

import math
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from islands.lineage import Route
from sgp.core.context import Arrays
from sgp.fitting.settings import FittingSettings
from sgp.problems.regression import Regression
from sgp.problems.supervised import SupervisedProblem
from sgp.problems.views import ViewedProblem
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, empty_graph
from sgp.programs.graph_building import expanded, expanded_size, rooted, scaled
from sgp.programs.interpreter import Batch
from sgp.programs.leaves import input_leaves
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of
from sgp.search.population import Population
from sgp.search.search import Finalist, Part, Search

if TYPE_CHECKING:
    from sgp.engines.geometric.representation import GeometricRepresentation

_PREFIX = "common "  # before the names in its state
_INVERSE_NODES = 6  # the most that a line and a built-in view's inverse add to a program


class Standing(NamedTuple):
    """The fields of an island's status that are on the common problem."""

    best_error: float = math.inf
    best_generation: int = -1
    solved_at: int = 0
    solved_generation: int = -1


class CommonChampion:
    """Keeps the best on the common problem of the champions that an island has had on its view.

    As with a validation, judging costs no evaluations, since it has no effect on the search.
    """

    def __init__(self, common: SupervisedProblem, viewed: ViewedProblem, search: Search) -> None:
        self._common, self._viewed, self._search = common, viewed, search
        self._fitting: FittingSettings | None = getattr(search.local_search, "settings", None)
        self.standing, self.route, self._program = Standing(), np.empty((0, 2), np.int64), empty_graph()

    def judge(self, generation: int, route: Route) -> float:
        """Scores the search's new champion on the common problem, and returns that error."""
        search, standing = self._search, self.standing
        program = self._in_common_terms(search.representation.champion_program(search.evaluator.champion))
        _, is_solution, error = _best_of(*self._scorable([program]))
        if (not is_solution, error) < (not standing.solved_at, standing.best_error) or standing.best_generation < 0:
            self.standing = standing._replace(best_error=error, best_generation=generation)
            self.route, self._program = route, program
        if is_solution and not standing.solved_at:
            solved_at = search.evaluator.totals.best_at
            self.standing = self.standing._replace(solved_at=solved_at, solved_generation=generation)
        return error

    def best_among(self, programs: Forest | Graph) -> "Verdict":
        """Returns the best of some of the search's programs on the common problem. Semantic ones come as a graph."""
        if not self._viewed.inverse and self._viewed.problem.input_names == self._common.input_names:
            return _best_of(*((self._common, programs) if isinstance(programs, Forest) else self._scorable([programs])))
        each: list[Program]
        if isinstance(programs, Forest):
            each = [programs[place] for place in range(len(programs))]
        else:
            each = [rooted(programs.words, programs.arguments, root) for root in programs.roots.tolist()]
        return _best_of(*self._scorable(list(map(self._in_common_terms, each))))

    def model_and_size(self) -> tuple[Model, float]:
        return self._common.model(self._program), float(expanded_size(self._program))

    def front(self) -> Arrays | None:
        """Returns the search's front of error against size, if it keeps one, in common terms and with common errors."""
        if not (own := self._search.local_search and self._search.local_search.front()):
            return None
        from sgp.fitting.archive import FrontArchive
        from sgp.fitting.laws.stage import LAW_WORDS, laws_in

        if not len(trees := FrontArchive([own]).programs):
            return None
        programs = [self._in_common_terms(trees[tree]) for tree in range(len(trees))]
        trees, archive = Forest.of([expanded(program) for program in (*programs, self._program)]), FrontArchive()
        archive.add(trees, self._common.errors(trees))
        laws = laws_in([own])
        return archive.state() | ({LAW_WORDS: expanded(self._in_common_terms(laws[0]))} if laws else {})

    def finalists(self, fronts: list[Arrays], seed: int) -> list[Finalist]:
        """Fits, finishes and chooses among all islands' fronts on the common problem, as a run without views does."""
        if not (self._fitting and self._fitting.keeps_front and fronts):
            return []
        from sgp.fitting.archive import FrontArchive
        from sgp.fitting.finalists import finalists
        from sgp.fitting.laws.stage import laws_in
        from sgp.fitting.laws.standing import LawStanding
        from sgp.fitting.rows import numeric_target, sampled
        from sgp.fitting.rules import rules_for

        common, front, settings = self._common, FrontArchive(fronts), self._fitting
        trees, laws = front.programs, Forest.of(laws_in(fronts))
        words = np.unique(Forest.joined([trees, laws]).compact().words)
        used = [primitive_at(word).name for word in words[arity_of(words) > 0].tolist()]
        if added := [name for name in used if name not in settings.all_functions]:  # a view's inverse, such as exp
            max_size = settings.max_size and settings.max_size + _INVERSE_NODES
            settings = settings.model_copy(update={"functions": [*settings.functions, *added], "max_size": max_size})
        ranges = common.input_box(), common.input_spacings()
        rules = rules_for(common.domain, settings.all_functions, settings.nested_groups, *ranges)
        solution = expanded(self._program) if self.standing.solved_at else None
        if solution is not None:  # it is trusted, though intervals may not show that a view's inverse of it is defined
            settings = settings.model_copy(update={"bounded": False})
        if len(laws) and settings.fit_steps and (rows := numeric_target(common)):
            standing = LawStanding(sampled(rows, settings.sample_rows, seed), common, settings, rules)
            trees, settings = standing.candidates(laws, trees)
        return finalists(trees, front.errors, solution, common, settings, rules, seed)

    def state(self) -> Arrays:
        error, *counts = self.standing
        state = {"error": np.array([error]), "counts": np.array(counts), "route": self.route, **self._program._asdict()}
        return {_PREFIX + name: array for name, array in state.items()}

    def restore(self, state: Arrays) -> None:
        self.standing = Standing(state[f"{_PREFIX}error"].item(), *state[f"{_PREFIX}counts"].tolist())
        self.route = state[f"{_PREFIX}route"]
        self._program = Graph(*(state[_PREFIX + name].copy() for name in Graph._fields))

    def _scorable(self, programs: list[Graph]) -> tuple[SupervisedProblem, Forest]:
        if self._search.representation.has_programs:
            return self._common, Forest.of([listings.program_of(program) for program in programs])
        return _by_outputs(self._common, programs)

    def prediction(self, program: Program) -> Graph:
        """Returns one of the search's programs as a model of the common target, with any linear scaling."""
        graph, viewed = graph_of(program), self._viewed
        rows = viewed.problem.offering(Regression)
        if rows and rows.scaler and not (self._fitting and self._fitting.fit_steps):
            graph = scaled(graph, *rows.scaler.fit(Batch(graph, rows.inputs))[0][0].tolist())
        return viewed.outward(viewed.inverse(graph) if viewed.inverse else graph)

    def _in_common_terms(self, program: Program) -> Graph:
        """Without an inverse, the linear scaling is left to the common problem."""
        return self.prediction(program) if self._viewed.inverse else self._viewed.outward(graph_of(program))


class ViewSolutions(Part):
    """Judges every program that solves the view, and makes one the search's champion if it is the best so judged.

    A solution of the common problem ties with false ones in a view of some rows, so it might never be the champion.
    """

    def __init__(self, common: CommonChampion, search: Search) -> None:
        self._common, self._search = common, search
        if search.representation.has_programs:
            search.evaluator.after_batch = self._judge

    def begin_generation(self, search: Search) -> None:
        self._least_error, self._has_solution = self._common.standing.best_error, False
        self._best: tuple[Population, int] | None = None  # this generation's, and the evaluation that scored it

    def end_generation(self, search: Search) -> None:
        if not search.representation.has_programs:  # semantic engines score in their own way
            self._judge(search.population, search.population.errors)

    def _judge(self, individuals: Population, errors: np.ndarray) -> None:
        """The individuals are the last that the search has scored."""
        evaluator, totals = self._search.evaluator, self._search.evaluator.totals
        if not totals.solved_at or self._common.standing.solved_at:
            return
        if not self._has_solution and len(places := self._solutions(individuals, errors)):
            found = self._common.best_among(self._programs_of(individuals.take(places)))
            if found.is_solution or found.error < self._least_error:
                place = int(places[found.place])
                self._best = individuals.take(np.array([place])), totals.evaluations - len(errors) + place + 1
                self._least_error, self._has_solution = found.error, found.is_solution
        if self._best:  # each time, since this batch may have had a new champion by the view's error
            champion, totals.best_at = self._best
            evaluator.crown(champion, 0)

    def _solutions(self, individuals: Population, errors: np.ndarray) -> np.ndarray:
        """Returns the places of those that have no more error than some solution of the view."""
        search, worst_first = self._search, np.argsort(-errors, kind="stable")[np.isinf(errors).sum() :]
        if not len(worst_first):
            return worst_first
        problem, programs = search.evaluator.problem, self._programs_of(individuals.take(worst_first))
        if isinstance(programs, Graph):
            problem, programs = _by_outputs(cast(SupervisedProblem, search.problem), [programs])
        found = problem.first_solution(programs, errors[worst_first], float(errors.min()))
        worst = -math.inf if found is None else errors[worst_first[found]]
        return np.flatnonzero(errors <= max(worst, search.evaluator.totals.best_error))

    def _programs_of(self, individuals: Population) -> Forest | Graph:
        if (representation := self._search.representation).has_programs:
            return individuals.programs
        return cast("GeometricRepresentation", representation).graph_of(individuals)


class Verdict(NamedTuple):
    """The first solution among some programs, or else the first of least error."""

    place: int
    is_solution: bool
    error: float


def _best_of(problem: SupervisedProblem, programs: Forest) -> Verdict:
    errors = problem.errors(programs)
    solution = problem.first_solution(programs, errors, float(errors.min()))
    place = int(errors.argmin()) if solution is None else solution
    return Verdict(place, solution is not None, float(errors[place]))


def _by_outputs(problem: SupervisedProblem, graphs: list[Graph]) -> tuple[SupervisedProblem, Forest]:
    """A semantic program can be too large for a forest, so its outputs become an input, and a leaf is scored."""
    outputs = np.concatenate([Batch(graph, problem.inputs).outputs() for graph in graphs])
    return problem.on(outputs), input_leaves(np.arange(len(outputs)))
