"""Dimensional analysis: with units, the search sees only dimensionless groups, so every formula is consistent."""
