"""The tutorial's files and commands, with fewer and shorter runs."""

import re
import runpy
import shlex
from pathlib import Path

from running import INLINE, sgp

from sgp import load

TEXT = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()
REDUCED = {"repeats=30": "repeats=6", "evaluations=40000": "evaluations=600", "population=100": "population=12"}


def typed(command):
    for full, reduced in REDUCED.items():
        command = command.replace(full, reduced)
    words = shlex.split(command)[1:]
    reply = sgp(*words, *(INLINE if words[0] == "run" else ["tracking=off"]))
    assert reply.status == 0, reply.err
    return reply.out


def test_the_tutorial_leads_to_a_significance_test(write, folder, capsys):
    operator, analysis = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)
    first, sweep, report = re.findall(r"```sh\n(.*?)```", TEXT, re.DOTALL)
    write(operator)
    typed(f"{first} budget.generations=2")
    assert "12 runs finished" in typed(sweep)
    assert load("wrap").migrations.accepted.any()
    typed(report)
    assert "Wilcoxon" in (folder / "wrap" / "_report" / "index.html").read_text()
    write(analysis, "by_hand.py")
    runpy.run_path("by_hand.py")
    assert 0 < float(capsys.readouterr().out.split("p = ")[1]) <= 1

    write(operator.replace("depth=1", "depth=0"))
    assert "6 were already done" in typed(sweep)
    assert load("wrap").factors == ["engine.mutation", "plugins.mine"]
