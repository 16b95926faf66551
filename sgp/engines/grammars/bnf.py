"""Reads the .bnf files of PonyGE2 and GRAPE."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from sgp.engines.grammars import notes
from sgp.engines.grammars.rules import NAME, Alternative, Rule, excerpt, refusal
from sgp.errors import InputError

Dialect = Literal["ponyge2", "grape"]
Ranges = Callable[[str], range]  # the numbers that a name after GE_RANGE stands for

MOST_CHARACTERS = 1_000_000
MOST_ALTERNATIVES = 100_000
MOST_CHILDREN = 1000
RANGES = ("dataset_n_vars", "dataset_n_is", "dataset_n_os")

_COMMON = rf"(?P<rule>{NAME})\s*::=|(?P<child>{NAME})|(?P<bar>\|)|(?P<stray>::=)|(?P<space>\s+)"
_TOKENS = {
    "ponyge2": re.compile(
        rf"""{_COMMON}|(?P<comment>#.*)|(?P<quoted>'.*?'|".*?")|(?P<unclosed>['"])|(?P<text>[^\s<|:#'"]+|.)"""
    ),
    "grape": re.compile(rf"{_COMMON}|(?P<text>[^\s<|:]+|.)"),
}
_ESCAPE = re.compile(
    r"""\\([\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(0[0-9a-fA-F]|10)[0-9a-fA-F]{4})"""
)
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


@dataclass
class _Draft:
    """What stands between two bars."""

    line: int
    tokens: list[tuple[str, str]] = field(default_factory=list)
    notes: list[tuple[str, int]] = field(default_factory=list)


def read(text: str, dialect: Dialect = "ponyge2", ranges: Ranges = lambda _: range(1)) -> list[Rule]:
    """Returns a grammar's rules, of which the first is the start. A fault is refused with its line."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"engine.grammar has more than {MOST_CHARACTERS:,} characters")
    rules: dict[str, Rule] = {}
    room = MOST_ALTERNATIVES
    for rule, drafts in _drafts(text, dialect):
        if rule.name in rules:
            raise refusal(rule.line, f"{rule.name} is already defined, on line {rules[rule.name].line}")
        rules[rule.name] = rule
        for draft in drafts:
            for alternative in _alternatives(draft, dialect, ranges):
                for note, line in draft.notes:
                    notes.apply(note, line, alternative, rule.name)
                if (room := room - 1 - len(alternative.additions) - len(alternative.statements)) < 0:
                    raise refusal(
                        draft.line, f"a grammar may have at most {MOST_ALTERNATIVES:,} alternatives and notes"
                    )
                rule.alternatives.append(alternative)
    if not rules:
        raise InputError("engine.grammar has no rule; a rule looks like <e> ::= <e> + <e> | x[0]")
    for alternative in [alternative for rule in rules.values() for alternative in rule.alternatives]:
        for name, added in alternative.additions:
            if name not in rules:
                raise refusal(added.line, f"{name} is not defined; a rule may start empty, as {name} ::=")
            rules[name].hidden.append(added)
    return list(rules.values())


def _drafts(text: str, dialect: Dialect) -> list[tuple[Rule, list[_Draft]]]:
    """Splits the text into rules and alternatives, skipping any title. In PonyGE2 a comment ends an alternative."""
    found: list[tuple[Rule, list[_Draft]]] = []
    line, is_open = 1, False
    for match in _TOKENS[dialect].finditer(text):
        kind, token = str(match.lastgroup), match[0]
        if kind == "rule":
            found.append((Rule(match["rule"], line), []))
        elif kind == "stray" or (kind == "child" and not found):
            raise refusal(line, "a rule must begin with a name in angle brackets, without spaces, and then ::=")
        elif not found:
            pass
        elif kind == "unclosed":
            raise refusal(line, f"the quote {token} is not closed; if quotes are plain text, set engine.dialect=grape")
        elif token.startswith(notes.MARK) and kind == "comment":
            if not found[-1][1]:
                raise refusal(line, f"a {notes.MARK} note must follow the alternative that it is about")
            found[-1][1][-1].notes.append((token.removeprefix(notes.MARK), line))
        elif kind not in ("bar", "comment") and (is_open or kind != "space"):
            if not is_open:
                found[-1][1].append(_Draft(line))
            found[-1][1][-1].tokens.append((kind, token))
            is_open = True
        if kind in ("rule", "bar", "comment"):
            is_open = dialect == "grape" and bool(found)
            if is_open:  # GRAPE keeps blank alternatives
                found[-1][1].append(_Draft(line))
        line += token.count("\n")
    return found


def _alternatives(draft: _Draft, dialect: Dialect, ranges: Ranges) -> Iterator[Alternative]:
    tokens = draft.tokens
    if tokens and tokens[0][0] == "space":
        draft.line += tokens[0][1].count("\n")
    tokens = [token for place, token in enumerate(tokens) if token[0] != "space" or 0 < place < len(tokens) - 1]
    whole = "".join(token for _, token in tokens)
    if whole.startswith("GE_GENERATE:"):
        raise refusal(draft.line, "GE_GENERATE would run Python; write its alternatives out, or use GE_RANGE:n")
    if whole.startswith("GE_RANGE:"):
        yield from (Alternative([str(number)], [], draft.line) for number in _range(whole, draft.line, ranges))
        return
    pieces: list[list[str]] = [[]]
    for kind, token in tokens:
        if kind == "child":
            pieces.append([])
        else:
            pieces[-1].append(_text(kind, token, dialect))
    texts = ["".join(piece) for piece in pieces]
    if len(texts) - 1 > MOST_CHILDREN:
        raise refusal(draft.line, f"an alternative may have at most {MOST_CHILDREN:,} nonterminals")
    if _UNWRITABLE.search("".join(texts)):
        raise refusal(draft.line, "it holds a null or a surrogate character; the file must be UTF-8 text")
    yield Alternative(texts, [token for kind, token in tokens if kind == "child"], draft.line)


def _text(kind: str, token: str, dialect: Dialect) -> str:
    if dialect == "grape":
        return " " if kind == "space" else token
    if kind == "space":
        return "\n".join(line.strip(" ") for line in token.split("\n")) if "\n" in token else token
    inner = token[1:-1] if kind == "quoted" else token
    return _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), inner)


def _range(text: str, line: int, ranges: Ranges) -> range:
    bound = text.removeprefix("GE_RANGE:")
    if bound in RANGES:
        return ranges(bound)
    if not re.fullmatch("[0-9]{1,18}", bound):
        raise refusal(
            line, f"{excerpt(text)} needs a whole number, or one of {', '.join(RANGES)}, and nothing after it"
        )
    return range(int(bound))
