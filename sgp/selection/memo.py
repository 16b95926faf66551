"""Remembers what was worked out for each program, which saves time and changes no result."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import numpy as np

from sgp.programs.forest import Forest

Result = TypeVar("Result")


class Memo(Generic[Result]):
    def __init__(self, work_out: Callable[[Forest], Iterable[Result]]) -> None:
        self._work_out = work_out
        self._known: dict[bytes, Result] = {}

    def __call__(self, programs: Forest, forgets_others: bool = False) -> list[Result]:
        names = names_of(programs)
        if new := {name: place for place, name in enumerate(names) if name not in self._known}:
            self._known.update(zip(new, self._work_out(programs.take(np.array(list(new.values())))), strict=True))
        results = [self._known[name] for name in names]
        if forgets_others:
            self._known = dict(zip(names, results, strict=True))
        return results


def names_of(programs: Forest) -> list[bytes]:
    """Equal for equal programs."""
    packed = programs.compact()
    text = packed.words.tobytes()
    return [
        text[start:end] for start, end in zip((8 * packed.starts).tolist(), (8 * packed.ends).tolist(), strict=True)
    ]
