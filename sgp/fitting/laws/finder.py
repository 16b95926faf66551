"""Runs rounds of the search for a law on a regression, and keeps the best law as a tree."""

import numpy as np

from sgp.core.context import Arrays
from sgp.fitting.description_length import description_lengths
from sgp.fitting.laws.form import FUNCTIONS, SUM
from sgp.fitting.laws.rounds import Round, Rows, view_for
from sgp.fitting.laws.trees import law_of, tree_of
from sgp.fitting.repair import repaired
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.simplification import simplified
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import arity_of, index_of, is_constant
from sgp.randomness import permutation, stream

_MOST_ROWS, _MOST_INPUTS, _LARGEST_KNOWN = 1000, 12, 60  # the last in nodes
_ROUND_WORK, _ROUNDS_TO_GROW, _MOST_GROWTH = 20e6, 6, 4  # rounds grow longer, for laws that take more steps
_MAIN_SHARE, _MAIN_SHARE_WITHOUT_NOISE = 0.5, 0.15  # of a round's work
_NO_NOISE = 1e-6  # a squared error, as a share of the target's squared length


class LawFinder:
    """Its work is counted in rows passed over, so that it repeats whatever the machine."""

    def __init__(self, problem: Regression, settings: FittingSettings, rules: Rules, name: tuple[int, ...]) -> None:
        """`name` names its random streams."""
        self._problem, self._settings, self._rules, self._name = problem, settings, rules, name
        self._kinds = [SUM, *(kind for kind, function in FUNCTIONS.items() if function in settings.functions)]
        self._round: Round | None = None
        self._number, self._inputs, self._weights = -1, list[int](), np.ones(problem.train_rows)
        self._seemed_noisy = False  # when the round began. The first two rounds give it the benefit of the doubt.
        self.tree = np.empty(0, np.int64)
        self.length = 0.0  # of its law
        self.work_since_change = 0
        self._written = -1  # the place of the best law in its pool, when that was last written as a tree

    @property
    def is_without_noise(self) -> bool:
        main = self._round and self._round.main
        return bool(main and main.pool.errors.min() < _NO_NOISE * main.squared_length)

    def use_weights(self, weights: np.ndarray | None) -> None:
        """Ends the round. The weights are a noise model's."""
        self._round, self._weights = None, np.ones(self._problem.train_rows) if weights is None else weights

    def step(self, front: Forest) -> tuple[int, int]:
        """Searches for some milliseconds. Returns the work, and the passes over the rows."""
        with np.errstate(all="ignore"):
            growth = min(1 + self._number // _ROUNDS_TO_GROW, _MOST_GROWTH)
            if self._round and self._round.work < growth * _ROUND_WORK:
                current, work, passes = self._round, self._round.work, self._round.passes
                current.step(_MAIN_SHARE_WITHOUT_NOISE if self.is_without_noise else _MAIN_SHARE)
            else:
                current, work, passes = self._next_round(front), 0, 0
            self._note_best(current)
        self.work_since_change += current.work - work
        return current.work - work, current.passes - passes

    def state(self) -> Arrays:
        state = {"tree_words": self.tree, "inputs": np.array(self._inputs, np.int64)}
        figures = self._number, self.length, self.work_since_change, self._written, self._seemed_noisy
        state["figures"] = np.array(figures, np.float64)
        return state | (self._round.state() if self._round else {})

    def restore(self, state: Arrays) -> None:
        """Call `use_weights` first."""
        number, self.length, work, written, noisy = state["figures"].tolist()
        self._number, self.work_since_change, self._written = int(number), int(work), int(written)
        self.tree, self._inputs, self._seemed_noisy = state["tree_words"].copy(), state["inputs"].tolist(), bool(noisy)
        if "migrant" in state:
            with np.errstate(all="ignore"):
                self._round = self._new_round()
            self._round.restore(state)

    def _next_round(self, front: Forest) -> Round:
        """The main search begins with the best law so far, and with two formulas that evolution has found."""
        by_size = [front[at] for at in np.argsort(front.sizes, kind="stable").tolist()]
        self._seemed_noisy = self._number > 0 and not self.is_without_noise
        self._number, self._written, self._inputs = self._number + 1, -1, self._inputs_for([self.tree, *by_size])
        self._round, trees = self._new_round(), [self.tree]
        if len(front):
            drawn = permutation(stream("known", *self._name, self._number), len(front))[0]
            trees += [front[int(description_lengths(front, self._problem, self._rules).argmin())], by_size[drawn]]
        known = [law_of(tree, self._inputs) for tree in trees if 0 < len(tree) <= _LARGEST_KNOWN]
        self._round.start([law for law in known if law is not None and len(law)])
        return self._round

    def _inputs_for(self, trees: list[np.ndarray]) -> list[int]:
        """Of a wide table, it takes those that the shortest good formulas use."""
        inputs = self._problem.inputs
        varying = np.flatnonzero(inputs.min(axis=1) < inputs.max(axis=1)).tolist() or [0]
        if len(varying) <= _MOST_INPUTS:
            return varying
        words = np.concatenate(trees)
        used = index_of(words[~is_constant(words) & (arity_of(words) == 0)]).tolist()
        return sorted(list(dict.fromkeys(used or varying))[:_MOST_INPUTS])

    def _new_round(self) -> Round:
        problem, name = self._problem, (*self._name, self._number)
        weights = self._weights if problem.weights is None else self._weights * problem.weights
        order = permutation(stream("rows", *self._name), problem.train_rows)[:_MOST_ROWS]
        inputs, view = problem.inputs[self._inputs], view_for(self._number, problem.target, self._seemed_noisy)
        rows = Rows(inputs[:, order], problem.target[order], weights[order], inputs.min(axis=1) > 0)
        return Round(rows, view, self._kinds, [stream(role, *name) for role in ("main", "viewed")])

    def _note_best(self, current: Round) -> None:
        """Takes the best law that can be written within the run's limits."""
        main = current.main
        if main.shortened_best() == self._written:
            return
        self._written = main.pool.best()
        for place in main.pool.ranking():
            tree = self._admitted(tree_of(main.pool.laws[place], self._inputs, self._settings.all_functions))
            if tree is not None:
                length = float(main.pool.lengths[place])
                if abs(length - self.length) > 1e-6:  # otherwise a new round has only refitted it
                    self.work_since_change = 0
                self.tree, self.length = tree, length
                return

    def _admitted(self, tree: np.ndarray | None) -> np.ndarray | None:
        if tree is None or not np.isfinite(tree[is_constant(tree)].view(np.float64)).all():
            return None
        trees, settings = simplified(Forest.of([tree]), self._rules), self._settings
        is_short = trees.nodes <= (settings.max_size or np.inf) and trees.depths()[0] <= (settings.max_depth or np.inf)
        return trees[0] if is_short and repaired(trees, self._rules, False).nodes == trees.nodes else None
