"""Every problem, by the name that users type. `PROBLEMS.find` also takes the import path of a plug-in."""

from sgp.core.registry import Registry
from sgp.problems.settings import ProblemSettings

PROBLEMS: Registry[type[ProblemSettings]] = Registry("problem")
