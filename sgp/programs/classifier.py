"""A model that predicts labels. Its graph has a root for each class, or for two classes a single one."""

import re
from functools import cached_property
from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.programs.formula import formula, quoted
from sgp.programs.graph import Graph
from sgp.programs.interpreter import Batch
from sgp.programs.model import MODEL_VERSION, Model, Program, graph_of
from sgp.programs.single import expanded, rooted
from sgp.programs.terms import terms_of
from sgp.programs.undefined import refuse_undefined
from sgp.programs.words import MAX_ARITY, is_constant, symbol


def has_no_label(scores: np.ndarray) -> np.ndarray:
    """By row, for scores of shape (rows, labels). Two infinite scores do not say which label is likelier."""
    return np.isnan(scores).any(axis=1) | (np.isposinf(scores).sum(axis=1) > 1)


class ClassModel(Model):
    """A score is the log-odds of its label against the first label."""

    labels: list[Any]

    def __init__(
        self, graph: Graph, input_names: list[str], target_name: str, encoding: Any, labels: list[Any]
    ) -> None:
        super().__init__("real", pruned(graph), input_names, target_name, encoding)
        self.labels = labels

    @classmethod
    def from_saved(cls, saved: dict[str, Any], words: np.ndarray, arguments: np.ndarray) -> "ClassModel":
        labels, roots = saved["labels"], saved["roots"]
        if not labels or len(roots) != len(scored(labels)) or any(root not in range(len(words) - 1) for root in roots):
            raise InputError("this model is damaged: it does not have a score for each of its labels")
        graph = Graph(words, arguments, np.array(roots, np.uint32) + np.uint32(1))
        return cls(graph, saved["inputs"], saved["target"], saved["encoding"], labels)

    def with_program(self, program: Program) -> "ClassModel":
        return ClassModel(graph_of(program), self.input_names, self.target_name, self.encoding, self.labels)

    @cached_property
    def scores(self) -> list[Model]:
        """An ordinary model for each root."""
        words, arguments, roots = self.graph
        return [
            Model("real", rooted(words, arguments, root), self.input_names, f"score_{label}", self.encoding)
            for label, root in zip(scored(self.labels), roots.tolist(), strict=True)
        ]

    @cached_property
    def size(self) -> int:
        return sum(score.size for score in self.scores)

    @property
    def tree(self) -> np.ndarray:
        if len(self.scores) > 1:
            raise InputError(f"a model of {len(self.labels)} classes has a tree for each; see its scores")
        return self.scores[0].tree

    @property
    def formula(self) -> str:
        """Lines of `name = formula`, joined by semicolons: any terms that the scores share, and then the scores."""
        words, arguments, roots = self.graph
        shared, prefix = self._shared_terms(), "t"
        while any(re.fullmatch(f"{prefix}[0-9]+", name) for name in self.input_names):
            prefix += "_"
        names = [f"{prefix}{number + 1}" for number in range(len(shared))]
        formulas = [formula(expanded(rooted(words, arguments, node)), self.input_names) for node in shared]
        words, arguments = words.copy(), arguments.copy()
        words[shared], arguments[shared] = symbol(len(self.input_names) + np.arange(len(shared)), 0), 0
        formulas += [formula(expanded(rooted(words, arguments, root)), self.input_names + names) for root in roots]
        names += [quoted(score.target_name) for score in self.scores]
        return "; ".join(f"{name} = {text}" for name, text in zip(names, formulas, strict=True))

    def decision_function(self, rows: Any) -> np.ndarray:
        """The scores, of shape (rows, labels), or for two labels (rows,)."""
        scores = self.all_scores(rows)
        return scores[:, 1] if len(self.labels) == 2 else scores

    def predict_proba(self, rows: Any) -> np.ndarray:
        """Of shape (rows, labels)."""
        return probabilities(self.all_scores(rows))

    def predict(self, rows: Any) -> np.ndarray:
        """The likeliest label for each row; of equally likely ones, the first."""
        return np.array(self.labels)[self.all_scores(rows).argmax(axis=1)]

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Every label's score, [labels, rows], for `inputs[inputs, rows]`."""
        scores = Batch(self.graph, inputs).outputs()
        return np.vstack([np.zeros_like(scores), scores]) if len(self.labels) == 2 else scores

    def places(self, inputs: np.ndarray) -> np.ndarray:
        """For `inputs[inputs, rows]`, where each row's label is in `labels`, or -2 if the formula is undefined."""
        scores = self.outputs(inputs)
        return np.where(np.isnan(scores).any(axis=0), -2, scores.argmax(axis=0))

    def all_scores(self, rows: Any) -> np.ndarray:
        """Of shape (rows, labels)."""
        inputs = self._inputs_in(rows)
        scores = self.outputs(inputs.T).T
        refuse_undefined(self, inputs, has_no_label(scores))
        return scores

    def _shared_terms(self) -> np.ndarray:
        """The nodes, other than leaves, that several scores multiply by a coefficient."""
        words, arguments, _ = self.graph
        products = [node for node in terms_of(self.graph)[0].roots if is_constant(words[arguments[node, 0]])]
        nodes, uses = np.unique(arguments[products, 1], return_counts=True)
        return nodes[(uses > 1) & (arguments[nodes, 0] > 0)]

    def _head(self) -> dict[str, Any]:
        roots = (self.graph.roots.astype(np.int64) - 1).tolist()
        return {**super()._head(), "format": MODEL_VERSION, "labels": self.labels, "roots": roots}


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Both are of shape (rows, labels)."""
    largest = np.finfo(np.float64).max / 2
    scores = scores.clip(-largest, largest)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def scored(by_label: Any) -> Any:
    """The part of a sequence by label that has roots."""
    return by_label[1:] if len(by_label) == 2 else by_label


def pruned(graph: Graph) -> Graph:
    """Without the nodes that no root needs. A chain of spare nodes, one for each root, holds them together."""
    nodes, count = len(graph.words), len(graph.roots)
    chain = np.zeros((count, MAX_ARITY), np.uint32)
    chain[:, 0], chain[1:, 1] = graph.roots, nodes + np.arange(count - 1)
    spare = np.zeros(count, np.int64)
    words, arguments, _ = rooted(np.append(graph.words, spare), np.vstack([graph.arguments, chain]), nodes + count - 1)
    return Graph(words[:-count], arguments[:-count], arguments[-count:, 0].copy())
