"""What a SLURM job runs. The templates call it as `python SNAPSHOT ROLE ARGUMENTS...`."""

import os
import signal
import sys
from pathlib import Path

from islands.clusters.allocation import allocation_cluster, serve_as_member
from islands.clusters.cores import granted_cores
from islands.clusters.settings import Inline, Local
from islands.clusters.slurm_commands import ask_slurm, unless_own
from sgp.errors import InputError


def run_job(mode: str, out: str, plan_id: str, share: str = "0", shares: str = "1") -> int:
    """Returns the job's exit status."""
    from islands.execution.job import work

    if mode == "array":
        outcome = work(Path(out), plan_id, Local() if granted_cores() > 1 else Inline(), (int(share), int(shares)))
    else:
        with allocation_cluster([sys.executable, sys.argv[0], "member"]) as cluster:
            outcome = work(Path(out), plan_id, cluster)
    print(f"{outcome.finished} runs finished, {outcome.failed} failed, {outcome.remaining} remain.", flush=True)
    if outcome.signal is None or not outcome.remaining:
        return 1 if outcome.failed else 0
    if outcome.signal == signal.SIGUSR1:  # SIGTERM is a cancel, or a pre-emption that SLURM requeues by itself
        print("The time limit is near: requeueing.", flush=True)
        ask_slurm("scontrol", "requeue", _own_id(), cluster=unless_own(os.environ.get("SLURM_CLUSTER_NAME")))
    return 128 + outcome.signal


def _own_id() -> str:
    """One task of an array has the array's own id, which would name all the tasks."""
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
