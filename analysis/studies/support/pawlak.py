"""The twenty problems of Wieloch and Krawiec (2013), and the tree GP that they ran on them."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from analysis.studies.support.names import among

_BOOLEAN = {"PAR": "parity", "MUX": "multiplexer", "MAJ": "majority", "CMP": "comparator"}
_BITS = {"PAR": (4, 5, 6), "MUX": (6, 11), "MAJ": (5, 6, 7), "CMP": (6, 8)}

REGRESSION: dict[str, dict[str, Any]] = {f"F{number:02}": {"problem": f"f{number:02}"} for number in range(3, 13)}
BOOLEAN: dict[str, dict[str, Any]] = {
    f"{short}{bits}": {"problem": name, "problem.bits": bits, "engine.functions": ["and", "or", "nand", "nor"]}
    for short, name in _BOOLEAN.items()
    for bits in _BITS[short]
}
KINDS = {"regression": REGRESSION, "boolean": BOOLEAN}
PROBLEMS = REGRESSION | BOOLEAN

# ECJ's defaults. It counts a depth in nodes, and we count edges.
ECJ_TREES: dict[str, Any] = {"engine.initial_depth": [1, 5], "engine.max_depth": 16, "engine.mutation_depth": 4}
SETTINGS: dict[str, Any] = {
    **ECJ_TREES,
    "engine.population": 500,
    "engine.tournament_size": 3,
    "engine.elites": 0,
    "budget.generations": 100,
}
# A library of the whole population, and one desired value a row.
BACKPROPAGATION: dict[str, Any] = {"engine.library_size": 200_000, "engine.desired_values": 1}


def _expanded(names: list[str]) -> list[str]:
    return list(dict.fromkeys(problem for name in names for problem in KINDS.get(name, [name])))


_KNOWN = among("problem in problems:", [*KINDS, *PROBLEMS])
ProblemNames = Annotated[list[str], Field(min_length=1, validate_default=True), _KNOWN, AfterValidator(_expanded)]


def name_of(config: dict[str, Any]) -> str:
    """Returns the paper's name for the problem in a run's config."""
    problem = config["problem"]
    shorts = {name: short for short, name in _BOOLEAN.items()}
    return f"{shorts[problem['name']]}{problem['bits']}" if problem["name"] in shorts else problem["name"].upper()
