"""Holds a run's finished models to problem.constraints, and says where the data speak against those."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sgp.fitting.cosmetic_rewrites import without_brackets
from sgp.fitting.description_length import description_lengths
from sgp.fitting.fitter import Fitter
from sgp.fitting.regressions import regressions
from sgp.fitting.rows import reweighted, sampled
from sgp.fitting.rules import ADD_WORD, MUL_WORD, Rules, rules_for
from sgp.fitting.settings import FittingSettings
from sgp.problems.regression import Regression, Scoring
from sgp.programs.constraints import Constraints
from sgp.programs.enclosures import VALUE
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.primitives import primitives_in
from sgp.programs.value_types import REAL
from sgp.programs.weights import weighted_sum
from sgp.programs.words import constant, is_constant, symbol
from sgp.search.search import Finalist

_LEAST_GAIN, _LEAST_SHARE = 20.0, 0.05  # in description length, and of the error
_EXPLAINED = 0.25  # the share of a free formula's gain that must come from breaking the constraint
_FAR, _FEW_ROWS = 6, 0.01  # in median misses, and as a share of the rows
_UNROUNDED, _ROUNDING_LOSS = re.compile(r"\d{13}"), 1.001
_SIGNIFICANT = 4.0  # standard errors
_SAMPLE_ROWS, _LEVELS = 2000, 17


def best_constant(problem: Regression) -> np.ndarray:
    """The constant of least squares within the range. It keeps all the constraints."""
    assert problem.data.constraints
    mean = weighted_sum(problem.target, problem.weights) / problem.train_rows
    return np.array([constant(np.clip(mean, *problem.data.constraints.range))])


def with_few_digits(tree: np.ndarray, errors_of: Callable[[Forest], np.ndarray]) -> np.ndarray:
    """Cuts all constants to as few digits as keep the constraints, and all but keep the error.

    The usual rounding refits by least squares, and so fails on a formula that a constraint holds away from those.
    """
    places, trials = np.flatnonzero(is_constant(tree)), np.tile(tree, (10, 1))
    for digits, trial in enumerate(trials[:-1].view(np.float64), 2):
        trial[places] = [float(f"{value:.{digits}g}") for value in trial[places]]
    errors = errors_of(Forest.of(list(trials)))
    return trials[np.argmax(errors <= _ROUNDING_LOSS * errors[-1])]


def held_to_constraints(
    models: list[Model], errors: np.ndarray, costs: np.ndarray, unfinished: Forest, problem: Regression, rules: Rules
) -> tuple[list[Model], np.ndarray, np.ndarray]:
    """Returns only the models that are proved to keep them as they will be saved, with their errors and costs.

    If that loses the chosen one, the shortest description decides among the rest and the search's own formulas.
    """
    trees = Forest.of([model.tree for model in models])
    is_kept = problem.errors(trees) < np.inf
    if not is_kept[costs.argmin()]:
        models = models + [problem.model(unfinished[tree]) for tree in range(len(unfinished))]
        trees = Forest.joined([trees, unfinished])
        errors, costs = problem.errors(trees), description_lengths(trees, problem, rules)
        is_kept = errors < np.inf
    models, errors = [models[place] for place in np.flatnonzero(is_kept)], errors[is_kept]
    for place, model in enumerate(models):
        if _UNROUNDED.search(model.formula):
            rounded = Forest.of([with_few_digits(without_brackets(model.tree), problem.errors)])
            if (error := problem.errors(rounded)[0]) <= _ROUNDING_LOSS * errors[place]:
                models[place], errors[place] = model.with_program(rounded[0]), error
    return models, errors, costs[is_kept]


def with_verdict(front: list[Finalist], problem: Regression, settings: FittingSettings, seed: int) -> list[Finalist]:
    """Adds to the chosen model's notes which constraints the data contradict, and whether it is a mere constant."""
    if not (constraints := problem.data.constraints):
        return front
    place, chosen = next(pair for pair in enumerate(front) if pair[1].is_chosen)
    warnings = _contradictions(chosen.model.tree, sampled(problem, _SAMPLE_ROWS, seed), constraints, settings)
    if not chosen.model.used_inputs and np.ptp(problem.target):
        warnings.append("No formula was found that keeps problem.constraints and fits better than a constant.")
    return [*front[:place], chosen._replace(warnings=tuple(warnings)), *front[place + 1 :]]


