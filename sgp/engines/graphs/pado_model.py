"""A saved PADO graph."""

from typing import Any

import numpy as np

from sgp.engines.graphs.pado_machine import ACTIONS, APPLY, NONE, PUSH, READ, STOP, TESTS, WIDTH, WRITE, Machine
from sgp.engines.graphs.settings import MOST_CELLS, MOST_VISITS
from sgp.errors import InputError
from sgp.programs.ant import Trail
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.interpreter import Batch
from sgp.programs.model import KIND_FORMAT, Model, Program, nodes_of
from sgp.programs.primitives import primitive, primitive_at
from sgp.programs.single import expanded, rooted
from sgp.programs.words import index_of, is_constant, value_of

_CONDITIONS = {"positive": "top > 0", "food": "food is ahead"}


class PadoModel(Model):
    """Its `graph` makes the prediction from the machine's answer, which is that graph's only input."""

    def __init__(self, machine: Machine, nodes: np.ndarray, link: Program, *names: Any) -> None:
        super().__init__(machine.domain, link, *names)
        self.machine, self.nodes = machine, nodes.reshape(-1, WIDTH)
        self.size = len(self.nodes)

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "PadoModel":
        own, domain = saved["pado"], saved["domain"]
        machine = Machine(domain, own["visits"], own["memory"], own["steps"])
        limits = (machine.visits - 1, MOST_VISITS), (machine.memory - 1, MOST_CELLS), (machine.steps, MOST_VISITS)
        _check(own["nodes"] and all(_is_below(*pair) for pair in limits))
        nodes = [_words(node, len(own["nodes"]), machine, len(saved["inputs"])) for node in own["nodes"]]
        words, arguments = nodes_of(saved["nodes"], domain, 1)
        link = rooted(words, arguments, len(words) - 1)
        return cls(machine, np.array(nodes), link, saved["inputs"], saved["target"], saved["encoding"])

    def with_program(self, program: Program) -> Model:
        raise InputError("a PADO graph is no expression, and cannot be given one")

    @property
    def tree(self) -> np.ndarray:
        raise InputError("a PADO graph may loop, so it has no tree")

    @property
    def formula(self) -> str:
        """A line for each node."""
        lines = [f"{number}: {self._line(*node)}" for number, node in enumerate(self.nodes.tolist())]
        if self.domain != "ant":
            lines.append(f"after at most {self.machine.visits} visits: {formula(expanded(self.graph), ['answer'])}")
        return "\n".join(lines)

    @property
    def caption(self) -> str:
        return self.formula

    @property
    def used_inputs(self) -> list[int]:
        pushed = [operand for action, operand, *_ in self.nodes.tolist() if action == PUSH]
        return sorted({index_of(word) for word in pushed if not is_constant(word)})

    def batch(self, inputs: np.ndarray) -> Batch:
        return Batch(self.graph, self.machine.answers(Forest.of([self.nodes.ravel()]), inputs))

    def pellets(self) -> int:
        """What an ant eats on the Santa Fe trail, with the steps that it had in the search."""
        from sgp.problems.santa_fe import trail

        if self.domain != "ant":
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

    def _head(self) -> dict[str, Any]:
        nodes = [
            [ACTIONS[action], _saved_operand(action, operand), TESTS[test], yes, no]
            for action, operand, test, yes, no in self.nodes.tolist()
        ]
        own = {"visits": self.machine.visits, "memory": self.machine.memory, "steps": self.machine.steps}
        return {**super()._head(), "format": KIND_FORMAT, "pado": {**own, "nodes": nodes}}


def _saved_operand(action: int, operand: int) -> Any:
    if action == PUSH:
        return value_of(operand) if is_constant(operand) else {"input": index_of(operand)}
    return primitive_at(operand).name if action == APPLY else operand


def _words(node: list[Any], nodes: int, machine: Machine, inputs: int) -> list[int]:
    """The interpreter takes a graph on trust."""
    _check(len(node) == WIDTH and node[0] in ACTIONS and node[2] in TESTS)
    action, operand, test, is_ant = ACTIONS.index(node[0]), node[1], node[2], machine.domain == "ant"
    _check(action <= NONE and test == "food" if is_ant else action >= NONE and test != "food")
    _check(_is_below(node[3], nodes) and _is_below(node[4], nodes))
    if action == PUSH:
        _check(not isinstance(operand, list | str))
        operand = nodes_of([operand], machine.domain, inputs)[0][-1]
    elif action == APPLY:
        _check(isinstance(operand, str) and "." not in operand)
        operand = primitive(machine.domain, operand).word
    else:
        _check(_is_below(operand, machine.memory))
    return [action, operand, TESTS.index(test), *node[3:]]


def _is_below(number: Any, limit: int) -> bool:
    return type(number) is int and 0 <= number < limit


def _check(is_sound: Any) -> None:
    if not is_sound:
        raise InputError("this model is damaged: its nodes do not make a PADO graph")
