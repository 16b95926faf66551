"""The model of a circuit: a Boolean program with several outputs."""

from sgp.programs.graph import Graph
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.model_data import MODEL_KINDS, ModelData
from sgp.programs.models.multi_root import MultiOutputModel
from sgp.programs.value_types import BOOLEAN


@MODEL_KINDS.register("circuit")
class CircuitModel(MultiOutputModel):
    """A Boolean model that predicts a column for each output."""

    kind = "circuit"

    def __init__(self, graph: Graph, input_names: list[str], target_name: str, output_names: list[str]) -> None:
        super().__init__(BOOLEAN, graph, input_names, target_name, None, output_names)

    @classmethod
    def from_saved(cls, saved: ModelData) -> "CircuitModel":
        return cls(saved.graph(), saved.inputs, saved.target, saved.output_names)

    def with_program(self, program: Program) -> "CircuitModel":
        return CircuitModel(graph_of(program), self.input_names, self.target_name, self.output_names)

    @property
    def outputs(self) -> list[Model]:
        """An ordinary model for each output."""
        return self.root_models
