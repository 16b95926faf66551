"""Sets of clauses as postfix trees. Clauses that never fire, and attributes that allow every value, are left out."""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest

_AND_BETWEEN, _AND_AFTER, _OR_BETWEEN, _OR_AFTER, _TRUE, _FALSE, _ENDING, _AFTER_HEADS = range(8)  # `Connectives`
_CONNECTIVES = 4  # the most words that connectives add for one bit


def lowered(genomes: Forest, fields: np.ndarray, heads: int, pieces: Forest) -> Forest:
    """Returns the genomes' trees. `pieces` holds the problem's `Connectives`, and then the test of each bit."""
    sizes = np.delete(pieces.sizes, _ENDING)
    room = (genomes.nodes + len(genomes) * (heads + 1)) * (int(sizes.max()) + _CONNECTIVES)
    table = pieces.words, pieces.starts, pieces.ends
    return Forest.packed(*_lowered(genomes.words, genomes.starts, genomes.ends, fields, heads, table, room))


@kernel
def _lowered(
    genomes: np.ndarray, starts: np.ndarray, ends: np.ndarray, fields: np.ndarray, heads: int, pieces: tuple, room: int
) -> tuple[np.ndarray, np.ndarray]:
    words, lengths, used = np.empty(room, np.int64), np.empty_like(starts), 0
    for genome in range(len(starts)):
        first = used
        for head in range(heads):
            clauses = 0
            for clause in range(starts[genome], ends[genome], fields[-1]):
                if genomes[clause] == head:
                    at = _put(words, used, pieces, _OR_BETWEEN, clauses > 0)
                    end = _body(words, at, genomes, clause, fields, _AFTER_HEADS + heads - 1, pieces)
                    if end >= 0:
                        used, clauses = _put(words, end, pieces, _OR_AFTER, clauses > 0), clauses + 1
            used = _put(words, _put(words, used, pieces, _FALSE, clauses == 0), pieces, _AFTER_HEADS + head, True)
        used = _put(words, used, pieces, _ENDING, True)
        lengths[genome] = used - first
    return words[:used], lengths


@helper
def _body(
    words: np.ndarray, used: int, genomes: np.ndarray, clause: int, fields: np.ndarray, tests: int, pieces: tuple
) -> int:
    """Writes one clause's conditions. Returns where they end, or -1 if the clause never fires."""
    conditions = 0
    for field in range(len(fields) - 1):
        allowed = written = 0
        for bit in range(fields[field], fields[field + 1]):
            allowed += genomes[clause + bit]
        if allowed == 0:
            return -1
        if allowed < fields[field + 1] - fields[field]:
            used = _put(words, used, pieces, _AND_BETWEEN, conditions > 0)
            for bit in range(fields[field], fields[field + 1]):
                if genomes[clause + bit]:
                    used = _put(words, _put(words, used, pieces, _OR_BETWEEN, written > 0), pieces, tests + bit, True)
                    used, written = _put(words, used, pieces, _OR_AFTER, written > 0), written + 1
            used, conditions = _put(words, used, pieces, _AND_AFTER, conditions > 0), conditions + 1
    return _put(words, used, pieces, _TRUE, conditions == 0)


@helper
def _put(words: np.ndarray, used: int, pieces: tuple, piece: int, is_wanted: bool) -> int:
    for at in range(pieces[1][piece], pieces[2][piece] if is_wanted else 0):
        words[used] = pieces[0][at]
        used += 1
    return used
