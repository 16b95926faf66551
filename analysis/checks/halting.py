"""On the T7 machine the share of programs that halt falls with length, and those that halt run little of their code."""

import functools
import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from pydantic import Field, model_validator

from analysis.checks.support.check import Check, Control
from analysis.checks.support.samples import RunSample
from analysis.experiments import Grid
from analysis.figures import plain_ticks
from analysis.statistics.estimates import Estimate, mean
from analysis.statistics.success import wilson
from analysis.verdicts import Finding, approximate, direction
from sgp.core.settings import Natural
from sgp.engines.t7.census import census
from sgp.engines.t7.code import MAX_LENGTH, OPCODES
from sgp.engines.t7.machine import HALTED_AT_ONCE, OUTCOMES, UNDECIDED
from sgp.errors import InputError
from sgp.randomness import stream

_SLOPE, _SLOPE_TOLERANCE, _SHARE_TOLERANCE = -0.5, 0.1, 0.05
_JUMPS = 3 / 14  # the share of steps that jump: JUMP, and BVS half of the time
_IDEAL = math.sqrt(math.pi / (2 * _JUMPS * (2 - _JUMPS)))  # over √length, if every jump's target were uniform
_WITHOUT_JUMPS = tuple(name for name in OPCODES if name not in ("BVS", "JUMP"))
_CONTROL_PROGRAMS = 10_000
_MOST_INSTRUCTIONS = 10**11  # about 20 minutes


class HaltingCounts(NamedTuple):
    """How the random programs of one length ended."""

    length: int
    outcomes: list[int]
    at_once: Estimate  # the share that halts with no instruction repeated
    halting: Estimate  # the share that is known to halt; its upper limit counts the undecided too
    coverage: Estimate  # the share of its code that a halting program runs
    steps: Estimate  # of a halting program


