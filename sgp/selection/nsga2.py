"""For code that does not yet import NSGA-II from `methods`."""

from sgp.selection.methods.nsga2 import Nsga2

__all__ = ["Nsga2"]
