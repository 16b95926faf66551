"""Who leaves an island, who may enter another, and whose places the newcomers take."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from islands.lineage import Route
from sgp.programs.graph import Graph
from sgp.randomness import Stream, permutation
from sgp.search.migration import Migrants, Migration
from sgp.search.recipe import Recipe
from sgp.selection import by_key

_TOURNAMENT_SIZE = 5

Reception = np.ndarray | str | None  # a migrant's lifted genome, the reason to refuse it, or None if it enters as it is


class Delegation(NamedTuple):
    party: Migrants
    routes: list[Route]
    sender: str  # the name of their engine
    programs: list[Graph | str]  # where an island of another kind may need them: each one's graph, or why it has none


def is_native(migration: Migration, name: str, migrants: Delegation) -> bool:
    """Whether the engine of that name reads their party itself."""
    return migrants.party.form == migration.form or (migrants.sender == name and not migration.lifts_own_engine)


def received(migration: Migration, name: str, migrants: Delegation) -> Sequence[Reception]:
    if is_native(migration, name, migrants):
        return migration.refusals(migrants.party)
    return [program if isinstance(program, str) else migration.lift(program) for program in migrants.programs]


def programs(migration: Migration, chosen: np.ndarray, receivers: list[Recipe]) -> list[Graph | str]:
    """A graph may take long to make, so none is made for a program that is too large for every receiver."""
    largest = max(getattr(receiver, "max_size", None) or math.inf for receiver in receivers)
    sizes = migration.search.population.sizes
    return [migration.graph_of(each) if sizes[each] <= largest else "over engine.max_size" for each in chosen.tolist()]


def emigrants(policy: str, errors: np.ndarray, count: int, rng: Stream) -> np.ndarray:
    if policy == "tournament":
        return by_key.tournament(errors, count, _TOURNAMENT_SIZE, rng)
    return by_key.best(errors, count, rng) if policy == "best" else by_key.anyone(len(errors), count, rng)


def placement(
    policy: str, residents: np.ndarray, elites: int, arrivals: np.ndarray, rng: Stream
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arrivals that are let in, the resident that each displaces, and the arrivals that found no room.

    The best arrivals go first, and take the places of the worst residents or of random ones.
    """
    places = by_key.ranked(residents, rng)[elites:][::-1]
    if policy == "random":
        places = places[permutation(rng, len(places))]
    queue = by_key.ranked(arrivals, rng)
    admitted, places, surplus = queue[: len(places)], places[: len(queue)], queue[len(places) :]
    if policy == "worst_if_better":
        is_better = arrivals[admitted] < residents[places]
        admitted, places = admitted[is_better], places[is_better]
    return admitted, places, surplus
