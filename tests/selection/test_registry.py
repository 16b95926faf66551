"""A method is found by its name or import path, and a run imports no other."""

import subprocess
import sys

import pytest
from running import run, table_of
from selecting import engine_on, evolved, table

from sgp.selection.settings import SELECTIONS
from sgp.selection.survival import Survival

NEAR_TWENTY = """
import numpy as np

from sgp.selection.selector import Selector


class NearTwenty(Selector):
    def keys(self, pool):
        return np.abs(pool.sizes - 20.0)
"""


def test_each_method_is_in_the_file_of_its_name():
    assert {name: method.__module__ for name, method in SELECTIONS.items()} == {
        name: f"sgp.selection.methods.{name}" for name in SELECTIONS
    }


@pytest.mark.parametrize("name", ["tournament", "sfimx"])
def test_settings_import_no_other_method(name):
    script = (
        "import sys; from sgp.search.recipe import ENGINES\n"
        f"ENGINES['tree'](functions=['add'], selection={name!r}).identity(); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [module for module in modules if ".selection.methods." in module] == [f"sgp.selection.methods.{name}"]
    assert "sklearn" not in modules


def test_a_users_subclass_of_selector_chooses_the_parents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "near_twenty.py").write_text(NEAR_TWENTY)
    settings = ["problem=sextic", "engine.population=200", "budget.generations=3", "probes=[parents]"]
    run(tmp_path / "out", "engine.selection=near_twenty.NearTwenty", *settings)
    parents = table_of(tmp_path / "out", "parents")
    assert len(parents) and (parents.key == (parents["size"] - 20).abs()).all()


def test_survival_is_apart_from_the_choice_of_parents():
    class NewestSurvive(Survival):
        def survivors(self, pool, count):
            self.children = pool.errors[-count:].tolist()
            return list(range(len(pool.errors)))[-count:]

    search = evolved(engine_on(table(), replacement="plus"), 1)
    search.survival = NewestSurvive(search.selector)
    assert evolved(search, 1).population.errors.tolist() == search.survival.children
