"""The rows of the paper's three tables: each a problem, with its budget and populations."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

Method = Literal["GP", "GPt", "SSHC", "SGP"]
METHODS: tuple[Method, ...] = get_args(Method)
PUBLISHED_RUNS = 30

_BOOLEAN = {
    "Comparator": ("comparator", [6, 8, 10]),
    "Multiplexer": ("multiplexer", [6, 11]),
    "Parity": ("odd_parity", [5, 6, 7, 8, 9, 10]),
    "Random": ("random_boolean", [5, 6, 7, 8, 9, 10, 11]),
    "True": ("always_true", [5, 6, 7, 8]),
}


@dataclass(frozen=True)
class PaperRow:
    """One problem of the paper, with the budget of its runs."""

    table: Literal["boolean", "polynomial", "classifier"]
    name: str
    problem: dict[str, Any]
    evaluations: int
    populations: dict[Method, int]  # of the methods that its table has


def _populations(cases: int) -> dict[Method, int]:
    root = math.isqrt(cases)
    return {"GP": max(root, 10), "GPt": max(root, 50), "SSHC": 1, "SGP": max(root, 10)}


def _boolean(family: str, problem: str, bits: int) -> PaperRow:
    cases = 2**bits
    return PaperRow(
        "boolean", f"{family}{bits}", {"problem": problem, "problem.bits": bits}, 2 * bits * cases, _populations(cases)
    )


def _polynomial(degree: int) -> PaperRow:
    problem = {"problem": "polynomial", "problem.degree": degree}
    return PaperRow("polynomial", f"Polynomial{degree}", problem, 100_000, {"GP": 1000, "SSHC": 1, "SGP": 20})


def _classifier(variables: int, values: int, classes: int) -> PaperRow:
    problem = {
        "problem": "classifier",
        "problem.variables": variables,
        "problem.values": values,
        "problem.classes": classes,
    }
    name, cases = f"Classifier{variables}-{values}-{classes}", values**variables
    return PaperRow("classifier", name, problem, 2 * classes * variables * cases, _populations(cases))


ROWS = [
    *(_boolean(family, problem, bits) for family, (problem, sizes) in _BOOLEAN.items() for bits in sizes),
    *map(_polynomial, range(3, 11)),
    *itertools.starmap(_classifier, itertools.product([3, 4], [3, 4], [2, 4, 8])),
]
