"""What a check is."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from matplotlib.figure import Figure

from analysis.checks.support.samples import Sample
from analysis.experiments import Experiment, Grid
from analysis.verdicts import Finding
from sgp.core.settings import Settings

MAIN = "claim"  # the arm that the claim is judged on


@dataclass(frozen=True)
class Control:
    """A case that must fail: a wrong prediction for the check's own runs, or other runs where the claim is false."""

    name: str
    findings: Callable[[list[Sample]], list[Finding]]
    grids: Sequence[Grid] = ()


class Check(Settings):
    """Its fields are the parameters that users may set. It states runs and judges them, and launches nothing.

    The samples may come from any record, so a check reads the settings from them, and raises InputError if they
    cannot be judged.
    """

    prediction: ClassVar[str]

    @abstractmethod
    def grids(self) -> list[Grid]:
        """The runs that the claim is judged on. A check that draws its own programs has none, and gets no samples."""

    @abstractmethod
    def findings(self, samples: list[Sample]) -> list[Finding]: ...

    @abstractmethod
    def controls(self) -> list[Control]: ...

    def plot(self, samples: list[Sample], figure: Figure) -> None:
        """If it draws nothing, the plot shows each finding's interval beside its prediction."""

    def broken_assumptions(self, sample: Sample) -> list[str]:
        return []

    def notes(self, samples: list[Sample]) -> list[str]:
        """Measurements that the verdict does not rest on."""
        return []

    def experiment(self) -> Experiment:
        return {MAIN: self.grids(), **{control.name: control.grids for control in self.controls() if control.grids}}
