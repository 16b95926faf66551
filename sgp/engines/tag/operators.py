"""Every operator on genomes. Each either puts a graft in place of a span, or swaps two spans."""

import numpy as np
from numba import int64, uint64

from sgp.core.borrowing import borrowed
from sgp.core.jit import helper, kernel
from sgp.engines.grammars.growth import first_above
from sgp.engines.grammars.nodes import alternative_of, literal_between
from sgp.engines.tag import tokens
from sgp.engines.tag.tokens import ADJOINS, AN_ADJUNCTION, ARITY, COUNTS, FIRST_CHILD, NONE, STATE, Span, Tables, site
from sgp.programs.forest import copy_words, with_room
from sgp.randomness import Stream, below, uniform

# The first four draw their grafts, the next two have none, and the last four need a second site.
OPERATORS = [
    *("initialisation", "subtree", "insertion", "lexeme", "deletion", "truncation"),
    *("crossover", "duplication", "relocation", "transposition"),
]
_INITIALISATION, _SUBTREE, _INSERTION, _LEXEME, _DELETION, _, _CROSSOVER, _DUPLICATION, _RELOCATION, _ = range(10)
_FIRST_SITES = np.full(len(OPERATORS), tokens.SUBTREE)
_FIRST_SITES[[_INSERTION, _LEXEME, _DELETION]] = tokens.FREE_ADDRESS, tokens.BARE_LEXEME, tokens.CHILDLESS

# Places in `limits`. Initialisation and subtree mutation grow FEWEST_NEW to MOST_NEW trees of up to LARGEST tokens.
ATTEMPTS, FEWEST_TREES, MOST_TREES, MOST_WORDS, FEWEST_NEW, MOST_NEW, LARGEST = range(7)

