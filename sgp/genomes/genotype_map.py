"""The genotype-phenotype map: how a population stores its genomes, and finds their programs and sizes."""

import math
from collections.abc import Sequence

import numpy as np

from sgp.genomes import individuals
from sgp.genomes.language import LanguageSettings
from sgp.genomes.representation import Representation
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, is_reference, lower
from sgp.programs.words import MAX_NODES


class GenotypeMap:
    """The direct map, for trees: a genome is its own program, and is stored as it is."""

    can_fail = False  # whether a genome can be invalid, in which case its size is 0

    def __init__(self, representation: Representation) -> None:
        self.representation = representation

    def express(self, genomes: Forest) -> Forest:
        """Returns new genomes in the form that a population stores."""
        return genomes

    def express_changed(self, stored: Forest, genomes: Forest, changed: Sequence[np.ndarray]) -> Forest:
        """Returns `express(genomes)`, given that they differ from `stored` only at the places in `changed`."""
        return genomes

    def genomes(self, stored: Forest) -> Forest:
        return stored

    def programs(self, stored: Forest) -> Forest:
        """An invalid genome's program is a stand-in of one node."""
        return stored

    def valid_programs(self, stored: Forest) -> Forest:
        """An invalid genome's program is empty."""
        return stored

    def sizes(self, stored: Forest) -> np.ndarray:
        return stored.sizes

    def put_programs(self, stored: Forest, places: np.ndarray, trees: Forest) -> None:
        """Gives the individuals at these places improved programs. Here that changes their genomes too."""
        stored.put(places, trees)

    def lift(self, program: Graph) -> np.ndarray | str:
        """Returns an individual with the program's outputs, in the stored form, or why there is none."""
        return self.representation.lift(program)

    def lift_trees(self, trees: Forest) -> Forest:
        """Returns individuals for those of the trees that can have one. The trees already keep the limits."""
        return trees


class IndirectMap(GenotypeMap):
    """Stores each genome together with its program. A genome whose program breaks a limit is invalid."""

    can_fail = True

    def __init__(self, representation: Representation, limits: LanguageSettings, needs_trees: bool) -> None:
        """With `needs_trees`, programs that reuse results are written out as plain trees."""
        super().__init__(representation)
        self.max_size = limits.max_size or (MAX_NODES if needs_trees else math.inf)
        self.max_depth = math.inf if limits.max_depth is None else limits.max_depth
        self._needs_trees = needs_trees

    def express(self, genomes: Forest, spare: int = 0) -> Forest:
        programs, kept, sizes = self.representation.express(genomes)
        if sizes is None:
            sizes, depths = listings.measured(programs)
            sizes[(sizes > self.max_size) | (depths > self.max_depth)] = 0
            if self._needs_trees and is_reference(programs.words).any():
                programs = listings.written_out(_emptied_where_invalid(programs, sizes))
        sizes = sizes.astype(np.float64, copy=False)
        return individuals.packed(genomes if kept is None else kept, programs, sizes, spare)

    def express_changed(self, stored: Forest, genomes: Forest, changed: Sequence[np.ndarray]) -> Forest:
        is_new = np.zeros(len(stored), bool)
        for places in changed:
            is_new[places] = True
        if not len(new := is_new.nonzero()[0]):
            return stored
        unchanged_words = stored.take(~is_new).nodes
        return self.express(genomes.take(new), spare=unchanged_words).in_place_of(new, stored)

    def genomes(self, stored: Forest) -> Forest:
        return individuals.genomes_of(stored)

    def programs(self, stored: Forest) -> Forest:
        return individuals.programs_of(stored)

    def valid_programs(self, stored: Forest) -> Forest:
        return _emptied_where_invalid(self.programs(stored), self.sizes(stored))

    def sizes(self, stored: Forest) -> np.ndarray:
        return individuals.sizes_of(stored)

    def put_programs(self, stored: Forest, places: np.ndarray, trees: Forest) -> None:
        """The genomes stay as they are, so children do not inherit the improvement: learning is Baldwinian."""
        genomes = self.genomes(stored.take(places))
        stored.put(places, individuals.packed(genomes, trees, trees.sizes.astype(np.float64)))

    def lift(self, program: Graph) -> np.ndarray | str:
        if not self.representation.can_lift:
            return "its genomes are not programs"
        sizes, depths = listings.measured(Forest.of([listings.program_of(program)]))
        if sizes[0] > self.max_size or depths[0] > self.max_depth:
            return "over engine.max_size" if sizes[0] > self.max_size else "over engine.max_depth"
        if isinstance(genome := self.representation.lift(program), str):
            return genome
        lifted = self.express(Forest.of([genome]))
        return lifted[0] if self.sizes(lifted)[0] else "invalid here"

    def lift_trees(self, trees: Forest) -> Forest:
        lifted = (self.lift(lower(trees.take(slice(tree, tree + 1)))) for tree in range(len(trees)))
        return Forest.of([individual for individual in lifted if not isinstance(individual, str)])


def _emptied_where_invalid(programs: Forest, sizes: np.ndarray) -> Forest:
    return Forest(programs.words, programs.starts, np.where(sizes > 0, programs.ends, programs.starts))
