"""A model as source code, mathematics or a drawing.

Exports are written from a model's saved form, so they need neither Numba nor the code that the model names.
"""

import importlib

from sgp.errors import unknown

FORMATS = ["python", "sympy", "latex", "c", "excel", "dot"]  # each is a module here, with a function `write`


def export(model_json: str, format: str) -> str:
    from sgp.programs.exports.saved import Saved

    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    model = Saved.from_json(model_json, keeps_plugins=format in ("dot", "latex"))
    return importlib.import_module(f"{__name__}.{format}").write(model)
