"""Predicting labels. The search minimises squared error, and logistic regression turns its champion into a model."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from sgp.errors import InputError
from sgp.problems.capabilities import Capability
from sgp.problems.regression import Regression, Scoring
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.graph_building import GraphBuilder
from sgp.programs.interpreter import Batch
from sgp.programs.logistic import logistic, squared_misses
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.models.classifier import ClassifierModel, scored
from sgp.programs.terms import explained, standardise, terms_of
from sgp.programs.value_types import REAL
from sgp.programs.weights import normalised, weighted_sum
from sgp.tables.dataset import Dataset
from sgp.tables.samples import by_weight

_BATCH_VALUES = 8_000_000
SEARCH_RIDGE = 10.0  # both ridge penalties are on standardised terms
_LINK_RIDGE = 1.0
_LINK_ROWS = 20_000  # the link has few coefficients, so it needs no more of a large table


def wrong_share(model: ClassifierModel, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> float:
    """Returns the weighted share of rows to which the model gives the wrong label."""
    return weighted_sum((model.places(inputs) != target).astype(np.float64), normalised(weights)[0]) / len(target)


class Classification(Regression):
    """A ridge regression of each class's indicator on a program's terms.

    Two classes may instead be an ordinary regression on 0 and 1, which serves any measure of error.
    """

    interface_of = Capability.CLASS_LABELS
    capabilities = Regression.capabilities | Capability.CLASS_LABELS
    may_score_terms = True

    def __init__(self, data: Dataset, scoring: Scoring) -> None:
        assert data.labels
        super().__init__(data, scoring)
        self.labels, self._classes = data.labels, data.train_target.astype(np.int64)
        if len(self.labels) == 2:
            self.capabilities |= Capability.TWO_CLASSES
        self.scores_terms = self.may_score_terms and self._is_squared and scoring.scaling
        if len(self.labels) > 2 and not self.scores_terms:
            raise InputError(f"{len(self.labels)} classes need problem.error=rmse or mse, and problem.scaling=true")
        self.error_name = f"{self.error_name} of class indicators in training, share of wrong labels in testing"
        self._row_weights = np.ones(self.train_rows) if self.weights is None else self.weights
        self._row_share = self.train_rows / data.observations  # a ridge weighs less where a row stands for many
        self.ridge = SEARCH_RIDGE * self._row_share
        totals = np.bincount(self._classes, self._row_weights)
        self._variation = weighted_sum(totals, 1 - totals / self.train_rows)

    def on(self, vectors: np.ndarray) -> Self:
        """A vector has no terms, so the result compares it with the number of each row's class."""
        other = super().on(vectors)
        other.scores_terms = False
        return other

    def on_sample(self, count: int) -> Self:
        """Returns the same problem on about `count` rows, among which no class is lost for being rare."""
        rows, weights = self._stratified(count)
        return type(self)(replace(self.data.on_rows(rows), train_weights=weights), self._scoring)

    def errors(self, programs: Forest) -> np.ndarray:
        if not self.scores_terms:
            return super().errors(programs)
        batches = programs.batches(max(1, _BATCH_VALUES // self.train_rows))
        left = self._variation - np.concatenate([self._explained(lower(batch)) for batch in batches])
        # Halved, so that two classes have the error of a regression on 0 and 1.
        return self._finished(np.where(np.isnan(left), np.inf, np.maximum(left, 0) / 2), self.train_rows)

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        if not self.scores_terms:
            return super().first_solution(programs, errors, least_error)
        goal = self._scoring.success_error
        return int((errors <= goal).argmax()) if least_error <= goal else None

    def model(self, program: Program) -> Model:
        graph = graph_of(program)
        terms = terms_of(graph)[0] if self.scores_terms or len(self.labels) > 2 else graph
        slopes, intercepts = self._link(terms)
        builder, roots = GraphBuilder(REAL, graph), []
        for own, intercept in zip(scored(slopes.tolist()), scored(intercepts.tolist()), strict=True):
            parts = [
                builder.apply("mul", builder.constant(slope), term)
                for slope, term in zip(own, terms.roots.tolist(), strict=True)
                if slope
            ]
            roots.append(builder.chain("add", [builder.constant(intercept), *parts]))
        return ClassifierModel(builder.whole(roots), self.input_names, self.target_name, self.encoding, self.labels)

    def train_error(self, model: Model) -> float:
        """Returns the RMSE of the model's probabilities."""
        assert isinstance(model, ClassifierModel)
        total = weighted_sum(squared_misses(model.outputs(self.inputs), self._classes), self.weights)
        return math.sqrt(total / self.train_rows) if math.isfinite(total) else math.inf

    def test_error(self, model: Model) -> float | None:
        """Returns the share of wrong labels."""
        assert isinstance(model, ClassifierModel)
        data = self.data
        return wrong_share(model, data.test_inputs, data.test_target, data.test_weights) if self.test_rows else None

    def prediction_rows(self, model: Model) -> dict[str, list[tuple]]:
        """Returns the confusion matrix. None stands for a class that training lacks, or an undefined prediction."""
        if not isinstance(model, ClassifierModel):
            return super().prediction_rows(model)
        is_test, inputs, target = self._reported_rows()
        names, scores = [*map(str, model.labels), None], model.outputs(inputs)
        predicted = np.where(np.isnan(scores).any(axis=0), len(model.labels), scores.argmax(axis=0))
        cells, counts = np.unique(target.astype(np.int64) % len(names) * len(names) + predicted, return_counts=True)
        pairs = zip(cells.tolist(), counts.tolist(), strict=True)
        rows = [(is_test, names[cell // len(names)], names[cell % len(names)], count) for cell, count in pairs]
        return {"confusion": rows}

    def _explained(self, graph: Graph) -> np.ndarray:
        """Returns the variation of the class indicators that each program's terms explain."""
        terms, members, starts = terms_of(graph)
        outputs = np.ascontiguousarray(Batch(terms, self.inputs).outputs())
        standardise(outputs, self._row_weights)
        return explained(outputs, members, starts, self._row_weights, self._classes, len(self.labels), self.ridge)

    def _link(self, terms: Graph) -> tuple[np.ndarray, np.ndarray]:
        """Each label's slopes and intercept, as log-odds against the first label."""
        rows, weights = self._stratified(_LINK_ROWS)
        features = np.ascontiguousarray(Batch(terms, self.inputs[:, rows]).outputs())
        means, factors = standardise(features, weights)
        is_flat = ~(factors > 0)
        features[is_flat] = means[is_flat] = factors[is_flat] = 0
        fitted = logistic(features, self._classes[rows], weights, len(self.labels), _LINK_RIDGE * self._row_share)
        fitted = fitted - fitted[0]
        slopes = fitted[:, :-1] * factors
        return slopes, fitted[:, -1] - [weighted_sum(means, own) for own in slopes]

    def _stratified(self, count: int) -> tuple[np.ndarray | slice, np.ndarray]:
        """At most `count` rows, or one of each class, with weights that keep the share of each class."""
        if self.train_rows <= count:
            return slice(None), self._row_weights
        classes, sizes = self._classes, np.sort(np.bincount(self._classes))
        # Small classes are taken whole, and the others share what is left.
        quota = max(1, ((count - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)).max())
        taken = np.zeros(self.train_rows)
        for label in np.unique(classes):
            members = np.flatnonzero(classes == label)
            some, their_weights = by_weight(self._row_weights[members], quota)
            taken[members[some]] = their_weights
        weights, _ = normalised(taken[rows := np.flatnonzero(taken)])
        return rows, np.ones(len(rows)) if weights is None else weights
