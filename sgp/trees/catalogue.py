"""The tree operators by name. One that lives elsewhere is imported only by a run that uses it."""

import pkgutil

from sgp.core.registry import is_plugin
from sgp.errors import InputError, unknown
from sgp.plugins.code import load
from sgp.problems.problem import BaseProblem
from sgp.trees.crossover import CROSSOVERS, Crossover
from sgp.trees.mutation import MUTATIONS, Mutation
from sgp.trees.variation import Variation

GUIDED_CROSSOVERS = {
    **{name: f"sgp.semantic.guided.replacements:{name}" for name in ("agx", "lgx")},
    **{name: f"sgp.semantic.guided.filters:{name}" for name in ("sdc", "sac", "ssc", "mssc", "klx", "klx_plus")},
}
FILTERED_MUTATIONS = ("sdm", "sam", "ssm", "mssm")
GUIDED_MUTATIONS = {
    **{name: f"sgp.semantic.guided.replacements:{name}" for name in ("rdo", "lti")},
    **{name: f"sgp.semantic.guided.filters:{name}" for name in FILTERED_MUTATIONS},
}
_OTHER_CROSSOVERS: dict[str, str] = {**GUIDED_CROSSOVERS, "terms": "sgp.fitting.operators:crossover"}
_OTHER_MUTATIONS = {**GUIDED_MUTATIONS, "archive": "sgp.selection.archive:archive_mutation"}
_OTHER_MUTATIONS |= {name: f"sgp.fitting.operators:{name}" for name in ("wrap", "unwrap", "new_term")}
CROSSOVER_NAMES, MUTATION_NAMES = [*CROSSOVERS, *_OTHER_CROSSOVERS], [*MUTATIONS, *_OTHER_MUTATIONS]


def check_crossover(name: str) -> str:
    if name in ("none", "off"):
        raise InputError("to switch crossover off, set engine.crossover_rate=0")
    if is_plugin(name):
        load(name)
    elif name not in CROSSOVER_NAMES:
        raise unknown("engine.crossover", name, CROSSOVER_NAMES)
    return name


def check_mutations(names: list[str]) -> list[str]:
    if names in ([], ["none"], ["off"]):
        raise InputError("to switch mutation off, set engine.mutation_rate=0")
    for name in names:
        if is_plugin(name):
            load(name)
        elif name not in MUTATION_NAMES:
            raise unknown("engine.mutation", name, MUTATION_NAMES)
    return names


def crossover_named(name: str, variation: Variation, problem: BaseProblem) -> Crossover:
    if is_plugin(name):
        from sgp.plugins.operators import UsersCrossover

        return UsersCrossover(name, variation, problem)
    return CROSSOVERS[name] if name in CROSSOVERS else pkgutil.resolve_name(_OTHER_CROSSOVERS[name])


def mutation_named(name: str, variation: Variation, problem: BaseProblem) -> Mutation:
    if is_plugin(name):
        from sgp.plugins.operators import UsersMutation

        return UsersMutation(name, variation, problem)
    return MUTATIONS[name] if name in MUTATIONS else pkgutil.resolve_name(_OTHER_MUTATIONS[name])
