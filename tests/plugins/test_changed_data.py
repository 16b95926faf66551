"""A plug-in's data names its runs, however it was read, and nothing incidental does."""

import os
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from running import INLINE, SMALL, refusal, rows_in, run, sgp

import sgp as library
from analysis.report.design import Design
from islands import RunsFailed
from islands.clusters.session import ray_session
from sgp.plugins.data_digests import DataDigester
from sgp.plugins.static_analysis import analysis_of

READERS = """
import contextlib, functools, os, random, sqlite3, subprocess
import numpy as np, pandas as pd, pyarrow.parquet
from sgp.plugins import Engine, Problem, probe

def parquet():
    return float(pd.read_parquet("level.parquet").level[0])

def arrow():
    return pyarrow.parquet.read_table("level.parquet")["level"][0].as_py()

def sqlite():
    with contextlib.closing(sqlite3.connect("level.db")) as connection:
        return connection.execute("select level from levels").fetchone()[0]

def text():
    return float(np.loadtxt("level.txt"))

def process():
    return float(subprocess.check_output(["cat", "level.txt"]))

def variable():
    return float(os.environ["LEVEL"])
"""
PROBLEM = """
{top}

class Level(Problem):
    inputs = ["x"]

    def __init__(self):
        {init}

    def score(self, program):
        return abs(program(0.0) - {level})
"""
MOMENTS = {
    "import": {"top": "LEVEL = read()", "init": "pass", "level": "LEVEL"},
    "init": {"top": "", "init": "self.level = read()", "level": "self.level"},
    "score": {"top": "", "init": "pass", "level": "read()"},
    "cache": {"top": "cached = functools.cache(read)", "init": "pass", "level": "cached()"},
}
ZERO = ["engine.population=2", "engine.initial_programs=[x]", "engine.crossover_rate=0", "engine.mutation_rate=0"]
LEVEL = ["problem=mine.Level", *ZERO, "budget.generations=0"]
BRIEF = [*SMALL, "budget.generations=1"]


@pytest.fixture
def set_level(folder, monkeypatch):
    def set_level(level):
        pd.DataFrame({"level": [float(level)]}).to_parquet(folder / "level.parquet")
        with closing(sqlite3.connect(folder / "level.db")) as connection:
            pd.DataFrame({"level": [float(level)]}).to_sql("levels", connection, if_exists="replace")
        (folder / "level.txt").write_text(str(level))
        monkeypatch.setenv("LEVEL", str(level))

    set_level(1)
    return set_level


@pytest.fixture
def mine(write):
    return lambda text, reader="sqlite": write(f"{READERS}\nread = {reader}\n{textwrap.dedent(text)}")


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("reader", ["text", "parquet", "arrow", "sqlite", "process", "variable"])
def test_changed_data_makes_a_new_run_and_a_problem_of_its_own(mine, set_level, reader, moment):
    mine(PROBLEM.format(**MOMENTS[moment]), reader)
    names = []
    for level in (1, 2, 1):
        set_level(level)
        runs = run("out", *LEVEL).runs
        assert runs.best_error.tolist() == [level]
        names += runs.run_id.tolist()
    assert names[0] == names[2] != names[1]
    design = Design(library.load("out"))
    assert sorted(problem.runs.best_error.tolist() for problem in design.problems) == [[1], [2]]


@pytest.mark.parametrize(
    ("moment", "noise"),
    [
        ("import", "random.SystemRandom().random()"),
        ("init", "random.SystemRandom().random()"),
        ("cache", "random.SystemRandom().random()"),
        ("score", "random.random() + np.random.normal()"),
        ("score", "np.random.default_rng().integers(2)"),
    ],
)
def test_noise_neither_hides_a_change_nor_counts_as_one(mine, set_level, moment, noise):
    mine(PROBLEM.format(**MOMENTS[moment] | {"level": f"{MOMENTS[moment]['level']} + {noise}"}))
    names = []
    for level in (1, 1, 2, 1):
        set_level(level)
        names += run("out", *LEVEL).runs.run_id.tolist()
    assert names[0] == names[1] == names[3] != names[2]


