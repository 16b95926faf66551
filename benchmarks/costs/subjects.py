"""What is timed in a search. All but the controls come from the registries."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from islands.settings import TOPOLOGIES
from sgp.engines.recipes.tree import TreeRecipe
from sgp.record.schema import PROBES
from sgp.search.recipe import ENGINES
from sgp.selection.settings import SELECTIONS
from sgp.trees.operators import CROSSOVERS, MUTATIONS

_DATA_AND_PROGRAMS = ("rows", "columns", "population", "nodes", "bits")
_CONTROLS: dict[str, Any] = {
    "covariant_parsimony": "start",
    "tarpeian": 0.3,
    "equalisation": "dynamic",
    "reject_crossovers": "worse",
    "node_mutation_rate": 0.02,
    "intron_deletion": 0.3,
    "protect": "non_dominated",
    "simplify": True,
    "bounded": True,
    "preset": "fitted",
}


class Subject(NamedTuple):
    """The tree engine with its defaults, but for one thing."""

    part: str
    name: str
    engine: dict[str, Any] = {}
    probes: tuple[str, ...] = ()
    islands: dict[str, Any] = {}
    axes: tuple[str, ...] = _DATA_AND_PROGRAMS


def subjects() -> list[Subject]:
    """The tree engine is first, as the others' reference."""
    everywhere = (*_DATA_AND_PROGRAMS, "islands", "ant")
    engines = [Subject("engines", f"engine={name}", {"name": name}, axes=everywhere) for name in ENGINES]
    return [
        *sorted(engines, key=lambda subject: subject.engine["name"] != "tree"),
        *_operators(),
        *_others("selections", "selection", SELECTIONS),
        *(Subject("probes", f"probes={name}", probes=(name,)) for name in PROBES),
        *(
            Subject("topologies", f"topology={name}", islands={"topology": name}, axes=("islands",))
            for name in TOPOLOGIES
            if name not in ("ring", "edges")
        ),
    ]


def _operators() -> Iterator[Subject]:
    yield from _others("operators", "crossover", list(CROSSOVERS))
    for name in MUTATIONS:
        needs = {"selection": "behavioural"} if name == "archive" else {}
        yield Subject("operators", f"mutation={name}", {"mutation": [name], **needs})
    for key in ("initialisation", "replacement"):
        yield from _others("operators", key, get_args(TreeRecipe.model_fields[key].annotation))
    yield from (Subject("operators", f"{key}={value}".lower(), {key: value}) for key, value in _CONTROLS.items())


def _others(part: str, key: str, names: Any) -> list[Subject]:
    default = TreeRecipe.model_fields[key].default
    return [Subject(part, f"{key}={name}", {key: name}) for name in names if name != default]
