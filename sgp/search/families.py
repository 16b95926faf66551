"""Family competition, in which children compete with their parents (Alonso, Montaña and Puente 2008)."""

import numpy as np

from sgp.core.jit import kernel
from sgp.randomness import Stream, successes
from sgp.search.search import Search, Strategy
from sgp.search.variation import Matches


class FamilyCompetition(Strategy):
    """A generational strategy in which two parents and their two children of crossover compete for two places."""

    def step(self, search: Search) -> None:
        population, elites = search.population, search.elites()
        parents, count = search.select(elites), len(population) - len(elites)
        drawn = parents.draw(count + count % 2, search.rng)
        matches = _paired(drawn, count, elites, search.settings.crossover_rate, search.rng)
        children = search.evaluate(search.vary(parents, matches))
        errors, sizes = np.append(population.errors, children.errors), np.append(population.sizes, children.sizes)
        keys = errors + search.settings.parsimony * sizes
        winners = survivors(keys, matches.elites, matches.parents, matches.crossing)
        search.population = children.take(np.maximum(winners - len(population), 0))
        kept = np.flatnonzero(winners < len(population))
        search.population.put(kept, population.take(winners[kept]))


def _paired(drawn: np.ndarray, count: int, elites: np.ndarray, crossover_rate: float, rng: Stream) -> Matches:
    """`drawn` holds pairs of parents. A pair that crosses has two children, with each parent as the other's donor."""
    pairs = successes(rng, 0, len(drawn) // 2, crossover_rate)
    crossing = (2 * pairs[:, None] + np.arange(2)).ravel()
    crossing = crossing[crossing < count]
    return Matches(len(elites), np.concatenate([elites, drawn[:count]]), crossing + len(elites), drawn[crossing ^ 1])


@kernel
def survivors(keys: np.ndarray, elites: int, parents: np.ndarray, crossing: np.ndarray) -> np.ndarray:
    """Who takes each child's place. `keys` has the population's and then the children's, and is what they index.

    Two parents and their two children pass on the best, and the best that is strictly worse; failing that, the next
    that ties. A child wins a tie. Any other child keeps its place unless it ranks last and its parent does not.
    """
    first_child = len(keys) - len(parents)
    chosen, family = np.empty(len(parents), np.int64), np.empty(4, np.int64)
    for child in range(len(parents)):
        is_lost = keys[first_child + child] == np.inf and keys[parents[child]] < np.inf
        chosen[child] = parents[child] if is_lost else first_child + child
    for child in crossing:
        if (child - elites) % 2 == 0:
            continue
        family[0], family[1] = first_child + child - 1, first_child + child
        family[2], family[3] = parents[child - 1], parents[child]
        best = family[0]
        tied = worse = np.int64(-1)
        for member in family:
            best = member if keys[member] < keys[best] else best
        for member in family:
            if keys[member] == keys[best]:
                tied = member if tied < 0 and member != best else tied
            elif keys[member] < np.inf and (worse < 0 or keys[member] < keys[worse]):
                worse = member
        chosen[child - 1], chosen[child] = best, worse if worse >= 0 else tied if tied >= 0 else best
    return chosen
