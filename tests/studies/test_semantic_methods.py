import json

import numpy as np
import pandas as pd
from running import refusal, sgp

from analysis.studies.semantic_methods.methods import METHODS
from analysis.studies.semantic_methods.pairing import contests, longer
from analysis.studies.support.cases import Case
from sgp.selection.settings import SELECTIONS
from sgp.semantic.guided.settings import INITIALISATIONS, TRIES, WITH_LIBRARY
from sgp.trees.operators import CROSSOVERS, MUTATIONS


def test_every_semantic_method_takes_part():
    def used(key):
        return {name for engine in METHODS.values() for name in np.atleast_1d(engine.get(key, []))}

    guided = WITH_LIBRARY | set(TRIES)
    assert used("crossover") == guided & set(CROSSOVERS) and used("mutation") >= guided & set(MUTATIONS)
    assert used("initialisation") == set(INITIALISATIONS)
    assert used("selection") == {name for name, method in SELECTIONS.items() if method.case_share}


def test_a_method_meets_the_plain_runs_of_the_nearest_time():
    errors = {longer(1): [5, 5, 5], longer(2): [4, 4, 4], longer(4): [3, 3, 3], "slow": [3 + 1e-12, 4, np.nan]}
    runs = {arm: pd.DataFrame({"run_id": arm, "test_rows": 9, "test_error": own}) for arm, own in errors.items()}
    seconds = pd.Series([1, 2, 4, 2.9], list(runs))
    equal_work, equal_time = contests(Case("problem", runs), seconds, ["slow"])["slow"]
    assert (equal_work.signs.tolist(), equal_time.signs.tolist()) == ([1, 1, -1], [0, -1, -1])


def test_the_tables_agree_with_the_record(tmp_path):
    small = ["problem=parity", "engine.population=30", "repeats=4", "evaluations=300", "doublings=2"]
    reply = sgp("study", "semantic-methods", "methods=[lexicase]", *small, f"out={tmp_path}", "--json")
    assert reply.status == 0, reply.err
    (row,) = json.loads(reply.out)["tables"]["equal-evaluations"]
    runs, cpu = (pd.read_parquet(tmp_path / table) for table in ("runs", "cpu"))
    runs = runs.join(cpu.groupby("run_id").seconds.sum().rename("cpu"), "run_id").sort_values("seed")
    assert sorted(set(runs.evaluations)) == [300, 600, 1200]
    is_lexicase = runs.config.str.contains("lexicase")
    ours, plain = runs[is_lexicase], runs[~is_lexicase & (runs.evaluations == 300)]
    gaps = plain.best_error.to_numpy() - ours.best_error.to_numpy()
    assert (row["Wins"], row["Losses"]) == ((gaps > 0).sum(), (gaps < 0).sum())
    assert np.isclose(row["Time"], ours.cpu.median() / plain.cpu.median())


def test_an_unknown_method_is_refused():
    assert "did you mean 'lexicase'" in refusal("study", "semantic-methods", "methods=[lexicas]")
