"""What a SLURM job runs. The templates call it as `python SNAPSHOT ROLE ARGUMENTS...`."""

import os
import signal
import sys
from pathlib import Path

from islands.clusters.allocation import allocation_cluster, serve_as_member
from islands.clusters.cores import granted_cores
from islands.clusters.settings import Inline, Local
from islands.clusters.slurm_commands import none_if_local, run_slurm
from sgp.errors import InputError


def run_job(mode: str, out: str, plan_id: str, share: str = "0", shares: str = "1") -> int:
    """Executes this job's share of a saved plan, and requeues the job if time runs out. Returns its exit status."""
    from islands.execution.driver import execute_saved_plan  # slow to import, and members do not need it

    if mode == "array":
        own_cores = Local() if granted_cores() > 1 else Inline()
        outcome = execute_saved_plan(Path(out), plan_id, own_cores, (int(share), int(shares)))
    else:
        with allocation_cluster([sys.executable, sys.argv[0], "member"]) as cluster:
            outcome = execute_saved_plan(Path(out), plan_id, cluster)
    print(f"{outcome.finished} runs finished, {outcome.failed} failed, {outcome.remaining} remain.", flush=True)
    if outcome.signal is None or not outcome.remaining:
        return 1 if outcome.failed else 0
    if outcome.signal == signal.SIGUSR1:  # SIGTERM is a cancel, or a pre-emption that SLURM requeues by itself
        print("The time limit is near: requeueing.", flush=True)
        run_slurm("scontrol", "requeue", _own_id(), cluster=none_if_local(os.environ.get("SLURM_CLUSTER_NAME")))
    return 128 + outcome.signal


def _own_id() -> str:
    """Returns this job's id. An array task needs its index too, since one task has the id of the whole array."""
    if task := os.environ.get("SLURM_ARRAY_TASK_ID"):
        return f"{os.environ['SLURM_ARRAY_JOB_ID']}_{task}"
    return os.environ["SLURM_JOB_ID"]


if __name__ == "__main__":
    try:
        if sys.argv[1] == "member":
            serve_as_member()
        else:
            sys.exit(run_job(*sys.argv[1:]))
    except InputError as error:
        sys.exit(f"error: {error}")
