"""Steps as text. Brackets keep the model's own order of operations, since floating point is not associative."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sgp.programs.exports.steps import Step, Steps

LOGIC, SUM, PRODUCT, POWER, ATOM = range(1, 6)  # how tightly a piece of text binds
_LONGEST_INLINED = 70
_OPPOSITE = {"add": "sub", "sub": "add"}


class Text(NamedTuple):
    text: str
    binding: int = ATOM


class Form(NamedTuple):
    pattern: str  # with {0}, {1} and {2} for the operands, or {all} for a list of them
    binding: int = ATOM
    needs: tuple[int, ...] = (0, 0, 0)  # an operand that binds less tightly is put in brackets


def infix(sign: str, binding: int) -> Form:
    """Languages rank their comparisons and logical operators differently, so those are always kept apart."""
    return Form(f"{{0}} {sign} {{1}}", binding, (max(binding, SUM), binding + 1))


def signed(text: str) -> Text:
    return Text(text, PRODUCT if text.startswith("-") else ATOM)


def calls(names: str, spelling: Callable[[str], str]) -> dict[str, Form]:
    return {name: Form(spelling(name) + "({all})") for name in names.split()}


ARITHMETIC = {
    "add": infix("+", SUM),
    "sub": infix("-", SUM),
    "mul": infix("*", PRODUCT),
    "div": infix("/", PRODUCT),
    "neg": Form("-{0}", PRODUCT, (ATOM,)),
    "greater": infix(">", LOGIC),
}


@dataclass
class Notation:
    forms: Mapping[str, Form]
    number: Callable[[float], Text]
    input: Callable[[int], Text]
    named: Callable[[str], Form] | None = None
    brackets: str = "({})"

    def write(self, step: Step, operands: list[Text]) -> Text:
        operation = step.operation
        if not operands:
            return self.number(step.value) if operation == "number" else self.input(step.value)
        if operation in _OPPOSITE and operands[1].binding == PRODUCT and operands[1].text.startswith("-"):
            operation, operands = _OPPOSITE[operation], [operands[0], Text(operands[1].text[1:], PRODUCT)]
        form = self.named(step.value) if self.named and operation == "named" else self.forms[operation]
        texts = [
            text if binding >= needed else self.brackets.format(text)
            for (text, binding), needed in zip(operands, form.needs, strict=False)
        ]
        return Text(form.pattern.format(*texts, all=", ".join(texts)), form.binding)


def written_out(program: Steps, notation: Notation, longest: float = math.inf) -> list[str] | None:
    """Each root as one expression, or None as soon as any part is longer than `longest`."""
    texts: list[Text] = []
    for step in program.steps:
        texts.append(notation.write(step, [texts[operand] for operand in step.operands]))
        if len(texts[-1].text) > longest:
            return None
    return [texts[root].text for root in program.roots]


class Listing(NamedTuple):
    assignments: list[str]
    results: list[str]
    variables: int


def listing(program: Steps, notation: Notation, variable: str) -> Listing:
    """What is shared or long is assigned to a variable, which is used again once its value has been read."""
    unread = Counter([*program.roots, *(operand for step in program.steps for operand in step.operands)])
    texts: list[Text] = []
    reads: list[list[int]] = []  # the assigned steps that each text mentions
    number_of, free, assignments, variables = dict[int, int](), list[int](), list[str](), 0
    for at, step in enumerate(program.steps):
        text = notation.write(step, [texts[operand] for operand in step.operands])
        read = [source for operand in step.operands for source in reads[operand]]
        if step.operands and (unread[at] > 1 or len(text.text) > _LONGEST_INLINED):
            for source in read:
                unread[source] -= 1
                if not unread[source]:
                    free.append(number_of.pop(source))
            number_of[at] = free.pop() if free else variables
            variables = max(variables, number_of[at] + 1)
            name = variable.format(number_of[at])
            assignments.append(f"{name} = {text.text}")
            text, read = Text(name), [at]
        texts.append(text)
        reads.append(read)
    return Listing(assignments, [texts[root].text for root in program.roots], variables)
