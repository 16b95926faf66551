"""A saved model as plain data, checked closely enough that nothing in it can become code."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sgp.errors import InputError

_FORMATS = (1, 2, 3, 4)


@dataclass
class Saved:
    domain: str
    nodes: list[Any]  # a constant, {"input": index}, or [function, *earlier nodes]
    roots: list[int]
    inputs: list[str]
    target: str
    encoding: list[dict[str, Any]]
    labels: list[Any] | None
    outputs: list[str] | None = None  # the names of several
    float32_nodes: int = 0  # so many of the first are each rounded to float32

    @classmethod
    def from_json(cls, text: str, keeps_plugins: bool = False) -> "Saved":
        """A model with users' functions also holds itself in built-in ones, if they have such a form."""
        saved = json.loads(text)
        saved = saved if keeps_plugins else saved.get("built_in", saved)
        if saved.get("format") not in _FORMATS:
            raise InputError(f"this model has format {saved.get('format')}, which this sgp cannot export; upgrade")
        if "text" in saved:
            raise InputError("this model is a text, which needs no export: it is the formula in the table models")
        if "pado" in saved or (saved["format"] == 3 and not saved.keys() & {"outputs", "float32_nodes"}):
            raise InputError("this model is a program with jumps, which has no export; the table models lists it")
        nodes, inputs = saved["nodes"], saved["inputs"]
        roots = saved.get("roots", [len(nodes) - 1])
        is_sound = all(_is_sound(node, number, len(inputs)) for number, node in enumerate(nodes))
        labels, outputs = saved.get("labels"), saved.get("outputs")
        narrow = saved.get("float32_nodes", 0)
        is_sound &= _are_below([narrow], len(nodes) + 1)
        if not is_sound or not _are_below(roots, len(nodes)) or len(outputs or roots) != len(roots):
            raise InputError("this model is damaged: its nodes do not make a program of its inputs")
        encoding = saved["encoding"] or [{"column": name} for name in inputs]
        return cls(saved["domain"], nodes, roots, inputs, saved["target"], encoding, labels, outputs, narrow)

    @cached_property
    def used(self) -> list[int]:
        return sorted({node["input"] for node in self.nodes if isinstance(node, dict)})

    @cached_property
    def functions(self) -> list[str]:
        return list(dict.fromkeys(node[0] for node in self.nodes if isinstance(node, list)))

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        """The inputs that come from each column of the table."""
        columns: dict[str, list[int]] = {}
        for index, entry in enumerate(self.encoding):
            columns.setdefault(entry["column"], []).append(index)
        return columns

    @property
    def output_names(self) -> list[str]:
        """Of the roots. With two labels, only the second has a score."""
        if self.outputs:
            return self.outputs
        return [f"score_{label}" for label in self.labels[-len(self.roots) :]] if self.labels else [self.target]

    def categories(self, column: str) -> list[str]:
        """Those that have an input, and then those for which all the column's inputs are 0."""
        entries = [self.encoding[index] for index in self.columns[column]]
        return [entry["category"] for entry in entries if "category" in entry] + entries[0].get("untrained", [])


def _is_sound(node: Any, number: int, inputs: int) -> bool:
    if isinstance(node, list):
        return len(node) > 1 and isinstance(node[0], str) and _are_below(node[1:], number)
    if isinstance(node, dict):
        return _are_below([node.get("input")], inputs)
    return isinstance(node, int | float) and math.isfinite(node)


def _are_below(indices: list[Any], limit: int) -> bool:
    return all(type(index) is int and 0 <= index < limit for index in indices)
