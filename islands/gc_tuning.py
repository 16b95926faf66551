"""Makes Python's garbage collector run less often.

By default it runs after every 700 new objects, and each pass costs more the more rows and modules are alive.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def infrequent_gc() -> Iterator[None]:
    """Raises the collector's threshold for the duration of the block."""
    before = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
