"""One seed of the comparison with pyoperon: its run, made once, and each variant of ours."""

from collections import Counter
from collections.abc import Sequence
from multiprocessing.pool import Pool
from typing import NamedTuple

import numpy as np

from benchmarks.support import friedman, ours
from benchmarks.support.operon_peer import MOST_ROWS_TO_REPEAT, Operon
from benchmarks.support.searches import TimedRun
from sgp.core.simd import WIDTH
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.primitives import PRIMITIVES
from sgp.programs.schedule import schedule

SIZE_GAP = 0.1  # the most by which the two sides' mean sizes should differ
_LEAST_ROWS_IN_FLOAT32 = 1000
# Our subtree mutation shrinks programs, and Operon's does not. The size-fair one keeps their size.
_MUTATIONS = ["size_fair", "point", "constant"]


class OperonCase(NamedTuple):
    functions: list[str]
    rows: int
    generations: int

    @property
    def precisions(self) -> list[str]:
        return ["float64", "float32"] if self.rows >= _LEAST_ROWS_IN_FLOAT32 else ["float64"]

    def config(self, precision: str = "float64") -> ours.Config:
        config = friedman.config(self.rows, self.functions, self.generations)
        return ours.changed(config, problem={"precision": precision}, engine={"mutation": _MUTATIONS})


class OperonTrial(NamedTuple):
    """A run of ours, beside the peer's with the same seed."""

    config: ours.Config
    own: TimedRun
    peers: TimedRun
    with_avx2: TimedRun | None
    reached: float  # the seconds to the peer's final error
    instructions: Counter[int]  # that the run executed for each row, by primitive or other kind
    last_population: Forest

    @property
    def sooner(self) -> float:
        """By what factor we had the peer's final error before it did, or 0."""
        return self.peers.seconds_to_error / self.reached


def peers_search(case: OperonCase, seed: int) -> TimedRun:
    problem = ours.problem_of(ours.settings_of(case.config()), seed)
    return Operon(problem.data, case.config()["engine"]).search(case.generations, seed)


def trial(config: ours.Config, seed: int, peers: TimedRun, avx2: Pool | None) -> OperonTrial:
    instructions = Counter[int]()

    def count(programs: Forest) -> None:
        code = schedule(lower(programs), friedman.INPUTS, len(PRIMITIVES), WIDTH).code
        kinds, counts = np.unique(code[:, 0], return_counts=True)
        instructions.update(dict(zip(kinds.tolist(), counts.tolist(), strict=True)))

    own, population = ours.search(config, seed, count)
    with_avx2 = avx2.apply(ours.whole_run, (config, seed)) if avx2 else None
    if config["problem"]["rows"] <= MOST_ROWS_TO_REPEAT:  # the peer's time is the shorter of two, and so is ours
        own = own._replace(seconds=min(own.seconds, ours.whole_run(config, seed).seconds))
        if avx2 and with_avx2:
            with_avx2 = min(with_avx2, avx2.apply(ours.whole_run, (config, seed)), key=lambda run: run.seconds)
    if with_avx2 and (with_avx2.nodes, with_avx2.error) != (own.nodes, own.error):
        raise RuntimeError("the run compiled for AVX2 was another run")
    reached = friedman.seconds_to_reach(config, seed, (own, peers))
    return OperonTrial(config, own, peers, with_avx2, reached, instructions, population)


def size_ratio(trials: Sequence[OperonTrial]) -> float:
    """Our mean size over the peer's. Both sides make as many programs."""
    return sum(each.own.nodes for each in trials) / sum(each.peers.nodes for each in trials)


def resized(trials: Sequence[OperonTrial]) -> ours.Config | None:
    """If the mean sizes are too far apart, our config with its size limit moved by as much."""
    config, ratio = trials[0].config, size_ratio(trials)
    if abs(ratio - 1) <= SIZE_GAP:
        return None
    return ours.changed(config, engine={"max_size": round(config["engine"]["max_size"] / ratio)})


def trials_of(case: OperonCase, seeds: range, avx2: Pool | None) -> dict[str, list[OperonTrial]]:
    """Returns the trials by precision. The sides take turns, so that both meet the same load."""
    trials: dict[str, list[OperonTrial]] = {precision: [] for precision in case.precisions}
    for precision in trials:
        small = OperonCase(case.functions, 20, 2).config(precision)
        ours.warm_up(small)
        if avx2:
            avx2.apply(ours.warm_up, (small,))
    for seed in seeds:
        peers = peers_search(case, seed)
        for precision, done in trials.items():
            done.append(trial(case.config(precision), seed, peers, avx2))
    for precision, done in trials.items():
        if config := resized(done):
            trials[precision] = [trial(config, seed, each.peers, avx2) for seed, each in zip(seeds, done, strict=True)]
    return trials
