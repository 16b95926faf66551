"""The engines that learn a distribution, and their models, on small languages."""

from collections import Counter

import numpy as np
from grammar_tools import formulas, problem

from sgp.core.context import IslandContext
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.parser import parse
from sgp.randomness import stream
from sgp.search.recipe import ENGINES

NAMES = ["pipe", "scfg", "peel", "gmpe", "ants"]


def engine(name, on=None, seed=0, **settings):
    """By default with add and mul, on the inputs x, y and z."""
    language = {"functions": ["add", "mul"]} if on is None else on[0].engine_defaults()
    return ENGINES[name](**language | settings).build((on or problem())[1], IslandContext(seed, 0, stream(seed)))


def graph(text, names="xyz"):
    return lower(Forest.of([parse(text, "real", list(names))]))


def derivations(search, *texts):
    return Forest.of([search.representation.lift(graph(text, search.problem.input_names)) for text in texts])


def teach(search, texts, errors=None):
    errors = np.zeros(len(texts)) if errors is None else np.array(errors, float)
    search.strategy.distribution.learn(derivations(search, *texts), errors, stream("lesson"))


def shares(search, count=4000):
    """Of each formula among the samples."""
    programs = search.representation.express(search.strategy.distribution.sample(count, stream("shares"))).programs
    return {text: seen / count for text, seen in Counter(formulas(programs)).items()}


def learned(search):
    """The recorded probabilities, by context and choice."""
    contexts = {}
    for _, context, _, _, choice, probability in search.strategy.learned():
        contexts.setdefault(context, {})[choice] = probability
    return contexts


def assert_same_state(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in ours:
        np.testing.assert_array_equal(ours[key], theirs[key], key)
