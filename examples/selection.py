"""A selection in plain Python.

sgp run problem=sextic engine.selection=selection.pick
"""


def pick(population, count, rng):
    """Tournaments of five, in which the smaller program wins a tie."""
    keys, places = list(zip(population.errors, population.sizes, strict=True)), range(len(population))
    return [min([rng.choice(places) for _ in range(5)], key=keys.__getitem__) for _ in range(count)]
