import numpy as np
import pytest

from analysis.neutral_sets import INVALID, neutral_sets, probe
from sgp.errors import InputError


def test_a_path_worked_by_hand():
    """A A B A C and an invalid one, in a row."""
    found = neutral_sets(np.array([0, 0, 1, 0, 2, INVALID]), np.array([range(5), range(1, 6)]))
    reach = ((1 + 1 + 2) / 2 / 3 + 1 / 2 + 1 / 2) / 3
    assert found == pytest.approx((5, 3, 2 / 9, 1 / 9, 1 / 3, (1 + 1 / 2 + 1 / 2) / 3, reach))


def test_a_sum_of_two_leaves():
    """x + y and y + x are two steps apart, and x + x and y + y each border them alone."""
    rules = "<e> ::= <v> + <v>\n<v> ::= x | y"
    expected = pytest.approx((4, 3, 0, 0, 0, 2 / 3, 2 / 3))
    assert probe("ge", 2, rules, "f09") == expected and probe("gggp", 3, rules, "f09", step=1) == expected
    assert probe("gggp", 3, rules, "f09", step=3).connectedness == 1
    assert probe("ge", 3, rules, "f09")[:5] == pytest.approx((8, 3, 1 / 3, 0, (1 + 1 / 3 + 1) / 3))


def test_both_engines_list_the_same_programs():
    ge, gggp = probe("ge", 10), probe("gggp", 10)
    assert (
        gggp.genotypes == 2 + 8 + 64 and ge.genotypes == 2 * 2**8 + 8 * 2**4 + 64 and ge.phenotypes == gggp.phenotypes
    )


@pytest.mark.parametrize(("engine", "size"), [("ge", 40), ("ge", 1), ("gggp", 1), ("tree", 5)])
def test_refusals(engine, size):
    with pytest.raises(InputError):
        probe(engine, size)
