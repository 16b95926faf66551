"""The studies `representations` and `mixed-islands`."""

import json

import pandas as pd
import pytest
from running import refusal, sgp

from analysis.studies.mixed_islands import MixedIslands
from analysis.studies.representations import Representations, summary
from analysis.studies.support.engine_comparison import outcomes
from sgp import load
from sgp.search.recipe import ENGINES


def tables(*arguments):
    reply = sgp("study", *arguments, "--json")
    assert reply.status == 0, reply
    return {name: pd.DataFrame(rows) for name, rows in json.loads(reply.out)["tables"].items()}


def test_successes_rank_by_time_and_before_any_error():
    runs = {
        "a": pd.DataFrame({"solved_at": [900, None], "best_error": [0.0, 0.1]}),
        "b": pd.DataFrame({"solved_at": [None, 20], "best_error": [0.1, 0.5]}),
    }
    assert {arm: ranks.tolist() for arm, ranks in outcomes(runs).items()} == {"a": [2, 3.5], "b": [3.5, 1]}


def test_every_engine_meets_the_problems_that_it_suits():
    arms = Representations().experiment()
    assert {arm.partition(" on ")[0] for arm in arms} == set(ENGINES)
    assert next(iter(arms)).startswith("tree on ")  # the first engine is the one that the others are compared with
    assert "slp on ant" in arms and "gsgp on ant" not in arms
    assert (
        "gsgp"
        not in MixedIslands(members=["tree", "gsgp", "slp"]).experiment()["mixed on ant"][0].fixed["islands.engines"]
    )


def test_engines_are_compared_at_equal_evaluations(tmp_path):
    small = ["engines=[tree,gggp,sshc]", "problems=[dctg_multiplexer]", "repeats=2", "budget.evaluations=400"]
    found = tables("representations", *small, "budget.stop_on_success=false", f"out={tmp_path}")
    record = load(tmp_path)
    assert set(record.runs["evaluations"]) == {400}
    assert found["engines-dctg_multiplexer"]["Engine"].tolist() == ["tree", "gggp", "sshc", "random"]
    assert found["operators"]["Births"].sum() == len(record.locality.dropna(subset="parent_size"))


def test_the_summary_has_losses_and_names_an_engine_that_beats_the_floor_nowhere():
    def runs(**errors):
        frames = {engine: pd.DataFrame({"best_error": [float(error)] * 10}) for engine, error in errors.items()}
        return {engine: frame.assign(solved=False, solved_at=None) for engine, frame in frames.items()}

    results = {"ant": runs(tree=1, ge=3, slp=2, random=2), "max": runs(tree=3, ge=3, slp=1, random=2)}
    section = summary(results, "tree")
    assert section.parts[1].rows.set_index("Engine").T.to_dict("list") == {
        "tree": ["ant", "max", "", ""],
        "ge": ["", "ant, max", "", "ant"],
        "slp": ["max", "", "max", "ant"],
        "random": ["", "", "max", "ant"],
    }
    assert section.paragraphs[0].endswith(": ge.")
    assert summary({"ant": runs(tree=1, random=2)}, "tree").paragraphs[0].startswith("Every engine beats")


def test_the_best_member_is_chosen_on_other_seeds_than_it_is_judged_on(tmp_path):
    small = ["members=[tree,slp]", "problems=[sextic]", "pace=10", "repeats=6", "budget.evaluations=300"]
    found = tables("mixed-islands", *small, f"out={tmp_path}")
    runs = load(tmp_path).runs
    configs = runs["config"].astype(str).map(json.loads)
    alone = runs.assign(member=[each["engine"]["name"] for each in configs])[
        [not each["islands"]["engines"] for each in configs]
    ]
    earlier, later = alone[alone["seed"] < 3], alone[alone["seed"] >= 3]
    assert (
        found["summary"]["Best member"][0]
        == earlier["best_error"].rank().groupby(earlier["member"], sort=False).mean().idxmin()
    )
    medians = {row["Islands"]: row["Best error"]["value"] for _, row in found["islands-sextic"].iterrows()}
    assert medians["slp"] == later.loc[later["member"] == "slp", "best_error"].median()
    pd.testing.assert_frame_equal(tables("mixed-islands", "--record", tmp_path)["summary"], found["summary"])


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("representations engines=[slpp]", "did you mean 'slp'"),
        ("representations engines=[gsgp] problems=[ant]", "suits"),
        ("mixed-islands members=[tree,gsgp]", "suit ant"),
    ],
)
def test_refusals(tmp_path, overrides, words):
    assert words in refusal("study", *overrides.split(), f"out={tmp_path}")
