"""Genomes of adjunctions as nested Python objects, decoded by the textbook's recursion."""

from typing import NamedTuple

from sgp.engines.tag.tokens import ARITY, CLOSE, FOOT, NODE, OPEN, ROLE


class Node(NamedTuple):
    """Of an elementary tree."""

    token: int
    children: tuple
    adjoined: "Node | None"


def row_of(token, table):
    return table[token if 0 <= token < len(table) else -1]


def parsed(genome, table):
    tokens = iter(list(genome))

    def node():
        token, adjoined = next(tokens), None
        if row_of(token, table)[ROLE] == OPEN:
            adjoined = node()
            assert row_of(next(tokens), table)[ROLE] == CLOSE
            token = next(tokens)
        assert row_of(token, table)[ROLE] < OPEN, "two adjunctions at one address"
        return Node(int(token), tuple(node() for _ in range(row_of(token, table)[ARITY])), adjoined)

    root = node()
    assert next(tokens, None) is None
    return root


def expand(node, table, foot=None):
    """The derivation, in preorder."""
    row = row_of(node.token, table)
    own = foot if row[ROLE] == FOOT else [int(row[NODE]) if 0 <= node.token < len(table) else node.token]
    own = own + [word for child in node.children for word in expand(child, table, foot)]
    return expand(node.adjoined, table, own) if node.adjoined else own


def addresses(tree):
    """The nodes of one elementary tree."""
    return [tree, *(node for child in tree.children for node in addresses(child))]


def subtrees(tree):
    """The genome's nodes, from this one down."""
    return [tree, *(each for node in addresses(tree) if node.adjoined for each in subtrees(node.adjoined))]


def bare(tree):
    """The tokens of one elementary tree."""
    return tuple(node.token for node in addresses(tree))
