"""One generation, in each of the usual orders. The steps are methods of `Search`, and work on any representation."""

from sgp.search.search import Search, Strategy
from sgp.selection import by_key


class Generational(Strategy):
    """Children replace the whole population, apart from its elites (Koza 1992)."""

    def step(self, search: Search) -> None:
        elites = search.elites()
        parents = search.select(elites)
        offspring = search.breed(parents, len(search.population) - len(elites), elites)
        search.population = search.evaluate(offspring)


class MuPlusLambda(Strategy):
    """(μ+λ): λ children compete with their μ parents, and the best μ survive."""

    def __init__(self, children: int) -> None:
        self._children = children

    def step(self, search: Search) -> None:
        parents = search.select()
        offspring = search.breed(parents, self._children)
        children = search.evaluate(offspring)
        search.population = search.survivors(children)


class SteadyState(Strategy):
    """A few children at a time replace the losers of tournaments. A generation is as many births as individuals."""

    def __init__(self, children: int, tournament_size: int) -> None:
        self._children, self._tournament_size = children, tournament_size

    def step(self, search: Search) -> None:
        population = search.population
        for born in range(0, len(population), self._children):
            parents = search.select()
            offspring = search.breed(parents, min(self._children, len(population) - born))
            children = search.evaluate(offspring)
            losers = by_key.losers(parents.keys, search.elites(), len(children), self._tournament_size, search.rng)
            population.put(losers, children)
