"""The model of a search over text."""

from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.programs.model import Model
from sgp.programs.model_data import MODEL_KINDS, ModelData, header
from sgp.programs.value_types import TEXT


@MODEL_KINDS.register("text")
class TextModel(Model):
    """A text, which is also its formula. Its size is its length in bytes."""

    kind = "text"
    why_no_export = "this model is a text, which needs no export: it is the formula in the table models"

    def __init__(self, text: str) -> None:
        super().__init__(TEXT, None, [], "score")
        self.text, self.size = text, len(text.encode())

    @classmethod
    def from_saved(cls, saved: ModelData) -> "TextModel":
        return cls(saved.fields["text"])

    def saved_fields(self) -> dict[str, Any]:
        return header(self.kind) | {"domain": self.domain, "text": self.text}

    @property
    def tree(self) -> np.ndarray:
        raise InputError("this model is a text, which has no tree")

    @property
    def formula(self) -> str:
        return self.text

    @property
    def caption(self) -> str:
        return self.text
