"""Constraints of sign, range and monotony on a formula: how users write them, and what they claim over a box."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sgp.errors import InputError, unknown
from sgp.programs.enclosures import VALUE
from sgp.programs.forest import Forest
from sgp.programs.shape_proofs import ShapeClaims, are_proved

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"`(?:[^`]|``)*`|[^<>=,`]+?"
_SIGN = r"[<>]=?"
_RANGE = re.compile(rf"(?:({_NUMBER})\s*({_SIGN})\s*)?({_NAME})(?:\s*({_SIGN})\s*({_NUMBER}))?")
_MONOTONY = re.compile(rf"(increasing|decreasing)\s*\(\s*(?:({_NAME})\s*,\s*)?({_NAME})\s*\)")
_ANY_TARGET = "y"


class Constraint(NamedTuple):
    """Bounds on a column, or on the derivative of a target by a column."""

    text: str
    column: str | None  # None for every target
    by: str | None
    low: float
    high: float


def read_constraint(text: str) -> Constraint:
    """Reads y>0, 0<=y<=1, increasing(x) or decreasing(y, x), or raises `InputError`."""
    plain = text.strip().replace("≤", "<=").replace("≥", ">=").replace("−", "-")
    if match := _MONOTONY.fullmatch(plain):
        bounds = (0.0, math.inf) if match[1] == "increasing" else (-math.inf, 0.0)
        return Constraint(text, match[2] and _unquoted(match[2]), _unquoted(match[3]), *bounds)
    if not (match := _RANGE.fullmatch(plain)) or not (match[1] or match[5]):
        raise InputError(f"problem.constraints: {text!r} should look like y>0, 0<=y<=1, increasing(x) or decreasing(x)")
    low, high = -math.inf, math.inf
    for number, sign, from_below in ((match[1], match[2], "<"), (match[5], match[4], ">")):
        if number and sign[0] == from_below:
            low = max(low, float(number) if "=" in sign else math.nextafter(float(number), math.inf))
        elif number:
            high = min(high, float(number) if "=" in sign else math.nextafter(float(number), -math.inf))
    if low > high or low == math.inf or high == -math.inf:
        raise InputError(f"problem.constraints: no number keeps {text!r}")
    return Constraint(text, _unquoted(match[3]), None, low, high)


def _unquoted(name: str) -> str:
    return unicodedata.normalize("NFC", name[1:-1].replace("``", "`") if name.startswith("`") else name.strip())


@dataclass(frozen=True, eq=False)
class Constraints:
    """What one target's formula must keep over the box of its inputs."""

    texts: list[str]  # by claim
    claims: ShapeClaims

    def are_kept(self, trees: Forest) -> np.ndarray:
        """Returns whether each tree is proved to keep them all."""
        return are_proved(trees, self.claims)

    def undone_where_broken(self, changed: Forest, originals: Forest) -> Forest:
        """Returns the changed trees, but the original of each that alone keeps them."""
        broken = np.flatnonzero(~self.are_kept(changed))
        broken = broken[self.are_kept(originals.take(broken))]
        return originals.take(broken).in_place_of(broken, changed)

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest value that the formula may take."""
        inputs, signs, bounds, *_ = self.claims
        low, high = (bounds[(inputs == VALUE) & (signs == sign)].max(initial=-np.inf) for sign in (1, -1))
        return float(low), float(-high)


def constraints_on(
    texts: Sequence[str],
    target: str,
    targets: Sequence[str],
    names: Sequence[str],
    encoding: Sequence[Any],
    box: np.ndarray,
) -> Constraints | None:
    """Returns the constraints on one of the `targets`, if it has any. Bounds on an input replace those of the box."""
    places = {unicodedata.normalize("NFC", name): index for index, name in enumerate(names)}
    target, *targets = (unicodedata.normalize("NFC", name) for name in (target, *targets))
    groups = np.full(len(names), -1)
    for index, entry in enumerate(encoding):
        if "category" in entry:
            groups[index] = next(first for first, other in enumerate(encoding) if other["column"] == entry["column"])
        elif "origin" in entry:
            places[entry["column"]] = index
    box, kept, has_claims = np.where(groups[:, np.newaxis] < 0, box, [0.0, 1.0]), [], False
    own = {target, None, *({_ANY_TARGET} - {*places, *targets})}

    def place_of(name: str, others: Sequence[str]) -> int:
        if any(entry["column"] == name and "category" in entry for entry in encoding):
            raise InputError(f"problem.constraints: {name!r} holds categories, which have no order")
        if name not in places:
            raise InputError(
                f"problem.constraints: {unknown('column' if others else 'input', name, [*others, *places])}"
            )
        return places[name]

    for text, column, by, low, high in map(read_constraint, texts):
        if column in own or column in targets:
            index = VALUE if by is None else place_of(by, ())
            sides = [(text, index, sign, bound) for sign, bound in ((1.0, low), (-1.0, -high)) if bound > -math.inf]
            kept += sides * (column in own)
            has_claims = True
        elif by is not None:
            raise InputError(f"problem.constraints: {unknown('target', str(column), targets)}")
        else:
            index = place_of(str(column), targets)
            box[index] = np.where(np.isfinite([low, high]), [low, high], box[index])
            if box[index, 0] > box[index, 1]:
                raise InputError(f"problem.constraints: {text!r} lies beyond all rows; give both ends of the range")
    if not has_claims:
        raise InputError("problem.constraints only says where they hold; add one such as y>0 or increasing(x)")
    if not kept:
        return None
    # A category that training lacks has no indicator, so a group with a further member allows all to be 0.
    untrained = [group for group, entry in zip(groups.tolist(), encoding, strict=True) if entry.get("untrained")]
    written, inputs, signs, bounds = zip(*kept, strict=True)
    claims = ShapeClaims(
        np.array(inputs), np.array(signs), np.array(bounds), box, np.array([*groups, *untrained], np.int64)
    )
    if (constraints := Constraints(list(written), claims)).range[0] > constraints.range[1]:
        raise InputError(f"problem.constraints: no value of {target!r} keeps them all")
    return constraints
