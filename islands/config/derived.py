"""Settings that are worked out from others, such as problem.rows='${problem.bits}**2'."""

import functools
from collections.abc import Callable
from datetime import datetime
from typing import Any

from islands.config.arithmetic import calculated
from islands.config.groups import GROUPS, SWEEPABLE, kind_of, shape_of, shapes
from islands.config.interpolation import interpolated, split_interpolations
from islands.config.overrides import check_key
from islands.setup import SetupSettings
from sgp.errors import InputError

Flat = dict[str, Any]  # values by their dotted keys
_MOST_ROUNDS = 3


def is_derived(value: Any) -> bool:
    """Whether a value has a `${...}` anywhere in it."""
    if isinstance(value, str):
        return "${" in value
    if isinstance(value, list | dict):
        return any(map(is_derived, value.values() if isinstance(value, dict) else value))
    return False


def with_derived_values(given: Flat, build: Callable[[Flat], SetupSettings], now: datetime) -> Flat:
    """Returns the given settings, with every interpolation resolved from the values that the run will have.

    A default can depend on other settings, even on derived ones. So defaults are read from the set-up that `build`
    makes, first without the derived settings and then with them, until the values agree.
    """
    first = _Derivation(given, functools.cache(lambda: _first_defaults(given, build)), now)
    values = first.values()
    if not first.has_read_defaults:
        return values
    for _ in range(_MOST_ROUNDS):
        defaults = _declared_defaults(given) | _values_in(build(values))
        earlier, values = values, _Derivation(given, defaults.copy, now).values()
        if not (changed := [key for key in values if repr(values[key]) != repr(earlier[key])]):
            return values
    raise InputError(f"{changed[0]} is derived from a default that depends on it; give that setting a value")


def _first_defaults(given: Flat, build: Callable[[Flat], SetupSettings]) -> Flat:
    declared = _declared_defaults(given)
    try:
        return declared | _values_in(build({key: value for key, value in given.items() if not is_derived(value)}))
    except InputError:  # the set-up needs one of its derived settings
        suggested = kind_of("problem", given).model_construct().engine_defaults()
        return declared | {f"engine.{field}": suggested[field] for field in suggested if f"engine.{field}" in declared}


def _declared_defaults(given: Flat) -> Flat:
    return {
        f"{group}.{name}".lstrip("."): None if field.is_required() else field.get_default(call_default_factory=True)
        for group in [*GROUPS, ""]
        for name, field in kind_of(group, given).model_fields.items()
    }


def _values_in(settings: SetupSettings) -> Flat:
    groups = {group: getattr(settings, group).model_dump(mode="json") for group in SWEEPABLE}
    return {f"{group}.{field}": value for group in groups for field, value in groups[group].items()}


class _Derivation:
    """Works out the derived settings of one set-up. A setting that is not given, and is null by default, is absent."""

    def __init__(self, given: Flat, defaults: Callable[[], Flat], now: datetime) -> None:
        self._given, self._find_defaults, self._now = given, defaults, now
        self._known = {key: value for key, value in given.items() if not is_derived(value)}
        self._waiting: list[str] = []
        self.has_read_defaults = False

    def values(self) -> Flat:
        return {key: self._value_of(key) for key in self._given}

    @functools.cached_property
    def _defaults(self) -> Flat:
        self.has_read_defaults = True
        return {key: value for key, value in self._find_defaults().items() if value is not None}

    def _value_of(self, key: str) -> Any:
        if key not in self._known:
            if key in self._waiting:
                raise InputError(f"{key} is derived from itself: {' -> '.join([*self._waiting, key])}")
            self._waiting.append(key)
            self._known[key] = self._resolved(key, self._given[key], self._takes_text(key))
            self._waiting.pop()
        return self._known[key]

    def _takes_text(self, key: str) -> bool:
        group, _, name = key.rpartition(".")
        field = kind_of(group, self._given).model_fields.get(name) if key not in shapes() else None
        return (shape_of(field.annotation) if field else shapes().get(key)) in ("text", "texts")

    def _resolved(self, key: str, value: Any, is_text: bool) -> Any:
        if not is_derived(value):
            return value
        if isinstance(value, list):
            return [self._resolved(key, item, is_text) for item in value]
        if isinstance(value, dict):
            return {
                name: self._resolved(key, item, key != "islands.engines" or self._takes_text(f"engine.{name}"))
                for name, item in value.items()
            }
        parts: list[Any] = split_interpolations(value)
        try:
            parts[1::2] = [self._interpolated(key, part) for part in parts[1::2]]
            if parts[::2] == ["", ""]:
                return parts[1]
            if is_text:
                return "".join(map(str, parts))
            return calculated("".join(f"({part})" if at % 2 else part for at, part in enumerate(parts)))
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"cannot work out {key}={' '.join(value.split())[:80]}: {error}") from None

    def _interpolated(self, key: str, interpolation: str) -> Any:
        name = interpolation[2:-1].strip()
        if name in self._given or (name in shapes() and name in self._defaults):  # OmegaConf takes a millisecond
            return self._look_up(name)
        if name in shapes():
            raise InputError(f"${{{name}}} has no value here; give {name} one")
        if name.replace(".", "").replace("_", "").isalpha() and not name.startswith("."):
            check_key(name, self._defaults)
        keys = [*self._given, *self._defaults]
        return interpolated(interpolation, key.rpartition(".")[0], keys, self._look_up, self._now)

    def _look_up(self, key: str) -> Any:
        if key == "seed":
            raise InputError("no setting can be derived from the seed, since the runs of a set-up share their settings")
        return self._value_of(key) if key in self._given else self._defaults[key]
