"""Every problem, by the name that users type."""

from sgp.engines.t7.settings import T7
from sgp.problems import boolean
from sgp.problems.circuits import Adder, Multiplier
from sgp.problems.lid import Lid
from sgp.problems.literature import BENCHMARKS
from sgp.problems.maximum import Maximum
from sgp.problems.moraglio import Classifier, Polynomial
from sgp.problems.royal_tree import RoyalTree
from sgp.problems.santa_fe import SantaFe
from sgp.problems.settings import ProblemSettings
from sgp.problems.size import SizeOnly
from sgp.problems.synthetic import Formula
from sgp.problems.tabular import Diabetes, UsersTable
from sgp.problems.text import Text

PROBLEMS: dict[str, type[ProblemSettings]] = {
    "csv": UsersTable,
    "diabetes": Diabetes,
    "formula": Formula,
    **BENCHMARKS,
    "polynomial": Polynomial,
    "parity": boolean.Parity,
    "odd_parity": boolean.OddParity,
    "multiplexer": boolean.Multiplexer,
    "majority": boolean.Majority,
    "comparator": boolean.Comparator,
    "random_boolean": boolean.RandomTable,
    "always_true": boolean.AlwaysTrue,
    "conjunction": boolean.Conjunction,
    "dnf": boolean.RandomDnf,
    "adder": Adder,
    "multiplier": Multiplier,
    "classifier": Classifier,
    "ant": SantaFe,
    "size": SizeOnly,
    "lid": Lid,
    "royal_tree": RoyalTree,
    "max": Maximum,
    "t7": T7,
    "text": Text,
}
