"""A grammar as one engine uses it on one problem: which derivations are valid, and what they compute."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sgp.engines.grammars import nodes
from sgp.engines.grammars.definedness import Definedness
from sgp.engines.grammars.grammar import MOST_NODES
from sgp.engines.grammars.growth import FULL, ROOTED
from sgp.engines.grammars.loading import translator_for
from sgp.engines.grammars.settings import GrammarSettings
from sgp.errors import InputError
from sgp.genomes.representation import Expressed
from sgp.problems.capabilities import Capability, Needs, check
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.graph_building import expanded_size
from sgp.programs.words import MAX_NODES
from sgp.randomness import Stream

_FIRST_ROUNDS = 60
_LARGEST_FIRST = 2000  # nodes in a first derivation, unless the grammar needs more

Draw = Callable[[np.ndarray, np.ndarray], Forest]  # genomes for these depths and levels of `growth`


class GrammarLanguage:
    """Takes derivations to programs and back, within the settings' limits."""

    def __init__(self, settings: GrammarSettings, problem: BaseProblem) -> None:
        self._settings, self._problem = settings, problem
        self.translator = translator_for(settings, problem)
        self.grammar, self.is_text = self.translator.grammar, Capability.TEXT in problem.capabilities
        self.max_depth = settings.max_derivation_depth or MOST_NODES  # of derivations
        self.largest_first = max(_LARGEST_FIRST, 4 * int(self.grammar.least_size[0]))
        self._definedness = definedness_for(settings, problem)
        if self.grammar.least_depth[0] > self.max_depth:
            least = self.grammar.least_depth[0]
            raise InputError(f"engine.max_derivation_depth={self.max_depth} is below the grammar's least, {least}")

    def express(self, derivations: Forest, fits: bool = True) -> Expressed:
        """Returns the derivations' programs, with any c[i] fitted if `fits`.

        A derivation is invalid if it is empty, breaks a condition or a limit, or has a rejected undefined part.
        """
        settings = self._settings
        derivations = nodes.only(derivations, derivations.sizes <= MOST_NODES)
        if settings.max_derivation_depth:
            derivations = nodes.only(derivations, nodes.depths(derivations, self.grammar) <= self.max_depth)
        programs = self.translator.programs(self.translator.attributes.admitted(derivations))
        sizes = programs.sizes
        is_kept = sizes <= (settings.max_size or MAX_NODES) + self.is_text
        if not self.is_text and settings.max_depth is not None:
            doubtful = (is_kept & (sizes > settings.max_depth + 1)).nonzero()[0]
            is_kept[doubtful] = programs.take(doubtful).depths() <= settings.max_depth
        programs = nodes.only(programs, is_kept)
        if fits and self.translator.may_have_parameters:
            programs = self._fitted(programs)
        if self._definedness:
            programs = nodes.only(programs, self._definedness(programs))
        if not self.is_text:
            return Expressed(programs, sizes=programs.sizes)
        sizes, is_valid = programs.sizes, programs.sizes > 0  # a text loses its final 0, and an empty one has size 1
        return Expressed(Forest(programs.words, programs.starts, programs.ends - is_valid), sizes=sizes - (sizes > 1))

    def is_valid(self, derivations: Forest) -> np.ndarray:
        return np.asarray(self.express(derivations, fits=self._definedness is not None).sizes) > 0

    def derivation(self, program: Graph) -> np.ndarray | str:
        """Returns a derivation of a migrant's program, or why there is none."""
        if expanded_size(program) > MAX_NODES:
            return "over engine.max_size"
        found = self.translator.derivation(program)
        if isinstance(found, str) or nodes.depths(Forest.of([found]), self.grammar)[0] <= self.max_depth:
            return found
        return "over engine.max_derivation_depth"

    def grown(self, depths: np.ndarray, levels: np.ndarray, rng: Stream) -> Forest:
        """Returns a random derivation for each depth. Recursive alternatives are preferred on its first `levels`."""
        return self.translator.grown(np.zeros(len(depths), np.int64), depths, levels, self.largest_first, rng)

    def first_derivations(self, count: int, depths: tuple[int, int], rng: Stream) -> Forest:
        return self.ramped(count, depths, partial(self.grown, rng=rng), self.is_valid)

    def ramped(
        self, count: int, depths: tuple[int, int], draw: Draw, is_valid: Callable[[Forest], np.ndarray]
    ) -> Forest:
        """Sensible initialisation (Ryan and Azad 2003). An invalid genome is drawn again, a step smaller."""
        least = int(self.grammar.least_depth[0])
        low, high = (min(least + depth, self.max_depth) for depth in depths)
        turns = np.arange(count) % (2 * (high - low + 1)) + 2 * (low - least)
        genomes, lacking = None, np.arange(count)
        for _ in range(_FIRST_ROUNDS):
            drawn = draw(least + turns[lacking] // 2, np.where(turns[lacking] % 2, FULL, ROOTED))
            if genomes is None:
                genomes = drawn
            else:
                genomes.put(lacking, drawn)
            if not len(lacking := lacking[~is_valid(drawn)]):
                break
            turns = (turns - 1) % (2 * (high - least + 1))
        assert genomes is not None
        return genomes

    def _fitted(self, programs: Forest) -> Forest:
        from sgp.engines.grammars.tied_constants import TiedConstantFitter, is_parameter

        if not is_parameter(programs.compact().words).any():
            return programs
        if not (rows := self._problem.offering(Regression)) or rows.scores_terms:
            raise InputError("engine.grammar has c[i], which is fitted by least squares and so needs a real target")
        check({"fitting the c[i] of engine.grammar": Needs(cannot_take=Capability.FLOAT32)}, rows.offer())
        return TiedConstantFitter(rows)(programs)


def definedness_for(settings: GrammarSettings, problem: BaseProblem) -> Definedness | None:
    """Returns the check of engine.reject_undefined, if that is set and the problem has real inputs."""
    rows = problem.offering(Regression) if settings.reject_undefined else None
    return Definedness(rows.inputs, np.dtype(rows.scoring.precision).type) if rows else None
