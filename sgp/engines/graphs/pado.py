"""The genomes of PADO, after Teller and Veloso: nodes of a graph of control flow, in no particular order."""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.engines.graphs import pado_lifting, pado_machine
from sgp.engines.graphs.pado_machine import ACTION, ALWAYS, NO, OPERAND, TEST, WIDTH, YES
from sgp.engines.graphs.pado_problem import machine_for
from sgp.engines.graphs.settings import PadoSettings
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest, copy_words, longest
from sgp.programs.graph import Graph
from sgp.programs.model import Model
from sgp.programs.value_types import ANT
from sgp.randomness import Stream, below
from sgp.trees.alphabet import Alphabet, alphabet, draw, draw_terminal, first_function
from sgp.trees.vocabulary import missing_function

# The actions and the tests that a new node draws from. Repeats add weight.
_CHOICES = "push push push apply apply apply answer answer read write none stop", [ALWAYS, pado_machine.POSITIVE]
_ANT_CHOICES = "move left right none", [pado_machine.FOOD]

Repertoire = tuple[np.ndarray, np.ndarray, Alphabet, int]  # actions, tests, symbols, and the cells of memory


class PadoGraphs(Representation):
    """Graphs for a `PadoMachine`. A genome's program is the part of it that a run could visit."""

    has_programs, can_lift, words_per_node = False, True, WIDTH

    def __init__(self, settings: PadoSettings, problem: BaseProblem, rng: Stream) -> None:
        machine, constants = machine_for(settings, problem), (settings.constants, settings.random_constants)
        self._symbols = alphabet(problem.domain, settings.functions, len(problem.input_names), *constants)
        actions, tests = _ANT_CHOICES if machine.domain == ANT else _CHOICES
        numbers = np.array([pado_machine.ACTIONS.index(action) for action in actions.split()])
        self._repertoire = numbers, np.array(tests), self._symbols, machine.memory
        self._settings, self._machine, self._rng = settings, machine, rng
        self.crossover, self.mutations = ("fragment", self._crossover), [("field", self._mutation)]

    def champion_size(self, program: np.ndarray, model: Model) -> int:
        return model.size

    def first_genomes(self, count: int) -> Forest:
        low, high = (min(bound, self._settings.max_nodes) for bound in self._settings.initial_nodes)
        return Forest.packed(*_random_graphs(count, low, high, self._repertoire, self._rng))

    def express(self, genomes: Forest) -> Expressed:
        words, lengths = _reachable(genomes.words, genomes.starts, genomes.ends, genomes.nodes)
        return Expressed(Forest.packed(words, lengths), sizes=lengths // WIDTH)

    def lift(self, program: Graph) -> np.ndarray | str:
        reason = None if self._machine.domain == ANT else missing_function(self._symbols, program.words)
        return reason or pado_lifting.lifted(program, self._machine, self._settings.max_nodes)

    def _crossover(self, parents: Forest, donors: Forest) -> Forest:
        both = parents.words, parents.starts, parents.ends, donors.words, donors.starts, donors.ends
        return Forest.packed(*_join_fragments(*both, parents.nodes + donors.nodes, self._settings.max_nodes, self._rng))

    def _mutation(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()
        _mutate(mutants.words, mutants.starts, mutants.ends, self._repertoire, self._rng)
        return mutants


@kernel
def _random_graphs(count: int, low: int, high: int, repertoire: Repertoire, rng: Stream) -> tuple:
    words, lengths, used = np.empty(count * high * WIDTH, np.int64), np.empty(count, np.int64), 0
    for graph in range(count):
        nodes = low + below(rng, high - low + 1)
        for first in range(used, used + WIDTH * nodes, WIDTH):
            for field in (ACTION, TEST, YES, NO):
                _redraw(words, first, field, nodes, repertoire, rng)
        lengths[graph], used = WIDTH * nodes, used + WIDTH * nodes
    return words[:used], lengths


@kernel
def _mutate(words: np.ndarray, starts: np.ndarray, ends: np.ndarray, repertoire: Repertoire, rng: Stream) -> None:
    fields = (ACTION, YES, NO, TEST)  # an ant has no choice of tests
    for graph in range(len(starts)):
        nodes, field = (ends[graph] - starts[graph]) // WIDTH, fields[below(rng, 3 + (len(repertoire[1]) > 1))]
        _redraw(words, starts[graph] + WIDTH * below(rng, nodes), field, nodes, repertoire, rng)


@helper
def _redraw(words: np.ndarray, first: int, field: int, nodes: int, repertoire: Repertoire, rng: Stream) -> None:
    """Redraws one field of the node that starts at `first`. An action is drawn with its operand."""
    actions, tests, symbols, cells = repertoire
    if field != ACTION:
        words[first + field] = tests[below(rng, len(tests))] if field == TEST else below(rng, nodes)
        return
    action = words[first + ACTION] = actions[below(rng, len(actions))]
    if action == pado_machine.PUSH:
        words[first + OPERAND] = draw_terminal(symbols, rng)
    elif action == pado_machine.APPLY:
        words[first + OPERAND] = draw(symbols, first_function(symbols), len(symbols), rng)
    else:
        words[first + OPERAND] = below(rng, cells) if action in (pado_machine.READ, pado_machine.WRITE) else 0


@kernel
def _join_fragments(
    parents: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    donors: np.ndarray,
    donor_starts: np.ndarray,
    donor_ends: np.ndarray,
    room: int,
    max_nodes: int,
    rng: Stream,
) -> tuple[np.ndarray, np.ndarray]:
    """Joins the parent's nodes before a cut to the donor's after one. A cut arc goes into the other fragment."""
    words, lengths, used = np.empty(room, np.int64), np.empty_like(starts), 0
    for child in range(len(starts)):
        kept = 1 + below(rng, (ends[child] - starts[child]) // WIDTH)
        offered = (donor_ends[child] - donor_starts[child]) // WIDTH
        cut = below(rng, offered)
        given, donated = min(offered - cut, max_nodes - kept), donor_starts[child] + WIDTH * cut
        middle = copy_words(words, used, parents, starts[child], starts[child] + WIDTH * kept)
        end = copy_words(words, middle, donors, donated, donated + WIDTH * given)
        for first in range(used, end, WIDTH):
            for arc in (first + YES, first + NO):
                if first >= middle:
                    words[arc] = words[arc] - cut + kept if cut <= words[arc] < cut + given else below(rng, kept)
                elif words[arc] >= kept:
                    words[arc] = kept + below(rng, given) if given else below(rng, kept)
        lengths[child], used = end - used, end
    return words[:used], lengths


@kernel
def _reachable(genomes: np.ndarray, starts: np.ndarray, ends: np.ndarray, room: int) -> tuple[np.ndarray, np.ndarray]:
    """Keeps the nodes that a run could visit, numbered as they are found. An arc never taken leads to node 0."""
    words, lengths, used = np.empty(room, np.int64), np.empty_like(starts), 0
    numbers, found = np.empty(longest(starts, ends), np.int64), np.zeros(longest(starts, ends), np.int64)
    for graph in range(len(starts)):
        for node in range((ends[graph] - starts[graph]) // WIDTH):
            numbers[node] = -1 if node else 0
        done, count = 0, 1
        while done < count:
            source = starts[graph] + WIDTH * found[done]
            copy_words(words, used, genomes, source, source + WIDTH)
            for arc in (YES, NO):
                is_idle = words[used + ACTION] == pado_machine.STOP or (arc == NO and words[used + TEST] == ALWAYS)
                target = 0 if is_idle else words[used + arc]
                if numbers[target] < 0:
                    numbers[target], found[count], count = count, target, count + 1
                words[used + arc] = numbers[target]
            done, used = done + 1, used + WIDTH
        lengths[graph] = WIDTH * count
    return words[:used], lengths
