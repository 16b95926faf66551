"""The inputs: one size varies along each axis, and the others stay small."""

from typing import Any, NamedTuple

from benchmarks.support.options import Options
from sgp.search.recipe import ENGINES

_BOOLEAN_INPUTS = 20


class Point(NamedTuple):
    problem: str = "formula"
    rows: int = 100
    columns: int = 7
    population: int = 100
    nodes: int | None = None  # otherwise the engine's own sizes
    islands: int = 1


class Axis(NamedTuple):
    name: str
    field: str
    sizes: tuple[int, ...]
    rest: Point = Point()

    def at(self, size: int) -> Point:
        return self.rest._replace(**{self.field: size})  # type: ignore[arg-type]


def axes(options: Options) -> list[Axis]:
    every = [
        Axis("rows", "rows", (20, 50_000, 1_000_000), Point(population=30)),
        Axis("columns", "columns", (2, 600), Point(rows=500)),
        Axis("population", "population", (20, 1000, 10_000, 100_000)),
        Axis("nodes", "nodes", (10, 500, 5000)),
        Axis("islands", "islands", (1, 64, 1024), Point(population=20)),
        Axis("bits", "rows", (20, 50_000, 1_000_000), Point("random_boolean")),
        Axis("ant", "population", (1000, 10_000), Point("ant")),
    ]
    return [axis._replace(sizes=axis.sizes[: options.pick(None, 1)]) for axis in every]


def problem_at(point: Point) -> dict[str, Any]:
    """Noisy, off centre, and with a ridge and a kink that no default function expresses."""
    if point.problem == "random_boolean":
        return {"name": point.problem, "bits": _BOOLEAN_INPUTS, "rows": point.rows, "test_rows": 0}
    if point.problem != "formula":
        return {"name": point.problem}
    inputs = [f"c{place}" for place in range(point.columns)]
    formula = f"3.7*tanh(c0*{inputs[-1]} - 2) + abs(c1 - 1.3)*c0"
    sample = {"rows": point.rows, "test_rows": 0, "range": [-3, 11], "noise": 0.4}
    return {"name": "formula", "formula": formula, "inputs": inputs, **sample}


def engine_at(point: Point, name: str) -> dict[str, Any]:
    """Each engine takes those wishes for a size that it has a setting for."""
    kind = ENGINES[name]
    wishes: dict[str, Any] = {}
    if nodes := point.nodes:
        depth, steps = nodes.bit_length() - 2, nodes // 2
        wishes = {"max_size": nodes, "max_depth": None, "initial_depth": [depth, depth], "random_depth": depth}
        wishes |= {"length": steps, "max_length": nodes, "initial_length": [steps, steps], "max_trees": steps}
        wishes |= {"initial_size": [steps, nodes], "initial_trees": [steps // 5, 2 * steps // 5]}
        wishes |= {"max_nodes": nodes, "initial_nodes": [steps, nodes], "terminal_share": 0.2}
        wishes |= {"initialisation": "sized"} if "initial_size" in kind.model_fields else {}
    own = {key: value for key, value in wishes.items() if key in kind.model_fields}
    return {"name": name, **kind.paced(point.population), **own}
