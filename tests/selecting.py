"""Small problems of every kind that has cases, and engines that select on them."""

import numpy as np

from sgp.core.context import IslandContext
from sgp.problems.registry import PROBLEMS
from sgp.problems.regression import Scoring
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.randomness import stream
from sgp.search.recipe import ENGINES
from sgp.selection.selector import Candidates
from sgp.selection.settings import SELECTIONS
from sgp.tables.dataset import Dataset
from sgp.tables.encoding import numeric_encoding

ARCHIVING = {"selection": "behavioural", "mutation": ["archive", "subtree"], "mutation_rate": 1}
VARIANTS = {
    **{name: {"selection": name} for name, method in SELECTIONS.items() if method.case_share},
    "static": {"selection": "epsilon_lexicase", "epsilon": "static"},
    "dynamic": {"selection": "epsilon_lexicase", "epsilon": "dynamic"},
    "novelty": {"selection": "novelty", "archive_rate": 0.2, "archive_size": 12},
    "sampled novelty": {"selection": "novelty", "archive_rate": 0.2, "case_share": 0.3},
    "sampled plus": {"selection": "downsampled_lexicase", "replacement": "plus"},
    "archive": ARCHIVING,
    "best per case": {"protect": "best_per_case"},
    "non-dominated": {"protect": "non_dominated", "replacement": "plus"},
    "introns": {"intron_deletion": 0.5},
}
_ARITHMETIC = {"functions": ["add", "sub", "mul", "div"], "random_constants": [-1, 1], "max_size": 30}


def table(rows=60, classes=0, weighted=False, **scoring):
    random = np.random.default_rng(0)
    inputs, names = random.normal(size=(3, rows)), ["a", "b", "c"]
    target = 5 + inputs[0] * inputs[1] + np.sin(3 * inputs[2])
    if classes:
        target = (target.argsort().argsort() * classes // rows).astype(float)
    weights = random.integers(1, 5, rows).astype(float) if weighted else None
    labels = list(range(classes)) or None
    data = Dataset(inputs, target, inputs[:, :0], target[:0], names, "y", numeric_encoding(names), [], weights)
    data.labels = labels
    return Scoring(**scoring).problem_of(data), _ARITHMETIC


def shipped(name, **settings):
    chosen = PROBLEMS[name](name=name, **settings)
    return chosen.build(chosen.load(), 0), chosen.engine_defaults()


KINDS = {
    "scaled and weighted": lambda: table(weighted=True),
    "hits": lambda: table(error="hits", tolerance=0.5, scaling=False),
    "two classes": lambda: table(classes=2, error="sae"),
    "three classes": lambda: table(classes=3, weighted=True),
    "Boolean": lambda: shipped("parity", bits=5),
    "discrete": lambda: shipped("classifier"),
}


def engine_on(task, name="tree", seed=0, tables=(), **settings):
    problem, suggested = task
    kind = ENGINES[name]
    suggested = {key: value for key, value in suggested.items() if key in kind.model_fields}
    return kind(**{**suggested, "population": 20, **settings}).build(
        problem, IslandContext(seed, 0, stream(seed), tables)
    )


def evolved(engine, generations):
    for _ in range(generations):
        engine.next_generation()
    return engine


def programs(problem, *formulas):
    return Forest.of([parse(text, problem.domain, problem.input_names) for text in formulas])


def pool_of(problem, *formulas):
    trees = programs(problem, *formulas)
    return Candidates(trees, problem.errors(trees), trees.sizes)
