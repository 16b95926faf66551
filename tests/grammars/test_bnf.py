import itertools
from random import Random

import numpy as np
import pytest
from grammar_tools import PAGIE, problem, representation

from sgp.engines.grammars import bnf
from sgp.engines.grammars.grammar import Grammar
from sgp.errors import InputError


def written(text, dialect="ponyge2"):
    def joined(each):
        return "".join(item if isinstance(item, str) else each.children[item] for item in each.written)

    return {rule.name: list(map(joined, rule.alternatives)) for rule in bnf.read(text, dialect)}


@pytest.mark.parametrize(
    ("text", "alternatives"),
    [
        ("<a> ::=  x  y |\n\t z\n | w", ["x  y", "z", "w"]),
        ("<a>::=x||y|", ["x", "y"]),
        ("""<a> ::= "|" | '#' x | "<a>" | '"' | " " | ''""", ["|", "# x", "<a>", '"', " ", ""]),
        (r"<a> ::= '\n' | \t\w | é\x41\u00e9", ["\n", "\t\\w", "éAé"]),
        ("<a> ::= x < y | x <= <a> | (<a><<a>) | x[:, 0]", ["x < y", "x <= <a>", "(<a><<a>)", "x[:, 0]"]),
        ("# <b> ::= no\nA title\n<a> ::= x # y | it's\n z\n# <c> ::= no", ["x", "z"]),
        ("<a> ::= 'x'  \n  'y'", ["x\ny"]),
        ("<a> ::= z | GE_RANGE:3 | y", ["z", "0", "1", "2", "y"]),
    ],
)
def test_ponyge2s_syntax(text, alternatives):
    assert written(text) == {"<a>": alternatives}


