"""Mutations and a crossover in plain Python.

sgp run problem=sextic 'engine.mutation=[subtree,operators.swap,operators.Cooling]' engine.crossover=operators.graft
"""


def swap(tree, rng):
    """The two arguments of a random function change places."""
    places = [place for place, node in enumerate(tree) if node.arity == 2]
    if not places:
        return tree
    place = rng.choice(places)
    branch = tree.subtree(place)
    left, right = branch.children
    return tree.replace(place, branch.with_children(right, left))


class Cooling:
    """Subtree mutation whose grafts get shallower. Each island has an instance, and checkpoints hold its count."""

    def __init__(self):
        self.calls = 0

    def __call__(self, tree, rng):
        self.calls += 1
        depth = 4 if self.calls < 50 else 1
        return tree.replace(rng.randrange(len(tree)), tree.language.random_tree(rng, depth))


def graft(parent, donor, rng):
    """Any subtree of the donor takes the place of any subtree of the parent."""
    return parent.replace(rng.randrange(len(parent)), donor.subtree(rng.randrange(len(donor))))
