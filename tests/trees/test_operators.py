import itertools
from collections import Counter
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from oracles import (
    FALSE_ALARM,
    arguments,
    assert_distributed,
    depth,
    forest_of,
    one_point_children,
    point_chances,
    random_tree,
    replaced,
    size,
    subtree_children,
    subtrees,
    trees_of,
)
from scipy.stats import kstest

from sgp.programs.forest import Forest
from sgp.randomness import stream
from sgp.trees.alphabet import alphabet
from sgp.trees.edits import UNIFORM_POINTS, Limits, splice, spliced
from sgp.trees.operators import CROSSOVERS, MUTATIONS
from sgp.trees.variation import Variation

CROSSOVER_NAMES = ["subtree", "one_point", "size_fair"]
MUTATION_NAMES = ["subtree", "point", "hoist", "shrink", "constant", "size_fair"]
FUNCTIONS = {"sin": 1, "add": 2, "sub": 2, "mul": 2, "if": 3}
TERMINALS = [0, 1, 3.5]
SYMBOLS = alphabet("real", list(FUNCTIONS), 2, [3.5])
NO_LIMITS = Limits(10_000, 10_000)
KOZA = Fraction(9, 10)
PARENT = ("add", ("if", 0, ("sin", 1), 3.5), ("mul", 1, ("sub", 0, 1)))
DONOR = ("sub", ("mul", ("sin", 0), 0), ("add", ("if", 1, 1, 0), ("add", 3.5, 0)))
DRAWS = 25_000  # the rarest child is then expected five times

KINDS = {
    "uniform": ("subtree", UNIFORM_POINTS, subtree_children),
    "90/10": ("subtree", 0.9, lambda parent, donor: subtree_children(parent, donor, KOZA)),
    "one_point": ("one_point", UNIFORM_POINTS, one_point_children),
}


def crossed(kind, trees, parents, donors, limits=NO_LIMITS, attempts=1):
    name, function_probability, _ = KINDS[kind]
    forest, variation = forest_of(trees), Variation(SYMBOLS, limits, stream(0), function_probability, attempts)
    edits = CROSSOVERS[name](forest.take(parents), np.arange(len(parents)), forest.take(donors), variation)
    return trees_of(splice(forest.take(parents), edits, limits)[0])


def children_of(kind, parent, donor, **rules):
    return crossed(kind, [parent, donor], np.zeros(DRAWS, int), np.ones(DRAWS, int), **rules)


def mutants(name, parent, symbols=SYMBOLS, **rules):
    parents = forest_of([DONOR, parent]).take(np.ones(DRAWS, int))
    edits = MUTATIONS[name](parents, Variation(symbols, NO_LIMITS, stream(0), **rules))
    return trees_of(splice(parents, edits, NO_LIMITS)[0])


def keeps(tree, limits):
    return size(tree) <= limits.size and depth(tree) <= limits.depth


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("parent", "donor"), [(PARENT, DONOR), (DONOR, PARENT), (0, DONOR), (PARENT, 1), (0, 1)])
def test_each_child_comes_with_its_exact_chance(kind, parent, donor):
    assert_distributed(children_of(kind, parent, donor), KINDS[kind][2](parent, donor))


@pytest.mark.parametrize(
    ("kind", "reference"),
    [
        ("uniform", ["1313/5625", "1649/11250", "13/375", "18/5", "21973/5625"]),
        ("90/10", ["1387/10000", "17459/60000", "83/40000", "18/5", "3319/1250"]),
        ("one_point", ["1/10", "9/50", "1/50", "18/5", "41/25"]),
    ],
)
def test_a_small_population_breeds_as_the_exact_schema_theorem_says(kind, reference):
    population = [0, ("add", 0, 1), ("sub", 1, 0), ("add", ("add", 0, 1), 3.0)]
    chances = Counter()
    for parent, donor in itertools.product(range(4), repeat=2):
        for child, chance in KINDS[kind][2](population[parent], population[donor]).items():
            chances[child] += Fraction((parent + 1) * (donor + 1), 100) * chance
    measures = [
        lambda child: size(child) == 1,
        lambda child: size(child) == 3 and child[:2] == ("add", 0),
        lambda child: child == ("sub", 0, 0),
        size,
        lambda child: (size(child) - Fraction(18, 5)) ** 2,
    ]
    assert [str(sum(chance * measure(child) for child, chance in chances.items())) for measure in measures] == reference
    parents, donors = np.random.default_rng(0).choice(4, (2, 100_000), p=[0.1, 0.2, 0.3, 0.4])
    assert_distributed(crossed(kind, population, parents, donors), chances)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("limits", [Limits(11, 99), Limits(99, 3), Limits(14, 4)], ids=str)
def test_exactly_the_children_over_a_limit_give_way_to_their_parent(kind, limits):
    chances = Counter()
    for child, chance in KINDS[kind][2](PARENT, DONOR).items():
        chances[child if keeps(child, limits) else PARENT] += chance
    assert_distributed(children_of(kind, PARENT, DONOR, limits=limits), chances)


def test_further_attempts_redraw_oversize_children():
    fitting = {child: chance for child, chance in subtree_children(PARENT, DONOR).items() if size(child) <= 11}
    failure = 1 - sum(fitting.values())
    chances = Counter({child: chance * (1 + failure + failure**2) for child, chance in fitting.items()})
    chances[PARENT] += failure**3
    assert_distributed(children_of("uniform", PARENT, DONOR, limits=Limits(11, 99), attempts=3), chances)


