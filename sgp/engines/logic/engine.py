"""Evolution of sets of clauses. It keeps the champion's genome, so that the model can be worded as clauses."""

from typing import Any

import numpy as np

from sgp.engines.logic.clauses import Clauses
from sgp.engines.logic.horn import horn_clauses
from sgp.genomes.engine import GenomeEngine
from sgp.genomes.individuals import genomes_of
from sgp.problems.classification import Classification
from sgp.problems.labelled import DiscreteRows
from sgp.programs.classifier import ClassModel
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.search.engine import Arrays


class LogicEngine(GenomeEngine):
    representation: Clauses
    _clauses = np.empty(0, np.int64)

    def model(self) -> Model:
        model = super().model()
        attributes, labels = self.representation.attributes, self._labels(model)
        model.wording = horn_clauses(self._clauses, attributes, model.target_name, labels)
        return model

    def state(self) -> Arrays:
        return {**super().state(), "champion_clauses": self._clauses}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._clauses = state["champion_clauses"].copy()

    def _evaluate(self, genomes: Forest, lines: np.ndarray) -> np.ndarray:
        """Every set of clauses is valid, so they are scored in their order."""
        tally, before = self.meter.tally, self.meter.tally.evaluations
        try:
            return super()._evaluate(genomes, lines)
        finally:
            if tally.best_at > before:
                self._clauses = genomes_of(genomes)[tally.best_at - before - 1].copy()

    def _labels(self, model: Model) -> list[Any] | None:
        """On a table, the model's link decides which class the clauses stand for."""
        problem = self._problem
        if isinstance(problem, DiscreteRows):
            return list(range(1, problem.classes + 1))
        if not isinstance(problem, Classification):
            return None
        assert isinstance(model, ClassModel)
        fires = problem.vectors(Forest.of([self.meter.champion]))[0]
        return [model.labels[place] for place in model.places(problem.inputs[:, [fires.argmin(), fires.argmax()]])]
