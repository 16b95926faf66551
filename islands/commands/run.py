"""sgp run"""

import json
import shlex
import time
from argparse import Namespace
from pathlib import Path

import yaml

from islands.commands.summary import summary
from islands.config.grid import Request, request
from islands.config.groups import SWEEPABLE
from islands.config.overrides import split_override, values_of
from islands.execution.driver import pending_runs
from islands.launch import launch
from islands.progress import Display, duration
from islands.releases import older_runs


def main(options: Namespace) -> int:
    # Hydra's `--cfg job` has a word after it, and ours need not.
    overrides = [options.cfg] * ("=" in (options.cfg or "")) + options.overrides
    values = {key: values_of(key, text, options.multirun) for key, text in map(split_override, overrides)}
    asked, display = request(values, options.config_dir), Display()
    out, plan = Path(asked.launch.out).expanduser(), asked.sweep.plan
    if options.cfg:
        print(_as_yaml(asked), end="")
        return 0
    display.say_some(asked.notes)
    if differences := asked.sweep.differences():
        display.say(differences)
    if options.dry_run:
        display.say_some(asked.sweep.check(asked.cluster))
        pending, done = pending_runs(asked.sweep, out)
        print(f"{plan.size} runs in {len(plan.setups)} set-ups; {done} done, {len(pending)} to run")
        display.say_some(older_runs(out))
        return 0

    began = time.monotonic()
    outcome = launch(asked, display)
    if outcome.signal:
        print(f"Stopped with {outcome.remaining:,} of {plan.size:,} runs to go. The same command takes them up.")
        return 128 + outcome.signal
    if outcome.remaining:
        return 0
    if outcome.already_done == plan.size:
        print("Already done: nothing was run again.")
    elif plan.size > 1:
        counts = f"{outcome.finished:,} runs finished in {duration(time.monotonic() - began)}"
        print(f"{counts}; {outcome.already_done:,} were already done, {outcome.failed:,} failed.")
    display.say_some(summary(out, asked.sweep))
    print(f"Record: {out.resolve()}  (see it with: sgp ui {shlex.quote(str(out))})")
    return 1 if outcome.failed else 0


def _as_yaml(asked: Request) -> str:
    common = {
        **asked.launch.model_dump(),
        "cluster": asked.cluster.model_dump(),
        "tracking": asked.tracking.model_dump(),
    }
    common["probes"] = [table.partition("-")[0] for table in asked.launch.probes]
    configs = [json.loads(setup.config) for setup in asked.sweep.plan.setups]
    documents = [{key: config[key] for key in SWEEPABLE} | common for config in configs]
    return yaml.safe_dump_all(json.loads(json.dumps(documents)), sort_keys=False, allow_unicode=True)
