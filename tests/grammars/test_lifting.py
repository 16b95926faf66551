from random import Random

import numpy as np
import pytest
from grammar_tools import PAGIE, lists, problem, representation, sentences
from oracles import forest_of, random_tree

from sgp.programs.forest import Forest
from sgp.programs.listings import written_out
from sgp.programs.model import graph_of
from sgp.programs.parser import parse
from sgp.programs.primitives import primitive

AWKWARD = [0.0, -0.0, 5e-324, -5e-324, 1.7976931348623157e308, -1.7976931348623157e308, 0.1, 1.0]
STRATIFIED = """
<e> ::= <e> + <t> | <e> - <t> | <t>
<t> ::= <t> * <f> | <f>
<f> ::= (<e>) | np.<g>(<e>) | x[:, <i>] | <n>.<n> | -<n>.<n>
<g> ::= sin | cos
<i> ::= GE_RANGE:dataset_n_vars
<n> ::= <d> | <n><d>
<d> ::= GE_RANGE:10
"""


@pytest.mark.parametrize("engine", ["ge", "age", "cge", "gggp"])
@pytest.mark.parametrize(
    ("name", "constants"),
    [("formula", AWKWARD), ("quartic", AWKWARD), ("multiplexer", []), ("classifier", [1.0, 9.0]), ("ant", [])],
)
def test_the_derived_grammar_takes_every_program_to_the_bit(engine, name, constants):
    chosen, built = problem(name)
    functions = {each: primitive(built.domain, each).arity for each in chosen.engine_defaults()["functions"]}
    leaves = [*range(len(built.input_names)), *constants]
    programs = forest_of([random_tree(Random(seed), functions, leaves, seed % 4) for seed in range(60)], built.domain)
    own = representation(engine, problem(name), reject_undefined=False, **({"length": 15} if engine == "cge" else {}))
    lifted = Forest.of([own.lift(graph_of(programs[index])) for index in range(len(programs))])
    assert lists(written_out(own.express(lifted).programs)) == lists(programs)


@pytest.mark.parametrize(
    "rules", [PAGIE, STRATIFIED, "<e> ::= <e><o><e> | (<e>) | -<e> | x | y\n<o> ::= + | * | ** | -"]
)
@pytest.mark.parametrize("engine", ["ge", "gggp"])
def test_a_users_grammar_takes_back_its_own_programs(engine, rules):
    own = representation(engine, rules=rules, initial_depth=(1, 3))
    programs = own.express(own.first_genomes(60)).programs
    lifted = [own.lift(graph_of(programs[index])) for index in range(len(programs))]
    assert [each for each in lifted if isinstance(each, str)] == []
    assert lists(own.express(Forest.of(lifted)).programs) == lists(programs)


def lifted(text, engine="gggp", **settings):
    own = representation(engine, **settings)
    found = own.lift(graph_of(parse(text, "real", "xyz")))
    return found if isinstance(found, str) else sentences(own.language.translator, Forest.of([found]))[0]


def test_numbers_are_spelled_with_the_grammars_digits():
    assert lifted("x * 1.5 + log1pabs(y)", rules=PAGIE) == "x[0]*01.50+plog(x[1])"
    assert lifted("-0.30000000000000004", rules=STRATIFIED) == "-0.30000000000000004"


@pytest.mark.parametrize("text", ["(x + y) * x", "x - (y - x)", "1.234", "100", "-1", "z", "cos(x)"])
def test_what_a_grammar_cannot_write_is_refused(text):
    assert lifted(text, rules=PAGIE) == "outside engine.grammar"


def test_other_refusals_name_their_setting():
    assert lifted("tanh(x)") == lifted("tanh(x)", "cge") == "tanh is not in engine.functions"
    assert lifted("sin(x)", max_derivation_depth=2) == "over engine.max_derivation_depth"
    assert lifted("x + y", "ge", max_codons=4) == "over engine.max_codons"
    assert lifted("sin(x + y)", "cge", length=1) == "over engine.length"
    assert lifted("x", "cge", rules="<e> ::= x #@ add <e> ::= y") == "engine.grammar changes as it is used"


def test_a_deep_program_needs_no_recursion():
    program = np.array([parse("x", "real", "x")[0], *[primitive("real", "sin").word] * 20_000])
    ge = representation("ge")
    assert np.array_equal(ge.express(Forest.of([ge.lift(graph_of(program))])).programs[0], program)
