"""Scores T7 programs by the bits of a byte that they get wrong."""

import numpy as np

from sgp.engines.t7.code import DATA_BITS
from sgp.engines.t7.model import Rules, T7Model
from sgp.problems.capabilities import Capability
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.programs.model import Model, Program

_ONES = np.array([byte.bit_count() for byte in range(1 << DATA_BITS)], np.uint8)

Cases = tuple[np.ndarray, np.ndarray]  # bytes: inputs by row, and targets


class ByteFunction(Problem):
    """A program's words are its instructions. Where it gives no answer, every bit is wrong."""

    domain = "t7"  # type: ignore[assignment]  # it has no primitives
    capabilities = Capability.MACHINE_CODE
    target_name, error_name = "target", "wrong bits a row"
    needs_trees = False

    def __init__(self, input_names: list[str], train: Cases, test: Cases, rules: Rules) -> None:
        self.input_names, self._train, self._test, self._rules = input_names, train, test, rules
        self.train_rows, self.test_rows = len(train[1]), len(test[1])
        self.cost = self.train_rows * max(rules.steps, 100)

    def errors(self, programs: Forest) -> np.ndarray:
        return self._errors(programs, *self._train)

    def model(self, program: Program) -> T7Model:
        return T7Model(np.asarray(program), self.input_names, self._rules)

    def test_error(self, model: Model) -> float | None:
        assert isinstance(model, T7Model)
        return float(self._errors(Forest.of([model.code]), *self._test)[0]) if self.test_rows else None

    def _errors(self, programs: Forest, inputs: np.ndarray, target: np.ndarray) -> np.ndarray:
        outputs, has_answered = self._rules.answers(programs, inputs)
        return np.where(has_answered, _ONES[outputs ^ target], DATA_BITS).sum(axis=1) / len(target)
