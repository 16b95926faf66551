"""A user's function that says which islands send migrants to which."""

import functools
import inspect
import operator

from sgp.plugins.code import pinned
from sgp.plugins.failures import PluginError, bad_result
from sgp.plugins.instances import UNREPEATABLE, PluginInstance, collecting_instances, takes_rng
from sgp.randomness import stream


def edges_of(path: str, count: int, seed: int) -> list[tuple[int, int]]:
    """Returns the pairs (source, destination) that the user's function gives for `count` islands, checked."""
    with collecting_instances():
        plugin = PluginInstance(path, stream(seed, "topology"))
    with plugin.running(f"for {count} islands") as (function, rng):
        answer = function(count, rng=rng) if takes_rng(function) else function(count)
        answer = list(answer) if inspect.isgenerator(answer) else answer
    expected = f"pairs (source, destination) of islands from 0 to {count - 1}"
    try:
        edges = [(operator.index(source), operator.index(destination)) for source, destination in answer]
    except (TypeError, ValueError):
        raise bad_result(path, answer, expected) from None
    if strays := [edge for edge in edges if min(edge) < 0 or max(edge) >= count]:
        raise bad_result(path, strays[0], expected)
    return edges


def try_topology(path: str, count: int) -> None:
    """Refuses a topology that fails, or that does not repeat."""
    _try(path, pinned(path).digest, count)


@functools.cache
def _try(path: str, digest: str, count: int) -> None:
    if count > 1 and set(edges_of(path, count, 0)) != set(edges_of(path, count, 0)):
        raise PluginError(f"{path} {UNREPEATABLE}")
