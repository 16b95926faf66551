"""A second process, whose kernels are compiled for AVX2 and FMA and nothing newer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.pool import Pool
from unittest.mock import patch

from llvmlite import binding

from benchmarks.support.processes import SPAWN


@contextmanager
def avx2_process() -> Iterator[Pool | None]:
    """Yields a pool of that one process, or None on a CPU that could not run it."""
    if not binding.get_host_cpu_features().get("avx2"):
        yield None
        return
    with patch.dict(os.environ, NUMBA_CPU_NAME="x86-64-v3", NUMBA_CPU_FEATURES=""):
        pool = SPAWN.Pool(1)
    with pool:
        yield pool
