"""Tells the user when a first run is slow to begin because kernels are being compiled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sgp.core.kernel_cache import is_compiling

MESSAGE = "Compiling the code that this run needs. That takes up to a minute, and later runs reuse it."
_POLL_SECONDS = 0.25
_NOTICEABLE_POLLS = 6


@contextmanager
def announcing_compilation(say: Callable[[str], None], has_begun: Callable[[], bool]) -> Iterator[None]:
    """Calls `say` once if kernels compile for a noticeable time before `has_begun` is true.

    Workers compile in other processes, so a thread watches the kernel cache that they share.
    """
    is_over = threading.Event()

    def watch() -> None:
        polls = 0
        while not is_over.wait(_POLL_SECONDS) and not has_begun():
            if (polls := polls + is_compiling()) == _NOTICEABLE_POLLS:
                return say(MESSAGE)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
