"""Keeps the states of several parts in one, each under a prefix of its own."""

from sgp.core.context import Arrays


def prefixed(prefix: str, state: Arrays) -> Arrays:
    """Returns the arrays with the prefix before each name."""
    return {prefix + name: array for name, array in state.items()}


def under(prefix: str, state: Arrays) -> Arrays:
    """Returns the arrays whose names begin with the prefix, by the rest of their names."""
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}
