"""Hands one part at a time to the search for laws, as an ordinary regression on its arguments.

With all else fixed, the program is about linear in a part's value f: y ≈ F + F'·(f − f0). So f should fit
f0 + (y − F) / F', with the weights F'². This is the local scoring of additive models (Hastie and Tibshirani 1986).
"""

import numpy as np

from sgp.fitting.design_matrix import DesignMatrix
from sgp.fitting.laws.finder import LawFinder
from sgp.fitting.rules import ADD_WORD
from sgp.fitting.settings import FittingSettings
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant
from sgp.templates.arguments import argument_values, regression_on
from sgp.templates.space import TemplateSpace

_WORK, _MOST_STEPS = 20e6, 300  # for a part; the work is as `LawFinder` counts it
_LEAST_SLOPE, _LEAST_ROWS = 1e-6, 8  # rows on which the part matters less than this share of the most are left out


def with_laws_as_parts(
    genome: np.ndarray,
    problem: Regression,
    design: DesignMatrix,
    space: TemplateSpace,
    settings: FittingSettings,
    name: tuple[int, ...],
) -> tuple[Forest, int]:
    """Returns the genome with a law for each part in turn and for all at once, and the passes that this took.

    A part that is called more than once has no one target, and is left to evolution. `name` names the random streams.
    """
    layout, genomes, passes, with_all = space.layout, [], 0, genome
    for part, trees in enumerate(layout.parts_of(Forest.of([genome]))):
        is_called_once = sum(call.part == layout.part_names[part] for call in layout.template.calls) == 1
        if not is_called_once or not (rows := _linearised(genome, part, problem, design, space)):
            continue
        finder, work = LawFinder(rows, settings, space.part_rules[part], (*name, part)), 0.0
        while work < _WORK:
            more, further = finder.step(layout.local(trees, part))
            work, passes = work + max(more, _WORK / _MOST_STEPS), passes + further
        if len(finder.tree):
            law = layout.placed(Forest.of([finder.tree]), part)
            with_all = layout.with_part(with_all, part, law)[0]
            genomes.append(layout.with_part(genome, part, law)[0])
    return Forest.of(genomes + [with_all] * (len(genomes) > 1)), passes


def _linearised(
    genome: np.ndarray, part: int, problem: Regression, design: DesignMatrix, space: TemplateSpace
) -> Regression | None:
    """F' is the derivative by a constant that is added to the part."""
    layout, tree = space.layout, space.layout.parts_of(Forest.of([genome]))[part]
    shifted = layout.with_part(genome, part, Forest.of([[constant(0), *tree[0], ADD_WORD]]))
    values, _, places = design.columns(shifted, np.arange(shifted.nodes) == layout.parts_of(shifted)[part].starts[0])
    outputs, slopes = values[places, : problem.train_rows]
    arguments = argument_values(problem, layout, genome, part)
    with np.errstate(all="ignore"):
        residuals = design.fixed.values[1, : problem.train_rows] - outputs
        target = problem.on(arguments).vectors(layout.local(tree, part))[0] + residuals / slopes
        shares = np.abs(slopes) / np.abs(slopes).max()
    rows = np.flatnonzero((shares > _LEAST_SLOPE) & (np.abs(np.vstack([arguments, target])) < 1e100).all(axis=0))
    if len(rows) < _LEAST_ROWS:
        return None
    names = layout.template.argument_names[layout.part_names[part]]
    return regression_on(problem, names, arguments[:, rows], target[rows], np.square(shares[rows]))
