"""The ways to make a run on a table, against the search alone; and the commands that read its record."""

import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import islands
from benchmarks.costs.axes import Axis, Point, engine_at
from benchmarks.costs.capping import Cost, clock
from benchmarks.costs.series import CostSeries
from benchmarks.support import ours
from islands import cli
from islands.estimators.in_memory import run_in_memory
from sgp.errors import InputError
from sgp.record.plans import flatten
from sgp.tables.dataset import table_from_arrays

CAP_SECONDS = 20
HERE = ["cluster=inline", "tracking=off"]
_SWEPT_RUNS = 2


def sgp(*arguments: object) -> None:
    """The command, in a process that has made its imports."""
    with redirect_stdout(io.StringIO()), redirect_stderr(complaints := io.StringIO()):
        status = cli.main(list(map(str, arguments)))
    if status:
        raise (InputError if status == 2 else RuntimeError)(complaints.getvalue().strip().rpartition("\n")[2])


def timed(action: Callable[..., object], *arguments: Any, runs: int = 1) -> Cost:
    began = clock()
    action(*arguments)
    seconds = (clock() - began) / runs
    return Cost({"all": seconds}, (seconds,))


class BenchmarkJob:
    """The default search for two generations, on a skewed table whose columns differ in scale."""

    def __init__(self, point: Point, folder: Path) -> None:
        rng = np.random.default_rng(point.rows + point.columns)
        inputs = rng.lognormal(size=(point.rows, point.columns)) * 10 ** rng.uniform(-2, 3, point.columns)
        self.inputs = pd.DataFrame(inputs.round(5)).add_prefix("c")
        self.target = np.tanh(inputs[:, 0] / inputs[:, 0].mean()) * inputs[:, 1] + rng.normal(size=point.rows)
        self.folder, self.path, self.out = folder, folder / "table.csv", folder / "command"
        self.inputs.assign(y=self.target.round(5)).to_csv(self.path, index=False)
        engine = engine_at(point, "tree")
        self._groups = {"engine": engine, "islands": {"count": point.islands, "interval": 1}}
        self._groups["budget"] = ours.generations(2)
        self._settings = {key: value for key, value in flatten(self._groups).items() if key != "engine"}
        table = ["problem=csv", f"problem.path={self.path}", "problem.target=y", "problem.test_fraction=0"]
        typed = [
            f"{key}={'null' if value is None else value}".replace(" ", "") for key, value in self._settings.items()
        ]
        self._overrides = [*table, *typed, *HERE]

    def search(self) -> Cost:
        table = table_from_arrays(self.inputs.to_numpy(), self.target, list(self.inputs), "y", 0, None)
        settings = ours.settings_of({"problem": {"name": "csv", "path": "X", "test_fraction": 0}, **self._groups})
        return timed(run_in_memory, settings, table, 0, 1)

    def ways(self) -> dict[str, Callable[[], Cost]]:
        """The command makes the record that those after it read."""
        run, out = partial(islands.run, quiet=True), self.out
        swept = ["-m", f"repeats={_SWEPT_RUNS}", f"out={self.folder / 'sweep'}"]
        return {
            "islands.run": partial(timed, run, self._overrides, {"out": str(self.folder / "call")}),
            "SymbolicRegressor": partial(timed, self._fit_and_predict),
            "a sweep's run": partial(timed, sgp, "run", *self._overrides, *swept, runs=_SWEPT_RUNS),
            "sgp run": partial(timed, sgp, "run", *self._overrides, f"out={out}"),
            "sgp predict": partial(timed, sgp, "predict", out, self.path),
            "sgp export": partial(timed, sgp, "export", out, "--format", "python"),
            "sgp status": partial(timed, sgp, "status", out),
            "sgp report": partial(timed, sgp, "report", out, "tracking=off"),
        }

    def _fit_and_predict(self) -> None:
        islands.SymbolicRegressor(settings=self._settings).fit(self.inputs, self.target).predict(self.inputs)


def warm_up() -> None:
    with ours.scratch() as folder:
        for way in BenchmarkJob(Point(population=20), folder).ways().values():
            way()


def along(axis: Axis, is_wanted: Callable[[str], bool]) -> list[CostSeries]:
    """Times each way against the search alone, at the axis's first size and its last two."""
    search = CostSeries("the search alone", axis.name)
    every = {search.name: search}
    for size in dict.fromkeys([axis.sizes[0], *axis.sizes[-2:]]):
        with ours.scratch() as folder:
            job = BenchmarkJob(axis.at(size), folder)
            search.measure(size, job.search, CAP_SECONDS)
            for name, way in job.ways().items():
                if size in search.costs and (is_wanted(name) or name == "sgp run"):
                    every.setdefault(name, CostSeries(name, axis.name, search)).measure(size, way, CAP_SECONDS)
    return list(every.values())


def sweeps(sizes: tuple[int, ...]) -> Iterator[CostSeries]:
    """Times sweeps of so many seeds, or set-ups. The runs do next to nothing, so that all else shows."""
    tiny = ["problem=sextic", "engine.population=20", "budget.generations=2", *HERE]
    for axis, swept in (("seeds", "repeats={}"), ("set-ups", "engine.max_size=range(30,{})")):
        every = [CostSeries(name, axis) for name in ("sgp run -m", "sgp run -m, all done", "sgp status", "sgp report")]
        for size in sizes:
            with ours.scratch() as out:
                run = ["run", "-m", *tiny, swept.format(size + 30 * (axis == "set-ups")), f"out={out}"]
                commands = run, run, ["status", str(out)], ["report", str(out), "tracking=off"]
                for series, command in zip(every, commands, strict=True):
                    series.measure(size, partial(timed, sgp, *command), CAP_SECONDS)
        yield from every
