"""A fit on a table whose only limit is time gets an island for each core."""

import multiprocessing
import threading
from dataclasses import replace

from islands.clusters.cores import granted_cores
from islands.memory import granted_memory
from islands.settings import Archipelago
from islands.setup import SetupSettings

_LEAST_SECONDS = 1.0  # no further process would have started by then
_BYTES_FOR_EACH_PROCESS = 500e6


def free_cores() -> int:
    """Returns the cores that a fit may take unasked. In a pool's process or thread, others have the rest."""
    is_main = multiprocessing.current_process().name == "MainProcess"
    if not is_main or threading.current_thread() is not threading.main_thread():
        return 1
    return max(1, min(granted_cores(), int(granted_memory() // _BYTES_FOR_EACH_PROCESS)))


def on_all_cores(settings: SetupSettings, cores: int) -> SetupSettings:
    """Returns the settings with a free-running island for each core, unless that would overrule the user.

    It would if they have chosen anything of the islands, or a budget that repeats to the bit on any machine.
    """
    budget = settings.budget
    is_timed = (budget.seconds or 0) > _LEAST_SECONDS and budget.generations is None and budget.evaluations is None
    if cores < 2 or not is_timed or settings.islands.model_fields_set or not _is_fitted_search(settings):
        return settings
    return replace(settings, islands=Archipelago(count=cores, lag="free", stop="any"))


def can_start_alone(settings: SetupSettings) -> bool:
    """Whether the run's first island may begin, and even end the run, before the other islands' processes are ready."""
    islands = settings.islands
    return islands.runs_free and islands.stop == "any" and bool(settings.budget.seconds) and _is_fitted_search(settings)


def _is_fitted_search(settings: SetupSettings) -> bool:
    are_fitted = all(getattr(engine, "preset", None) == "fitted" for engine in settings.engines)
    return are_fitted and settings.problem.suits_the_fitted_search and not settings.problem.may_be_costly
