"""Migration topologies: which islands send migrants to which."""

import math

from islands.settings import Archipelago
from sgp.core.registry import is_plugin
from sgp.plugins.topology import edges_of
from sgp.randomness import permutation, stream, uniforms

Edge = tuple[int, int]  # source, destination
_SWAPS_PER_EDGE = 10


def sources(settings: Archipelago, seed: int) -> list[list[int]]:
    """Returns, for each island, the other islands that send migrants to it, in rising order."""
    senders: list[set[int]] = [set() for _ in range(settings.count)]
    for source, destination in _edges(settings, seed):
        senders[destination].add(source)
    return [sorted(found - {island}) for island, found in enumerate(senders)]


def _edges(settings: Archipelago, seed: int) -> list[Edge]:
    count = settings.count
    match settings.topology:
        case "ring":
            return _ring(count)
        case "two_way_ring":
            return _both_ways(_ring(count))
        case "torus":
            return _both_ways(_torus(count))
        case "star":
            return _both_ways([(0, island) for island in range(count)])
        case "complete":
            return [(source, destination) for source in range(count) for destination in range(count)]
        case "random_regular":
            return _random_regular(count, min(settings.degree, count - 1), seed)
        case "edges":
            return settings.edges
        case path if is_plugin(path) and count > 1:
            return edges_of(path, count, seed)
    return []


def _ring(count: int, stride: int = 1) -> list[Edge]:
    return [(island, (island + stride) % count) for island in range(count)]


def _both_ways(edges: list[Edge]) -> list[Edge]:
    return edges + [(destination, source) for source, destination in edges]


def _torus(count: int) -> list[Edge]:
    """Returns the edges to the right and downwards on the squarest grid of `count` cells. A prime gives one row."""
    width = count // max(rows for rows in range(1, math.isqrt(count) + 1) if count % rows == 0)
    across = [(island, island - island % width + (island + 1) % width) for island in range(count)]
    return across + _ring(count, width)


def _random_regular(count: int, degree: int, seed: int) -> list[Edge]:
    """Returns a random graph in which each island has `degree` sources and `degree` destinations.

    A ring in random order keeps the graph connected. The other edges are shuffled by swapping their ends.
    """
    rng = stream(seed, "topology")
    edges = [edge for stride in range(1, degree + 1) for edge in _ring(count, stride)]
    present, loose = set(edges), max(0, len(edges) - count)
    picks = count + (uniforms(rng, 2 * _SWAPS_PER_EDGE * loose) * loose).astype(int)
    for first, second in picks.reshape(-1, 2).tolist():
        (a, b), (c, d) = edges[first], edges[second]
        if a != d and c != b and (a, d) not in present and (c, b) not in present:
            present ^= {(a, b), (c, d), (a, d), (c, b)}
            edges[first], edges[second] = (a, d), (c, b)
    names = permutation(rng, count).tolist()
    return [(names[source], names[destination]) for source, destination in edges]
