"""Constant fitting, simplification, interval arithmetic, and the choice of a model from a front of error and size."""
