"""A topology: the pairs of islands between which migrants move.

sgp run problem=sextic islands.count=6 islands.topology=topology.ladder islands.interval=2
"""


def ladder(count):
    """Two one-way rails, with a two-way rung between each pair of islands."""
    for island in range(count):
        yield island, (island + 2) % count
        if island ^ 1 < count:
            yield island, island ^ 1
