"""Plug-ins in a SLURM job."""

import shutil
import sys
from pathlib import Path

import pytest
from running import assert_same_record

SGP = [sys.executable, "-P", "-m", "islands", "run", "tracking=off"]
RUNS = [
    "problem=simulator.Cart",
    "engine.functions=[add,primitive.ramp]",
    "engine.mutation=[mine.late]",
    "probes=[probe.depths]",
    *["engine.population=20", "budget.generations=3", "repeats=2"],
]


@pytest.mark.long
def test_a_job_runs_the_code_as_it_was_submitted(slurm):
    for example in (Path(__file__).parents[2] / "examples").glob("*.py"):
        shutil.copy(example, slurm.folder)
    late = "def late(tree, rng):\n    from operators import swap\n    return swap(tree, rng)\n"
    (slurm.folder / "mine.py").write_text(late)
    slurm.run(*SGP, *RUNS, "cluster=inline", "out=inline")
    slurm.run(*SGP, *RUNS, "cluster=slurm", "cluster.tasks=1", "cluster.sbatch=[--hold]", "out=out")
    for path in [*slurm.folder.glob("*.py"), slurm.folder / "analysis.py"]:
        path.write_text("raise ImportError('edited after submission')")
    slurm.run("scontrol", "release", *slurm.queue())
    slurm.wait_for_jobs()
    assert_same_record(slurm.folder / "out", slurm.folder / "inline")
