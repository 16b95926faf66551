"""The pages that a reader types out. tests/plugins/test_tutorial.py has the tutorial with short runs."""

import re
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import ROOT, follow, walk, words_of
from running import INLINE, sgp

from islands import demo, run

PROGRAMS = Path(sys.executable).parent
SHORT = ["budget.generations=2"]


def with_a_table(folder):
    """The one that a reader of the README brings."""
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (60, 2)), columns=["a", "b"])
    table.assign(y=table.a * table.b).to_csv(folder / "data.csv", index=False)
    table[:3].to_csv(folder / "new.csv", index=False)
    return folder


def follow_inline(page, folder, capsys):
    """In this process, with neither Ray nor MLflow, and with sweeps cut short."""
    printed = ""
    for language, text, place in walk(page, folder):
        text = re.sub(r"repeats=\d+", "repeats=2", text)
        with chdir(place):
            if language == "python":
                exec(re.sub(r"\brun\(", f"run({INLINE + SHORT}, ", text), {})
                printed += capsys.readouterr().out
                continue
            program, name, *arguments = words_of(text)
            if program == "python":  # the demo, which has a test of its own
                continue
            assert program == "sgp"
            if name != "ui":
                is_long = "-m" in arguments
                reply = sgp(name, *arguments, *{"run": INLINE + SHORT * is_long, "report": INLINE[1:]}.get(name, []))
                assert reply.status == 0, (text, reply.err)
                printed += reply.out
                if " > " in text:
                    Path(text.partition(" > ")[2]).write_text(reply.out)
    return printed


def test_the_readme(tmp_path, capsys):
    printed = follow_inline("README.md", with_a_table(tmp_path), capsys)
    assert all(
        part in printed for part in ("Formula:", "prediction\n", "Report:", "Verdict: holds", "engine.population\n")
    )


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
def test_the_demo_finds_its_law(seed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "run", partial(run, INLINE))
    demo.main(seed)
    assert capsys.readouterr().out.splitlines()[-1].startswith("That is the law")


def test_the_demo_on_islands_runs(tmp_path):
    assert "Formula:" in sgp("run", "experiment=demo", *INLINE, *SHORT, f"out={tmp_path}").out


def test_the_first_run_gives_what_the_page_says(tmp_path, capsys):
    printed = follow_inline("docs/first-run.md", tmp_path, capsys)
    shown = re.search("```text\n(.*?)```", (ROOT / "docs/first-run.md").read_text(), re.DOTALL)[1]
    assert shown in printed
    assert pd.read_csv(tmp_path / "predictions.csv").prediction.round(2).tolist() == [1.42, 2.01, 2.84]
    assert "Verdict: holds" in printed


@pytest.mark.long
def test_the_readme_as_it_is_printed(tmp_path):
    printed = follow("README.md", with_a_table(tmp_path), PROGRAMS)
    assert all(part in printed for part in ("That is the law", "120 runs finished", "Report:", "Verdict: holds"))


@pytest.mark.long
def test_the_tutorial_as_it_is_printed(tmp_path):
    operator = next(text for language, text, _ in walk("docs/tutorial.md", tmp_path) if language == "python")
    (tmp_path / "mine.py").write_text(operator)
    p_value = float(follow("docs/tutorial.md", tmp_path, PROGRAMS).split("p = ")[-1])
    assert f"with p = {p_value:.3f}." in (ROOT / "docs/tutorial.md").read_text()
