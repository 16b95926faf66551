"""Recorded programs as trees that can be looked into."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.checks.support.assumptions import require_trees
from analysis.checks.support.samples import RunSample
from sgp.programs.formula import formula
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.primitives import Primitive, primitive
from sgp.programs.value_types import ValueType, value_type

ARITY_COLUMNS = ["leaves", "unary", "binary", "ternary"]


class TreeLanguage(NamedTuple):
    """What a set-up's programs are made of."""

    domain: ValueType
    inputs: list[str]
    functions: list[Primitive]

    def tree(self, text: str) -> np.ndarray:
        return parse(text, self.domain, self.inputs)

    def text(self, words: Sequence[int]) -> str:
        return formula(np.array(words, np.int64), self.inputs)

    @property
    def arities(self) -> list[int]:
        return sorted({function.arity for function in self.functions})


def language_of(sample: RunSample) -> TreeLanguage:
    """The inputs and functions of the runs' trees."""
    require_trees(sample)
    model, settings = Model.from_json(sample["models"]["model"].iloc[0]), sample.settings
    names = dict.fromkeys(settings["engine.functions"] + ["intron"] * settings["engine.introns"])
    return TreeLanguage(value_type(model.domain), model.input_names, [primitive(model.domain, name) for name in names])


def final_populations(sample: RunSample) -> list[pd.DataFrame]:
    """Returns each run's last programs, from all its islands."""
    require_trees(sample)
    return [programs for _, programs in sample["programs"].groupby("run_id", observed=True)]


def mean_sizes(sample: RunSample) -> pd.DataFrame:
    """A row for each generation and a column for each seed, over all islands. NaN once a run has stopped."""
    return sample["generations"].pivot_table("mean_size", "generation", "seed")
