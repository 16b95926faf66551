"""The interface of a study."""

from abc import abstractmethod
from collections.abc import Mapping

from analysis.experiments import Experiment
from analysis.report.page import Section
from sgp.core.settings import Settings
from sgp.record.frames import Record


class Study(Settings):
    """A question, the runs that answer it, and their analysis. Its fields are the parameters that users may set."""

    @abstractmethod
    def experiment(self) -> Experiment:
        """The grids of each arm."""

    @abstractmethod
    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        """Paragraphs, tables and pictures, from the record of each arm that has a finished run.

        Users may override any default of a grid, so read the settings from the records. Figures are in the house
        style already. Folded tables are written and not printed. The command states failed and missing runs.
        """
