import json

from running import sgp

from analysis.studies.slp_vs_age import SlpVsAge


def test_arms_that_are_compared_differ_in_crossover_alone():
    arms = {arm: {**grid.defaults, **grid.fixed} for arm, (grid,) in SlpVsAge(parts=["crossover"]).experiment().items()}
    assert len(arms) == 4 * 2 * 2 * 2
    for arm, settings in arms.items():
        other = arms[arm.replace("one_point", "block")]
        assert settings | {"engine.crossover": "block"} == other
        assert settings["engine.reject_undefined"] != ("pdiv" in str(settings))


def test_a_small_study(tmp_path):
    reply = sgp("study", "slp-vs-age", "targets=f4", "repeats=2", "budget.generations=3", f"out={tmp_path}", "--json")
    tables = json.loads(reply.out)["tables"]
    assert reply.status == 0 and [row["Method"] for row in tables["methods"]] == ["SLP", "AGE"]
    assert tables["methods"][0]["Invalid (%)"] == 0 < tables["methods"][1]["Invalid (%)"]
    protected = tables["crossovers"][0]
    assert len(tables["crossovers"]) == 4 and protected["Invalid, block (%)"] < protected["Invalid, one_point (%)"]
