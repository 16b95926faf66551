"""Cartesian genomes (Miller and Thomson 2000): one row of nodes, of which only those that the outputs reach count."""

import numpy as np

from sgp.engines.graphs import genes
from sgp.engines.graphs.settings import CartesianSettings
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, is_reference, reference, referent
from sgp.programs.listings import WIDTH, effective
from sgp.programs.model import Model
from sgp.programs.roots import LINK, split_roots
from sgp.programs.words import arity_of
from sgp.randomness import Stream, stream
from sgp.trees.alphabet import alphabet, functions_of
from sgp.trees.vocabulary import missing_function


class Cartesian(Representation):
    """The representation of Cartesian GP. `genes` holds the places in a genome that mutation can change."""

    remedy = "lower engine.length, or raise engine.max_size or engine.max_depth"

    def __init__(self, settings: CartesianSettings, problem: BaseProblem, rng: Stream) -> None:
        constants, length = (settings.constants, settings.random_constants), settings.length
        self.symbols = alphabet(problem.domain, settings.functions, len(problem.input_names), *constants)
        self.outputs, self._rng = len(problem.output_names) or 1, rng
        limits = (np.inf if limit is None else float(limit) for limit in (settings.max_size, settings.max_depth))
        self.row = genes.RowShape(length, settings.levels_back or length, settings.gene_rate, *limits)
        blank, links = np.zeros((length + self.outputs, WIDTH), np.int64), np.arange(length + 1, length + self.outputs)
        blank[links, 0], blank[links, 1] = LINK, reference(links - 1)  # type: ignore[arg-type]
        arity = arity_of(functions_of(self.symbols)).max()
        self._output_genes = np.append(WIDTH * length, WIDTH * links + 2)
        self.genes = np.append(WIDTH * np.arange(length)[:, None] + np.arange(arity + 1), self._output_genes)
        self._blank = blank.ravel()
        self.mutations = [("gene", self.mutated)]

    def first_genomes(self, count: int) -> Forest:
        words = genes.random_genomes(self._blank, count, self.genes, self.symbols, self.row, self._rng)
        return Forest.packed(words, np.full(count, len(self._blank)))

    def mutated(self, genomes: Forest) -> Forest:
        """Returns copies of the genomes, with each gene redrawn at the gene rate."""
        mutants = genomes.compact()
        genes.mutate(mutants.words, len(self._blank), self.genes, self.symbols, self.row, self._rng)
        return mutants

    def neighbours(self, genomes: Forest, rng: Stream) -> tuple[str, Forest]:
        """There is one mutation, so none is drawn."""
        return "gene", self.mutated(genomes)

    def champion_size(self, program: np.ndarray, model: Model) -> float:
        return model.size if self.outputs > 1 else super().champion_size(program, model)

    def express(self, genomes: Forest) -> Expressed:
        """Returns the active nodes' programs. With several outputs it measures them too, leaving out their links."""
        if self.outputs == 1:
            return Expressed(effective(genomes))
        sizes = genes.sizes_within_limits(genomes.words, genomes.starts, len(self._blank), self.row)
        return Expressed(effective(genomes), sizes=sizes)

    def lift(self, program: Graph) -> np.ndarray | str:
        """Puts the program in the middle of a random row, so that mutation can add to it at either end."""
        words, arguments, roots = split_roots(program, self.outputs)
        nodes = np.flatnonzero(is_function := arity_of(words) > 0)
        if len(nodes) > self.row.length:
            return "over engine.length"
        if reason := missing_function(self.symbols, words):
            return reason
        places = (self.row.length - len(nodes)) // 2 + np.cumsum(is_function) - 1
        operands = np.where(is_function, reference(places), words)
        wired = operands[arguments[nodes]]
        if (is_reference(wired) & (places[nodes, None] - referent(wired) > self.row.levels_back)).any():
            return "over engine.levels_back"
        genome = genes.random_genomes(self._blank, 1, self.genes, self.symbols, self.row, stream("padding"))
        row = genome.reshape(-1, WIDTH)
        row[places[nodes], 0] = words[nodes]
        row[places[nodes], 1:] = np.where(arguments[nodes] > 0, wired, row[places[nodes], 1:])
        genome[self._output_genes] = operands[roots]
        return genome
