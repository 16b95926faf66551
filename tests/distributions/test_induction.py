"""GMPE's grammar, against its worked example and a plain count of its bits."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from estimating import derivations, engine, learned, shares, teach
from grammar_tools import LECTURE
from pytest import approx

from sgp.engines.distributions import merging
from sgp.randomness import stream

EXACT = {"exploration": 0, "sample_weight": 1}


def productions_in(draft):
    """The count of each (nonterminal, node, children...)."""
    names = draft.mentions[:, merging.NAME].tolist()
    rows = draft.productions[:, [merging.NODE, merging.START, merging.STOP, merging.COUNT]].tolist()
    return Counter(
        {(names[start], node, *names[start + 1 : stop]): count for node, start, stop, count in rows if count}
    )


def merged(productions, kept, gone):
    pooled = Counter()
    for (owner, node, *children), count in productions.items():
        owner, *children = (kept if name == gone else name for name in (owner, *children))
        pooled[(owner, node, *children)] += count
    return pooled


def bits(productions, alternatives):
    """Of the productions, of their probabilities, and of the samples."""
    uses, choices = Counter(), Counter(owner for owner, *_ in productions)
    for (owner, *_), count in productions.items():
        uses[owner] += count
    return (
        sum(map(len, productions)) * math.log2(len(uses) + alternatives),
        sum((choices[owner] - 1) / 2 * math.log2(uses[owner]) for owner in uses),
        -sum(count * math.log2(count / uses[owner]) for (owner, *_), count in productions.items()),
    )


def test_the_worked_example():
    search = engine("gmpe", **EXACT)
    draft = search.strategy.distribution.draft(derivations(search, "x + x", "y + y"))
    search.strategy.distribution.adopt(draft)
    assert shares(search) == approx({"x + x": 0.5, "y + y": 0.5}, abs=0.025)
    assert bits(productions_in(draft), 0)[2] == 2
    merging.merge(draft, 1, 2, math.inf)
    search.strategy.distribution.adopt(draft)
    assert shares(search) == approx({f"{a} + {b}": 0.25 for a in "xy" for b in "xy"}, abs=0.025)
    assert bits(productions_in(draft), 0)[2] == 4
    assert learned(search)["S"] == {"add(N1, N1)": 1} and learned(search)["N1"] == {"x": 0.5, "y": 0.5}


@pytest.mark.parametrize("language", [{"random_constants": (0, 1)}, {"rules": LECTURE}], ids=["derived", "written"])
def test_every_merge_changes_the_bits_as_a_recount_does(language):
    search, draws = engine("gmpe", max_depth=4, **language), random.Random(0)
    draft = search.strategy.distribution.draft(search.strategy.distribution.sample(30, stream(0)))
    expected, alternatives = productions_in(draft), len(search.strategy.distribution.language.grammar.arity)
    rules, tried = draft.nonterminals[:, merging.RULE], 0
    while pairs := [
        (a, b) for b in {p[0] for p in expected} for a in {p[0] for p in expected} if a < b and rules[a] == rules[b]
    ]:
        after, limit = merged(expected, *(pair := draws.choice(sorted(pairs)))), draws.choice([-math.inf, math.inf])
        change = sum(bits(after, alternatives)) - sum(bits(expected, alternatives))
        assert merging.merge(draft, *pair, limit) == approx(change, abs=1e-8)
        expected, tried = after if limit > 0 else expected, tried + 1
        assert productions_in(draft) == expected
    assert tried > 30


def test_learning_ends_where_no_merge_helps_and_keeps_rules_apart():
    search = engine("gmpe", rules=LECTURE, patience=5000, sample_weight=3)
    model, grammar = search.strategy.distribution, search.strategy.distribution.language.grammar
    texts = [f"({a} {sign} {b}) * x" for a in "x1" for sign in "+*" for b in "x1"]
    first = model.draft(samples := derivations(search, *texts))
    model.learn(samples, np.zeros(8), stream(1))
    firsts, before, nodes, starts, names = model.grammar
    assert (first.nonterminals[names[starts], merging.RULE] == grammar.rule_of[nodes]).all()
    children = [names[start + 1 :][: grammar.arity[node]] for start, node in zip(starts, nodes, strict=True)]
    keys = [(names[start], node, *own) for start, node, own in zip(starts, nodes, children, strict=True)]
    found = Counter(dict(zip(keys, np.diff(before).tolist(), strict=True)))
    living, rules = np.flatnonzero(np.diff(firsts)), first.nonterminals[:, merging.RULE]
    others = [merged(found, a, b) for a in living for b in living if a < b and rules[a] == rules[b]]
    assert others and all(sum(bits(found, 6)) <= sum(bits(other, 6)) + 1e-9 for other in others)
    assert sum(bits(found, 6)) < sum(bits(productions_in(first), 6))


def test_exploration_regrows_a_subtree_at_each_node():
    teach(search := engine("gmpe", patience=0, exploration=0.2, max_depth=1, terminal_share=0.4), ["x + y"])
    found = shares(search, 20_000)
    assert found["x + y"] == approx(0.8 * (0.8 + 0.2 / 3) ** 2 + 0.2 * 0.3 / 9, abs=0.01)
    assert found["z"] == approx(0.2 * 0.4 / 3, abs=0.005)


def test_the_original_grammar_finishes_what_no_learned_production_can():
    roomy, search = engine("gmpe"), engine("gmpe", patience=0, max_depth=1, **EXACT)
    search.strategy.distribution.learn(derivations(roomy, "x + y * y"), np.zeros(1), stream(0))
    assert shares(search) == approx({f"x + {leaf}": 1 / 3 for leaf in "xyz"}, abs=0.025)


def test_visits_count_a_recursive_start_at_every_node():
    search = engine("gmpe", **EXACT)
    draft = search.strategy.distribution.draft(derivations(search, "x + x", "x"))
    merging.merge(draft, 0, 1, math.inf)
    search.strategy.distribution.adopt(draft)
    assert [(context.name, context.visits) for context in search.strategy.distribution.contexts()] == [("S", 2)]
