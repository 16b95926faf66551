"""`make lint` holds the layers. This holds what lies inside them."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports_in(root, packages):
    """Each module's imports of the others, including those inside functions and under TYPE_CHECKING."""
    files = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for package in packages
        for path in (root / package).rglob("*.py")
    }
    graph = {module: set() for module in files}
    for module, path in files.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[module] |= {name if name in files else node.module for name in names}
    return {module: imported & files.keys() - {module} for module, imported in graph.items()}


def test_no_files_import_each_other():
    TopologicalSorter(imports_in(ROOT, ["sgp", "islands", "analysis"])).prepare()


def test_a_cycle_through_a_function_is_found(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "a.py").write_text("from p import b\n")
    (tmp_path / "p" / "b.py").write_text("def f():\n    from p.a import g\n")
    with pytest.raises(CycleError):
        TopologicalSorter(imports_in(tmp_path, ["p"])).prepare()


def test_no_two_classes_share_a_name():
    names = [
        node.name
        for package in ("sgp", "islands", "analysis")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    ]
    assert sorted({name for name in names if names.count(name) > 1}) == []
