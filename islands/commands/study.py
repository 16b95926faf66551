"""sgp study"""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from analysis.discovery import summary_of
from analysis.experiments import Arms
from analysis.studies import questions, study_named
from analysis.studies.support.results import StudyResults
from analysis.studies.support.study import Study
from islands.commands.experiments import Unfinished, read_overrides, run_experiment
from islands.progress import Display
from sgp.errors import InputError


def main(options: Namespace) -> int:
    name = options.name
    try:
        with redirect_stdout(sys.stderr if options.json else sys.stdout):
            study, out, arms = _recorded(options) if options.record else _run(options)
    except Unfinished as unfinished:
        print(json.dumps({"study": name, "tables": {}, "notes": [str(unfinished)]}) if options.json else unfinished)
        return unfinished.status
    results, folder = StudyResults(study, out, arms), out / "_studies" / name
    question = questions().get(name) or summary_of(type(study))
    results.write(folder, f"Study: {name}")
    if options.json:
        stated = {"study": name, "question": question, "parameters": study.model_dump(mode="json")}
        places = {"record": str(out), "page": str(folder / "index.html")}
        print(json.dumps({**stated, **results.as_data(), **places}, allow_nan=False))
    else:
        print(f"\n{question}", *results.lines(), sep="\n")
        print(f"\nPage, with figures and tables: {(folder / 'index.html').resolve()}")
    return 1 if results.failed and not options.record else 0


def _run(options: Namespace) -> tuple[Study, Path, Arms]:
    study, typed = read_overrides(study_named(options.name), options.overrides, options.multirun)
    experiment = study.experiment()
    for key in typed:
        if all(key in grid.fixed for grids in experiment.values() for grid in grids):
            raise InputError(f"this study sets {key} itself; see its parameters with `sgp list study={options.name}`")
    return study, *run_experiment(options.name, experiment, study, typed, Display(), options.config_dir)


def _recorded(options: Namespace) -> tuple[Study, Path, Arms]:
    kind, out = study_named(options.name), options.record.expanduser()
    if (arms := Arms.saved(out, options.name)) is None:
        raise InputError(f"--record {out} was not made by `sgp study {options.name}`; `sgp report` takes any record")
    study, typed = read_overrides(kind, options.overrides, options.multirun, arms.parameters)
    made = kind(**arms.parameters)
    changing = [key for key, value in study if made.model_copy(update={key: value}).experiment() != made.experiment()]
    if refused := [*typed, *changing]:
        raise InputError(f"--record analyses runs as they were made, so {refused[0]} cannot be set")
    return study, out, arms
