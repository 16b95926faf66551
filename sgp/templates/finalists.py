"""Finishes a template's front of genomes, and chooses the model among them. Test rows play no part."""

from typing import Any, cast

import numpy as np

from sgp.errors import InputError
from sgp.fitting.constant_rounding import ConstantRounder
from sgp.fitting.constraint_checks import with_few_digits, with_verdict
from sgp.fitting.cosmetic_rewrites import without_brackets
from sgp.fitting.description_length import formula_lengths, residual_lengths
from sgp.fitting.finalists import front_of
from sgp.fitting.linearisation import linearised
from sgp.fitting.noise import Noise
from sgp.fitting.rows import DISTANCES, SQUARED_ERRORS, rounding_of, sampled_for_refitting
from sgp.fitting.settings import FittingSettings
from sgp.fitting.subtree_pruning import LARGEST_PRUNED, smaller_variants
from sgp.fitting.success import solves
from sgp.problems.regression import Regression
from sgp.programs.exports.text import readable_formula
from sgp.programs.forest import Forest
from sgp.programs.models.template import FoundPart, TemplateModel
from sgp.programs.words import is_constant
from sgp.search.search import Finalist
from sgp.templates.fitter import TemplateFitter
from sgp.templates.space import TemplateSpace

_PRUNED = 3  # so many of the best formulas are pruned, which is slow


