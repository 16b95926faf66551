"""How many cores this process may use, which is often fewer than the machine has."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "NUMBA_NUM_THREADS",
    ],
    "1",
)
"""The environment variables that limit numeric libraries to one thread."""


def granted_cores() -> int:
    """Returns the least of the CPU affinity, the control groups' quotas and SLURM's grant."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits += cgroup_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    if grant := os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE"):
        limits.append(int(grant))
    return min(limits)


def cgroup_quotas(membership: Path, mount: Path) -> Iterator[int]:
    """Yields the quota, in whole cores, of each control group that holds this process."""
    for quota, period in cgroup_values(membership, mount, ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"]):
        if quota.isdigit():
            yield max(1, int(quota) // int(period))


def cgroup_values(membership: Path, mount: Path, version_1: list[str], version_2: list[str]) -> Iterator[list[str]]:
    """Yields the words in some files of each control group that holds this process, and of the groups' parents.

    `membership` is /proc/self/cgroup and `mount` is /sys/fs/cgroup. The two lists name the files in each version of
    cgroups.
    """
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, name = line.split(":", 2)
        group, files = Path(name.lstrip("/")), version_1 if controllers else version_2
        for folder in [group, *group.parents]:
            with suppress(OSError):
                yield " ".join((mount / controllers / folder / file).read_text() for file in files).split()
