"""Turns a regression with units into one on dimensionless groups, and its models back."""

import copy
import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sgp.core.summation import ordered_sum
from sgp.errors import InputError
from sgp.problems.regression import Regression
from sgp.problems.units.expansion import GroupExpansion
from sgp.problems.units.groups import PiGroup, groups_and_scale
from sgp.problems.units.lattice import Powers, product
from sgp.problems.units.missing_constants import missing_constant_warning
from sgp.problems.units.parsing import Unit, parse_unit, spelled_out
from sgp.problems.units.quantities import quantities_of
from sgp.problems.units.terms import ONE, Term
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.graph_building import GraphBuilder, expanded, expanded_size, pruned, rooted
from sgp.programs.interpreter import Batch
from sgp.programs.model import Model
from sgp.programs.value_types import REAL
from sgp.programs.weights import normalised, weighted_sum
from sgp.programs.words import arity_of, index_of, is_constant
from sgp.tables.dataset import Dataset
from sgp.tables.encoding import Input
from sgp.tables.source import counted, listed

_POWER_IN = {"rmse": 2, "mse": 2, "mae": 1, "sae": 1}  # of the residuals, in each error that weights can carry over
_LONGEST_EXPANDED = 200  # nodes. A longer formula is not for reading, so its groups are only put in their places.
_LARGEST_VALUE, _LEAST_WEIGHT = 1e150, 1e-280
_ROUNDING = 1e-14  # of the target's size: what dividing it by the scale may leave
_COMPARED_ROWS = 1000