@pytest.mark.parametrize(
    "limits", [Limits(1, 99), Limits(99, 0), Limits(12, 99), Limits(999, 4), Limits(25, 5)], ids=str
)
@pytest.mark.parametrize("operator", [*(f"{name} crossover" for name in CROSSOVER_NAMES), *MUTATION_NAMES])
def test_limits_hold_under_every_operator_and_refuse_nothing_else(operator, limits):
    random = Random(0)
    trees = [random_tree(random, FUNCTIONS, TERMINALS, random.randrange(6)) for _ in range(600)]
    trees = [tree for tree in trees if keeps(tree, limits)]
    parents, variation = forest_of(trees), Variation(SYMBOLS, limits, stream(0), 0.9)
    if operator in MUTATION_NAMES:
        edits = MUTATIONS[operator](parents, variation)
    else:
        donors = parents.take(slice(None, None, -1))
        edits = CROSSOVERS[operator.split()[0]](parents, np.arange(len(trees)), donors, variation)
    proposed = trees_of(splice(parents, edits, NO_LIMITS)[0])
    children, oversize = splice(parents, edits, limits)
    assert trees_of(children) == [new if keeps(new, limits) else old for new, old in zip(proposed, trees, strict=True)]
    assert oversize == sum(size(tree) > limits.size for tree in proposed)
    assert children.ends.max() <= len(children.words)
    assert trees_of(parents) == trees


@pytest.mark.parametrize("name", CROSSOVER_NAMES)
def test_only_those_that_cross_change_and_each_has_its_own_donor(name):
    forest = forest_of([0, 1, 2, 3, 4, 5])
    parents, donors = forest.take(slice(4)), forest.take(slice(4, 6))
    edits = CROSSOVERS[name](parents, np.array([1, 3]), donors, Variation(SYMBOLS, NO_LIMITS, stream(0)))
    assert trees_of(splice(parents, edits, NO_LIMITS)[0]) == [0, 4, 2, 5]


def replacements(tree, cuts, grafts_at):
    chances = Counter()
    for path, chance in cuts.items():
        for graft in (grafts := grafts_at(subtrees(tree)[path])):
            chances[replaced(tree, path, graft)] += chance / len(grafts)
    return chances


@pytest.mark.parametrize("function_probability", [None, KOZA])
def test_subtree_mutation_picks_its_point_as_crossover_does(function_probability):
    drawn = mutants("subtree", PARENT, mutation_depth=0, function_probability=float(function_probability or -1))
    assert_distributed(drawn, replacements(PARENT, point_chances(PARENT, function_probability), lambda _: TERMINALS))


def test_subtree_mutation_grows_to_its_depth():
    assert set(map(depth, mutants("subtree", 0, mutation_depth=2))) == {0, 1, 2}


@pytest.mark.parametrize("parent", [PARENT, 0])
def test_point_mutation_gives_another_symbol_of_equal_arity_if_there_is_one(parent):
    def others(node):
        below = arguments(node)
        alike = [(name, *below) for name in FUNCTIONS if FUNCTIONS[name] == len(below)] if below else TERMINALS
        return [other for other in alike if other != node] or [node]

    assert_distributed(mutants("point", parent), replacements(parent, point_chances(parent), others))


def test_point_mutation_draws_a_random_constant_afresh():
    drawn = mutants("point", 0, alphabet("real", ["add"], 1, [], (2.0, 3.0)))
    assert kstest(drawn, "uniform", (2, 1)).pvalue > FALSE_ALARM


@pytest.mark.parametrize("parent", [PARENT, 0])
def test_hoist_makes_any_subtree_the_tree(parent):
    counts = Counter(subtrees(parent).values())
    assert_distributed(mutants("hoist", parent), {tree: count / size(parent) for tree, count in counts.items()})


def test_shrink_makes_a_terminal_of_a_function():
    functions = {path: chance for path, chance in point_chances(PARENT, Fraction(1)).items() if chance}
    assert_distributed(mutants("shrink", PARENT), replacements(PARENT, functions, lambda _: TERMINALS))
    assert set(mutants("shrink", 1)) == {1}


def test_constant_mutation_adds_normal_noise_to_one_constant():
    drawn = mutants("constant", ("if", -5.0, 0, 9.0), constant_noise=0.25)
    assert {(name, middle) for name, _, middle, _ in drawn} == {("if", 0)}
    changes = np.array([(first + 5, last - 9) for _, first, _, last in drawn])
    assert_distributed([tuple(row) for row in (changes != 0).tolist()], {(True, False): 0.5, (False, True): 0.5})
    assert kstest(changes.sum(axis=1), "norm", (0, 0.25)).pvalue > FALSE_ALARM


def test_constant_mutation_leaves_other_trees_alone_and_never_overflows():
    assert set(mutants("constant", ("add", 0, 1))) == {("add", 0, 1)}
    assert np.isfinite(mutants("constant", 1.7e308, constant_noise=1e308)).all()


def test_any_runs_of_words_can_be_spliced():
    random = Random(0)
    parents, grafts = ([[random.getrandbits(63) for _ in range(random.randrange(9))] for _ in range(200)] for _ in "pg")
    cuts = [sorted(random.choices(range(len(parent) + 1), k=2)) for parent in parents]
    children = spliced(Forest.of(parents), np.array(cuts).T, Forest.of(grafts))
    for place, (start, end) in enumerate(cuts):
        assert children[place].tolist() == parents[place][:start] + grafts[place] + parents[place][end:]
