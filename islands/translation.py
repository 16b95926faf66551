"""Rewrites a migrant for an island that sees another function of the target, so that it still predicts well there."""

from typing import cast

import numpy as np

from sgp.problems.supervised import SupervisedProblem
from sgp.problems.views import ViewedProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.graph_building import expanded, expanded_size
from sgp.programs.interpreter import Batch
from sgp.programs.words import MAX_NODES
from sgp.search.migration import Migration
from sgp.search.search import Search


def translated(prediction: Graph | str, viewed: ViewedProblem, receiver: Migration) -> Graph | None:
    """Returns a model of the common target as a program for the view's, or None if the receiver cannot hold that.

    A text in place of the model says why the migrant has none.
    """
    if isinstance(prediction, str) or (viewed.inverse and not viewed.transform):
        return None
    program = viewed.inward(prediction)
    program = _simplified(viewed.transform(program) if viewed.transform else program, receiver.search)
    if isinstance(receiver.lift(program), str):
        return None
    outputs = Batch(program, cast(SupervisedProblem, viewed.problem).inputs).outputs()
    return program if np.isfinite(outputs).all() else None


def _simplified(program: Graph, search: Search) -> Graph:
    """Only a search with engine.simplify rewrites its programs."""
    from sgp.fitting.constant_fitting import ConstantFitting
    from sgp.fitting.simplification import simplified

    fitting = search.local_search
    if isinstance(fitting, ConstantFitting) and fitting.settings.simplify and expanded_size(program) <= MAX_NODES:
        return lower(simplified(Forest.of([expanded(program)]), fitting.rules))
    return program
