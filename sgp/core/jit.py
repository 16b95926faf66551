"""Numba decorators with the project's arithmetic rules and a disk cache that cannot go stale."""

import functools
import hashlib
import re
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.sigutils import normalize_signature
from numba.extending import register_jitable

from sgp.core import kernel_cache

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORTED_MODULE = re.compile(rb"^from (sgp[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Callable[..., Any]) -> Any:
    """Decorates a compiled function that Python calls. It is cached on disk."""
    with _cache_for(function):
        return kernel_cache.attach_cache(numba.njit(function, error_model="numpy", no_cfunc_wrapper=True), function)


def helper(function: Callable[..., Any]) -> Any:
    """Decorates a compiled function that only kernels call. LLVM inlines it, and it is cached as part of them."""
    return numba.njit(function, error_model="numpy", forceinline=True, no_cfunc_wrapper=True, no_cpython_wrapper=True)


def lean(function: Callable[..., Any]) -> Any:
    """Decorates a helper that allocates no array. It skips reference counting, which is slow for tuples of arrays."""
    compiled = helper(function)
    compiled.targetoptions["_nrt"] = False
    return compiled


def shared(function: Callable[..., Any]) -> Any:
    """Decorates a helper that stays a plain function for callers in Python, who may give it whole arrays."""
    return register_jitable(error_model="numpy", forceinline=True)(function)


def callback(signature: Any, template: Callable[..., Any], operation: Any, **constants: Any) -> Any:
    """Compile `template` around a helper, which it knows as the global `operation`. Kernels call its `address`.

    `constants` are further globals, each a scalar whose type sets this copy apart from the others. A closure would be
    simpler, but Numba cannot cache one that holds a compiled function.
    """
    source = operation.py_func
    function = types.FunctionType(template.__code__, {**template.__globals__, "operation": operation, **constants})
    function.__qualname__ = "_".join(
        [template.__name__, source.__name__, *(type(x).__name__ for x in constants.values())]
    )
    loop = CFunc(function, normalize_signature(signature), locals={}, options={"error_model": "numpy"})
    with _cache_for(template, source):
        kernel_cache.attach_cache(loop, function).compile()
    return loop


@contextmanager
def _cache_for(*functions: Callable[..., Any]) -> Iterator[None]:
    """Sets the cache folder for these functions.

    Numba notices edits to a function's own file only, so the folder is named after all that the file imports.
    """
    name = "-".join(source_digest(function) for function in functions)
    with global_compiler_lock:  # the setting is shared by all threads
        chosen = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(kernel_cache.folder() / name)
        try:
            yield
        finally:
            numba.config.CACHE_DIR = chosen


def source_digest(function: Callable[..., Any]) -> str:
    """A digest of the file that defines a plain function, and of all the files of sgp that it imports."""
    return _file_digest(Path(function.__code__.co_filename))


@functools.cache
def _file_digest(file: Path) -> str:
    source = file.read_bytes()
    digest = hashlib.sha256(source)
    for module, names in _IMPORTED_MODULE.findall(source):
        path = _SOURCE_ROOT.joinpath(*module.decode().split("."))
        for imported in [path, *(path / name for name in re.findall(r"\w+", names.decode()))]:
            if imported.with_suffix(".py").is_file():
                digest.update(_file_digest(imported.with_suffix(".py")).encode())
    return digest.hexdigest()[:16]
