"""Plug-in engines that are made of the same parts as the built-in ones."""

import numpy as np
import pytest
from running import INLINE, assert_same_record, assert_same_run, refusal, run, sgp

from islands import RunsFailed
from sgp import plugins

MINE = '''
import numpy as np
from sgp.plugins import Stage, Strategy, TreeRecipe

class Ages(Stage):
    """A child has its root parent's age, so every individual, native or not, is as old as the run."""

    def set_up(self, search):
        search.population.add_column("age", int)

    def end_generation(self, search):
        search.population.columns["age"] += 1
        assert set(search.population.columns["age"]) == {search.generation + 1}

class Alternating(Strategy):
    def __init__(self, period):
        self.period, self.steps = period, 0

    def step(self, search):
        self.steps += 1
        children = search.evaluate(search.breed(search.select(), len(search.population)))
        search.population = search.survivors(children) if self.steps % self.period else children

    def state(self):
        return {"steps": np.array([self.steps])}

    def restore(self, search, state):
        self.steps = state["steps"].item()

class Mine(TreeRecipe):
    period: int = 3
    """Generations from one full replacement to the next."""

    def strategy(self, problem, island, genotype_map):
        return Alternating(self.period)

    def stages(self, genotype_map):
        return [*super().stages(genotype_map), Ages()]

class Unchanged(TreeRecipe):
    name: str = "tree"
'''
TWO = ["problem=sextic", "engine=mine.Mine", "engine.population=20", "islands.count=2", "islands.interval=2"]
TWO += ["budget.stop_on_success=false", "checkpoint_seconds=0"]


@pytest.fixture(autouse=True)
def mine(write):
    write(MINE)


def test_a_column_and_a_strategys_state_survive_migration_and_a_resume(folder, afresh):
    whole = run("whole", *TWO, "budget.generations=9")
    assert whole.migrations.accepted.sum() == 16
    run("parts", *TWO, "budget.generations=4")
    assert list((folder / "parts/_checkpoints").iterdir())
    afresh()
    run("parts", *TWO, "budget.generations=9")
    assert_same_run(folder / "parts", folder / "whole")
    afresh()
    assert "--trust mine" in refusal("replay", "parts", whole.runs.run_id.item())
    assert "matches" in sgp("replay", "parts", whole.runs.run_id.item(), "--trust", "mine").out


def test_it_runs_on_ray_workers(folder, shared_ray):
    run("inline", *TWO, "budget.generations=5")
    run("ray", *TWO, *shared_ray, "cluster.workers=2", "budget.generations=5")
    assert_same_record(folder / "ray", folder / "inline")


def test_its_fields_are_settings_that_can_be_swept_and_listed():
    record = run("out", *TWO, "engine.period=1,100", "islands.topology=none", "budget.generations=12")
    generations = record.generations.merge(record.runs[["run_id", "engine.period"]], suffixes=("", " again"))
    rises = generations.groupby(["engine.period", "island"]).best_error.agg(lambda errors: (np.diff(errors) > 0).sum())
    assert rises[1].sum() > 0 == rises[100].sum()
    assert "engine.period=3\n      Generations from one full" in sgp("list", "engine=mine.Mine").out
    assert "engine.period='often' is refused" in refusal("run", *TWO, "engine.period=often", "--cfg")


def test_a_recipe_that_changes_nothing_is_the_built_in_one_under_its_import_path():
    sweep = "problem=sextic", "engine=tree,mine.Unchanged", "engine.population=20", "budget.generations=4"
    record = run("out", *sweep)
    tree, own = (rows.mean_size.tolist() for _, rows in record.generations.groupby("run_id"))
    assert tree == own and set(record.runs.engine) == {"tree", "mine.Unchanged"}
    for problem in ("problem=sextic", "problem=diabetes"):
        assert "differ in these settings" not in sgp("run", "-m", problem, *sweep[1:], *INLINE, "--dry-run").out


def test_an_edit_to_its_code_or_its_data_makes_new_runs(write, monkeypatch):
    def run_id():
        return run("out", *TWO, "budget.generations=1").runs.run_id.item()

    first = run_id()
    write("import os" + MINE.replace("Alternating(self.period)", "Alternating(int(os.environ['PERIOD']))"))
    ids = []
    for period in "252":
        monkeypatch.setenv("PERIOD", period)
        ids.append(run_id())
    assert ids[0] == ids[2] and len({first, *ids}) == 3


def test_a_failure_shows_the_users_traceback_and_a_refusal_stays_one_line(write):
    write(MINE + "\nfrom sgp.plugins import PopulationRecipe\nclass Unfinished(PopulationRecipe): pass")
    assert "needs the method representation" in refusal("run", "engine=mine.Unfinished", "--cfg")
    refused = refusal("run", *TWO, *INLINE, "engine.initial_programs=[x*x*x]", "engine.max_size=3")
    assert "initial program 1 is refused" in refused and "failed" not in refused
    with pytest.raises(RunsFailed, match=r"mine\.Mine failed: ZeroDivisionError") as raised:
        run("out", *TWO, "engine.period=0")
    assert "in step\n    search.population = " in raised.value.__notes__[0]


@pytest.mark.parametrize("name", plugins.__all__)
def test_every_public_name_can_be_imported_and_has_a_docstring(name):
    assert getattr(plugins, name).__name__ == name and getattr(plugins, name).__doc__
