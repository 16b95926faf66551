"""What the benchmarks of accuracy share: choosing trials, running them, and keeping the results to resume from.

A trial is a named tuple of plain values that says what one run is. Its result is a row: those values, and figures.
"""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

import numpy as np

from benchmarks.support.options import Options
from benchmarks.support.processes import SPAWN
from sgp.errors import unknown

Row = dict[str, Any]
Trial = TypeVar("Trial", bound=NamedTuple)


def selected(trials: Sequence[Trial], options: Options, **defaults: str) -> list[Trial]:
    """The trials that `--tuning` and `--only` leave. `defaults` stand in for keys that `--only` does not give."""
    chosen = [trial for trial in trials if not options.tuning or trial._asdict().get("role", "tuning") == "tuning"]
    given = {key: text for key, _, text in (selection.partition("=") for selection in options.only)}
    for key, text in (defaults | given).items() if trials else ():
        if key not in trials[0]._fields:
            raise unknown("key of --only", key, trials[0]._fields)
        known, wanted = {str(getattr(trial, key)) for trial in trials}, set[str]()
        for pattern in _patterns(text):
            matches = {value for value in known if fnmatchcase(value.removesuffix(".0"), pattern) or value == pattern}
            if not matches and key in given:
                raise unknown(key, pattern, known)
            wanted |= matches
        chosen = [trial for trial in chosen if str(getattr(trial, key)) in wanted]
    return chosen


def _patterns(text: str) -> list[str]:
    first, dash, last = text.partition("-")
    is_range = dash and first.isdecimal() and last.isdecimal()
    return list(map(str, range(int(first), int(last) + 1))) if is_range else text.split(",")


def results_of(
    name: str,
    trials: Sequence[Trial],
    run: Callable[[Trial], Row],
    options: Options,
    warm_up: Callable[[], object] | None = None,
) -> list[Row]:
    """Returns a row for each finished trial, after running those that `NAME.jsonl` in `--results` lacks.

    `run` gives a trial's figures. `warm_up` is called once in each process, so that no trial pays for compiling.
    With `--processes`, both must be picklable.
    """
    if not trials:
        return []
    path, rows = options.results and options.results / f"{name}.jsonl", dict[tuple, Row]()
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            rows[tuple(row.get(key) for key in trials[0]._fields)] = row
    missing = [] if options.finished else [trial for trial in trials if trial not in rows]
    for done, (trial, figures) in enumerate(_run_all(missing, run, options.processes, warm_up), 1):
        rows[trial] = trial._asdict() | figures
        if path:
            with path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(rows[trial]) + "\n")
        shown = (f"{value:.5g}" if isinstance(value, float) else value for value in rows[trial].values())
        print(f"{done} of {len(missing)}:", *shown, file=sys.stderr, flush=True)
    return [rows[trial] for trial in trials if trial in rows]


def _run_all(
    trials: list[Trial], run: Callable[[Trial], Row], processes: int, warm_up: Callable[[], object] | None
) -> Iterator[tuple[Trial, Row]]:
    if processes == 1:
        if trials and warm_up:
            warm_up()
        yield from ((trial, run(trial)) for trial in trials)
        return
    pool = ProcessPoolExecutor(processes, SPAWN, warm_up)
    try:
        started = {pool.submit(run, trial): trial for trial in trials}
        yield from ((started[future], future.result()) for future in as_completed(started))
    finally:
        pool.shutdown(cancel_futures=True)


def grouped(rows: Iterable[Row], *keys: str) -> dict[tuple, list[Row]]:
    """The rows by their values of `keys`, in the order of those values."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return dict(sorted(groups.items()))


def r_squared(predictions: np.ndarray, target: np.ndarray) -> float:
    """Minus infinity if a prediction is not finite."""
    with np.errstate(all="ignore"):
        score = float(1 - np.mean((predictions - target) ** 2) / np.var(target))
    return -math.inf if math.isnan(score) else score
