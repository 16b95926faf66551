"""The exact schema theorem gives the chance that a child matches a schema, under subtree and one-point crossover."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from analysis.checks.support.assumptions import NO_MUTATION, broken
from analysis.checks.support.births import birth_filters
from analysis.checks.support.check import Check, Control
from analysis.checks.support.programs import language_of
from analysis.checks.support.samples import RunSample
from analysis.checks.support.schemata import NodesByPosition, Parents, matches, schema_of, tree_of
from analysis.checks.support.setups import CROSSOVER_ALONE
from analysis.experiments import Grid
from analysis.verdicts import Finding, exact_share
from sgp.errors import InputError

_TOLERANCE = 0.01
_FROZEN = {
    **CROSSOVER_ALONE,
    "problem": "formula",
    "problem.formula": "x+y+2",
    "problem.sampling": "grid",
    "problem.rows": 4,
    "problem.test_rows": 0,
    "problem.scaling": False,
    "engine.functions": ["add", "sub"],
    "engine.initial_programs": ["x", "x + y", "y - x", "x + y + 3"],
    "engine.population": 100_000,
    "engine.selection": "tournament",
    "engine.tournament_size": 2,
    "engine.crossover_rate": 0.9,
    "budget.generations": 1,
    "probes": ["parents", "programs"],
}
Theory = Callable[[Parents, NodesByPosition, dict[str, Any]], float]  # the last argument is the engine's settings


class Schema(Check):
    prediction = (
        "Each child matches with the chance (1 - crossover rate)·p(schema) + crossover rate·α, where α sums over the "
        "cuts the chances that one parent has the part above and the other the part below."
    )

    schemas: list[str] = Field(["=", "(+ x =)", "(- x x)", "(= (+ = =) =)"], min_length=1)
    """In prefix notation, where = is any one node of that arity."""

    def grids(self) -> list[Grid]:
        return [
            Grid({**_FROZEN, "engine.points": ["uniform", "90/10"]}),
            Grid({**_FROZEN, "engine.crossover": "one_point"}),
        ]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return self._tested(samples, _exact)

    def controls(self) -> list[Control]:
        def other_points(parents: Parents, schema: NodesByPosition, engine: dict[str, Any]) -> float:
            return _exact(
                parents, schema, {**engine, "points": "90/10" if engine["points"] == "uniform" else "uniform"}
            )

        def copying(parents: Parents, schema: NodesByPosition, engine: dict[str, Any]) -> float:
            return parents.copying(schema)

        return [
            Control("crossover neither makes nor breaks a match", lambda samples: self._tested(samples, copying)),
            Control("points are picked the other way", lambda samples: self._tested(samples, other_points)),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return broken(sample, NO_MUTATION) + birth_filters(sample)

    def _tested(self, samples: list[RunSample], theory: Theory) -> list[Finding]:
        findings = []
        for sample in samples:
            language, parents = language_of(sample), _parents(sample)
            programs = sample["programs"]
            children = programs.loc[programs["individual"] >= sample.settings["engine.elites"], "formula"]
            counts = [(tree_of(language.tree(text).tolist()), count) for text, count in children.value_counts().items()]
            for text in self.schemas:
                schema, name = schema_of(text, language), sample.named(f"share of children that match {text}")
                chance = theory(parents, schema, sample.config["engine"])
                found = sum(count for tree, count in counts if matches(tree, schema))
                among = len(samples) * len(self.schemas)
                findings.append(exact_share(name, chance, found, len(children), _TOLERANCE, among))
        return findings


def _exact(parents: Parents, schema: NodesByPosition, engine: dict[str, Any]) -> float:
    if engine["crossover"] == "one_point":
        crossed = parents.one_point_crossover(schema)
    else:
        crossed = parents.subtree_crossover(schema, engine["points"])
    return (1 - engine["crossover_rate"]) * parents.copying(schema) + engine["crossover_rate"] * crossed


def _parents(sample: RunSample) -> Parents:
    """The one population that all the sample's children came from."""
    settings, supplied = sample.settings, sample.settings["engine.initial_programs"]
    if not supplied or settings["islands.engines"] or (sample.runs["generations"] != 1).any():
        raise InputError(
            "this check needs budget.generations=1, from engine.initial_programs, on islands that are alike"
        )
    if settings["engine.crossover"] not in ("subtree", "one_point") or settings["engine.replacement"] != "generational":
        raise InputError("this check needs engine.crossover=subtree or one_point, and engine.replacement=generational")
    rows, language = sample["parents"], language_of(sample)
    by_run = rows.pivot_table(
        "probability", rows["individual"] % len(supplied), ["run_id", "island"], "sum", observed=True
    )
    if by_run.empty or (by_run.max(axis=1) - by_run.min(axis=1)).max() > 1e-9:
        raise InputError("this check needs one whole generation on the same data in every run; see problem.data_seed")
    return Parents([tree_of(language.tree(text).tolist()) for text in supplied], by_run.iloc[:, 0].tolist())
