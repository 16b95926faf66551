"""Operators that put a library's tree in the place of a subtree. Where none fits, the parent stays as it is."""

from collections.abc import Callable

import numpy as np

from sgp.programs.forest import Forest
from sgp.randomness import uniforms
from sgp.semantic.guided.desired import backpropagated, exactly
from sgp.semantic.guided.guide import guide_of
from sgp.semantic.guided.holes import Holes, among, grafts_of
from sgp.semantic.guided.sample import RowSample
from sgp.trees.crossover import one_point
from sgp.trees.edits import Edits
from sgp.trees.operators import CROSSOVERS, MUTATIONS
from sgp.trees.variation import Variation

_HOLES_AT_ONCE = 10_000

Goals = Callable[[RowSample, slice], np.ndarray]  # for a batch of holes


@MUTATIONS.register("rdo")
def rdo(parents: Forest, variation: Variation) -> Edits:
    """The random desired operator (Wieloch and Krawiec 2013): refills a random hole, aiming at the target."""
    holes = Holes.drawn(parents, variation.function_probability, variation.rng)
    return holes.edits(_grafts(holes, _the_target, variation))


@CROSSOVERS.register("agx")
def agx(parents: Forest, crossing: np.ndarray, donors: Forest, variation: Variation) -> Edits:
    """Approximately geometric crossover (Krawiec and Pawlak 2013): RDO towards the midpoint of the parents."""
    holes = Holes.drawn(parents.take(crossing), variation.function_probability, variation.rng)

    def midpoints(sample: RowSample, batch: slice) -> np.ndarray:
        first, second = (sample.semantics(trees.take(batch)) for trees in (holes.trees, donors))
        return sample.midpoints(first, second, variation.rng)

    return among(parents, crossing, holes.edits(_grafts(holes, midpoints, variation, donors)))


@CROSSOVERS.register("lgx")
def lgx(parents: Forest, crossing: np.ndarray, donors: Forest, variation: Variation) -> Edits:
    """Locally geometric crossover (Krawiec and Pawlak 2013): a tree near the midpoint of two homologous subtrees."""
    receivers = parents.take(crossing)
    swaps = one_point(receivers, np.arange(len(crossing)), donors, variation)
    holes, theirs = Holes.cut_by(receivers, swaps), grafts_of(swaps)

    def midpoints(sample: RowSample, batch: slice) -> np.ndarray:
        first, second = (sample.vectors(trees.take(batch)) for trees in (holes.subtrees, theirs))
        return sample.midpoints(first, second, variation.rng)

    return among(parents, crossing, holes.edits(_grafts(holes, midpoints, variation, theirs, is_local=True)))


@MUTATIONS.register("lti")
def lti(parents: Forest, variation: Variation) -> Edits:
    """Local tree improvement (Ffrancon and Schoenauer 2015): RDO at every node, keeping the nearest, smallest child."""
    guide, spans, chosen = guide_of(variation), [], []
    for trees in parents.batches(_HOLES_AT_ONCE):
        owners, holes = _every_hole(trees, guide.tries("lti"), variation)
        grafts = _grafts(holes, _the_target, variation)
        errors = np.concatenate(
            [_errors(holes.take(at), grafts.take(at), variation) for at in guide.sample.batches(holes.trees)]
        )
        ranked = np.lexsort((grafts.sizes - holes.subtrees.sizes, errors, owners))
        best = ranked[np.searchsorted(owners[ranked], np.arange(len(trees)))]
        spans.append(holes.subtrees.take(best))
        chosen.append(grafts.take(best).compact())
        guide.rejected += len(owners) - len(trees)
    starts, ends = (np.concatenate([getattr(span, key) for span in spans]) for key in ("starts", "ends"))
    return Holes(parents, Forest(parents.words, starts, ends)).edits(Forest.joined(chosen))


def _every_hole(trees: Forest, most: int, variation: Variation) -> tuple[np.ndarray, Holes]:
    """Returns up to `most` holes in each tree, in random order, after the place of the tree that each is in."""
    sizes = trees.sizes
    owners = np.repeat(np.arange(len(trees)), sizes)
    places = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    shuffled = np.lexsort((uniforms(variation.rng, len(owners)), owners))[places < most]
    return owners[shuffled], Holes.at(trees.take(owners[shuffled]), (trees.starts[owners] + places)[shuffled])


def _errors(holes: Holes, grafts: Forest, variation: Variation) -> np.ndarray:
    guide = guide_of(variation)
    outputs, is_squared = guide.sample.semantics(holes.filled(grafts)), guide.settings.library_distance == "squared"
    return guide.sample.distances(outputs, guide.sample.targets(len(grafts)), is_squared)


def _the_target(sample: RowSample, batch: slice) -> np.ndarray:
    return sample.targets(batch.stop - batch.start)


def _grafts(
    holes: Holes, goals: Goals, variation: Variation, donors: Forest | None = None, is_local: bool = False
) -> Forest:
    """Returns the library's best tree for each hole. Goals are of whole trees, or with `is_local` of the subtrees."""
    guide, grafts = guide_of(variation), holes.subtrees.take(slice(None))
    sample, settings = guide.sample, guide.settings
    for batch in sample.batches(holes.trees, donors):
        some, wanted = holes.take(batch), goals(sample, batch)
        paths = some.paths()
        rooms, present = some.rooms(paths, variation.limits), sample.vectors(some.subtrees)
        if is_local:
            desires = exactly(sample, wanted)
        else:
            desires = backpropagated(sample, some, paths, sample.unscaled(wanted, some.trees), settings.desired_values)
        some_are_kept = desires.has_impossible_row & (settings.impossible_rows == "keep_parent")
        hopeful = np.flatnonzero(~some_are_kept)
        values = desires.values[hopeful] if some_are_kept.any() else desires.values
        neighbours = settings.library_neighbours if is_local else 1
        found = guide.library.nearest(values, present[hopeful], rooms[hopeful], variation.rng, neighbours)
        grafts.put(batch.start + hopeful[found.desires], found.trees)
    return grafts
