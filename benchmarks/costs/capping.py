"""Measures one case in a forked process, which inherits the loaded kernels and is capped in time and memory."""

import gc
import math
import multiprocessing
import os
import resource
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil
from numba.core import event

from sgp.errors import InputError

MOST_BYTES = 4 << 30
REFUSED, TOO_SLOW = "refused", "over the cap on time"
_WATCH_SECONDS = 0.1
_FORK = multiprocessing.get_context("fork")


class Cost(NamedTuple):
    phases: dict[str, float]  # CPU seconds of pieces of work that are the same at every size
    units: tuple[float, ...]  # CPU seconds of a whole command; or of an evaluation, over ever more generations
    nodes: float | None = None  # in a mean evaluation
    peak: int = 0  # resident bytes, beyond those at the start


class _Compiler(event.Listener):
    """Adds up the CPU time in which kernels are compiled or loaded."""

    def __init__(self) -> None:
        self.seconds, self._depth = 0.0, 0
        self.excused = _FORK.RawValue("d")  # from the cap of the case in hand, whose parent reads it

    def on_start(self, _: Any) -> None:
        if not self._depth:
            self.seconds, self.excused.value = self.seconds - time.thread_time(), math.inf
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds = self.excused.value = self.seconds + time.thread_time()


_compiler = _Compiler()
event.register("numba:compiler_lock", _compiler)


def clock() -> float:
    """CPU seconds, without the compiler's."""
    return time.process_time() - _compiler.seconds


def capped(case: Callable[[], Cost], seconds: float) -> Cost | str:
    """Returns the case's cost, or why it has none."""
    _compiler.seconds = _compiler.excused.value = 0.0
    receiver, sender = _FORK.Pipe(duplex=False)
    process = _FORK.Process(target=_measure, args=(case, sender))
    process.start()
    sender.close()
    try:
        # Watched from here, because under RLIMIT_CPU a process's own clock moves only in ticks.
        while not receiver.poll(_WATCH_SECONDS):
            if sum(psutil.Process(process.pid).cpu_times()[:2]) - _compiler.excused.value > seconds:
                return TOO_SLOW
        return receiver.recv()
    except EOFError:
        process.join()
        return f"died with status {process.exitcode}"
    finally:
        process.kill()
        process.join()
        receiver.close()


def _measure(case: Callable[[], Cost], sender: Connection) -> None:
    gc.freeze()  # a full collection would copy every page that it shares with its parent
    memory = psutil.Process().memory_info()
    resource.setrlimit(resource.RLIMIT_DATA, (memory.data + MOST_BYTES,) * 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        cost = case()
        sender.send(cost._replace(peak=1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory.rss))
    except InputError as error:
        sender.send(f"{REFUSED}: {error}")
    except MemoryError:
        sender.send("over the cap on memory")
    except Exception as error:
        sender.send(f"failed: {error!r:.200}")
