"""Who leaves an island, who may enter another, and whose places the newcomers take."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.lineage import Route
from islands.policies import IslandPolicies
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.randomness import Stream
from sgp.record.schema import countable
from sgp.search.migration import Migrants, Migration
from sgp.search.migration_policies import Immigrants
from sgp.search.recipe import Recipe

# How a migrant can enter an island: None if as it is, or its genome after lifting, or the reason why it cannot.
Entry = np.ndarray | str | None


class MigrantBatch(NamedTuple):
    """The migrants that one island sends after an epoch, with all that any receiver needs to know of them."""

    migrants: Migrants
    routes: list[Route]
    engine: str  # the name of the sender's
    programs: list[Graph | str]  # each one's graph, or why it has none; empty if no receiver would lift them
    second_side: Any = None  # in coevolution, the other population's batch
    view: str = ""  # with islands.views, the key of the sender's
    inputs: list[str] | None = None  # and the names of its inputs
    further_targets: Sequence[Any] = ()  # with several targets, a batch for each but the first
    predictions: Sequence[Graph | str] = ()  # for a view of another target, each one as a model of the common target

    def with_migrants(self, change: Callable[[Migrants], Migrants]) -> "MigrantBatch":
        """Returns the batch with a change applied to the migrants of each side and target."""
        second_side = self.second_side and self.second_side.with_migrants(change)
        further = [batch.with_migrants(change) for batch in self.further_targets]
        return self._replace(migrants=change(self.migrants), second_side=second_side, further_targets=further)


Arrivals = dict[int, MigrantBatch]  # by the island that sent them


class Admission(NamedTuple):
    """What an island decides about one batch."""

    entries: Sequence[Entry]  # for each migrant
    members: np.ndarray  # those that are admitted
    places: np.ndarray  # and the place in the population that each of these takes


def graphs_for(receivers: list[Recipe], sender: Migration, chosen: np.ndarray) -> list[Graph | str]:
    """Returns the chosen individuals' graphs, which take long to make, unless they are too large for every receiver."""
    if not receivers:
        return []
    largest = max(getattr(receiver, "max_size", None) or math.inf for receiver in receivers)
    sizes = sender.search.population.sizes
    return [sender.graph_of(each) if sizes[each] <= largest else "over engine.max_size" for each in chosen.tolist()]


def is_native(batch: MigrantBatch, receiver: Migration, engine: str) -> bool:
    """Whether the receiver, whose engine has that name, takes the batch's genomes without lifting them."""
    return batch.migrants.form == receiver.form or (batch.engine == engine and not receiver.lifts_own_engine)


def entries_of(batch: MigrantBatch, receiver: Migration, engine: str) -> Sequence[Entry]:
    """Returns how each migrant of the batch can enter the receiver, whose engine has that name."""
    if is_native(batch, receiver, engine):
        return receiver.refusals(batch.migrants)
    return [program if isinstance(program, str) else receiver.lift(program) for program in batch.programs]


def programs_of(batch: MigrantBatch, entries: Sequence[Entry], members: np.ndarray, receiver: Migration) -> Forest:
    """Returns the programs that these members of a batch, none of whom is refused, would have in the receiver."""
    population = receiver.search.population
    if entries[members[0]] is None:
        return population.from_arrays(batch.migrants.arrays).programs.take(members)
    lifted = Forest.of([entries[member] for member in members])
    return population.genotype_map.programs(lifted) if receiver.search.representation.has_programs else lifted


def admissions(
    arrivals: Arrivals, entries: dict[int, Sequence[Entry]], receiver: Migration, policies: IslandPolicies, rng: Stream
) -> dict[int, Admission]:
    """Lets the migrants of all batches compete for places, and returns the outcome for each batch."""
    eligible = {source: np.flatnonzero([not isinstance(each, str) for each in entries[source]]) for source in arrivals}

    def programs() -> Forest | None:
        if not receiver.search.representation.has_programs:
            return None
        present = {source: members for source, members in eligible.items() if len(members)}
        return Forest.joined([programs_of(arrivals[at], entries[at], present[at], receiver) for at in present])

    errors = np.concatenate([receiver.errors_of(arrivals[source].migrants)[own] for source, own in eligible.items()])
    sizes = np.concatenate([arrivals[source].migrants.sizes[own] for source, own in eligible.items()])
    members = np.concatenate(list(eligible.values()))
    sources = np.repeat(list(eligible), list(map(len, eligible.values())))
    immigrants = Immigrants(errors, sizes, sources, programs)
    admitted, places, refused = policies.placement(immigrants, receiver.elite_count, rng)
    outcomes = {source: list(own) for source, own in entries.items()}
    for migrant, reason in refused.items():
        outcomes[sources[migrant]][members[migrant]] = reason
    members, sources = members[admitted], sources[admitted]
    return {at: Admission(outcomes[at], members[sources == at], places[sources == at]) for at in arrivals}


def outcome_rows(batch: MigrantBatch, admission: Admission, resident_sizes: np.ndarray) -> list[tuple]:
    """Returns each migrant's `accepted`, `refusal`, `error`, `size` and `displaced_size`, for the record."""
    displaced = {
        member: countable(resident_sizes[place].item()) if place < len(resident_sizes) else None
        for member, place in zip(admission.members.tolist(), admission.places.tolist(), strict=True)
    }
    errors, sizes = batch.migrants.errors.tolist(), map(countable, batch.migrants.sizes.tolist())
    return [
        (True, None, error, size, displaced[member])
        if member in displaced
        else (False, entry if isinstance(entry, str) else "not better", error, size, None)
        for member, (entry, error, size) in enumerate(zip(admission.entries, errors, sizes, strict=True))
    ]
