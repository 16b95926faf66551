"""Users' probes. Each has a table of its own, whose name holds the digest of its code, so an edit is measured anew."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from sgp.errors import InputError
from sgp.plugins.code import load, pinned
from sgp.plugins.decorators import mark_of
from sgp.plugins.failures import PluginError, bad_result
from sgp.plugins.fingerprint_calls import for_probe
from sgp.plugins.fingerprints import Trial, fingerprint
from sgp.plugins.instances import PluginInstance, collecting_instances, takes_rng
from sgp.plugins.population import PopulationView
from sgp.plugins.trees import Language
from sgp.problems.problem import BaseProblem
from sgp.randomness import stream
from sgp.record.plans import digest
from sgp.record.schema import USERS_TABLES, versioned
from sgp.search.recipe import Recipe
from sgp.search.search import Search

_TYPES = {float: pa.float64(), int: pa.int64(), bool: pa.bool_(), str: pa.string()}
_CONVERSIONS: dict[type, Any] = {int: operator.index}  # int would drop a fraction


def path_of(table: str) -> str:
    """Returns the import path of the probe that fills a table."""
    return table.partition("-")[0]


def table_of(name: str) -> str:
    """Returns the table of the probe at an import path. Given a table, it checks that code and data are unchanged."""
    path = path_of(name)
    if not mark_of(load(path), {}):
        raise PluginError(f"{path} must state its table's columns, as in @probe(depth=int, share=float)")
    version = pinned(path).digest
    if pinned(path).may_read_data:
        version = digest(version, fingerprint(Trial(path, "probe", functools.partial(for_probe, path))).digest)
    if name not in (path, table := f"{path}-{version[:8]}"):
        raise InputError(f"the code or data of {path} has changed since these runs were planned")
    return declared(table)


def declared(table: str) -> str:
    """Tells the record the columns of a probe's table, and returns the table."""
    types = {column: _TYPES[kind] for column, kind in mark_of(load(path_of(table)), {}).items()}
    USERS_TABLES[table] = versioned(run_id=pa.string(), island=pa.int64(), generation=pa.int64(), **types)
    return table


class UsersProbe:
    """A user's probe on one island. Its random numbers are its own, so that it changes no search."""

    def __init__(self, table: str, settings: Recipe, problem: BaseProblem, seed: int, island: int) -> None:
        self.table, self._problem, self._language = declared(table), problem, Language.of(settings, problem)
        self._plugin_instance = PluginInstance(path_of(table), stream(seed, "probe", island), self._language)
        self._columns = mark_of(load(path_of(table)), {})
        self._takes_rng, self._name = takes_rng(self._plugin_instance.code), (seed, "probe", island)

    def rows(self, search: Search, generation: int) -> list[tuple]:
        """Returns the probe's rows for the generation that the search has just made."""
        self._plugin_instance.stream[:] = stream(*self._name, generation)
        population = search.population
        trees = population.programs if search.representation.has_programs else None
        errors = search.true_errors(population) if trees else population.errors
        return self._rows(PopulationView(trees, errors, population.sizes, self._problem, self._language, generation))

    def _rows(self, population: PopulationView, occasion: str = "") -> list[tuple]:
        with self._plugin_instance.running(occasion) as (function, rng):
            answer = function(population, rng=rng) if self._takes_rng else function(population)
            rows = [] if answer is None else [answer] if isinstance(answer, Mapping) else list(answer)
        return [self._cells(row) for row in rows]

    def _cells(self, row: Any) -> tuple:
        expected = (
            f"a dict, or several, of {', '.join(f'{name}: {kind.__name__}' for name, kind in self._columns.items())}"
        )
        if not isinstance(row, Mapping) or row.keys() != self._columns.keys():
            raise bad_result(self._plugin_instance.path, row, expected)
        try:
            return tuple(_cell(row[name], kind) for name, kind in self._columns.items())
        except (TypeError, ValueError, OverflowError):
            raise bad_result(self._plugin_instance.path, row, expected) from None


def try_probe(table: str, settings: Recipe, problem: BaseProblem) -> None:
    """Refuses a probe that fails on a population of edge cases, or whose state cannot be saved."""
    with collecting_instances():
        probe = UsersProbe(table, settings, problem, 0, 0)
    population = PopulationView.edge_cases(settings.individuals, problem, probe._language)[0]
    probe._rows(population, f"when tried on errors such as {population.errors[:4]}")
    probe._plugin_instance.state()


def _cell(value: Any, kind: type) -> Any:
    cell = None if value is None else _CONVERSIONS.get(kind, kind)(value)
    if kind is int and not -(2**63) <= (cell or 0) < 2**63:
        raise OverflowError
    return cell
