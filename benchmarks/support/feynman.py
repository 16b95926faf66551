"""Twenty formulas from the Feynman Lectures on Physics, with the ranges of AI Feynman (Udrescu and Tegmark 2020)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np

from sgp.programs.model import Model
from sgp.programs.parser import names_in, parse
from sgp.programs.value_types import REAL

ROWS = 1000
NOISE = 0.01  # the standard deviation, as a share of the target's root mean square, as in SRBench
_USUAL_RANGE = (1, 5)


@dataclass(frozen=True)
class Law:
    text: str
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # where not the usual one

    @property
    def names(self) -> list[str]:
        return names_in(self.text)

    def sample(self, seed: int, noise: float) -> np.ndarray:
        """[rows, inputs and then the target]"""
        rng = np.random.default_rng([seed, crc32(self.text.encode())])
        inputs = np.column_stack([rng.uniform(*self.ranges.get(name, _USUAL_RANGE), ROWS) for name in self.names])
        target = Model(REAL, parse(self.text, REAL, self.names), self.names, "target").predict(inputs)
        spread = noise * np.sqrt(np.mean(target * target))
        return np.column_stack([inputs, target + spread * rng.standard_normal(ROWS)])


# From short to long, roughly, so that the two halves are alike.
LAWS = {
    "I.12.1": Law("mu * Nn"),
    "I.14.4": Law("k * x**2 / 2"),
    "I.18.12": Law("r * F * sin(theta)", {"theta": (0, 5)}),
    "I.47.23": Law("sqrt(gamma * pr / rho)"),
    "I.12.2": Law("q1 * q2 / (4 * pi * epsilon * r**2)"),
    "I.6.20a": Law("exp(-theta**2 / 2) / sqrt(2 * pi)", {"theta": (1, 3)}),
    "I.27.6": Law("1 / (1 / d1 + n / d2)"),
    "I.11.19": Law("x1 * y1 + x2 * y2 + x3 * y3"),
    "I.12.11": Law("q * (Ef + B * v * sin(theta))"),
    "I.44.4": Law("n * kb * T * log(V2 / V1)"),
    "I.13.4": Law("m * (v**2 + u**2 + w**2) / 2"),
    "I.13.12": Law("G * m1 * m2 * (1 / r2 - 1 / r1)"),
    "I.18.4": Law("(m1 * r1 + m2 * r2) / (m1 + m2)"),
    "I.8.14": Law("sqrt((x2 - x1)**2 + (y2 - y1)**2)"),
    "I.10.7": Law("m0 / sqrt(1 - v**2 / c**2)", {"v": (1, 2), "c": (3, 10)}),
    "I.40.1": Law("n0 * exp(-m * g * x / (kb * T))"),
    "I.37.4": Law("I1 + I2 + 2 * sqrt(I1 * I2) * cos(delta)"),
    "I.16.6": Law("(u + v) / (1 + u * v / c**2)"),
    "III.4.32": Law("1 / (exp(h * omega / (2 * pi * kb * T)) - 1)"),
    "I.9.18": Law(
        "G * m1 * m2 / ((x2 - x1)**2 + (y2 - y1)**2 + (z2 - z1)**2)",
        dict.fromkeys(["G", "m1", "m2", "x2", "y2", "z2"], (1, 2)) | dict.fromkeys(["x1", "y1", "z1"], (3, 4)),
    ),
}
HELD_OUT = frozenset(list(LAWS)[1::2])  # never looked at while choosing defaults
