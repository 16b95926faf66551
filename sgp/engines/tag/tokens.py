"""How a genome is written, and how places in it are chosen.

An elementary tree is its nodes in preorder, as tokens. An adjunction is OPEN, the auxiliary tree, CLOSE, and stands
just before the token of its address. So a subtree of the genome is a slice, which can be cut out or put before any free
address with its label. A token is a row of the grammar's table, or a `literal`, which stands for the last row.

A token is drawn for a state: a rule, with all that limits its derivation at that place in an elementary tree.
"""

import numpy as np
from numba import int64, uint64

from sgp.core.jit import helper
from sgp.engines.grammars.nodes import alternative_of
from sgp.randomness import Stream, below

# The table's columns. NODE is the alternative, and ADJOINS the state of the auxiliary trees that may adjoin at it, or
# NONE. COUNTS is AN_ADJUNCTION for OPEN, and otherwise the nodes that the token is known to add to a program.
ROLE, STATE, ARITY, FIRST_CHILD, NODE, COUNTS, ADJOINS = range(7)
AN_ADJUNCTION = 1 << 32
LEXEME, SPINE, FOOT, OPEN, CLOSE = range(5)  # roles
FREE_ADDRESS, SUBTREE, CHILDLESS, BARE_LEXEME = range(4)  # kinds of site
NONE = -1

# The table; the states of tokens' children; each state's first token; the sums of weights within each state; and the
# range of constants, if the last row is any constant.
Tables = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]
Span = tuple[int, int]

_DRAWS = 24


@helper
def site(words: np.ndarray, genome: Span, kind: int, state: int, avoided: Span, table: np.ndarray, rng: Stream) -> Span:
    """One of the genome's sites of that kind, all equally likely, or NONE twice. An address is an empty span.

    It has that state, unless that is NONE. A few blind draws usually find one, and spare the search of every token.
    """
    start, end = genome
    chosen, count = (int64(NONE), int64(NONE)), int64(0)
    for turn in range(_DRAWS + end - start if end > start else 0):
        at = start + (below(rng, end - start) if turn < _DRAWS else turn - _DRAWS)
        row, stop = alternative_of(words[uint64(at)], table), at
        own = table[row, ADJOINS if kind == FREE_ADDRESS else STATE]
        if own == NONE or (state != NONE and own != state):
            continue
        if kind == FREE_ADDRESS:
            if at > start and table[alternative_of(words[uint64(at - 1)], table), ROLE] == CLOSE:
                continue
        elif table[row, ROLE] == (LEXEME if kind == BARE_LEXEME else OPEN):
            stop = _end_of(words, at, kind != SUBTREE, table)
        else:
            continue
        if stop == NONE or (stop > avoided[0] and at < avoided[1]):
            continue
        if turn < _DRAWS:
            return at, stop
        count += 1
        if below(rng, count) == 0:
            chosen = at, stop
    return chosen


@helper
def _end_of(words: np.ndarray, root: int, must_be_bare: bool, table: np.ndarray) -> int:
    """Returns the end of a subtree, or NONE if it must be bare and holds an adjunction."""
    missing, at = table[alternative_of(words[uint64(root)], table), ARITY], root + 1
    while missing:
        row = alternative_of(words[uint64(at)], table)
        adjoins = table[row, ROLE] == OPEN
        if must_be_bare and adjoins:
            return NONE
        missing += table[row, ARITY] - 1 + adjoins
        at += 1
    return at
