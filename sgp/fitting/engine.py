"""Tree GP that repairs, simplifies and fits its programs, and keeps their front."""

from dataclasses import replace
from typing import cast

import numpy as np

from sgp.errors import InputError
from sgp.fitting.archive import Archive
from sgp.fitting.copies import are_among, distinct
from sgp.fitting.finish import finalists
from sgp.fitting.fitter import Fitter
from sgp.fitting.losses import Losses
from sgp.fitting.nsga2 import FittedNsga2
from sgp.fitting.poles import may_have_poles
from sgp.fitting.repair import poles_of, repaired
from sgp.fitting.review import Reviewer, is_reviewed
from sgp.fitting.rows import box_of, reweighted, sampled, spacings_of
from sgp.fitting.rules import rules_for
from sgp.fitting.scorer import FittingScorer
from sgp.fitting.settings import OPERATORS
from sgp.fitting.simplification import simplified
from sgp.problems.classification import Classification
from sgp.problems.problem import Problem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.parser import parse
from sgp.programs.words import MAX_NODES
from sgp.search.engine import Arrays, Finalist, IslandContext, Migrants
from sgp.search.evolution import NOBODY
from sgp.search.meter import OutOfBudget
from sgp.search.scorer import BATCH_OPERATIONS
from sgp.selection.mating import Mating
from sgp.trees.brood import Brood
from sgp.trees.engine import TreeEngine
from sgp.trees.settings import TreeSettings

_BATCH_NODES, _UNLIMITED = 50_000, 2**62
_SLACK = 1.5  # times max_size: how large a child may be until fitting has dropped its weakest terms
_KEEPING_POLES = 4  # one new program in so many may have a pole that its parent had not
_GAIN_PER_ROW = (
    0.25  # nats: the search changes its noise model only for a large gain, since it then finds other formulas
)


