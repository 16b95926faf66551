"""The model of a run in float32. It computes as the search did, and so has the errors that the run recorded."""

from typing import Any

import numpy as np

from sgp.programs.graph import Graph
from sgp.programs.graph_building import GraphBuilder, rooted, scaled
from sgp.programs.interpreter import Batch
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.model_data import MODEL_KINDS, ModelData, damaged
from sgp.programs.value_types import REAL
from sgp.programs.words import is_constant, value_of

Line = tuple[float, float]  # a slope other than 0, and an intercept


@MODEL_KINDS.register("float32")
class Float32Model(Model):
    """A program in float32, and any linear scaling in float64, where a large intercept costs it no digits."""

    kind = "float32"

    def __init__(
        self, program: Program, line: Line | None, input_names: list[str], target_name: str, encoding: Any = None
    ) -> None:
        graph = graph_of(program)
        self._program, self._line = rooted(graph.words, graph.arguments, graph.roots[0]), line
        graph = scaled(self._program, *line) if line else self._program
        super().__init__(REAL, graph, input_names, target_name, encoding)

    def with_program(self, program: Program) -> "Float32Model":
        """If this model has linear scaling, the new program must end in a line as `scaled` writes it."""
        graph = graph_of(program)
        parts = _split(graph) if self._line else (graph, None)
        return Float32Model(*parts, self.input_names, self.target_name, self.encoding)

    def batch(self, inputs: np.ndarray) -> Batch:
        batch = Batch(self._program, inputs, np.float32)
        if not self._line:
            return batch
        builder = GraphBuilder(REAL)
        return Batch(scaled(builder.graph(builder.input(0)), *self._line), batch.outputs())

    @classmethod
    def from_saved(cls, saved: ModelData) -> "Float32Model":
        graph = saved.graph()
        parts = (graph, None) if saved.float32_nodes == len(saved.nodes) else _split(graph)
        model = cls(*parts, saved.inputs, saved.target, saved.fields["encoding"])
        is_whole = len(graph.words) - 1 == len(saved.nodes) and np.array_equal(model.graph.words, graph.words)
        if not is_whole or model.saved_fields()["float32_nodes"] != saved.float32_nodes:
            raise damaged("its nodes in float64 are no line through those in float32")
        return model

    def saved_fields(self) -> dict[str, Any]:
        return super().saved_fields() | {"float32_nodes": len(self._program.words) - 1}


def _split(graph: Graph) -> tuple[Graph, Line | None]:
    """Undoes `scaled`: the program and its line. The parts of any other graph do not make it up again."""
    words, arguments, (root,) = graph
    intercept, product, _ = arguments[root]
    slope, program, _ = arguments[product]
    if not (program and is_constant(words[slope]) and is_constant(words[intercept])):
        return graph, None
    return rooted(words, arguments, program), (value_of(words[slope]), value_of(words[intercept]))
