"""Subtree crossover and mutation that draw several candidates, and choose among them by their outputs.

A candidate that breaks a limit is never chosen. Where none passes, one more is drawn and kept unseen.
"""

import functools
from collections.abc import Callable

import numpy as np

from sgp.programs.forest import Forest
from sgp.semantic.guided.guide import guide_of
from sgp.semantic.guided.holes import Holes, among, grafts_of
from sgp.trees import crossover, mutation
from sgp.trees.edits import Edits
from sgp.trees.operators import CROSSOVERS, MUTATIONS, Crossover, Mutation
from sgp.trees.variation import Variation

# (the places of the candidates' parents, the children, the old subtrees, the grafts) -> costs; infinite to reject
Costs = Callable[[np.ndarray, Forest, Forest, Forest], np.ndarray]
Criterion = Callable[[list[Forest], Variation], Costs]  # takes the parents, and any donors


def is_new_function(family: list[Forest], variation: Variation) -> Costs:
    """Beadle and Johnson (2008, 2009): the child computes another function than each parent."""
    guide, sample = guide_of(variation), guide_of(variation).sample
    known = [sample.fingerprints(sample.semantics(trees)) for trees in family]

    def costs(owners: np.ndarray, children: Forest, *_: Forest) -> np.ndarray:
        own, is_clone = sample.fingerprints(sample.semantics(children)), np.zeros(len(owners), bool)
        for trees, fingerprints in zip(family, known, strict=True):
            alike = np.flatnonzero((own == fingerprints[owners]) & ~is_clone)
            is_clone[alike] = guide.are_equivalent(children.take(alike), trees.take(owners[alike]))
        return np.where(is_clone, np.inf, 0)

    return costs


def subtree_distance(family: list[Forest], variation: Variation, has_upper_limit: bool = False) -> Costs:
    """Nguyen and others (2009, 2011): the graft differs from the old subtree, but perhaps not by much."""
    sample, (low, high) = guide_of(variation).sample, guide_of(variation).settings.semantic_distance

    def costs(owners: np.ndarray, children: Forest, old: Forest, grafts: Forest) -> np.ndarray:
        distances = sample.distances(sample.vectors(old), sample.vectors(grafts))
        return np.where((distances > low) & (distances < (high if has_upper_limit else np.inf)), distances, np.inf)

    return costs


similar_subtree = functools.partial(subtree_distance, has_upper_limit=True)


def distance_to_parents(family: list[Forest], variation: Variation, combined: np.ufunc = np.add) -> Costs:
    """Krawiec and Lichocki (2009): the child's distances to its parents, summed, or for KLX+ the greater."""
    sample = guide_of(variation).sample
    parents = [sample.semantics(trees) for trees in family]

    def costs(owners: np.ndarray, children: Forest, *_: Forest) -> np.ndarray:
        outputs = sample.semantics(children)
        return combined(*(sample.distances(outputs, theirs[owners], is_euclidean=True) for theirs in parents))

    return costs


def _crossover(name: str, criterion: Criterion, takes_first: bool) -> Crossover:
    def propose(family: list[Forest], variation: Variation) -> Edits:
        return crossover.subtree(family[0], np.arange(len(family[0])), family[1], variation)

    @CROSSOVERS.register(name)
    def operator(parents: Forest, crossing: np.ndarray, donors: Forest, variation: Variation) -> Edits:
        family = [parents.take(crossing), donors]
        return among(parents, crossing, _filtered(name, propose, criterion, takes_first, family, variation))

    return operator


def _mutation(name: str, criterion: Criterion, takes_first: bool) -> Mutation:
    def propose(family: list[Forest], variation: Variation) -> Edits:
        return mutation.subtree(family[0], variation)

    @MUTATIONS.register(name)
    def operator(parents: Forest, variation: Variation) -> Edits:
        return _filtered(name, propose, criterion, takes_first, [parents], variation)

    return operator


sdc, sdm = _crossover("sdc", is_new_function, True), _mutation("sdm", is_new_function, True)
sac, sam = _crossover("sac", subtree_distance, True), _mutation("sam", subtree_distance, True)
ssc, ssm = _crossover("ssc", similar_subtree, True), _mutation("ssm", similar_subtree, True)
mssc, mssm = _crossover("mssc", subtree_distance, False), _mutation("mssm", subtree_distance, False)
klx = _crossover("klx", distance_to_parents, False)
klx_plus = _crossover("klx_plus", functools.partial(distance_to_parents, combined=np.maximum), False)


def _filtered(
    name: str,
    propose: Callable[[list[Forest], Variation], Edits],
    criterion: Criterion,
    takes_first: bool,
    family: list[Forest],
    variation: Variation,
) -> Edits:
    """Returns, for each parent, the candidate of least cost, or with `takes_first` the first that passes."""
    guide, parents, limits = guide_of(variation), family[0], variation.limits
    chosen, grafts = Holes(parents, parents.take(slice(None))), parents.take(slice(None))
    least = np.full(len(parents), np.inf)

    def drawn(places: np.ndarray) -> tuple[Holes, Forest]:
        edits = propose([trees.take(places) for trees in family], variation)
        return Holes.cut_by(parents.take(places), edits), grafts_of(edits)

    def keep(places: np.ndarray, old: Forest, new: Forest) -> None:
        chosen.subtrees.starts[places], chosen.subtrees.ends[places] = old.starts, old.ends
        grafts.put(places, new)

    for batch in guide.sample.batches(*family):
        costs_of, pending = (
            criterion([trees.take(batch) for trees in family], variation),
            np.arange(len(parents))[batch],
        )
        for _ in range(guide.tries(name)):
            holes, new = drawn(pending)
            children = holes.filled(new)
            costs = costs_of(pending - batch.start, children, holes.subtrees, new)
            is_better = (costs < least[pending]) & (children.sizes <= limits.size) & (children.depths() <= limits.depth)
            keep(pending[is_better], holes.subtrees.take(is_better), new.take(is_better))
            least[pending[is_better]] = costs[is_better]
            guide.rejected += len(pending)
            if takes_first and not len(pending := pending[~is_better]):
                break
    if len(failed := np.flatnonzero(least == np.inf)):
        holes, new = drawn(failed)
        keep(failed, holes.subtrees, new)
    guide.rejected -= len(parents) - len(failed)
    guide.given_up += len(failed)
    return chosen.edits(grafts)
