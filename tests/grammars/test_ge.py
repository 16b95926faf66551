import itertools
from collections import Counter
from random import Random

import numpy as np
import pytest
from grammar_tools import LECTURE, bnf, formulas, genomes, lists, plain_mapping, problem, representation, sentences
from oracles import assert_distributed

from sgp.engines.grammars import codons, nodes
from sgp.engines.grammars.codons import codons_of
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.randomness import stream

GSGE = (
    "<e> ::= (<e> <op> <e>) | (not <e>) | <var>\n<op> ::= and | or\n<var> ::= x[0] | x[1] | x[2] | x[3] | x[4] | x[5]"
)


def mapped(ge, *lists_of_codons):
    derivations, used = ge.mapper(Forest.of(lists_of_codons))
    return list(zip(sentences(ge.language.translator, derivations), used.tolist(), strict=True))


def test_the_worked_example():
    plain, wrapping = (representation("ge", rules=LECTURE, wraps=wraps) for wraps in (0, 1))
    assert mapped(plain, [4, 7, 2, 9, 3, 5, 8], [4, 7, 2, 9, 3]) == [("(x*1)", 6), (None, 0)]
    assert mapped(wrapping, [4, 7, 2, 9, 3], [0], []) == [("(x*x)", 6), (None, 0), (None, 0)]


@pytest.mark.parametrize(("engine", "extra"), [("ge", ""), ("cge", "\n<unused> ::= 1 #@ add <unused> ::= 2")])
@pytest.mark.parametrize(("mapping", "wraps"), list(itertools.product(["lazy", "eager"], [0, 2])))
def test_mapping_against_rewriting(engine, extra, mapping, wraps):
    rules = {
        "<s>": ["<e>"],
        "<e>": ["<pair>", "<e>*<e>*<v>*<v>*<v>*<one>", "<v>", "<v>", "<one>"],
        "<v>": ["x", "y", "z"],
    }
    rules |= {"<pair>": ["(<e>+<e>)"], "<one>": ["1"]}
    random = Random(0)
    given = [[random.randrange(2**31) for _ in range(random.randrange(25))] for _ in range(500)]
    ge = representation(engine, rules=bnf(rules) + extra, mapping=mapping, wraps=wraps)
    expected = [plain_mapping(rules, genome, mapping == "eager", wraps) for genome in given]
    assert mapped(ge, *given) == expected
    assert 20 < expected.count((None, 0)) < 400


