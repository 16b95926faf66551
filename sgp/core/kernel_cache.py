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
PATIENCE_SECONDS = 60.0  # with a process that may have been suspended
_POLL_SECONDS = 0.05
_DIGEST = "[0-9a-f]" * 16
_turns: list[int] = []  # those that this process has


def folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("sgp")) / "kernels"


def is_compiling() -> bool:
    """This process, or any other that shares the folder. Without a folder, every run compiles."""
    if not _is_writable():
        return True
    try:
        os.lockf(_locks(), os.F_TEST, 0)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return bool(_turns)


def cache_in_turn(compiled: Any, function: Any) -> Any:
    """Gives Numba's dispatcher or C callback for that function its cache, if the folder can be written."""
    if not _is_writable():
        return compiled
    try:
        cache, compile_alone = _Cache(function), compiled.compile
    except RuntimeError:  # Numba could make no folder for it anywhere, as on a full disk
        return compiled
    if not Path(cache.cache_path).is_relative_to(folder()):  # it fell back on a folder whose kernels go stale
        return compiled

    def compile_in_turn(*signature: Any) -> Any:
        with global_compiler_lock, cache.turn:
            return compile_alone(*signature)

    compiled._cache, compiled.compile = cache, compile_in_turn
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
    """Turns also keep two kinds of CPU from saving different code under one name."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)
        self.turn, self._byte = ExitStack(), zlib.crc32(f"{self.cache_path} {function.__qualname__}".encode())

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            os.utime(self.cache_path)
        if (found := super().load_overload(signature, context)) is not None:
            return found
        _prune()
        self.turn.enter_context(_turn_at(self._byte))
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, kernel: Any) -> None:
        with suppress(OSError):  # such as a full disk, which only costs the next process some compiling
            super().save_overload(signature, kernel)


@contextmanager
def _turn_at(byte: int) -> Iterator[None]:
    """A lock on one byte, which ends with its holder. Where it cannot be had, the kernel is compiled regardless."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while _is_refused(fcntl.LOCK_EX | fcntl.LOCK_NB, byte) and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECONDS)
    _turns.append(byte)
    try:
        yield
    finally:
        _is_refused(fcntl.LOCK_UN, _turns.pop())


def _is_refused(operation: int, byte: int) -> bool:
    """Because another process holds the byte, and not because the file system has no locks."""
    try:
        fcntl.lockf(_locks(), operation, 1, byte)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return False


@functools.cache
def _is_writable() -> bool:
    """Otherwise Numba would fail, or fall back on a folder whose kernels go stale."""
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
    return os.access(folder(), os.W_OK)


@functools.cache
def _locks() -> int:
    """It stays open, since closing a file drops all of a process's locks on it."""
    with suppress(OSError):
        return os.open(folder() / "_turns", os.O_RDWR | os.O_CREAT, 0o666)
    return os.open(os.devnull, os.O_RDONLY)


@functools.cache
def _prune() -> None:
    """Each version of a module has a folder, which has one for each installation.

    NUMBA_CACHE_DIR may name a folder that holds other things, so only Numba's files go, and then empty folders.
    """
    for installation in [*folder().glob(f"{_DIGEST}/*"), *folder().glob(f"{_DIGEST}-{_DIGEST}/*")]:
        with suppress(OSError):  # another process is pruning too, or a folder holds more
            if time.time() - installation.stat().st_mtime > KEPT_DAYS * 86_400:
                for file in [*installation.glob("*.nb[ic]"), *installation.glob("*.nb[ic].tmp.*")]:
                    file.unlink()
                installation.rmdir()
                installation.parent.rmdir()
