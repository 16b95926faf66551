"""sgp predict"""

import csv
import re
import sys
from argparse import Namespace

import numpy as np

from sgp.errors import InputError
from sgp.programs.classifier import ClassModel
from sgp.record.models import find_run, load_model
from sgp.tables.encoding import Label, numeric_encoding, read_inputs
from sgp.tables.settings import FileSettings
from sgp.tables.spelling import is_number

_SPREADSHEET_FORMULA = re.compile(r"\s*(?:[=@]|[-+]+[^-+]).*", re.DOTALL)


def main(options: Namespace) -> int:
    model = load_model(options.out, find_run(options.out, options.run)["run_id"])
    if model.domain in ("ant", "text"):
        model.predict([])  # which says why it cannot
    if options.probabilities and not model.labels:
        raise InputError("--probabilities is for a model of classes; see problem.task")
    layout = {name: getattr(options, name) for name in FileSettings.model_fields}
    inputs = read_inputs(
        options.file, model.encoding or numeric_encoding(model.input_names), model.used_inputs, **layout
    )
    if isinstance(model, ClassModel):
        _print_labels(model, inputs.T, options.probabilities)
        return 0
    predictions = model.predict(inputs.T)
    print("prediction")
    sys.stdout.writelines(f"{value!r}\n" for value in predictions.tolist())
    if undefined := np.count_nonzero(~np.isfinite(predictions)):
        print(f"sgp: the formula is not finite on {undefined:,} of {len(predictions):,} rows", file=sys.stderr)
    return 0


def _print_labels(model: ClassModel, rows: np.ndarray, with_probabilities: bool) -> None:
    cells = np.array([_as_text(label) for label in model.labels], object)
    names, columns = ["prediction"], [cells[model.all_scores(rows).argmax(axis=1)]]
    if with_probabilities:
        names += [f"probability_{label}" for label in model.labels]
        columns += model.predict_proba(rows).T.tolist()
    # A spreadsheet may cut cells at these too, whatever the delimiter.
    is_plain = not any(re.search("[;\t\r]", str(label)) for label in model.labels)
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL)
    writer.writerow(names)
    writer.writerows(zip(*columns, strict=True))


def _as_text(label: Label) -> str:
    """A label that a spreadsheet would run as a formula gets the apostrophe that marks text there."""
    text = str(label)
    return f"'{text}" if _SPREADSHEET_FORMULA.fullmatch(text) and not is_number(text) else text
