"""A finished program with all that it takes to apply it to new data."""

import json
import math
import pkgutil
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.programs import bits, exports
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.graph import Graph, lower
from sgp.programs.interpreter import Batch
from sgp.programs.primitives import Domain, primitive, primitive_at
from sgp.programs.single import expanded, expanded_size, rooted
from sgp.programs.words import MAX_ARITY, MAX_NODES, arity_of, constant, index_of, is_constant, symbol

MODEL_VERSION = 2  # only classifiers need it, so other models are written as format 1
KIND_FORMAT = 3  # of the models below, each known by a key of its own and opened by its class's `from_saved`
DATES_FORMAT = 4  # of any model with a date among its inputs, which an older sgp would misread
KINDS = {
    "float32_nodes": "sgp.programs.float32_model:Float32Model",
    "outputs": "sgp.programs.outputs:CircuitModel",
    "pado": "sgp.engines.graphs.pado_model:PadoModel",
    "t7": "sgp.engines.t7.model:T7Model",
}
_SCALING_NODES = 4
_LONGEST_FORMULA = MAX_NODES + _SCALING_NODES

Program = np.ndarray | Graph  # a postfix tree, or the graph of a single program


def graph_of(program: Program) -> Graph:
    return program if isinstance(program, Graph) else lower(Forest.of([program]))


