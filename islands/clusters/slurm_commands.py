"""SLURM's commands, each aimed at one cluster of the site, whatever defaults the user's environment sets."""

import os
import re
import subprocess
from typing import NamedTuple

from sgp.errors import InputError

# When we submit from inside a job, the new job must not inherit that job's resources.
_ENCLOSING_GRANT = ("SLURM_CPU", "SLURM_MEM_", "SLURM_TRES_", "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_ARRAY_")
# sbatch keeps the user's defaults, except the one that would turn an allocation into an array.
_HIDDEN_FROM_SBATCH = (*_ENCLOSING_GRANT, "SBATCH_ARRAY_INX")
# These filter the jobs that a command sees, or send it to another cluster, where our job's number is another job's.
_HIDDEN_FROM_OTHERS = ("SQUEUE_", "SCANCEL_", "SCONTROL_", "SACCT", "SLURM_CLUSTERS")
_CLUSTERS_OPTION = re.compile(r"(?:--clusters?=|-M)\s*(.*)")


class SlurmJob(NamedTuple):
    """A job's number and its cluster. Numbers are unique only within a cluster."""

    number: str
    cluster: str | None = None  # None is this machine's own, the only one that can be reached without slurmdbd

    def __str__(self) -> str:
        return f"{self.number} on cluster {self.cluster}" if self.cluster else self.number


def run_slurm(program: str, *arguments: str, cluster: str | None = None) -> str:
    """Runs one of SLURM's commands, and returns what it prints. Raises `InputError` if it fails."""
    hidden = _HIDDEN_FROM_SBATCH if program == "sbatch" else _HIDDEN_FROM_OTHERS
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    command = [program, *([f"--clusters={cluster}"] if cluster else []), *arguments]
    try:
        reply = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    except FileNotFoundError as error:
        raise InputError(f"cluster=slurm needs {program} on the PATH; here, use cluster=local") from error
    if reply.returncode:
        raise InputError(f"{program} refused: {'; '.join(os.fsdecode(reply.stderr).strip().splitlines())}")
    return os.fsdecode(reply.stdout)


def local_cluster() -> str | None:
    """Returns the name of this machine's cluster."""
    found = re.search(r"^ClusterName\s*=\s*(\S+)", run_slurm("scontrol", "show", "config"), re.MULTILINE)
    return found[1] if found else None


def none_if_local(cluster: str | None) -> str | None:
    """Returns the cluster's name, or None for this machine's own, which commands reach without naming it."""
    return None if cluster is None or cluster == local_cluster() else cluster


def chosen_clusters(sbatch_options: list[str]) -> list[str | None]:
    """Returns the clusters among which sbatch will choose: those in its options or the environment, or this one."""
    given = [found[1] for option in sbatch_options if (found := _CLUSTERS_OPTION.fullmatch(option))][-1:]
    lists = given or [os.environ.get(name, "") for name in ("SBATCH_CLUSTERS", "SLURM_CLUSTERS")]
    names = [name for name in ",".join(lists).split(",") if name]
    if "all" in names:  # a cluster without a host has never started
        known = run_slurm("sacctmgr", "--noheader", "--parsable2", "show", "clusters", "format=Cluster,ControlHost")
        names = re.findall(r"^(.+)\|.+$", known, re.MULTILINE)
    return list(dict.fromkeys(names)) or [None]
