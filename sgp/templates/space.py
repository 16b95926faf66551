"""All that one run knows of its template's genomes before it searches."""

import numpy as np

from sgp.fitting.poles import may_have_poles
from sgp.fitting.rules import Rules, rules_for
from sgp.fitting.settings import FittingSettings
from sgp.problems.regression import Regression
from sgp.programs.template import is_input
from sgp.programs.value_types import REAL
from sgp.programs.words import MAX_NODES, index_of
from sgp.templates.arguments import part_problems
from sgp.templates.genomes import Genomes


class TemplateSpace:
    """The genomes' layout, and the rules of each part, of whole genomes, and of the programs that they stand for."""

    def __init__(self, problem: Regression, settings: FittingSettings) -> None:
        template = problem.data.template
        assert template
        self.layout = Genomes(template)
        self.max_size = settings.max_size or MAX_NODES  # of all parts together
        self.keeps_poles = may_have_poles(problem, settings)
        self.part_problems = part_problems(problem, self.layout)

        def rules_of(problems: list[Regression]) -> Rules:
            box = np.vstack([np.empty((0, 2)), *(each.input_box() for each in problems)])
            spacings = np.concatenate([np.empty(0), *(each.input_spacings() for each in problems)])
            return rules_for(REAL, settings.all_functions, settings.nested_groups, box, spacings)

        self.part_rules, self.rules = [rules_of([part]) for part in self.part_problems], rules_of(self.part_problems)
        used = np.unique(index_of(template.fixed_words[is_input(template.fixed_words)])).tolist()
        numeric = [index for index in used if index < template.inputs and "category" not in problem.encoding[index]]
        self.numeric_inputs = np.array(numeric or [0])  # those of the template, whose scales constants may have