@pytest.mark.parametrize(
    "held",
    [
        "pd.DataFrame({'name': ['a', 'b'], 'value': [0.5, read()]})",
        "pyarrow.table({'value': [read()]})",
        "{'rows': [('2020-01-01', read())]}",
        "np.append(np.arange(100_000.0), 1 + 1e-7 * read())",
        "[10**15 + int(read())]",
        "__import__('scipy.interpolate').interpolate.CubicSpline([0, 1], [0, read()])",
        "(lambda level: lambda: level)(read())",
        "functools.partial(max, read())",
        "{str(read())}",
    ],
)
def test_data_that_no_trial_program_feels_counts_too(mine, set_level, held):
    mine(PROBLEM.format(top="", init=f"self.held = {held}", level=1))
    names = []
    for level in (1, 2, 1):
        set_level(level)
        names += run("out", *LEVEL).runs.run_id.tolist()
    assert names[0] == names[2] != names[1]


KINDS = {
    "problem.error=mine.f": "def f(actual, predicted): return read() + abs(actual - predicted).mean()",
    "engine.functions=[add,mine.f]": "def f(x): return x + read()",
    "engine.mutation=[mine.f]": "def f(tree, rng): return tree.language.constant(read())",
    "engine.crossover=mine.f": "def f(parent, donor, rng): return parent if read() == 1 else donor",
    "engine.selection=mine.f": "def f(population, count, rng): return [int(read())] * count",
    "islands.topology=mine.f islands.count=3": "def f(count): return [(0, int(read()))]",
    "problem=mine.F": """
        class F(Problem):
            inputs = ["x"]
            def score(self, program): return 1.0
            def test(self, program): return read()
    """,
    "engine=mine.F": """
        class F(Engine):
            def step(self):
                self.trees[0] = self.language.constant(read())
                self.errors = self.evaluate(self.trees)
    """,
    "problem=text problem.error=mine.f engine=ge engine.grammar=words.bnf": "def f(text): return len(text) * read()",
}


@pytest.mark.parametrize("settings", KINDS)
def test_every_kind_of_plugin_is_named_by_data_that_it_reads_when_called(mine, write, set_level, settings):
    mine(KINDS[settings], "variable")
    write("<word> ::= a | b <word>", "words.bnf")
    names = []
    for level in (1, 2, 1):
        set_level(level)
        names += run("out", *BRIEF, *settings.split()).runs.run_id.tolist()
    assert names[0] == names[2] != names[1]
    design = Design(library.load("out"))
    assert len(design.problems) == 2 or design.treatment_of.nunique() == 2


def test_a_file_that_no_trial_reaches_is_refused_after_an_edit(mine, set_level, folder):
    mine("def f(population, count, rng): return [int(read()) if population.generation == 3 else 0] * count", "text")
    given = *SMALL, "engine.selection=mine.f", "budget.generations=4"
    run("out", *given)
    set_level(2)
    assert "level.txt has changed" in refusal("run", *INLINE, "out=out", *given)
    (folder / "level.txt").unlink()
    assert "level.txt has gone" in refusal("run", *INLINE, "out=out", *given)


@pytest.mark.parametrize("given", [LEVEL, [*BRIEF, "problem.error=mine.f"]], ids=["problem", "error"])
def test_a_module_may_keep_its_connection_open(mine, set_level, given):
    top = "DATABASE = sqlite3.connect('level.db')\ndef f(actual, predicted): return read()"
    reader = "lambda: DATABASE.execute('select level from levels').fetchall()[0][0]"
    mine(PROBLEM.format(top=top, init="pass", level="read()"), reader)
    for level in (1, 2):
        set_level(level)
        assert run("out", *given).runs.best_error.tolist() == [level]


