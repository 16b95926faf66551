"""Turns a run's front into finished models, and marks the one that stands for the run."""

import numpy as np

from sgp import pareto
from sgp.engines.engine import Finalist
from sgp.engines.settings import TreeSettings
from sgp.fitting.archive import Archive
from sgp.fitting.choice import description_lengths
from sgp.fitting.fitter import Fitter
from sgp.fitting.repair import repaired
from sgp.fitting.rows import sampled
from sgp.fitting.rules import DIV_WORD, MUL_WORD, Rules
from sgp.fitting.simplification import simplified
from sgp.fitting.tidying import Tidier
from sgp.problems.classification import Classification
from sgp.problems.problem import Problem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.words import arity_of, is_constant

_REFITTED_ROWS = 10  # times those of the search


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
    is_solution = np.array([_solves(problem, trees, errors, tree) for tree in range(len(trees))])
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


def _solves(problem: Problem, trees: Forest, errors: np.ndarray, tree: int) -> bool:
    own = slice(tree, tree + 1)
    return problem.first_solution(trees.take(own), errors[own], float(errors[tree])) is not None


def _rounding(target: np.ndarray) -> float:
    return 1e-13 * float(np.ptp(target)) + 1e-15 * float(np.abs(target).max())


def _polished(trees: Forest, problem: Regression, settings: TreeSettings, rules: Rules, rounding: float) -> Forest:
    """Fitted to the end and tidied, unless that harms an error other than the squared one."""
    fitter, tidy = Fitter(problem, settings, rules, is_thorough=True), Tidier(problem, settings, rules, rounding)
    fitted, results = Forest.joined([fitter(batch)[0] for batch in trees.batches(fitter.batch_nodes)]), []
    for index in range(len(fitted)):
        tree, size = fitted[index], 0
        while len(tree) != size:
            size, tree = len(tree), _shortened(tidy(tree), settings, rules)
        results.append(_without_brackets(tree))
    polished = Forest.of(results)
    if problem.scoring.error not in ("rmse", "mse"):
        before, after = problem.errors(trees), problem.errors(polished)
        worse = np.flatnonzero(after > before + 0.01 * np.abs(before) + 1e-12 * np.abs(before).max())
        polished.put(worse, trees.take(worse))
    return polished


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
    return model.with_program(_without_brackets(simplified(Forest.of([model.tree]), rules)[0]))


def _without_brackets(tree: np.ndarray) -> np.ndarray:
    """c * (x * y / z) becomes c * x * y / z."""
    stack: list[tuple[list[int], int]] = []  # subtrees, each with the length of its first factor
    for word in tree.tolist():
        arguments = [stack.pop() for _ in range(arity_of(word))][::-1]
        words = [each for argument, _ in arguments for each in argument] + [word]
        if word == MUL_WORD and is_constant(arguments[0][0][-1]):
            first = 1 + arguments[1][1]
            words = [*words[:first], word, *words[first:-1]]
        stack.append((words, arguments[0][1] if word in (MUL_WORD, DIV_WORD) else len(words)))
    return np.array(stack[0][0], np.int64)
