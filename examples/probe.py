"""A probe, which adds a table to the record: sgp.load("results")["probe.depths"].

sgp run problem=sextic 'probes=[probe.depths]'
"""

from collections import Counter

from sgp.plugins import probe


@probe(depth=int, programs=int)
def depths(population):
    counts = Counter(tree.depth for tree in population.trees)
    return [{"depth": depth, "programs": programs} for depth, programs in sorted(counts.items())]
