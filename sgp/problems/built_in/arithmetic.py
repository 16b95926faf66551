"""Registers the arithmetic circuits."""

from sgp.problems.circuits import Adder, Multiplier
from sgp.problems.registry import PROBLEMS

PROBLEMS.register("adder")(Adder)
PROBLEMS.register("multiplier")(Multiplier)
