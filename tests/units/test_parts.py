"""The parts of dimensional analysis: reading units, the lattice of groups, and multiplying out."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from islands.config.overrides import values_of
from sgp.errors import InputError
from sgp.problems.regression import Regression, Scoring
from sgp.problems.units.lattice import Lattice
from sgp.problems.units.parsing import parse_constant, parse_unit
from sgp.problems.units.reduction import DimensionalReduction
from sgp.programs.formula import formula
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.tables.dataset import table_from_arrays


@pytest.mark.parametrize("text", ["kg/m^3", "kg m**-3", "kg·m⁻³", "g/L", "kg / m³", "kilogram per cubic meter"])
def test_spellings_of_one_unit(text):
    assert parse_unit(text, "") == ({"[mass]": 1, "[length]": -3}, 1.0, 0.0)


@pytest.mark.parametrize(
    "text",
    [
        *["9**9**9**9", "m^9^9^9", "((9^99)^99)^99", "square cubic m^99", "m⁹⁹^99", "m^(9^9)", "m^1e9", "(1+1)^99"],
        *["m*" * 10**6, "(" * 90, "m,s", "__import__('os')", "m/(", "1000 m", "m+s", "$", "nan", "m^0", "1/0"],
        *["dB", "Ym^20", "m^21", "m^0.1234", "mdegC"],
    ],
    ids=lambda text: text[:20],
)
def test_text_that_is_no_usable_unit_is_refused(text):
    with pytest.raises(InputError, match=r"^here: .{,220}$"):
        parse_unit(text, "here")


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [("℃", "degC"), ("kg⋅m^−3", "kg/m^3"), ("N×m", "J"), ("N\u00a0m", "J"), ("‰", "g/kg"), ("J / (kg K)", "J/kg/K")],
)
def test_signs_pasted_from_a_paper(pasted, typed):
    assert parse_unit(pasted, "") == parse_unit(typed, "")


@pytest.mark.parametrize("text", ["J/kg K", "J/mol·K", "W / m² K", "W/m.K", "J/kg °C"])
def test_a_product_after_a_divisor_is_not_guessed_at(text):
    assert parse_unit("m/second squared", "") == parse_unit("m^3/square meter/s^2", "")
    with pytest.raises(InputError, match="ambiguous"):
        parse_unit(text, "")


def test_units_whose_braces_the_shell_took_are_explained():
    with pytest.raises(InputError, match="quotes for the shell"):
        values_of("problem.units", "rho:kg/m^3", may_sweep=False)


def test_constants():
    assert parse_constant("-2.5e3 km", "") == (-2500, ({"[length]": 1}, 1000, 0))
    assert parse_constant("1/s", "") == parse_constant("Hz", "") == (1, ({"[time]": -1}, 1, 0))
    assert parse_constant("speed_of_light", "")[1].factor == 299_792_458


def test_units_need_no_quotes_on_the_command_line():
    typed = "{c:J/(kg*K), flow rate : m^3/s,'a,b':%,n:1},{T:°C}"
    expected = [{"c": "J/(kg*K)", "flow rate": "m^3/s", "a,b": "%", "n": "1"}, {"T": "°C"}]
    assert values_of("problem.units", typed, may_sweep=True) == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_groups_generate_every_dimensionless_product(seed):
    powers = np.random.default_rng(seed).integers(-2, 3, (6, 3))
    *dimensions, wanted = ({str(base): Fraction(int(p)) for base, p in enumerate(row) if p} for row in powers)
    lattice, matrix = Lattice(dict(enumerate(dimensions))), powers[:5]
    groups = np.array([[float(group.get(place, 0)) for place in range(5)] for group in lattice.groups])
    assert not (groups @ matrix).any() and len(groups) == 5 - np.linalg.matrix_rank(matrix)
    products = np.array(list(itertools.product(range(-3, 4), repeat=5)))
    dimensionless = products[~(products @ matrix).any(axis=1)]
    assert np.linalg.lstsq(groups.T, dimensionless.T)[0].T.round() @ groups == pytest.approx(dimensionless)
    scale = lattice.product_with(wanted)
    assert (scale is None) == (np.linalg.matrix_rank(powers) > np.linalg.matrix_rank(matrix))
    if scale is not None:
        assert np.array([float(scale.get(place, 0)) for place in range(5)]) @ matrix == pytest.approx(powers[5])
        if (products @ matrix == powers[5]).all(axis=1).any():
            assert all(power.denominator == 1 for power in scale.values())


def reduction_of(units, ranges):
    inputs = np.random.default_rng(0).uniform(*np.transpose(ranges), (30, len(ranges)))
    data = table_from_arrays(inputs, inputs[:, 0], list(units)[:-1], "y", 0, None).split(0)
    return DimensionalReduction(Regression(data, Scoring()), units, {})


def test_the_notes_spell_out_units_that_are_easily_mistaken():
    notes = reduction_of({"k": "W/mK", "t": "C", "n": "1", "y": "C"}, [(1, 2)] * 3).notes
    assert "Units are read as: k [watt/millikelvin], t [coulomb], n [dimensionless], y [coulomb]." in notes


def multiplied_out(reduction, text):
    names = [f"g{place}" for place in range(len(reduction.searched.input_names))]
    in_groups = Model(REAL, parse(text, REAL, names), names, "y")
    return in_groups, reduction.model(in_groups)


@pytest.mark.parametrize(
    ("in_groups", "expected"),
    [
        ("1 + g0", "a + b"),
        ("sqrt(square(1 - g0) + square(g1))", "sqrt(square(a - b) + square(c))"),
        ("1 / (1 + 1 / g0)", "1 / (1 / a + 1 / b)"),
        ("g1 / sqrt(1 - square(g0 / 9))", "c / sqrt(1 - square(b) / square(a) * 0.012345679012345678)"),
        ("max(1, g0)", "max(a, b)"),
        ("g0 * exp(g1)", "b * exp(c / a)"),
    ],
)
def test_formulas_are_multiplied_out(in_groups, expected):
    reduction = reduction_of(dict.fromkeys("abcy", "m"), [(1, 2)] * 3)
    assert reduction.searched.input_names == ["b / a", "c / a"]
    model, rows = multiplied_out(reduction, in_groups)[1], reduction.posed.inputs.T
    wanted = Model(REAL, parse(expected, REAL, list("abc")), list("abc"), "y")
    assert model.size <= wanted.size, formula(model.tree, list("abc"))
    assert model.predict(rows) == pytest.approx(wanted.predict(rows))


def random_formula(rng, depth, groups):
    if not depth:
        return f"g{rng.integers(groups)}" if rng.random() < 0.8 else f"({rng.integers(-4, 9) / 2})"
    forms = "({} + {});({} - {});({} * {});({} / {});sqrt({});square({});abs({});neg({});min({}, {});sin({});inv({})"
    form = rng.choice([*forms.split(";"), "pow({}, 1.5)", "pow({}, 0.3)", "cube({})"])
    return form.format(*(random_formula(rng, depth - 1, groups) for _ in range(2)))


@pytest.mark.parametrize("ranges", [[(1, 2)] * 4, [(-2, 2)] * 4, [(-3, -1), (1, 2), (-1, 1), (-3, -1)]])
def test_multiplying_out_keeps_the_value(ranges):
    reduction = reduction_of({"a": "km", "b": "degC", "c": "m", "d": "K^2/m", "y": "degF"}, ranges)
    rng, searched, compared = np.random.default_rng(0), reduction.searched, 0
    # The search has the heaviest row first.
    order = [np.abs(reduction.posed.target + 459.67 - y).argmin() for y in searched.target * searched.data.train_scales]
    texts = [random_formula(rng, 3, len(searched.input_names)) for _ in range(60)]
    for text in [*texts, " + ".join(["g0 * g1"] * 80)]:
        in_groups, model = multiplied_out(reduction, text)
        values = searched.data.train_scales * in_groups.predict(searched.inputs.T)
        is_defined = np.abs(values) < 1e9
        predicted = model.predict(reduction.posed.inputs.T[order]) + 459.67
        assert predicted[is_defined] == pytest.approx(values[is_defined], rel=1e-5, abs=1e-5), text
        compared += is_defined.sum()
    assert compared > 900