class TemplateFinalists:
    """Fits each genome to the end, prunes the best ones, and rounds the constants of their parts."""

    def __init__(self, problem: Regression, settings: FittingSettings, space: TemplateSpace, seed: int) -> None:
        self._problem, self._settings, self._space, self._layout = problem, settings, space, space.layout
        self._seed = seed
        self._rows = rows = sampled_for_refitting(problem, settings, seed)
        self._fitter = TemplateFitter(rows, settings, space.layout, space.rules, is_thorough=True)
        self._rounder = ConstantRounder(rows, settings, space.rules, rounding_of(rows), self._fitter.design)

    def __call__(self, genomes: Forest) -> list[Finalist]:
        """Returns the chosen model, and every other that fits better than all smaller ones, by rising size."""
        if len(genomes):
            genomes = self._better_of(genomes, self._refitted(genomes))
            best = np.argsort(self._costs(genomes), kind="stable")[:_PRUNED].tolist()
            genomes = Forest.joined(
                [genomes, Forest.of([self._pruned(self._without_intercepts(genomes[place])) for place in best])]
            )
            genomes = Forest.of([self._finished(genomes[place]) for place in range(len(genomes))])
            genomes = genomes.take(np.flatnonzero(self._errors(genomes, self._problem) < np.inf))
        if not len(genomes):
            constraints = " and keeps problem.constraints" * bool(self._problem.data.constraints)
            raise InputError(
                f"no formula of the form of problem.template was found that is finite on every row{constraints}; "
                "check the template, give starts as in problem.parameters=[k=0.5], or raise the budget"
            )
        programs = self._layout.programs(genomes)
        models = [self._model(genomes[place]) for place in range(len(genomes))]
        is_solution = np.array([solves(self._problem, programs[place]) for place in range(len(programs))])
        costs = np.where(is_solution | ~is_solution.any(), self._costs(genomes), np.inf)
        front = front_of(list(models), self._problem.errors(programs), costs, Noise())
        front = with_verdict(front, self._problem, self._settings, self._seed)
        return [each._replace(notes=tuple(cast(TemplateModel, each.model).equations())) for each in front]

    def _errors(self, genomes: Forest, problem: Regression) -> np.ndarray:
        return problem.errors(self._layout.programs(genomes))

    def _lengths(self, genomes: Forest) -> np.ndarray:
        """Description lengths. The fixed form costs all the same, and a part counts once however often called."""
        errors = self._errors(genomes, self._rows)
        if self._rows.scoring.error not in DISTANCES:
            return errors
        return residual_lengths(errors, self._rows) + formula_lengths(genomes, self._rows, self._space.rules)

    def _costs(self, genomes: Forest) -> np.ndarray:
        return self._errors(genomes, self._rows) if self._settings.choice == "least_error" else self._lengths(genomes)

    def _refitted(self, genomes: Forest, only_named: bool = False) -> Forest:
        batches = genomes.batches(self._fitter.joint.batch_nodes)
        return Forest.joined([self._fitter.as_written(batch, only_named)[0] for batch in batches])

    def _better_of(self, genomes: Forest, others: Forest) -> Forest:
        """Least squares may break a constraint, or raise an error that is not squared."""
        better = np.flatnonzero(self._errors(others, self._rows) <= self._errors(genomes, self._rows))
        return others.take(better).in_place_of(better, genomes)

    def _without_intercepts(self, genome: np.ndarray) -> np.ndarray:
        """Takes away each intercept that other parts' coefficients can stand in for, as in f(a) * exp(g(t))."""
        genomes, parts = Forest.of([genome]), list[int]()
        for part in range(self._layout.parts):
            trial = self._fitter(genomes, [*parts, part])[0]
            before, after = residual_lengths(self._errors(Forest.joined([genomes, trial]), self._rows), self._rows)
            if after <= before + 1:
                genomes, parts = trial, [*parts, part]
        return genomes[0]

    def _pruned(self, genome: np.ndarray) -> np.ndarray:
        """Cuts off one piece of a part after another for as long as the description gets shorter."""
        layout = self._layout
        while layout.parts and len(genome) - layout.overhead <= LARGEST_PRUNED:
            variants = [
                layout.with_part(genome, part, smaller_variants(trees[0], self._settings, self._space.rules))
                for part, trees in enumerate(layout.parts_of(Forest.of([genome])))
            ]
            trials = Forest.joined(variants)
            trials = trials.take(np.flatnonzero(trials.sizes <= len(genome)))
            refitted = [self._fitter(batch)[0] for batch in trials.batches(self._fitter.joint.batch_nodes)]
            trials = Forest.joined([Forest.of([genome]), self._refitted(trials), *refitted])
            if len(best := trials[int(self._lengths(trials).argmin())]) >= len(genome):
                break
            genome = best
        return genome

    def _finished(self, genome: np.ndarray) -> np.ndarray:
        """Rounds and simplifies the parts. Unless the fit is exact, the named constants keep their best values."""
        layout, given, size = self._layout, Forest.of([genome]), 0
        finished = self._with_positive_constants(given)
        while finished.nodes != size:
            size, finished = finished.nodes, self._fitter.shortened(Forest.of([self._rounder(finished[0])]))
        was_solution = solves(self._problem, layout.programs(given)[0])
        if not (was_solution and solves(self._problem, layout.programs(finished)[0])):
            finished = self._better_of(finished, self._refitted(finished, only_named=True)) if layout.parts else given
        parts = [Forest.of([without_brackets(trees[0])]) for trees in layout.parts_of(finished)]
        finished = self._with_positive_constants(layout.joined(parts, layout.values_of(finished)))
        is_lost = was_solution and not solves(self._problem, layout.programs(finished)[0])
        if self._errors(finished, self._rows)[0] == np.inf and not was_solution:  # rounding has broken a constraint
            return with_few_digits(genome, lambda genomes: self._errors(genomes, self._rows))
        return genome if is_lost else finished[0]

    def _with_positive_constants(self, genomes: Forest) -> Forest:
        """Turns the sign of each of one genome's named constants whose sign does not matter, such as a width."""
        for place in self._layout.parameter_places(genomes := genomes.compact())[0]:
            if (turned := genomes.compact()).words[place] < 0:
                turned.words.view(np.float64)[place] *= -1
                genomes = self._better_of(genomes, turned).compact()
        return genomes

    def _model(self, genome: np.ndarray) -> TemplateModel:
        layout, problem, genomes = self._layout, self._problem, Forest.of([genome])
        parts = {
            name: FoundPart(arguments, readable_formula(layout.local(trees, part)[0], arguments))
            for part, ((name, arguments), trees) in enumerate(
                zip(layout.template.argument_names.items(), layout.parts_of(genomes), strict=True)
            )
        }
        constants, errors = self._by_name(layout.values_of(genomes)[0]), self._standard_errors(genomes)
        names = problem.input_names, problem.target_name, problem.encoding
        return TemplateModel(layout.programs(genomes)[0], *names, layout.template.text, parts, constants, errors)

    def _standard_errors(self, genomes: Forest) -> dict[str, Any]:
        """Those of one genome's named constants, by linearised least squares.

        There are none if the fit is exact, or if the rows cannot tell the named constants apart.
        """
        rows, genome, named = self._rows, genomes[0], self._layout.parameters
        # The named constants lie last in a genome. Here they come first, so that only the parts' can be redundant.
        places = np.flatnonzero(is_constant(genome))[::-1].tolist()
        fit = linearised(self._fitter.design, genome, [(place,) for place in places])
        variances = fit.covariance.diagonal()[:named][::-1]
        spare = rows.data.observations - np.count_nonzero(fit.covariance.diagonal())
        is_exact = solves(rows, self._layout.programs(genomes)[0])
        if is_exact or rows.scoring.error not in SQUARED_ERRORS or spare <= 0 or not (variances > 0).all():
            return {}
        return self._by_name(np.sqrt(variances * fit.error / spare))

    def _by_name(self, numbers: np.ndarray) -> dict[str, Any]:
        by_name: dict[str, Any] = {}
        for (name, category, _), number in zip(self._layout.template.parameters, numbers.tolist(), strict=True):
            by_name[name] = number if category is None else by_name.get(name, {}) | {category: number}
        return by_name