@pytest.mark.parametrize("mapping", ["lazy", "eager"])
def test_sensible_initialisation(mapping):
    ge = representation("ge", rules=f"<s> ::= <E>\n{LECTURE}", mapping=mapping, codon_size=5, initial_depth=(1, 3))
    first = codons_of(ge.first_genomes(600))
    derivations, used = ge.mapper(first)
    depths = nodes.depths(derivations, ge.language.grammar)
    assert (first.sizes == used + (used + 1) // 2).all() and set(first.compact().words.tolist()) == set(range(5))
    full = ge.language.express(derivations).sizes[1::2]
    assert depths[1::2].tolist() == [4, 5, 6] * 100 and full.tolist() == [3, 7, 15] * 100
    assert (depths[::2] <= depths[1::2]).all() and set(depths[4::6].tolist()) == {3, 4, 5, 6}


def test_first_genomes_keep_the_limits():
    ge = representation("ge", max_size=9, max_depth=3)
    programs = ge.express(ge.first_genomes(300)).programs
    assert programs.sizes.min() >= 1 and programs.sizes.max() == 9 and programs.depths().max() == 3


def test_random_initialisation():
    first = codons_of(
        representation("ge", initialisation="random", initial_codons=(3, 5), codon_size=20).first_genomes(900)
    )
    assert_distributed(first.sizes, dict.fromkeys([3, 4, 5], 1 / 3))
    assert_distributed(first.compact().words, [1 / 20] * 20)


def test_limits_on_depth_and_codons_and_pruning():
    given = [[4, 7, 2, 9, 3, 5, 8, 8], [1, 0, 5], [0, 0]]

    def expressed(**settings):
        programs, kept, _ = representation("ge", rules=LECTURE, **settings).express(genomes(*given))
        return formulas(programs), lists(codons_of(kept))

    assert expressed() == (["x * 1.0", "x", None], given)
    assert expressed(prune=True) == (["x * 1.0", "x", None], [given[0][:6], [1, 0], [0, 0]])
    assert expressed(max_codons=5) == ([None, "x", None], [given[0][:5], *given[1:]])
    assert expressed(max_derivation_depth=3)[0][0] and expressed(max_derivation_depth=2)[0] == [None, "x", None]


def test_tails_are_kept_in_proportion():
    given = [[1, 0] + [7] * 99, [0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0] + [7] * 99]
    kept = (representation("ge", rules=LECTURE, max_tail=tail).express(genomes(*given)).genomes for tail in (2, None))
    assert [codons_of(each).sizes.tolist() for each in kept] == [[2 + 20, 14 + 28], [101, 113]]


def test_one_point_crossover_cuts_within_the_used_codons():
    ge = representation("ge", rules=LECTURE)
    pair = ge.express(genomes([11, 12, 13, 14], [20, 22, 24])).genomes  # two codons are used; unfinished
    children = ge.crossover[1](pair.take(np.zeros(900, int)), pair.take(np.ones(900, int)))
    expected = [(11, 12)[:head] + (20, 22, 24)[tail:] for head in (1, 2) for tail in (1, 2, 3)]
    assert_distributed(map(tuple, lists(codons_of(children))), dict.fromkeys(expected, 1 / 6))


def test_mutations_redraw_used_codons_alone():
    parents = genomes([11, 12, 13, 14]).take(np.zeros(2000, int))

    def changed(**settings):
        mutants = representation("ge", rules=LECTURE, **settings).mutations[0][1](parents)
        return map(tuple, (np.array(lists(codons_of(mutants))) != [11, 12, 13, 14]).astype(int).tolist())

    assert_distributed(changed(mutation=["one_codon"]), {(1, 0, 0, 0): 0.5, (0, 1, 0, 0): 0.5})
    assert_distributed(changed(), {(a, b, 0, 0): 0.25 for a in (0, 1) for b in (0, 1)})
    chances = {(a, b, 0, 0): (0.9, 0.1)[a] * (0.9, 0.1)[b] for a in (0, 1) for b in (0, 1)}
    assert_distributed(changed(codon_rate=0.1), chances)


def test_duplication_appends_a_run():
    mutants = lists(codons_of(codons.duplicated(genomes([1, 2, 3], []).take(np.arange(400) % 2), stream(0))))
    runs = [(1,), (2,), (3,), (1, 2), (2, 3), (1, 2, 3)]
    assert set(map(tuple, mutants)) == {(), *((1, 2, 3, *run) for run in runs)}


def test_codons_must_cover_the_largest_rule():
    with pytest.raises(InputError, match=r"codon_size=256 cannot choose among the 300 alternatives of <e>"):
        representation("ge", rules="<e> ::= GE_RANGE:300", codon_size=256)


def test_random_codons_give_random_constants_and_mostly_finish():
    ge = representation("ge", initialisation="random", random_constants=(2, 3))
    programs = ge.express(ge.first_genomes(2000)).programs
    constants = [value for value in programs.compact().words.view(float).tolist() if value == value]
    assert_distributed([int(4 * (value - 2)) for value in constants], [0.25] * 4)
    assert 0.9 < np.mean(programs.sizes > 0) < 1


def test_geometric_crossover_has_the_published_codons(monkeypatch):
    ge = representation("ge", problem("multiplexer"), rules=GSGE, crossover="geometric")
    monkeypatch.setattr(ge.language, "grown", lambda *_: ge.mapper(Forest.of([[2, 2]]))[0])
    child = ge.crossover[1](genomes([2, 0, 9, 9]), genomes([2, 1]))
    assert lists(codons_of(child)) == [[0, 0, 2, 0, 0, 2, 2, 1, 0, 2, 1, 0, 1, 2, 2]]
    assert mapped(ge, codons_of(child)[0])[0][0] == "((x[0] and x[2]) or (x[1] and (not x[2])))"


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("multiplexer", None),
        ("multiplexer", f"<start> ::= <e>\n{GSGE}"),
        ("formula", None),
        ("formula", "<e> ::= (<e><o><e>) | x | y | 0.<d>\n<o> ::= + | - | *\n<d> ::= GE_RANGE:10"),
    ],
)
def test_geometric_operators_are_geometric(name, rules):
    built = problem(name)[1]
    settings = {"crossover": "geometric", "mutation": ["geometric"], "wraps": 2, "mutation_depth": 0}
    ge = representation("ge", problem(name), rules=rules, initialisation="random", initial_codons=(3, 9), **settings)
    _, first, sizes = ge.express(ge.first_genomes(300))
    parents = first.take(np.flatnonzero(sizes))
    donors = parents.take(np.roll(np.arange(len(parents)), 1))
    ours, theirs, crossed, mutated = (
        built.by_row(built.vectors(ge.express(each).programs)).astype(float)
        for each in (parents, donors, ge.crossover[1](parents, donors), ge.mutations[0][1](parents))
    )
    assert (ge.mapper(codons_of(parents))[1] > parents.sizes).any()  # some wrap
    np.testing.assert_allclose(abs(ours - crossed) + abs(crossed - theirs), abs(ours - theirs), atol=1e-9)
    assert ((crossed != ours).any(axis=1) & (crossed != theirs).any(axis=1)).mean() > 0.5
    if name == "multiplexer":
        assert_distributed(abs(mutated - ours).sum(axis=1).astype(int), [0.5, 0.5])
        assert len(Counter(abs(mutated - ours).argmax(axis=1).tolist())) > 40
    else:
        assert 0.2 < abs(mutated - ours).max() <= 0.1 * 4


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("parity", {}, r"engine.functions to have those of or\(and"),
        ("formula", {"rules": "<e> ::= <e>+<e> | <e>*<e> | x"}, "brackets around every operator"),
        ("formula", {"rules": LECTURE}, "derive the constant 0.5"),
    ],
)
def test_geometric_operators_say_what_they_lack(name, settings, message):
    with pytest.raises(InputError, match=message):
        representation("ge", problem(name), crossover="geometric", **settings)
