"""The commands in the examples' docstrings."""

import json
import shlex
from pathlib import Path

import pytest
from running import INLINE, assert_same_run, run, sgp, table_of

import sgp as library

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))
COMMANDS = [line for path in EXAMPLES for line in path.read_text().splitlines() if line.startswith("sgp ")]
RUNS = [shlex.split(command)[2:] for command in COMMANDS if command.startswith("sgp run")]
SMALL = ["engine.population=20", "budget.stop_on_success=false", "islands.count=4", "islands.interval=2"]


def test_every_example_has_a_command():
    assert all(any(f"{path.stem}." in command for command in COMMANDS) for path in EXAMPLES)


@pytest.mark.parametrize("overrides", RUNS, ids=[" ".join(overrides) for overrides in RUNS])
def test_an_example_replays_and_goes_on_from_a_checkpoint(folder, overrides):
    reply = sgp("run", *overrides, *SMALL, *INLINE, "budget.generations=6", "out=whole")
    assert reply.status == 0, reply.err
    (run_id,) = table_of(folder / "whole", "runs").run_id
    assert "matches" in sgp("replay", "whole", run_id).out

    run("parts", *overrides, *SMALL, "budget.generations=3", "checkpoint_seconds=0")
    assert list((folder / "parts" / "_checkpoints").iterdir())
    run("parts", *overrides, *SMALL, "budget.generations=6", "checkpoint_seconds=0")
    assert_same_run(folder / "parts", folder / "whole")

    is_searched_by_plugins = not overrides[-1].startswith("probes")
    promise = json.loads(library.load("whole").runs.environment[0])["repeats_on"]
    assert ("same CPU" in promise) == is_searched_by_plugins


def test_the_check_holds_and_its_control_fails():
    (command,) = [command for command in COMMANDS if command.startswith("sgp check")]
    reply = sgp(*shlex.split(command)[1:], "tolerance=0.5", "--json")
    outcome = json.loads(reply.out)
    assert (outcome["verdict"], outcome["controls"][0]["verdict"]) == ("holds", "fails")
    assert outcome["claim"] == "Without selection, hoist mutation makes programs smaller."