class Model:
    """Saving, loading and predicting take time in proportion to its graph, however large its tree is."""

    labels: list[Any] | None = None  # a classifier's
    wording: str | None = None  # the same program in its engine's own terms, such as clauses

    def __init__(
        self, domain: Domain, program: Program, input_names: list[str], target_name: str, encoding: Any = None
    ) -> None:
        """`encoding` says how a table's columns become inputs, if they are not simply numbers of those names."""
        self.domain, self.graph = domain, graph_of(program)  # with any linear scaling written out
        self.input_names, self.target_name, self.encoding = input_names, target_name, encoding

    def with_program(self, program: Program) -> "Model":
        return Model(self.domain, program, self.input_names, self.target_name, self.encoding)

    @cached_property
    def size(self) -> int:
        """The nodes of its tree: exact up to 2^53, and beyond that in its leading digits."""
        return expanded_size(self.graph)

    @property
    def tree(self) -> np.ndarray:
        if self.size > _LONGEST_FORMULA:
            raise InputError(f"the formula is {self._too_long()}")
        return expanded(self.graph)

    @property
    def formula(self) -> str:
        return formula(self.tree, self.input_names)

    @property
    def caption(self) -> str:
        """Its wording or its formula, or in square brackets why there is none."""
        if self.wording:
            return self.wording
        return f"[{self._too_long()}]" if self.size > _LONGEST_FORMULA else self.formula

    @property
    def used_inputs(self) -> list[int]:
        words = self.graph.words
        return sorted(set(index_of(words[~is_constant(words) & (arity_of(words) == 0)]).tolist()))

    def predict(self, rows: Any) -> np.ndarray:
        """Outputs for an array of shape (rows, inputs), with the inputs in the order of `input_names`.

        A data frame's columns are matched by name, if they have names.
        """
        if self.domain == "ant":
            raise InputError("an ant's program steers an ant; it makes no predictions")
        inputs = self._inputs_in(rows)
        if self.domain == "boolean":
            return bits.unpacked(self.batch(self._packed(inputs)).outputs()[0], len(inputs)).astype(np.int64)
        if self.domain == "real":
            return self.batch(inputs.T).outputs()[0]
        for index in self.used_inputs:
            if not np.isin(inputs[:, index], np.arange(values := self.encoding[index]["values"]) + 1).all():
                raise InputError(f"the input {self.input_names[index]} must be a whole number from 1 to {values}")
        return self.batch(inputs.T).outputs()[0].astype(np.int64)

    def batch(self, inputs: np.ndarray) -> Batch:
        """Ready to run on a vector for each input, as the evaluator takes them."""
        return Batch(self.graph, inputs)

    def export(self, format: str) -> str:
        """As `sgp export` prints it: python, sympy, latex, c, excel or dot."""
        return exports.export(self.to_json(), format)

    def to_sympy(self) -> Any:
        """For a classifier, the log-odds of its second label; with more than two labels, a score by label."""
        from sgp.programs.exports.expression import expression

        return expression(self.to_json())

    def to_json(self) -> str:
        """The program is its graph: a node is a constant, {"input": i}, or a function's name and earlier nodes."""
        words, arguments = self.graph.words[1:], self.graph.arguments[1:].astype(np.int64) - 1
        nodes = np.empty(len(words), object)  # as text, since millions of lists would keep the garbage collector busy
        nodes[is_constant(words)] = list(map(repr, words[is_constant(words)].view(np.float64).tolist()))
        for word in np.unique(words[~is_constant(words)]).tolist():
            is_it, arity = words == word, arity_of(word)
            if arity:
                template = f"[{json.dumps(primitive_at(word).name)}{', {}' * arity}]"
                nodes[is_it] = list(map(template.format, *arguments[is_it, :arity].T.tolist()))
            else:
                nodes[is_it] = json.dumps({"input": index_of(word)})
        dated = {"format": DATES_FORMAT} if any("origin" in entry for entry in self.encoding or []) else {}
        head = json.dumps(self._head() | dated | self._about_plugins())
        return f'{head[:-1]}, "nodes": [{", ".join(nodes.tolist())}]}}'

    @classmethod
    def from_json(cls, text: str) -> "Model":
        saved = json.loads(text)
        if saved["format"] > DATES_FORMAT:
            raise InputError(f"this model has format {saved['format']}, newer than this sgp's {DATES_FORMAT}; upgrade")
        if "text" in saved:
            from sgp.programs.text import TextModel

            return TextModel(saved["text"])
        if "plugins" in saved:
            from sgp.plugins.models import check_fingerprints

            check_fingerprints(saved["plugins"])
        if saved["format"] >= KIND_FORMAT and (kinds := [kind for key, kind in KINDS.items() if key in saved]):
            return pkgutil.resolve_name(kinds[0]).from_saved(saved)
        if saved["format"] == KIND_FORMAT:
            raise InputError("this model is of a kind that this sgp does not know; upgrade")
        words, arguments = nodes_of(saved["nodes"], saved["domain"], len(saved["inputs"]))
        if "labels" in saved:
            from sgp.programs.classifier import ClassModel

            model: Model = ClassModel.from_saved(saved, words, arguments)
        else:
            graph = rooted(words, arguments, len(words) - 1)
            model = Model(saved["domain"], graph, saved["inputs"], saved["target"], saved["encoding"])
        model.wording = saved.get("wording")
        return model

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The word of a user's function means nothing to another process, so such a model is pickled by names."""
        if not self._has_plugins():
            return super().__reduce_ex__(protocol)
        from sgp.plugins.models import unpickled

        return unpickled, (self.to_json(),)

    def _has_plugins(self) -> bool:
        words = self.graph.words
        return any(primitive_at(word).plugin for word in set(words[arity_of(words) > 0].tolist()))

    def _head(self) -> dict[str, Any]:
        names = {"inputs": self.input_names, "target": self.target_name, "encoding": self.encoding}
        return {"format": 1, "domain": self.domain, **names} | ({"wording": self.wording} if self.wording else {})

    def _about_plugins(self) -> dict[str, Any]:
        """Which code users' functions had, and the model without them, so that exporting it runs none."""
        about: dict[str, Any] = {}
        if self._has_plugins():
            from sgp.plugins.models import fingerprints
            from sgp.plugins.primitives import without_plugins

            about["plugins"] = fingerprints(self.graph.words)
            with suppress(InputError):
                about["built_in"] = json.loads(self.with_program(without_plugins(self.graph)).to_json())
        return about

    def _inputs_in(self, rows: Any) -> np.ndarray:
        if names := [name for name in getattr(rows, "columns", []) if isinstance(name, str)]:
            if set(self.input_names) <= set(names):
                rows = rows[self.input_names]
            else:
                from sgp.tables.frames import encoded

                rows = encoded(rows, self.encoding or [{"column": name} for name in self.input_names])
        inputs = np.asarray(rows)
        if inputs.ndim != 2 or inputs.shape[1] != len(self.input_names):
            raise InputError(f"expected an array of shape (rows, {len(self.input_names)}), not {inputs.shape}")
        if any("imputed" in entry for entry in self.encoding or []):
            fillings = [entry.get("imputed") for entry in self.encoding]
            inputs = inputs.astype(np.float64)
            is_missing = ~np.isfinite(inputs) & [filling is not None for filling in fillings]
            inputs = np.where(is_missing, np.array(fillings, np.float64), inputs)
        return inputs

    @staticmethod
    def _packed(inputs: np.ndarray) -> np.ndarray:
        if not ((inputs == 0) | (inputs == 1)).all():
            raise InputError("the inputs of a Boolean program must be 0 or 1")
        return bits.packed(inputs.T)

    def _too_long(self) -> str:
        size = f"{self.size:,}" if self.size < 10**15 else f"about 10^{math.log10(self.size):.1f}"
        nodes = len(self.graph.words) - 1
        return f"too long to write out: {size} nodes; the saved model predicts from a graph of {nodes:,}"


def nodes_of(nodes: list[Any], domain: Domain, inputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Kernels take a graph's shape on trust."""
    damage = InputError("this model is damaged: its nodes do not make a program of its inputs")
    words, links = [0], [-1] * MAX_ARITY
    for number, node in enumerate(nodes):
        arguments = node[1:] if isinstance(node, list) else []
        if isinstance(node, list):
            function = primitive(domain, node[0])
            word, is_sound = function.word, len(arguments) == function.arity and min(arguments) >= 0
        elif isinstance(node, dict):
            word, is_sound = symbol(node["input"], 0), node["input"] in range(inputs)
        else:
            word, is_sound = constant(node), math.isfinite(node)
        if not is_sound or max(arguments, default=-1) >= number:
            raise damage
        words.append(word)
        links += arguments + [-1] * (MAX_ARITY - len(arguments))
    if not nodes:
        raise damage
    return np.array(words), np.array(links).reshape(-1, MAX_ARITY) + 1
