"""A phenotype means what it does to Python."""

import ast
from random import Random

import mpmath
import numpy as np
import pytest
from grammar_tools import PAGIE, bnf, formulas, genomes, problem, pythons_value, representation, sentences
from oracles import forest_of

from sgp.engines.grammars.reader import ExpressionReader
from sgp.engines.grammars.texts import encoded
from sgp.errors import InputError
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.primitives import primitives_of
from sgp.programs.value_types import ANT, BOOLEAN, DISCRETE, REAL, ROYAL
from sgp.programs.words import constant
from sgp.randomness import stream

INPUTS = np.array([[0.0, 1, -1, 0.3, -2.5, 2], [0.0, 1, 2, -0.7, 0, 2], [1.0, 0, -3, 0.25, 4, 0.5]])


@pytest.fixture(scope="module")
def reader():
    return ExpressionReader(REAL, ["p", "q", "größe"])


def values(programs, inputs=INPUTS):
    return Batch(lower(programs), inputs).outputs()


@pytest.mark.parametrize(
    "text",
    [
        *["1+2*3", "-2.0**2", "2**-1*3", "2**3**2", "2**-x[0]**2", "1--2.0", "01.23", "+-+x[1]", "8/4/2", "1-2-3"],
        *["x[0]**3", "x[0]**x[1]", "x[:, 1]", "x.iloc[:,2]", "x[ -1 ]", ".5 + 5. + 1e-3 + 2E+2", "np.sin (x[0])\n"],
        *["x[0] < x[1]", "x[0] <= x[1]", "x[0] > x[1] + 1", "x[0] >= x[1]", "x[0] == x[1]", "x[0] != x[1]"],
        *["(x[0] > 0) & (x[1] > 0) | ~(x[2] > 0)", "np.where(x[0], x[1], x[2])", "if_(x[0] < 0, 1, 2)"],
        *[f"{name}(x[0], x[1])" for name in ["pdiv", "aq", "ppow", "and_", "or_", "nand_", "nor_", "max_", "sub"]],
        *[f"{name}(x[0])" for name in ["plog", "rlog", "psqrt", "psqrt2", "sigmoid", "not_", "neg", "np.tanh"]],
        *["ppow2(x[0], x[1])", "less_than_or_equal(x[0], x[1])", "greater_than_or_equal(x[0], x[1])"],
    ],
)
def test_as_python_and_the_peers_evaluate_it(reader, text):
    np.testing.assert_allclose(values(reader(encoded([text])))[0], pythons_value(text, INPUTS), rtol=1e-14)


def test_names_of_inputs_and_of_our_own_functions(reader):
    texts = ["größe*p", "sgp.plog(q)", "01"]
    assert formulas(reader(encoded(texts))) == ["z * x", "plog(y)", "1.0"]


@pytest.mark.parametrize("domain", [REAL, BOOLEAN, DISCRETE, ANT, ROYAL])
def test_every_primitive_can_be_called(domain):
    functions = primitives_of(domain).values()
    calls = [f"sgp.{function.name}({', '.join('p' * function.arity)})" for function in functions]
    programs = ExpressionReader(domain, ["p"])(encoded(calls))
    assert programs.words[programs.ends - 1].tolist() == [function.word for function in functions]


@pytest.mark.parametrize(
    ("rules", "called"),
    [
        ("<e> ::= np.<f>(<e>) | x\n<f> ::= tanh | exp", ["exp", "tanh"]),
        ("<e> ::= (<e><s><e>) | (<s><e>) | x\n<s> ::= + | -", ["add", "neg", "sub"]),
        ("<e> ::= x <t>\n<t> ::= + y | ** y", ["add", "pow"]),
        ("<e> ::= <v>*<v>\n<v> ::= x #@ add <v> ::= plog($0)", ["log1pabs", "mul"]),
    ],
)
def test_the_functions_that_a_grammar_can_call(rules, called):
    assert representation("cge", rules=rules).language.translator.called_functions == called


def test_numbers_are_rounded_as_python_rounds_them(reader):
    random = Random(0)

    def digits():
        return "".join(random.choices("0123456789", k=random.choice([1, 2, 8, 16, 17, 30])))

    texts = [
        random.choice(["", "-"]) + f"{digits()}.{digits()}" + random.choice(["", "e-7", "e21", "e-340"])
        for _ in range(2000)
    ]
    texts += ["9007199254740993", "1e22", "1e23", "0.1", "5e-324"]
    assert reader(encoded(texts)).compact().words.tolist() == [constant(float(text)) for text in texts]


def test_random_tokens_are_read_only_if_python_reads_them(reader):
    random = Random(0)
    tokens = ["p", "q", "2.5", "(", ")", "(", ")", "+", "-", "*", "/", "**", "pdiv(", "np.sin(", ","]
    texts = [" ".join(random.choices(tokens, k=random.randint(0, 7))) for _ in range(20_000)]

    def is_expression(text):
        try:
            nodes = list(ast.walk(ast.parse(text.strip(), mode="eval")))
        except SyntaxError:
            return False
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        is_odd = any(isinstance(node, ast.Tuple | ast.Starred | ast.keyword) for node in nodes) or ", )" in text
        return not is_odd and all(
            len(call.args) == {"pdiv": 2, "np.sin": 1}.get(ast.unparse(call.func)) for call in calls
        )

    is_read = (reader(encoded(texts)).sizes > 0).tolist()
    assert [text for text, read in zip(texts, is_read, strict=True) if read != is_expression(text)] == []
    assert sum(is_read) > 500


