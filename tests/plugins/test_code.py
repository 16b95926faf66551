"""How users' code names a run, when it is run, and how it fails."""

import importlib
import sys
from zipfile import ZipFile

import pandas as pd
import pytest
from running import INLINE, SMALL, refusal, run, sgp, table_of

import sgp as library
from islands import RunsFailed
from islands.clusters.snapshot import save_snapshot

CONSTANT = [*SMALL, "engine.mutation_rate=1", "engine.elites=0", "budget.generations=1", "probes=[programs]"]


@pytest.mark.parametrize(
    "statement",
    [
        "from lab.values import VALUE",
        "from lab import inner; VALUE = inner.deep.VALUE",
        "import importlib; VALUE = importlib.import_module('lab.values').VALUE",
    ],
)
def test_an_edit_to_a_module_that_is_imported_however_late_makes_a_new_run(write, statement):
    write(f"def f(tree, rng):\n    {statement}\n    return tree.language.constant(VALUE)")
    write("from . import deep", "lab/inner/__init__.py")
    write("from ..values import VALUE", "lab/inner/deep.py")
    names = []
    for value in (1, 2, 1):  # files of one size within one second, which bytecode caches take for the same
        write(f"VALUE = {value}", "lab/values.py")
        write(f"UNUSED = {len(names)}", "lab/other.py")
        record = run("out", *CONSTANT, "engine.mutation=[mine.f]")
        assert set(record.programs.formula) == {f"{value}.0"}
        names += record.runs.run_id.tolist()
    assert names[0] == names[2] != names[1]
    assert library.load("out").factors == ["plugins.mine"]


def test_a_module_that_the_user_imported_before_editing_it_is_not_stale(write, folder):
    sys.path.append(str(folder))
    write("def f(tree, rng): return tree.language.constant(1)", "early.py")
    importlib.invalidate_caches()
    importlib.import_module("early")
    write("def f(tree, rng): return tree.language.constant(2)", "early.py")
    assert set(run("out", *CONSTANT, "engine.mutation=[early.f]").programs.formula) == {"2.0"}


def test_an_assignment_from_outside_the_file_has_no_effect_as_on_a_worker(write, folder):
    sys.path.append(str(folder))
    write("VALUE = 1\ndef f(tree, rng): return tree.language.constant(VALUE)", "early.py")
    importlib.invalidate_caches()
    importlib.import_module("early").VALUE = 2
    assert set(run("out", *CONSTANT, "engine.mutation=[early.f]").programs.formula) == {"1.0"}


def test_a_file_that_a_module_reads_is_part_of_the_name_and_one_that_it_writes_is_not(write, folder, afresh):
    write("import table\ndef f(tree, rng): return tree.language.constant(table.VALUE)")
    log = "print('loaded', file=open('log', 'a'), flush=True); open('log').read()"
    write(f"import numpy\nVALUE = numpy.loadtxt('data/value.txt')\n{log}", "table.py")
    names = []
    for value in (1, 2, 2, 1):
        write(f"{value}", "data/value.txt")
        record = run("out", *CONSTANT, "engine.mutation=[mine.f]")
        assert set(record.programs.formula) == {f"{value}.0"}
        names += record.runs.run_id.tolist()
    assert names[0] == names[3] != names[1] == names[2]
    assert "user-" in next(name for name in ZipFile(save_snapshot(folder)).namelist() if name.endswith("/value.txt"))
    afresh()
    assert "matches" in sgp("replay", "out", names[0], "--trust", "mine").out
    assert "has changed" in refusal("replay", "out", names[1], "--trust", "mine")


def test_a_probe_sees_the_errors_that_the_selection_skipped(write):
    write("from sgp.plugins import probe\n@probe(error=float)\ndef f(p): return [{'error': e} for e in p.errors]")
    record = run("out", *SMALL, "engine.selection=dss", "budget.generations=2", "probes=[mine.f,individuals]")
    assert sorted(record["mine.f"].error) == sorted(record.individuals.error)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("engine.mutation=[operators.graft]", "(tree, rng)"),
        ("engine.selection=operators.swap", "(population, count, rng)"),
        ("problem.error=primitive.ramp", "(actual, predicted)"),
    ],
)
def test_a_function_with_other_arguments_is_told_which_to_take(setting, expected):
    assert f"must take the arguments {expected}" in refusal("run", *SMALL, *INLINE, setting)


def test_an_edit_during_a_sweep_waits_for_the_next(write):
    write("""
        from pathlib import Path

        def f(tree, rng):
            Path("late.py").write_text("VALUE = 2")
            from late import VALUE
            return tree.language.constant(VALUE)
    """)
    write("VALUE = 1", "late.py")
    assert set(run("out", *CONSTANT, "engine.mutation=[mine.f]", "repeats=2").programs.formula) == {"1.0"}


