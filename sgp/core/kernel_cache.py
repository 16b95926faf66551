"""The folder of compiled kernels. Processes that share it compile each kernel once, and clear out what nobody uses."""

import fcntl
import functools
import os
import pickle
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

KEPT_DAYS = 30
_LONGEST_WAIT_SECONDS = 60.0  # for another process, which may have been suspended
_POLL_SECONDS = 0.05
_DIGEST = "[0-9a-f]" * 16
_held_locks: list[int] = []  # the bytes of the lock file that this process holds


def folder() -> Path:
    """The folder of compiled kernels: in NUMBA_CACHE_DIR if that is set, and otherwise in the user's cache."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("sgp")) / "kernels"


def is_compiling() -> bool:
    """Whether any process that shares the folder is compiling. Without a writable folder, every run compiles."""
    if not _is_writable():
        return True
    try:
        os.lockf(_lock_file(), os.F_TEST, 0)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return bool(_held_locks)


def attach_cache(compiled: Any, function: Any) -> Any:
    """Gives `compiled`, Numba's dispatcher or C callback for `function`, a disk cache if possible, and returns it."""
    if not _is_writable():
        return compiled
    try:
        cache, compile_unlocked = _Cache(function), compiled.compile
    except RuntimeError:  # Numba could make no folder for it anywhere, as on a full disk
        return compiled
    if not Path(cache.cache_path).is_relative_to(folder()):  # it fell back on a folder whose kernels go stale
        return compiled

    def compile_under_lock(*signature: Any) -> Any:
        with global_compiler_lock, cache.lock:
            return compile_unlocked(*signature)

    compiled._cache, compiled.compile = cache, compile_under_lock
    return compiled


class _CheckedFiles(IndexDataCacheFile):
    """A kernel's index and data files. Whatever is damaged counts as absent, and the next save replaces it.

    A data file has a checksum, since damaged machine code may load and then crash or miscalculate. It also names its
    kernel: Numba saves the index first, so after a failed save the index may point to another signature's file.
    """

    def save(self, key: Any, kernel: Any) -> None:
        content = dumps((numba.__version__, key, kernel))
        super().save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling damaged bytes can raise anything
            checksum, content = super().load(key)
            if checksum == zlib.crc32(content):
                version, saved_key, kernel = pickle.loads(content)
                return kernel if (version, saved_key) == (numba.__version__, key) else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}


class _Cache(FunctionCache):
    """A cache that locks a kernel while it is compiled, so that other processes wait and then load it.

    The lock also keeps two kinds of CPU from saving different code under one name.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)
        self.lock, self._byte = ExitStack(), zlib.crc32(f"{self.cache_path} {function.__qualname__}".encode())

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            os.utime(self.cache_path)
        if (found := super().load_overload(signature, context)) is not None:
            return found
        _prune()
        self.lock.enter_context(_byte_lock(self._byte))
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, kernel: Any) -> None:
        with suppress(OSError):  # such as a full disk, which only costs the next process some compiling
            super().save_overload(signature, kernel)


@contextmanager
def _byte_lock(byte: int) -> Iterator[None]:
    """Locks one byte of the lock file. If that fails or takes too long, the kernel is compiled regardless."""
    give_up_at = time.monotonic() + _LONGEST_WAIT_SECONDS
    while _is_refused(fcntl.LOCK_EX | fcntl.LOCK_NB, byte) and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECONDS)
    _held_locks.append(byte)
    try:
        yield
    finally:
        _is_refused(fcntl.LOCK_UN, _held_locks.pop())


def _is_refused(operation: int, byte: int) -> bool:
    """Tries a lock operation. True if another process holds the byte, but not if the file system has no locks."""
    try:
        fcntl.lockf(_lock_file(), operation, 1, byte)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return False


@functools.cache
def _is_writable() -> bool:
    """Whether the folder can be written. If not, Numba would fail, or fall back on one whose kernels go stale."""
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
    return os.access(folder(), os.W_OK)


@functools.cache
def _lock_file() -> int:
    """The lock file's descriptor. It stays open, since closing a file drops all of a process's locks on it."""
    with suppress(OSError):
        return os.open(folder() / "_turns", os.O_RDWR | os.O_CREAT, 0o666)
    return os.open(os.devnull, os.O_RDONLY)


@functools.cache
def _prune() -> None:
    """Deletes kernels that nobody has used for KEPT_DAYS.

    Each version of a module has a folder, which has one for each installation. NUMBA_CACHE_DIR may hold other things,
    so only Numba's files go, and then empty folders.
    """
    for installation in [*folder().glob(f"{_DIGEST}/*"), *folder().glob(f"{_DIGEST}-{_DIGEST}/*")]:
        with suppress(OSError):  # another process is pruning too, or a folder holds more
            if time.time() - installation.stat().st_mtime > KEPT_DAYS * 86_400:
                for file in [*installation.glob("*.nb[ic]"), *installation.glob("*.nb[ic].tmp.*")]:
                    file.unlink()
                installation.rmdir()
                installation.parent.rmdir()
