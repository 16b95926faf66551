"""Worker processes on this machine, without Ray. loky's, unlike the standard library's, do not rerun the script."""

import os
import threading
import time
from collections.abc import Callable
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from islands.clusters.cores import ONE_THREAD


def new_process(set_up: Callable[[], Any], clean_up: Callable[[], Any] | None = None) -> Any:
    """Returns an executor of one process, which starts with the first call. End it with `kill_workers=True`.

    The process calls `set_up` first. If this one is killed, as a notebook's kernel is, it calls `clean_up` and ends.
    """
    return ProcessPoolExecutor(1, initializer=_begin, initargs=[os.getpid(), set_up, clean_up], env=ONE_THREAD)


def _begin(parent: int, set_up: Callable[[], Any], clean_up: Callable[[], Any] | None) -> None:
    set_up()
    threading.Thread(target=_end_with, args=[parent, clean_up], daemon=True).start()


def _end_with(parent: int, clean_up: Callable[[], Any] | None) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    if clean_up:
        clean_up()
    os._exit(1)
