"""The two searches on genomes of adjunctions."""

import numpy as np

from sgp.engines.tag.operators import OPERATORS, new_scratch
from sgp.engines.tag.representation import Adjunctions
from sgp.engines.tag.settings import TagSettings
from sgp.genomes import probes
from sgp.genomes.engine import GenomeEngine
from sgp.genomes.individuals import genomes_of, sizes_of
from sgp.problems.lid import Shape
from sgp.programs.forest import Forest
from sgp.programs.words import MAX_NODES
from sgp.randomness import uniforms
from sgp.search.evolution import Matches
from sgp.search.meter import OutOfBudget

_STRETCH = 1000  # compiled steps between looks at the clock


class Breeder(GenomeEngine):
    def _children(self, matches: Matches) -> Forest:
        """Operators know only the bounds on size. A child that is otherwise invalid gives way to its parent."""
        children = super()._children(matches)
        if len(invalid := np.flatnonzero(sizes_of(children) == 0)):
            children.put(invalid, self.population.take(matches.parents[invalid]))
        return children


class Climber(GenomeEngine):
    """Hoai, McKay and Essam's stochastic hill climber. An invalid mutant spends a step."""

    settings: TagSettings
    representation: Adjunctions
    admits_only_better = True

    def line_of(self, evaluation: int) -> int:
        return int(self.lines[0])

    def _replace_all(self) -> None:
        """The compiled steps make the same draws as the plain ones, which a probe of operators needs."""
        settings, problem = self.settings, self._problem
        is_plain = settings.rules is not None or settings.max_derivation_depth or not isinstance(problem, Shape)
        if is_plain or (probes.TABLES - {"individuals"}) & set(self._tables):
            for _ in range(settings.steps):
                self._step()
            return
        for done in range(0, settings.steps, _STRETCH):
            planned = min(_STRETCH, settings.steps - done)
            if steps := self.meter.allowance(planned):
                self._steps_on_lid(steps, problem.target)  # type: ignore[attr-defined]
            if steps < planned:
                raise OutOfBudget

    def _step(self) -> None:
        mutations, genome = self.representation.mutations, genomes_of(self.population)
        name, mutation = mutations[int(uniforms(self._rng, 1)[0] * len(mutations))]
        mutant = self.expressed(mutation(genome))
        if self._probe:
            self._probe.add(name, genome, genomes_of(mutant))
        errors = self._evaluate(mutant, self.lines)
        if errors[0] <= self.errors[0] and sizes_of(mutant)[0]:
            self.population, self.errors = mutant, errors

    def _steps_on_lid(self, steps: int, target: tuple[int, int]) -> None:
        from sgp.engines.tag.lid_steps import climb

        operators = np.array([OPERATORS.index(name) for name in self.settings.mutations])
        limits, max_depth = self.representation.limits, int(min(self._max_depth, MAX_NODES))
        context = limits, self.representation.trees.tables, new_scratch(limits), self._rng
        genome = genomes_of(self.population)[0]
        genome, best, errors, nodes = climb(genome, self.errors, steps, operators, target, max_depth, *context)
        self.population, step = self.expressed(Forest.of([genome])), int(errors.argmin())
        self._births, self._invalid = self._births + steps, self._invalid + int(np.isinf(errors).sum())
        if self.meter.count(steps, nodes, step, float(errors[step]), None if errors[step] else step):
            self.meter.champion = self.programs_of(self.expressed(Forest.of([best])))[0].copy()