Scratch = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def children_of(
    operator: int,
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    donors: np.ndarray,
    donor_starts: np.ndarray,
    donor_ends: np.ndarray,
    limits: np.ndarray,
    tables: Tables,
    scratch: Scratch,
    rng: Stream,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Applies an operator to each genome. A mutant is its own donor, and initialisation takes empty genomes."""
    words, donors, limits, rng = borrowed(words), borrowed(donors), borrowed(limits), borrowed(rng)
    tables, scratch = borrowed_views(tables, scratch)
    new_starts, new_ends = np.empty(len(starts), np.int64), np.empty(len(ends), np.int64)
    total, used = 0, int64(0)
    for at in range(len(starts)):
        total += ends[at] - starts[at]
    children = np.empty(2 * total, np.int64)
    for at in range(len(starts)):
        parent, donor = (starts[at], ends[at]), (donor_starts[at], donor_ends[at])
        children = with_room(children, used, parent[1] - parent[0] + donor[1] - donor[0] + len(scratch[0]))
        new_starts[at] = used
        new_ends[at] = used = vary(
            borrowed(children), used, operator, words, parent, donors, donor, limits, tables, scratch, rng
        )
    return children[:used], new_starts, new_ends


def new_scratch(limits: np.ndarray) -> Scratch:
    """Returns room for a graft, for an elementary tree, and for the states that the tree still lacks."""
    largest = limits[LARGEST]
    return np.empty(largest * limits[MOST_NEW], np.int64), np.empty(largest, np.int64), np.empty(largest, np.int64)


@helper
def borrowed_views(tables: Tables, scratch: Scratch) -> tuple[Tables, Scratch]:
    """The same arrays without reference counts, which helpers take faster."""
    views = borrowed(tables[0]), borrowed(tables[1]), borrowed(tables[2]), borrowed(tables[3]), borrowed(tables[4])
    return views, (borrowed(scratch[0]), borrowed(scratch[1]), borrowed(scratch[2]))


@helper
def vary(
    child: np.ndarray,
    first: int,
    operator: int,
    words: np.ndarray,
    parent: Span,
    donors: np.ndarray,
    donor: Span,
    limits: np.ndarray,
    tables: Tables,
    scratch: Scratch,
    rng: Stream,
) -> int:
    """Writes a child from `first` on, and returns its end. It has room for the parent, the donor and a graft."""
    table, zero, kind = tables[0], int64(0), _FIRST_SITES[operator]
    longest = parent[1] - parent[0] + donor[1] - donor[0] + len(scratch[0])
    may_break_a_bound = limits[FEWEST_TREES] > 1 or longest > limits[MOST_TREES] or longest > limits[MOST_WORDS]
    own = _counted(words, parent if may_break_a_bound else (zero, zero), table)
    for _ in range(limits[ATTEMPTS]):
        cut, graft, state = parent, (zero, zero), zero
        if operator != _INITIALISATION:
            cut = site(words, parent, kind, int64(NONE), graft, table, rng)
            if cut[0] == NONE:
                break
            state = table[alternative_of(words[cut[0]], table), ADJOINS if operator == _INSERTION else STATE]
        if operator <= _LEXEME:
            trees = limits[FEWEST_NEW] + below(rng, limits[MOST_NEW] - limits[FEWEST_NEW] + 1)
            graft = zero, _grow(scratch, state, trees if operator <= _SUBTREE else 1, tables, rng)
        elif operator >= _CROSSOVER:
            wanted = tokens.FREE_ADDRESS if _DUPLICATION <= operator <= _RELOCATION else tokens.SUBTREE
            graft = site(donors, donor, wanted, state, cut if operator >= _RELOCATION else graft, table, rng)
            if graft[0] == NONE:
                continue
            if operator == _DUPLICATION or (operator >= _RELOCATION and graft[0] < cut[0]):
                cut, graft = graft, cut
        source = scratch[0] if operator <= _LEXEME else donors
        if may_break_a_bound and operator < _RELOCATION:
            lost, gained = _counted(words, cut, table), _counted(source, graft, table)
            trees, size = 1 + own[0] - lost[0] + gained[0], own[1] - lost[1] + gained[1]
            if not (limits[FEWEST_TREES] <= trees <= limits[MOST_TREES] and size <= limits[MOST_WORDS]):
                continue
        end = copy_words(child, copy_words(child, first, words, parent[0], cut[0]), source, graft[0], graft[1])
        if operator >= _RELOCATION:
            end = copy_words(child, copy_words(child, end, words, cut[1], graft[0]), words, cut[0], cut[1])
            cut = graft
        return copy_words(child, end, words, cut[1], parent[1])
    return copy_words(child, first, words, parent[0], parent[1])


@helper
def _counted(words: np.ndarray, span: Span, table: np.ndarray) -> tuple[int, int]:
    """Returns a span's adjunctions, and the words that it is known to give a program."""
    total = int64(0)
    for at in range(span[0], span[1]):
        total += table[alternative_of(words[uint64(at)], table), COUNTS]
    return total // AN_ADJUNCTION, total % AN_ADJUNCTION


@helper
def _grow(scratch: Scratch, state: int, trees: int, tables: Tables, rng: Stream) -> int:
    """Grows a graft from a tree of that state and then others at random free addresses. Returns its length."""
    graft, tree, pending = scratch
    table, zero = tables[0], int64(0)
    length = place = zero
    for _ in range(trees):
        if length:
            place = site(graft, (zero, length), int64(tokens.FREE_ADDRESS), int64(NONE), (zero, zero), table, rng)[0]
            if place == NONE:
                break
            state = table[alternative_of(graft[place], table), ADJOINS]
        size = _draw(tree, pending, state, tables, rng)
        for at in range(length - 1, place - 1, -1):
            graft[uint64(at + size)] = graft[uint64(at)]
        copy_words(graft, place, tree, zero, size)
        length += size
    return length


@helper
def _draw(tree: np.ndarray, pending: np.ndarray, state: int, tables: Tables, rng: Stream) -> int:
    table, children, first, sums, constants = tables
    pending[0], top, size = state, 1, 0
    while top:
        top -= 1
        token, last = first[pending[top]], first[pending[top] + 1] - 1
        if token < last:
            token = first_above(sums, token, last, uniform(rng) * sums[last])
        is_constant = len(constants) > 0 and token == len(table) - 1
        tree[size] = literal_between(constants[0], constants[1], uniform(rng)) if is_constant else token
        size += 1
        for child in range(table[token, ARITY] - 1, -1, -1):
            pending[top] = children[table[token, FIRST_CHILD] + child]
            top += 1
    return size
