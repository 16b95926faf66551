"""The grammar of all programs of some functions and terminals."""

from collections.abc import Sequence

from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.rules import Alternative, Rule
from sgp.engines.grammars.templates import NOTHING, Templates
from sgp.programs.primitives import Domain, primitive
from sgp.programs.words import constant, symbol


def derived(
    domain: Domain,
    functions: Sequence[str],
    inputs: int,
    constants: Sequence[float],
    random_constants: tuple[float, float] | None,
) -> tuple[Grammar, Templates]:
    """<e> ::= f(<e>, <e>) | ... | <leaf> | ..., with just enough copies of <leaf> for random codons to finish.

    Without random constants no codon chooses the last alternative, and only immigrants bring it.
    """
    calls = [primitive(domain, name, wide=True) for name in functions]
    branches = [Alternative([f"sgp.{f.name}(", *[", "] * (f.arity - 1), ")"], ["<e>"] * f.arity) for f in calls]
    stops = [Alternative(["", ""], ["<leaf>"]) for _ in range(sum(f.arity - 1 for f in calls) + 1)]
    leaves = [Alternative([text], []) for text in [*(f"x[{index}]" for index in range(inputs)), *map(repr, constants)]]
    words = [f.word for f in calls] + [NOTHING] * len(stops)
    words += [symbol(index, 0) for index in range(inputs)] + [constant(value) for value in constants]
    expression, leaf = Rule("<e>", 1, branches + stops), Rule("<leaf>", 2, leaves)
    if has_literals := domain in ("real", "discrete"):
        (leaf.alternatives if random_constants else leaf.hidden).append(Alternative(["constant"], []))
        words.append(NOTHING)
    grammar = Grammar([expression, leaf], (random_constants or (0.0, 0.0)) if has_literals else None)
    return grammar, Templates(grammar, words)
