"""sgp export"""

import sys
from argparse import Namespace

from sgp.exports import excel, export
from sgp.exports.saved import Saved
from sgp.record.models import find_run, saved_text


def main(options: Namespace) -> int:
    text = saved_text(options.out, find_run(options.out, options.run)["run_id"], "model")
    sys.stdout.write(export(text, options.format))
    if options.format == "excel":
        model = Saved.from_json(text)
        cells, columns = excel.cells(model), dict.fromkeys(model.encoding[index]["column"] for index in model.used)
        places = ", ".join(f"{column!r} in {cells[column]}" for column in columns)
        print(f"sgp: the formula reads {places or 'no cell'}", file=sys.stderr)
    return 0
