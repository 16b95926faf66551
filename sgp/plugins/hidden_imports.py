"""Refuses a plug-in that would get one of our modules where the user has one of the same name."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sgp.core.name_clashes import clashes, explanation
from sgp.errors import InputError
from sgp.plugins.sources import Sources, imported_names


def refuse_hidden_imports(path: str, sources: Sources) -> None:
    """What only our package has, such as analysis.checks.support.check, can still be imported."""
    for clash in clashes(also_in=sys.path):
        for source in [source for source in sources.values() if source.travels]:
            for name in _wanted(source.text, clash.stem):
                if _offers(clash, name.split(".")[1:]):
                    raise InputError(f"{path} cannot import your {name.removesuffix('.*')}: {explanation(clash)}")


def _wanted(text: bytes, package: str) -> Iterator[str]:
    """The dotted names in that package that the text imports, or reaches as attributes of it."""
    names = [name for name in imported_names(text, "") if name.partition(".")[0] == package]
    yield from (name for name in names if "." in name)
    nodes = list(ast.walk(ast.parse(text))) if names else []
    aliases = {node.asname or package for node in nodes if isinstance(node, ast.alias) and node.name == package}
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in aliases:
            yield f"{package}.{node.attr}"


def _offers(module: Path, parts: list[str]) -> bool:
    """Whether the user's file or folder has that dotted name in it."""
    if parts in ([], ["*"]):
        return True
    members = [module / parts[0], module / f"{parts[0]}.py"] if module.is_dir() else []
    if any(member.exists() and _offers(member, parts[1:]) for member in members):
        return True
    file = module / "__init__.py" if module.is_dir() else module
    if len(parts) > 1 or not file.is_file():
        return False
    return bool(re.search(rf"\b{parts[0]}\b|import \*", file.read_text(errors="replace")))
