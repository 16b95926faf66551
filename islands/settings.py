"""The settings of the archipelago, the budget and the recording."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from islands.config.checking import checked
from islands.migration_rules import EdgePolicies, EdgePolicy, Emigrants, MigrationRule, Rate, Replacement
from sgp.core.registry import is_plugin
from sgp.core.settings import Count, Natural, Settings
from sgp.engines.parameters import NamedPart, with_parameters_of
from sgp.errors import InputError, unknown
from sgp.problems.views import VIEWS, IslandViews, ViewEntry, arguments_in
from sgp.record.schema import PROBES, is_users_table
from sgp.search.migration_policies import EMIGRANT_POLICIES, REPLACEMENT_POLICIES
from sgp.search.topologies import MOST_ISLANDS, TOPOLOGIES

DEFAULT_GENERATIONS = 100
_LONGEST_LAG = 1000
_OF_MIGRATION = {"degree", "lag", "stop", "migrants", "rate", "emigrants", "replacement", "rules", "reshuffle"}


class Archipelago(Settings):
    """The islands of a run, and the migration between them."""

    count: int = Field(1, ge=1, le=MOST_ISLANDS)
    """The number of islands. With `engines` or `views`, by default one for each."""
    topology: str = "ring"
    """Who sends migrants to whom: ring, two_way_ring, torus, star, complete, random_regular, none, edges; rotating or
    exponential, which change each epoch; a generator such as networkx.wheel_graph; or your own function."""
    degree: Count = 2
    """With random_regular: how many islands each one sends to, and receives from."""
    edges: list[tuple[Natural, Natural]] = []
    """With topology=edges: [[source,destination],...], with islands numbered from 0."""
    graph: str | None = None
    """A GraphML, GML or GEXF file that holds the topology. Its nodes are the islands."""
    reshuffle: Count | None = None
    """Deal the islands to the topology's nodes at random, afresh every so many generations."""
    interval: Count = 10
    """Generations in an epoch. Migrants move between epochs."""
    lag: int | Literal["free"] = 0
    """Epochs that migrants spend on the way, which lets fast islands run ahead of slow ones. With free, no island waits
    for migrants; such a run replays, but does not repeat."""
    stop: Literal["all", "any"] = "all"
    """The run ends early when all islands ask to stop, or as soon as any does. The latter needs lag=free."""
    migrants: Count | None = None
    """Programs copied along each edge. By default 2."""
    rate: Rate | None = None
    """The same as a share of the sender's population."""
    emigrants: Emigrants = "best"
    """Who is copied: best, random, tournament, or your own function."""
    replacement: Replacement = "worst"
    """Whom an immigrant displaces: worst, random, worst_if_better, or your own function. Elites are never displaced."""
    rules: list[MigrationRule] = []
    """Another interval, migrants, rate, emigrants or replacement for some islands or edges:
    [{source:0,interval:2},{source:1,destination:2,migrants:5}]."""
    shared_stream: bool = False
    """Give every island the same random numbers. This defeats the purpose of islands, and so serves as a control."""
    engines: list[str | dict[str, Any]] = []
    """Engines, or changes to the engine settings, dealt to the islands in turn: [tree,slp,{name:ge,population:50}]."""
    match: bool = True
    """Give unlike engines the default limits and functions with which they can hold each other's programs."""
    views: list[ViewEntry] = []
    """The problem as each island sees it, dealt in turn: common, split, sample, bootstrap, inputs, log, reciprocal,
    sqrt, square, {error:mae}, or your own function. The champion is judged on the common problem."""

    @model_validator(mode="before")
    @classmethod
    def _has_an_island_for_each_entry(cls, given: dict[str, Any]) -> dict[str, Any]:
        entries = max(len(_listed(given.get(key))) for key in ("engines", "views"))
        return {"count": entries, **given} if entries else given

    @field_validator("rules", mode="before")
    @classmethod
    def _as_rules(cls, given: Any) -> Any:
        """So that a refusal names the key of the rule."""
        rules = [checked("islands.rules", MigrationRule, each) for each in _listed(given) if isinstance(each, dict)]
        return rules if rules and len(rules) == len(given) else given

    @field_validator("lag", mode="before")
    @classmethod
    def _is_a_lag(cls, lag: Any) -> Any:
        if lag != "free" and (isinstance(lag, bool) or lag not in range(_LONGEST_LAG + 1)):
            raise ValueError(f"give a whole number of epochs up to {_LONGEST_LAG:,}, or free")
        return lag

    @model_validator(mode="after")
    def _is_possible(self) -> "Archipelago":
        topology = TOPOLOGIES.find(self.topology)
        if self.count > 1:
            topology.check(self)
        self.policies.variants()  # which refuses a rule for islands that there are not
        self.island_views  # noqa: B018 (likewise a view's argument)
        if self.migrants and self.rate:
            raise InputError("give islands.migrants or islands.rate, not both")
        if self.stop == "any" and self.count > 1 and not self.runs_free:
            raise InputError("islands.stop=any needs islands.lag=free, and a topology other than none")
        for key, entries in (("engines", len(self.engines)), ("views", len(self.views))):
            if entries > self.count:
                raise InputError(f"islands.{key} has {entries} entries, but islands.count={self.count}")
        for key, name in (("edges", "edges"), ("degree", "random_regular")):
            if key in self.model_fields_set and "topology" not in self.model_fields_set:
                raise InputError(f"islands.{key} needs islands.topology={name}")
        if self.topology != "edges":
            return self
        if not self.edges and self.count > 1:
            raise InputError("islands.topology=edges needs islands.edges=[[source,destination],...]")
        for edge in self.edges:
            if max(edge) >= self.count or edge[0] == edge[1]:
                raise InputError(
                    f"islands.edges: {list(edge)} must join two different islands of 0 to {self.count - 1}"
                )
        if len(set(self.edges)) < len(self.edges):
            raise InputError("islands.edges lists an edge twice")
        return self

    @property
    def has_migration(self) -> bool:
        return self.count > 1 and self.topology != "none"

    @property
    def libraries(self) -> dict[str, str]:
        """The release of each library that draws the topology. Another release may draw another graph."""
        return TOPOLOGIES.find(self.topology).libraries if self.count > 1 else {}

    @property
    def has_views(self) -> bool:
        return any(map(arguments_in, self.views))

    @functools.cached_property
    def island_views(self) -> IslandViews:
        return IslandViews(self)

    @functools.cached_property
    def policies(self) -> EdgePolicies:
        default = EdgePolicy(self.interval, self.migrants, self.rate, self.emigrants, self.replacement)
        return EdgePolicies(default, self.rules if self.count > 1 else [], self.count)

    @property
    def runs_free(self) -> bool:
        return self.lag == "free" and self.has_migration

    @property
    def stops_with_any(self) -> bool:
        """Whether an island that asks to stop ends the run, and so need not go on for immigrants."""
        return self.count == 1 or self.stop == "any"

    @property
    def delay(self) -> int:
        """The generations that migrants must spend on the way."""
        return 0 if self.lag == "free" else self.lag * self.interval

    def end_of_epoch(self, generation: int) -> int:
        """Returns the last generation of the epoch that has this one. The first epoch also has generation 0."""
        return (max(generation - 1, 0) // self.interval + 1) * self.interval

    def end_of_epoch_before(self, generation: int) -> int:
        """Returns the last generation of the epoch before that one's, or -1."""
        return self.end_of_epoch(generation) - self.interval or -1

    @property
    def most_sources(self) -> int:
        """About how many islands send migrants to each one."""
        return {"complete": self.count, "random_regular": min(self.degree, self.count)}.get(self.topology, 1)

    def migrants_from(self, population: int) -> int:
        """Returns the most migrants that an island of that population sends along an edge."""
        return max(policy.migrants_from(population) for policy in self.policies.variants())

    def notes(self, problem: Any) -> list[str]:
        """Returns what the user should know about these settings."""
        return []

    def identity(self) -> dict[str, Any]:
        """Leaves out what each island's engine settings and the edges stand for."""
        own = {key: value for key, value in super().identity().items() if key not in ("engines", "match", "graph")}
        return own | ({"views": list(map(arguments_in, self.views))} if self.has_views else {})

    def unused(self) -> set[str]:
        unused = {"degree"} if self.topology != "random_regular" else set()
        unused |= {"edges"} if self.topology != "edges" else set()
        unused |= set() if self.has_migration else _OF_MIGRATION
        unused |= set() if self.engines else {"match"}
        unused |= set() if self.has_views else {"views"}
        return unused | ({"topology", "interval", "shared_stream"} if self.count == 1 else set())


def archipelago_for(given: Mapping[str, Any]) -> type[Archipelago]:
    """Returns the class for these unchecked settings of the islands, with a field for each parameter of their parts."""
    return with_parameters_of(Archipelago, parts_named_in(given))


def parts_named_in(given: Mapping[str, Any]) -> Iterator[NamedPart]:
    """Yields the parts that unchecked settings of the islands name by an import path."""
    named: list[tuple[str, Any, Any]] = [("topology", TOPOLOGIES, given.get("topology"))]
    for key, registry in (("emigrants", EMIGRANT_POLICIES), ("replacement", REPLACEMENT_POLICIES)):
        holders = [given, *(rule for rule in _listed(given.get("rules")) if isinstance(rule, dict))]
        named += [(key, registry, holder.get(key)) for holder in holders]
    for entry in _listed(given.get("views")):
        named += [("views", VIEWS, name) for name in (arguments_in(entry) if isinstance(entry, str | dict) else ())]
    for key, registry, name in named:
        if is_plugin(name):
            yield NamedPart(key, name, registry.find(name), "islands")


def _listed(given: Any) -> list[Any]:
    """One entry may be typed without brackets."""
    return list(given) if isinstance(given, list | tuple) else [given] if given else []


class Budget(Settings):
    """The first limit reached stops the run. With none given, it has 100 generations."""

    generations: Natural | None = None
    """Generations after the first, which is number 0."""
    evaluations: Count | None = None
    """Programs scored, over all islands. The passes of constant fitting count too."""
    seconds: float | None = Field(None, gt=0)
    """Seconds of search."""
    stop_on_success: bool = True
    """Stop once the problem is solved: that island after its generation, the others at the end of the epoch."""

    @model_validator(mode="before")
    @classmethod
    def _has_a_limit(cls, given: dict[str, Any]) -> dict[str, Any]:
        if all(given.get(limit) is None for limit in ("generations", "evaluations", "seconds")):
            return {**given, "generations": DEFAULT_GENERATIONS}
        return given


class Recording(Settings):
    """What a run keeps besides its usual tables. None of it changes the search."""

    probes: list[str] = []
    """Further tables to record: individuals, parents, births, traits, geometry, locality, convergence, programs, cpu,
    ids, pedigree, immigrants, champions, descendants, diversity, or your own, such as mine.depths. A finished run that
    lacks one is replayed for it."""
    checkpoint_seconds: float = Field(60, ge=0)
    """Seconds of search between checkpoints. A shorter run keeps none."""

    @field_validator("probes")
    @classmethod
    def _as_tables(cls, names: list[str]) -> list[str]:
        tables = []
        for name in names:
            if is_plugin(name) or is_users_table(name):
                from sgp.plugins.probes import table_of

                name = table_of(name)
            elif name not in PROBES:
                raise unknown("probes", name, PROBES)
            tables.append(name)
        return tables


class Launch(Recording):
    """The settings outside any group."""

    seed: Natural = 0
    """The first run's seed."""
    repeats: int = Field(1, ge=1, le=10_000_000)
    """Runs of each set-up, with the seeds seed, seed + 1 and so on."""
    out: str = Field("results", min_length=1)
    """The folder of the record."""
    zip: list[str] | list[list[str]] = []
    """Swept settings that advance together, such as [problem.bits,engine.population]; or several such lists."""
    origin: str | None = Field(None, pattern="^[0-9a-f]{16}$")
    """Start from the last checkpoint of this run, even though it has another results version."""
