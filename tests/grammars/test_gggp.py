import numpy as np
import pytest
from grammar_tools import LECTURE, formulas, problem, representation, sentences
from oracles import assert_distributed

from sgp.engines.grammars import nodes
from sgp.programs.forest import Forest
from sgp.programs.model import graph_of
from sgp.programs.parser import parse
from sgp.randomness import stream

TERMINALS = "<terminal> ::= a0 | a1 | d0 | d1 | d2 | d3"
DCTG = f"""
<bool> ::= <terminal>
         | and <bool> <bool>  #@ means and($1, $2)
         | or <bool> <bool>   #@ means $1 or $2
         | not <bool>
{TERMINALS}
"""


def derivation(gggp, text, on):
    return Forest.of([gggp.lift(graph_of(parse(text, on[1].domain, on[1].input_names)))])


@pytest.mark.parametrize(
    ("text", "right", "depth"),
    [
        ("d0", 40, 2),
        ("a0", 32, 2),
        ("or(and(not(a0), or(and(not(a1),d0), and(a1,d1))), and(a0, or(and(not(a1),d2), and(a1,d3))))", 64, 7),
    ],
)
def test_the_multiplexer_of_dctg(text, right, depth):
    on = problem("multiplexer")
    gggp = representation("gggp", on, rules=DCTG, max_derivation_depth=8)
    found = derivation(gggp, text, on)
    assert 64 - on[1].errors(gggp.express(found).programs)[0] == right
    assert nodes.depths(found, gggp.language.grammar).tolist() == [depth]


@pytest.mark.parametrize("meaning", ["$2($1, $3)", "$2($1, $3) or $1 and not $1"], ids=["templates", "text"])
def test_the_meaning_comes_from_the_tree(meaning):
    rules = f"<B> ::= <B> <Op> <B> #@ means {meaning}\n | <terminal>\n<Op> ::= and | or\n{TERMINALS}"
    on = problem("multiplexer")
    gggp = representation("gggp", on, rules=rules)
    given = Forest.of([[0, 0, 1, 4, 3, 1, 5, 2, 1, 6]])
    assert sentences(gggp.language.translator, given) == ["a0 or a1 and d0"]
    expected = Forest.of([parse("and(or(a0, a1), d0)", "boolean", on[1].input_names)])
    assert np.array_equal(*(on[1].by_row(on[1].vectors(each)) for each in (gggp.express(given).programs, expected)))
    assert (gggp.language.translator.templates is None) == ("not" in meaning)


def test_a_meaning_may_reorder_repeat_and_drop():
    rules = "<e> ::= f <v> <s> <v> #@ means $2 * $2 - $1\n<v> ::= x | y\n<s> ::= y + z"
    assert formulas(representation("gggp", rules=rules).express(Forest.of([[0, 1, 3, 2]])).programs) == [
        "(y + z) * (y + z) - x"
    ]


def test_a_meaning_is_one_operand_in_plain_text():
    gggp = representation("gggp", rules="<e> ::= <e>*<e> | twice <e> #@ means $1+$1\n | next #@ means y+1\n | x")
    assert formulas(gggp.express(Forest.of([[0, 1, 3, 2]])).programs) == ["(x + x) * (y + 1.0)"]


def test_alternatives_are_drawn_by_weight_among_those_that_fit():
    rules = "<e> ::= sin(<e>) #@ weight 6\n | x #@ weight 3\n | y"
    language = representation("gggp", rules=rules).language
    grown = sentences(language.translator, language.grown(np.full(3000, 2), np.zeros(3000, int), stream(0)))
    assert_distributed(grown, {"x": 0.3, "y": 0.1, "sin(x)": 0.6 * 0.75, "sin(y)": 0.6 * 0.25})


def varied(gggp, operator, *texts):
    given = [derivation(gggp, text, problem()).take(np.zeros(2000, int)) for text in texts]
    return sentences(gggp.language.translator, operator(*given))


def test_crossover_swaps_subtrees_of_one_rule():
    gggp = representation("gggp", rules=LECTURE)
    chances = {"(1+1)": 1, "1": 2, "((1+1)*x)": 1, "(1*x)": 5, "(x*(1+1))": 1, "(x*1)": 5, "(x+x)": 3}
    assert_distributed(
        varied(gggp, gggp.crossover[1], "x*x", "1+1"), {key: count / 18 for key, count in chances.items()}
    )


def test_a_child_that_is_too_deep_is_tried_three_times():
    gggp = representation("gggp", rules="<e> ::= sin(<e>) | x | y", max_derivation_depth=2)
    each = (1 - 4**-3) / 3
    chances = {"y": each, "sin(y)": 2 * each, "sin(x)": 4**-3}
    assert_distributed(varied(gggp, gggp.crossover[1], "sin(x)", "sin(y)"), chances)


def test_mutation_regrows_a_subtree_from_its_rule():
    gggp = representation("gggp", rules=LECTURE, mutation_depth=0)
    chances = {"x": 1, "1": 1, "(1*x)": 2, "(x*1)": 2, "(x+x)": 1, "(x*x)": 5}
    assert_distributed(varied(gggp, gggp.mutations[0][1], "x*x"), {key: count / 12 for key, count in chances.items()})
