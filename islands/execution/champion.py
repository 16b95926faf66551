"""What a finished run's best island adds to the record."""

from typing import Any, NamedTuple

import numpy as np

from islands.island import Island, Rows
from sgp.engines.engine import Arrays, Finalist
from sgp.engines.scorer import Scorer
from sgp.problems.predictions import prediction_rows
from sgp.problems.problem import Problem
from sgp.problems.regression import Regression
from sgp.programs.classifier import ClassModel, has_no_label
from sgp.programs.model import Model
from sgp.record.schema import countable


class Champion(NamedTuple):
    columns: dict[str, Any]  # of the run's row
    tables: Rows


def champion_of(island: Island, problem: Problem, fronts: list[Arrays]) -> Champion:
    """A model chosen from the islands' fronts stands for the run, if there is one, and else the best program."""
    engine, finalists = island.engine, island.engine.finalists(fronts)
    if finalists and island.status.solved_at and isinstance(problem, Regression) and isinstance(engine.meter, Scorer):
        finalists = _with_a_solution_chosen(finalists, problem, engine.meter.champion)
    if chosen := next((finalist for finalist in finalists if finalist.is_chosen), None):
        model, error, size = chosen.model, chosen.error, float(chosen.model.size)
    else:
        model, error = engine.model(), island.status.best_error
        size = engine.champion_size(model)
    columns = {
        "best_error": error,
        "test_error": problem.test_error(model),
        "train_rows": problem.train_rows + problem.merged_rows,
        "test_rows": problem.test_rows,
        "best_size": countable(size),
        "best_island": island.index,
        "best_generation": island.status.best_generation,
    }
    tables = {
        "lineage": list(map(tuple, island.champion_route.tolist())),
        **prediction_rows(problem, model),
        "front": [
            (member.size, error, problem.test_error(member), is_chosen, member.caption, member.to_json())
            for member, error, is_chosen in finalists
        ],
        "undefined": _undefined_rows(problem, finalists or [Finalist(model, error, True)]),
        "distributions": engine.learned(),
        "models": [(model.caption, model.to_json())],
    }
    return Champion(columns, tables)


def _undefined_rows(problem: Problem, finalists: list[Finalist]) -> list[tuple]:
    """The classifiers that give some test rows no label. Unlike a regression's, their test errors do not show it."""
    rows = []
    for model, _, is_chosen in finalists:
        if isinstance(model, ClassModel) and isinstance(problem, Regression) and problem.test_rows:
            rows.append((model.size, is_chosen, int(has_no_label(model.outputs(problem.data.test_inputs).T).sum())))
    return [row for row in rows if row[-1]]


def _with_a_solution_chosen(finalists: list[Finalist], problem: Regression, solution: np.ndarray) -> list[Finalist]:
    """A front goes by error and size, so it may have lost the search's solution, or rounded it out of the tolerance."""
    solving = [finalist for finalist in finalists if _meets_the_goal(problem, finalist.model)]
    if any(finalist.is_chosen for finalist in solving):
        return finalists
    if solving:
        return [finalist._replace(is_chosen=finalist is solving[0]) for finalist in finalists]
    model = problem.model(solution)
    # A size names a formula of the front, so no other may keep this one's.
    others = [finalist._replace(is_chosen=False) for finalist in finalists if finalist.model.size != model.size]
    return sorted([*others, Finalist(model, problem.train_error(model), True)], key=lambda each: each.model.size)


def _meets_the_goal(problem: Regression, model: Model) -> bool:
    """As it is saved, with no further scaling. Without a goal of the user's, the least error is a solution already."""
    tolerance, success_error = problem.scoring.tolerance, problem.scoring.success_error
    if model.labels or (tolerance is None and not success_error) or problem.train_error(model) <= success_error:
        return True
    distances = np.abs(model.batch(problem.inputs).outputs()[0] - problem.target)
    return bool((distances <= problem.tolerance).all())
