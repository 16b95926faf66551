"""Settings that several checks start from."""

from typing import Any

_UNLIMITED = {"engine.max_size": None, "engine.max_depth": None, "budget.generations": 50}

# A problem that bloats, with the engine's usual mutation and elite.
MULTIPLEXER: dict[str, Any] = {
    **_UNLIMITED,
    "problem": "multiplexer",
    "engine.preset": "plain",
    "engine.population": 1000,
    "engine.tournament_size": 3,
    "budget.stop_on_success": False,
}

# Subtree crossover alone, between any two nodes alike, on full binary trees of 15 nodes.
CROSSOVER_ALONE: dict[str, Any] = {
    **_UNLIMITED,
    "problem": "size",
    "engine.population": 1000,
    "engine.initialisation": "full",
    "engine.initial_depth": [3, 3],
    "engine.selection": "uniform",
    "engine.elites": 0,
    "engine.crossover_rate": 1,
    "engine.points": "uniform",
    "engine.mutation_rate": 0,
    "budget.stop_on_success": False,
}

# The multiplexer from 31 nodes on, where selection alone can change the expected size.
MULTIPLEXER_FROM_31: dict[str, Any] = {
    **MULTIPLEXER,
    "engine.initialisation": "sized",
    "engine.initial_size": [31, 31],
    "engine.elites": 0,
    "engine.mutation_rate": 0,
}

# Four leaves, and one function of each arity.
MIXED_ARITIES: dict[str, Any] = {
    "engine.functions": ["neg", "add", "if"],
    "engine.initial_programs": ["if(neg(x), x + y, y)"],
}
