"""A user's function, class or kernel that chooses parents."""

import numpy as np

from sgp.core.context import IslandContext
from sgp.plugins.code import load
from sgp.plugins.failures import bad_result, check_signature
from sgp.plugins.instances import PluginInstance
from sgp.plugins.kernels import is_kernel, occasion_of
from sgp.plugins.population import PopulationView
from sgp.plugins.trees import Language
from sgp.plugins.trials import try_once
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream, permutation
from sgp.selection.mating import FunctionMating, Mating
from sgp.selection.selector import Pool, Selector
from sgp.selection.settings import SelectionSettings


def selector_class(path: str) -> type[Selector]:
    """Returns the user's own subclass of `Selector`, or else the one that calls their code."""
    code = load(path)
    return code if isinstance(code, type) and issubclass(code, Selector) else UsersSelector


class UsersSelector(Selector):
    """Calls the code that engine.selection names, after a trial on populations of edge cases."""

    def __init__(self, settings: SelectionSettings, problem: BaseProblem, island: IslandContext) -> None:
        super().__init__(settings, problem, island)
        self._language, self._generation = Language.of(settings, problem), 0
        self._count = settings.population
        try_once(settings.selection, self._language, self._trial, ("selection", self._count, type(problem)))
        self._plugin_instance = PluginInstance(settings.selection, island.rng, self._language)

    def begin(self, generation: int) -> None:
        self._generation = generation

    def mating(self, pool: Pool) -> Mating:
        population = PopulationView(
            pool.programs, pool.errors, pool.sizes, self.problem, self._language, self._generation
        )

        def draw(count: int, rng: Stream) -> np.ndarray:
            """The parents are shuffled, since the first become root parents and the rest donors."""
            return _chosen(self._plugin_instance, population, count)[permutation(rng, count)]

        return FunctionMating(self.settings, pool.errors, pool.sizes, draw)

    def _trial(self, plugin: PluginInstance) -> list[list[int]]:
        given = ["errors", "sizes"] if is_kernel(plugin.code) else ["population"]
        check_signature(plugin.path, plugin.code, *given, "count", "rng")
        populations = PopulationView.edge_cases(self._count, self.problem, self._language)
        return [
            _chosen(
                plugin, population, len(population) + 1, f"when tried on errors such as {population.errors[:4]}"
            ).tolist()
            for population in populations
        ]


def _chosen(plugin: PluginInstance, population: PopulationView, count: int, occasion: str = "") -> np.ndarray:
    is_compiled = is_kernel(plugin.code)
    with plugin.running(occasion_of(plugin.code, occasion) if is_compiled else occasion) as (function, rng):
        answer = (
            function(*population.arrays(), count, plugin.stream) if is_compiled else function(population, count, rng)
        )
        chosen = np.asarray(answer)
    if chosen.shape != (count,) or chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= len(population):
        raise bad_result(plugin.path, answer, f"a list of {count} whole numbers from 0 to {len(population) - 1}")
    return chosen.astype(np.int64)
