"""Finds checks and studies by their files, so that adding one takes no list."""

import ast
import importlib
from pathlib import Path
from typing import Any

from sgp.core.registry import is_plugin
from sgp.errors import unknown
from sgp.plugins.classes import subclass_at
from sgp.plugins.code import user_request


def summaries(package: str) -> dict[str, str]:
    """The first paragraph of each member's docstring, by the name that users type. No member is imported."""
    folder = Path(importlib.import_module(package).__path__[0])
    paths = {path.stem: path for path in folder.glob("[!_]*.py")}
    paths |= {path.parent.name: path for path in folder.glob("[!_]*/__init__.py") if path.parent.name != "support"}
    texts = {stem: ast.get_docstring(ast.parse(paths[stem].read_bytes())) or "" for stem in sorted(paths)}
    return {stem.replace("_", "-"): _first_paragraph(text) for stem, text in texts.items()}


def summary_of(kind: type) -> str:
    """Returns the first paragraph of a user's check's or study's docstring, or else of its module's."""
    return _first_paragraph(kind.__doc__ or importlib.import_module(kind.__module__).__doc__ or kind.__name__)


def _first_paragraph(text: str) -> str:
    return " ".join(text.strip().split("\n\n")[0].split())


def subclass_in(package: str, name: str, base: type) -> Any:
    """Returns the subclass of `base` in the package's member `name`, which may also be a user's import path."""
    if is_plugin(name):
        with user_request():
            return subclass_at(name, base)
    if name not in summaries(package):
        raise unknown(base.__name__.lower(), name, summaries(package))
    module = importlib.import_module(f"{package}.{name.replace('-', '_')}")
    kinds = [kind for kind in vars(module).values() if isinstance(kind, type) and issubclass(kind, base)]
    return next(kind for kind in kinds if kind.__module__.startswith(module.__name__))
