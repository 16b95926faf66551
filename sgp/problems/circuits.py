"""Arithmetic circuits: Boolean problems with several outputs."""

from abc import abstractmethod
from typing import Any

import numpy as np
from pydantic import Field

from sgp.problems.capabilities import Capability
from sgp.problems.finite_valued import all_cases
from sgp.problems.problem import BaseProblem
from sgp.problems.settings import ProblemSettings
from sgp.problems.vector_scoring import CompiledScorer, boolean_scorer
from sgp.programs import bits
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.models.circuit import CircuitModel
from sgp.programs.roots import split_roots
from sgp.programs.value_types import BOOLEAN

_BATCH_WORDS = 1 << 20


class Circuit(BaseProblem):
    """A truth table with several outputs. Its programs have a root for each; see `sgp.programs.roots`."""

    domain, error_name, needs_trees = BOOLEAN, "wrong bits", False
    capabilities = Capability.SEVERAL_OUTPUTS

    def __init__(self, input_names: list[str], name: str, output_names: list[str], wanted: np.ndarray) -> None:
        """`wanted[outputs, cases]` is the whole truth table."""
        self.input_names, self.target_name, self.output_names = input_names, name, output_names
        self.cases, self.wanted, self.train_rows = all_cases(len(input_names)), wanted, wanted.shape[1]
        self._inputs, self._targets = bits.packed(self.cases), bits.packed(wanted).view(np.uint64)
        self._is_row, self.cost = bits.packed(np.ones(self.train_rows)).view(np.uint64), self._inputs.shape[1]

    def errors(self, programs: Forest) -> np.ndarray:
        errors, step = np.empty(len(programs)), max(1, _BATCH_WORDS // self._targets.size)
        for first in range(0, len(programs), step):
            graph = split_roots(lower(programs.take(slice(first, first + step))), len(self.output_names))
            outputs = Batch(graph, self._inputs).outputs().view(np.uint64).reshape(-1, *self._targets.shape)
            errors[first : first + step] = np.bitwise_count((outputs ^ self._targets) & self._is_row).sum(axis=(1, 2))
        return errors

    def compiled_scorer(self) -> CompiledScorer:
        return boolean_scorer(self._inputs, self.wanted)

    def model(self, program: Program) -> CircuitModel:
        graph = split_roots(graph_of(program), len(self.output_names))
        return CircuitModel(graph, self.input_names, self.target_name, self.output_names)

    def train_error(self, model: Model) -> float:
        """The number of wrong bits in the model's truth table."""
        return float(np.count_nonzero(model.predict(self.cases.T) != self.wanted.T))


class Arithmetic(ProblemSettings):
    """The settings of a circuit that computes a function of two binary numbers."""

    problem_class = Circuit

    bits: int = Field(2, ge=1, le=8)
    """The digits of each of the two numbers, a and b. Digit 0 is the least significant."""

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["and", "or", "nand", "nor"]}

    def build(self, source: Any, seed: int) -> Circuit:
        inputs = [f"{number}{digit}" for number in "ab" for digit in range(self.bits)] + self.further_inputs()
        cases, outputs = all_cases(len(inputs)).astype(np.int64), self.output_names()
        a, b = (sum(cases[first + digit] << digit for digit in range(self.bits)) for first in (0, self.bits))
        result = self.result(a, b, *cases[2 * self.bits :])
        return Circuit(inputs, self.name, outputs, (result >> np.arange(len(outputs))[:, None] & 1).astype(np.uint8))

    def further_inputs(self) -> list[str]:
        """The names of any inputs after the two numbers' digits."""
        return []

    @abstractmethod
    def output_names(self) -> list[str]:
        """The names of the result's digits, from the least significant up."""

    @abstractmethod
    def result(self, *operands: Any) -> np.ndarray:
        """The wanted number for each case, from a, b and the further inputs."""


class Adder(Arithmetic):
    """A circuit that adds two binary numbers and a carry. It has several outputs."""

    def further_inputs(self) -> list[str]:
        return ["carry_in"]

    def output_names(self) -> list[str]:
        return [*(f"s{digit}" for digit in range(self.bits)), "carry_out"]

    def result(self, *operands: Any) -> np.ndarray:
        return np.sum(operands, axis=0)


class Multiplier(Arithmetic):
    """A circuit that multiplies two binary numbers. It has several outputs."""

    def output_names(self) -> list[str]:
        return [f"p{digit}" for digit in range(2 * self.bits)]

    def result(self, *operands: Any) -> np.ndarray:
        return np.prod(operands, axis=0)
