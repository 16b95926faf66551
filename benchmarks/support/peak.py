"""The most arithmetic that one core can do: on registers, with no operation waiting for another."""

from typing import NamedTuple

import numpy as np

from benchmarks.support.clocks import cpu_per_call
from sgp.core.jit import kernel
from sgp.core.precisions import viewed
from sgp.core.simd import WIDTH, load, store

_LANES = 8 * WIDTH  # eight registers of AVX-512, which is more chains than an operation has cycles of latency
_STEPS = 100_000


class Peak(NamedTuple):
    """In operations on one number a second."""

    sums_and_products: float  # in equal shares, as a CPU may have units for each
    divisions: float


def measured_peak(precision: str, seconds: float) -> Peak:
    """The best of five rounds."""
    real = np.dtype(precision).type
    values = np.full(2 * _LANES * 8 // real(0).itemsize, 1.0000001, real)
    rates = []
    for loop, vectors in ((_sums_and_products, 2), (_divisions, 1)):
        loop(values.copy())
        least = min(cpu_per_call(lambda loop=loop: loop(values.copy()), seconds) for _ in range(5))  # type: ignore[misc]
        rates.append(_STEPS * vectors * len(values) // 2 / least)
    return Peak(*rates)


@kernel
def _sums_and_products(values: np.ndarray) -> None:
    address, real = values.ctypes.data, values[0]
    sums, products = viewed(load(address, _LANES), real), viewed(load(address + 8 * _LANES, _LANES), real)
    for _ in range(_STEPS):
        sums, products = sums + real, products * real
    store(address, sums)
    store(address + 8 * _LANES, products)


@kernel
def _divisions(values: np.ndarray) -> None:
    address, real = values.ctypes.data, values[0]
    quotients = viewed(load(address, _LANES), real)
    for _ in range(_STEPS):
        quotients = quotients / real
    store(address, quotients)
