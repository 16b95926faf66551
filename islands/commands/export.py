"""sgp export"""

import sys
from argparse import Namespace
from pathlib import Path

from sgp.errors import InputError
from sgp.programs.exports import excel, export
from sgp.programs.model_data import ModelData
from sgp.record.default_model import saved_model
from sgp.record.models import find_run
from sgp.record.reader import read


def main(options: Namespace) -> int:
    if options.size is None:
        _, _, text, note = saved_model(options.out, options.run)
        if note:
            print(f"sgp: {note}; to choose a model yourself, give --run", file=sys.stderr)
    else:
        text = _on_the_front(options.out, find_run(options.out, options.run)["run_id"], options.size)
    sys.stdout.write(export(text, options.format))
    if options.format == "excel":
        model = ModelData.from_json(text)
        cells, columns = excel.cells(model), dict.fromkeys(model.encoding[index]["column"] for index in model.used)
        places = ", ".join(f"{column!r} in {cells[column]}" for column in columns)
        print(f"sgp: the formula reads {places or 'no cell'}", file=sys.stderr)
    return 0


def _on_the_front(out: Path, run_id: str, size: int) -> str:
    models = dict(zip(*read(out, "front", ["size", "model"], [run_id]).to_pydict().values(), strict=True))
    if size not in models:
        held = f"has models of the sizes {', '.join(map(str, models))}" if models else "is empty; leave it out"
        raise InputError(f"--size {size}: the front of run {run_id} {held}")
    return models[size]
