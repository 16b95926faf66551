"""The elementary trees, decoding and lifting."""

import itertools
from collections import Counter

import numpy as np
import pytest
from grammar_tools import LECTURE, PAGIE, lists, problem, representation, sentences
from oracles import assert_distributed
from running import INLINE, refusal
from tag_tools import Node, expand, parsed, subtrees

from sgp.engines.grammars.growth import GROW
from sgp.engines.tag.lifting import genome_of
from sgp.engines.tag.tokens import ADJOINS, ARITY, FIRST_CHILD, FOOT, NODE, ROLE
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.model import graph_of
from sgp.programs.parser import parse
from sgp.randomness import stream

CLASSIC = "<E> ::= <E><O><E> | <U>(<E>) | <V>\n<O> ::= +\n<U> ::= sin\n<V> ::= x | y"
LAYERED = "<e> ::= <e>+<t> | <t> | z\n<t> ::= <t>*<f> | <f>\n<f> ::= (<e>) | sin(<f>) | x | y"
GRAMMARS = [None, LECTURE, PAGIE, CLASSIC, LAYERED]


def every_tree(trees, state):
    """As tokens."""
    for token in range(*trees.tables[2][state : state + 2]):
        states = trees.children[trees.table[token, FIRST_CHILD] :][: trees.table[token, ARITY]]
        for parts in itertools.product(*(every_tree(trees, child) for child in states)):
            yield [token, *itertools.chain(*parts)]


def by_text(tag, state):
    """A foot is written as a star."""
    table, found = tag.trees.table, {}
    for tokens in every_tree(tag.trees, state):
        text = "@"
        for row in table[tokens][table[tokens, ROLE] <= FOOT]:
            own = "*" if row[ROLE] == FOOT else "@".join(tag.trees.grammar.alternatives[row[NODE]].texts)
            text = text.replace("@", own, 1)
        assert found.setdefault(text, tokens) is tokens
    return found


def test_the_elementary_trees_of_expressions():
    tag = representation("tag3p", rules=CLASSIC)
    assert set(by_text(tag, 0)) == {"x", "y"}
    assert list(tag.trees.adjoining) == [0]
    assert set(by_text(tag, tag.trees.adjoining[0])) == {"*+x", "*+y", "x+*", "y+*", "sin(*)"}


def test_a_spine_runs_through_other_rules_once():
    tag = representation("tag3p", rules="<e> ::= <e>+<t> | <t>\n<t> ::= (<e>) | x")
    assert set(by_text(tag, 0)) == {"x"}
    assert set(by_text(tag, tag.trees.adjoining[0])) == {"*+x", "x+(*)", "(*)"}
    assert set(by_text(tag, tag.trees.adjoining[1])) == {"(x+*)", "(*)"}


def test_adjoining_at_the_root_the_foot_and_a_lexeme():
    tag = representation("tag3p", rules=CLASSIC)
    alpha, betas = by_text(tag, 0)["x"], by_text(tag, tag.trees.adjoining[0])
    plus, sine = betas["*+y"], betas["sin(*)"]
    places = [at for at, token in enumerate(plus) if tag.trees.table[token, ADJOINS] >= 0]
    genomes = Forest.of([alpha, plus + alpha, *(plus[:at] + sine + plus[at:] + alpha for at in places)])
    texts = sentences(tag.language.translator, tag.derivations(genomes))
    assert texts == ["x", "x+y", "sin(x+y)", "sin(x)+y", "x+sin(y)"]


@pytest.mark.parametrize("rules", GRAMMARS)
def test_decoding_agrees_with_recursion_and_first_sizes_are_even(rules):
    tag = representation("tag3p", rules=rules, initial_trees=(3, 12), random_constants=(-1, 1))
    genomes, table = tag.first_genomes(300), tag.trees.table
    trees = [parsed(genome, table) for genome in lists(genomes)]
    assert lists(tag.derivations(genomes)) == [expand(tree, table) for tree in trees]
    assert_distributed([len(subtrees(tree)) for tree in trees], dict.fromkeys(range(3, 13), 0.1))


