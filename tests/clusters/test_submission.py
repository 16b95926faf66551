"""Submission to a real SLURM. The jobs end in their set-up lines; test_jobs.py lets them work."""

import json
import os
import shutil
import sys

import pytest
from pydantic import ValidationError
from submitting import SUBMIT

from islands.clusters.settings import Slurm
from islands.clusters.slurm import submit
from sgp.errors import InputError
from sgp.record.plans import Plan, Setup


def submitted(slurm, pending, out="out", check=True, **settings):
    return slurm.run(sys.executable, "-c", SUBMIT, json.dumps([out, pending, settings]), check=check)


@pytest.mark.parametrize("out", ["100%j 'of' \"it\" $(touch a); {{plan}}\n#SBATCH", "back\\slash %j"])
def test_arrays_fit_the_sites_limit_and_cover_each_share_once(slurm, out):
    jobs = submitted(slurm, 100, out, tasks=5, setup=["echo share $share", "exit"]).stdout.split()
    slurm.wait_for_jobs()
    assert len(jobs) == 2  # the limit is 3
    assert sorted(slurm.logs().splitlines()) == [f"share {share}" for share in range(5)]
    assert [path.name for path in slurm.folder.iterdir()] == [out]


def test_settings_reach_slurm_as_text(slurm):
    comment = "$(touch${IFS}a);'`\""
    settings = {"partition": "main", "account": "lab", "time": "1:30:00", "memory": "1G", "cores": 2}
    (job,) = submitted(slurm, 1, **settings, sbatch=["--hold", f"--comment={comment}"]).stdout.split()
    known = slurm.job(job)
    assert (known["Account"], known["TimeLimit"], known["MinMemoryNode"]) == ("lab", "01:30:00", "1G")
    assert (known["CPUs/Task"], known["Comment"], known["Requeue"]) == ("2", comment, "1")
    assert slurm.queue() == [f"{job}_0"]


def test_typing_the_command_again_submits_only_when_its_jobs_have_gone(slurm):
    held = ["--hold", "--job-name=renamed"]
    first = submitted(slurm, 4, sbatch=held)
    again = submitted(slurm, 4, out="./out/../out", sbatch=held)
    assert "sgp status out" in first.stderr
    assert "Nothing submitted" in again.stderr
    assert (again.stdout, len(slurm.queue())) == (first.stdout, 4)
    assert submitted(slurm, 4, out="elsewhere", sbatch=held).stdout != first.stdout
    slurm.run("scancel", *first.stdout.split())
    assert submitted(slurm, 4, sbatch=held).stdout != first.stdout
    assert len(list((slurm.folder / "out" / "_jobs").glob("[!.]*"))) == 2  # a script and a snapshot


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"partition": "main; touch a"}, "invalid partition specified: main; touch a"),
        ({"mode": "allocation", "memory": "1T"}, "Memory specification can not be satisfied"),
        ({"sbatch": ["--test-only"]}, "submitted no job"),
    ],
)
def test_a_refusal_carries_slurms_message(slurm, settings, message):
    last_line = submitted(slurm, 4, check=False, **settings).stderr.splitlines()[-1]
    assert last_line.startswith("sgp.errors.InputError") and message in last_line
    assert not slurm.queue()


def test_a_sweep_that_is_refused_half_way_is_withdrawn(slurm):
    quota = slurm.folder / "sbatch"  # the test cluster has no accounting, so a wrapper stands for a site's quota
    quota.write_text(f'#!/bin/sh\n[ -z "$(squeue -h)" ] || exit 1\nexec {shutil.which("sbatch")} "$@"\n')
    quota.chmod(0o755)
    arguments = json.dumps(["out", 4, {"sbatch": ["--hold"]}])
    result = slurm.run("env", f"PATH=.:{os.environ['PATH']}", sys.executable, "-c", SUBMIT, arguments, check=False)
    assert "sbatch refused" in result.stderr
    assert not slurm.queue()


def test_a_failing_set_up_line_stops_the_job(slurm):
    (job,) = submitted(slurm, 1, mode="allocation", setup=["false", "echo went on"]).stdout.split()
    slurm.wait_for_jobs()
    assert (slurm.job(job)["JobState"], slurm.logs()) == ("FAILED", "")


def test_without_slurm_the_missing_command_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs squeue"):
        submit(Slurm(), tmp_path, Plan([Setup("a", "b", "{}", [0])], []), 1, print)


def test_a_word_that_sbatch_would_run_is_refused():
    with pytest.raises(ValidationError, match="'long' is not an option"):
        Slurm(sbatch=["--qos", "long"])


def test_the_users_defaults_for_squeue_hide_no_job(slurm):
    first = submitted(slurm, 2, sbatch=["--hold"])
    filters = ["STATES=RUNNING", "NAMES=other", "PARTITION=other", "ACCOUNT=other", "USERS=root", "LICENSES=other"]
    variables = [f"SQUEUE_{assignment}" for assignment in filters]
    again = slurm.run("env", *variables, sys.executable, "-c", SUBMIT, json.dumps(["out", 2, {"sbatch": ["--hold"]}]))
    assert (again.stdout, len(slurm.queue())) == (first.stdout, 2)
