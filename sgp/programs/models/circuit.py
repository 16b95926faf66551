"""The model of a circuit: a Boolean program with several outputs."""

from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.programs.formula import quoted
from sgp.programs.graph import Graph
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.model_data import MODEL_KINDS, ModelData
from sgp.programs.models.multi_root import MultiRootModel
from sgp.programs.value_types import BOOLEAN


@MODEL_KINDS.register("circuit")
class CircuitModel(MultiRootModel):
    """A Boolean model that predicts a column for each output."""

    kind = "circuit"

    def __init__(self, graph: Graph, input_names: list[str], target_name: str, output_names: list[str]) -> None:
        super().__init__(BOOLEAN, graph, input_names, target_name, None, output_names)

    @classmethod
    def from_saved(cls, saved: ModelData) -> "CircuitModel":
        return cls(saved.graph(), saved.inputs, saved.target, saved.output_names)

    def saved_fields(self) -> dict[str, Any]:
        return super().saved_fields() | {"outputs": self.output_names, "roots": self.saved_roots()}

    def with_program(self, program: Program) -> "CircuitModel":
        return CircuitModel(graph_of(program), self.input_names, self.target_name, self.output_names)

    @property
    def outputs(self) -> list[Model]:
        """An ordinary model for each output."""
        return self.root_models

    @property
    def tree(self) -> np.ndarray:
        raise InputError(f"a model of {len(self.outputs)} outputs has a tree for each; see its outputs")

    @property
    def formula(self) -> str:
        return "; ".join(f"{quoted(output.target_name)} = {output.formula}" for output in self.outputs)

    def predict(self, rows: Any) -> np.ndarray:
        """Returns an array of shape (rows, outputs)."""
        return self.predict_roots(rows).T
