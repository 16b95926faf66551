"""20,000 runs of about 10 ms, against two bare processes and against Hydra's own launcher."""

import functools
import json
from contextlib import suppress
from pathlib import Path
from statistics import mean, median

import psutil

from benchmarks.support import ours
from benchmarks.support.bare import bare_rate, bare_run
from benchmarks.support.clocks import cpu_per_call
from benchmarks.support.commands import PYTHON, SGP, seconds_of
from benchmarks.support.options import Options
from benchmarks.support.tables import number, show, times
from sgp.record.plans import flatten

WORKERS = 2
RUN_SECONDS = 0.01
_LEVEL = 1.1  # the most growth that counts as none
_A_FEW_SECONDS = 5


def main(options: Options) -> None:
    runs, sample, hydra_jobs = options.pick((20_000, 500, 200), (400, 50, 10))
    config = short_run()
    bare_seeds = [range(worker * sample, (worker + 1) * sample) for worker in range(WORKERS)]
    resident: list[int] = []

    def note_memory(driver: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            resident.append(driver.memory_info().rss)

    with ours.scratch() as folder:
        start = seconds_of(sweep_command(config, WORKERS, "start"), folder)
        bare_before = bare_rate(config, bare_seeds)
        whole = seconds_of(sweep_command(config, runs, "results"), folder, watch=note_memory)
        bare = mean([bare_before, bare_rate(config, bare_seeds)])
        files = sum(path.is_file() for path in (folder / "results").rglob("*"))
        again = seconds_of(sweep_command(config, runs, "results"), folder)
        sync = seconds_of([SGP, "sync", "results", "tracking.children=false"], folder)
        hydra = hydra_jobs / (hydra_seconds(config, 1 + hydra_jobs, folder) - hydra_seconds(config, 1, folder))

    rate = (runs - WORKERS) / (whole - start)
    overhead = 1000 * WORKERS * (1 / rate - 1 / bare)
    quarters = [median(resident[len(resident) * at // 4 : len(resident) * (at + 1) // 4]) / 2**20 for at in range(4)]
    rows = [
        ("A bare run, ms", 1000 * WORKERS / bare, f"about {1000 * RUN_SECONDS:g}"),
        ("Runs/s: sgp / two bare processes / Hydra's launcher", (rate, bare, hydra)),
        ("Overhead a run, ms", overhead, "at most 1", overhead <= 1),
        ("Throughput against the bare processes", f"{rate / bare:.1%}", "90%", rate / bare >= 0.9),
        ("Against Hydra's launcher, which uses one core", times(rate / hydra), "10x", rate / hydra >= 10),
        ("Files", files, "under 500", files < 500),
        ("Driver's memory by quarter, MiB", tuple(quarters), "level", quarters[3] <= _LEVEL * quarters[1]),
        ("Driver's peak memory, MiB", max(resident) / 2**20),
        ("Finding that all is done, s", again, "a few seconds", again <= _A_FEW_SECONDS),
        ("Apart: starting Python, Ray and the workers, s", start),
        ("Apart: `sgp sync` to a new MLflow store, s", sync),
    ]
    title = (
        f"{runs:,} runs of {config['budget']['generations']} generations on {WORKERS} workers, in {number(whole)} s."
    )
    show(title, [dict(zip(("Measure", "Figure", "Target", "Met"), (*row, "", ""), strict=False)) for row in rows])


def short_run() -> ours.Config:
    """Returns a config with as many generations as take `RUN_SECONDS` on this machine."""
    generations = 20
    config: ours.Config = {"problem": {"name": "quartic"}, "engine": {"population": 500, "max_size": 50}}
    for _ in range(3):
        settings = ours.settings_of(ours.changed(config, budget=ours.generations(generations)))
        bare_run(settings, 0)
        seconds = mean(cpu_per_call(functools.partial(bare_run, settings, seed), RUN_SECONDS) for seed in range(10))
        generations = max(1, round(generations * RUN_SECONDS / seconds))
    return ours.changed(config, budget=ours.generations(generations))


def sweep_command(config: ours.Config, runs: int, out: str) -> list[str]:
    overrides = [f"{key.removesuffix('.name')}={value}" for key, value in flatten(dict(config)).items()]
    return [SGP, "run", "-m", *overrides, f"repeats={runs}", f"cluster.workers={WORKERS}", "tracking=off", f"out={out}"]


def hydra_seconds(config: ours.Config, jobs: int, folder: Path) -> float:
    """Its config is a single file, which is the least that Hydra can compose."""
    (folder / "job.yaml").write_text(json.dumps({"seed": 0, "groups": config}))
    arguments = ["--config-dir", str(folder), "--config-name", "job", "--multirun", f"seed=range({jobs})"]
    command = [PYTHON, "-m", "benchmarks.support.hydra_job", *arguments, f"hydra.sweep.dir='{folder}/hydra{jobs}'"]
    return seconds_of(command, Path(__file__).parents[1])
