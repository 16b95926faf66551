"""Programs with several roots, one for each output.

A graph, a model and the evaluator have such roots as they are. A population holds each program as one run of words, so
there the roots hang from links, as in link(link(first, second), third). Whatever copies, stores or migrates a program
then serves these too. A link is never evaluated, and the outputs may be of any type.
"""

import numpy as np

from sgp.programs.functions.links import OUTPUTS
from sgp.programs.graph import Graph
from sgp.programs.graph_building import pruned
from sgp.programs.primitives import primitive

LINK = primitive(OUTPUTS, "link").word  # the record counts links among a program's nodes and in its depth


def split_roots(linked: Graph, outputs: int) -> Graph:
    """Takes the links out of a graph of programs with so many outputs. It gets a root for each output of each."""
    roots, rest = np.empty((len(linked.roots), outputs), np.uint32), linked.roots
    for output in range(outputs - 1, 0, -1):
        rest, roots[:, output] = linked.arguments[rest, 0], linked.arguments[rest, 1]
    roots[:, 0] = rest
    return pruned(Graph(linked.words, linked.arguments, roots.ravel()))
