"""sgp as it is installed, away from the checkout. SGP_TEST_PYTHON names another interpreter for the long tests."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pages import ROOT, follow

PACKAGES = ("sgp", "islands", "analysis")
PIP = [sys.executable, "-m", "pip", "--quiet"]
# Root ignores a file's modes only by these rights.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def installed(environment, *requirement, python=sys.executable):
    """Returns the folder of its packages."""
    output_of(python, "-m", "venv", "--without-pip", environment)
    output_of(*PIP, "--python", environment / "bin" / "python", "install", "--no-compile", *requirement)
    return next(environment.glob("lib/*/site-packages"))


def test_the_wheel_has_every_file_of_the_packages_and_no_other(wheel):
    expected = {
        Path(folder, name).relative_to(ROOT).as_posix()
        for package in PACKAGES
        for folder, _, names in os.walk(ROOT / package, followlinks=True)
        for name in names
        if not folder.endswith("__pycache__")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert {"islands/conf/config.yaml", "islands/clusters/templates/array.sh"} <= expected


def test_the_installed_wheel_runs(wheel, tmp_path):
    """It borrows this environment's libraries, and runs a problem that compiles few kernels."""
    packages = installed(tmp_path / "env", "--no-deps", "--no-index", wheel)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    programs = tmp_path / "env" / "bin"
    places = output_of(programs / "python", "-c", f"for name in {PACKAGES}: print(__import__(name).__file__)")
    assert [Path(place).parents[1] for place in places.splitlines()] == [packages] * 3
    settings = ["problem=parity", "problem.bits=2", "budget.generations=0", "cluster=inline", "tracking=off"]
    assert "Formula:" in output_of("env", f"NUMBA_CACHE_DIR={tmp_path / 'cache'}", programs / "sgp", "run", *settings)
    assert "def predict" in output_of(programs / "sgp", "export", "results")


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_first_run_in_a_clean_read_only_environment(source, wheel, tmp_path):
    """It downloads the libraries. The git address gives the last commit."""
    environment, python = tmp_path / "env", os.environ.get("SGP_TEST_PYTHON", sys.executable)
    packages = installed(environment, wheel if source == "wheel" else f"git+{ROOT.as_uri()}", python=python)
    output_of("chmod", "-R", "a-w", environment)
    try:
        assert subprocess.run([*UNPRIVILEGED, "touch", packages / "sgp" / "trace"], capture_output=True).returncode
        cache = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPYCACHEPREFIX": str(tmp_path / "bytecode")}
        printed = follow("docs/first-run.md", Path.cwd(), environment / "bin", UNPRIVILEGED, **cache)
    finally:
        output_of("chmod", "-R", "u+w", environment)
        shutil.rmtree(environment)
    assert all(part in printed for part in ("Formula:", "40 runs finished", "Report:", "Verdict: holds"))
    assert "Warning" not in printed


@pytest.mark.long
def test_the_lowest_allowed_versions_work(wheel, tmp_path):
    """It downloads them. They have wheels only for the oldest Python that we allow."""
    python = os.environ.get("SGP_TEST_PYTHON", sys.executable)
    if not output_of(python, "--version").startswith("Python 3.11."):
        pytest.skip("needs Python 3.11, or SGP_TEST_PYTHON")
    bounds = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all(">=" in bound for bound in bounds)
    installed(tmp_path / "env", wheel, *(bound.split(",")[0].replace(">=", "==") for bound in bounds), python=python)
    programs = tmp_path / "env" / "bin"

    def printed_by(program, *arguments):
        command = ["env", f"XDG_CACHE_HOME={tmp_path / 'cache'}", programs / program, *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == 0 and "Traceback" not in done.stdout, done.stdout
        return done.stdout

    table = pd.DataFrame({"x": [(7 * row % 40) / 8 for row in range(40)], "kind": ["a", "b"] * 20})
    table["y"] = 3 * table.x**2 + (table.kind == "b")
    table.to_excel("table.xlsx", index=False)
    table.to_parquet("table.parquet")
    sweep = ["run", "-m", "problem=csv", "problem.path=table.xlsx", "engine.population=30,40,50", "repeats=3"]
    sweep += ["checkpoint_seconds=0", "budget.stop_on_success=false"]
    assert "9 runs finished" in printed_by("sgp", *sweep, "budget.generations=2", "cluster.workers=1")
    assert len(list(Path("results/_checkpoints").glob("*.npz"))) >= 9
    printed = printed_by("sgp", *sweep, "budget.generations=4", "cluster=inline")
    assert "9 runs finished" in printed and not list(Path("results/_checkpoints").glob("*.damaged"))
    assert printed_by("sgp", "status", "results").startswith("18 done")
    assert "not logged" not in printed_by("sgp", "report", "results")
    run_id = pd.read_parquet("results/runs").sort_values(["generations", "best_error"]).run_id.iloc[9]
    assert "bit for bit" in printed_by("sgp", "replay", "results", run_id)
    predictions = printed_by("sgp", "predict", "results", "table.parquet", "--run", run_id).split()[1:]
    assert list(map(float, predictions)) == pytest.approx(table.y.tolist(), abs=2)
    printed_by("python", "-c", IN_PYTHON, run_id)
    settings = ["problem=parity", "problem.bits=3", "engine=gsgp", "budget.generations=2", "tracking=off"]
    assert "Formula:" in printed_by("sgp", "run", *settings, "cluster=inline", "out=boolean")


IN_PYTHON = """
import os, sys
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
import mlflow, numpy, scikit_posthocs, sgp, statsmodels.api
from islands import SymbolicRegressor

client = mlflow.MlflowClient("sqlite:///results/mlflow.db")
logged = client.search_runs([client.get_experiment_by_name("sgp").experiment_id])
assert len(logged) >= 6 + 18 and all(run.info.status == "FINISHED" for run in logged)
assert sgp.load("results").model(sys.argv[1]).to_sympy().free_symbols
inputs = numpy.linspace(1, 2, 30)[:, None]
assert SymbolicRegressor(generations=2).fit(inputs, 2 * inputs[:, 0]).score(inputs, 2 * inputs[:, 0]) > 0.99
"""
