"""The grid of the 2013 study: an arm for each set-up."""

from collections.abc import Mapping

from analysis.experiments import Experiment, Grid
from analysis.report.page import Section
from analysis.studies.rdo_2013 import comparison
from analysis.studies.rdo_2013.setups import SETUPS
from analysis.studies.support import pawlak
from analysis.studies.support.study import Study
from sgp.record.frames import Record

_RUNS = 5  # the paper has 200


class Rdo2013(Study):
    problems: pawlak.ProblemNames = list(pawlak.KINDS)
    """Whole kinds, or problems such as F03, PAR5, MUX11, MAJ7 and CMP8."""

    def experiment(self) -> Experiment:
        arms = {}
        for name, setup in SETUPS.items():
            defaults = {**pawlak.SETTINGS, **(pawlak.BACKPROPAGATION if "RDO" in name else {}), "repeats": _RUNS}
            arms[name] = [Grid(defaults, {**pawlak.PROBLEMS[problem], **setup.settings}) for problem in self.problems]
        return arms

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        return comparison.sections(records)
