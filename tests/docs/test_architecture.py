"""What docs/architecture.md shows is what the code does."""

import inspect
import re
import textwrap
from pathlib import Path

from running import INLINE, assert_same_run, refusal, run, sgp

from sgp.search.strategies import Generational
from sgp.selection.settings import SELECTIONS

PAGE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
GENERATION, ENGINE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_generation_is_that_of_the_source():
    assert textwrap.indent(GENERATION, " " * 8) in inspect.getsource(Generational)


def test_the_engine_runs_on_islands_and_resumes(tmp_path, monkeypatch):
    """As a plug-in, so that it joins no other test's list of engines."""
    (tmp_path / "mortal.py").write_text(ENGINE.replace("@register_engine\n", ""), "utf-8")
    monkeypatch.chdir(tmp_path)
    given = ["engine=mortal.MortalRecipe", "engine.lifespan=2", "engine.population=20", "problem=sextic"]
    given += ["islands.engines=[{},slp]", "islands.count=2", "islands.interval=2", "checkpoint_seconds=0"]
    run(tmp_path / "whole", *given, "budget.generations=7")
    run(tmp_path / "resumed", *given, "budget.generations=3")
    run(tmp_path / "resumed", *given, "budget.generations=7")
    assert_same_run(tmp_path / "resumed", tmp_path / "whole")
    assert "engine.climb is for" in refusal("run", *INLINE, *given[:4], "engine.climb=true")
    assert len(run(tmp_path / "table", *given[:3], "problem=diabetes", "budget.generations=2").front)


def test_every_selection_is_listed():
    listed = [line.split()[0] for line in sgp("list", "selections").out.splitlines() if line.startswith("  ")]
    assert listed == list(SELECTIONS)
