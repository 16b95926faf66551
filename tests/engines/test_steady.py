"""The compiled births of a steady state, against the plain loop."""

from contextlib import suppress

import numpy as np
import pytest

from sgp.core.context import IslandContext
from sgp.engines.suitability import settings_for
from sgp.problems.registry import PROBLEMS
from sgp.randomness import stream
from sgp.search.evaluator import OutOfBudget
from sgp.trees.steady import CompiledSteadyState


def history(problem, tables, budget, **wishes):
    chosen = PROBLEMS[problem["name"]](**problem)
    settings, rng = settings_for("tree", chosen, replacement="steady_state", **wishes), stream("steady")
    engine, seen = settings.build(chosen.build(None, 1), IslandContext(0, 0, rng, tables)), []
    engine.evaluator.max_evaluations = budget
    with suppress(OutOfBudget):
        while True:
            engine.next_generation()
            if not seen:
                engine.population.lineage_ids[:] = np.arange(len(engine.population.lineage_ids))
            state = {key: array.tolist() for key, array in engine.state().items()}
            seen.append((state, rng.tolist(), engine.rows["breeding"], engine.evaluator.champion_lineage_id))
    return isinstance(engine.strategy, CompiledSteadyState), (
        seen,
        engine.evaluator.totals,
        engine.evaluator.champion.tolist(),
    )


@pytest.mark.parametrize(
    ("problem", "wishes"),
    [
        ({"name": "quartic"}, {"population": 300}),
        ({"name": "parity", "bits": 3}, {"population": 600, "tournament_size": 9}),  # ties in several blocks
        ({"name": "friedman1", "rows": 300, "error": "mae"}, {"population": 50, "elites": 0, "attempts": 5}),
        ({"name": "friedman1", "scaling": False}, {"population": 50, "one_operator": True, "crossover_rate": 0.4}),
        ({"name": "sextic"}, {"population": 2, "mutation": ["subtree", "point", "subtree"], "mutation_rate": 1}),
        ({"name": "parity"}, {"population": 20, "initial_depth": (0, 0), "mutation_depth": 9, "points": "uniform"}),
    ],
)
def test_compiled_births_are_those_of_the_plain_loop(problem, wishes):
    budget = 5 * wishes["population"] + 61
    is_compiled, compiled = history(problem, ["breeding"], budget, **wishes)
    is_probed_compiled, plain = history(problem, ["breeding", "births"], budget, **wishes)
    assert is_compiled and not is_probed_compiled
    assert compiled == plain
    assert compiled[1].evaluations == budget
