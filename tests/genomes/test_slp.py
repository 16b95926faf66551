"""Straight-line programs, against the examples of Alonso, Montaña and Puente's method and plain Python."""

import itertools
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from oracles import CORRECTLY_ROUNDED, arities, assert_distributed, depth, size, trees_of, words_of

from sgp.engines.linear.blocks import block_crossover, transplanted
from sgp.engines.recipes.slp import SlpRecipe
from sgp.errors import InputError
from sgp.problems.registry import PROBLEMS
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.graph import is_reference, lower, reference, referent
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.primitives import primitive, primitive_at
from sgp.programs.words import arity_of
from sgp.randomness import stream

NAMES = ["x", "y"]
A, B = "mul x x; add x 2; add u1 1; mul u2 u3", "add x x; mul u1 x; sub u2 1; add u3 u1"


def listing(text):
    """Such as "mul x x; add u1 1"; an instruction of one operand alone copies it."""

    def word(name):
        return reference(int(name[1:]) - 1) if name[0] == "u" else int(parse(name, "real", NAMES)[0])

    rows = [
        [primitive("real", first).word if rest else word(first), *map(word, rest)]
        for first, *rest in map(str.split, text.split(";"))
    ]
    return np.array([[*row, 0, 0, 0][:4] for row in rows]).ravel()


def tree(code):
    """Of the last instruction, in the oracles' form."""

    def operand(word):
        return done[referent(word)] if is_reference(word) else trees_of(Forest.of([[word]]))[0]

    done = []
    for first, *rest in code.reshape(-1, 4).tolist():
        arity = arity_of(first)
        done.append((primitive_at(first).name, *map(operand, rest[:arity])) if arity else operand(first))
    return done[-1]


def value(code, *point):
    return Model("real", listings.effective(Forest.of([code]))[0], NAMES, "").predict([point])[0]


def slp(length, **settings):
    chosen = PROBLEMS["slp_f2"](name="slp_f2")
    given = SlpRecipe(**{**chosen.engine_defaults(), **settings}, length=length)
    return given.representation(chosen.build(None, 0), stream(length))


def test_a_program_with_shared_results():
    code = listing("add x 1; mul u1 u1; add y y; mul u2 u3; sub u4 u3")
    assert value(code, 2, 3) == 48
    blocks = listings.effective(Forest.of([code[:8], code[:12], code]))
    assert [np.count_nonzero(arity_of(blocks[index])) for index in range(3)] == [2, 1, 5]


def test_random_listings_mean_their_trees():
    draws, functions, codes = random.Random(0), arities(CORRECTLY_ROUNDED), []
    for _ in range(300):
        lines = []
        for number in range(draws.randrange(1, 9)):
            operands, name = ["x", "y", "2.5", *(f"u{k + 1}" for k in range(number))], draws.choice([*functions, ""])
            lines.append(" ".join([name, *draws.choices(operands, k=functions.get(name, 1))]))
        codes.append(listing(";".join(lines)))
    programs, trees = listings.effective(Forest.of(codes)), list(map(tree, codes))
    expected = Forest.of(list(map(words_of, trees)))
    assert is_reference(programs.words).any()
    assert listings.written_out(programs).words.tolist() == expected.words.tolist()
    assert [each.tolist() for each in listings.measured(programs)] == [list(map(size, trees)), list(map(depth, trees))]
    assert all(np.array_equal(*pair) for pair in zip(lower(programs), lower(expected), strict=True))


def test_a_long_listing_is_never_expanded():
    code = listing(";".join(["add x x", *(f"add u{k} u{k}" for k in range(1, 200))]))
    programs = listings.effective(Forest.of([code]))
    assert programs.nodes == 401 and listings.measured(programs)[0][0] == 2.0**201
    assert value(code, 3, 0) == 3 * 2.0**200


def test_the_worked_crossover():
    child = transplanted(Forest.of([listing(B)]), Forest.of([listing(A)]), np.array([[2.5 / 4, 1.5 / 3]]))[0]
    assert child.tolist() == listing("add x x; mul x x; add u2 1; add u3 u1").tolist()
    assert value(child, 3, 0) == 16


