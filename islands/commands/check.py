"""sgp check"""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from analysis.checks import check_named, claims
from analysis.checks.support.check import MAIN, Check
from analysis.checks.support.outcome import judge
from analysis.discovery import summary_of
from analysis.experiments import Arms
from analysis.figures import save
from islands.commands.experiments import Unfinished, read_overrides, run_experiment
from islands.progress import Display
from sgp.errors import InputError
from sgp.record.frames import Record


def main(options: Namespace) -> int:
    name = options.name
    if options.plot and options.plot.suffix not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {options.plot} must end in .png, .svg or .pdf")
    try:
        with redirect_stdout(sys.stderr if options.json else sys.stdout):
            check, out, records = _recorded(options) if options.record else _run(options)
    except Unfinished as unfinished:
        pending = {"check": name, "verdict": "inconclusive", "controls": [], "notes": [str(unfinished)]}
        print(json.dumps(pending) if options.json else unfinished)
        return unfinished.status
    outcome = judge(check, records)
    plot = options.plot or out / f"{name}.png"
    save(outcome.figure(), plot)
    claim = claims().get(name) or summary_of(type(check))
    if options.json:
        stated = {"check": name, "claim": claim, "prediction": check.prediction}
        files = {"record": str(out) if records else None, "plot": str(plot)}
        print(json.dumps({**stated, **outcome.as_data(), **files}, allow_nan=False))
    else:
        print(f"\nClaim: {claim}\nPrediction: {check.prediction}\n", *outcome.lines(), sep="\n")
        print(f"Plot: {plot}")
    return 0


def _run(options: Namespace) -> tuple[Check, Path, dict[str, Record]]:
    check, typed = read_overrides(check_named(options.name), options.overrides, options.multirun)
    if not check.grids():
        if ignored := [key for key in typed if key.partition(".")[0] not in ("out", "cluster", "tracking")]:
            raise InputError(
                f"{options.name} makes no runs, so {ignored[0]} cannot be set; see `sgp list check={options.name}`"
            )
        return check, Path(typed.get("out", [f"results/{options.name}"])[0]).expanduser(), {}
    out, arms = run_experiment(options.name, check.experiment(), check, typed, Display(), options.config_dir)
    return check, out, {arm: Record(out, plan) for arm, plan in arms.plans.items()}


def _recorded(options: Namespace) -> tuple[Check, Path, dict[str, Record]]:
    """Opens --record: arm by arm if this check made it, and otherwise as a whole."""
    kind, out = check_named(options.name), options.record
    arms = Arms.saved(out, options.name)
    check, typed = read_overrides(kind, options.overrides, options.multirun, arms.parameters if arms else None)
    if not check.grids():
        raise InputError(f"{options.name} makes no runs, and so judges no record; leave out --record")
    if typed:
        raise InputError(f"--record judges runs as they were made, so {next(iter(typed))} cannot be set")
    return check, out, {arm: Record(out, plan) for arm, plan in arms.plans.items()} if arms else {MAIN: Record(out)}
