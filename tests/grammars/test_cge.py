from random import Random

import numpy as np
import pytest
from grammar_tools import formulas, genomes, lists, problem, representation, sentences
from oracles import subtrees, trees_of

from sgp.engines.grammars.codons import codons_of
from sgp.problems.capabilities import Capability
from sgp.programs.forest import Forest
from sgp.programs.listings import effective, written_out
from sgp.programs.value_types import TEXT

SLP = {"functions": ["add", "sub", "mul", "pdiv"], "constants": [0, 1, 2], "length": 4}
WRITTEN_SLP = """
<slp> ::= <ins> <ins> <ins> <ins>  #@ means $4
<ins> ::= <op>(<arg>, <arg>)       #@ add <arg> ::= $0
<op>  ::= add | sub | mul | pdiv
<arg> ::= x | 0 | 1 | 2
"""
DECLARATIONS = """
<code> ::= <line> | <line><code>
<line> ::= <name>=<use>;  #@ add <var> ::= $1
         | {<code>}       #@ scope
<use>  ::= 0 | <var>
<name> ::= a | b | c | d | e | f
<var>  ::=
"""


class Text:
    domain, input_names, capabilities = TEXT, [], Capability.TEXT

    def engine_defaults(self):
        return {}


def cge_on_text(**settings):
    return representation("cge", (Text(), Text()), rules=DECLARATIONS, **settings)


def texts_of(cge, given):
    return sentences(cge.language.translator, cge.mapper(codons_of(given))[0])


@pytest.mark.parametrize("settings", [SLP, {"rules": WRITTEN_SLP}], ids=["built in", "written"])
def test_the_codons_of_the_quartic(settings):
    programs = representation("cge", problem("slp_f1"), **settings).express(
        genomes([2, 0, 0, 0, 4, 0, 0, 4, 2, 2, 5, 6])
    )
    assert formulas(written_out(programs.programs)) == ["(x * x + x) * (x * x + 1.0)"]


def test_the_built_in_grammar_is_the_written_one():
    given = genomes(*np.random.default_rng(0).integers(2**31, size=(500, 12)))
    built_in, written = (representation("cge", problem("slp_f1"), **each) for each in (SLP, {"rules": WRITTEN_SLP}))
    assert lists(written_out(built_in.express(given).programs)) == lists(written.express(given).programs)


def test_straight_line_blocks_keep_their_values_wherever_they_go():
    cge = representation("cge", length=6, crossover="block", functions=["add", "mul", "sin"], random_constants=(0, 1))
    parents, donors = cge.first_genomes(300), cge.first_genomes(300)

    def instructions(given):
        whole = cge.listings(given)
        parts = [Forest(whole.words, whole.starts, whole.starts + 4 * count) for count in range(1, 7)]
        return list(zip(*(trees_of(written_out(effective(part))) for part in parts), strict=True))

    for ours, theirs, child in zip(
        *map(instructions, (parents, donors, cge.crossover[1](parents, donors))), strict=True
    ):
        moved = next((new for old, new in zip(ours, child, strict=True) if old != new), None)
        assert moved is None or moved in theirs
    deep = [
        any(len(subtrees(new)) > 4 and new in theirs for new in child)
        for theirs, child in zip(instructions(donors), instructions(cge.crossover[1](parents, donors)), strict=True)
    ]
    assert sum(deep) > 30


def test_straight_line_one_point_crossover_keeps_places():
    cge = representation("cge", problem("slp_f1"), **SLP)
    pair = genomes([1] * 12, [2] * 12)
    children = lists(codons_of(cge.crossover[1](pair.take(np.zeros(300, int)), pair.take(np.ones(300, int)))))
    assert set(map(tuple, children)) == {(1,) * cut + (2,) * (12 - cut) for cut in range(1, 13)}


def plainly(genome):
    """DECLARATIONS by recursive descent."""
    codons = iter(genome)

    def choice(options):
        return options[next(codons) % len(options)] if len(options) != 1 else options[0]

    def code(known):
        goes_on = choice([False, True])
        if choice([False, True]):
            text = "{" + code(list(known)) + "}"
        else:
            name = choice("abcdef")
            text = f"{name}={choice(known) if choice([False, True]) else 0};"
            known.append(name)
        return text + (code(known) if goes_on else "")

    try:
        return code([])
    except (StopIteration, ZeroDivisionError):
        return None


def test_declarations_against_recursive_descent():
    random = Random(0)
    given = [[random.randrange(1000) for _ in range(40)] for _ in range(3000)]
    expected = list(map(plainly, given))
    assert texts_of(cge_on_text(), genomes(*given)) == expected
    assert sum(text is not None and text.count("=") > text.count("=0") for text in expected) > 50


def test_first_genomes_of_a_changing_grammar_are_valid_and_varied():
    cge = cge_on_text(initial_depth=(2, 4))
    first = cge.first_genomes(200)
    texts = texts_of(cge, first)
    assert texts == list(map(plainly, lists(codons_of(first)))) and None not in texts
    assert any(text.count("=") > text.count("=0") for text in texts) and len(set(texts)) > 50


def test_blocks_move_only_between_equal_grammars():
    cge = cge_on_text(crossover="block")
    given = genomes([1, 0, 0, 0, 0, 0, 2, 1], [1, 0, 0, 0, 0, 0, 3, 0], [1, 0, 1, 0, 0, 0, 3, 0])
    assert texts_of(cge, given) == ["a=0;c=a;", "a=0;d=0;", "b=0;d=0;"]
    alike, unlike = (
        set(texts_of(cge, cge.crossover[1](given.take(np.zeros(300, int)), given.take(np.full(300, donor)))))
        for donor in (1, 2)
    )
    assert alike == {"a=0;c=a;", "a=0;d=a;", "a=0;c=0;", "a=0;d=0;"}
    assert unlike == {"a=0;c=a;", "b=0;c=b;"}


def test_a_derivation_that_doubles_without_end_is_invalid():
    rules = "<p> ::= " + "<i>" * 40 + " #@ means $40\n<i> ::= (<a>+<a>) #@ add <a> ::= $0\n<a> ::= x | y"
    doubling = [codon for place in range(40) for codon in (place + 1, place + 1)]
    assert formulas(representation("cge", rules=rules).express(genomes(doubling, [0] * 80)).programs) == [None, "x + x"]