def test_a_checkpoint_from_before_fingerprints_is_found_by_origin(mine, set_level, monkeypatch):
    mine(PROBLEM.format(**MOMENTS["init"]))
    with monkeypatch.context() as earlier:
        earlier.setattr("sgp.RESULTS_VERSION", 3)
        earlier.setattr("islands.plugin_trials.trials_of", lambda *_: [])
        (origin,) = run("out", *LEVEL, "budget.generations=1", "checkpoint_seconds=0").runs.run_id
    runs = run("out", *LEVEL, "budget.generations=2", f"origin={origin}").runs
    assert (runs.origin.item(), runs.generations.item()) == (origin, 2)


def test_an_installed_plugin_is_named_by_its_data_too(write, folder, set_level):
    write(f"{READERS}\nread = sqlite\n{PROBLEM.format(**MOMENTS['init'])}", "site-packages/installed_lab.py")
    sys.path.append(str(folder / "site-packages"))
    for level in (1, 2):
        set_level(level)
        assert run("out", *LEVEL, "problem=installed_lab.Level").runs.best_error.tolist() == [level]


def test_a_probe_is_measured_anew(mine, set_level):
    mine("@probe(level=float)\ndef f(population): yield {'level': read()}")
    for level in (1, 2):
        set_level(level)
        assert set(run("out", *BRIEF, "probes=[mine.f]")["mine.f"].level) == {level}


def test_a_model_and_a_replay_refuse_changed_data(mine, write, set_level, afresh):
    mine("LEVEL = read()\ndef f(x): return x + LEVEL")
    write("x\n2\n", "rows.csv")
    given = "engine.functions=[mine.f]", "engine.initial_programs=[mine.f(x)]", "budget.generations=0"
    (run_id,) = run("out", *SMALL, *given).runs.run_id
    afresh()
    assert sgp("predict", "out", "rows.csv", "--trust", "mine").out == "prediction\n3.0\n"
    assert "matches" in sgp("replay", "out", run_id, "--trust", "mine").out
    set_level(2)
    assert "mine.f has changed" in refusal("predict", "out", "rows.csv", "--trust", "mine")
    assert "the data or settings differ" in refusal("replay", "out", run_id, "--trust", "mine")


MIDWAY = """
def pick(population, count, rng):
    if population.generation == 2 and os.environ.get("MIDWAY"):
        subprocess.run(os.environ["MIDWAY"], shell=True, check=True)
    return [0] * count
"""


@pytest.mark.parametrize("moment", ["init", "score", "noisy"])
def test_a_change_during_a_sweep_fails_the_runs_that_could_have_seen_it(mine, set_level, folder, monkeypatch, moment):
    noisy = MOMENTS["init"] | {"level": "self.level + random.SystemRandom().random() / 100"}
    mine(PROBLEM.format(**MOMENTS.get(moment, noisy)) + MIDWAY, "process")
    given = [*LEVEL, "budget.generations=3", "engine.selection=mine.pick", "repeats=2"]
    monkeypatch.setenv("MIDWAY", "echo 2 > level.txt")
    with pytest.raises(RunsFailed, match="its data has changed"):
        run("out", *given)
    assert rows_in(folder / "out", "runs") == 0
    monkeypatch.delenv("MIDWAY")
    assert run("out", *given).runs.best_error.round(1).tolist() == [2, 2]


def test_every_run_is_checked_however_slow_the_import(mine, set_level, folder):
    top = "import time; time.sleep(0.1)"
    change = """
def pick(population, count, rng):
    if population.generation == 2:
        with open("begun.txt", "a") as begun:
            begun.write("x")
        if os.path.getsize("begun.txt") == 3:
            subprocess.run("echo 2 > level.txt", shell=True)
    return [0] * count
"""
    mine(PROBLEM.format(**MOMENTS["score"] | {"top": top}) + change, "process")
    with pytest.raises(RunsFailed, match="its data has changed"):
        run("out", *LEVEL, "budget.generations=3", "engine.selection=mine.pick", "repeats=4")
    assert library.load("out").runs.best_error.tolist() == [1, 1]


