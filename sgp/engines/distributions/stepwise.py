"""The loop that learns after every few programs. A recorded generation is a series of such steps."""

import numpy as np

from sgp.engines.distributions.engine import Estimation
from sgp.engines.distributions.foraging import forager_for
from sgp.engines.distributions.incremental import Incremental, Scoring
from sgp.engines.distributions.language import Symbols
from sgp.engines.distributions.settings import StepSettings
from sgp.genomes import individuals
from sgp.problems.problem import Problem
from sgp.problems.tree_scoring import evaluator_for
from sgp.programs.forest import Forest
from sgp.search.engine import IslandContext
from sgp.search.evolution import Individuals
from sgp.search.meter import OutOfBudget
from sgp.search.scorer import BATCH_OPERATIONS

_LONGEST_STRETCH = 1024  # programs between looks at the clock
_COMPILED_ROWS, _COMPILED_NODES = 4096, 200_000  # in a step; beyond them a call from Python costs little


class Stepwise(Estimation):
    distribution: Incremental

    def __init__(self, settings: StepSettings, problem: Problem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        self._batch = min(settings.batch, settings.population)
        nodes = self._batch * self.distribution.space.size
        self._stretch = self._batch * min(_LONGEST_STRETCH // self._batch, BATCH_OPERATIONS // (problem.cost * nodes))
        # Samples of the single rule keep to the limits, so they need not be checked step by step.
        self._symbols = self.representation.symbols if self._stretch and not settings.reject_undefined else None
        self._scoring: Scoring = None, None
        if self._symbols and nodes <= _COMPILED_NODES:
            self._scoring = evaluator_for(problem, self._symbols.functions, _COMPILED_ROWS), forager_for(problem)

    def _renewed(self, line: int) -> Individuals:
        """Each immigrant is learned from as a step of its own."""
        self.distribution.make_room()
        for place in self._immigrants[self.sizes()[self._immigrants] > 0]:
            self._learn_from(np.array([place]))
        lines, stride = np.full(self.settings.population, line), self._stretch if self._symbols else self._batch
        shares = (lines[first : first + stride] for first in range(0, len(lines), stride))
        parts = [self._steps(self._symbols, share) if self._symbols else self._step(share) for share in shares]
        samples, errors = zip(*parts, strict=True)
        return samples[0] if len(samples) == 1 else Forest.joined(samples), np.concatenate(errors), lines

    def _step(self, lines: np.ndarray) -> tuple[Forest, np.ndarray]:
        samples = self._samples(len(lines))
        errors = self._evaluate(samples, lines)
        self.distribution.learn(individuals.genomes_of(samples), errors, self._rng)
        return samples, errors

    def _steps(self, symbols: Symbols, lines: np.ndarray) -> tuple[Forest, np.ndarray]:
        """Many of them, with the meter read before and told after."""
        if not (count := self.meter.allowance(len(lines))):
            raise OutOfBudget
        if any(self._scoring):
            derivations, errors = self.distribution.compiled_steps(
                symbols, self._scoring, count, self._batch, self._rng
            )
        else:
            derivations, errors = self._steps_in_python(symbols, count)
        programs = symbols.programs(derivations)
        self._births += count
        self._scored_lines.append(lines)
        self._scored_sizes.append(sizes := programs.sizes.astype(np.float64))
        self.meter.note(programs, programs.nodes, errors)
        if count < len(lines):
            raise OutOfBudget
        return individuals.packed(derivations, programs, sizes), errors

    def _steps_in_python(self, symbols: Symbols, count: int) -> tuple[Forest, np.ndarray]:
        nodes, sizes, errors = [], [], []
        for first in range(0, count, self._batch):
            derivations = self.distribution.sample(min(self._batch, count - first), self._rng)
            errors.append(self._problem.errors(symbols.programs(derivations)))
            self.distribution.learn(derivations, errors[-1], self._rng)
            nodes.append(derivations.words.copy())
            sizes.append(derivations.sizes)
        return Forest.packed(np.concatenate(nodes), np.concatenate(sizes)), np.concatenate(errors)
