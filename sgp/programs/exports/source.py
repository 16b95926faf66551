"""What the exports that are source code share."""

import functools
import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import jinja2

from sgp.programs.exports.steps import Steps

VARIABLE = "t{}"


def render(template: str, **values: Any) -> str:
    """Fills in a template. Nothing is escaped, so users' text must pass through whatever makes it a literal."""
    return _templates().get_template(template).render(**values)


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sgp.programs.exports"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["repr"] = repr
    return environment


def identifiers(names: Iterable[str], reserved: Collection[str]) -> list[str]:
    """Distinct Python names, as like the given ones as they can be."""
    taken, found = {*reserved, *keyword.kwlist}, []
    for name in names:
        normal = unicodedata.normalize("NFKC", name)  # as Python compares names
        letters = "".join(letter if f"x{letter}".isidentifier() else " " for letter in normal)
        stem = "_".join(letters.split()).strip("_")[:40]
        if not stem.isidentifier() or re.fullmatch(VARIABLE.format(r"\d+"), stem):
            stem = f"x_{stem}"
        candidate, count = stem, 1
        while candidate in taken:
            candidate = f"{stem}_{(count := count + 1)}"
        taken.add(candidate)
        found.append(candidate)
    return found


def with_constant_divisions(program: Steps) -> Steps:
    """Marks each division that no input reaches as `constant_div`: on its own numbers, Python's raises at 0."""
    steps, varies = [], list[bool]()
    for step in program.steps:
        varies.append(step.operation == "input" or any(varies[operand] for operand in step.operands))
        steps.append(step._replace(operation="constant_div") if step.operation == "div" and not varies[-1] else step)
    return Steps(steps, program.roots)