def test_a_probe_changes_no_run_and_is_measured_anew_after_an_edit(write, folder):
    probe = "from sgp.plugins import probe\n@probe({0}=float)\n"
    probe += "def f(population, rng): return {{'{0}': {1} + 0 * rng.random()}}"
    given = [*SMALL, "budget.generations=3", "islands.count=2"]
    plain = run("plain", *given)
    for column, value in [("least", "min(population.errors)"), ("mean", "sum(population.sizes) / len(population)")]:
        write(probe.format(column, value))
        rows = run("out", *given, "probes=[mine.f]")["mine.f"].merge(plain.generations, on=["island", "generation"])
        assert len(rows) == 8 and rows[column].equals(rows.best_error if column == "least" else rows.mean_size)
    pd.testing.assert_frame_equal(table_of(folder / "out", "generations"), table_of(folder / "plain", "generations"))
    assert "mean" in library.load("out")["mine.f"] and len(list(folder.glob("out/mine.f-*"))) == 2
    assert "Recorded 8 rows" in sgp("replay", "plain", plain.runs.run_id[0], "probes=[mine.f]").out


def test_opening_a_record_runs_no_code_unless_asked(write, folder, afresh):
    write("""
        from sgp.plugins import probe
        open("was_run", "w").close()

        def cube(x): return x * x * x

        @probe(count=int)
        def census(population): return {"count": len(population)}
    """)
    given = "engine.functions=[mine.cube]", "engine.initial_programs=[mine.cube(x)]", "budget.generations=0"
    (run_id,) = run("out", *SMALL, *given, "probes=[mine.census]", "checkpoint_seconds=0").runs.run_id
    (folder / "rows.csv").write_text("x\n2\n")
    (folder / "was_run").unlink()
    afresh()

    assert library.load("out")["mine.census"]["count"].tolist() == [20]
    assert sgp("status", "out").status == sgp("report", "out", "tracking=off").status == 0
    assert "x * x" in sgp("export", "out", "--format", "c").out.replace("x[0]", "x")
    assert "--trust mine" in refusal("predict", "out", "rows.csv")
    assert "--trust mine" in refusal("replay", "out", run_id, "--trust", "other")
    with pytest.raises(ValueError, match=r"sgp\.plugins\.trust\('mine'\)"):
        library.load("out").model()
    assert not (folder / "was_run").exists()

    assert sgp("predict", "out", "rows.csv", "--trust", "mine").out == "prediction\n8.0\n"
    assert "matches" in sgp("replay", "out", run_id, "--trust", "mine").out
    write("def cube(x): return x * x * x")
    assert "the module mine, or one that it imports, has changed" in refusal("replay", "out", run_id, "--trust", "mine")


def test_a_checkpoint_needs_only_the_functions_that_it_uses(afresh, folder):
    run("other", *SMALL, "engine.functions=[primitive.ramp]", "budget.generations=0")
    run("out", *SMALL, "budget.generations=1", "checkpoint_seconds=0")
    afresh()
    assert sgp("run", *SMALL, *INLINE, "budget.generations=2", "out=out").status == 0
    assert "primitive" not in sys.modules and not list(folder.glob("out/_checkpoints/*.damaged"))


LATE = """
def pick(population, count, rng):
    return [share(population.generation)] * count

def share(generation):
    return 0 // (3 - generation)
"""


def test_a_failure_in_a_run_shows_the_users_own_frames_once(write):
    write(LATE)
    reply = sgp("run", *SMALL, *INLINE, "engine.selection=mine.pick", "repeats=3")
    assert reply.status == 1 and reply.err.count("mine.pick failed: ZeroDivisionError") == 3
    frames = [line.split("/")[-1] for line in reply.err.splitlines() if line.startswith("  File")]
    assert frames == ['mine.py", line 3, in pick', 'mine.py", line 6, in share']
    with pytest.raises(RunsFailed) as raised:
        run("results", *SMALL, "engine.selection=mine.pick")
    assert "return 0 // (3 - generation)" in raised.value.__notes__[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("operators.swop", "did you mean 'operators.swap'"),
        ("absent.swap", "there is no absent.py in"),
        ("analysis.swap", "rename yours"),
        ("random.swap", "give your file another"),
        ("__main__.swap", "move it to a file"),
        ("mine.swap", 'mine.py", line 1\n    def swap(:'),
        ("quits.swap", "failed on import: SystemExit"),
    ],
)
def test_a_name_that_cannot_be_loaded_is_refused(write, name, expected):
    write("def swap(:")
    for module in ("analysis", "random", "quits"):
        write("raise SystemExit", f"{module}.py")
    reply = sgp("run", *INLINE, f"engine.mutation=[{name}]")
    assert reply.status == 2 and expected in reply.err, reply.err