class FittingEngine(TreeEngine):
    """Its `errors` are the losses that it selects by, and `true_errors` are in problem.error."""

    meter: FittingScorer

    def __init__(self, settings: TreeSettings, problem: Problem, site: IslandContext) -> None:
        _check(settings, problem)
        rows = sampled(problem, settings.sample_rows, site.seed) if isinstance(problem, Regression) else problem
        scored = rows
        if isinstance(rows, Regression) and not isinstance(rows, Classification) and settings.fit_steps:
            # Linear scaling is by least squares, and would undo a fit for another error.
            scored = rows if rows.scoring.error in ("rmse", "mse") else rows.as_written()
        super().__init__(settings, scored, site)
        self._whole, self._seed, self._archive = problem, site.seed, Archive()
        functions = settings.functions + ["intron"] * bool(settings.introns)
        self._rules = rules_for(
            problem.domain, functions, settings.nested_groups, box_of(problem), spacings_of(problem)
        )
        # Where each term gets a coefficient for each class, a program is no formula of the target.
        has_terms = isinstance(rows, Regression) and rows.scores_terms
        self._simplifies, self._keeps_poles = settings.simplify and not has_terms, may_have_poles(rows, settings)
        self._use_weights(None)
        if settings.selection == "nsga2" and settings.replacement == "plus" and settings.fit_steps:
            self.selector = FittedNsga2(settings, scored, site)
        self.meter = FittingScorer(self.selector.scored, None if rows is problem else problem, site.island == 0)

        limits = self.breeder.variation.limits
        if self._fitter and self._fitter.is_scaled and not settings.tarpeian:
            limits = limits._replace(size=min(int(_SLACK * limits.size), MAX_NODES))
        self.breeder.variation = replace(self.breeder.variation, rules=self._rules, limits=limits)
        self._supplied = Forest.of(
            [parse(text, problem.domain, problem.input_names) for text in settings.initial_programs]
        )
        for number, reason in enumerate(self._refusals(self._supplied), 1):
            if reason:
                raise InputError(f"initial program {number} is refused: {reason}")

    def state(self) -> Arrays:
        return {
            **super().state(),
            **self._front(),
            **({"bars": self._fitter.bars.copy()} if self._fitter else {}),
        }

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._archive = Archive([state])
        self._use_weights(state.get("noise_weights"))
        if self._fitter:
            self._fitter.bars = state["bars"].copy()

    def front(self) -> Arrays | None:
        return self._front() if self.settings.keeps_front else None

    def finalists(self, fronts: list[Arrays]) -> list[Finalist]:
        if not self.settings.keeps_front:
            return []
        # A loss under weights cannot be compared with an error.
        archives = [Archive([each for each in fronts if ("noise_weights" in each) == kind]) for kind in (False, True)]
        trees = Forest.joined([archive.programs for archive in archives])
        errors = np.concatenate([archive.errors for archive in archives])
        solution = self.meter.champion if self.meter.tally.solved_at else None
        return finalists(trees, errors, solution, self._whole, self.settings, self._rules, self._seed)

    def best_error(self) -> float:
        return float(self._losses.errors(self.population, self.errors).min())

    def errors_of(self, party: Migrants) -> np.ndarray:
        if party.form != self.form:
            return party.errors
        return self._losses.of(Forest.packed(party.arrays["words"], party.sizes), party.errors)

    def settle(self, lifted: Forest, errors: np.ndarray, places: np.ndarray) -> None:
        super().settle(lifted, self._losses.of(lifted, errors), places)

    def refusals(self, party: Migrants) -> list[str | None]:
        return self._refusals(Forest.packed(party.arrays["words"], party.sizes))

    def lift(self, program: Graph) -> np.ndarray | str:
        tree = super().lift(program)
        return tree if isinstance(tree, str) else self._refusals(Forest.of([tree]))[0] or tree

    def _refusals(self, trees: Forest) -> list[str | None]:
        reasons = self.breeder.refusals(trees)
        for is_bounded, reason in ((False, "breaks engine.nesting"), (self.settings.bounded, "breaks engine.bounded")):
            for tree in np.flatnonzero(
                repaired(trees, self._rules, is_bounded, self._keeps_poles).sizes < trees.sizes
            ).tolist():
                reasons[tree] = reasons[tree] or reason
        return reasons

    def _front(self) -> Arrays:
        weights = self._losses.weights
        return self._archive.state() | ({} if weights is None else {"noise_weights": weights})

    def _use_weights(self, weights: np.ndarray | None) -> None:
        """Fits and selects with these weights of a noise model from now on."""
        rows, self._fitter = self._problem, None
        self._losses = Losses(rows, self._rules, self._keeps_poles, weights)
        if isinstance(rows, Regression) and self.settings.fit_steps and not rows.scores_terms:
            self._fitter = Fitter(rows if weights is None else reweighted(rows, weights), self.settings, self._rules)

    def _true_errors_of(self, genomes: Forest, errors: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        return self.selector.true_errors(self._pool(genomes, self._losses.errors(genomes, errors)), chosen)

    def _advance(self) -> None:
        super()._advance()
        # A review costs about two generations. It comes after 2, 8, 32 and so on, and twice as often under weights.
        is_due = self._generation > 1 and self._generation.bit_count() == 1
        is_due &= self._generation.bit_length() % 2 == 0 or self._losses.weights is not None
        if is_due and not self.meter.tally.solved_at and is_reviewed(self._problem, self.settings):
            self._review()

    def _review(self) -> None:
        """Chooses the noise model afresh, and lets the review's candidates compete with the population."""
        rows = cast(Regression, self._problem)
        reviewer = Reviewer(rows, self.settings, self._rules, _GAIN_PER_ROW)
        review = reviewer(Forest.joined([self._archive.programs, self._supplied]))
        if review.weights is not None or self._losses.weights is not None:
            errors = self._losses.errors(self.population, self.errors)
            self._use_weights(review.weights)
            # The population and the front are whole again before the budget can end.
            self.errors = self._losses.of(self.population, errors)
            self._archive = Archive()
            self._archive.add(review.trees, self._losses.of(review.trees, rows.errors(review.trees)))
            refitted = self.population.compact()
            self.errors = self._fitted_losses(refitted, self.lines, np.ones(len(refitted), bool))
            self.population = refitted
        candidates = distinct(review.proposals)
        candidates = candidates.take(np.flatnonzero(self._are_new(candidates)))
        if len(candidates):
            lines = np.full(len(candidates), self.lines[self.errors.argmin()])
            self._survive(candidates, self._evaluate(candidates, lines), lines)

    def _first_genomes(self) -> Forest:
        trees = super()._first_genomes()
        return self._refined(trees, np.full(len(trees), len(self._supplied) > 0))

    def _breed(self, mating: Mating, count: int, elites: np.ndarray = NOBODY) -> Brood:
        brood = super()._breed(mating, count, elites)
        new = np.flatnonzero(self._are_new(brood.children))
        had_poles = self._keeps_poles and poles_of(self.population, self._rules)[brood.parents[new]] > 0
        brood.children.put(new, self._refined(brood.children.take(new), had_poles))
        return brood

    def _refined(self, trees: Forest, had_poles: np.ndarray | bool) -> Forest:
        settings = self.settings
        if self._simplifies:
            shorter = simplified(trees, self._rules, freezes_inputs=bool(self._fitter))
            if settings.max_depth is not None and len(deep := np.flatnonzero(shorter.depths() > settings.max_depth)):
                shorter.put(deep, trees.take(deep))
            trees = shorter
        if not settings.bounded and not settings.nesting:
            return trees
        is_trial = np.arange(len(trees)) % _KEEPING_POLES == _KEEPING_POLES - 1
        return repaired(trees, self._rules, settings.bounded, self._keeps_poles & (had_poles | is_trial))

    def _are_new(self, trees: Forest) -> np.ndarray:
        return ~are_among(trees, self.population.take(np.flatnonzero(self.errors < np.inf)))

    def _evaluate(self, genomes: Forest, lines: np.ndarray) -> np.ndarray:
        return self._fitted_losses(genomes, lines, self._are_new(genomes))

    def _fitted_losses(self, genomes: Forest, lines: np.ndarray, is_new: np.ndarray) -> np.ndarray:
        """The new genomes are fitted in their places."""
        errors, done = np.empty(len(genomes)), 0
        nodes = self._fitter.batch_nodes if self._fitter else max(1, BATCH_OPERATIONS // self._problem.cost)
        for batch in list(genomes.batches(min(nodes, _BATCH_NODES))):
            if not (allowed := self.meter.allowance(_UNLIMITED)):
                raise OutOfBudget
            costs, new = np.ones(len(batch), np.int64), np.flatnonzero(is_new[done : done + len(batch)])
            if self._fitter and len(new):
                fitted, extra = self._fitter(batch.take(new))
                batch.put(new, fitted)
                costs[new] += extra
            # The program in which the budget ends is finished, and those after it are discarded.
            count = min(len(batch), int(np.searchsorted(np.cumsum(costs), allowed)) + 1)
            places, scored = np.arange(done, done + count), batch.take(slice(count))
            spent = min(int(costs[:count].sum()), allowed)
            self._scored_lines += [np.zeros(spent - count, np.int64), lines[places]]
            errors[places] = self._losses.of(scored, self.meter.after_fitting(scored, spent - count))
            self._archive.add(scored, errors[places])
            if count < len(batch):
                raise OutOfBudget
            genomes.put(places, scored)
            done += count
        return errors


def _check(settings: TreeSettings, problem: Problem) -> None:
    for key in ("fit_steps", "sample_rows", "bounded"):
        if getattr(settings, key) and not isinstance(problem, Regression):
            raise InputError(
                f"engine.{key} needs a problem with real inputs and a target; use engine.preset=plain without it"
            )
    if settings.simplify and problem.domain != "real":
        raise InputError(f"engine.simplify is for real programs, and these are {problem.domain}")
    if (used := OPERATORS & {settings.crossover, *settings.mutation}) and not settings.random_constants:
        raise InputError(f"the operator {min(used)} makes constants, so it needs engine.random_constants")
