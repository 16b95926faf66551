"""Digests of the data that users' objects hold, which are the same in every process and on every machine."""

import array
import datetime
import enum
import functools
import gc
import hashlib
import numbers
import os
import re
import types
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

import numpy as np

from sgp.core.name_clashes import OUR_PACKAGES
from sgp.plugins.instances import attributes_of
from sgp.plugins.static_analysis import ModuleAnalysis
from sgp.plugins.trees import Tree

_DIGITS = 9  # of a float. Its last bits depend on the CPU, if a library has computed it.
_BITS = 28  # about as many
_LARGEST_EXACT = 2.0**42  # whole numbers up to this count in full
_CHUNK = 2**20
_MOST_NAMED_KEYS = 100
_LIBRARY_DEPTH = 3
_ARRAY_LIBRARIES = ("pandas", "pyarrow", "polars", "torch", "jaxlib")
_PATH_OR_ADDRESS = re.compile(r"""(?<![^\s=:'"])/+[\w.][^\s'"]*|0x[0-9a-f]{6,}""")
_PRINTED = (numbers.Number, datetime.date, datetime.time, datetime.timedelta, enum.Enum, range, np.generic)
_CACHED_FUNCTION = type(functools.cache(len))


class DataDigester:
    """Digests users' objects. Those that hold no data, such as connections, generators and loggers, count alike."""

    def __init__(self, modules: Collection[str], analysis: ModuleAnalysis, is_exact: bool) -> None:
        """`modules` are the user's: their classes and functions are looked into. Unless exact, floats are rounded."""
        self._modules, self._analysis, self._is_exact = modules, analysis, is_exact
        self._known: dict[tuple[int, int], tuple[Any, str]] = {}  # the object is kept so that its id is not reused

    def of(self, roots: dict[str, Any]) -> dict[str, str]:
        """Returns a digest for each variable and attribute, so that one that does not repeat can be left out alone."""
        seen: set[int] = set()
        return dict(pair for name, root in roots.items() for pair in self._by_name(name, root, False, seen))

    def digest(self, value: Any) -> str:
        """Returns a text that changes with the data in the value."""
        kind = type(value)
        if kind is int or (kind is str and "/" not in value and "0x" not in value):  # the most common, quickly
            return repr(value)
        if kind is tuple and not self._may_come_from_a_set(value):  # such as each row of a query
            return f"({','.join(map(self.digest, value))})"
        if kind is float or isinstance(value, float | np.floating):
            is_whole = float(value).is_integer() and abs(value) <= _LARGEST_EXACT
            return str(int(value)) if is_whole else f"{value:.{17 if self._is_exact else _DIGITS}g}"
        if isinstance(value, str | os.PathLike):
            return repr(_PATH_OR_ADDRESS.sub("", os.fsdecode(value)))
        if value is None or isinstance(value, _PRINTED):
            return str(value)
        key = id(value), len(value) if isinstance(value, list | dict | set) else 0
        if key not in self._known:
            self._known[key] = value, "cycle"
            hashed = hashlib.sha256()
            for part in self._parts(value):
                hashed.update(f"{part},".encode(errors="replace") if isinstance(part, str) else part)
            self._known[key] = value, hashed.hexdigest()
        return self._known[key][1]

    def _by_name(self, place: str, value: Any, is_incidental: bool, seen: set[int]) -> Iterator[tuple[str, str]]:
        with suppress(Exception):  # whatever cannot be looked into, such as a closed archive, holds no data for us
            if (members := self._members(value)) is None:
                # A table is seldom incidental for being made near a clock, unless the clock has seeded it.
                if not is_incidental or (_is_table(value) and not self._analysis.has_incidental_seed):
                    yield place, self.digest(value)
            elif id(value) not in seen:
                seen.add(id(value))
                for name in sorted(members.keys() - self._analysis.arbitrary):
                    is_member_incidental = is_incidental or name in self._analysis.incidental
                    yield from self._by_name(f"{place}.{name}", members[name], is_member_incidental, seen)

    def _members(self, value: Any) -> dict[str, Any] | None:
        """Returns the parts of an object by name, or None if they have no names."""
        if isinstance(value, Mapping) and "PATH" in value:  # the environment, or a copy of it
            return {}
        if type(value) is dict and len(value) <= _MOST_NAMED_KEYS and all(type(key) is str for key in value):
            return value
        if isinstance(value, types.ModuleType):
            names = self._analysis.names if value.__name__ in self._modules else ()
            return {name: member for name, member in vars(value).items() if name in names and name[:2] != "__"}
        if isinstance(value, functools.partial):
            return {"function": value.func, "arguments": value.args, **value.keywords}
        if isinstance(value, _CACHED_FUNCTION) and self._is_users(value):
            held = [part for part in gc.get_referents(value) if part is not vars(value) and not callable(part)]
            return {"function": value.__wrapped__, "cache": held}
        if isinstance(value, types.MethodType):
            return {"self": value.__self__}
        if isinstance(value, types.FunctionType):
            cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
            found = {name: cell.cell_contents for name, cell in cells} | {"defaults": value.__defaults__}
            return found | (value.__kwdefaults__ or {}) | vars(value) if self._is_users(value) else {}
        if isinstance(value, type):
            own = vars(value) if self._is_users(value) else {}
            return {name: member for name, member in own.items() if name[:2] != "__" or name.endswith("init__")}
        is_plain = self._is_users(type(value)) or type(value).__name__ in ("SimpleNamespace", "Namespace")
        if is_plain and not isinstance(value, (Sequence, Mapping, Set, np.ndarray, *_PRINTED)):
            return attributes_of(value)
        return None

    def _parts(self, value: Any) -> Iterator[str | bytes]:
        library = type(value).__module__.partition(".")[0]
        if isinstance(value, np.ndarray):
            yield from self._array_parts(value)
        elif isinstance(value, bytes | bytearray):
            yield bytes(value)
        elif (members := self._members(value)) is not None:
            names = sorted(members.keys() - self._analysis.incidental - self._analysis.arbitrary)
            yield from (f"{name}={self.digest(members[name])}" for name in names)
        elif library == "pandas" and hasattr(value, "iloc"):
            columns = value.items() if value.ndim == 2 else [("", value)]
            yield self.digest(value.index)
            yield from sorted(f"{name}={self.digest(np.asarray(column))}" for name, column in columns)
        elif isinstance(value, array.array) or (library in _ARRAY_LIBRARIES and hasattr(value, "__array__")):
            yield self.digest(np.asarray(value))
        elif isinstance(value, Mapping):  # its order may be that of a set
            yield from sorted(f"{self.digest(key)}={self.digest(member)}" for key, member in value.items())
        elif isinstance(value, Set) or (isinstance(value, Sequence) and self._may_come_from_a_set(value)):
            yield from sorted(map(self.digest, value))
        elif library in OUR_PACKAGES:
            yield repr(value) if isinstance(value, Tree) else ""
        elif isinstance(value, Sequence):
            yield from map(self.digest, value)
        elif isinstance(value, re.Pattern):
            yield self.digest(value.pattern)
        else:
            yield from map(self.digest, _arrays_in(value, _LIBRARY_DEPTH))

    def _array_parts(self, values: np.ndarray) -> Iterator[str | bytes]:
        yield str(values.shape)
        if values.dtype.names:
            yield from (self.digest(values[name]) for name in values.dtype.names)
        elif values.dtype.kind in "OUT":
            yield self.digest(values.ravel().tolist())
        elif values.dtype.kind == "c":
            yield from map(self.digest, (values.real, values.imag))
        else:
            for start in range(0, values.size, _CHUNK):
                chunk = np.asarray(values).flat[start : start + _CHUNK]
                yield (
                    _rounded(chunk, 53 if self._is_exact else _BITS) if values.dtype.kind == "f" else chunk
                ).tobytes()

    def _may_come_from_a_set(self, values: Sequence) -> bool:
        """Whether these are distinct strings, or rows that begin with such, whose order may vary by process."""
        if not self._analysis.has_sets or type(values) not in (list, tuple) or len(values) < 2:
            return False
        keys = [value[0] if type(value) is tuple and value else value for value in values]
        return all(type(key) is str for key in keys) and len(set(keys)) == len(keys)

    def _is_users(self, value: Any) -> bool:
        return getattr(value, "__module__", None) in self._modules


def _is_table(value: Any) -> bool:
    if isinstance(value, list) and value:
        return isinstance(value[0], tuple | list)
    return bool(getattr(value, "shape", ()))


def _rounded(values: np.ndarray, bits: int) -> np.ndarray:
    values = values.astype(np.float64)
    with np.errstate(all="ignore"):
        mantissas, exponents = np.frexp(values)
        rounded = np.ldexp(np.rint(mantissas * 2.0**bits), exponents - bits)
        kept = np.where((values == np.rint(values)) & (abs(values) <= _LARGEST_EXACT), values, rounded)
        return np.where(np.isnan(values), np.nan, kept + 0.0)  # one NaN, and one zero


def _arrays_in(value: Any, depth: int) -> Iterator[Any]:
    """Yields the arrays in a library's object, such as a spline or a fitted model. Nothing else of it counts."""
    if isinstance(value, np.ndarray):
        yield value
    elif depth and not isinstance(value, type | types.ModuleType):
        members = value if isinstance(value, list | tuple) else attributes_of(value).values()
        for member in list(members):
            yield from _arrays_in(member, depth - 1)
