"""The model of a PADO graph (Teller and Veloso)."""

from typing import Any

import numpy as np

from sgp.engines.graphs.pado_machine import ACTIONS, APPLY, NONE, PUSH, READ, STOP, TESTS, WIDTH, WRITE, PadoMachine
from sgp.engines.graphs.settings import MOST_CELLS, MOST_VISITS
from sgp.errors import InputError
from sgp.problems.built_in.ant import trail
from sgp.programs.ant import Trail
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.graph_building import expanded
from sgp.programs.interpreter import Batch
from sgp.programs.model import Model, Program
from sgp.programs.model_data import MODEL_KINDS, ModelData, damaged, graph_of_nodes, is_index
from sgp.programs.primitives import primitive, primitive_at
from sgp.programs.value_types import ANT
from sgp.programs.words import index_of, is_constant, value_of

_CONDITIONS = {"positive": "top > 0", "food": "food is ahead"}


@MODEL_KINDS.register("pado")
class PadoModel(Model):
    """A PADO graph and its machine. `graph` makes the prediction from the machine's answer, which is its only input."""

    kind = "pado"
    why_no_export = "this model is a program with jumps, which has no export; the table models lists it"

    def __init__(self, machine: PadoMachine, nodes: np.ndarray, link: Program, *names: Any) -> None:
        super().__init__(machine.domain, link, *names)
        self.machine, self.nodes = machine, nodes.reshape(-1, WIDTH)
        self.size = len(self.nodes)

    @classmethod
    def from_saved(cls, saved: ModelData) -> "PadoModel":
        own, domain = saved.fields["pado"], saved.domain
        machine = PadoMachine(domain, own["visits"], own["memory"], own["steps"])
        limits = (machine.visits - 1, MOST_VISITS), (machine.memory - 1, MOST_CELLS), (machine.steps, MOST_VISITS)
        _check(own["nodes"] and all(is_index(*pair) for pair in limits))
        nodes = [_words(node, len(own["nodes"]), machine, len(saved.inputs)) for node in own["nodes"]]
        link = graph_of_nodes(saved.fields["nodes"], domain, 1)
        return cls(machine, np.array(nodes), link, saved.inputs, saved.target, saved.fields["encoding"])

    def with_program(self, program: Program) -> Model:
        raise InputError("a PADO graph is no expression, and cannot be given one")

    @property
    def tree(self) -> np.ndarray:
        raise InputError("a PADO graph may loop, so it has no tree")

    @property
    def formula(self) -> str:
        """A listing with a line for each node."""
        lines = [f"{number}: {self._line(*node)}" for number, node in enumerate(self.nodes.tolist())]
        if self.domain != ANT:
            lines.append(f"after at most {self.machine.visits} visits: {formula(expanded(self.graph), ['answer'])}")
        return "\n".join(lines)

    @property
    def used_inputs(self) -> list[int]:
        pushed = [operand for action, operand, *_ in self.nodes.tolist() if action == PUSH]
        return sorted({index_of(word) for word in pushed if not is_constant(word)})

    def batch(self, inputs: np.ndarray) -> Batch:
        return Batch(self.graph, self.machine.answers(Forest.of([self.nodes.ravel()]), inputs))

    def pellets(self) -> int:
        """What an ant eats on the Santa Fe trail, with the steps that it had in the search."""
        if self.domain != ANT:
            raise InputError("this model steers no ant; call its predict")
        return int(self.machine.eaten(Forest.of([self.nodes.ravel()]), Trail(trail()))[0])

    def _line(self, action: int, operand: int, test: int, yes: int, no: int) -> str:
        text = ACTIONS[action]
        if action == PUSH:
            text += f" {formula(np.array([operand]), self.input_names)}"
        elif action in (APPLY, READ, WRITE):
            text += f" {primitive_at(operand).name if action == APPLY else operand}"
        if action == STOP:
            return text
        condition = _CONDITIONS.get(TESTS[test]) if yes != no else None
        return f"{text}; go to {yes}" + f" if {condition}, else {no}" * bool(condition)

    def saved_fields(self) -> dict[str, Any]:
        nodes = [
            [ACTIONS[action], _saved_operand(action, operand), TESTS[test], yes, no]
            for action, operand, test, yes, no in self.nodes.tolist()
        ]
        own = {"visits": self.machine.visits, "memory": self.machine.memory, "steps": self.machine.steps}
        return super().saved_fields() | {"pado": {**own, "nodes": nodes}}


def _saved_operand(action: int, operand: int) -> Any:
    if action == PUSH:
        return value_of(operand) if is_constant(operand) else {"input": index_of(operand)}
    return primitive_at(operand).name if action == APPLY else operand


def _words(node: list[Any], nodes: int, machine: PadoMachine, inputs: int) -> list[int]:
    """Checks a saved node, since the interpreter takes a graph on trust, and returns its words."""
    _check(len(node) == WIDTH and node[0] in ACTIONS and node[2] in TESTS)
    action, operand, test, is_ant = ACTIONS.index(node[0]), node[1], node[2], machine.domain == ANT
    _check(action <= NONE and test == "food" if is_ant else action >= NONE and test != "food")
    _check(is_index(node[3], nodes) and is_index(node[4], nodes))
    if action == PUSH:
        operand = graph_of_nodes([operand], machine.domain, inputs).words[-1]
    elif action == APPLY:
        _check(isinstance(operand, str) and "." not in operand)
        operand = primitive(machine.domain, operand).word
    else:
        _check(is_index(operand, machine.memory))
    return [action, operand, TESTS.index(test), *node[3:]]


def _check(is_sound: Any) -> None:
    if not is_sound:
        raise damaged("its nodes do not make a PADO graph")
