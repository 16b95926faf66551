"""Lists of selections for code that does not yet ask `SELECTIONS`."""

from sgp.selection.settings import SELECTIONS

METHODS = SELECTIONS
BY_ERROR = "tournament", "proportionate", "truncation", "uniform"
