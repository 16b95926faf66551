"""How a model's predictions compare with the truth, as a few rows for the record."""

from sgp.problems.problem import BaseProblem
from sgp.problems.regression import SAMPLE_ROWS as SAMPLE_ROWS
from sgp.programs.model import Model


def prediction_rows(problem: BaseProblem, model: Model) -> dict[str, list[tuple]]:
    return problem.prediction_rows(model)
