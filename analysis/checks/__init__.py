"""Checks of theory. Each module here is one: its docstring is the claim, and it defines one subclass of Check."""

from typing import TYPE_CHECKING

from analysis.discovery import subclass_in, summaries

if TYPE_CHECKING:
    from analysis.checks.support.check import Check


def claims() -> dict[str, str]:
    """Returns each built-in check's claim, by the check's name."""
    return summaries(__name__)


def check_named(name: str) -> "type[Check]":
    """Returns the built-in check of that name, or the user's at that import path."""
    from analysis.checks.support.check import Check  # slow to import, and `sgp list` does without

    return subclass_in(__name__, name, Check)
