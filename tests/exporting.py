"""Runs each export with the tool that it is meant for."""

import csv
import ctypes
import runpy
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest

from sgp.programs.graph_building import GraphBuilder
from sgp.programs.model import Model
from sgp.programs.models.classifier import ClassifierModel
from sgp.programs.parser import parse

AWKWARD_NAMES = [
    *["lambda", "E", "I", "np", "sympy", "t0", "None", "__debug__", "sin", "int", "x", "inputs", "if_zero", "2x", ""],
    *["a b", "a_b", "a-b", "ﬁ", "fi", "Größe", "θ1", "Δ p (µm)", "=cmd|' /C calc'!A0", "*/ int y; /*", "??/", "{0}"],
    *['say "hi"', "it's", '"""', "back\\", "two\nlines", "50% & $x_1^2 #~", r"\input{x}", "<b>&amp;\\N", "{{ 7 }}"],
]
MEASUREMENTS = [
    {"column": "size", "imputed": 2.5},
    {"column": "unused"},
    *({"column": "the colour", "category": name, "imputed": float(name == "Red")} for name in ['"blue"', "Red", "red"]),
    *({"column": "code", "category": name} for name in ["0", "2.5"]),
]


def model_of(formula, names="ab", domain="real", encoding=None):
    return Model(domain, parse(formula, domain, list(names)), list(names), "y", encoding)


def weighted_sum_of(names, encoding=None):
    """Each input has a weight of its own, so that no two can be mistaken for each other."""
    builder = GraphBuilder("real")
    terms = [builder.apply("mul", builder.constant(3.0 + at), builder.input(at)) for at in range(len(names))]
    return Model("real", builder.graph(builder.chain("add", terms)), names, names[-1] + '"\\*/}', encoding)


def table_model():
    names = [entry["column"] + f"={entry.get('category')}" * ("category" in entry) for entry in MEASUREMENTS]
    formula = 'size + 10 * `the colour="blue"` + 100 * `the colour=Red` + 1000 * `code=0` + 0.5 * `code=2.5`'
    return model_of(formula, names, encoding=MEASUREMENTS)


def classifier(labels):
    """Of two inputs. Its scores tie on some whole numbers."""
    builder = GraphBuilder("real")
    a, b = builder.input(0), builder.input(1)
    roots = [builder.apply("sub", a, b)] if len(labels) == 2 else [builder.constant(0.0), a, builder.apply("neg", b)]
    return ClassifierModel(builder.whole(roots), ["a", "b"], "y", None, labels)


def doubling(steps):
    """Every step uses the last one twice, as geometric crossover does."""
    builder = GraphBuilder("real")
    node = a = builder.input(0)
    for step in range(steps):
        wave = builder.apply("sin", builder.apply("add", node, builder.constant(step / 7)))
        node = builder.apply("add", builder.apply("mul", builder.constant(0.25), node), builder.apply("aq", wave, a))
    return Model("real", builder.graph(node), ["a"], "y")


def script(model, format, folder):
    """What a Python or SymPy export defines."""
    (path := folder / "exported.py").write_text(model if isinstance(model, str) else model.export(format), "utf-8")
    return runpy.run_path(str(path))


def tool(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


class Compiled:
    def __init__(self, model, folder):
        stem = folder / f"model{len(list(folder.iterdir()))}"  # a library of the same name would not be loaded again
        stem.with_suffix(".c").write_text(model.export("c"), "ascii")
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off", "-shared", "-fPIC"]
        tool("cc", *strict, stem.with_suffix(".c"), "-o", stem.with_suffix(".so"), "-lm")
        self.library = ctypes.CDLL(str(stem.with_suffix(".so")))
        self.library.predict.restype = ctypes.c_int if model.labels else ctypes.c_double

    def predict(self, rows):
        return np.array([self.library.predict(row.ctypes) for row in np.ascontiguousarray(rows, np.float64)])

    def texts(self, name, count):
        return [text.decode() for text in (ctypes.c_char_p * count).in_dll(self.library, name)]


def recalculated(cases, folder):
    """By LibreOffice, the text of each (formula, cells of row 2). A sheet for each keeps the formula as it is."""
    book = openpyxl.Workbook()
    results = book.active
    for number, (formula, row) in enumerate(cases):
        sheet = book.create_sheet(f"case{number}")
        sheet.append([formula.strip()])
        sheet.append(list(row))
        results.append(
            [f'=IF(ISNUMBER(case{number}!A1),TEXT(case{number}!A1,"0.00000000000000E+000"),case{number}!A1)']
        )
    book.save(folder / "book.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    tool(
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "csv:Text - txt - csv (StarCalc):44,34,76",
        "book.xlsx",
        cwd=folder,
    )
    with (folder / "book.csv").open(encoding="utf-8") as file:
        return [row[0] for row in csv.reader(file)]
