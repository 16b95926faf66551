import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from sgp.plugins import code, importing

CHECKOUT = Path(__file__).parents[2]


def start_afresh():
    """As a new process would be: nothing of the user's is trusted or imported."""
    code._trusted.clear()
    code._pinned.clear()
    importing.forget()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The user's working folder, with the examples in it."""
    folder = shutil.copytree(CHECKOUT / "examples", tmp_path / "work", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    start_afresh()


@pytest.fixture
def write(folder):
    def write(text, name="mine.py"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))

    return write


@pytest.fixture
def afresh():
    return start_afresh
