"""The error that a user's input causes, as opposed to a bug."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in what a user gave. Its message is one line: the cause, and any setting that resolves it."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """Returns the error for a name that is not among `valid`. It suggests the nearest name, or lists them."""
    names = list(valid)
    by_lower_case = {option.lower(): option for option in names}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.6)
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    hint = f"did you mean {by_lower_case[nearest[0]]!r}?" if nearest else f"choose from: {listed}"
    return InputError(f"unknown {kind} {name!r}; {hint}")
