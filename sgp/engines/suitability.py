"""Which engines suit which problems. An engine says so by refusing to be built.

Building one may compile kernels, so `sgp list` prints FITS, which a test holds to the engines' own answers.
"""

from typing import Any

from sgp.engines.catalogue import ENGINES
from sgp.errors import InputError
from sgp.problems.catalogue import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.randomness import stream
from sgp.search.engine import EngineSettings, IslandContext

KINDS = {
    "real": "regression: csv, diabetes, formula, polynomial and the published targets",
    "labels": "csv with a column of classes; logic takes two classes, from columns of categories",
    "boolean": "parity, multiplexer and the other truth tables",
    "discrete": "classifier",
    "outputs": "adder, multiplier",
    "ant": "ant",
    "shape": "max, lid, size, royal_tree up to level 3",
    "wide": "royal_tree at levels 4 and 5",
    "text": "text, with engine.grammar",
    "t7": "t7",
}
_ROWS = {"real", "labels", "boolean", "discrete"}
_GRAPHS = _ROWS | {"ant", "shape"}
_TREES = _GRAPHS | {"wide"}
_GRAMMARS = _TREES | {"text"}
FITS = {
    "tree": _TREES,
    "random": _TREES,
    "rdo": _ROWS - {"discrete"},
    "gsgp": _ROWS,
    "sshc": _ROWS,
    "slp": _GRAPHS,
    "linear": _GRAPHS | {"t7"},
    "stack": _GRAPHS,
    "cartesian": _GRAPHS | {"outputs"},
    "pado": {"real", "boolean", "discrete", "ant"},
    "logic": {"boolean", "discrete"},
    "ge": _GRAMMARS,
    "age": _GRAMMARS,
    "cge": _GRAPHS | {"text"},
    "gggp": _GRAMMARS,
    "tag3p": _GRAMMARS,
    "lsystem": _TREES,
    "cellular": _GRAPHS,
    "pipe": _GRAMMARS,
    "scfg": _GRAMMARS,
    "peel": _GRAMMARS,
    "gmpe": _GRAMMARS,
    "ants": _GRAMMARS,
}


def settings_for(engine: str, problem: ProblemSettings, **wishes: Any) -> EngineSettings:
    """The problem's suggestions and then these wishes, as far as the engine has such settings."""
    kind, wished = ENGINES[engine], {**problem.engine_defaults(), **wishes}
    return kind(**{"name": engine, **{key: value for key, value in wished.items() if key in kind.model_fields}})


def suits(engine: str, problem: str, **problem_settings: Any) -> bool:
    """With the engine's default settings."""
    chosen = PROBLEMS[problem](name=problem, **problem_settings)
    built = chosen.build(chosen.load(), 0)
    try:
        chosen.check_engine(engine)
        settings_for(engine, chosen).build(built, IslandContext(0, 0, stream("suitability")))
    except InputError:
        return False
    return True
