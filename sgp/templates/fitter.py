"""Fits a template's genomes: the named constants and those in all the parts together."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sgp.fitting.design_matrix import DesignMatrix
from sgp.fitting.fitter import Fitter, PenalisedFitter
from sgp.fitting.repair import poles_of, repaired
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.simplification import simplified
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import MAX_NODES, is_constant
from sgp.templates.coefficients import with_coefficients, without_weak_terms
from sgp.templates.design import TemplateDesign
from sgp.templates.genomes import Genomes

_LINEAR_STEPS = 2
_THOROUGH_STEPS = 200
_MOST_NODE_WORTH = 1 / 32


class TemplateFitter:
    """Levenberg-Marquardt through the fixed form, in which the parts' coefficients cannot be solved for exactly.

    So the coefficients are first fitted alone, then everything is, and then weak terms are dropped.
    """

    def __init__(
        self, problem: Regression, settings: FittingSettings, layout: Genomes, rules: Rules, is_thorough: bool = False
    ) -> None:
        """`rules` are those of the genomes, whose inputs are the parts' arguments."""
        self._layout, self._rules, self._settings = layout, rules, settings
        design_on = partial(
            TemplateDesign, functions=[*settings.all_functions, *layout.template.functions], genomes=layout
        )
        self.design, self._penalised = design_on(problem), None
        self._worth = min(1 / problem.data.observations, _MOST_NODE_WORTH)
        is_thorough |= not layout.parts
        steps = max(settings.fit_steps, _THOROUGH_STEPS * is_thorough)

        def fitter(steps: int, is_thorough: bool, design: DesignMatrix = self.design) -> Fitter:
            changed = settings.model_copy(update={"fit_steps": steps, "max_size": MAX_NODES, "max_depth": None})
            return Fitter(problem, changed, rules, is_thorough, design)

        self._linear, self.joint = fitter(_LINEAR_STEPS, True), fitter(steps, is_thorough)
        if problem.data.constraints:
            self._penalised = PenalisedFitter(problem, design_on, partial(fitter, steps, is_thorough))

    def __call__(self, genomes: Forest, without_intercepts: Sequence[int] = ()) -> tuple[Forest, np.ndarray]:
        """Returns the fitted genomes, and the evaluations that each took. The listed parts lose their intercepts."""
        if not self._layout.parts:
            return self.as_written(genomes)
        standards = self.joint.least_errors.copy()
        genomes, nodes = with_coefficients(genomes, self._layout)
        is_free = is_constant(genomes.words)
        for part in without_intercepts:
            intercepts = self._layout.parts_of(genomes)[part].starts
            genomes.words[intercepts], nodes[intercepts], is_free[intercepts] = 0, 0, False
        genomes, first = self._linear.in_place(genomes, nodes > 0)
        genomes, second = self.joint.in_place(genomes, is_free)
        columns, target = self.design.columns(genomes, nodes > 0), self.design.fixed.values[1]
        genomes = without_weak_terms(genomes, nodes, self._layout, columns, target, self._worth)
        genomes = self.shortened(genomes)
        return self._within_constraints(genomes, is_constant(genomes.words), first + second + 2, standards)

    def as_written(self, genomes: Forest, only_named: bool = False) -> tuple[Forest, np.ndarray]:
        """Fits the constants that the genomes have, and adds none."""
        genomes = genomes.compact()
        is_free = is_constant(genomes.words) & (not only_named)
        is_free[self._layout.parameter_places(genomes)] = True
        standards = self.joint.least_errors.copy()
        genomes, costs = self.joint.in_place(genomes, is_free)
        return self._within_constraints(genomes, is_free, costs, standards)

    def _within_constraints(
        self, genomes: Forest, is_free: np.ndarray, costs: np.ndarray, standards: np.ndarray
    ) -> tuple[Forest, np.ndarray]:
        """Fits those that break problem.constraints again under a penalty, as `Fitter` does for trees."""
        if not self._penalised:
            return genomes, costs
        self.joint.least_errors = standards
        return self._penalised(genomes, costs, standards, is_free)

    def shortened(self, genomes: Forest) -> Forest:
        """Simplifies each part, unless that would break engine.bounded."""
        parts = self._layout.parts_of(genomes)
        for trees in parts:
            shorter = simplified(trees, self._rules)
            keeps_poles = poles_of(shorter, self._rules) <= poles_of(trees, self._rules)
            is_sound = repaired(shorter, self._rules, self._settings.bounded, keeps_poles).sizes == shorter.sizes
            trees.put(sound := np.flatnonzero(is_sound), shorter.take(sound))
        return self._layout.joined(parts, self._layout.values_of(genomes))
