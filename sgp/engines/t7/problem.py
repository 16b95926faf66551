"""The T7 problem: evolve machine code that computes a function of bytes."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sgp.core.settings import Natural
from sgp.engines.t7.code import DATA_BITS, OPCODES
from sgp.engines.t7.model import MOST_INPUTS, MOST_STEPS, RunRules, T7Model
from sgp.errors import InputError
from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.programs.forest import Forest
from sgp.programs.model import Model, Program
from sgp.programs.parser import names_in, parse
from sgp.programs.value_types import REAL, T7
from sgp.randomness import stream, uniforms

_MOST_PROGRAM_STEPS = 100_000_000  # over all rows: under a second

ByteCases = tuple[np.ndarray, np.ndarray]  # bytes: inputs by row, and targets


class T7Problem(BaseProblem):
    """Scores T7 programs, whose words are instructions, by their wrong bits. Without an answer, every bit is wrong."""

    domain = T7
    capabilities = Capability.MACHINE_CODE
    target_name, error_name = "target", "wrong bits a row"
    needs_trees = False

    def __init__(self, input_names: list[str], train: ByteCases, test: ByteCases, rules: RunRules) -> None:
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
        return np.where(has_answered, np.bitwise_count(outputs ^ target), DATA_BITS).sum(axis=1) / len(target)


@PROBLEMS.register("t7")
class T7Settings(ProblemSettings):
    """Machine code with jumps, which may never halt, for a function of bytes. It needs engine=linear."""

    problem_class = T7Problem

    formula: str = "x + y"
    """The target, rounded down and taken modulo 256. Its inputs, in the order of their names, fill memory again and
    again, a byte each. The answer is the last byte."""
    rows: int = Field(100, ge=1, le=100_000)
    """Training cases. Each input is drawn from 0 to 255."""
    test_rows: int = Field(1000, ge=0, le=100_000)
    """So many more are drawn for testing, and any that are among the training cases left out."""
    steps: int = Field(1000, ge=1, le=MOST_STEPS)
    """The most instructions that a program executes on one case."""
    non_halting: Literal["penalise", "read"] = "penalise"
    """A run that has not halted by then has every bit wrong, or its memory is read as it stands."""
    data_seed: Natural | None = None
    """The seed of the cases. By default the run's, so that set-ups meet the same data."""

    @model_validator(mode="after")
    def _fits_the_machine(self) -> Self:
        if not 0 < len(names := names_in(self.formula)) <= MOST_INPUTS:
            raise InputError(f"problem.formula needs from 1 to {MOST_INPUTS} inputs on the T7, not {len(names)}")
        if self.rows * self.steps > _MOST_PROGRAM_STEPS:
            raise InputError(f"problem.rows times problem.steps may be {_MOST_PROGRAM_STEPS:,} at most")
        parse(self.formula, REAL, names)
        return self

    def engine_defaults(self) -> dict[str, Any]:
        """Crossover moves whole instructions, so only mutation can find one whose three addresses are right."""
        return {"functions": OPCODES, "mutation_rate": 1.0}

    def data_seed_of(self, seed: int) -> int:
        return seed if self.data_seed is None else self.data_seed

    def build(self, source: Any, seed: int) -> T7Problem:
        names = names_in(self.formula)
        train, test = (
            (256 * uniforms(stream(seed, "bytes", part), rows * len(names))).astype(np.uint8).reshape(rows, len(names))
            for part, rows in (("train", self.rows), ("test", self.test_rows))
        )
        seen = set(map(bytes, train))
        unseen = test[np.array([bytes(row) not in seen for row in test], bool)]
        rules = RunRules(self.steps, self.non_halting == "penalise")
        return T7Problem(names, self._cases(names, train), self._cases(names, unseen), rules)

    def _cases(self, names: list[str], rows: np.ndarray) -> ByteCases:
        values = Model(REAL, parse(self.formula, REAL, names), names, "target").predict(rows.astype(np.float64))
        if not (is_exact := np.abs(values) < 2.0**53).all():
            where = ", ".join(map("{}={}".format, names, rows[is_exact.argmin()].tolist()))
            raise InputError(f"problem.formula is undefined, or too large to have an exact last byte, at {where}")
        return rows, (np.floor(values) % 256).astype(np.uint8)
