"""Programs taken apart into the terms of their outermost sums."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.fitting.chains import DIVIDES, END, START, Chain, appended, new_chain, read_sum
from sgp.fitting.rules import DIV_WORD
from sgp.programs.forest import Forest, copy_words, depth_of, longest
from sgp.programs.words import constant, is_constant

_ONE = constant(1.0)


class Terms(NamedTuple):
    """Trees without their coefficients. One that divides its coefficient is written 1 / x, and that 1 is not free."""

    words: np.ndarray
    is_free: np.ndarray  # by word
    starts: np.ndarray
    ends: np.ndarray
    divides: np.ndarray
    depths: np.ndarray
    firsts: np.ndarray  # each program's first term, and then the number of all terms


def terms_in(programs: Forest, is_split: bool) -> Terms:
    """Programs that are not split are one term each."""
    return Terms(*_terms(programs.words, programs.starts, programs.ends, programs.nodes, is_split))


@helper
def link(chain: Chain, place: int, terms: Terms, term: int, weight: float) -> None:
    divides = terms.divides[term]
    chain.spans[place, START], chain.spans[place, END] = terms.starts[term] + divides, terms.ends[term] - divides
    chain.spans[place, DIVIDES], chain.weights[place] = divides, weight


@kernel
def _terms(words: np.ndarray, starts: np.ndarray, ends: np.ndarray, nodes: int, is_split: bool) -> tuple:
    out, is_free = np.empty(nodes + 1, np.int64), np.zeros(nodes + 1, np.bool_)
    begins, finishes = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    divides, depths, firsts = np.empty(nodes, np.int64), np.empty(nodes, np.int64), np.zeros(len(starts) + 1, np.int64)
    chain, stack = new_chain(longest(starts, ends)), np.empty(longest(starts, ends) + 3, np.int64)
    used = term = 0
    for program in range(len(starts)):
        chain.spans[0, START], chain.spans[0, END], chain.spans[0, DIVIDES] = starts[program], ends[program], 0
        for place in range(read_sum(words, ends[program] - 1, chain)[0] if is_split else 1):
            begins[term], divides[term] = used, chain.spans[place, DIVIDES]
            first = appended(out, used, _ONE, divides[term] != 0)
            used = copy_words(out, first, words, chain.spans[place, START], chain.spans[place, END])
            for position in range(first, used):
                is_free[position] = is_constant(out[position])
            depths[term] = depth_of(out, first, used, stack)
            used = finishes[term] = appended(out, used, DIV_WORD, divides[term] != 0)
            term += 1
        firsts[program + 1] = term
    return out[:used], is_free[:used], begins[:term], finishes[:term], divides[:term], depths[:term], firsts
