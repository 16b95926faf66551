"""The columns of a template's least squares: a program's outputs, and its derivatives by its genome's constants."""

from collections.abc import Sequence

import numpy as np

from sgp.core.jit import kernel
from sgp.fitting.derivatives import differentiated
from sgp.fitting.design_matrix import Columns, DesignMatrix
from sgp.fitting.least_squares import weigh
from sgp.fitting.rules import ADD_WORD
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.interpreter import Batch
from sgp.programs.words import MAX_ARITY
from sgp.templates.genomes import Genomes


class TemplateDesign(DesignMatrix):
    """Takes genomes for trees. A constant that a program has in several places gets the sum of their derivatives."""

    def __init__(self, problem: Regression, functions: Sequence[str], genomes: Genomes) -> None:
        super().__init__(problem, functions, is_shifted=False)
        self._genomes = genomes

    def columns(self, trees: Forest, is_free: np.ndarray) -> Columns:
        programs, origins = self._genomes.traced(trees)
        moves = (origins >= 0) & is_free[origins]
        graph = differentiated(programs, moves, self._partials)
        tied = _tied(
            graph, np.where(moves, origins, -1), programs.starts, programs.ends, is_free, trees.starts, trees.ends
        )
        batch = Batch(Graph(*tied), self._inputs)
        values = batch.distinct_outputs()
        return Columns(values, weigh(values, self._roots, self._origin), batch.distinct)


@kernel
def _tied(
    graph: Graph,
    origins: np.ndarray,
    program_starts: np.ndarray,
    program_ends: np.ndarray,
    is_free: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the graph with a root for each program, and then for each free constant of its genome, last first."""
    zero = len(graph.words)  # the derivative by a constant in an argument that the part ignores
    words = np.zeros(zero + 1 + len(graph.roots), np.int64)
    arguments, roots = np.zeros((len(words), MAX_ARITY), np.uint32), np.empty(len(starts) + len(is_free), np.uint32)
    for node in range(zero):
        words[node] = graph.words[node]
        for argument in range(MAX_ARITY):
            arguments[node, argument] = graph.arguments[node, argument]
    sums, count, read, written = np.full(len(is_free), zero, np.int64), zero + 1, 0, 0
    for genome in range(len(starts)):
        roots[written] = graph.roots[read]
        read, written = read + 1, written + 1
        for origin in origins[program_starts[genome] : program_ends[genome]][::-1]:
            if origin >= 0 and sums[origin] == zero:
                sums[origin] = graph.roots[read]
            elif origin >= 0:
                words[count], arguments[count, 0], arguments[count, 1] = ADD_WORD, sums[origin], graph.roots[read]
                sums[origin] = count
                count += 1
            read += origin >= 0
        for position in range(ends[genome] - 1, starts[genome] - 1, -1):
            if is_free[position]:
                roots[written] = sums[position]
                written += 1
    return words[:count], arguments[:count], roots[:written]
