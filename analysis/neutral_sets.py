"""How connected and how interleaved a representation's neutral sets are, by listing every genotype of a small grammar.

A neutral set is the genotypes whose programs have the same outputs.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.language import GrammarLanguage
from sgp.engines.grammars.mapping import Mapper
from sgp.engines.grammars.settings import GggpSettings
from sgp.errors import InputError, unknown
from sgp.problems.registry import PROBLEMS
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest

__all__ = ["INVALID", "SMALL_GRAMMAR", "NeutralSets", "neutral_sets", "probe"]

SMALL_GRAMMAR = "<e> ::= (<e> <o> <e>) | <v>\n<o> ::= + | *\n<v> ::= x | 1"
INVALID = -1
_MOST_GENOTYPES = 300_000
_MOST_STEPS = 20_000_000


class NeutralSets(NamedTuple):
    """Measures of the neutral sets of a representation. The last three are means over phenotypes."""

    genotypes: int  # the valid ones
    phenotypes: int
    neutral_steps: float  # the share of the steps from valid genotypes that keep the phenotype
    invalid_steps: float
    connectedness: float  # the chance that neutral steps join two different genotypes of a set that has two
    interleaving: float  # the share of the other phenotypes that lie one step from a set
    drift_reach: float  # the same, from the part of the set that a genotype can drift over


def probe(
    engine: str, size: int = 14, rules: str = SMALL_GRAMMAR, problem: str = "quartic", step: int = 6
) -> NeutralSets:
    """Lists every genotype of the grammar `rules`, and measures the neutral sets of their outputs on `problem`.

    With engine="ge", the genotypes are all genomes of `size` codons, and a step changes one codon. With engine="gggp",
    they are all derivations of up to `size` nodes, and a step swaps a subtree of up to `step` nodes for another.
    """
    for kind, name, known in ("engine", engine, ["ge", "gggp"]), ("problem", problem, PROBLEMS):
        if name not in known:
            raise unknown(kind, name, known)
    chosen = PROBLEMS[problem](name=problem)
    if not (built := chosen.build(chosen.load(), 0).offering(SupervisedProblem)):
        raise InputError(f"programs have no outputs to compare on problem={problem}")
    language = GrammarLanguage(GggpSettings.model_validate({"rules": rules, "max_depth": None}), built)
    derivations, steps = _codons(language.grammar, size) if engine == "ge" else _trees(language.grammar, size, step)
    programs = language.express(derivations).programs
    phenotypes, valid = np.full(len(programs), INVALID), np.flatnonzero(programs.sizes)
    if not len(valid):
        raise InputError(f"no genotype of size {size} is valid; raise size")
    outputs = built.by_row(built.vectors(programs.take(valid))).astype(np.float32) + 0  # rounding is no difference
    phenotypes[valid] = np.unique(np.nan_to_num(outputs), axis=0, return_inverse=True)[1]
    return neutral_sets(phenotypes, steps)


def neutral_sets(phenotypes: np.ndarray, steps: np.ndarray) -> NeutralSets:
    """Measures the neutral sets of any graph of genotypes.

    `phenotypes` has each genotype's, numbered from 0, or INVALID. `steps`, of shape (2, n), has each pair of
    neighbouring genotypes once.
    """
    is_valid, count = phenotypes != INVALID, int(phenotypes.max()) + 1
    sources, targets = np.hstack([steps, steps[::-1]])
    sources, targets = sources[is_valid[sources]], targets[is_valid[sources]]
    is_neutral = phenotypes[sources] == phenotypes[targets]
    links = np.ones(is_neutral.sum(), bool), (sources[is_neutral], targets[is_neutral])
    parts = sparse.csgraph.connected_components(sparse.coo_matrix(links, shape=(len(phenotypes),) * 2))[1]
    owners, is_leaving = phenotypes[is_valid], ~is_neutral & is_valid[targets]

    def bordering(groups: np.ndarray) -> np.ndarray:
        pairs = np.unique(groups[sources[is_leaving]].astype(np.int64) * count + phenotypes[targets[is_leaving]])
        return np.bincount(pairs // count, minlength=len(phenotypes)) / max(1, count - 1)

    sizes = np.bincount(owners)
    joined = np.bincount(owners, np.bincount(parts)[parts[is_valid]] - 1)[sizes > 1] / (sizes * (sizes - 1))[sizes > 1]
    return NeutralSets(
        len(owners),
        count,
        _mean(is_neutral),
        _mean(~is_valid[targets]),
        _mean(joined),
        _mean(bordering(phenotypes)[:count]),
        _mean(np.bincount(owners, bordering(parts)[parts[is_valid]]) / sizes),
    )


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan


def _codons(grammar: Grammar, length: int) -> tuple[Forest, np.ndarray]:
    """Returns all genomes' derivations, and the steps. A codon matters only modulo the LCM of the rules' sizes."""
    base = math.lcm(*grammar.count.tolist())
    if not 0 < length <= 64 or base**length > _MOST_GENOTYPES or base**length * length * base > 2 * _MOST_STEPS:
        raise InputError(f"{length} codons of {base} values each are too many or too few genomes to list; change size")
    numbers, places = np.arange(base**length), base ** np.arange(length)
    codons = numbers[:, None] // places % base
    steps = [np.empty((2, 0), np.int64)]
    for place, rise in itertools.product(range(length), range(1, base)):
        lower = numbers[codons[:, place] + rise < base]
        steps.append(np.stack([lower, lower + rise * places[place]]))
    genomes = Forest.packed(codons.ravel(), np.full(len(numbers), length))
    return Mapper(grammar, False, 0, base)(genomes)[0], np.hstack(steps)


def _trees(grammar: Grammar, size: int, step: int) -> tuple[Forest, np.ndarray]:
    derivations = list(itertools.islice(_derivations(grammar, size), _MOST_GENOTYPES + 1))
    if len(derivations) > _MOST_GENOTYPES or size > 64:
        raise InputError(f"derivations of up to {size} nodes are too many to list; lower size")
    arity, alike = grammar.arity.tolist(), defaultdict(list)
    for number, nodes in enumerate(derivations):
        for root in range(len(nodes)):
            missing = itertools.accumulate((arity[node] - 1 for node in nodes[root : root + step]), initial=1)
            if (length := next((at for at, left in enumerate(missing) if left == 0), None)) is not None:
                alike[nodes[:root], nodes[root + length :]].append(number)
    if sum(len(group) ** 2 for group in alike.values()) > _MOST_STEPS:
        raise InputError(f"subtrees of up to {step} nodes make too many steps to list; lower step")
    steps = {pair for group in alike.values() for pair in itertools.combinations(group, 2)}
    return Forest.of(derivations), np.array(sorted(steps), np.int64).reshape(-1, 2).T


def _derivations(grammar: Grammar, size: int) -> Iterator[tuple[int, ...]]:
    pending: list[tuple[tuple[int, ...], list[int]]] = [((), [0])]
    while pending:
        nodes, rules = pending.pop()
        if not rules:
            yield nodes
        elif len(nodes) + grammar.least_size[rules].sum() <= min(size, 64):
            pending += [((*nodes, each), grammar.children_of(each) + rules[1:]) for each in grammar.choices(rules[0])]
