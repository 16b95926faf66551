"""Operon, put together from its parts: its scikit-learn class always scales, and does more than search."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyoperon as op

from benchmarks.support.clocks import stopwatch
from benchmarks.support.searches import TimedRun, duplicate_share, sampled_generations
from sgp.programs.forest import Forest
from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of, index_of, is_constant, value_of
from sgp.tables.dataset import Dataset

_NO_DEPTH_LIMIT = 1000
MOST_ROWS_TO_REPEAT = 100  # with more, a generation outlasts by far any harm that watching does to the caches
_CELLS_AT_ONCE = 1_000_000


def _kind(function: str) -> Any:
    return getattr(op.NodeType, function.capitalize())


class Operon:
    def __init__(self, data: Dataset, engine: Mapping[str, Any]) -> None:
        """`engine` holds sgp's settings."""
        self._engine, self._rows = engine, len(data.train_target)
        self._values = np.asfortranarray(np.vstack([data.train_inputs, data.train_target]).T, np.float32)
        self._dataset, self._range = op.Dataset(self._values), op.Range(0, self._rows)
        *inputs, target = sorted(self._dataset.Variables, key=lambda variable: variable.Index)
        self._inputs = [variable.Hash for variable in inputs]
        self._problem = problem = op.Problem(self._dataset)
        problem.TrainingRange = problem.TestRange = self._range
        problem.Target, problem.InputHashes = target, self._inputs
        problem.ConfigurePrimitiveSet(sum(int(_kind(name)) for name in [*engine["functions"], "constant", "variable"]))
        self._primitives = problem.PrimitiveSet
        self._primitives.SetFrequency(op.Node(op.NodeType.Variable).HashValue, len(inputs))
        self._table, self._metric = op.DispatchTable(), op.MSE()

    def search(self, generations: int, seed: int) -> TimedRun:
        watcher = _Watcher(generations)
        seconds, best = self._run(generations, seed, watcher.look)
        if watcher.programs != self._engine["population"] * (generations + 1):
            raise RuntimeError("Operon stopped early, as it does without a word when its callback fails")
        seconds = watched_seconds = seconds - watcher.seconds
        if self._rows <= MOST_ROWS_TO_REPEAT:
            unwatched_seconds, best_again = self._run(generations, seed, None)
            if best_again != best:
                raise RuntimeError("Operon did not repeat its run")
            seconds = min(seconds, unwatched_seconds)
        to_error = seconds * (1 - watcher.seconds_since_best / watched_seconds)
        duplicates = sum(watcher.duplicates) / len(watcher.duplicates)
        return TimedRun(seconds, watcher.programs, watcher.nodes, math.sqrt(best), duplicates, to_error)

    def trees(self, forest: Forest) -> list[Any]:
        return [self._tree(forest[at]) for at in range(len(forest))]

    def outputs(self, trees: list[Any], rows: int) -> np.ndarray:
        outputs = np.empty((len(trees), rows), np.float32)
        op.EvaluateTrees(trees, self._dataset, op.Range(0, rows), outputs.reshape(-1), 1)
        return outputs

    def scorers(self, trees: list[Any]) -> list[Callable[[], object]]:
        """Two ways to give each tree its error: the evaluator of the search, and the batch interpreter with NumPy."""
        evaluator, rng, individuals = self._evaluator(), op.RandomGenerator(0), [op.Individual() for _ in trees]
        for individual, tree in zip(individuals, trees, strict=True):
            individual.Genotype = tree
        step = max(1, _CELLS_AT_ONCE // self._rows)
        return [
            lambda: [evaluator(rng, individual) for individual in individuals],
            lambda: [self._squared_errors(trees[at : at + step]) for at in range(0, len(trees), step)],
        ]

    def _tree(self, words: np.ndarray) -> Any:
        """Operon's postfix order has the first argument last."""
        stack: list[list[Any]] = []
        for word in words.tolist():
            if is_constant(word):
                node = op.Node.Constant(value_of(word))
            elif arity_of(word):
                node = op.Node(_kind(primitive_at(word).name))
            else:
                node = op.Node(op.NodeType.Variable, self._inputs[index_of(word)])
                node.Value = 1
            stack.append([*(below for _ in range(arity_of(word)) for below in stack.pop()), node])
        return op.Tree(stack.pop()).UpdateNodes()

    def _squared_errors(self, trees: list[Any]) -> np.ndarray:
        residuals = self.outputs(trees, self._rows)
        with np.errstate(all="ignore"):
            residuals -= self._values[:, -1]
            return np.vecdot(residuals, residuals)

    def _evaluator(self) -> Any:
        evaluator = op.Evaluator(self._problem, self._table, self._metric, False)
        evaluator.Budget = sys.maxsize
        return evaluator

    def _run(self, generations: int, seed: int, look: Callable[[Any], None] | None) -> tuple[float, float]:
        """CPU seconds, and the least mean squared error. Operon keeps bare pointers, so every part has a name."""
        engine, limits = self._engine, (_NO_DEPTH_LIMIT, self._engine["max_size"])
        creator = op.BalancedTreeCreator(self._primitives, self._inputs, 0.0)
        initialiser = op.UniformLengthTreeInitializer(creator)
        initialiser.ParameterizeDistribution(*engine["initial_size"])
        initialiser.MinDepth, initialiser.MaxDepth = 1, _NO_DEPTH_LIMIT
        coefficients, noise = op.UniformRealCoefficientAnalyzer(), op.NormalOnePointMutation()
        coefficients.ParameterizeDistribution(*engine["random_constants"])
        noise.ParameterizeDistribution(0, engine["constant_noise"])
        mutations = [
            (op.ReplaceSubtreeMutation(creator, coefficients, *limits), 1.0),
            (op.ChangeVariableMutation(self._inputs), 0.5),
            (op.ChangeFunctionMutation(self._primitives), 0.5),
            (noise, 1.0),
        ]
        mutation, crossover = op.MultiMutation(), op.SubtreeCrossover(0.9, *limits)
        for kind, weight in mutations:
            mutation.Add(kind, weight)
        comparison, evaluator = op.SingleObjectiveComparison(0), self._evaluator()
        selector, generational = op.TournamentSelector(comparison), op.ReplaceWorstReinserter(comparison)
        selector.TournamentSize = engine["tournament_size"]
        optimiser = op.LMOptimizer(self._table, self._problem, 0, 0)
        never_called = op.CoefficientOptimizer(optimiser)
        breeder = op.BasicOffspringGenerator(evaluator, crossover, mutation, selector, selector, never_called)
        config = op.GeneticAlgorithmConfig(
            generations=generations,
            max_evaluations=sys.maxsize,
            local_iterations=0,
            population_size=engine["population"],
            pool_size=engine["population"],
            p_crossover=engine["crossover_rate"],
            p_mutation=engine["mutation_rate"],
            p_local=0.0,
            p_lamarck=0.0,
            epsilon=0.0,
            seed=seed,
            max_time=sys.maxsize,
        )
        algorithm = op.GeneticProgrammingAlgorithm(
            config, self._problem, initialiser, coefficients, breeder, generational
        )
        with stopwatch() as elapsed:
            algorithm.Run(op.RandomGenerator(seed), (lambda: look(algorithm)) if look else None, 1)
        return elapsed.cpu, algorithm.BestModel.GetFitness(0)


class _Watcher:
    """Measures each generation, and keeps count of its own time so that Operon is not charged for it."""

    def __init__(self, generations: int) -> None:
        self.programs = self.nodes = 0
        self.seconds = self.seconds_since_best = 0.0
        self.duplicates: list[float] = []
        self._sampled, self._best, self._left = sampled_generations(generations), math.inf, math.nan

    def look(self, algorithm: Any) -> None:
        entered = time.process_time()
        self._measure(algorithm)
        if (best := algorithm.BestModel.GetFitness(0)) < self._best:
            self._best, self.seconds_since_best = best, 0.0
        else:
            self.seconds_since_best += entered - self._left
        self._left = time.process_time()
        self.seconds += self._left - entered

    def _measure(self, algorithm: Any) -> None:
        everyone = algorithm.Individuals  # this generation, then the one before
        trees = [individual.Genotype for individual in everyone[: len(everyone) // 2]]
        self.programs += len(trees)
        self.nodes += sum(tree.Length for tree in trees)
        if algorithm.Generation in self._sampled:
            spelt = [tuple((node.HashValue, node.Value) for node in tree.Nodes) for tree in trees]
            self.duplicates.append(duplicate_share(spelt))