def test_nesting_has_no_limit_but_size(reader):
    deep, doubling = "(" * 200_000 + "p" + ")" * 200_000, "psqrt2(" * 30 + "p" + ")" * 30
    assert reader(encoded([deep, "np.sin" + deep.replace("(", "(-"), doubling])).sizes.tolist() == [1, 200_002, 0]


def test_precedence_overrides_the_derivation():
    ge = representation("ge", rules="<e> ::= <e>+<e> | <e>*<e> | 1 | 2 | 3")
    assert values(ge.express(genomes([1, 0, 2, 3, 4])).programs)[0, 0] == 7


OPEN = ["<e>+<e>", "<e>-<e>", "<e>*<e>", "-<e>", "<e> <op> <e>", "(<e>)**2", "<d><d>.<d>", "-<d>.<d>", "x[:, <i>]"]
CLOSED = ["(<e> <op> <e>)", "<f>(<e>)", "pdiv(<e>, <t>)", "aq(<t>,<e>)", "(<e>)", "<t>", "(-<e>)", "-0.5", "x[1]"]
PARTS = {"<op>": ["+", "-", "*"], "<f>": ["np.sin", "plog", "psqrt"], "<d>": ["0", "1", "7"], "<i>": ["0", "1", "2"]}


@pytest.mark.parametrize("kinds", [CLOSED, OPEN + CLOSED], ids=["closed", "open"])
def test_generated_grammars_against_python(kinds):
    with_templates = 0
    for seed in range(25):
        random = Random(seed)
        rules = {name: [*random.sample(kinds, 4), "x[0]", "2.0"] for name in ("<e>", "<t>")} | PARTS
        language = representation("gggp", rules=bnf(rules)).language
        derivations = language.first_derivations(30, (1, 3), stream(seed))
        expected = [pythons_value(text, INPUTS) for text in sentences(language.translator, derivations)]
        np.testing.assert_allclose(values(language.express(derivations).programs), expected, rtol=1e-9, atol=1e-9)
        with_templates += language.translator.templates is not None
    assert with_templates == 25 if kinds is CLOSED else with_templates < 5


@pytest.mark.parametrize(
    "rules",
    ["<e> ::= (<e>**<e>) | -2.0 | 2.0", "<e> ::= (<e><s><e>) | (<s><e>) | 3.0\n<s> ::= - | +"],
    ids=["power", "sign"],
)
def test_brackets_alone_do_not_make_a_grammar_compositional(rules):
    language = representation("gggp", rules=rules).language
    derivations = language.first_derivations(60, (1, 1), stream(0))
    expected = [pythons_value(text, INPUTS) for text in sentences(language.translator, derivations)]
    np.testing.assert_allclose(values(language.express(derivations).programs), expected)


def test_boolean_grammars_against_numpy():
    rules = (
        '<e> ::= <e> & <e> | <e> "|" <e> | <e> ^ <e> | ~<e> | (<e> == <e>) | x[:, <i>]\n<i> ::= GE_RANGE:dataset_n_vars'
    )
    built = problem("multiplexer")[1]
    language = representation("gggp", problem("multiplexer"), rules=rules).language
    derivations = language.first_derivations(100, (2, 6), stream(0))
    expected = [pythons_value(text, built.train.cases > 0) for text in sentences(language.translator, derivations)]
    np.testing.assert_array_equal(built.by_row(built.vectors(language.express(derivations).programs)), expected)


def test_the_peers_usual_grammar():
    language = representation("gggp", rules=PAGIE).language
    derivations = language.first_derivations(200, (1, 3), stream(0))
    expected = [pythons_value(text, INPUTS) for text in sentences(language.translator, derivations)]
    np.testing.assert_allclose(values(language.express(derivations).programs), expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("scaling", [False, True])
def test_fitted_constants_are_tied_and_literal_ones_stay(scaling):
    on = problem(formula="2.5*x + sin(1.5*x) * 2.5 + 3", rows=30, scaling=scaling)
    ge = representation("ge", on, rules="<e> ::= c[7]*x + np.sin(c[0]*x) * c[7] + 3 | c[0]*x + c[0] | x")
    programs = ge.express(genomes([0], [1], [2])).programs
    assert on[1].errors(programs)[0] < 1e-6
    first, second = ([word for word in programs[at].view(float).tolist() if word == word] for at in (0, 1))
    assert first[0] == first[2] and first[3] == 3 and first[1] == pytest.approx(1.5)
    x, y = on[1].inputs[0], on[1].target
    assert second[0] == second[1] and (scaling or second[0] == pytest.approx((x + 1) @ y / ((x + 1) @ (x + 1))))
    assert ge.express(genomes([1])).programs[0].tolist() == programs[1].tolist()  # whatever its neighbours


def test_fitted_constants_need_a_real_target():
    with pytest.raises(InputError, match="needs a real target"):
        representation("ge", problem("multiplexer"), rules="<e> ::= c[0] & a0").express(genomes([]))


def test_pow_against_mpmath():
    rng = np.random.default_rng(0)
    a = np.concatenate([rng.uniform(0, 10, 300), np.exp(rng.uniform(-300, 300, 300)), rng.uniform(-9, 0, 300)])
    b = np.concatenate([rng.uniform(-20, 20, 300), rng.uniform(-2, 2, 300), rng.integers(-9, 9, 300)])
    with mpmath.workprec(120):
        exact = np.array([float(mpmath.power(*pair)) for pair in zip(a.tolist(), b.tolist(), strict=True)])
    assert (
        np.abs(values(forest_of([("pow", 0, 1)]), np.stack([a, b]))[0] - exact) <= 4 * np.spacing(np.abs(exact))
    ).all()
