"""Cartesian genomes (Miller and Thomson 2000): one row of nodes, of which only those that the outputs reach count."""

import numpy as np

from sgp.engines.graphs import genes
from sgp.engines.graphs.settings import CartesianSettings
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.circuits import Circuit
from sgp.problems.problem import Problem
from sgp.programs.classifier import pruned
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, is_reference, reference, referent
from sgp.programs.listings import WIDTH, effective
from sgp.programs.outputs import JOIN, parted
from sgp.programs.words import arity_of
from sgp.randomness import Stream, stream
from sgp.trees.alphabet import alphabet, functions_of
from sgp.trees.vocabulary import foreign


class Cartesian(Representation):
    def __init__(self, settings: CartesianSettings, problem: Problem, rng: Stream) -> None:
        constants, length = (settings.constants, settings.random_constants), settings.length
        self.symbols = alphabet(problem.domain, settings.functions, len(problem.input_names), *constants)
        self.outputs, self._rng = len(problem.output_names) if isinstance(problem, Circuit) else 1, rng
        limits = (np.inf if limit is None else float(limit) for limit in (settings.max_size, settings.max_depth))
        self.row = genes.Row(length, settings.levels_back or length, settings.gene_rate, *limits)
        blank, joins = np.zeros((length + self.outputs, WIDTH), np.int64), np.arange(length + 1, length + self.outputs)
        blank[joins, 0], blank[joins, 1] = JOIN, reference(joins - 1)  # type: ignore[arg-type]
        arity = arity_of(functions_of(self.symbols)).max()
        self._output_genes = np.append(WIDTH * length, WIDTH * joins + 2)
        self.genes = np.append(WIDTH * np.arange(length)[:, None] + np.arange(arity + 1), self._output_genes)
        self._blank = blank.ravel()
        self.mutations = [("gene", self.mutated)]

    def first_genomes(self, count: int) -> Forest:
        words = genes.drawn(self._blank, count, self.genes, self.symbols, self.row, self._rng)
        return Forest.packed(words, np.full(count, len(self._blank)))

    def mutated(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()
        genes.mutate(mutants.words, len(self._blank), self.genes, self.symbols, self.row, self._rng)
        return mutants

    def express(self, genomes: Forest) -> Expressed:
        """The engine would count the joins of several outputs as nodes."""
        if self.outputs == 1:
            return Expressed(effective(genomes))
        sizes = genes.sizes_within_limits(genomes.words, genomes.starts, len(self._blank), self.row)
        return Expressed(effective(genomes), sizes=sizes)

    def lift(self, program: Graph) -> np.ndarray | str:
        """The program goes in the middle, so that mutation can add to it at either end."""
        words, arguments, roots = pruned(parted(program, self.outputs))
        nodes = np.flatnonzero(is_function := arity_of(words) > 0)
        if len(nodes) > self.row.length:
            return "over engine.length"
        if reason := foreign(self.symbols, words):
            return reason
        places = (self.row.length - len(nodes)) // 2 + np.cumsum(is_function) - 1
        operands = np.where(is_function, reference(places), words)
        wired = operands[arguments[nodes]]
        if (is_reference(wired) & (places[nodes, None] - referent(wired) > self.row.levels_back)).any():
            return "over engine.levels_back"
        genome = genes.drawn(self._blank, 1, self.genes, self.symbols, self.row, stream("padding"))
        row = genome.reshape(-1, WIDTH)
        row[places[nodes], 0] = words[nodes]
        row[places[nodes], 1:] = np.where(arguments[nodes] > 0, wired, row[places[nodes], 1:])
        genome[self._output_genes] = operands[roots]
        return genome
