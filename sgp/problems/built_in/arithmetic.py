"""Registers the arithmetic circuits."""

from sgp.problems.catalogue import PROBLEMS
from sgp.problems.circuits import Adder, Multiplier

PROBLEMS.register("adder")(Adder)
PROBLEMS.register("multiplier")(Multiplier)
