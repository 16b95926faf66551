"""A grammar as it was written."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sgp.errors import InputError

FRESH = -1  # in `Alternative.copies`: this child is derived in the ordinary way
NAME = r"<[^<>|\s]+>"


class Statement(NamedTuple):
    """Sets an attribute or, without one, states a condition. Nodes count as $1, $2, with 0 for the rule's own."""

    node: int
    attribute: str | None
    code: list[tuple[str, float | tuple[int, str]]]  # postfix: an operation, with any number or attribute that it loads
    line: int


@dataclass
class Alternative:
    """One right-hand side of a rule, with what its notes say."""

    texts: list[str]  # before, between and after the children
    children: list[str]
    line: int = 0
    weight: float = 1.0
    meaning: list[str | int] | None = None  # text, and children counted from 0
    statements: list[Statement] = field(default_factory=list)
    additions: list[tuple[str, "Alternative"]] = field(default_factory=list)  # to other rules, once this is derived
    is_scope: bool = False  # what is added within it lasts only as long as it does
    copies: list[int] = field(default_factory=list)  # of an addition: the node that each child repeats, or FRESH

    @property
    def written(self) -> list[str | int]:
        """Text, and children counted from 0."""
        after = [item for child, text in enumerate(self.texts[1:]) for item in (child, text)]
        return [self.texts[0], *after]

    @property
    def meant(self) -> list[str | int]:
        """Like `written`, but for the text that is evaluated."""
        return self.written if self.meaning is None else self.meaning


@dataclass
class Rule:
    """A nonterminal and its alternatives."""

    name: str
    line: int
    alternatives: list[Alternative] = field(default_factory=list)
    hidden: list[Alternative] = field(default_factory=list)  # which no codon chooses in the grammar as it stands


def refusal(line: int, reason: str) -> InputError:
    """Returns the error for a fault on that line of the grammar."""
    return InputError(f"engine.grammar, line {line}: {reason}")


def excerpt(text: str) -> str:
    """The text in quotes, cut short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
