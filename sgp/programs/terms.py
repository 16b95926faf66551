"""A program as a sum of terms, and how well a linear score for each class can be made from them."""

import math

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, fma, lane, load, splat
from sgp.programs.graph import Graph
from sgp.programs.primitives import ADD, SUB
from sgp.programs.scaling import LEAST_VARIANCE, LEAST_VARIATION
from sgp.programs.words import arity_of, index_of, is_constant

MOST_TERMS = 32


def terms_of(graph: Graph) -> tuple[Graph, np.ndarray, np.ndarray]:
    """Returns (terms, members, starts): a graph whose roots are all the distinct terms, and which belong to whom.

    Program i has the roots `members[starts[i]:starts[i + 1]]`. Terms are what the topmost additions and subtractions
    join. A program of too many has some of them joined, and itself as a further one.
    """
    nodes, members, starts = _terms(*graph)
    return Graph(graph.words, graph.arguments, nodes), members, starts


@kernel
def _terms(words: np.ndarray, arguments: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes, numbers = np.empty(len(words), np.uint32), np.full(len(words), -1, np.int64)
    members, starts = np.empty(len(roots) * (MOST_TERMS + 1), np.int64), np.zeros(len(roots) + 1, np.int64)
    seen_in, pending = np.full(len(words), -1, np.int64), np.empty(MOST_TERMS + 2, np.int64)
    distinct = used = 0
    for program in range(len(roots)):
        pending[0], waiting, is_cut = roots[program], 1, False
        while waiting:
            waiting -= 1
            node = pending[waiting]
            word, is_new = words[node], seen_in[node] != program
            seen_in[node] = program
            if is_constant(word) or not is_new:
                continue
            if arity_of(word) == 2 and (index_of(word) == ADD or index_of(word) == SUB) and not is_cut:
                if used - starts[program] + waiting + 2 <= MOST_TERMS:
                    pending[waiting], pending[waiting + 1] = arguments[node, 1], arguments[node, 0]
                    waiting += 2
                    continue
                is_cut, seen_in[roots[program]], pending[waiting] = True, -1, roots[program]
                waiting += 1
            if numbers[node] < 0:
                numbers[node], nodes[distinct] = distinct, node
                distinct += 1
            members[used] = numbers[node]
            used += 1
        starts[program + 1] = used
    return nodes[:distinct], members[:used], starts


@helper
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """The dot product of contiguous vectors, summed in an order that no CPU changes."""
    sums, whole = splat(0.0, WIDTH), len(first) & -WIDTH
    for offset in range(0, 8 * whole, 8 * WIDTH):
        sums = fma(load(first.ctypes.data + offset, WIDTH), load(second.ctypes.data + offset, WIDTH), sums)
    total = (lane(sums, 0) + lane(sums, 1)) + (lane(sums, 2) + lane(sums, 3))
    total += (lane(sums, 4) + lane(sums, 5)) + (lane(sums, 6) + lane(sums, 7))
    for index in range(whole, len(first)):
        total += first[index] * second[index]
    return total


@kernel
def standardise(outputs: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gives each row of `outputs` a weighted mean of 0 and variance of 1, in place. `weights` have a mean of 1.

    Returns the means, and the factors: 0 for a constant term and NaN for one that is not finite.
    """
    count, rows = outputs.shape
    means, factors, weighted = np.empty(count), np.empty(count), np.empty(rows)
    for term in range(count):
        values = outputs[term]
        mean = dot(values, weights) / rows
        for row in range(rows):
            values[row] -= mean
            weighted[row] = values[row] * weights[row]
        variance, noise = dot(values, weighted) / rows, LEAST_VARIATION * mean
        factor = 1 / math.sqrt(variance) if variance > max(noise * noise, LEAST_VARIANCE) else 0.0
        means[term], factors[term] = mean, factor if variance < np.inf else np.nan
        for row in range(rows):
            values[row] *= factors[term]
    return means, factors


# Unlike sgp.fitting.ridge, which chooses inputs and a penalty for one regression, this scores a whole population.
@kernel
def explained(
    outputs: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    classes: np.ndarray,
    class_count: int,
    ridge: float,
) -> np.ndarray:
    """For each program, the sum of squares of the classes' indicators that ridge regression on its terms explains.

    `outputs` are standardised, and are overwritten. The result is NaN for a program that is not finite.
    """
    count, rows = outputs.shape
    class_sums, roots = np.zeros((count, class_count)), np.empty(rows)
    for row in range(rows):
        roots[row] = math.sqrt(weights[row])
    for term in range(count):
        values = outputs[term]
        for row in range(rows):
            class_sums[term, classes[row]] += values[row] * weights[row]
        for row in range(rows):
            values[row] *= roots[row]

    # With the Cholesky factor L of the terms' products, and their class sums B, it is the squared length of L⁻¹B.
    factor, solved = np.empty((MOST_TERMS + 1, MOST_TERMS + 1)), np.empty((MOST_TERMS + 1, class_count))
    sums = np.zeros(len(starts) - 1)
    for program in range(len(sums)):
        own = members[starts[program] : starts[program + 1]]
        for i in range(len(own)):
            for j in range(i + 1):
                rest = dot(outputs[own[i]], outputs[own[j]])
                for k in range(j):
                    rest -= factor[i, k] * factor[j, k]
                factor[i, j] = math.sqrt(rest + ridge) if i == j else rest / factor[j, j]
            for label in range(class_count):
                rest = class_sums[own[i], label]
                for k in range(i):
                    rest -= factor[i, k] * solved[k, label]
                solved[i, label] = rest / factor[i, i]
                sums[program] += solved[i, label] * solved[i, label]
    return sums
