"""The champion of a search over text."""

import json
from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.programs.model import MODEL_VERSION, Model


class TextModel(Model):
    """It is no program: it has a text, which is also its formula, and nothing else."""

    def __init__(self, text: str) -> None:
        self.domain, self.text = "text", text  # type: ignore[assignment]
        self.input_names, self.target_name, self.encoding = [], "score", None
        self.size = len(text.encode())

    @property
    def tree(self) -> np.ndarray:
        raise InputError("this model is a text, which has no tree")

    @property
    def formula(self) -> str:
        return self.text

    @property
    def caption(self) -> str:
        return self.text

    @property
    def used_inputs(self) -> list[int]:
        return []

    def predict(self, rows: Any) -> np.ndarray:
        raise InputError("this model is a text; it makes no predictions")

    def to_json(self) -> str:
        return json.dumps({"format": MODEL_VERSION, "domain": self.domain, "text": self.text})

    def __reduce_ex__(self, protocol: Any) -> Any:
        return TextModel, (self.text,)
