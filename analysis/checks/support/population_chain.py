"""The exact Markov chain of the tree engine's populations on a tiny space. A state counts each program's copies."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import stats

from analysis.checks.support.schemata import point_chances, tree_of
from analysis.checks.support.spaces import ProgramSpace, Words
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.words import arity_of
from sgp.selection.selector import mating_by_error

_MOST_PROGRAMS, _MOST_STATES = 30, 1000
Law = Mapping[Words, float]


class PopulationChain:
    """The transition matrix `moves` for generational replacement, subtree crossover, and subtree and point mutation."""

    def __init__(self, space: ProgramSpace) -> None:
        self._space, self._settings = space, space.settings
        self.programs, population = space.programs(_MOST_PROGRAMS), space.settings.population
        self._numbers = {tree: number for number, tree in enumerate(self.programs)}
        if math.comb(len(self.programs) + population - 1, population) > _MOST_STATES:
            raise InputError(f"this check takes {_MOST_STATES:,} populations at most; lower engine.population")
        members = list(itertools.combinations_with_replacement(range(len(self.programs)), population))
        self.states = np.array([np.bincount(each, minlength=len(self.programs)) for each in members])
        self.errors = space.problem.errors(Forest.of(self.programs))
        self.is_solution = np.array([self._solves(number) for number in range(len(self.programs))])
        self.is_solved = self.states @ self.is_solution > 0
        self.sizes = np.array([len(tree) for tree in self.programs])
        self._grafts = self._grown()
        self._crossed = np.array(
            [[self._graft(root, self._parts(donor)) for donor in self.programs] for root in self.programs]
        )
        self._mutated = np.array([self._mutant(tree) for tree in self.programs])
        self.moves = np.array([self._next(np.array(each)) for each in members])

    def state_of(self, copies: np.ndarray) -> np.ndarray:
        """Returns the number of the state that each row of copies describes."""
        numbers = {state: number for number, state in enumerate(map(tuple, self.states.tolist()))}
        return np.array([numbers[state] for state in map(tuple, copies.tolist())], np.int64)

    def least_chance_of_a_solution(self) -> float:
        """Returns the least chance, in any birth, that subtree mutation happens at the root and grows a solution."""
        settings = self._settings
        rate = settings.mutation_rate * settings.mutation.count("subtree") / len(settings.mutation)
        at_root = min(point_chances(tree_of(tree), settings.points)[()] for tree in self.programs)
        solutions = itertools.compress(self.programs, self.is_solution)
        return rate * at_root * sum(self._grafts.get(tree, 0.0) for tree in solutions)

    def pairs_apart(self) -> int:
        """Counts the zeros in a high power of the matrix. An irreducible, aperiodic chain has none, and no other."""
        paths = np.sign(self.moves)
        for _ in range((len(paths) ** 2).bit_length()):  # past Wielandt's bound
            paths = np.sign(paths @ paths)
        return int(np.count_nonzero(paths == 0))

    def laws(self, first: np.ndarray, generations: int, while_unsolved: bool = False) -> np.ndarray:
        """The chances of the states in each generation, or of being there with no solution seen so far."""
        kept = ~self.is_solved | (not while_unsolved)
        laws = [first * kept]
        for _ in range(generations):
            laws.append(laws[-1] @ self.moves * kept)
        return np.array(laws)

    def _solves(self, number: int) -> bool:
        errors, problem = self.errors[[number]], self._space.problem
        return problem.first_solution(Forest.of([self.programs[number]]), errors, float(errors[0])) is not None

    def _next(self, members: np.ndarray) -> np.ndarray:
        settings, errors = self._settings, self.errors[members]
        weights = mating_by_error(settings, errors, self.sizes[members], settings.parsimony).weights()
        parents = np.bincount(members, weights if weights.any() else None, len(self.programs))
        parents = parents / parents.sum()
        crossed = np.einsum("r,d,rdc->c", parents, parents, self._crossed)
        children = parents + settings.crossover_rate * (crossed - parents)
        children = children + settings.mutation_rate * (children @ self._mutated - children)
        least, births = np.sort(errors)[: settings.elites].tolist(), len(members) - settings.elites
        places = itertools.combinations(np.flatnonzero(errors <= max(least, default=-math.inf)), settings.elites)
        elites = [members[list(chosen)] for chosen in places if sorted(errors[list(chosen)]) == least]
        born = (self.states - np.bincount(chosen, minlength=len(children)) for chosen in elites)
        return np.mean([stats.multinomial.pmf(each, births, children.clip(0, 1)) for each in born], axis=0)

    def _graft(self, tree: Words, grafts: Law) -> np.ndarray:
        """The law of the child. One that breaks a limit is its parent, as is any share that `grafts` leaves out."""
        children = np.zeros(len(self.programs))
        for (start, end, cut), (graft, chance) in itertools.product(self._cuts(tree), grafts.items()):
            children[self._numbers.get(tree[:start] + graft + tree[end:], self._numbers[tree])] += cut * chance
        children[self._numbers[tree]] += max(0.0, 1 - children.sum())
        return children

    def _cuts(self, tree: Words) -> Iterator[tuple[int, int, float]]:
        chances = point_chances(tree_of(tree), self._settings.points)  # from the last word to the first
        for end, (at, chance) in zip(range(len(tree), 0, -1), chances.items(), strict=True):
            yield end - sum(below[: len(at)] == at for below in chances), end, chance

    def _parts(self, donor: Words) -> Law:
        parts: dict[Words, float] = {}
        for start, end, chance in self._cuts(donor):
            parts[donor[start:end]] = parts.get(donor[start:end], 0.0) + chance
        return parts

    def _grown(self) -> Law:
        """Returns the law of `grow`, which picks among all symbols, and at its greatest depth among the terminals."""
        symbols, deepest, law = self._space.listed, self._settings.mutation_depth, {}
        terminals = sum(arity_of(word) == 0 for word in symbols)
        for tree in self.programs:
            if max(depths := [len(at) for at in tree_of(tree)]) <= deepest:
                law[tree] = math.prod(1 / (len(symbols) if depth < deepest else terminals) for depth in depths)
        return law

    def _mutant(self, tree: Words) -> np.ndarray:
        pointed = np.zeros(len(self.programs))
        for place, word in enumerate(tree):
            others = [other for other in self._space.listed if arity_of(other) == arity_of(word) and other != word]
            for other in others or [word]:
                pointed[self._numbers[(*tree[:place], other, *tree[place + 1 :])]] += (
                    1 / len(tree) / max(1, len(others))
                )
        kinds = Counter(self._settings.mutation)
        share = kinds["point"] / kinds.total()
        return share * pointed + (1 - share) * self._graft(tree, self._grafts)
