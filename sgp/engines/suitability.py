"""Which engines suit which problems. An engine says so by refusing to be built."""

from typing import Any

from sgp.engines.catalogue import ENGINES
from sgp.engines.engine import EngineSettings, Site
from sgp.errors import InputError
from sgp.problems.catalogue import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.randomness import stream


def settings_for(engine: str, problem: ProblemSettings, **wishes: Any) -> EngineSettings:
    """The problem's suggestions and then these wishes, as far as the engine has such settings."""
    kind, wished = ENGINES[engine], {**problem.engine_defaults(), **wishes}
    return kind(**{"name": engine, **{key: value for key, value in wished.items() if key in kind.model_fields}})


def suits(engine: str, problem: str, **problem_settings: Any) -> bool:
    """With the engine's default settings."""
    chosen = PROBLEMS[problem](name=problem, **problem_settings)
    built = chosen.build(chosen.load(), 0)
    try:
        settings_for(engine, chosen).build(built, Site(0, 0, stream("suitability")))
    except InputError:
        return False
    return True
