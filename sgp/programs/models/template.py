"""The model of a run with a template: an ordinary expression that also knows its parts and named constants."""

from typing import Any, NamedTuple

from sgp.programs.formula import quoted
from sgp.programs.model import Model, Program
from sgp.programs.model_data import MODEL_KINDS, ModelData, damaged
from sgp.programs.value_types import REAL


class FoundPart(NamedTuple):
    """The formula that was found for one part of a template."""

    arguments: list[str]
    formula: str  # in the names of the arguments


@MODEL_KINDS.register("template")
class TemplateModel(Model):
    """Its program is the template with every part and constant written out, so it predicts and exports as any other.

    `parts` and `constants` go by name. A constant by category is a dictionary of a value for each category.
    """

    kind = "template"

    def __init__(
        self,
        program: Program,
        input_names: list[str],
        target_name: str,
        encoding: Any,
        template: str,
        parts: dict[str, FoundPart],
        constants: dict[str, Any],
    ) -> None:
        super().__init__(REAL, program, input_names, target_name, encoding)
        self.template, self.parts, self.constants = template, parts, constants

    @classmethod
    def from_saved(cls, saved: ModelData) -> "TemplateModel":
        try:
            parts = {name: FoundPart(*part) for name, part in saved.fields["parts"].items()}
            found = str(saved.fields["template"]), parts, dict(saved.fields["constants"])
        except (AttributeError, KeyError, TypeError, ValueError):
            raise damaged("it does not have its template, parts and constants") from None
        return cls(saved.graph(), saved.inputs, saved.target, saved.fields["encoding"], *found)

    def saved_fields(self) -> dict[str, Any]:
        return super().saved_fields() | {"template": self.template, "parts": self.parts, "constants": self.constants}

    def equations(self) -> list[str]:
        """Returns the template, and a line that defines each part and each constant."""
        lines = [f"{quoted(self.target_name)} = {self.template}"]
        for name, (arguments, formula) in self.parts.items():
            lines.append(f"{name}({', '.join(map(quoted, arguments))}) = {formula}")
        for name, value in self.constants.items():
            values = (
                {f"[{category}]": each for category, each in value.items()} if isinstance(value, dict) else {"": value}
            )
            lines += [f"{name}{index} = {each:.10g}" for index, each in values.items()]
        return lines