def test_crossover_draws_an_instruction_and_then_a_place_uniformly():
    pair, chances = [Forest.of([listing(text)]) for text in (B, A)], Counter()
    for root, members in enumerate([1, 1, 2, 4]):
        for place in range(places := 5 - members):
            child = transplanted(*pair, np.array([[(root + 0.5) / 4, (place + 0.5) / places]]))[0]
            chances[child.tobytes()] += Fraction(1, 4 * places)
    children = block_crossover(*(each.take(np.zeros(3000, int)) for each in pair), stream(0))
    assert_distributed([children[index].tobytes() for index in range(3000)], chances)


def test_the_block_keeps_its_meaning_and_the_rest_stays():
    genomes = slp(7).first_genomes(40)
    for pair, root in itertools.product(range(0, 40, 2), range(7)):
        receiver, donor = genomes.take(np.array([pair])), genomes.take(np.array([pair + 1]))
        members = np.count_nonzero(arity_of(listings.effective(Forest.of([donor[0][: 4 * root + 4]])).words))
        for last in range(members - 1, 7):
            shares = np.array([[(root + 0.5) / 7, (last - members + 1.5) / (8 - members)]])
            child, stretch = transplanted(receiver, donor, shares)[0], slice(4 * (last + 1 - members), 4 * last + 4)
            assert words_of(tree(child[: stretch.stop])) == words_of(tree(donor[0][: 4 * root + 4]))
            assert np.delete(child, stretch).tolist() == np.delete(receiver[0], stretch).tolist()


def test_first_programs_draw_functions_and_legal_arguments_uniformly():
    genomes = slp(2, functions=["sin", "cos"], constants=[1]).first_genomes(2000)
    texts = itertools.product(["sin", "cos"], ["x;", "1;"], ["sin", "cos"], ["x", "1", "u1"])
    chances = {listing(" ".join(parts)).tobytes(): 1 / 24 for parts in texts}
    assert_distributed([genomes[index].tobytes() for index in range(2000)], chances)


@pytest.mark.parametrize(("limits", "measure", "most"), [({"max_size": 7}, 0, 7), ({"max_depth": 2}, 1, 2)])
def test_long_first_programs_keep_to_tight_limits(limits, measure, most):
    assert listings.measured(listings.effective(slp(200, **limits).first_genomes(50)))[measure].max() == most


def test_limits_that_no_instruction_fits_are_refused():
    with pytest.raises(InputError, match=r"engine\.max_size=3"):
        slp(5, functions=["add"], max_size=2)


def test_mutation_redraws_one_argument():
    ((_, mutation),) = slp(2, constants=[1]).mutations
    mutants = mutation(Forest.of([listing("sin x; add u1 x")] * 3000))
    chances = {"sin x; add u1 x": 1 / 4 + 1 / 6, "sin 1; add u1 x": 1 / 4}
    chances |= {f"sin x; add {arguments}": 1 / 12 for arguments in ("x x", "1 x", "u1 1", "u1 u1")}
    assert_distributed(
        [mutants[at].tobytes() for at in range(3000)], {listing(k).tobytes(): p for k, p in chances.items()}
    )


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [("slp_f1", 2, 30), ("slp_f2", 1, 6.416546), ("slp_f3", 1, 5.8596), ("slp_f4", 4, 0.243198), ("slp_f4", 0, 1)],
)
def test_the_studys_targets(name, x, y):
    chosen = PROBLEMS[name](name=name, range=(x, x + 1), sampling="grid")
    assert chosen.build(None, 0).target[0] == pytest.approx(y, abs=1e-6)


def test_the_studys_protection():
    assert {"pdiv", "sqrt1"} <= set(PROBLEMS["slp_f1"](name="slp_f1").engine_defaults()["functions"])
    assert value(listing("sub x x; pdiv 5 u1"), 3, 0) == value(listing("sqrt1 x"), -4, 0) == 1
