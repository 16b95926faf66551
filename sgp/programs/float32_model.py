"""The model of a run in float32. It computes as the search did, and so has the errors that the run recorded."""

from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.programs.graph import Graph
from sgp.programs.interpreter import Batch
from sgp.programs.model import KIND_FORMAT, Model, Program, graph_of, nodes_of
from sgp.programs.single import Builder, rooted, scaled
from sgp.programs.words import is_constant, value_of

Line = tuple[float, float]  # a slope other than 0, and an intercept


class Float32Model(Model):
    """The program is in float32. Any linear scaling is in float64, where a large intercept costs it no digits."""

    def __init__(
        self, program: Program, line: Line | None, input_names: list[str], target_name: str, encoding: Any = None
    ) -> None:
        graph = graph_of(program)
        self._program, self._line = rooted(graph.words, graph.arguments, graph.roots[0]), line
        graph = scaled(self._program, *line) if line else self._program
        super().__init__("real", graph, input_names, target_name, encoding)

    def with_program(self, program: Program) -> "Float32Model":
        """It must end in a line if this one does."""
        graph = graph_of(program)
        parts = _split(graph) if self._line else (graph, None)
        return Float32Model(*parts, self.input_names, self.target_name, self.encoding)

    def batch(self, inputs: np.ndarray) -> Batch:
        batch = Batch(self._program, inputs, np.float32)
        if not self._line:
            return batch
        builder = Builder("real")
        return Batch(scaled(builder.graph(builder.input(0)), *self._line), batch.outputs())

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "Float32Model":
        words, arguments = nodes_of(saved["nodes"], "real", len(saved["inputs"]))
        graph = rooted(words, arguments, len(words) - 1)
        parts = (graph, None) if saved["float32_nodes"] == len(saved["nodes"]) else _split(graph)
        model = cls(*parts, saved["inputs"], saved["target"], saved["encoding"])
        if not np.array_equal(model.graph.words, words) or model._head()["float32_nodes"] != saved["float32_nodes"]:
            raise InputError("this model is damaged: its nodes in float64 are no line through those in float32")
        model.wording = saved.get("wording")
        return model

    def _head(self) -> dict[str, Any]:
        return super()._head() | {"format": KIND_FORMAT, "float32_nodes": len(self._program.words) - 1}


def _split(graph: Graph) -> tuple[Graph, Line | None]:
    """What `scaled` made the graph of. Of any other graph, the parts do not make it up again."""
    words, arguments, (root,) = graph
    intercept, product, _ = arguments[root]
    slope, program, _ = arguments[product]
    if not (program and is_constant(words[slope]) and is_constant(words[intercept])):
        return graph, None
    return rooted(words, arguments, program), (value_of(words[slope]), value_of(words[intercept]))
