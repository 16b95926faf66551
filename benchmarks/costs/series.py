"""One subject's costs along one axis, and how they grow."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.costs.capping import Cost, capped

_NOISE_SECONDS = 0.02  # a phase that is shorter at the larger size says nothing about growth


@dataclass
class CostSeries:
    name: str
    axis: str
    reference: "CostSeries | None" = None
    costs: dict[int, Cost] = field(default_factory=dict)  # by size
    ending: tuple[int, str] | None = None  # the first size that has no cost, and why

    def measure(self, size: int, case: Callable[[], Cost], seconds: int) -> None:
        """Sizes must rise. One that would pass the cap, at the rate of growth so far, is not begun."""
        if self.ending:
            return
        if (expected := self._expected(size)) > seconds:
            self.ending = size, f"would take about {expected:.0f} s"
        elif isinstance(outcome := capped(case, seconds + 1), str):
            self.ending = size, outcome
        else:
            self.costs[size] = outcome

    def distances(self) -> dict[int, float]:
        """By size: how many times the reference's time it takes, over the generations that both made."""
        theirs = self.reference.costs if self.reference else {}
        pairs = {
            size: zip(self.costs[size].units, theirs[size].units, strict=False) for size in self.costs if size in theirs
        }
        return {size: [own / other for own, other in units][-1] for size, units in pairs.items()}

    def growth(self) -> tuple[float, str]:
        """The largest exponent of any phase between the last two sizes, and that phase."""
        return max(((exponent, phase) for phase, exponent in self._exponents().items()), default=(0.0, ""))

    def _exponents(self) -> dict[str, float]:
        if len(self.costs) < 2:
            return {}
        *_, ((small, before), (large, after)) = itertools.pairwise(self.costs.items())
        return {
            phase: math.log(seconds / before.phases[phase], large / small)
            for phase, seconds in after.phases.items()
            if seconds > _NOISE_SECONDS
        }

    def _expected(self, size: int) -> float:
        if not self.costs:
            return 0
        last = max(self.costs)
        phases = self.costs[last].phases
        return sum(phases[phase] * (size / last) ** exponent for phase, exponent in self._exponents().items())
