"""L-systems on trees.

A genome is its number of rewrites, each symbol's fallback terminal, each symbol's rule, and the axiom. The symbols are
leaves, numbered after the problem's inputs.
"""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.engines.developmental.settings import LSystemSettings
from sgp.engines.developmental.tree_genomes import TreeGenomes
from sgp.genomes.representation import Expressed
from sgp.problems.problem import BaseProblem
from sgp.programs import listings
from sgp.programs.forest import Forest, subtree_start
from sgp.programs.graph import Graph, reference
from sgp.programs.graph_building import expanded, expanded_size
from sgp.programs.words import MAX_NODES, arity_of, index_of, is_constant, symbol
from sgp.randomness import Stream, below, permutation
from sgp.trees import growth
from sgp.trees.alphabet import Alphabet, alphabet, draw_terminal
from sgp.trees.vocabulary import missing_function


class LSystems(TreeGenomes):
    """The representation of L-systems. Two further mutations change the number of rewrites, and a fallback."""

    def __init__(self, settings: LSystemSettings, problem: BaseProblem, rng: Stream) -> None:
        constants = settings.constants, settings.random_constants
        self._settings, self._inputs, self._rules = settings, len(problem.input_names), settings.symbols
        self._terminals = alphabet(problem.domain, [], self._inputs, *constants)
        symbols = alphabet(problem.domain, settings.functions, self._inputs + self._rules, *constants, wide=True)
        super().__init__(symbols, settings.max_length, rng)
        self._max_size = settings.max_size or MAX_NODES
        self._max_depth = MAX_NODES if settings.max_depth is None else settings.max_depth
        self.mutations = [*self.mutations, ("rewrites", self._rewrites_mutation), ("fallback", self._fallback_mutation)]

    def first_genomes(self, count: int) -> Forest:
        """A genome that would outgrow a limit has its rewrites lowered until it fits."""
        parts = self._rules + 1
        low, high = (min(depth, self._max_depth) for depth in self._settings.initial_depth)
        room = min(self._max_size, self._max_length // parts - 1)
        trees = growth.ramped(self._symbols, count * parts, "ramped", (low, high), room, self._rng)
        trees = trees.take(permutation(self._rng, len(trees))).compact()
        heads = _heads(count, self._rules, self._settings.max_rewrites, self._terminals, self._rng)
        words = np.insert(trees.words, np.repeat(trees.starts[::parts], parts), heads)
        genomes, unchecked = Forest.packed(words, trees.sizes.reshape(-1, parts).sum(axis=1) + parts), np.arange(count)
        while len(unchecked):
            sizes, depths = listings.measured(self.express(genomes.take(unchecked)).programs)
            unchecked = unchecked[(sizes > self._max_size) | (depths > self._max_depth)]
            words[genomes.starts[unchecked]] -= 1
        return genomes

    def express(self, genomes: Forest) -> Expressed:
        return Expressed(Forest(*_developed(genomes.words, genomes.starts, genomes.ends, self._inputs, self._rules)))

    def lift(self, program: Graph) -> np.ndarray | str:
        """The program is the axiom, and every rule leaves its symbol as it is."""
        rest = [0, *[symbol(0, 0)] * self._rules, *(symbol(self._inputs + rule, 0) for rule in range(self._rules))]
        if len(rest) + expanded_size(program) > self._max_length:
            return "over engine.max_length"
        return missing_function(self._symbols, program.words) or np.append(rest, expanded(program))

    def _tree_in(self, genomes: Forest, shares: np.ndarray) -> Forest:
        return Forest(genomes.words, *_trees_back(genomes.words, genomes.ends, shares * (self._rules + 1)))

    def _rewrites_mutation(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()
        _redraw_rewrites(mutants.words, mutants.starts, self._settings.max_rewrites, self._rng)
        return mutants

    def _fallback_mutation(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()
        _redraw_fallback(mutants.words, mutants.starts, self._rules, self._terminals, self._rng)
        return mutants


@kernel
def _heads(count: int, rules: int, max_rewrites: int, terminals: Alphabet, rng: Stream) -> np.ndarray:
    """Draws each genome's number of rewrites and its fallbacks."""
    heads = np.empty(count * (rules + 1), np.int64)
    for at in range(len(heads)):
        heads[at] = draw_terminal(terminals, rng) if at % (rules + 1) else below(rng, max_rewrites + 1)
    return heads


@kernel
def _redraw_rewrites(words: np.ndarray, starts: np.ndarray, max_rewrites: int, rng: Stream) -> None:
    for start in starts:
        words[start] = (words[start] + 1 + below(rng, max_rewrites)) % (max_rewrites + 1)


@kernel
def _redraw_fallback(words: np.ndarray, starts: np.ndarray, rules: int, terminals: Alphabet, rng: Stream) -> None:
    for start in starts:
        words[start + 1 + below(rng, rules)] = draw_terminal(terminals, rng)


@kernel
def _trees_back(words: np.ndarray, genome_ends: np.ndarray, skipped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the start and end of one tree in each genome, found by skipping so many whole trees from its end."""
    starts, ends = genome_ends.copy(), np.empty_like(genome_ends)
    for genome in range(len(ends)):
        for _ in range(int(skipped[genome]) + 1):
            ends[genome], starts[genome] = starts[genome], subtree_start(words, starts[genome] - 1)
    return starts, ends


@kernel
def _developed(words: np.ndarray, firsts: np.ndarray, stops: np.ndarray, inputs: int, rules: int) -> tuple:
    """Returns the programs. A symbol's expansion is written once a round, so the work is linear in the rewrites."""
    room = rounds = 1
    for genome in range(len(firsts)):
        room += (stops[genome] - firsts[genome]) * (words[firsts[genome]] + 1)
        rounds = max(rounds, words[firsts[genome]] + 1)
    programs, starts, ends = np.empty(room, np.int64), np.empty_like(firsts), np.empty_like(firsts)
    bounds, roots = np.empty(rules + 2, np.int64), np.empty((rounds, rules), np.int64)
    suspended, used = np.empty((rounds, 2), np.int64), 0
    for genome in range(len(firsts)):
        own = words[firsts[genome] : stops[genome]]
        bounds[rules + 1] = len(own)
        for tree in range(rules, -1, -1):
            bounds[tree] = subtree_start(own, bounds[tree + 1] - 1)
        starts[genome] = used
        used = ends[genome] = used + _write(own, inputs, bounds, programs[used:], roots, suspended)
    return programs[:used], starts, ends


@helper
def _write(
    genome: np.ndarray, inputs: int, bounds: np.ndarray, program: np.ndarray, roots: np.ndarray, suspended: np.ndarray
) -> int:
    """Writes one genome's program, and returns its length. Tree i is genome[bounds[i]:bounds[i + 1]].

    By rounds left, `roots` has where each rule is already written, and `suspended` the tree and place to go on from.
    """
    axiom, left = len(bounds) - 2, genome[0]
    for earlier in range(left + 1):
        for rule in range(axiom):
            roots[earlier, rule] = -1
    tree, at, size = axiom, bounds[axiom], 0
    while True:
        if at == bounds[tree + 1]:
            if tree == axiom:
                return size
            left += 1
            roots[left, tree] = size - 1
            tree, at = suspended[left, 0], suspended[left, 1]
            continue
        word, at = genome[at], at + 1
        rule = index_of(word) - inputs
        if not is_constant(word) and arity_of(word) == 0 and rule >= 0:
            if left and roots[left, rule] < 0:
                suspended[left, 0], suspended[left, 1] = tree, at
                tree, at, left = rule, bounds[rule], left - 1
                continue
            word = reference(roots[left, rule]) if left else genome[1 + rule]
        program[size] = word
        size += 1
