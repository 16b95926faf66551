"""Shipped grids with their analyses. Each module or package here is one study, and exports one subclass of Study.

Its docstring is the question that it answers. `support` holds what studies share.
"""

from typing import TYPE_CHECKING

from analysis.discovery import subclass_in, summaries

if TYPE_CHECKING:
    from analysis.studies.support.study import Study


def questions() -> dict[str, str]:
    """Returns each built-in study's question, by the study's name."""
    return summaries(__name__)


def study_named(name: str) -> "type[Study]":
    """Returns the built-in study of that name, or the user's at that import path."""
    from analysis.studies.support.study import Study  # slow to import, and `sgp list` does without

    return subclass_in(__name__, name, Study)
