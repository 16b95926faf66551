"""Lets a model take a data frame that has the columns of its training table."""

from sgp.programs.model import TABLE_ENCODERS
from sgp.tables.frames import encoded

TABLE_ENCODERS.register("data frame")(encoded)
