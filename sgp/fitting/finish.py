"""Turns a run's front into finished models, and marks the one that stands for the run."""

from collections.abc import Iterator

import numpy as np

from sgp import pareto
from sgp.engines.engine import Finalist
from sgp.engines.settings import TreeSettings
from sgp.fitting.archive import Archive
from sgp.fitting.choice import description_lengths
from sgp.fitting.fitter import Fitter
from sgp.fitting.looks import subtree_sizes, with_positive_rates, without_brackets
from sgp.fitting.repair import repaired
from sgp.fitting.rows import sampled
from sgp.fitting.rules import ADD_WORD, COS_WORD, SIN_WORD, SUB_WORD, Rules
from sgp.fitting.scorer import solves
from sgp.fitting.simplification import simplified
from sgp.fitting.tidying import Tidier
from sgp.problems.classification import Classification
from sgp.problems.problem import Problem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.words import constant, is_constant

_REFITTED_ROWS = 10  # times those of the search
_MOST_SHED = 200  # nodes: shedding takes time in their cube


def finalists(archive: Archive, problem: Problem, settings: TreeSettings, rules: Rules, seed: int) -> list[Finalist]:
    """By rising size and falling error."""
    trees, errors, lengths = archive.programs, archive.errors, None
    if not len(trees):
        return []
    is_fitted = isinstance(problem, Regression) and bool(settings.fit_steps) and not problem.scores_terms
    if isinstance(problem, Regression):
        rounding = _rounding(problem.target)
        if is_fitted:
            rows = sampled(problem, settings.sample_rows and _REFITTED_ROWS * settings.sample_rows, seed)
            trees = _polished(trees, rows, settings, rules, rounding)
        errors = problem.errors(trees)
    models = [_model(trees[tree], problem, rules, is_fitted) for tree in range(len(trees))]
    is_solution = np.array([_is_solution(problem, trees, errors, tree) for tree in range(len(trees))])
    if isinstance(problem, Regression):
        if not isinstance(problem, Classification):
            errors = np.array([problem.train_error(model) for model in models])
        if settings.choice == "description_length":
            lengths = description_lengths(trees, errors, problem, rounding)
    best = pareto.front(errors, np.array([model.size for model in models])).tolist()
    # A run that has succeeded stands by a program that does.
    chosen = min(
        best, key=lambda tree: (not is_solution[tree], (errors if lengths is None else lengths)[tree]), default=0
    )
    return [Finalist(models[tree], float(errors[tree]), tree == chosen) for tree in best]


def _is_solution(problem: Problem, trees: Forest, errors: np.ndarray, tree: int) -> bool:
    own = slice(tree, tree + 1)
    return problem.first_solution(trees.take(own), errors[own], float(errors[tree])) is not None


def _rounding(target: np.ndarray) -> float:
    return 1e-13 * float(np.ptp(target)) + 1e-15 * float(np.abs(target).max())


def _polished(trees: Forest, problem: Regression, settings: TreeSettings, rules: Rules, rounding: float) -> Forest:
    """Fitted to the end and tidied, unless that harms an error other than the squared one."""
    fitter, tidy = Fitter(problem, settings, rules, is_thorough=True), Tidier(problem, settings, rules, rounding)
    fitted, results = fitter.in_batches(trees), []
    for index in range(len(fitted)):
        tree, size = _least_solution(fitted[index], problem, fitter, settings, rules), 0
        while len(tree) != size:
            size, tree = len(tree), _shortened(tidy(tree), settings, rules)
        turned = _shortened(with_positive_rates(tree), settings, rules)
        results.append(without_brackets(turned if len(turned) <= len(tree) else tree))
    polished = Forest.of(results)
    if problem.scoring.error not in ("rmse", "mse"):
        before, after = problem.errors(trees), problem.errors(polished)
        worse = np.flatnonzero(after > before + 0.01 * np.abs(before) + 1e-12 * np.abs(before).max())
        polished.put(worse, trees.take(worse))
    return polished


def _least_solution(
    tree: np.ndarray, problem: Regression, fitter: Fitter, settings: TreeSettings, rules: Rules
) -> np.ndarray:
    """A success ends the search, which so has no time to shed the parts that it can do without."""
    while len(tree) <= _MOST_SHED and solves(problem, tree):
        trials = Forest.of([tree, *_cut_down(tree, has_both_waves={"sin", "cos"} <= set(settings.functions))])
        trials = fitter.in_batches(repaired(simplified(trials, rules), rules, settings.bounded))
        shorter = [trials[trial] for trial in np.argsort(trials.sizes, kind="stable") if len(trials[trial]) < len(tree)]
        if (least := next((trial for trial in shorter if solves(problem, trial)), None)) is None:
            break
        tree = least
    return tree


def _cut_down(tree: np.ndarray, has_both_waves: bool) -> Iterator[np.ndarray]:
    """With 0 or 1 for a subtree, or the other wave for one that has a phase."""
    for root, size in enumerate(subtree_sizes(tree)):
        for value in (0, 1):
            yield np.concatenate([tree[: root + 1 - size], [constant(value)], tree[root + 1 :]])
        is_wave = has_both_waves and tree[root] in (SIN_WORD, COS_WORD)
        if is_wave and tree[root - 1] in (ADD_WORD, SUB_WORD) and is_constant(tree[root - 2]):
            yield np.concatenate(
                [tree[: root - 2], [COS_WORD if tree[root] == SIN_WORD else SIN_WORD], tree[root + 1 :]]
            )


def _shortened(tree: np.ndarray, settings: TreeSettings, rules: Rules) -> np.ndarray:
    shorter = simplified(Forest.of([tree]), rules)
    is_sound = repaired(shorter, rules, settings.bounded).nodes == shorter.nodes
    return (
        shorter[0] if is_sound and (settings.max_depth is None or shorter.depths()[0] <= settings.max_depth) else tree
    )


def _model(tree: np.ndarray, problem: Problem, rules: Rules, is_fitted: bool) -> Model:
    """A fitted formula has its scaling already, and takes a classifier's link into its own coefficients."""
    if not is_fitted:
        return problem.model(tree)
    if not isinstance(problem, Classification):
        return Model("real", tree, problem.input_names, problem.target_name, problem.encoding)
    model = problem.model(tree)
    return model.with_program(without_brackets(simplified(Forest.of([model.tree]), rules)[0]))