def test_lexemes_are_drawn_by_weight():
    tag = representation("tag3p", rules="<e> ::= sin(<e>)\n | x #@ weight 3\n | y", initial_trees=(1, 1))
    texts = sentences(tag.language.translator, tag.derivations(tag.first_genomes(1000)))
    assert_distributed(texts, {"x": 0.75, "y": 0.25})


@pytest.mark.parametrize("rules", GRAMMARS)
def test_every_derivation_has_a_genome_that_leaves_its_feet_free(rules):
    tag, count = representation("tag3p", rules=rules, random_constants=(-1, 1)), 100
    derivations = tag.language.grown(np.full(count, 8), np.arange(count) % 4 + GROW, stream("derivations"))
    genomes = [genome_of(derivations[at], tag.trees) for at in range(count)]
    assert lists(tag.derivations(Forest.of(genomes))) == lists(derivations)

    def has_free_feet(node: Node):
        is_foot = 0 <= node.token < len(tag.trees.table) and tag.trees.table[node.token, ROLE] == FOOT
        return not (is_foot and node.adjoined) and all(map(has_free_feet, node.children))

    trees = [subtrees(parsed(genome, tag.trees.table)) for genome in genomes]
    assert max(map(len, trees)) > 5 and all(map(has_free_feet, itertools.chain(*trees)))


def test_a_migrant_is_held_to_the_bounds_on_trees():
    tag = representation("tag3p", functions=["add", "sin"], min_trees=2, max_trees=3)
    lifted = [tag.lift(graph_of(parse(text, "real", "xyz"))) for text in ["x", "sin(x)+y", "sin(x)+sin(y)"]]
    assert (lifted[0], lifted[2]) == ("under engine.min_trees", "over engine.max_trees")
    assert len(subtrees(parsed(lifted[1], tag.trees.table))) == 3


def test_a_very_deep_derivation_is_lifted_and_decoded():
    tag = representation("tag3p", rules="<e> ::= sin(<e>) | x")
    derivation = np.array([0] * 5000 + [1])
    assert np.array_equal(tag.derivations(Forest.of([genome_of(derivation, tag.trees)]))[0], derivation)


def test_a_grammar_without_recursion_has_initial_trees_alone():
    tag = representation("tag3p", rules="<e> ::= <v>+<v>\n<v> ::= x | y")
    genomes = tag.first_genomes(100)
    assert len(Counter(sentences(tag.language.translator, tag.derivations(genomes)))) == 4
    assert lists(tag.varied("crossover", genomes, genomes)) == lists(tag.varied("insertion", genomes)) == lists(genomes)


TANGLED = "\n".join(f"<r{at}> ::= x | sin(<r{(at + 1) % 200}>) | cos(<r{(at * 7 + 3) % 200}>)" for at in range(200))
DOUBLING = "\n".join(f"<r{at}> ::= x | (<r{at + 1}>+<r{at + 1}>)" for at in range(30)) + "\n<r30> ::= y"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('<e> ::= <s>x | sin(<e>)\n<s> ::= -\n | ""', "line 3: <s> has an empty alternative"),
        ("<e> ::= sin(<a>)\n<a> ::= x\n | <b>\n<b> ::= y | <a>", "line 3: <a> can derive just itself"),
        (TANGLED, r"line \d+: <r\d+> recurses in too many ways"),
        (DOUBLING, "line 18: <r17> makes an elementary tree of over 10,000 nodes"),
    ],
    ids=["empty", "cycle", "tangled", "doubling"],
)
def test_an_unsuitable_grammar_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        representation("tag3p", problem(), rules=rules)


def test_the_command_refuses_before_it_runs(tmp_path):
    (path := tmp_path / "cycle.bnf").write_text("<e> ::= x | <e>")
    reply = refusal("run", "engine=tag3p", "problem=sextic", f"engine.grammar={path}", f"out={tmp_path}/out", *INLINE)
    assert "line 1: <e> can derive just itself" in reply
