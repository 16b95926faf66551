"""Least squares under problem.constraints, by the penalty method: further rows count where a formula breaks them."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sgp.fitting.design_matrix import Columns, DesignMatrix
from sgp.problems.regression import Regression
from sgp.programs.constraints import Constraints
from sgp.programs.enclosures import VALUE
from sgp.programs.forest import Forest
from sgp.programs.shape_proofs import ShapeClaims
from sgp.randomness import stream, uniforms

_PROBES = 128
_ON_A_FACE = 0.125  # the share of a probe's inputs that lie at each end, since constraints mostly break there
_STEP = 1e-4  # of an input's range, for a slope
# In standard deviations of the target. A fit aims this far inside, so that it holds between the probes too.
_MARGIN, _SLOPE_MARGIN = 0.003, 0.02
# The weight of a probe's residual, against that of all the rows together. A stiff start would only flatten a formula.
STIFFNESSES = 0.1, 1.0, 10.0


class PenalisedDesign(DesignMatrix):
    """After the problem's rows comes a block of probe points, and another for each claim.

    A claim's block holds how far the value or the slope falls short at each probe, and 0 where it does not. The fit
    only steers: whether its result keeps the constraints is for interval arithmetic to prove.
    """

    def __init__(self, problem: Regression, design_on: Callable[[Regression], DesignMatrix], stiffness: float) -> None:
        """`design_on` makes the unshifted design of a problem."""
        constraints = problem.data.constraints
        assert constraints
        claims, self._first, probes = constraints.claims, problem.train_rows, _probes(constraints.claims)
        blocks, self._conditions = [probes], []
        spread, weight = _spread(problem, constraints), stiffness * math.sqrt(problem.train_rows)
        for by, sign, bound in zip(claims.inputs.tolist(), claims.signs.tolist(), claims.bounds.tolist(), strict=True):
            blocks.append(probes.copy())
            if by == VALUE:
                self._conditions.append((False, sign * weight, weight * bound, weight * _MARGIN * spread))
            else:
                steps = np.where(2 * probes[by] < claims.box[by].sum(), _STEP, -_STEP)
                blocks[-1][by] += steps * np.ptp(claims.box[by])
                self._conditions.append((True, 0.2 * sign * weight / steps, 0.0, 0.2 * weight * _SLOPE_MARGIN * spread))
        further = np.zeros(len(blocks) * _PROBES)
        rows = replace(
            problem.data,
            train_inputs=np.hstack([problem.inputs, *blocks]),
            train_target=np.append(problem.target, further),
            train_weights=None if problem.weights is None else np.append(problem.weights, further + 1),
        )
        self._design = design_on(Regression(rows, problem.scoring))
        unweighted = replace(rows, train_weights=None).on_rows(slice(self._first, None))
        self._at_probes = design_on(Regression(unweighted, problem.scoring))
        self.fixed, self.rows = self._design.fixed, self._design.rows

    def are_broken(self, trees: Forest) -> np.ndarray:
        """Whether each tree breaks a claim at a probe, which is far quicker to find out than that it keeps them."""
        values, _, places = self._at_probes.columns(trees, np.zeros(len(trees.words), bool))
        blocks, is_broken = values.reshape(len(values), -1, _PROBES), np.zeros(len(values), bool)
        with np.errstate(all="ignore"):
            for place, (is_slope, factors, least, _) in enumerate(self._conditions, 1):
                is_broken |= (factors * (blocks[:, place] - is_slope * blocks[:, 0]) < least).any(axis=1)
        return is_broken[places]

    def columns(self, trees: Forest, is_free: np.ndarray) -> Columns:
        distinct, _, places = self._design.columns(trees, is_free)
        values, free_before = distinct[places], np.append(0, np.cumsum(is_free))
        counts = 1 + free_before[trees.ends] - free_before[trees.starts]
        outputs, probes = np.cumsum(counts) - counts, values[:, self._first : self._first + _PROBES]
        with np.errstate(all="ignore"):
            for place, (is_slope, factors, least, margin) in enumerate(self._conditions, 1):
                block = values[:, self._first + place * _PROBES :][:, :_PROBES]
                block[:] = factors * (block - probes if is_slope else block)
                block[outputs] -= least + margin
                block *= np.repeat(block[outputs] < 0, counts, axis=0)
        probes[:] = 0
        return Columns(values, np.zeros(len(values)), np.arange(len(values)))


def _spread(problem: Regression, constraints: Constraints) -> float:
    """The scale of the target: a quarter of its range, or of the allowed one if that is narrower."""
    return min(float(np.ptp(problem.target)), constraints.range[1] - constraints.range[0]) / 4


def _probes(claims: ShapeClaims) -> np.ndarray:
    """Random points of the box, with shape (inputs, probes). Each has one category of each column."""
    count = len(claims.box)
    draws = uniforms(stream("probes"), count * _PROBES).reshape(count, _PROBES)
    shares = np.clip((draws - _ON_A_FACE) / (1 - 2 * _ON_A_FACE), 0, 1)
    probes, groups = claims.box[:, :1] * (1 - shares) + claims.box[:, 1:] * shares, claims.groups[:count]
    for group in np.unique(groups[groups >= 0]):
        members = np.flatnonzero(groups == group)
        probes[members] = draws[members] == draws[members].max(axis=0)
    return probes
