"""Grammar engines' parts on their own, and plain versions of what their kernels do."""

import functools
import re
import types

import numpy as np

from islands.config.checking import checked
from sgp.engines.grammars import codons, texts
from sgp.problems.registry import PROBLEMS
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.randomness import stream
from sgp.search.recipe import ENGINES

LECTURE = "<E> ::= (<E><O><E>) | <V>\n<O> ::= + | *\n<V> ::= x | 1"
PAGIE = """
<e> ::= <e>+<e> | <e>-<e> | <e>*<e> | pdiv(<e>,<e>) | psqrt(<e>) | np.sin(<e>) | plog(<e>) |
        x[0] | x[1] | <c><c>.<c><c>
<c> ::= GE_RANGE:10
"""


@functools.cache
def problem(name="formula", **given):
    given = given or (
        {"formula": "x*y + z", "rows": 9, "range": (-2, 2), "scaling": False} if name == "formula" else {}
    )
    chosen = PROBLEMS[name](name=name, **given)
    return chosen, chosen.build(chosen.load(), 0)


def representation(engine, on=None, seed=0, **settings):
    """Without limits on programs, unless they are given."""
    chosen, built = on or problem()
    given = {**chosen.engine_defaults(), "max_size": None, "max_depth": None, **settings}
    return checked("engine", ENGINES[engine], given).representation(built, stream(seed))


def genomes(*lists):
    return codons.genomes_of(Forest.of(lists))


def lists(forest):
    return [forest[index].tolist() for index in range(len(forest))]


def formulas(programs, names="xyz"):
    return [formula(programs[index], names) if programs.sizes[index] else None for index in range(len(programs))]


def sentences(translator, derivations):
    grammar = translator.grammar
    written = texts.SentenceWriter(grammar, [alternative.written for alternative in grammar.alternatives])(derivations)
    return [texts.decoded(written[index]) if written.sizes[index] else None for index in range(len(written))]


def plain_mapping(rules, genome, is_eager=False, wraps=0):
    """The text and the codons read, by rewriting the leftmost nonterminal. `rules` are lists of texts by name."""
    text, used = next(iter(rules)), 0
    while found := re.search(r"<\w+>", text):
        choices, choice = rules[found[0]], 0
        if is_eager or len(choices) > 1:
            if used == len(genome) * (wraps + 1):
                return None, 0
            choice, used = genome[used % len(genome)] % len(choices), used + 1
        text = text[: found.start()] + choices[choice] + text[found.end() :]
    return text, used


def bnf(rules):
    return "\n".join(f"{name} ::= {' | '.join(choices)}" for name, choices in rules.items())


class _Data:
    """Indexed as either peer does it."""

    def __init__(self, inputs):
        self._inputs, self.iloc = inputs, self

    def __getitem__(self, index):
        return self._inputs[index[1] if isinstance(index, tuple) else index]


def _number(truth):
    return np.asarray(truth, float)


PEERS = {
    "np": types.SimpleNamespace(sin=np.sin, cos=np.cos, tanh=np.tanh, exp=np.exp, where=np.where, abs=np.abs),
    "pdiv": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "plog": lambda a: np.log1p(np.abs(a)),
    "psqrt": lambda a: np.sqrt(np.abs(a)),
    "psqrt2": lambda a: np.sign(a) * np.sqrt(np.abs(a)),
    "aq": lambda a, b: a / np.sqrt(1.0 + np.square(b)),
    "rlog": lambda a: np.where(a == 0, 1.0, np.log(np.abs(a))),
    "ppow": lambda a, b: np.float_power(np.abs(a), b),
    "ppow2": lambda a, b: np.sign(a) * np.float_power(np.abs(a), b),
    "sigmoid": lambda a: 1 / (1 + np.exp(-a)),
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "neg": np.negative, "max_": np.maximum},
    "and_": lambda a, b: _number(np.logical_and(a, b)),
    "or_": lambda a, b: _number(np.logical_or(a, b)),
    "nand_": lambda a, b: _number(~np.logical_and(a, b)),
    "nor_": lambda a, b: _number(~np.logical_or(a, b)),
    "not_": lambda a: _number(np.logical_not(a)),
    "if_": np.where,
    "less_than_or_equal": lambda a, b: _number(a <= b),
    "greater_than_or_equal": lambda a, b: _number(a >= b),
}


def pythons_value(text, inputs, **names):
    """What the peers do with a phenotype."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(eval(f"({text})", {**PEERS, "x": _Data(inputs), **names}), inputs.shape[1:])
