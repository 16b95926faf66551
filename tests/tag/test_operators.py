"""Each operator's children, against all that the same edit makes of nested objects."""

from collections import Counter

import numpy as np
import pytest
from grammar_tools import lists, representation
from oracles import assert_distributed
from tag_tools import addresses, bare, parsed, subtrees

from sgp.engines.tag.tokens import ADJOINS, FOOT, LEXEME, ROLE

TWO_LABELS = "<e> ::= (<e>+<e>) | sin(<s>) | x\n<s> ::= cos(<s>) | y | z"
MUTATIONS = ["subtree", "insertion", "deletion", "relocation", "duplication", "truncation", "transposition", "lexeme"]


def places(node, path=()):
    """Every address of the genome. A path's steps are children's numbers, and None for an adjunction."""
    yield path, node
    for step, below in [*enumerate(node.children), *[(None, node.adjoined)] * bool(node.adjoined)]:
        yield from places(below, (*path, step))


def adjoining(node, path, tree):
    if not path:
        return node._replace(adjoined=tree)
    if path[0] is None:
        return node._replace(adjoined=adjoining(node.adjoined, path[1:], tree))
    children = [adjoining(child, path[1:], tree) if at == path[0] else child for at, child in enumerate(node.children)]
    return node._replace(children=tuple(children))


def possible(operator, parent, donor, table):
    """With repeats."""

    def sites(genome, is_taken, like=None):
        labelled = [(path, node) for path, node in places(genome) if table[node.token, ADJOINS] >= 0]
        matching = [
            each for each in labelled if not like or table[each[1].token, ADJOINS] == table[like.token, ADJOINS]
        ]
        return [(path, node) for path, node in matching if bool(node.adjoined) == is_taken]

    for path, node in sites(parent, True):
        tree, rest = node.adjoined, adjoining(parent, path, None)
        if operator == "truncation" or (operator == "deletion" and len(subtrees(tree)) == 1):
            yield rest
        elif operator == "crossover":
            yield from (adjoining(parent, path, other.adjoined) for _, other in sites(donor, True, node))
        elif operator == "duplication":
            yield from (adjoining(parent, free, tree) for free, _ in sites(parent, False, node))
        elif operator == "relocation":
            yield from (adjoining(rest, free, tree) for free, _ in sites(rest, False, node) if free != path)
        elif operator == "transposition":
            for second, other in sites(rest, True, node):
                if path[: len(second) + 1] != (*second, None):
                    yield adjoining(adjoining(parent, path, other.adjoined), second, tree)


def bred(tag, operator, parents, donors=None):
    return [parsed(genome, tag.trees.table) for genome in lists(tag.varied(operator, parents, donors))]


def trees_in(tag, genomes):
    return [parsed(genome, tag.trees.table) for genome in lists(genomes)]


@pytest.mark.parametrize(
    "operator", ["crossover", "deletion", "truncation", "duplication", "relocation", "transposition"]
)
def test_it_makes_every_possible_child_and_no_other(operator):
    tag = representation("tag3p", rules=TWO_LABELS, initial_trees=(1, 5), attempts=100)
    genomes, seen = tag.first_genomes(16), 0
    trees = trees_in(tag, genomes)
    for at in range(8):
        parents, donors = genomes.take(np.full(500, at)), genomes.take(np.full(500, at + 8))
        children = tag.varied(operator, parents, donors if operator == "crossover" else None)
        expected = set(possible(operator, trees[at], trees[at + 8], tag.trees.table)) or {trees[at]}
        assert {parsed(genome, tag.trees.table) for genome in set(map(tuple, lists(children)))} == expected
        seen += len(expected) > 1
    assert seen


