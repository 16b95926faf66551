"""Copies a user's function, and the user's functions that it calls, with other things behind their global names."""

import builtins
import functools
import types
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any

from sgp.plugins.code import pinned_sources
from sgp.plugins.sources import is_installed


def rebound(function: Any, of_library: Callable[[Any], Any], of_user: Callable[[types.FunctionType], Any]) -> Any:
    """Returns the copy. `of_library` replaces libraries' callables, and `of_user` wraps each user's function."""
    copies: dict[types.FunctionType, Any] = {}

    def replaced(value: Any, names: set[str], within: tuple[types.ModuleType, ...] = ()) -> Any:
        if isinstance(value, types.ModuleType) and value not in within:
            own = {name: replaced(vars(value)[name], names, (*within, value)) for name in names & vars(value).keys()}
            if all(member is vars(value)[name] for name, member in own.items()):
                return value
            module = types.ModuleType(value.__name__)
            vars(module).update(vars(value), **own)
            return module
        if isinstance(value, functools.partial):
            return functools.partial(replaced(value.func, names), *value.args, **value.keywords)
        plain = getattr(value, "py_func", value)  # Numba may have been asked to compile it
        if not _is_users(plain):
            return of_library(value) if callable(value) and isinstance(value, Hashable) else value
        if plain not in copies:
            used, scope = set(_names_in(plain.__code__)), {**vars(builtins), **plain.__globals__}
            cells = tuple(types.CellType() for _ in plain.__closure__ or ())
            copy = types.FunctionType(plain.__code__, scope, plain.__name__, plain.__defaults__, cells)
            copy.__kwdefaults__, copies[plain] = plain.__kwdefaults__, of_user(copy)
            scope.update({name: replaced(scope[name], used) for name in used & scope.keys()})
            for cell, original in zip(cells, plain.__closure__ or (), strict=True):
                cell.cell_contents = replaced(original.cell_contents, used)
        return copies[plain]

    return replaced(function, set())


def _is_users(value: Any) -> bool:
    if not isinstance(value, types.FunctionType):
        return False
    module = value.__module__ or ""
    return not is_installed(Path(value.__code__.co_filename)) or module in pinned_sources() or module.startswith("sgp.")


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)