def _contradictions(
    tree: np.ndarray, problem: Regression, constraints: Constraints, settings: FittingSettings
) -> list[str]:
    """A constraint is contradicted if a free formula fits far better than the model, and does so by breaking it.

    The free formulas are the regressions, and the model refitted: alone, and plus a cubic in one input.
    """
    free = reweighted(
        Regression(replace(problem.data, constraints=None, template=None), Scoring.model_construct()),
        np.ones(problem.train_rows),
    )
    functions = list(dict.fromkeys([*settings.functions, *(function.name for function in primitives_in(tree))]))
    changed = {"functions": functions, "max_size": 2 * len(tree) + 50, "max_depth": None, "bounded": False}
    settings = settings.model_copy(update=changed)
    rules = rules_for(REAL, settings.all_functions, [], free.input_box(), free.input_spacings())
    rivals = [tree.tolist()]
    for index in np.unique(constraints.claims.inputs[constraints.claims.inputs != VALUE]).tolist():
        x = [symbol(index, 0), constant(-np.median(free.inputs[index])), ADD_WORD]
        rivals.append([*rivals[0], *x, ADD_WORD, *x, *x, MUL_WORD, ADD_WORD, *x, *x, MUL_WORD, *x, MUL_WORD, ADD_WORD])
    trees = Forest.joined([Forest.of(rivals), regressions(free, settings, rules)])
    trees = Forest.joined([Forest.of([tree]), Fitter(free, settings, rules, is_thorough=True).in_batches(trees)])
    lengths, errors = description_lengths(trees, free, rules), free.errors(trees)
    is_better = (lengths < lengths[0] - _LEAST_GAIN) & (errors < (1 - _LEAST_SHARE) * errors[0])
    best = int(np.where(is_better, lengths, np.inf).argmin())
    warnings, claims = dict[str, str](), constraints.claims
    for text, by, sign, bound in zip(constraints.texts, claims.inputs, claims.signs, claims.bounds, strict=True):
        if by == VALUE:
            # Rows that lie no further out than the model misses the others by are noise.
            outside = bound - sign * free.target
            misses = np.abs(free.vectors(Forest.of([tree]))[0] - free.target)[outside <= 0]
            if (share := np.mean(outside > _FAR * (np.median(misses) if len(misses) else 0))) > _FEW_ROWS:
                warnings[text] = f"The data contradict {text}: {share:.0%} of the rows lie far outside."
        if is_better.any():
            gain = errors[0] * errors[0] - errors[best] * errors[best]
            shortfalls = _shortfalls(trees[best], free, by, sign, bound)
            is_explained = weighted_sum(shortfalls * shortfalls, free.weights) > _EXPLAINED * gain * free.train_rows
            # A rough formula can overshoot a bound that the rows only touch, so their mean must be beyond it too.
            if is_explained and (by != VALUE or _is_above_0(outside[shortfalls > 0])):
                warnings[text] = (
                    f"The data contradict {text}: a formula that breaks it has an RMSE of {errors[best]:.3g}, "
                    f"against this model's {errors[0]:.3g}."
                )
    return list(warnings.values())


def _is_above_0(values: np.ndarray) -> bool:
    return bool(values.mean() * np.sqrt(len(values)) > _SIGNIFICANT * values.std())


def _shortfalls(tree: np.ndarray, problem: Regression, by: int, sign: float, bound: float) -> np.ndarray:
    """How far each row's output must move to keep a claim: to the bound, or halfway to a later, lower output."""
    outputs = sign * problem.vectors(Forest.of([tree]))[0]
    if by == VALUE:
        return np.fmax(bound - outputs, 0)
    moved, falls = problem.inputs.copy(), np.zeros(problem.train_rows)
    for value in np.quantile(problem.inputs[by], np.linspace(0, 1, _LEVELS)):
        moved[by] = np.maximum(problem.inputs[by], value)
        falls = np.fmax(falls, outputs - sign * problem.on(moved).vectors(Forest.of([tree]))[0])
    return falls / 2