@pytest.mark.parametrize("adjoin_at_foot", [True, False])
def test_insertion_takes_each_free_address_alike(adjoin_at_foot):
    tag = representation("tag3p", rules=TWO_LABELS, initial_trees=(4, 4), adjoin_at_foot=adjoin_at_foot)
    genomes, table = tag.first_genomes(1).take(np.zeros(1000, int)), tag.trees.table
    parent = parsed(genomes[0], table)
    free = [
        path
        for path, node in places(parent)
        if not node.adjoined and (adjoin_at_foot or table[node.token, ROLE] != FOOT)
    ]
    chosen = []
    for child in bred(tag, "insertion", genomes):
        nodes = dict(places(child))
        (path,) = (path for path in free if nodes[path].adjoined)
        assert adjoining(child, path, None) == parent and len(subtrees(child)) == 5
        chosen.append(path)
    assert_distributed(chosen, dict.fromkeys(free, 1 / len(free)))


def test_a_rare_site_is_found_and_drawn_fairly():
    """A long chain has few childless trees, so the blind draws mostly fail."""
    tag = representation(
        "tag3p", rules="<e> ::= <s>+<s>\n<s> ::= sin(<s>) | x", initial_trees=(60, 60), adjoin_at_foot=False
    )
    genomes = tag.first_genomes(1).take(np.zeros(400, int))
    children = list(possible("deletion", parsed(genomes[0], tag.trees.table), None, tag.trees.table))
    assert len(children) == 2
    assert_distributed(bred(tag, "deletion", genomes), dict.fromkeys(children, 0.5))


def test_subtree_mutation_replaces_one_subtree_by_a_small_one():
    tag = representation("tag3p", rules=TWO_LABELS, initial_trees=(6, 6), mutation_trees=3)
    genomes, sizes = tag.first_genomes(200), set()
    for parent, child in zip(trees_in(tag, genomes), bred(tag, "subtree", genomes), strict=True):
        nodes = dict(places(child))
        grafts = [(path, nodes[path].adjoined) for path, node in places(parent) if node.adjoined and path in nodes]
        sizes.add(min(len(subtrees(tree)) for path, tree in grafts if tree and adjoining(parent, path, tree) == child))
    assert sizes == {1, 2, 3}


def test_lexeme_mutation_keeps_every_spine():
    tag = representation("tag3p", rules=TWO_LABELS, initial_trees=(5, 5))
    genomes, table, changes = tag.first_genomes(200), tag.trees.table, Counter()
    for parent, child in zip(trees_in(tag, genomes), bred(tag, "lexeme", genomes), strict=True):
        pairs = [(bare(old), bare(new)) for old, new in zip(subtrees(parent), subtrees(child), strict=True)]
        changes[sum(old != new for old, new in pairs)] += 1
        for pair in pairs:
            old, new = ([token for token in tree if table[token, ROLE] != LEXEME] for tree in pair)
            assert old == new
    assert set(changes) == {0, 1}


@pytest.mark.parametrize("operator", ["crossover", *MUTATIONS])
def test_children_keep_the_bounds_and_match_their_addresses(operator):
    tag = representation("tag3p", rules=TWO_LABELS, min_trees=3, max_trees=7, initial_trees=(1, 20))
    genomes, table = tag.first_genomes(60), tag.trees.table
    for _ in range(3):
        genomes = tag.varied(operator, genomes, genomes.take(np.arange(60)[::-1]) if operator == "crossover" else None)
    label = {state: rule for rule, state in tag.trees.adjoining.items()}
    for genome in trees_in(tag, genomes):
        assert 3 <= len(subtrees(genome)) <= 7
        for node in (node for tree in subtrees(genome) for node in addresses(tree) if node.adjoined):
            assert label[table[node.token, ADJOINS]] == label[table[node.adjoined.token, ADJOINS]]
    assert tag.express(genomes).sizes.all()


def test_under_the_derived_grammar_operators_know_the_size_of_the_program():
    tag = representation("tag3p", functions=["add", "sin"], random_constants=(0, 1), max_size=12)
    genomes = tag.first_genomes(200)
    for operator in "duplication", "insertion", "subtree":
        sizes = tag.express(genomes := tag.varied(operator, genomes)).sizes
        assert sizes.min() > 0 and sizes.max() == 12
