"""The 11-multiplexer and the Santa Fe ant, against DEAP and against figures quoted for ECJ."""

import operator
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

from benchmarks.support import ours, python_peers
from benchmarks.support.deap_peer import value
from benchmarks.support.options import Options
from benchmarks.support.searches import speed_columns
from benchmarks.support.tables import show, times
from sgp.problems.built_in.ant import trail

BITS, ADDRESS_BITS, STEPS = 11, 3, 600
ENGINE = {
    "population": 1000,
    "max_size": 300,
    "max_depth": None,
    "tournament_size": 7,
    "crossover_rate": 1.0,
    "attempts": 100,
    "mutation": ["subtree"],
    "mutation_rate": 0.1,
}
ECJ_MULTIPLEXER_NODES, ECJ_ANTS, ECJ_ANT_SIZE = 7.5e6, 35e3, 240  # a second, by ECJ 28


def main(options: Options) -> None:
    multiplexer: dict[str, Any] = {"name": "multiplexer", "bits": BITS}
    ant: dict[str, Any] = {"name": "ant", "steps": STEPS}
    speeds, longest = [], {}
    for problem, functions, error_for in (
        (multiplexer, ["and", "or", "not", "if"], wrong_cases_for),
        (ant, ["if_food", "prog2", "prog3"], pellets_left_for),
    ):
        budget = ours.generations(options.pick(25, 2))
        config = {"problem": problem, "engine": {**ENGINE, "functions": functions}, "budget": budget}
        by_length = python_peers.compare(config, python_peers.deap(error_for), options.pick(300, 20), options.seeds)
        for lengths, pairs in by_length.items():
            speeds.append({"Problem": problem["name"], "Generations": lengths, **speed_columns(pairs, None)})
        longest[problem["name"]] = [own for own, _ in by_length[max(by_length)]]
    show("Whole runs: sgp / DEAP.", speeds)

    ants = longest["ant"]
    quoted = [
        against_ecj(
            "Multiplexer, nodes/s", [run.node_rate for run in longest["multiplexer"]], ECJ_MULTIPLEXER_NODES, 10
        ),
        against_ecj("Ants/s", [run.programs / run.seconds for run in ants], ECJ_ANTS, 5),
        against_ecj("Ant, nodes/s", [run.node_rate for run in ants], ECJ_ANTS * ECJ_ANT_SIZE, 5),
    ]
    show(
        f"The longer runs against ECJ 28, quoted and not measured here. Its ants had {ECJ_ANT_SIZE} nodes.",
        quoted,
    )


def against_ecj(measure: str, rates: list[float], quoted: float, target: int) -> dict[str, object]:
    ratio = median(rates) / quoted
    figures = {"Measure": measure, "sgp": median(rates), "ECJ, quoted": quoted}
    return {**figures, "Ratio": times(ratio), "Target": f"{target}x", "Met": ratio >= target}


def wrong_cases_for(problem: Any) -> Callable[[list[Any]], float]:
    """All 2,048 cases at once, as the bits of Python's integers."""
    cases = np.indices([2] * BITS).reshape(BITS, -1)
    address = np.ravel_multi_index(tuple(cases[:ADDRESS_BITS]), [2] * ADDRESS_BITS)
    truth = cases[ADDRESS_BITS + address, np.arange(2**BITS)]
    *inputs, target = (int.from_bytes(np.packbits(row).tobytes()) for row in [*cases, truth])
    every_case = 2**2**BITS - 1
    meanings = {
        "and": operator.and_,
        "or": operator.or_,
        "not": every_case.__xor__,
        "if": lambda condition, then, otherwise: otherwise ^ (condition & (then ^ otherwise)),
        **dict(zip(problem.input_names, inputs, strict=True)),
    }
    return lambda tree: (value(tree, meanings) ^ target).bit_count()


def pellets_left_for(problem: Any) -> Callable[[list[Any]], float]:
    food = trail()
    side, pellets = len(food), frozenset(map(tuple, np.argwhere(food).tolist()))
    nested: dict[str, Any] = {name: name for name in problem.input_names}
    nested |= {"if_food": lambda *branches: list(branches), "prog2": lambda *steps: steps[::-1]}
    nested["prog3"] = nested["prog2"]

    def pellets_left(tree: list[Any]) -> int:
        program, left = value(tree, nested), set(pellets)
        row, column, down, right, steps = 0, 0, 0, 1, STEPS
        waiting: list[Any] = []
        while steps and left:
            node = waiting.pop() if waiting else program
            if type(node) is tuple:
                waiting += node
            elif type(node) is list:
                waiting.append(node[((row + down) % side, (column + right) % side) not in left])
            else:
                steps -= 1
                if node == "move":
                    row, column = (row + down) % side, (column + right) % side
                    left.discard((row, column))
                else:
                    down, right = (-right, down) if node == "left" else (right, -down)
        return len(left)

    return pellets_left
