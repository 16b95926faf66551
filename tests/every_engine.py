"""Any engine of the catalogue, on whichever of a few problems it suits."""

import functools
import weakref

from sgp.core.context import IslandContext
from sgp.engines.suitability import settings_for, suits
from sgp.problems.registry import PROBLEMS
from sgp.randomness import stream
from sgp.search.recipe import ENGINES

_RECIPES = weakref.WeakKeyDictionary()
SAMPLE_PROBLEMS = ["sextic", "multiplexer", "ant"]
EXPRESSIONS = [name for name in ENGINES if name != "pado"]  # tests/graphs holds PADO to what applies of their tests


@functools.cache
def problems_for(engine):
    suited = [problem for problem in SAMPLE_PROBLEMS if suits(engine, problem)]
    assert suited, f"add a problem that {engine} suits to SAMPLE_PROBLEMS"
    return suited


@functools.cache
def problem_named(name):
    chosen = PROBLEMS[name](name=name)
    return chosen, chosen.build(chosen.load(), 0)


def evolved(engine, problem, generations=0, tables=(), pace=24, **wishes):
    """After generation 0 and so many more. A wish for a setting that the engine lacks is dropped."""
    chosen, built = problem_named(problem)
    settings = settings_for(engine, chosen, **ENGINES[engine].paced(pace), **wishes)
    search = settings.build(built, IslandContext(0, 0, stream(engine, problem), tables))
    _RECIPES[search] = settings
    for _ in range(generations + 1):
        search.next_generation()
    return search


def migration_of(search):
    """Of a search that `evolved` made."""
    return _RECIPES[search].build_migration(search)
