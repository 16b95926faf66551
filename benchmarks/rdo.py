"""Semantic backpropagation: the library's search against NumPy, and the time of the study rdo-2013."""

from typing import Any

import numpy as np

from analysis.studies.support import pawlak
from benchmarks.support.clocks import cpu_per_call
from benchmarks.support.commands import SGP, seconds_of
from benchmarks.support.options import Options
from benchmarks.support.ours import scratch, settings_of
from benchmarks.support.tables import show, times
from sgp.core.context import IslandContext
from sgp.programs.inverses import ANY
from sgp.programs.value_types import BOOLEAN
from sgp.randomness import stream
from sgp.semantic.guided.desired import backpropagated
from sgp.semantic.guided.guide import guide_of
from sgp.semantic.guided.holes import Holes
from sgp.trees.representation import trees_of

_DESIRES = 250  # one generation's, where half of 500 children come from RDO
_NUMPY_BLOCK = 1 << 15  # values at a time, so that NumPy's temporaries stay in cache
_PROBLEMS: dict[str, dict[str, Any]] = {
    "F04": {"name": "f04"},
    "F12": {"name": "f12"},
    "friedman1": {"name": "friedman1"},
    "diabetes": {"name": "diabetes"},
    "PAR6": {"name": "parity", "bits": 6},
    "PAR11": {"name": "parity", "bits": 11},
}


def main(options: Options) -> None:
    rows = [_search(name, problem, options) for name, problem in _PROBLEMS.items()]
    show(f"Library search for {_DESIRES} desires of one population, in CPU microseconds a desire", rows)
    if not options.only or "part=study" in options.only:
        _study(options)


def _search(name: str, problem_settings: dict[str, Any], options: Options) -> dict[str, object]:
    engine_settings = {"name": "rdo", "population": options.pick(500, 50), "library_constants": False}
    setup = settings_of({"problem": problem_settings, "engine": engine_settings})
    engine = setup.engine.build(setup.problem.build(setup.problem.load(), 0), IslandContext(0, 0, stream(0)))
    for _ in range(options.pick(20, 2)):
        engine.next_generation()
    trees, variation = engine.population.programs, trees_of(engine.population.genotype_map).variation
    (guide := guide_of(variation)).look_at(trees)
    sample, library, parents = guide.sample, guide.library, trees.take(slice(_DESIRES))
    holes = Holes.drawn(parents, variation.function_probability, variation.rng)
    goals, rooms = sample.unscaled(sample.targets(len(parents)), parents), holes.rooms(holes.paths(), variation.limits)
    desires = backpropagated(sample, holes, holes.paths(), goals, guide.settings.desired_values).values
    present, outputs = sample.vectors(holes.subtrees), sample.vectors(library.trees)
    shapes, lanes = (library.trees.sizes, library.trees.depths()), len(set(sample.lanes.tolist()))
    outputs = np.ascontiguousarray(outputs[:, :lanes])

    def ours() -> Any:
        return library.nearest(desires, present, rooms, variation.rng)

    def theirs() -> list[float]:
        least = _least_bits if sample.domain == BOOLEAN else _least_distance
        fitting = ((shapes[0] <= size) & (shapes[1] <= depth) for size, depth in rooms)
        return [least(outputs, desire[:, :lanes], fits) for desire, fits in zip(desires, fitting, strict=True)]

    found = ours()
    agrees = np.allclose(found.distances * sample.rows, np.array(theirs())[found.desires], 1e-9, 0)
    fast, slow = (1e6 * cpu_per_call(search, options.pick(1, 0.01)) / len(parents) for search in (ours, theirs))
    sizes = {"problem": name, "rows": sample.rows, "library": len(library.trees)}
    return {**sizes, "ours": fast, "NumPy": slow, "speed-up": times(slow / fast), "same distances": bool(agrees)}


def _least_distance(outputs: np.ndarray, desire: np.ndarray, fits: np.ndarray) -> float:
    counts = np.abs(desire[0]) < ANY
    values = [np.where(row == row, row, desire[0]) for row in desire if (row == row)[counts].any()]
    values, step = [np.where(counts, row, 0) for row in values], max(1, _NUMPY_BLOCK // outputs.shape[1])
    distances, weights = np.zeros(len(outputs)), counts * 1.0
    with np.errstate(all="ignore"):
        for first in range(0, len(outputs) if values else 0, step):
            block = outputs[first : first + step]
            gaps = np.abs(block - values[0])
            for row in values[1:]:
                np.minimum(gaps, np.abs(block - row), out=gaps)
            distances[first : first + step] = gaps @ weights
    return distances.min(where=fits, initial=np.inf)


def _least_bits(outputs: np.ndarray, desire: np.ndarray, fits: np.ndarray) -> float:
    wanted, matters = desire.view(np.uint64)
    distances = np.bitwise_count((outputs.view(np.uint64) ^ wanted) & matters).sum(axis=1, dtype=np.float64)
    return distances.min(where=fits, initial=np.inf)


def _study(options: Options) -> None:
    runs, small = options.pick(5, 1), ["problems=[F04,PAR4]", "budget.generations=2", "engine.population=20"]
    with scratch() as folder:
        settings = [f"repeats={runs}", "cluster=local", "cluster.workers=2", "tracking=off"]
        seconds = seconds_of([SGP, "study", "rdo-2013", *settings, *options.pick([], small)], folder)
    count = 30 * options.pick(len(pawlak.PROBLEMS), 2) * runs
    show("The study rdo-2013 on two cores", [{"runs": count, "minutes": seconds / 60, "within 30": seconds <= 1800}])
