"""Runs against peers that are too slow to make as many generations as a usual run of sgp has."""

from collections.abc import Callable
from typing import Any

from benchmarks.support import ours
from benchmarks.support.deap_peer import Deap
from benchmarks.support.searches import Pair, TimedRun

Peer = Callable[[ours.Config, int], TimedRun]  # given a seed too


def deap(error_for: Callable[[Any], Callable[[list[Any]], float]], kind: type[Deap] = Deap) -> Peer:
    """`error_for` takes sgp's problem, and gives the error function of DEAP's trees."""

    def search(config: ours.Config, seed: int) -> TimedRun:
        settings = ours.settings_of(config)
        problem = ours.problem_of(settings, seed)
        engine = ours.bare_engine(settings, problem, seed)
        engine.next_generation()
        peer = kind(problem, config["engine"], error_for(problem))
        first = engine.population
        return peer.search(first.programs, first.errors, config["budget"]["generations"], seed)

    return search


def compare(config: ours.Config, peer: Peer, long: int, seeds: range) -> dict[tuple[int, int], list[Pair]]:
    """By the generations of both sides: ours makes the config's number, as the peer does, and then `long`."""
    ours.warm_up(config)
    short = config["budget"]["generations"]
    pairs: dict[tuple[int, int], list[Pair]] = {(short, short): [], (long, short): []}
    for seed in seeds:
        peers = peer(config, seed)
        for (generations, _), found in pairs.items():
            found.append((ours.search(ours.changed(config, budget=ours.generations(generations)), seed)[0], peers))
    return pairs
