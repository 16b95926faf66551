"""Derivations as UTF-8 text."""

from collections.abc import Sequence

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.nodes import NO_ROOM, alternative_of, filled
from sgp.programs.forest import Forest, longest

MOST_BYTES = 4_000_000  # in one text
_END = -1  # in a script, which otherwise has bytes, and _END - n for the nth child


class SentenceWriter:
    """Writes derivations as a forest of bytes. Each text ends with a 0, so that only an invalid one is empty."""

    def __init__(self, grammar: Grammar, scripts: Sequence[Sequence[str | int]]) -> None:
        """A script for each alternative: text, and children counted from 0."""
        codes = [
            [code for item in script for code in (item.encode() if isinstance(item, str) else [_END - 1 - item])]
            for script in scripts
        ]
        packed = Forest.of([[*code, _END] for code in codes])
        self._tables = packed.words.astype(np.int32), packed.starts, grammar.arity
        self._is_in_order = all(
            [item for item in script if isinstance(item, int)] == list(range(arity))
            for script, arity in zip(scripts, grammar.arity.tolist(), strict=True)
        )

    def __call__(self, derivations: Forest) -> Forest:
        given, room = (derivations.words, derivations.starts, derivations.ends), 8 * derivations.nodes + 64
        return filled(_write, len(derivations), room, *given, *self._tables, self._is_in_order, kind=np.uint8)


def encoded(texts: Sequence[str]) -> Forest:
    """Returns strings in the form that `SentenceWriter` gives."""
    parts = [text.encode() + b"\0" for text in texts]
    return Forest.packed(np.frombuffer(bytearray().join(parts), np.uint8), np.array(list(map(len, parts)), np.int64))


def decoded(text: np.ndarray) -> str:
    """A text as a string, without its closing 0."""
    return text[:-1].astype(np.uint8).tobytes().decode()


@kernel
def _write(
    text: np.ndarray,
    text_starts: np.ndarray,
    text_ends: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    scripts: np.ndarray,
    script_of: np.ndarray,
    arity: np.ndarray,
    is_in_order: bool,
) -> int:
    room, used = longest(starts, ends) + 1, 0
    returns, parents, after = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    for at in range(len(starts)):
        text_starts[at] = text_ends[at] = used
        start, stop = starts[at], min(len(text) - 1, used + MOST_BYTES)
        if ends[at] == start:
            continue
        if not is_in_order:
            for node in range(ends[at] - start - 1, -1, -1):
                after[node] = node + 1
                for _ in range(arity[alternative_of(nodes[start + node], arity)]):
                    after[node] = after[after[node]]
        node = top = latest = 0
        place = script_of[alternative_of(nodes[start], arity)]
        while used <= stop:
            code = scripts[uint64(place)]
            place += 1
            if code >= 0:
                text[uint64(used)] = code
                used += 1
            elif code < _END:
                returns[uint64(top)], parents[uint64(top)] = place, node
                top += 1
                latest += 1
                if is_in_order:
                    node = latest
                else:
                    node += 1
                    for _ in range(_END - 1 - code):
                        node = after[node]
                place = script_of[alternative_of(nodes[uint64(start + node)], arity)]
            elif top:
                top -= 1
                place, node = returns[uint64(top)], parents[uint64(top)]
            else:
                text[used] = 0
                text_ends[at] = used + 1
                break
        if used >= len(text):
            return NO_ROOM
        used = text_ends[at]
    return used
