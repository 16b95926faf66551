"""What every problem's settings can do."""

from abc import abstractmethod
from typing import Any, ClassVar

from sgp.core.settings import Settings
from sgp.errors import InputError
from sgp.problems.capabilities import Capability, Offer, Signature
from sgp.problems.problem import Problem


class ProblemSettings(Settings):
    name: str
    builds: ClassVar[type[Problem] | None] = None  # the class that `build` returns, for early refusals
    undecided: ClassVar[Capability] = Capability.NONE  # the capabilities that only the data can settle
    suits_the_fitted_search: ClassVar[bool] = False  # so the tree engine's default is engine.preset=fitted
    needs_a_grammar: ClassVar[bool] = False
    only_engine: ClassVar[str | None] = None  # the one that makes its kind of program

    def offer(self) -> Offer:
        """Returns what the problem will offer, as far as that is known before it is built."""
        if self.builds is None:
            return Offer(None, Capability.NONE, ~Capability.NONE, f"problem={self.name}")
        signature = Signature(self.builds.domain, self.builds.domain)
        capabilities = self.builds.capabilities | self.further_capabilities()
        return Offer(signature, capabilities, self.undecided, f"problem={self.name}")

    def further_capabilities(self) -> Capability:
        """Returns those that these settings add to the capabilities of the class `builds`."""
        return Capability.NONE

    def check_engine(self, engine: str) -> None:
        if self.only_engine not in (None, engine):
            raise InputError(
                f"problem={self.name} needs engine={self.only_engine}, and {engine} cannot make its programs"
            )

    def engine_defaults(self) -> dict[str, Any]:
        """The engine settings that suit this problem, unless the user gives others."""
        return {}

    def load(self) -> Any:
        """Whatever comes from files, read once by the driver. It has a `digest` of its content."""
        return None

    def loading_key(self) -> str:
        """Settings with equal keys load the same thing."""
        return ""

    def data_seed_of(self, seed: int) -> int:
        """The seed that `build` gets in a run. Runs for which it is equal share one problem."""
        return 0

    def sampled_bytes(self) -> int:
        """The memory that `build` needs for cases that it draws itself, where that can be much."""
        return 0

    @abstractmethod
    def build(self, source: Any, seed: int) -> Problem:
        """`source` is what `load` returned."""
