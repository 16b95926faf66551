"""As random programs grow, the distribution of what they compute converges, and so does that of their errors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pydantic import Field, field_validator

from analysis.checks.support import behaviour_plots
from analysis.checks.support.assumptions import NO_LIMITS, broken
from analysis.checks.support.behaviour_laws import (
    AND_OR,
    BEHAVIOURS,
    XOR,
    Instruction,
    every_instruction,
    nand_laws,
    register_law,
)
from analysis.checks.support.behaviours import GATES, BehaviourSampler
from analysis.checks.support.check import Check, Control
from analysis.checks.support.convergence import changes, converging
from analysis.checks.support.error_classes import class_names, classes_of, counts_in, errors_by_size
from analysis.checks.support.samples import RunSample
from analysis.checks.support.spaces import UNIFORM_SAMPLE
from analysis.experiments import Grid
from analysis.statistics.success import wilson
from analysis.verdicts import Finding, approximate, bound, deciding, direction, exact_share
from sgp.errors import InputError

_TOLERANCE = 0.01
_LEAST_VARYING = 0.05
_FEW_PROGRAMS = 20_000  # enough for a large change, or a share near 1
_SHORT = [5, 21]
_RUN_NODES = 8_050_000
_NAND_SIZES, _CHAIN_LENGTHS, _MACHINE_LENGTHS = [11, 13, 21, 101, 801], [1, 2, 4, 8, 16], [4, 16, 64]
_LINEAR_LENGTHS = [62, 63, 250, 1000]
_INPUTS, _REGISTERS = 3, 8  # of long linear programs
_PROBLEMS: list[dict[str, Any]] = [
    {"problem": "ant"},
    {"problem": "sextic", "problem.data_seed": 0},
    {"problem": "parity", "problem.bits": 4},
]
_FIRST_TREES = {
    **UNIFORM_SAMPLE,
    "engine.preset": "plain",
    "probes": ["individuals"],
    "seed": 7000,
}


class LimitingDistribution(Check):
    prediction = (
        "Register programs follow a Markov chain on what the registers hold, and NAND trees an exact recursion. The "
        "shares of behaviours and of errors are the same at neighbouring lengths, and change less and less each time "
        "that the length is quadrupled. Long linear programs are constants, unless their inputs are protected."
    )

    programs: int = Field(150_000, ge=100, le=1_000_000)
    """The programs that are drawn at each length."""
    length: int = Field(201, ge=23, le=62_499)
    """An odd size of trees, whose errors are compared with those of 2 more nodes and of 4 and 16 times as many."""

    @field_validator("length")
    @classmethod
    def _is_odd(cls, length: int) -> int:
        if length % 2 == 0:
            raise InputError(f"no binary tree has length={length} nodes; try length={length + 1}")
        return length

    def grids(self) -> list[Grid]:
        def grid(problem: dict[str, Any], sizes: list[int], programs: int) -> Grid:
            runs = -(-programs * sizes[-1] // _RUN_NODES)
            defaults = {**_FIRST_TREES, **problem, "engine.population": max(2, -(-programs // runs)), "repeats": runs}
            return Grid(defaults, {"engine.initial_size": [[size, size] for size in sizes]})

        parts = [(_SHORT, min(self.programs, _FEW_PROGRAMS)), (self._sizes, self.programs)]
        return [grid(problem, *part) for problem in _PROBLEMS for part in parts]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        errors, sampler = _of_trees(samples, self._sizes), self._sampler(samples)
        return [*_exact_laws(sampler), *errors, _constants(sampler, protect_inputs=False), *_protected(sampler)]

    def controls(self) -> list[Control]:
        def alternating(samples: list[RunSample]) -> list[Finding]:
            xor, sampler = (Instruction("xor", 0, 0, 1),), self._sampler(samples)
            return _convergence("m0 ← m0 XOR m1", {n: sampler.of_instructions(xor, n) for n in (16, 17, 64, 256)})

        return [
            Control("one XOR instruction, repeated, converges", alternating),
            Control("the depths of the trees converge", lambda samples: _of_trees(samples, self._sizes, "depth")),
            Control("protected inputs give constants too", lambda samples: [_constants(self._sampler(samples), True)]),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return broken(sample, NO_LIMITS | {"initialisation": (("uniform",), "favours some trees of a size")})

    def notes(self, samples: list[RunSample]) -> list[str]:
        lines = [
            "A finding on one class shows the class that decides its verdict, or else the one furthest off.",
            f"Convergence is judged from {self.length:,} to {self._sizes[-1]:,} nodes, and not proved beyond them.",
        ]
        for name, by_size in errors_by_size(samples).items():
            cuts, sizes = classes_of(*by_size.values()), [*_SHORT, self.length, *self._sizes[2:]]
            shares = np.array([counts_in(cuts, by_size[size]) / len(by_size[size]) for size in sizes])
            gaps = np.abs(shares[:-1] - shares[-1]).max(axis=1)
            found = ", ".join(f"{gap:.3f} at {size:,}" for size, gap in zip(sizes, gaps, strict=False))
            lines.append(f"{name}: the greatest difference in a share from that at {sizes[-1]:,} nodes is {found}.")
        return lines

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        sampler = self._sampler(samples)
        chain, trees, linear, *others = behaviour_plots.frame(figure)
        behaviour_plots.draw_chain(chain, sampler, _CHAIN_LENGTHS)
        behaviour_plots.draw_nand_trees(trees, sampler, _NAND_SIZES)
        behaviour_plots.draw_constants(
            linear, _fewer(sampler), _INPUTS, _REGISTERS, [*_MACHINE_LENGTHS, *_LINEAR_LENGTHS[2:]]
        )
        for axes, (name, by_size) in zip(others, errors_by_size(samples).items(), strict=False):
            behaviour_plots.draw_errors(axes, name, by_size)
        for axes in others:
            axes.set_visible(axes.has_data())

    @property
    def _sizes(self) -> list[int]:
        return [self.length, self.length + 2, 4 * self.length + 1, 16 * self.length + 5]

    def _sampler(self, samples: list[RunSample]) -> BehaviourSampler:
        return BehaviourSampler(self.programs, int(samples[0].runs["seed"].min()))


def _exact_laws(sampler: BehaviourSampler) -> list[Finding]:
    cases = [
        (
            f"AND and OR on two bits, length {length}",
            register_law(AND_OR, length),
            sampler.of_instructions(AND_OR, length),
        )
        for length in _CHAIN_LENGTHS
    ]
    for is_protected, inputs in enumerate(["unprotected", "protected"]):
        for length in _MACHINE_LENGTHS:
            law = register_law(every_instruction(GATES, bool(is_protected)), length)
            counts = sampler.of_linear_programs(2, 2, bool(is_protected), length)
            cases.append((f"{length} instructions on two registers, {inputs}", law, counts))
    laws = nand_laws(_NAND_SIZES[-1])
    cases += [(f"NAND trees of size {size}", laws[size], sampler.of_nand_trees(size)) for size in _NAND_SIZES]
    among = sum(int(np.count_nonzero(law)) for _, law, _ in cases)

    def share(name: str, law: np.ndarray, counts: np.ndarray, table: int) -> Finding:
        quantity = f"{name}: share of truth table {table:04b}"
        return exact_share(quantity, float(law[table]), int(counts[table]), sampler.programs, _TOLERANCE, among)

    return [
        *(deciding(share(*case, table) for table in range(BEHAVIOURS)) for case in cases),
        share(*cases[-1], XOR),
    ]


def _of_trees(samples: list[RunSample], sizes: Sequence[int], column: str = "error") -> list[Finding]:
    findings = []
    for name, by_size in errors_by_size(samples, column).items():
        if missing := set(sizes) - set(by_size):
            raise InputError(
                f"this check needs trees of {min(missing)} nodes; see engine.initial_size and engine.max_size"
            )
        cuts = classes_of(*(by_size[size] for size in sizes))
        findings += _convergence(name, {size: counts_in(cuts, by_size[size]) for size in sizes}, class_names(cuts))
    return findings


def _convergence(name: str, counts: dict[int, np.ndarray], classes: Sequence[str] = ()) -> list[Finding]:
    """`counts` is by length: the first, its neighbour, and about 4 and 16 times the first.

    The neighbour exposes shares that alternate. Classes without names are truth tables.
    """
    first, neighbour, *longer = counts
    tables = len(counts[first])
    classes = classes or [f"truth table {table:0{int(math.log2(tables))}b}" for table in range(tables)]
    to_neighbour = deciding(
        approximate(f"{name}, from length {first} to {neighbour}: change in the share of {kind}", 0, change, _TOLERANCE)
        for kind, change in zip(classes, changes(counts[first], counts[neighbour]), strict=True)
    )
    return [to_neighbour, converging(name, {length: counts[length] for length in (first, *longer)}, _TOLERANCE)]


def _fewer(sampler: BehaviourSampler) -> BehaviourSampler:
    return sampler._replace(programs=min(sampler.programs, _FEW_PROGRAMS))


def _constants(sampler: BehaviourSampler, protect_inputs: bool) -> Finding:
    sampler = _fewer(sampler)
    counts = sampler.of_linear_programs(_INPUTS, _REGISTERS, protect_inputs, _LINEAR_LENGTHS[-1])
    name = (
        f"{_LINEAR_LENGTHS[-1]:,} instructions, {'protected' if protect_inputs else 'unprotected'}: share of constants"
    )
    return bound(name, "above", 1, wilson(int(counts[0] + counts[-1]), sampler.programs), _TOLERANCE)


def _protected(sampler: BehaviourSampler) -> list[Finding]:
    counts = {length: sampler.of_linear_programs(_INPUTS, _REGISTERS, True, length) for length in _LINEAR_LENGTHS}
    varying = wilson(int(counts[_LINEAR_LENGTHS[-1]][1:-1].sum()), sampler.programs)
    name = f"{_LINEAR_LENGTHS[-1]:,} instructions, protected: share that depends on the inputs"
    return [direction(name, "above", varying, _LEAST_VARYING), *_convergence("protected linear programs", counts)]
