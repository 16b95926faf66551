"""The mutation of behavioural GP (Krawiec and O'Reilly 2014)."""

from dataclasses import replace

from sgp.programs.forest import Forest
from sgp.selection.by_key import weighted
from sgp.selection.methods.behavioural import Behavioural
from sgp.trees.edits import GRAFT_END, GRAFT_START, Edits
from sgp.trees.mutation import subtree
from sgp.trees.operators import MUTATIONS
from sgp.trees.variation import Variation


@MUTATIONS.register("archive")
def archive_mutation(parents: Forest, variation: Variation) -> Edits:
    """A random subtree gives way to an entry of the selection's archive, or while that is empty to a grown tree."""
    assert isinstance(variation.selector, Behavioural)
    archive = variation.selector.archive
    if not len(archive.trees):
        return subtree(parents, variation)
    spans = subtree(parents, replace(variation, mutation_depth=0)).spans
    drawn = weighted(archive.weights, len(parents), variation.rng)
    spans[:, GRAFT_START], spans[:, GRAFT_END] = archive.trees.starts[drawn], archive.trees.ends[drawn]
    return Edits(spans, archive.trees.words)
