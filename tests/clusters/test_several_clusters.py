"""Submission on a real site of two clusters, `east` and `west`. The user is on east's login node unless it says so."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from submitting import SUBMIT

pytestmark = pytest.mark.long

LATER = "--begin=now+1hour"  # sbatch cannot choose a cluster for a held job


@pytest.fixture(scope="module")
def site_folder(slurm_folder):
    if not all(shutil.which(tool, path=f"{os.environ['PATH']}:/usr/sbin") for tool in ("slurmdbd", "mariadbd")):
        pytest.skip("several clusters need slurmdbd and MariaDB")
    command = [slurm_folder / "enter", Path(__file__).with_name("several_clusters.sh")]
    with subprocess.Popen(command, cwd=slurm_folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as site:
        assert site.stdout.readline() == b"ready\n"
        yield slurm_folder / "site"


class Site:
    def __init__(self, login, folder):
        self.login, self._folder = login, folder

    def run(self, *command, on="east", check=True):
        """The command may start with variables."""
        return self.login.run("env", f"SLURM_CONF={self._folder / on}.conf", *command, check=check)

    def submit(self, *variables, options=(), **how):
        arguments = json.dumps(["out", 3, {"sbatch": [LATER, *options]}])
        return self.run(*variables, sys.executable, "-c", SUBMIT, arguments, **how).stderr

    def queues(self):
        """The names of the queued tasks, on east and on west."""
        return [self.run("squeue", "-h", "--array", "--format=%j", on=name).stdout.split() for name in ("east", "west")]


@pytest.fixture
def site(slurm, site_folder):
    site = Site(slurm, site_folder)
    yield site
    for name in ("east", "west"):
        site.run("scancel", "--partition=main", on=name)


@pytest.mark.parametrize(
    "choice", [{"options": ["--clusters=west"]}, {"options": ["-Mwest"]}, "SLURM_CLUSTERS=west", "SBATCH_CLUSTERS=west"]
)
def test_jobs_on_another_cluster_are_found_however_the_command_is_typed_again(site, choice):
    def submit():
        return site.submit(**choice) if isinstance(choice, dict) else site.submit(choice)

    assert "on cluster west" in submit()
    assert "Nothing submitted" in submit()
    assert "on cluster west" in site.submit("SLURM_CLUSTERS=east")
    (note,) = site.login.folder.glob("out/_jobs/.*.json")
    note.unlink()  # release 0.1.0 kept none
    assert "Nothing submitted" in submit()
    assert site.queues() == [[], ["sgp"] * 3]  # in two arrays, since west's limit is 2


def test_jobs_are_found_from_another_clusters_login_node(site):
    site.submit()
    assert "on cluster east" in site.submit(on="west")
    assert "Nothing submitted" in site.submit("SLURM_CLUSTERS=west")
    assert site.queues() == [["sgp"] * 3, []]


@pytest.mark.parametrize("clusters", ["east,west", "all"])
def test_sbatch_may_choose_among_clusters(site, clusters):
    assert "Submitted 3 runs" in site.submit(f"SLURM_CLUSTERS={clusters}")
    assert "Nothing submitted" in site.submit(f"SLURM_CLUSTERS={clusters}")
    assert sum(map(len, site.queues())) == 3


def test_a_withdrawal_spares_the_job_with_the_same_number_on_another_cluster(site):
    def submit_own(name):
        return int(site.run("sbatch", "--parsable", LATER, "--job-name=own", "--wrap=true", on=name).stdout)

    ours = submit_own("west") + 1
    while (latest := submit_own("east")) < ours:
        pass
    while ours < latest:
        ours = submit_own("west") + 1
    before = site.queues()
    quota = site.login.folder / "sbatch"  # it takes the first array and refuses the second
    quota.write_text(f'#!/bin/sh\nmkdir used || exit 1\nexec {shutil.which("sbatch")} "$@"\n')
    quota.chmod(0o755)
    variables = [f"PATH=.:{os.environ['PATH']}", "SLURM_CLUSTERS=east", "SCANCEL_NAME=own"]
    assert "sbatch refused" in site.submit(*variables, options=["--clusters=west"], check=False)
    assert site.queues() == before
    assert site.run("squeue", "-h", "--states=CANCELLED", f"--jobs={ours}", on="west").stdout