def test_more_runs_take_no_more_imports(mine, set_level, capsys):
    mine(PROBLEM.format(**MOMENTS["init"] | {"top": "print('imported')"}))
    imports = []
    for repeats in (1, 2, 6):
        run(f"out{repeats}", *LEVEL, f"repeats={repeats}")
        imports.append(capsys.readouterr().out.count("imported"))
    assert imports[1] == imports[2]


@pytest.mark.parametrize("moment", ["import", "cache"])
def test_runs_that_hold_the_old_data_outlast_a_change(mine, set_level, monkeypatch, moment):
    mine(PROBLEM.format(**MOMENTS[moment]) + MIDWAY, "process")
    monkeypatch.setenv("MIDWAY", "echo 2 > level.txt")
    given = [*LEVEL, "budget.generations=3", "engine.selection=mine.pick", "repeats=2"]
    assert run("out", *given).runs.best_error.tolist() == [1, 1]
    assert run("out", *given).runs.best_error.tolist() == [2, 2]


@pytest.mark.parametrize("held", ["read()", "np.array([0.1, read()])"])
@pytest.mark.parametrize(("computed", "is_new"), [("({}) ** 2", True), ("np.exp({})", False)])
def test_the_last_digits_count_unless_they_may_depend_on_the_cpu(mine, set_level, held, computed, is_new):
    mine(PROBLEM.format(top="", init=f"self.held = {computed.format(held)}", level=1))
    names = set()
    for level in (0.3, 0.3 + 1e-15):
        set_level(level)
        names.update(run("out", *LEVEL).runs.run_id)
    assert len(names) == 1 + is_new


def test_a_worker_with_other_data_than_the_driver_records_no_run(mine, set_level, shared_head, shared_ray):
    mine(PROBLEM.format(**MOMENTS["init"]), "lambda: float(os.environ.get('LEVEL', 5))")
    with ray_session(shared_head.settings, 2), pytest.raises(RunsFailed, match="differs on this worker"):
        run("out", *LEVEL, *shared_ray, "repeats=2")


INCIDENTAL = """
import dataclasses, datetime, logging, socket, sys, tempfile, threading, time, uuid
from pathlib import Path
from time import strftime as clock

HERE = Path(__file__).parent
STAMP = time.strftime("%Y-%m-%d %Z")
TITLE = f"run of {STAMP}"
ENVIRONMENT = dict(os.environ)
JOB = os.environ.get("SLURM_JOB_ID")
WORDS = {"alpha", "beta", "gamma", "delta", "epsilon"}
CONNECTION = sqlite3.connect("level.db")
LOG = logging.getLogger("mine")

@dataclasses.dataclass
class Notes:
    day: datetime.date = dataclasses.field(default_factory=datetime.date.today)

class Level(Problem):
    inputs = ["x"]

    def __init__(self):
        began = time.time()
        self.level, self.began, self.second = read(), began, int(began)
        self.seconds = round(time.time() - began, 3)
        self.about = {"process": os.getpid(), "host": socket.gethostname(), "level": self.level}
        self.listed, self.lengths = list(WORDS), {word: len(word) for word in WORDS}
        self.calls, self.by_size = [], {}
        self.codes = np.array([ord(word[0]) for word in WORDS])
        self.marker, self.lock, self.notes = object(), threading.Lock(), Notes()
        self.shown, self.address, self.name = repr(self.marker), id(self), uuid.uuid4().hex
        self.scratch = tempfile.TemporaryDirectory()
        self.command, self.files = f"{sys.executable} {HERE}/simulate.py", [HERE / "a", Path(self.scratch.name, "b")]
        self.generators = random.Random(), np.random.default_rng(), np.random.RandomState()
        self.own = random.Random()
        self.coin, self.noise = self.own.random() < 0.5, self.generators[2].normal(size=5)
        self.buffer, self.cursor, self.itself = np.empty(1000), sqlite3.connect("level.db").cursor(), [self]

    def score(self, program):
        self.last_call = f"{datetime.datetime.now():%H:%M}"
        self.calls.append(clock("%H"))
        self.by_size[len(program)] = os.getpid()
        return abs(program(0.0) - self.level)
"""