class Halting(Check):
    prediction = (
        "The share of random programs of length L that halt with no instruction repeated is proportional to 1/√L. "
        "The share that halt at all falls with L, and so does the share of their code that they run."
    )

    lengths: list[Annotated[int, Field(ge=2, le=MAX_LENGTH)]] = Field([64, 256, 1024, 4096], max_length=40)
    """The instructions in a program."""
    programs: int = Field(50_000, ge=100, le=10_000_000)
    """Random programs of each length."""
    steps: int = Field(100_000, ge=1, le=1_000_000_000)
    """A program that has neither halted nor repeated a state after so many steps is undecided."""
    seed: Natural = 0
    """The seed of the programs, and of how each starts."""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if len(set(self.lengths)) < 2:
            raise InputError("this check compares lengths, so it needs two or more: lengths=[64,4096]")
        if self.steps < max(self.lengths):
            raise InputError(f"steps={self.steps} cannot take a program to its end; it needs the greatest of lengths")
        if self.programs * sum(self.lengths) > _MOST_INSTRUCTIONS:
            raise InputError(f"programs times the sum of lengths may be {_MOST_INSTRUCTIONS:,} at most")
        return self

    def grids(self) -> list[Grid]:
        return []

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return _findings(self._counts_by_length(self.programs))

    def controls(self) -> list[Control]:
        def without_jumps(_: list[RunSample]) -> list[Finding]:
            return _findings(self._counts_by_length(min(self.programs, _CONTROL_PROGRAMS), _WITHOUT_JUMPS))

        return [Control("the machine has no jumps", without_jumps)]

    def notes(self, samples: list[RunSample]) -> list[str]:
        by_length = self._counts_by_length(self.programs)
        halting, steps = (_slope(by_length, name).value for name in ("halting", "steps"))
        return [
            *map(_described, by_length),
            f"The share that halts at all goes as L^{halting:.2f}, and the steps of those that do as L^{steps:.2f}.",
        ]

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        by_length = self._counts_by_length(self.programs)
        lengths = np.array([each.length for each in by_length])
        shares, code = figure.subplots(1, 2)
        shares.plot(lengths, [each.halting.value for each in by_length], "o-", label="halt")
        shares.plot(lengths, [each.at_once.value for each in by_length], "o", label="halt with no repeat")
        shares.plot(lengths, _IDEAL / np.sqrt(lengths), "C1--", label=f"{_IDEAL:.2f} / √length")
        code.plot(lengths, [each.coverage.value for each in by_length], "o-")
        for axes, name in ((shares, "share of programs"), (code, "share of its code that a halting program runs")):
            axes.set(xlabel="length", ylabel=name, xscale="log", yscale="log")
            axes.set_xticks(lengths[:: -(-len(lengths) // 6)])
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.xaxis.set_minor_locator(NullLocator())
            plain_ticks(axes.yaxis)
        shares.legend()

    def _counts_by_length(self, programs: int, instructions: Sequence[str] = tuple(OPCODES)) -> list[HaltingCounts]:
        lengths = sorted(set(self.lengths))
        return [_halting_counts(length, programs, self.steps, self.seed, instructions) for length in lengths]


@functools.lru_cache(100)
def _halting_counts(length: int, programs: int, steps: int, seed: int, instructions: Sequence[str]) -> HaltingCounts:
    runs = census(programs, length, steps, stream(seed, "halting", length), instructions)
    outcomes, halted = np.bincount(runs.outcomes, minlength=len(OUTCOMES)).tolist(), int(runs.halted.sum())
    halting = wilson(halted, programs)._replace(high=wilson(halted + outcomes[UNDECIDED], programs).high)
    means = (mean(each[runs.halted]) if halted else Estimate(math.nan) for each in (runs.visited / length, runs.steps))
    return HaltingCounts(length, outcomes, wilson(outcomes[HALTED_AT_ONCE], programs), halting, *means)


def _findings(by_length: list[HaltingCounts]) -> list[Finding]:
    first, last = by_length[0], by_length[-1]
    span = f"from length {first.length:,} to {last.length:,}"
    changes = {
        "the share that halts": _change(first.halting, last.halting),
        "the share of its code that a halting program runs": _change(first.coverage, last.coverage),
    }
    exponent = _slope(by_length, "at_once")
    return [
        approximate(f"exponent of the share that halts with no repeat, {span}", _SLOPE, exponent, _SLOPE_TOLERANCE),
        *(
            direction(f"change in {name}, {span}", "below", change, _SHARE_TOLERANCE)
            for name, change in changes.items()
        ),
    ]


def _change(before: Estimate, after: Estimate) -> Estimate:
    return _combined(np.array([-1.0, 1.0]), np.array([before, after]))


def _slope(by_length: list[HaltingCounts], name: str) -> Estimate:
    """Returns the slope of the least-squares line through the logarithms, or NaN if any estimate is 0."""
    estimates = np.array([getattr(each, name) for each in by_length])
    logs = np.log([each.length for each in by_length])
    if not (estimates[:, 0] > 0).all():
        return Estimate(math.nan)
    centred = logs - logs.mean()
    return _combined(centred / (centred @ centred), np.log(np.where(estimates > 0, estimates, math.nan)))


def _combined(weights: np.ndarray, estimates: np.ndarray) -> Estimate:
    """A weighted sum of independent estimates. Their margins on each side add as squares."""
    terms = weights[:, None] * estimates
    value, margins = float(terms[:, 0].sum()), terms[:, 1:] - terms[:, :1]
    return Estimate(value, value - math.hypot(*margins.min(axis=1)), value + math.hypot(*margins.max(axis=1)))


def _described(programs: HaltingCounts) -> str:
    counts = ", ".join(f"{count:,} {outcome}" for count, outcome in zip(programs.outcomes, OUTCOMES, strict=True))
    runs = f" One that halts takes {programs.steps.value:,.0f} steps in {programs.coverage.value:.1%} of its code."
    return f"Length {programs.length:,}: {counts}.{runs * (programs.halting.value > 0)}"
