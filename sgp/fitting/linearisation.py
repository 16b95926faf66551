"""A formula's least-squares problem, linearised in its constants. It gives their covariance and Gauss-Newton steps."""

from typing import NamedTuple

import numpy as np

from sgp.fitting.design_matrix import DesignMatrix
from sgp.fitting.least_squares import gram_matrix, sweep_all
from sgp.programs.forest import Forest

Parameter = tuple[int, ...]  # the positions of constants that are one number but for their signs


class Linearisation(NamedTuple):
    """A parameter's value is that of its first constant."""

    tree: np.ndarray
    parameters: list[Parameter]
    error: float  # the sum of squares
    steps: np.ndarray  # to the least squares of the linear problem
    covariance: np.ndarray  # for noise of variance 1; a parameter that earlier ones make redundant has zeros

    @property
    def values(self) -> np.ndarray:
        return self.tree.view(np.float64)[[parameter[0] for parameter in self.parameters]]

    def with_values(self, values: np.ndarray) -> np.ndarray:
        """Returns the tree with these values for its parameters."""
        constants = self.tree.view(np.float64).copy()
        for parameter, value in zip(self.parameters, values, strict=True):
            constants[list(parameter)] = [value * sign for sign in _signs(self.tree, parameter)]
        return constants.view(np.int64)


def linearised(design: DesignMatrix, tree: np.ndarray, parameters: list[Parameter]) -> Linearisation:
    """Returns the linearisation at the tree's own constants. Its error is infinite if an output is not finite."""
    positions, is_free = sorted((at for each in parameters for at in each), reverse=True), np.zeros(len(tree), bool)
    is_free[positions] = True
    values, _, places = design.columns(Forest.of([tree]), is_free)
    derivatives = dict(zip(positions, (values[place] for place in places[1:]), strict=True))
    columns = [design.fixed.values[1] - values[places[0]]]
    for first, *others in parameters:
        columns.append(derivatives[first])
        for position, sign in zip(others, _signs(tree, (first, *others))[1:], strict=True):
            columns[-1] = columns[-1] + sign * derivatives[position]
    matrix = gram_matrix(columns)
    error = float(matrix[0, 0]) if matrix[0, 0] or not columns[0].any() else np.inf
    sweep_all(matrix, 1)
    return Linearisation(tree, parameters, error, matrix[1:, 0], -matrix[1:, 1:])


def _signs(tree: np.ndarray, parameter: Parameter) -> list[float]:
    """Returns each constant's sign, relative to the first. A word is negative if its number is."""
    return [1.0 if (tree[position] < 0) == (tree[parameter[0]] < 0) else -1.0 for position in parameter]