def test_nothing_incidental_makes_a_finished_run_start_again(mine, set_level, folder):
    mine(INCIDENTAL)
    run("out", *LEVEL, "checkpoint_seconds=1000")
    elsewhere = shutil.copytree(folder, folder.with_name("elsewhere"))
    (scratch := folder.with_name("scratch")).mkdir()
    other = {"PYTHONHASHSEED": "5", "TZ": "Pacific/Kiritimati", "TMPDIR": str(scratch), "SLURM_JOB_ID": "7"}
    command = [sys.executable, "-m", "islands", "run", *LEVEL, *INLINE, "out=out", "--dry-run"]
    assert "1 done, 0 to run" in subprocess.check_output(command, cwd=elsewhere, env=os.environ | other, text=True)
    set_level(2)
    assert "0 done, 1 to run" in sgp("run", *LEVEL, *INLINE, "out=out", "--dry-run").out


CACHED_ON_DISK = """
class Level(Problem):
    inputs = ["x"]

    def __init__(self):
        self.level, self.store = read(), sqlite3.connect("scores.db", isolation_level=None)
        self.store.execute("create table if not exists scores (formula primary key, output)")
        self.outputs = dict(self.store.execute("select * from scores"))

    def score(self, program):
        if (key := str(program)) not in self.outputs:
            self.outputs[key] = program(1.0)
            self.store.execute("insert or ignore into scores values (?, ?)", (key, self.outputs[key]))
        return abs(self.outputs[key] - self.level)
"""


def test_noise_from_generators_of_its_own_hides_no_change(mine, set_level):
    level = "read() + NOISE.random() + self.noise.normal()"
    mine(PROBLEM.format(top="NOISE = random.Random()", init="self.noise = np.random.RandomState()", level=level))
    names = []
    for level in (1, 1, 2):
        set_level(level)
        names += run("out", *LEVEL).runs.run_id.tolist()
    assert names[0] == names[1] != names[2]


def test_a_cache_of_scores_on_disk_is_no_change_of_data(mine, set_level):
    mine(CACHED_ON_DISK)
    names = []
    for level in (1, 1, 2):
        set_level(level)
        names += run("out", "problem=mine.Level", "engine.population=10", "budget.generations=1").runs.run_id.tolist()
    assert names[0] == names[1] != names[2]


def test_data_that_the_clock_has_seeded_does_not_count(mine, set_level, monkeypatch):
    init = "np.random.seed(int(time.time())); self.noise = np.random.normal(size=3); self.level = read()"
    mine(PROBLEM.format(top="import time", init=init, level="self.level + self.noise[0]"))
    names = []
    for now, level in ((1e9, 1), (2e9, 1), (2e9, 2)):
        set_level(level)
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda now=now: now)
            names += run("out", *LEVEL).runs.run_id.tolist()
    assert names[0] == names[1] != names[2]


def test_the_last_bit_of_a_computed_number_does_not_count():
    values = np.random.default_rng(0).normal(size=10_000)
    for form in (np.asarray, np.ndarray.tolist, pd.DataFrame):
        forms = form(values), form(np.nextafter(values, 9)), form(np.append(values[:-1], values[-1] * (1 + 1e-7)))
        same, rounded, edited = map(DataDigester([], analysis_of({}), is_exact=False).digest, forms)
        assert same == rounded != edited


def test_a_plugin_that_only_computes_is_imported_once_and_has_no_fingerprint(write, capsys):
    write("import math, numpy\nprint('imported')\ndef f(tree, rng): return tree.language.input('x')")
    assert "plugin_data.mine.f" not in run("out", *BRIEF, "engine.mutation=[mine.f]").setups
    assert capsys.readouterr().out == "imported\n"
