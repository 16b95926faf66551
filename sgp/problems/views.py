"""Views: the problem as one island sees it, such as some of its rows or the logarithm of its target."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

from sgp.core.parameters import Parameters
from sgp.core.registry import Registry
from sgp.errors import InputError
from sgp.problems.capabilities import Capability, Needs, check
from sgp.problems.problem import BaseProblem
from sgp.programs.graph import Graph

Translation = Callable[[Graph], Graph]
ViewEntry = str | dict[str, Any]  # as in islands.views: log, split+log or {split:site,log:true}
COMMON = "common"
TARGET_ORDER = 2  # the `order` of a view that changes the target


class Viewer(NamedTuple):
    """The island for which a view is made."""

    seed: int  # the run's
    island: int
    rank: int  # among the islands that have this same view
    peers: int  # how many do, itself included


def _unchanged(program: Graph) -> Graph:
    return program


class ViewedProblem(NamedTuple):
    """What an island searches on, and what its programs mean for the problem from which that was made."""

    problem: BaseProblem
    outward: Translation = _unchanged  # rewrites a graph of its programs to read the original's inputs
    inward: Translation = _unchanged  # and the reverse, for an immigrant
    inverse: Translation | None = None  # turns a prediction of its target into one of the original's
    transform: Translation | None = None  # and the reverse, for an immigrant that predicts another target


class View(ABC):
    """One way to change a problem. An island's views are applied in their `order`, each to the result of the last."""

    parameters: ClassVar[type[Parameters]] = Parameters  # its own `islands.*` settings
    needs: ClassVar[Needs] = Needs(Capability.TARGET_OUTPUTS)
    order: ClassVar[int] = 0  # rows at 0, inputs at 1, the target at 2, and the error at 3
    differs_by_island = True  # otherwise islands that have it share one problem, and trust each other's errors

    def __init__(self, name: str, argument: Any, settings: Any) -> None:
        """`argument` is what the user gave it, or True. `settings` are those of the group `islands`."""
        self.name, self.argument, self.settings = name, argument, settings
        self.check_argument()

    def check_argument(self) -> None:
        """Raises `InputError` unless the argument suits it. By default it takes none."""
        if self.argument is not True:
            raise self.refusal("takes no value")

    def refusal(self, reason: str) -> InputError:
        return InputError(f"islands.views: {self.name} {reason}")

    @abstractmethod
    def apply(self, problem: Any, viewer: Viewer) -> ViewedProblem:
        """Returns the view of a problem that meets its `needs`. Unless it `differs_by_island`, it ignores `viewer`."""


VIEWS: Registry[type[View]] = Registry("islands.views")


def arguments_in(entry: ViewEntry) -> dict[str, Any]:
    """Returns the views that an entry of islands.views names, each with its argument."""
    named = dict.fromkeys(entry.split("+"), True) if isinstance(entry, str) else entry
    return {name: argument for name, argument in sorted(named.items()) if name != COMMON and argument is not False}


class IslandViews:
    """Deals the entries of islands.views to the islands in turn."""

    def __init__(self, settings: Any) -> None:
        """`settings` are those of the group `islands`."""
        self._count, self._entries = settings.count, list(map(arguments_in, settings.views))
        self._shared = WeakKeyDictionary[BaseProblem, dict[str, ViewedProblem]]()
        self._views = [
            sorted((VIEWS.find(name)(name, given, settings) for name, given in entry.items()), key=lambda v: v.order)
            for entry in self._entries
        ]

    def of(self, island: int) -> list[View]:
        return self._views[island % len(self._views)]

    def is_own(self, island: int) -> bool:
        """Whether no other island sees the same problem."""
        return any(view.differs_by_island for view in self.of(island))

    def key(self, island: int) -> str:
        """Returns a text that is equal for islands that see the same problem."""
        return json.dumps([self._entries[island % len(self._entries)], island if self.is_own(island) else None])

    def have_one_target(self, island: int, other: int) -> bool:
        """Whether two islands see the same function of the target."""
        first, second = (
            [(view.name, view.argument) for view in self.of(each) if view.order == TARGET_ORDER]
            for each in (island, other)
        )
        return first == second

    def problem(self, common: BaseProblem, seed: int, island: int) -> ViewedProblem:
        """Returns the problem of one island, with translations that lead to and from the common one."""
        if self.is_own(island) or not self.of(island):
            return self._made(common, seed, island)
        shared = self._shared.setdefault(common, {})
        if (key := self.key(island)) not in shared:
            shared[key] = self._made(common, seed, island)
        return shared[key]

    def _made(self, common: BaseProblem, seed: int, island: int) -> ViewedProblem:
        viewed = ViewedProblem(common)
        for view in self.of(island):
            check({f"islands.views={view.name}": view.needs}, viewed.problem.offer())
            inner = view.apply(viewed.problem, self._viewer(view, seed, island))
            inverses = [each for each in (inner.inverse, viewed.inverse) if each]
            transforms = [each for each in (viewed.transform, inner.transform) if each]
            viewed = ViewedProblem(
                inner.problem,
                _in_turn(inner.outward, viewed.outward),
                _in_turn(viewed.inward, inner.inward),
                _in_turn(*inverses) if inverses else None,
                _in_turn(*transforms) if transforms and len(transforms) == len(inverses) else None,
            )
        return viewed

    def _viewer(self, view: View, seed: int, island: int) -> Viewer:
        has_it = [entry.get(view.name) == view.argument for entry in self._entries]

        def among_first(islands: int) -> int:
            rounds, rest = divmod(islands, len(has_it))
            return rounds * sum(has_it) + sum(has_it[:rest])

        return Viewer(seed, island, among_first(island), among_first(self._count))


def _in_turn(*translations: Translation) -> Translation:
    return lambda program: functools.reduce(lambda graph, translate: translate(graph), translations, program)
