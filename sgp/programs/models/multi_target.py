"""The model of several numeric targets: one graph, in which their formulas share equal subexpressions."""

from collections.abc import Sequence
from typing import Any, Self

from sgp.programs.graph import Graph
from sgp.programs.graph_building import GraphBuilder
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.model_data import MODEL_KINDS, ModelData
from sgp.programs.model_units import joined_units
from sgp.programs.models.multi_root import MultiOutputModel
from sgp.programs.value_types import REAL


@MODEL_KINDS.register("targets")
class MultiTargetModel(MultiOutputModel):
    """Predicts a column for each target. `root_models` has an ordinary model for each."""

    kind = "targets"

    def __init__(self, graph: Graph, input_names: list[str], output_names: list[str], encoding: Any = None) -> None:
        super().__init__(REAL, graph, input_names, ", ".join(output_names), encoding, output_names)

    @classmethod
    def of(cls, models: Sequence[Model]) -> Self:
        """Joins models that have the same inputs, and one target each."""
        builder, roots = GraphBuilder(REAL), []
        for model in models:
            words, arguments, (root,) = model.graph
            joined = [0]  # the number that each of its nodes has in the builder
            for word, own in zip(words[1:].tolist(), arguments[1:].tolist(), strict=True):
                joined.append(builder.node(word, *(joined[node] for node in own)))
            roots.append(joined[root])
        names = [model.target_name for model in models]
        result = cls(builder.whole(roots), models[0].input_names, names, models[0].encoding)
        result.units = joined_units(units) if (units := [model.units for model in models if model.units]) else None
        return result

    @classmethod
    def from_saved(cls, saved: ModelData) -> Self:
        return cls(saved.graph(), saved.inputs, saved.output_names, saved.fields["encoding"])

    def with_program(self, program: Program) -> Self:
        return type(self)(graph_of(program), self.input_names, self.output_names, self.encoding)