def test_grapes_syntax_has_no_quotes_or_comments():
    text = "<a> ::= x['k']  #\n y | <b> |\n<b> ::= \\n"
    assert written(text, "grape") == {"<a>": ["x['k'] # y", "<b>", ""], "<b>": ["\\n"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<e> ::= x |\n <exrp>\n<expr> ::= x", "line 2: <exrp> is not defined; did you mean '<expr>'"),
        ("<s> ::= <a>\n\n<a> ::= <b> x\n<b> ::= <a> | <b>", "line 3: <a> is endless"),
        ("<s> ::= x | <v>\n<v> ::=", "line 2: <v> has no alternative"),
        ("<e> ::= x\n<e> ::= y", "line 2: <e> is already defined, on line 1"),
        ("<e> := x\n<v> ::= y", "line 1: a rule must begin"),
        ("<e> ::= x\n<my rule> ::= y", "line 2: a rule must begin"),
        ("<e> ::= x | 'y", "line 1: the quote ' is not closed"),
        ("<e> ::= GE_GENERATE:__import__('os')", "GE_GENERATE would run Python"),
        ("<e> ::= GE_RANGE:many", "needs a whole number"),
        ("<e> ::= GE_RANGE:999999999999", "at most 100,000 alternatives"),
        ("<e> ::= x |" + "<e>" * 1001, "at most 1,000 nonterminals"),
        pytest.param("<e> ::= " + "x" * 1_000_000, "more than 1,000,000 characters", id="long"),
        ("".join(f"<r{n}> ::= <r{n + 1}><r{n + 1}>\n" for n in range(80)) + "<r80> ::= 1", "over 100,000 nodes"),
        ("<e> ::= x\0", "null"),
        ("x + y", "has no rule"),
        ("<e> ::= x |\n <f>(<e>)\n<f> ::= np.sin |\n np.sinn", r"line 4: .* function 'np.sinn'; did you mean 'np.sin'"),
        ("<e> ::= x[<i>]\n<i> ::= 0 |\n 3", r"line 3: in 'x\[3\]', .* the data has 3 inputs"),
        ("<e> ::= <e>+<e> | <v>\n<v> ::= w", "line 2: in 'w', unknown input 'w'"),
        ("<e> ::= x |\n (<e>", "line 2: .* ends too early"),
        ("<e> ::= x | pdiv(<e>)", "wrong number of arguments"),
        ("<e> ::= x | <e> % <e>", "'%' cannot stand there"),
        ("<e> ::= x | 1e999", "'1e999' cannot be a constant"),
        ("<e> ::= x | __import__(os)", "unknown real function '__import__'"),
        ("<s> ::= <e> #@ require $1.n\n<e> ::= x #@ n = 1\n | sinn(y)", "line 3: .* function 'sinn'"),
        ("<e> ::= x #@ weight 0", "line 1: the weight '0'"),
        ("<e> ::= x #@ wait 3", "cannot read the note 'wait 3'"),
        ("<e> ::= x | (<e>) #@ means $2", r"\$2 cannot be used here"),
        ("<e> ::= x | <e>+<e> #@ $1.a = $2.a", r"\$2 cannot be used here"),
        ("<e> ::= x #@ require unit == 1", "no note sets the attribute 'unit'"),
        ("<e> ::= x #@ a = open('f')", "cannot read"),
        ("<e> ::= x #@ add <e> ::= y", "line 1: a grammar that adds to itself needs engine=cge"),
        ("<e> ::= GE_RANGE:dataset_n_os", "whole numbers from 0"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message) as refusal:
        representation("ge", rules=text)
    assert "\n" not in str(refusal.value)


def test_ranges_follow_the_data():
    rules = "<e> ::= np.where(x[:, <i>] == <is>, <e>, <e>) | <os>\n<i> ::= GE_RANGE:dataset_n_vars\n"
    rules += "<is> ::= GE_RANGE:dataset_n_is\n<os> ::= GE_RANGE:dataset_n_os"
    built = problem("classifier")[1]
    grammar = representation("ge", problem("classifier"), rules=rules).language.grammar
    numbers = [[int(each.texts[0]) for each in rule.alternatives] for rule in grammar.rules[1:]]
    assert numbers == [
        list(range(len(built.input_names))),
        np.unique(built.inputs).tolist(),
        np.unique(built.target).tolist(),
    ]


def test_depths_sizes_and_recursion_against_a_fixed_point():
    refused = 0
    for seed in range(300):
        random = Random(seed)
        count = random.randint(1, 6)
        rules = [
            [random.choices(range(count), k=random.choice([0, 1, 1, 2])) for _ in range(random.randint(1, 3))]
            for _ in range(count)
        ]
        text = "\n".join(
            f"<{n}> ::= " + "|".join("t" + "".join(f"<{c}>" for c in each) for each in rule)
            for n, rule in enumerate(rules)
        )
        depths, sizes, deepest = [np.inf] * count, [np.inf] * count, [0] * count
        for _ in range(2 * count + 1):
            depths = [min(1 + max((depths[c] for c in each), default=0) for each in rule) for rule in rules]
            sizes = [min(1 + sum(sizes[c] for c in each) for each in rule) for rule in rules]
            deepest = [max(1 + max((deepest[c] for c in each), default=0) for each in rule) for rule in rules]
        if np.inf in depths:
            with pytest.raises(InputError, match="is endless") as refusal:
                Grammar(bnf.read(text))
            assert depths[int(str(refusal.value).split("<")[1][0])] == np.inf
            refused += 1
            continue
        grammar = Grammar(bnf.read(text))
        assert (grammar.least_depth.tolist(), grammar.least_size.tolist()) == (depths, sizes)
        assert [len(grammar.smallest(rule)) for rule in range(count)] == sizes
        assert grammar.is_recursive.tolist() == [
            any(deepest[c] > count for c in each) for each in itertools.chain(*rules)
        ]
    assert 30 < refused < 270


def test_many_mutually_recursive_rules():
    calls = [f"<r{n}> ::= add(<r{(n + 1) % 200}>, <r{n * 7 % 200}>) | -<r{(n + 1) % 200}>" for n in range(200)]
    ge = representation("ge", rules="\n".join(calls) + " | x")
    assert ge.language.grammar.least_depth[0] == 200
    assert ge.express(ge.first_genomes(20)).sizes.all()


def test_a_mangled_grammar_is_refused_in_one_line_or_runs():
    notes = "<s> ::= <e> #@ require $1.n < 9; $1.k = 1\n<e> ::= (<e>*<e>) #@ n = $1.n + $2.n; weight 2; scope\n"
    notes += " | '(' <e> ')' #@ means -$1; add <e> ::= ($0)\n | x #@ n = k"
    pieces = [*"<>|:=#'\"\\\n ()[],.$@;-+*01ex\0é", "::=", "<e>", "GE_RANGE:", "#@", "c[0]"]
    outcomes = []
    for seed in range(500):
        random = Random(seed)
        text = random.choice([PAGIE, notes])
        for _ in range(random.randint(1, 2)):
            at = random.randrange(len(text))
            text = text[:at] + random.choice(["", *pieces]) + text[at + random.choice([0, 1, 1, 5]) :]
        try:
            cge = representation(
                "cge", rules=text, dialect=random.choice(["ponyge2"] * 3 + ["grape"]), crossover="block"
            )
            first = cge.express(cge.first_genomes(4)).genomes
            sizes = cge.express(cge.crossover[1](first, first.take(np.arange(4)[::-1]))).sizes
            outcomes.append(bool(sizes.any()))
        except InputError as error:
            assert "\n" not in str(error) and "engine.grammar" in str(error)
            outcomes.append(None)
    assert outcomes.count(True) > 30 and outcomes.count(None) > 100
