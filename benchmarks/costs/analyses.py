"""Every check and study, on few and short runs: the runs' time, and that of the analysis alone."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from analysis.checks import check_named, claims
from analysis.studies import questions
from benchmarks.costs.capping import Cost
from benchmarks.costs.series import CostSeries
from benchmarks.costs.ways import sgp, timed
from benchmarks.support import ours
from benchmarks.support.tables import show
from sgp.errors import InputError

_CAP_SECONDS = 7
_REPEATS = 2
_BUDGETS = {"check": "budget.generations=4", "study": "budget.evaluations=1000"}
_SMALLER = {  # in place of that budget, where it would not be enough
    "halting": "programs=5000 lengths=[64,256,1024]",
    "limiting-distribution": "programs=5000",
    "program-counts": "engine.population=3000 engine.initial_size=[1,5]",
    "schema": "engine.population=5000",
    "bloat": "problem=sextic engine.population=50 budget.generations=6 samples=200 steps=10",
    "gsgp-2012": "problems=[Parity5,Polynomial3] gpt_factor=2",
    "neutrality": "problems=[F04,PAR4] budget.evaluations=1000",
    "rdo-2013": "problems=[MUX6] budget.evaluations=1000",
    "representations": "problems=[quartic] budget.evaluations=1000",
    "semantic-methods": "problem=parity methods=[rdo,lexicase] evaluations=1000 doublings=2",
    "slp-vs-age": "targets=f4 budget.generations=3",
}


def analyses(is_wanted: Callable[[str], bool]) -> Iterator[CostSeries]:
    for command, names in (("check", claims()), ("study", questions())):
        importlib.import_module(f"islands.commands.{command}")
        for name in filter(is_wanted, (f"{command} {name}" for name in names)):
            series = CostSeries(name, "repeats")
            with ours.scratch() as out:
                series.measure(_REPEATS, partial(_cost, command, name.split()[1], out), _CAP_SECONDS)
            yield series


def show_analyses(everything: list[CostSeries]) -> None:
    costs = sorted(
        ((cost, each.name) for each in everything for cost in each.costs.values()), key=lambda each: -each[0].units[0]
    )
    rows: list[dict[str, object]] = [
        {"Command": f"`sgp {name}`", "All, s": cost.phases["all"], "Analysis, s": cost.units[0], "MB": cost.peak / 1e6}
        for cost, name in costs
    ]
    if rows:
        show(f"Checks and studies with {_REPEATS} short runs of each set-up.", rows)


def _cost(command: str, name: str, out: Path) -> Cost:
    arguments, smaller = (command, name, f"out={out}"), _SMALLER.get(name, _BUDGETS[command]).split()
    if command == "check" and not check_named(name).model_validate({}).grids():
        return timed(sgp, *arguments, *_SMALLER.get(name, "").split())  # it makes no runs
    try:
        whole = timed(sgp, *arguments, f"repeats={_REPEATS}", *smaller)
    except InputError:  # it needs its own budget
        whole = timed(sgp, *arguments, f"repeats={_REPEATS}")
    return whole._replace(units=timed(sgp, command, name, "--record", out).units)
