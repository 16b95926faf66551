"""A user's own analysis, islands or sgp in the working folder."""

import os
import subprocess
import sys
import zipfile

import pytest
from running import INLINE, SGP, SMALL, rows_in, run, sgp

from islands.clusters.snapshot import save_snapshot

BRIEF = [*SMALL, "budget.generations=1"]
LAYOUTS = {
    "folder": ["analysis/figures.py"],
    "package": ["analysis/__init__.py", "analysis/figures.py"],
    "file": ["analysis.py"],
}
MUTATION = "\ndef f(tree, rng): return tree"


@pytest.fixture(params=LAYOUTS)
def users_analysis(request, write):
    for name in LAYOUTS[request.param]:
        write("figures = draw = None\nraise SystemExit('imported')", name)


@pytest.mark.parametrize(
    "statement",
    [
        "from analysis import figures",
        "from analysis import *",
        "import analysis.figures",
        "import analysis as own; own.figures",
        "def late(): from analysis import figures",
        "import importlib; importlib.import_module('analysis.figures')",
        "import helper",
    ],
)
def test_a_plugin_never_gets_our_module_for_the_users(users_analysis, write, statement):
    write(statement + MUTATION)
    write("from analysis import figures", "helper.py")
    reply = sgp("run", *BRIEF, *INLINE, "engine.mutation=[mine.f]")
    assert reply.status == 2 and "mine.f cannot import your analysis" in reply.err and "my_analysis" in reply.err


@pytest.mark.parametrize("package", ["analysis", "islands", "sgp"])
def test_nor_one_of_the_other_packages_or_one_that_we_lack(write, package):
    write("def draw(): pass", f"{package}/settings.py")
    write(f"from {package}.settings import draw" + MUTATION)
    with pytest.raises(ValueError, match=f"cannot import your {package}.settings.*rename yours"):
        run("out", *BRIEF, "engine.mutation=[mine.f]")


def test_what_only_we_have_is_still_imported(users_analysis, write):
    write("", "sgp/notes.py")
    write("import analysis.statistics.estimates\nfrom sgp.plugins import Tree" + MUTATION)
    reply = sgp("run", *BRIEF, *INLINE, "engine.mutation=[mine.f]")
    assert reply.status == 0 and reply.err.count("rename yours") == 2
    assert "hoist mutation" in sgp("list", "check=check.HoistShrinks").out


def test_a_folder_without_python_and_a_checkout_are_no_clash(write):
    for name in ("sgp/sgp/core/jit.py", "sgp/islands/cli.py", "islands/map.csv"):
        write("", name)
    run("analysis", *BRIEF)
    assert sgp("status", "analysis").err == ""


def test_a_script_is_warned_that_it_gets_ours(write, folder):
    write("", "analysis/figures.py")
    ended = subprocess.run([sys.executable, "-c", "import analysis"], capture_output=True, text=True, check=True)
    assert f"{folder / 'analysis'} has the name of sgp's own package" in ended.stderr


@pytest.mark.parametrize("command", [[sys.executable, "-m", "islands"], [SGP]], ids=["module", "script"])
def test_a_command_works_beside_files_that_come_first_on_the_path(write, command):
    for name in ("analysis.py", "sgp/__init__.py", "islands/notes.py"):
        write("raise SystemExit('imported')", name)
    path = os.pathsep.join([".", *filter(None, [os.environ.get("PYTHONPATH")])])
    options = {"env": os.environ | {"PYTHONPATH": path}, "capture_output": True, "text": True}
    ended = subprocess.run([*command, "list", "checks"], check=True, **options)
    assert "schema" in ended.stdout and ended.stderr.count("rename yours") == ended.stderr.count("\n") == 3


def test_a_snapshot_holds_ours_alone(users_analysis, folder):
    run("out", *BRIEF, "engine.mutation=[operators.swap]")
    names = zipfile.ZipFile(save_snapshot(folder)).namelist()
    assert {name[:4] for name in names if name.partition("/")[2].startswith("analysis")} == {"sgp-"}


@pytest.mark.long
def test_workers_tracking_and_the_report_work_beside_them(write, folder, shared_ray):
    for name in ("analysis.py", "sgp.py", "islands/notes.py"):
        write("raise SystemExit('imported')", name)
    sweep = ["run", *BRIEF, "engine.mutation=[operators.swap]", "repeats=3", "out=out", *shared_ray]
    for arguments in (sweep, ["report", "out"], ["sync", "out"]):
        ended = subprocess.run([sys.executable, "-m", "islands", *arguments], capture_output=True, text=True)
        assert ended.returncode == 0 and ended.stderr.count("sgp: ") == 3 and "imported" not in ended.stderr, ended
    assert rows_in(folder / "out", "runs") == 3 and (folder / "out/mlflow.db").is_file()
