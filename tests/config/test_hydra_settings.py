"""Hydra's own settings would be ignored, so each is refused with our way of doing the same."""

from pathlib import Path

import pytest
from running import refusal, sgp

import islands
from sgp.errors import InputError


def write(path, text):
    Path("conf", path).parent.mkdir(parents=True, exist_ok=True)
    Path("conf", path).write_text(text)


@pytest.mark.parametrize(
    ("text", "our_way"),
    [
        ("defaults: [{override /hydra/launcher: submitit_slurm}]", "cluster=slurm"),
        ("defaults: [{override hydra/launcher: joblib}]", "cluster=local"),
        ("defaults: [{override /hydra/sweeper: optuna}]", "repeats=N"),
        ("defaults: [{override /hydra/sweeper/sampler: tpe}]", "repeats=N"),
        ("defaults: [{override /hydra/job_logging: disabled}]", "remove it"),
        ("defaults: [/site@hydra.launcher]", "cluster=slurm"),
        ("defaults: [/site@_global_]", "cluster=slurm"),
        ("defaults: [/packaged]", "cluster=slurm"),
        ("hydra: {launcher: {_target_: my.Launcher}}", "cluster=slurm"),
        ("hydra: {sweeper: {n_trials: 5, params: {engine.elites: 'range(0,30)'}}}", "repeats=N"),
        ("hydra: {sweeper: {max_batch_size: 2}}", "-m"),
        ("hydra: {run: {dir: mine}}", "out=FOLDER"),
        ("hydra: {sweep: {dir: mine}}", "out=FOLDER"),
        ("hydra: {job: {chdir: true}}", "working folder"),
        ("hydra: {job: {env_set: {A: b}}}", "cluster.setup"),
        ("hydra: {searchpath: [other]}", "--config-dir"),
        ("hydra: {callbacks: {mine: {_target_: my.Callback}}}", "probes="),
        ("hydra: {mode: RUN}", "-m"),
        ("hydra: {verbose: true}", "remove it"),
        ("hydra: null", "remove it"),
        ("hydra.launcher.partition: long", "cluster=slurm"),
        ("sweep: {hydra/launcher: joblib}", "cluster=slurm"),
        ("hydra: {sweeper: {params: {hydra/launcher: joblib}}}", "cluster=slurm"),
    ],
)
def test_in_a_file(text, our_way):
    write("site.yaml", "hydra: {launcher: {partition: long}}")
    write("packaged.yaml", "# @package hydra.launcher\npartition: long")
    write("experiment/mine.yaml", text)
    line = refusal("run", "experiment=mine", "--dry-run")
    assert "sgp does not use hydra" in line and our_way in line


def test_a_launcher_and_a_sweeper_are_both_named_in_a_file_of_any_group():
    write("budget/tuned.yaml", "defaults: [{override /hydra/sweeper: optuna}, {override /hydra/launcher: submitit}]")
    line = refusal("run", "budget=tuned", "--dry-run")
    assert "tuned.yaml" in line and "cluster=slurm" in line and "repeats=N" in line


@pytest.mark.parametrize("command", [["run", "-m"], ["check", "price"]])
@pytest.mark.parametrize(
    ("typed", "our_way"),
    [
        ("hydra/launcher=submitit_slurm", "cluster=slurm"),
        ("+hydra.sweeper.n_trials=5", "-m"),
        ("hydra.run.dir=a", "out="),
    ],
)
def test_on_the_command_line(command, typed, our_way):
    assert our_way in refusal(*command, typed)


def test_from_python():
    with pytest.raises(InputError, match="cluster=slurm"):
        islands.run({"hydra": {"launcher": {"partition": "long"}}})


def test_what_sgp_does_anyway_is_accepted():
    write(
        "experiment/mine.yaml",
        "defaults: [{override /hydra/launcher: basic}, {override /hydra/sweeper: basic}]\n"
        "hydra: {mode: MULTIRUN, job: {chdir: false}, sweeper: {params: {engine.elites: '0,1,2'}}}",
    )
    assert "3 runs in 3 set-ups" in sgp("run", "experiment=mine", "--dry-run").out
