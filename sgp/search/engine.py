"""What an island asks of an engine and of its settings."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from sgp.core.settings import Settings
from sgp.search.footprint import Footprint
from sgp.search.meter import Meter

if TYPE_CHECKING:
    from sgp.problems.problem import Problem
    from sgp.problems.settings import ProblemSettings
    from sgp.programs.forest import Forest
    from sgp.programs.graph import Graph
    from sgp.programs.model import Model

Arrays = dict[str, np.ndarray]  # an array of program words has a name that ends in "words"
Population = Annotated[int, Field(ge=1, le=10_000_000)]


class IslandContext(NamedTuple):
    """Where an engine runs."""

    seed: int  # the run's, for whatever all of its islands must agree on
    island: int
    rng: np.ndarray
    tables: Collection[str] = ()  # the measurements to take, none of which changes the search


class Migrants(NamedTuple):
    """Copies of some individuals, on their way to other islands."""

    form: str  # says how to read the arrays
    errors: np.ndarray
    sizes: np.ndarray
    arrays: Arrays
    is_whole: bool = True  # otherwise its new home must `request` the rest


class Finalist(NamedTuple):
    """A model on a run's front of error against size."""

    model: "Model"
    error: float  # on all training rows
    is_chosen: bool
    relative_above: float = np.inf  # it was fitted for noise that is relative to predictions above this size
    outliers: int = 0  # and with little weight on so many rows


class Engine(ABC):
    """One island's search. Besides its stream and its meter's tally, all that it carries is in `state`."""

    meter: Meter
    errors: np.ndarray  # by individual
    lines: np.ndarray  # a label for each individual, which its children inherit
    rows: dict[str, list[tuple]]  # the last generation's measurements by table, without run, island and generation
    form = ""  # a party of this form comes in as it is
    lifts_own_kind = False  # it lifts other forms even from an engine of its own name, and does not just refuse them
    elites = 0  # the best individuals, whom no immigrant displaces
    admits_only_better = False  # whatever the islands' policy of replacement
    is_stuck = False  # it has been shown that this search can never succeed
    has_halted = False  # it is stuck, and asks to stop

    @abstractmethod
    def next_generation(self) -> None:
        """Raises `OutOfBudget` if the meter allows only a part of it."""

    @abstractmethod
    def sizes(self) -> np.ndarray:
        """By individual."""

    @abstractmethod
    def line_of(self, evaluation: int) -> int:
        """The label of the program that was the nth, from 0, to be evaluated in this generation."""

    @abstractmethod
    def model(self) -> "Model":
        """The champion."""

    @abstractmethod
    def champion_size(self, model: "Model") -> float:
        """Its nodes, without any that the problem added to make that model."""

    @abstractmethod
    def state(self) -> Arrays: ...

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    @abstractmethod
    def emigrants(self, chosen: np.ndarray) -> Migrants: ...

    @abstractmethod
    def refusals(self, party: Migrants) -> list[str | None]:
        """Why each member may not live here, if it may not."""

    @abstractmethod
    def admit(self, party: Migrants, members: np.ndarray, places: np.ndarray) -> None:
        """Puts those members in those places."""

    @abstractmethod
    def mean_size(self) -> float: ...

    def footprint(self, is_sampled: bool) -> Footprint:
        """If sampled, it may draw a few individuals from its stream. Otherwise it is a quick upper bound."""
        return Footprint()

    def mean_size_when_cut(self, evaluations: int, nodes: int) -> float:
        """For a generation that the budget ended after so many evaluations and nodes."""
        return nodes / evaluations

    def true_errors(self, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For the record: `errors`, with those worked out that the search skipped. It changes nothing here."""
        return self.errors[chosen]

    def errors_of(self, party: Migrants) -> np.ndarray:
        """The migrants' errors, on the scale of this engine's `errors`."""
        return party.errors

    def best_error(self) -> float:
        return float(self.errors[self.errors.argmin()])

    def front(self) -> Arrays | None:
        """Its best program of each size, if it keeps them."""
        return None

    def finalists(self, fronts: list[Arrays]) -> list[Finalist]:
        """Made from all islands' fronts. If there are any, the chosen one stands for the run, and not the champion."""
        return []

    def learned(self) -> list[tuple]:
        """The rows of `distributions`, for a run whose champion it found."""
        return []

    def programs(self) -> list[tuple]:
        """The rows of the probe `programs`."""
        return []

    def graphs(self) -> "Graph | None":
        """The programs of its population, or of an even sample of a large one, for a probe."""
        return None

    def graph_of(self, individual: int) -> "Graph | str":
        """Its program, for an island of another kind, or why it cannot travel."""
        return "has no graph to travel as"

    def lift(self, program: "Graph") -> np.ndarray | str:
        """The words of an individual with the same outputs, or why there is none. It changes nothing here."""
        return "this engine takes in no programs of others"

    def settle(self, lifted: "Forest", errors: np.ndarray, places: np.ndarray) -> None:
        """Puts what `lift` made in those places."""
        raise NotImplementedError

    def request(self, admitted: dict[int, tuple[Migrants, np.ndarray]]) -> dict[int, Arrays]:
        """Given the members that it will admit from each island, what it needs from those islands first."""
        return {}

    def supply(self, request: Arrays) -> Arrays:
        """Answers another island's request, and changes nothing here."""
        raise NotImplementedError

    def receive(self, supplies: dict[int, Arrays]) -> dict[int, Arrays]:
        """Takes the answers to its last requests, and returns any further ones."""
        raise NotImplementedError


class EngineSettings(Settings):
    name: str
    size_settings: ClassVar[tuple[str, ...]] = ()  # those that decide how large its first individuals are

    def identity(self) -> dict[str, Any]:
        """The name is each class's default, but only the default engine's is neutral."""
        return super().identity() | ({} if self.name == "tree" else {"name": self.name})

    @classmethod
    def suggested(cls, problem: "ProblemSettings", choices: list[dict[str, Any]]) -> dict[str, Any]:
        """Defaults for that problem, given what the user chose for the engine and then for single islands."""
        return problem.engine_defaults()

    @classmethod
    def paced(cls, evaluations: int) -> dict[str, Any]:
        """The settings that give a generation so many evaluations, as it has on the other islands."""
        return {"population": evaluations}

    def notes(self, problem: "Problem") -> list[str]:
        """What the user should know about how it takes that problem."""
        return []

    @property
    @abstractmethod
    def individuals(self) -> int:
        """On each island."""

    @abstractmethod
    def build(self, problem: "Problem", site: IslandContext) -> Engine:
        """Refuses a problem that does not fit. It evaluates nothing yet."""

    @abstractmethod
    def evaluations_in(self, generation: int) -> int:
        """An evaluation budget is dealt to the islands by this. It is the same for every generation after 0."""

    @abstractmethod
    def for_warmup(self) -> "EngineSettings":
        """Settings whose first two generations cost little, and call every kernel that these would."""
