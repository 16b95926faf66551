"""The target: a quantity, or classes whose labels are kept as they were given."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow.compute as pc

from sgp.core import spelling
from sgp.tables.categories import refuse_quantities
from sgp.tables.cells import CellReader, among, matches
from sgp.tables.encoding import MAX_CLASSES, Label
from sgp.tables.grid import Column
from sgp.tables.settings import TableSettings
from sgp.tables.source import listed, shown

_READINGS: list[Callable[[str], Label]] = [int, float, {"True": True, "False": False}.__getitem__]


def read_target(
    reader: CellReader, target: Column, settings: TableSettings, declared: bool
) -> tuple[list[Label] | None, np.ndarray]:
    """Returns the labels, or None for a quantity, and the target's values. `declared` means that it must be classes."""
    source, is_open = reader.source, settings.task == "auto"
    if declared and settings.task == "regression":
        raise source.refusal(
            f"with problem.task=regression, the target {target.name!r} cannot be in problem.categorical"
        )
    if declared or settings.task == "classification":
        return _read_classes(reader, target, declared)
    if is_open and _looks_like_classes(reader, target):
        if not reader.is_numeric(target):
            refuse_quantities(reader.grid, target, "choose another problem.target, or set problem.task=classification")
        return _read_classes(reader, target, declared)
    remedy = "correct it, choose a numeric column with problem.target=..., or set problem.task=classification"
    values = reader.numbers(target, remedy)
    known = values[~np.isnan(values)]
    if is_open and len(known) > 10 and (known == np.floor(known)).all() and 1 < len(np.unique(known)) <= 5:
        source.notes.append(
            f"The target {target.name!r} is taken as a quantity. If its few values are classes, set "
            "problem.task=classification."
        )
    return None, values


def refuse_classes(reader: CellReader, targets: list[Column], settings: TableSettings, declared: list[Column]) -> None:
    """Refuses several targets, unless all are quantities."""
    for target in targets:
        is_guessed = settings.task == "auto" and (target.is_categorical or _looks_like_classes(reader, target))
        if is_guessed or settings.task == "classification" or target in declared:
            raise reader.source.refusal(
                f"several targets must all be quantities, and {target.name!r} is read as classes; give it a run of "
                "its own, or set problem.task=regression if it holds numbers"
            )


def _looks_like_classes(reader: CellReader, column: Column) -> bool:
    """Words, truth values, or a few codes such as 007."""
    if not column.is_text:
        return False
    cells = column.cells
    if not reader.is_numeric(column) or among(cells, spelling.NO_NUMBER | spelling.TRUTH.keys()).all():
        return True
    if not matches(cells[:1000], "0[0-9]+").any() or not matches(cells, "[0-9]*").all():
        return False
    return not _has_too_many(pc.count_distinct(cells).as_py(), len(cells))


def _has_too_many(classes: int, rows: int) -> bool:
    return classes > min(MAX_CLASSES, max(rows // 2, 5))


def _read_classes(reader: CellReader, column: Column, declared: bool) -> tuple[list[Label], np.ndarray]:
    """The sorted labels, and each row's place among them or NaN. In a `declared` column any spelling is a label."""
    grid = reader.grid
    texts, codes = _texts(reader, column)
    missing = {""} if declared else spelling.NO_NUMBER if reader.is_numeric(column) else spelling.NO_CATEGORY
    present = [text for text in texts if text.lower() not in missing]
    if len(present) > MAX_CLASSES or (not declared and _has_too_many(len(present), len(codes))):
        raise grid.refusal(
            column,
            0,
            f"is one of {len(present):,} different values in {len(codes):,} rows, too many for classes (the limit is "
            f"{MAX_CLASSES}, and without problem.categorical half of the rows); make them plain numbers for "
            "problem.task=regression, or choose another problem.target",
        )
    if not declared:
        reader.refuse_variant_spellings(column, present, texts, codes)
    label_of = dict(zip(present, _typed(present, column), strict=True))
    labels = sorted(label_of.values())
    return labels, np.array([labels.index(label_of[text]) if text in label_of else np.nan for text in texts])[codes]


def match_classes(reader: CellReader, column: Column, labels: list[Label]) -> np.ndarray:
    """Returns each test row's place among the labels of training, or NaN for a missing cell."""
    texts, codes = _texts(reader, column)
    place_of = {_composed(str(label)): place for place, label in enumerate(labels)}
    texts = list(map(_composed, texts))
    if not isinstance(labels[0], str):  # numbers and truth values may be spelt in another way
        place_of = {spelling.canonical(text): place for text, place in place_of.items()}
        texts = [spelling.canonical(text) for text in texts]
    unseen = np.array([text not in place_of and text.lower() not in spelling.NO_NUMBER for text in texts])[codes]
    if unseen.any():
        known = listed([str(label) for label in labels])
        raise reader.grid.refusal(
            column, unseen.argmax(), f"is not among the labels of training ({known}); correct it, or remove the row"
        )
    return np.array([place_of.get(text, np.nan) for text in texts], np.float64)[codes]


def describe(name: str, labels: list[Label], classes: np.ndarray) -> str:
    """Returns the note that gives the number of rows in each class."""
    counts = np.bincount(classes.astype(np.int64), minlength=len(labels)).tolist()
    parts = [f"{shown(str(label))} {count:,}" for label, count in zip(labels, counts, strict=True)]
    return f"The target {name!r} is read as classes, with so many rows: {', '.join(parts[:12])}" + (
        ", ..." if len(parts) > 12 else "."
    )


def _texts(reader: CellReader, column: Column) -> tuple[list[str], np.ndarray]:
    if not column.is_text:
        return reader.labels(column)
    distinct = pc.unique(column.cells)
    first_of: dict[str, tuple[int, str]] = {}
    merged = [first_of.setdefault(_composed(text), (len(first_of), text))[0] for text in distinct.to_pylist()]
    return [text for _, text in first_of.values()], np.array(merged)[pc.index_in(column.cells, distinct).to_numpy()]


def _composed(text: str) -> str:
    """Normalises accents, which may be stored within a letter or after it, and look the same."""
    return unicodedata.normalize("NFC", text)


def _typed(texts: list[str], column: Column) -> list[Label]:
    """Returns the labels as numbers or truth values, if each would print as it is written, or else as text."""
    if column.is_boolean:
        return [text == "true" for text in texts]
    for read in _READINGS:
        with suppress(ValueError, KeyError):
            labels = [read(text) for text in texts]
            is_exact = all(isinstance(label, int | float) and abs(label) < 2**63 for label in labels)
            if is_exact and (not column.is_text or list(map(str, labels)) == texts):
                return labels
    return list(texts)
