"""Gives each benchmark a fresh process, so that none inherits another's imports, memory or threads."""

import importlib
import multiprocessing
import sys
import time

from benchmarks.support.options import Options
from sgp.errors import InputError

SPAWN = multiprocessing.get_context("spawn")


def run_benchmark(name: str, options: Options) -> bool:
    """Returns whether the benchmark ran to its end, targets met or not."""
    print(f"\n## {name}", flush=True)
    began, process = time.monotonic(), SPAWN.Process(target=_run, args=(name, options))
    process.start()
    process.join()
    print(f"\n{'Failed after' if process.exitcode else 'Took'} {time.monotonic() - began:.0f} s.", flush=True)
    return not process.exitcode


def _run(name: str, options: Options) -> None:
    try:
        importlib.import_module(f"benchmarks.{name}").main(options)
    except InputError as refusal:
        sys.exit(str(refusal))
