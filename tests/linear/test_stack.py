"""Stack programs against a plain interpreter."""

import numpy as np
import pytest
from every_engine import evolved

from sgp.engines.linear.stack import DUP, SWAP
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.primitives import primitive, primitive_at
from sgp.programs.words import arity_of, is_constant, symbol, value_of

MEANINGS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "neg": lambda a: -a,
    "if": lambda a, b, c: b if a > 0 else c,
}
X = symbol(0, 0)


def interpreted(genome, x):
    stack = []
    for token in genome.tolist():
        if token == DUP:
            stack += stack[-1:]
        elif token == SWAP:
            stack[-2:] = reversed(stack[-2:])
        elif not (arity := arity_of(token)):
            stack.append(value_of(token) if is_constant(token) else x)
        elif arity <= len(stack):
            stack[-arity:] = [MEANINGS[primitive_at(token).name](*stack[-arity:])]
    return stack[-1] if stack else 0


@pytest.fixture(scope="module")
def code():
    wishes = {"functions": list(MEANINGS), "constants": [2, 3], "random_constants": (-1, 1), "initial_length": (1, 40)}
    return evolved("stack", "sextic", **wishes).representation


def output(program, x):
    return Model("real", program, ["x"], "").predict(np.array([[x]]))[0]


def test_a_function_without_arguments_does_nothing(code):
    add, mul, sub = (primitive("real", name).word for name in ("add", "mul", "sub"))
    programs = code.express(Forest.of([[add, X, DUP, mul, X, sub], [add, SWAP, DUP]])).programs
    assert [output(programs[0], 3.0), output(programs[1], 3.0)] == [6, 0]


def test_programs_compute_what_their_tokens_do(code):
    genomes = code.first_genomes(400)
    programs = code.express(genomes).programs
    for index in range(len(genomes)):
        assert output(programs[index], -0.7) == interpreted(genomes[index], -0.7)


def test_an_empty_stack_is_invalid_where_there_is_no_zero():
    boolean = evolved("stack", "multiplexer").representation
    assert boolean.express(Forest.of([[DUP], [X]])).programs.sizes.tolist() == [0, 1]
