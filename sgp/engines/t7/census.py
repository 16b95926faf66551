"""What becomes of random T7 programs, each started at a random instruction with a random memory and flag."""

from collections.abc import Sequence

import numpy as np

from sgp.engines.t7.code import OPCODES, opcodes_named, random_code
from sgp.engines.t7.machine import MEMORY_BYTES, RunResults, run
from sgp.programs.forest import Forest
from sgp.randomness import Stream, uniforms

_BATCH_WORDS = 100_000  # which stay in the cache


def census(count: int, length: int, limit: int, rng: Stream, instructions: Sequence[str] = OPCODES) -> RunResults:
    """Runs `count` random programs of `length` instructions, each once and for at most `limit` steps."""
    opcodes, batch, parts = opcodes_named(instructions), max(1, _BATCH_WORDS // length), []
    for done in range(0, count, batch):
        size = min(batch, count - done)
        programs = Forest.packed(random_code(size * length, length, opcodes, rng), np.full(size, length))
        shares = uniforms(rng, size * (MEMORY_BYTES + 2)).reshape(size, 1, -1)
        parts.append(run(programs, 256 * shares[..., 2:], limit, length * shares[..., 0], 2 * shares[..., 1]))
    return RunResults(*(np.concatenate(column).ravel() for column in zip(*parts, strict=True)))
