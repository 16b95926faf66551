"""Finds, by a small trial before the run, the edges along which no migrant can be expected to cross."""

import functools
from collections import Counter

import numpy as np

from islands import migration, topology
from islands.migration import Delegation
from islands.setup import SetupSettings
from sgp.core.context import IslandContext
from sgp.problems.problem import BaseProblem
from sgp.randomness import stream
from sgp.search.recipe import Recipe

_TRIAL_GENERATIONS = 4


def barren_pairings(settings: SetupSettings, problem: BaseProblem, seed: int) -> list[str]:
    """A line for each pair of unlike islands in which the receiver refuses all that the sender bred in the trial."""
    engines = settings.engines
    if len(engines) == 1 or not settings.islands.has_migration:
        return []
    problem = problem.for_warmup()
    pairs = {
        (source % len(engines), destination % len(engines))
        for destination, sources in enumerate(topology.sources(settings.islands, seed))
        for source in sources
    }
    bred = functools.cache(lambda sender: _bred(engines[sender], problem, seed))
    lines = []
    for sender, receiver in sorted(pair for pair in pairs if engines[pair[0]] != engines[pair[1]]):
        rng = stream("trial")
        recipe = engines[receiver]
        entry = recipe.build_migration(recipe.build(problem.on_island(rng), IslandContext(seed, receiver, rng)))
        outcomes = [each for party in bred(sender) for each in migration.received(entry, recipe.name, party)]
        if reasons := Counter(outcomes if all(isinstance(each, str) for each in outcomes) else []):
            lines.append(
                f"Expect no migrant to cross from {engines[sender].name} (island {sender}) to {engines[receiver].name} "
                f"(island {receiver}), which refused all that it bred in a trial: {reasons.most_common(1)[0][0]}."
            )
    return lines


def _bred(settings: Recipe, problem: BaseProblem, seed: int) -> list[Delegation]:
    """Without first programs and lone terminals, which say nothing of what the engine's operators make."""
    rng = stream("trial")
    settings = settings.for_warmup()
    search = settings.build(problem.on_island(rng), IslandContext(seed, 0, rng))
    way_out = settings.build_migration(search)
    seen, parties = set(), []
    for generation in range(_TRIAL_GENERATIONS):
        search.next_generation()
        chosen, programs = [], []
        for individual in range(len(search.population)):
            program = way_out.graph_of(individual)
            key = (generation, individual) if isinstance(program, str) else program.words.tobytes()
            if generation and key not in seen and (isinstance(program, str) or program.arguments.any()):
                chosen.append(individual)
                programs.append(program)
            seen.add(key)
        if chosen:
            parties.append(Delegation(way_out.emigrants(np.array(chosen)), [], settings.name, programs))
    return parties
