"""Turns plain data into typed settings, or into a one-line refusal."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from sgp.core.registry import Registry
from sgp.core.settings import Settings
from sgp.errors import InputError, unknown

Group = TypeVar("Group", bound=Settings)
_MEANT_AS_OFF = ("false", "none", "off", "no", "inf", "")


def key_in(group: str, field: str) -> str:
    """Returns a setting's key as it is typed. The group of settings such as `seed` is ""."""
    return f"{group}.{field}" if group else field


def chosen(group: str, choices: Mapping[str, type[Group]], name: Any) -> type[Group]:
    """Returns the class of settings that `group=name` chooses. Only a registry also takes plug-ins."""
    if isinstance(choices, Registry):
        return choices.find(name)
    if not isinstance(name, str) or name not in choices:
        raise unknown(group, str(name), choices)
    return choices[name]


def checked_choice(group: str, choices: Mapping[str, type[Group]], given: dict[str, Any]) -> Group:
    """Like `checked`, for the class that the given `name` chooses."""
    return checked(group, chosen(group, choices, given.get("name")), given)


def checked(group: str, kind: type[Group], given: dict[str, Any]) -> Group:
    """Returns the given values as settings of that class, or raises `InputError` for the first mistake."""
    try:
        settings = kind.model_validate(given)
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")  # a typo explains the rest
        raise _refusal(group, kind, given, first) from None
    for field, value in given.items():  # or `max_depth: off`, which YAML reads as false, would be a limit of 0
        if isinstance(value, bool) and type(getattr(settings, field)) in (int, float):
            raise _bad_value(group, kind, field, value, "should be a number")
    return settings


def _refusal(group: str, kind: type[Settings], given: dict[str, Any], error: Any) -> InputError:
    if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
        return cause
    if not error["loc"]:
        return InputError(f"{group}: {error['msg']}")
    field = str(error["loc"][0])
    key = key_in(group, field)
    if error["type"] == "extra_forbidden":
        return unknown("setting", key, [key_in(group, name) for name in kind.model_fields if name != "name"])
    if error["type"] == "missing" and len(error["loc"]) == 1:
        return InputError(f"{group}={given.get('name')} needs {key}=...")
    if error["type"] == "literal_error":
        return unknown(key, str(error["input"]), error["ctx"]["expected"].split("'")[1::2])
    if error["type"] == "missing" and isinstance(error["loc"][-1], int):
        return _bad_value(group, kind, field, given[field], "needs two numbers, as [a,b]")
    reason = error["msg"].removeprefix("Input ").removeprefix("Value error, ")
    return _bad_value(group, kind, field, given[field], reason[0].lower() + reason[1:])


def _bad_value(group: str, kind: type[Settings], field: str, value: Any, reason: str) -> InputError:
    key, about = key_in(group, field), kind.model_fields[field]
    shown = " ".join(repr(value).split())[:80] if about.repr else "..."
    if type(None) in get_args(about.annotation) and shown.strip("[]'").lower() in _MEANT_AS_OFF:
        reason += f"; for none, write {key}=null"
    return InputError(f"{key}={shown} is refused: {reason}")
