"""Register programs against a plain interpreter that runs every instruction, dead or not."""

import operator

import numpy as np
import pytest
from every_engine import evolved, problem_named

from sgp.engines.linear.registers import (
    FIRST_FUNCTION,
    SKIP,
    RegisterMachine,
    instruction,
    operand_of,
    operation_of,
    target_of,
)
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.words import value_of
from sgp.randomness import stream

MEANINGS = {
    "real": {"add": lambda a, b, c: a + b, "mul": lambda a, b, c: a * b, "neg": lambda a, b, c: -a},
    "boolean": {"nand": lambda a, b, c: 1 - (a & b), "not": lambda a, b, c: 1 - a, "if": lambda a, b, c: b if a else c},
    "discrete": {"eq": lambda a, b, c: int(a == b), "if": lambda a, b, c: b if a > 0 else c},
}
CONDITIONS = {"real": operator.gt, "boolean": lambda a, b: a, "discrete": operator.eq}
CONSTANTS = {"real": [0.5], "boolean": [], "discrete": [2.0]}


def interpreted(genome, domain, registers, is_protected, row):
    held, is_skipping = [row[register % len(row)] for register in range(registers)], False
    for word, own in genome.reshape(-1, 2).tolist():
        readable = [*held, *row * is_protected, *CONSTANTS[domain], value_of(own)]
        a, b, c = (readable[operand_of(word, place)] for place in range(3))
        if operation_of(word) == SKIP:
            is_skipping = is_skipping or not CONDITIONS[domain](a, b)
            continue
        if not is_skipping:
            held[target_of(word)] = list(MEANINGS[domain].values())[operation_of(word) - FIRST_FUNCTION](a, b, c)
        is_skipping = False
    return held[0]


def outputs(machine, domain, genome, rows):
    encoding = [{"values": 3}] * machine.inputs if domain == "discrete" else None
    graph = lower(machine.programs(Forest.of([genome])))
    return Model(domain, graph, list("xyz")[: machine.inputs], "", encoding).predict(np.array(rows))


@pytest.mark.parametrize("skip_rate", [0, 0.4])
@pytest.mark.parametrize("is_protected", [True, False])
@pytest.mark.parametrize("domain", MEANINGS)
def test_programs_compute_what_the_whole_code_does(domain, is_protected, skip_rate):
    draws, bounds = np.random.default_rng(0), (-1, 1) if domain == "real" else None
    rows = {"real": draws.uniform(-1, 1, (8, 3)), "boolean": draws.integers(2, size=(8, 3))}
    rows = rows.get(domain, draws.integers(1, 4, (8, 3))).tolist()
    machine = RegisterMachine(domain, list(MEANINGS[domain]), 3, 2, is_protected, skip_rate, CONSTANTS[domain], bounds)
    assert machine.registers == (2 if is_protected else 3)
    genomes, rng = machine.random(60, 14, stream(domain)), stream("mutation")
    machine.redraw(genomes.words, np.arange(0, len(genomes.words), 6), rng)
    assert (operation_of(genomes.words[::2]) == SKIP).mean() == pytest.approx(skip_rate, abs=0.05)
    for index in range(len(genomes)):
        expected = [interpreted(genomes[index], domain, machine.registers, is_protected, row) for row in rows]
        np.testing.assert_array_equal(outputs(machine, domain, genomes[index], rows), expected)


def formula_of(machine, genome):
    return Model("real", lower(machine.programs(Forest.of([genome]))), ["x"], "").formula


def genome_of(*lines):
    return np.array([[instruction(*line, 0), 0] for line in lines]).ravel()


def test_the_quartic_has_one_dead_instruction():
    machine, (add, sub, mul), x, one = RegisterMachine("real", ["add", "sub", "mul"], 1, constants=[1]), (2, 3, 4), 8, 9
    genome = genome_of((mul, 1, x, x), (sub, 2, x, x), (add, 0, 1, x), (add, 1, 1, one), (mul, 0, 0, 1))
    assert outputs(machine, "real", genome, [[2.0]]) == [30]
    assert formula_of(machine, genome) == "(x * x + x) * (x * x + 1)"


def test_a_guarded_write_keeps_the_earlier_one_alive_and_a_dead_one_loses_its_guard():
    machine, add, x = RegisterMachine("real", ["add"], 1, skip_rate=0.1), FIRST_FUNCTION, 8
    lines = (add, 0, x, x), (add, 0, x, x), (SKIP, 0, x, x), (add, 3, x, x), (SKIP, 0, 0, x), (add, 0, 0, 1)
    assert formula_of(machine, genome_of(*lines, (SKIP, 0, x, x))) == "if(x + x - x, x + x + x, x + x)"


def test_half_of_the_operands_are_registers_however_many_inputs_there_are():
    words = RegisterMachine("real", ["add"], 100).random_instructions(20_000, stream(0))[::2]
    operands = operand_of(words, 1)
    assert (operands < 8).mean() == pytest.approx(0.5, abs=0.02)
    assert set(operands.tolist()) == set(range(108))


@pytest.mark.parametrize("is_protected", [True, False])
@pytest.mark.parametrize("text", ["x", "2.5", "(x + 1) * (x + 1) - x * (0.25 - 3)", "if(x, 2, 3) + if(1, 2, 1)"])
def test_an_immigrant_keeps_its_outputs(text, is_protected):
    wishes = {
        "functions": ["add", "sub", "mul", "if"],
        "protect_inputs": is_protected,
        "constants": [1],
        "registers": 4,
    }
    code, graph = evolved("linear", "sextic", **wishes).representation, lower(Forest.of([parse(text, "real", ["x"])]))
    rows = [[-0.5], [3.0]]
    expected = Model("real", graph, ["x"], "").predict(np.array(rows))
    np.testing.assert_array_equal(outputs(code.machine, "real", code.lift(graph), rows), expected)


@pytest.mark.parametrize(
    ("limit", "is_taken"),
    [({"registers": 1}, False), ({"registers": 2}, True), ({"max_length": 2}, False), ({"max_length": 3}, True)],
    ids=str,
)
def test_an_immigrant_needs_room(limit, is_taken):
    program = lower(Forest.of([parse("(x + x) * (x - x)", "real", ["x"])]))
    lifted = evolved("linear", "sextic", **limit).representation.lift(program)
    assert not isinstance(lifted, str) if is_taken else lifted == f"over engine.{next(iter(limit))}"


def test_skips_evolve_and_are_scored_as_their_model_predicts():
    search = evolved("linear", "multiplexer", 10, pace=100, functions=["or"], skip_rate=0.4)
    assert "if(" in search.model().formula
    assert problem_named("multiplexer")[1].train_error(search.model()) == search.best_error()


def test_what_does_not_fit_is_refused():
    with pytest.raises(InputError, match="skip_rate=0"):
        evolved("linear", "ant", skip_rate=0.1)
    with pytest.raises(InputError, match="256 inputs at most"):
        RegisterMachine("boolean", ["and"], 257, protect_inputs=False)
    with pytest.raises(InputError, match="engine=stack takes more"):
        RegisterMachine("real", ["add"], 70_000)