class DimensionalReduction:
    """Buckingham's theorem: every consistent formula is a scale times a function of dimensionless groups.

    `searched` is the regression of target / scale on the groups. Its rows are weighted by the scale, so that a
    program's error there is its model's error on the `posed` problem, divided by `error_factor`.
    """

    def __init__(self, posed: Regression, units: dict[str, str], constants: dict[str, str]) -> None:
        self.posed, data = posed, posed.data
        self._units, self._constants, self._unit = units, constants, _target_unit(data, units)
        self._quantities = quantities_of(data, units, constants)
        # Models compute on numbers in the stated units. An equation between quantities needs no conversions.
        symbols = [each._replace(unit=Unit(each.unit.dimension), value=None) for each in self._quantities]
        self._numeric, self._symbolic = GroupExpansion(self._quantities, self._unit), GroupExpansion(symbols, Unit({}))
        self._names = [quantity.name for quantity in self._quantities]
        if not (found := groups_and_scale(self._quantities, self._unit.dimension, self._misfit)):
            raise InputError(
                f"problem.units: no formula of {listed(self._names)} has the unit of {data.target_name}, "
                f"{units[data.target_name]}; check the units, or add the constant that the law needs, as in "
                "'problem.constants={g:9.81 m/s^2}', where the unit alone will do if the value is unknown"
            )
        self._groups, self._scale = list(map(self._small_side_up, found[0])), found[1]
        self.stop_reason = "" if self._groups else "the units allow only one formula"
        self.searched, self.error_factor = self._in_groups()

    def model(self, model: Model) -> Model:
        """Returns a model of the groups as a model of the table's columns."""
        data, renamed = self.posed.data, copy.copy(model)
        renamed.input_names, renamed.encoding = data.input_names, data.encoding
        result = renamed.with_program(self._graph(model.graph, self._numeric))
        columns = [*(entry["column"] for entry in data.encoding), data.target_name]
        result.units = {"columns": {column: self._units[column] for column in columns if column in self._units}}
        if self._constants:
            result.units["constants"] = self._constants
        if not data.labels and model.size <= _LONGEST_EXPANDED:
            equation = Model(REAL, self._graph(model.graph, self._symbolic), self._names, data.target_name)
            if not np.array_equal(equation.tree, result.tree):
                result.units["equations"] = {data.target_name: equation.formula}
        return result

    def warning(self, model: Model) -> str | None:
        """Says so if the residuals of a model of the table's columns do not obey the units."""
        dimensioned = [place for place in range(len(model.input_names)) if self._quantities[place].unit.dimension]
        return None if model.labels else missing_constant_warning(self.posed, model, dimensioned)

    def _terms(self, expansion: GroupExpansion) -> tuple[list[Term], Term]:
        """Returns the groups, and the scale in the target's unit. Engines need an input, so 1 stands in for none."""
        return list(map(expansion.term, self._groups)) or [ONE], expansion.scale(self._scale)

    def _values(self, terms: list[Term], inputs: np.ndarray) -> np.ndarray:
        if not all(0 < abs(term.coefficient) < math.inf for term in terms):
            raise OverflowError
        return Batch(lower(Forest.of(list(map(self._numeric.tree, terms)))), inputs).outputs()

    def _misfit(self, scale: Powers) -> float:
        """Returns the share of the target's sum of squares that the best multiple of a scale leaves."""
        data = self.posed.data.on_rows(slice(None, None, 1 + self.posed.train_rows // _COMPARED_ROWS))
        (values,) = self._values([self._numeric.scale(scale)], data.train_inputs)
        with np.errstate(all="ignore"):
            x, y = (each / np.abs(each).max() for each in (values, data.train_target + self._unit.offset))
            xy, xx, yy = ordered_sum(np.array([x * y, x * x, y * y]))
            return float(np.nan_to_num(1 - xy * xy / (xx * yy), nan=1.0))

    def _small_side_up(self, group: PiGroup) -> PiGroup:
        """Turns over a ratio that is always above 1, since laws are written in the small one, such as v / c."""
        is_ratio = group.signed is None and sorted(group.magnitudes.values()) == [-1, 1]
        if is_ratio and self._values([self._numeric.term(group)], self.posed.inputs).min() > 1:
            return PiGroup(product({}, group.magnitudes, -1))
        return group

    def _in_groups(self) -> tuple[Regression, float]:
        """Returns the regression that the search sees, and the factor from its errors to those of the posed problem."""
        posed, scoring, (groups, scale) = self.posed, self.posed.scoring, self._terms(self._numeric)
        values = self._values([*groups, scale], posed.inputs)
        with np.errstate(all="ignore"):
            target = (posed.target + self._unit.offset) / values[-1]
        rows = np.flatnonzero((np.abs(np.vstack([values, target])) < _LARGEST_VALUE).all(axis=0))
        self._check_rows(len(rows))
        data, scales = posed.data.on_rows(rows), np.abs(values[-1, rows])
        data.merged_rows = posed.data.observations * len(rows) // posed.train_rows - len(rows)
        names = [self._text(term) for term in self._terms(self._symbolic)[0]]
        entries = dict(zip(data.input_names, data.encoding, strict=True))
        encoding = [entries.get(name, Input(column=name)) for name in names]
        data = replace(data, train_inputs=values[:-1].take(rows, axis=1), input_names=names, encoding=encoding)
        data = replace(data, train_target=target[rows], test_inputs=data.train_inputs[:, :0])
        self.notes = self._notes(names, posed.train_rows - len(rows))
        if data.labels:
            return scoring.problem_of(data), 1.0
        data, factor = _weighted(replace(data, train_scales=scales), scoring.error)
        rounding = _error_of(_ROUNDING * data.train_target, data.train_weights, scoring.error)
        goal = {"success_error": max(scoring.success_error / factor, rounding)}
        return scoring.model_copy(update=goal).problem_of(data.heaviest_first()), factor

    def _check_rows(self, usable: int) -> None:
        if usable < (self.posed.train_rows if self.posed.data.labels else max(2, self.posed.train_rows / 10)):
            raise InputError(
                f"problem.units: in {counted(self.posed.train_rows - usable, 'row')}, {self._why_unusable()}; "
                "add a constant of the same unit with problem.constants"
            )

    def _why_unusable(self) -> str:
        divisors = sorted(set(self._scale).union(*(group.magnitudes for group in self._groups)))
        if zeros := [self._names[place] for place in divisors if self._quantities[place].zeros]:
            return f"a quantity that the others are measured against is 0 ({listed(zeros)})"
        return "the dimensionless groups overflow"

    def _text(self, term: Term) -> str:
        """Returns a group as a formula. An input that is a group keeps its name."""
        tree = self._symbolic.tree(term)
        if len(tree) == 1 and term.factors:
            return self._names[index_of(tree[0])]
        return Model(REAL, tree, self._names, "").formula

    def _notes(self, groups: list[str], unusable: int) -> list[str]:
        data, used = self.posed.data, set(self._scale).union(*(group.places for group in self._groups))
        scale = f"{self._text(self._terms(self._symbolic)[1])} times " * bool(self._scale)
        shape = f"a function of {', '.join(groups[:10])}{', ...' * (len(groups) > 10)}" if self._groups else "a number"
        stated = [name for name in (*data.input_names, data.target_name) if name in self._units]
        read = ", ".join(f"{name} [{spelled_out(self._units[name])}]" for name in stated[-20:])
        notes = [f"By its units, {data.target_name} is {scale}{shape}."]
        notes.append(f"Units are read as: {'..., ' * (len(stated) > 20)}{read}.")
        numbers = [entry["column"] for entry in data.encoding if not entry.keys() & {"category", "origin"}]
        if unstated := [column for column in numbers if column not in self._units]:
            notes.append(f"Without a stated unit, and so taken as pure numbers: {listed(unstated)}.")
        if unused := [name for place, name in enumerate(self._names) if place not in used]:
            notes.append(f"No consistent formula can use {listed(unused)}, unless problem.constants cancels its unit.")
        if unusable:
            notes.append(f"The search leaves out {counted(unusable, 'row')} in which {self._why_unusable()}.")
        return notes

    def _graph(self, graph: Graph, expansion: GroupExpansion) -> Graph:
        """Returns scale * program - offset for each root, with the quantities as inputs."""
        builder, (groups, scale), offset = GraphBuilder(REAL), self._terms(expansion), expansion.target.offset
        programs = [rooted(graph.words, graph.arguments, root) for root in graph.roots.tolist()]
        if not self.posed.data.labels and expanded_size(programs[0]) <= _LONGEST_EXPANDED:
            with suppress(ArithmeticError):
                return lower(Forest.of([expansion.formula(expanded(programs[0]), groups, scale)]))
        *inputs, multiplier = (_added(builder, expansion.tree(term)) for term in (*groups, scale))
        nodes = [0]
        for word, arguments in zip(graph.words[1:].tolist(), graph.arguments[1:].tolist(), strict=True):
            if arity_of(word) or is_constant(word):
                nodes.append(builder.node(word, *(nodes[argument] for argument in arguments)))
            else:
                nodes.append(inputs[index_of(word)])
        roots = [nodes[root] for root in graph.roots.tolist()]
        roots = roots if scale == ONE else [builder.apply("mul", multiplier, root) for root in roots]
        roots = [builder.apply("sub", root, builder.constant(offset)) for root in roots] if offset else roots
        return pruned(builder.whole(roots))


def _target_unit(data: Dataset, units: dict[str, str]) -> Unit:
    name = data.target_name
    if name not in units and not data.labels:
        raise InputError(f"problem.units lacks the unit of the target, {name}; for a pure number, write {name}:1")
    unit = parse_unit(units.get(name, "1"), f"problem.units: {name}")
    if data.labels and unit != Unit({}):
        raise InputError(f"problem.units: {name} holds classes, which have no unit; leave it out")
    return unit


def _weighted(data: Dataset, error: str) -> tuple[Dataset, float]:
    """Weights each row by its scale. Returns the data, and the factor from its errors to those of the whole target."""
    assert data.train_scales is not None
    shares = data.train_scales / data.train_scales.max()
    weights = np.maximum(shares * shares if _POWER_IN[error] == 2 else shares, _LEAST_WEIGHT)
    weights = weights if data.train_weights is None else weights * data.train_weights
    weights = weights / weights.max()  # whole weights would count as copies of rows
    factor = _error_of(data.train_scales, data.train_weights, error) / _error_of(np.ones(len(weights)), weights, error)
    return replace(data, train_weights=None if (weights == 1).all() else weights), factor


def _error_of(residuals: np.ndarray, weights: np.ndarray | None, error: str) -> float:
    shares, mean_weight = normalised(weights)
    total = weighted_sum(residuals * residuals if _POWER_IN[error] == 2 else np.abs(residuals), shares)
    mean = total / len(residuals)
    return total * mean_weight if error == "sae" else math.sqrt(mean) if error == "rmse" else mean


def _added(builder: GraphBuilder, tree: np.ndarray) -> int:
    """Adds a tree's nodes to a graph, and returns its root."""
    stack: list[int] = []
    for word in tree.tolist():
        stack.append(builder.node(word, *[stack.pop() for _ in range(arity_of(word))][::-1]))
    return stack[0]
