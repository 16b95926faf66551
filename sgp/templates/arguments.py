"""What each part of a template sees: the values of its arguments."""

from dataclasses import replace

import numpy as np

from sgp.problems.regression import Regression, Scoring
from sgp.programs.forest import Forest
from sgp.programs.words import symbol
from sgp.tables.encoding import numeric_encoding
from sgp.templates.genomes import Genomes


def first_genome(layout: Genomes) -> np.ndarray:
    """The genome in which each part is its first argument, and each parameter is at its start, or else at 1."""
    parts = [Forest.of([[symbol(first, 0)]]) for first in layout.first_arguments[:-1].tolist()]
    starts = [1.0 if parameter.start is None else parameter.start for parameter in layout.template.parameters]
    return layout.joined(parts, np.array([starts]))[0]


def argument_values(problem: Regression, layout: Genomes, genome: np.ndarray, part: int) -> np.ndarray:
    """Returns a part's arguments in that genome, with shape (arguments, calls × rows)."""
    calls = [place for place, call in enumerate(layout.template.calls) if call.part == layout.part_names[part]]
    return np.hstack([problem.vectors(layout.arguments(genome, call)) for call in calls])


def regression_on(
    problem: Regression, names: list[str], inputs: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None
) -> Regression:
    """Returns an ordinary least-squares problem on these rows."""
    rows = replace(problem.data, input_names=names, encoding=numeric_encoding(names), template=None, constraints=None)
    rows = replace(rows, train_inputs=inputs, train_target=target, train_weights=weights, test_inputs=inputs[:, :0])
    return Regression(rows.on_rows(slice(None)), Scoring.model_construct())


def part_problems(problem: Regression, layout: Genomes) -> list[Regression]:
    """Returns a problem for each part, which tells the tree operators its inputs and their ranges. It has no target.

    An argument that holds constants or other parts changes in the search, and is taken as it is in `first_genome`.
    """
    problems, genome = [], first_genome(layout)
    for part, names in enumerate(layout.template.argument_names.values()):
        values = argument_values(problem, layout, genome, part)
        values = np.where(np.abs(values) < 1e150, values, 1.0)
        problems.append(regression_on(problem, names, values, np.zeros(values.shape[1])))
    return problems
