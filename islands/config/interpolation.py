"""Finds each `${...}` in a value, and has OmegaConf resolve it on the whole config of a set-up.

OmegaConf's config holds only the keys. Each fetches its value through a resolver of ours, so one config serves a whole
sweep, and OmegaConf never takes the text of a value, such as a column's name, for an interpolation.
"""

import functools
import re
import threading
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from datetime import datetime
from typing import Any, NamedTuple

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from islands.config.groups import GROUPS
from sgp.errors import InputError

# A `${` is plain text after a backslash, if nothing closes it, or if a plain brace follows, as in LaTeX's ${\rm{x}}$.
_OPENING = re.compile(r"(?<!\\)\$\{(?![^}]*\Z|[^{}$:]*\{)")
_BRACE = re.compile(r"(?<!\\)[{}]")
_SCRATCH_KEY = "_interpolation"  # the key under which OmegaConf is given the interpolation to resolve
_lock = threading.RLock()  # threads share the configs


class _Sources(NamedTuple):
    look_up: Callable[[str], Any]
    now: datetime
    refusals: list[InputError]  # OmegaConf would reword them


_sources: ContextVar[_Sources] = ContextVar("sources")


def split_interpolations(text: str) -> list[str]:
    """Returns plain text and outermost interpolations in turn. The first and last parts are plain, or empty."""
    parts, start = [], 0
    while opening := _OPENING.search(text, start):
        depth, end = 0, len(text)
        for brace in _BRACE.finditer(text, opening.start()):
            if not (depth := depth + (1 if brace[0] == "{" else -1)):
                end = brace.end()
                break
        parts += [text[start : opening.start()].replace("\\${", "${"), text[opening.start() : end]]
        start = end
    return [*parts, text[start:].replace("\\${", "${")]


def interpolated(
    interpolation: str, group: str, keys: Iterable[str], look_up: Callable[[str], Any], now: datetime
) -> Any:
    """Resolves one `${...}` in a setting of `group`, where the config has these keys and `look_up` gives their values.

    Raises ValueError with OmegaConf's reason, or the InputError that `look_up` raised.
    """
    sources = _Sources(look_up, now, [])
    token = _sources.set(sources)
    try:
        with _lock:
            config = _config_of(frozenset(keys))
            parent = config[group] if group else config
            # Hydra's own `now` reads the clock for each pattern, and a user's Hydra program may depend on it.
            parent[_SCRATCH_KEY] = re.sub(r"(?<!\\)\$\{\s*now\s*:", "${sgp.now:", interpolation)
            value = parent[_SCRATCH_KEY]
            if isinstance(value, DictConfig) and any(value is config.get(name) for name in GROUPS):
                if "name" not in value:
                    raise ValueError("that is a whole group; name one of its settings")
                return value.name  # ${problem} is what problem=... chose
            return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
    except (OmegaConfBaseException, RecursionError) as error:
        raise (sources.refusals[0] if sources.refusals else ValueError(str(error).splitlines()[0])) from None
    finally:
        _sources.reset(token)


@functools.lru_cache(maxsize=64)
def _config_of(keys: frozenset[str]) -> DictConfig:
    OmegaConf.register_new_resolver("sgp.setting", _setting, replace=True)
    OmegaConf.register_new_resolver("sgp.now", lambda pattern: _sources.get().now.strftime(pattern), replace=True)
    nested: dict[str, Any] = {}
    for key in sorted(keys):
        group, _, field = key.rpartition(".")
        (nested.setdefault(group, {}) if group else nested)[field] = f"${{sgp.setting:'{key}'}}"
    return OmegaConf.create(nested)


def _setting(key: str) -> Any:
    sources = _sources.get()
    try:
        value = sources.look_up(key)
    except InputError as refusal:
        sources.refusals.append(refusal)
        raise
    # OmegaConf can pick an item only from a container of its own.
    return OmegaConf.create(_escaped(value)) if isinstance(value, list | tuple | dict) else value


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_escaped, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
