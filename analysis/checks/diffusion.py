"""Subtree crossover spreads primitives over positions, until programs with one arity histogram are equally likely."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from analysis.checks.support.assumptions import ONLY_CROSSOVER, broken, migration
from analysis.checks.support.check import Check, Control
from analysis.checks.support.lagrange_law import LagrangeLaw
from analysis.checks.support.programs import ARITY_COLUMNS, TreeLanguage, final_populations, language_of
from analysis.checks.support.samples import RunSample
from analysis.checks.support.setups import CROSSOVER_ALONE, MIXED_ARITIES
from analysis.experiments import Grid
from analysis.verdicts import Finding, approximate_over_runs
from sgp.errors import InputError
from sgp.programs.words import arity_of

_ROOT_TOLERANCE = 0.02
_SHAPE_TOLERANCE = 0.05  # a run has only about 100 programs of the size that is looked at
_LEAST_SHAPES, _LARGEST = 3, 7
_ONE_PRODUCT_AT_THE_ROOT = "((x + y) + (x + y)) * ((x + y) + (x + y))"

Shape = tuple[int, ...]  # the arities, in postfix order
Shares = dict[str, list[tuple[float, float]]]  # by quantity, what was predicted and what was measured in each run


class Diffusion(Check):
    prediction = (
        "A function is as common at the root as among all nodes of its arity. Shapes with one arity histogram are "
        "equally common. The root has arity a with the chance π(a)·(1 - m + a), which favours high arities."
    )

    def grids(self) -> list[Grid]:
        common = {**CROSSOVER_ALONE, "engine.population": 2000, "budget.generations": 100, "probes": ["programs"]}
        return [
            Grid({**common, "engine.initial_programs": [_ONE_PRODUCT_AT_THE_ROOT], "repeats": 30}),
            Grid({**common, **MIXED_ARITIES, "repeats": 90}),
        ]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        findings = [finding for sample in samples for finding in _findings(sample)]
        if not findings:
            raise InputError("these programs have one shape for each size and no two functions; see engine.functions")
        return findings

    def controls(self) -> list[Control]:
        fewer = Grid({**self.grids()[0].defaults, "repeats": 3}, {"engine.crossover": "one_point"})
        return [Control("one-point crossover, which keeps positions", self.findings, [fewer])]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return broken(sample, ONLY_CROSSOVER) + migration(sample, "mixes populations that have drifted apart")


def _findings(sample: RunSample) -> list[Finding]:
    language = language_of(sample)
    tree_of, shapes = cache(language.tree), _small_shapes(language.arities)
    at_roots: Shares = defaultdict(list)
    of_shapes: Shares = defaultdict(list)
    for programs in final_populations(sample):
        trees = [tree_of(text) for text in programs["formula"]]
        roots = np.array([tree[-1] for tree in trees])
        law = LagrangeLaw.fitted(programs[ARITY_COLUMNS].mean())
        labels = _root_labels(language, roots, np.concatenate(trees))
        for name, predicted, measured in (*labels, *_root_arities(language, roots, law)):
            at_roots[name].append((predicted, measured))
        for name, predicted, measured in _shapes(shapes, trees):
            of_shapes[name].append((predicted, measured))
    return [
        approximate_over_runs(sample.named(name), np.array(pairs)[:, 0], np.array(pairs)[:, 1], tolerance, len(shares))
        for shares, tolerance in ((at_roots, _ROOT_TOLERANCE), (of_shapes, _SHAPE_TOLERANCE))
        for name, pairs in shares.items()
    ]


def _root_labels(language: TreeLanguage, roots: np.ndarray, nodes: np.ndarray) -> Iterator[tuple[str, float, float]]:
    for arity in language.arities:
        _, *others = [function for function in language.functions if function.arity == arity]
        at_roots, anywhere = roots[arity_of(roots) == arity], nodes[arity_of(nodes) == arity]
        for function in others if len(at_roots) else ():
            name = f"share of {function.name} among roots of arity {arity}"
            yield name, np.mean(anywhere == function.word), np.mean(at_roots == function.word)


def _root_arities(language: TreeLanguage, roots: np.ndarray, law: LagrangeLaw) -> Iterator[tuple[str, float, float]]:
    for arity in language.arities if len(language.arities) > 1 else ():
        yield f"share of roots with arity {arity}", law.of_root(arity), np.mean(arity_of(roots) == arity)


def _shapes(shapes: list[Shape], trees: list[np.ndarray]) -> Iterator[tuple[str, float, float]]:
    counts = Counter(tuple(arity_of(tree).tolist()) for tree in trees if shapes and len(tree) == len(shapes[0]))
    for shape in shapes:
        rivals = [other for other in shapes if sorted(other) == sorted(shape)]
        if len(rivals) > 1 and (total := sum(counts[rival] for rival in rivals)):
            yield f"share of the shape {_drawn(shape)} in its histogram", 1 / len(rivals), counts[shape] / total


def _small_shapes(arities: list[int]) -> list[Shape]:
    """Returns the shapes of the least size that has several."""
    for size in range(1, _LARGEST + 1):
        shapes = [shape for shape in itertools.product([0, *arities], repeat=size) if _is_a_tree(shape)]
        if len(shapes) >= _LEAST_SHAPES:
            return shapes
    return []


def _is_a_tree(shape: Shape) -> bool:
    heights = list(itertools.accumulate(1 - arity for arity in shape))
    return min(heights) == heights[-1] == 1


def _drawn(shape: Shape) -> str:
    stack: list[str] = []
    for arity in shape:
        stack[len(stack) - arity :] = [f"({''.join(stack[-arity:])})" if arity else "•"]
    return stack[0]
