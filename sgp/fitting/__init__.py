"""Tree GP for tables: fitted constants, short and safe formulas, and a front of error against size."""
