"""A grammar's file and text, as settings see them."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

from sgp.engines.grammars import bnf
from sgp.engines.grammars.grammar import Grammar
from sgp.errors import InputError


class Outline(NamedTuple):
    """What is known of a grammar before there is a problem."""

    ranges: set[str]  # the names after GE_RANGE
    first_addition: int | None  # the line of a note that changes the grammar


def with_grammar_read(engine: Any) -> Any:
    """Adds the file's text to engine settings, so that it names the run, reaches workers and stays in the record."""
    if not isinstance(engine, dict) or not (path := engine.get("grammar")):
        return engine
    if engine.get("rules") is not None:
        raise InputError("give engine.grammar or engine.rules, not both")
    try:
        with Path(str(path)).expanduser().open(encoding="utf-8-sig") as file:
            return {**engine, "rules": file.read(bnf.MOST_CHARACTERS + 1)}
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read engine.grammar={path} as UTF-8 text: {error}") from None


@functools.lru_cache(64)
def outline_of(text: str, dialect: bnf.Dialect) -> Outline:
    """Checks a grammar, and returns its outline."""
    ranges: set[str] = set()
    grammar = Grammar(bnf.read(text, dialect, lambda name: ranges.add(name) or range(1)))  # type: ignore[func-returns-value]
    lines = [added.line for rule in grammar.rules for added in rule.hidden]
    return Outline(ranges, min(lines, default=None))
