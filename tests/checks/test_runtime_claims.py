"""The checks of geometric semantic GP on the production engines, and faults that they must notice."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from checking import assert_sound_on_few_runs, check, control_verdicts
from pytest import approx
from running import refusal, run

from analysis.checks import block_variants
from analysis.checks.support.samples import samples_of
from sgp.programs.leaves import constant_leaves
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.value_types import BOOLEAN
from sgp.record.frames import Record
from sgp.search.evaluator import Evaluator
from sgp.semantic import real

BLOCKS = ["-m", "problem.bits=16,20,32"]
SMALL = {
    "block-mutation": [*BLOCKS, "repeats=10"],
    "point-mutation": ["-m", "problem=odd_parity,classifier", "problem.variables=3", "repeats=40"],
    "island-runtime": ["islands.count=4", "repeats=30"],
    "block-variants": ["repeats=12"],
    "geometry": ["engine.population=30", "budget.generations=4", "repeats=1"],
}
FIXED = ["engine=sshc", "engine.founders=constant", "engine.block=fixed", "problem=odd_parity"]


def verdicts(result, words):
    return [finding["verdict"] for finding in result["findings"] if words in finding["quantity"]]


@pytest.mark.parametrize("name", SMALL)
def test_on_few_runs_no_claim_fails_and_every_control_does(name, tmp_path):
    assert_sound_on_few_runs(name, SMALL[name], tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("name", SMALL)
def test_at_full_size_the_claim_holds(name, tmp_path):
    result = check(name, f"out={tmp_path}")
    assert result["verdict"] == "holds"
    assert set(control_verdicts(result)) == {"fails"}
    assert check(name, "--record", tmp_path) == result


def test_another_target_keeps_the_sizes_and_the_parameters_set_rows_and_variables(tmp_path):
    settings = ["problem=dnf", "c=0.5", "epsilon=0.5", "repeats=2", f"out={tmp_path}"]
    assert check("block-mutation", *settings)["broken_assumptions"] == []
    setups = Record(tmp_path).setups.head(5)
    assert setups["problem.bits"].tolist() == [16, 20, 32, 64, 128]
    assert setups["problem.rows"].tolist() == [4, 5, 6, 8, 12]
    assert setups["engine.block_variables"].tolist() == [6, 7, 8, 9, 11]


def test_with_few_variables_the_exact_chance_holds_but_does_not_tend_to_one(tmp_path):
    run(tmp_path, *FIXED, "problem.bits=16", "problem.rows=16", "engine.block_variables=6", "repeats=300")
    result = check("block-mutation", "--record", tmp_path)
    exact, floor = result["findings"][:2]
    assert exact["predicted"] == approx(0.391, abs=5e-4) and exact["verdict"] != "fails"
    assert floor["verdict"] == result["verdict"] == "fails"
    assert verdicts(result, "given success") != ["fails"]
    assert verdicts(result, "stuck without") == ["holds"]
    assert "engine.block_variables is not" in result["broken_assumptions"][0]


def test_censored_runs_are_not_stuck_and_decide_nothing(tmp_path):
    result = check("block-mutation", *BLOCKS, "budget.generations=1", "repeats=10", f"out={tmp_path}")
    assert set(verdicts(result, "share solved") + verdicts(result, "given success")) == {"inconclusive"}
    assert "0 solved, 0 stuck, 10 censored" in result["notes"][0]


def test_a_winner_that_is_saved_wrongly_fails(tmp_path):
    result = check("point-mutation", "problem=odd_parity", "problem.bits=4", "repeats=5", f"out={tmp_path}")
    assert verdicts(result, "saved winners") == ["holds"]
    for path in (tmp_path / "models").glob("*.parquet"):
        rows = pq.ParquetFile(path).read()
        names = Model.from_json(rows["model"][0].as_py()).input_names
        wrong = pa.array([Model(BOOLEAN, parse(names[0], BOOLEAN, names), names, "y").to_json()] * len(rows))
        pq.write_table(rows.set_column(rows.column_names.index("model"), rows.field("model"), wrong), path)
    assert verdicts(check("point-mutation", "--record", tmp_path), "saved winners") == ["fails"]


def test_a_climber_that_miscounts_its_steps_fails(tmp_path, monkeypatch):
    count = Evaluator.count
    monkeypatch.setattr(Evaluator, "count", lambda self, steps, *others: count(self, 2 * steps, *others))
    settings = ["problem=odd_parity", "problem.bits=5", "engine.steps=20", "repeats=30", f"out={tmp_path}"]
    assert verdicts(check("point-mutation", *settings), "mean steps") == ["fails"]


def test_islands_with_founders_of_their_own_are_predicted_one_by_one(tmp_path):
    islands = ["islands.count=3", "islands.topology=none", "engine.steps=20", "repeats=100"]
    run(tmp_path, "engine=sshc", "problem=majority", "problem.bits=4", "engine.founders=table", *islands)
    result = check("island-runtime", "--record", tmp_path)
    assert set(verdicts(result, "unfinished")) in ({"holds"}, {"inconclusive"}, {"holds", "inconclusive"})


@pytest.mark.parametrize(("block", "variables"), [("alternative", 3), ("varying", 5)])
def test_isolation_is_at_most_the_share_found_by_listing_the_sets(block, variables, tmp_path):
    rows = ["problem.bits=9", "problem.rows=3", f"engine.block={block}", f"engine.block_variables={variables}"]
    (sample,) = samples_of(run(tmp_path, *FIXED[:2], "problem=parity", *rows, "budget.generations=0"))
    for seed in range(20):
        cases = block_variants.problem_of(sample, seed).train.cases.T.tolist()
        sets = (
            block_variants.markov.subsets(9, 5) if block == "varying" else block_variants.variable_groups(sample, seed)
        )
        keys = [[[case[i] for i in chosen] for case in cases] for chosen in sets]
        least = min(sum(key.count(key[row]) == 1 for key in keys) for row in range(3)) / len(keys)
        found = block_variants.isolated_share(sample, seed)
        assert found <= least + 1e-12 and (found == 1) == (least == 1)
        assert block == "varying" or found == approx(least)


@pytest.mark.parametrize(
    ("variant", "fault", "words"),
    [
        ("euclidean", lambda shares: 3 * shares - 1, "segment"),
        ("bounded", lambda steps: 4 * steps, "ball"),
    ],
)
def test_operators_that_overshoot_fail_geometry(variant, fault, words, tmp_path, monkeypatch):
    monkeypatch.setattr(real, "constant_leaves", lambda values: constant_leaves(fault(values)))
    result = check("geometry", "problem=quartic", f"engine.variant={variant}", *SMALL["geometry"], f"out={tmp_path}")
    assert verdicts(result, words) == verdicts(result, "error")[words == "ball" :][:1] == ["fails"]


def test_runs_that_cannot_be_judged_are_refused_by_name(tmp_path):
    run(tmp_path, "problem=quartic", "engine.population=10", "budget.generations=1")
    for name in SMALL:
        assert ("probes=[geometry]" if name == "geometry" else "engine=sshc") in refusal(
            "check", name, "--record", tmp_path
        )
    assert "engine.block=point" in refusal("check", "block-mutation", "problem.bits=10", f"out={tmp_path / 'new'}")
    assert "epsilon" in refusal("check", "block-mutation", "epsilon=0")
