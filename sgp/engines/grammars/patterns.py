"""The shapes of program that a user's alternatives make, for going from a program back to a derivation."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.inference import hole_text, hole_word
from sgp.engines.grammars.lifting import Hole, Pattern
from sgp.engines.grammars.reader import ExpressionReader
from sgp.engines.grammars.templates import is_closed
from sgp.engines.grammars.texts import SentenceWriter, encoded
from sgp.programs.forest import Forest

_MOST_FORMS = 200_000
_MOST_FORMS_EACH = 20_000
_LONGEST_FORM = 60
_GLUED_BEFORE, _GLUED_AFTER = re.compile(r"[\w.\0]$|\[[^]]*$"), re.compile(r"[\w.(\[\0]")


@dataclass(eq=False)
class _Slot:
    rule: int


_Form = tuple[list[int | _Slot], list[str | _Slot]]  # an unfinished derivation, and its text


def patterns_of(
    grammar: Grammar, writer: SentenceWriter, reader: ExpressionReader, numerals: set[int]
) -> list[Pattern]:
    """Returns the patterns. A child that is only part of an operand, such as a sign, is written out in every way."""
    smallest = Forest.of([grammar.smallest(rule) for rule in range(len(grammar.rules))])
    is_operand = (reader(writer(smallest)).sizes > 0).tolist()
    forms: list[tuple[int, _Form]] = []
    room = _MOST_FORMS
    for rule in np.flatnonzero(is_operand).tolist():
        for alternative in _distinct(grammar, rule):
            pending, own = deque([_form(grammar, alternative)]), 0 if alternative in numerals else _MOST_FORMS_EACH
            while pending:
                form = pending.popleft()
                if (slot := _unfinished(form[1], is_operand)) is None:
                    forms.append((rule, form))
                elif len(form[0]) < _LONGEST_FORM and min(own, room) > 0:
                    pending += (_expanded(grammar, form, slot, choice) for choice in grammar.choices(slot.rule))
                    own, room = own - grammar.count[slot.rule], room - grammar.count[slot.rule]
    holes = [list(dict.fromkeys(item for item in items if isinstance(item, _Slot))) for _, (_, items) in forms]
    texts = [
        "".join(item if isinstance(item, str) else hole_text(slots.index(item)) for item in items)
        for (_, (_, items)), slots in zip(forms, holes, strict=True)
    ]
    programs, patterns = reader(encoded(texts)), []
    for number in np.flatnonzero(programs.sizes).tolist():
        (rule, (nodes, _)), slots, text = forms[number], holes[number], texts[number]
        filling = {slot: Hole(place, slot.rule) for place, slot in enumerate(slots)}
        by_word = {hole_word(hole.number): hole for hole in filling.values()}
        words = [by_word.get(word, word) for word in programs[number].tolist()]
        is_bare, is_number = text.strip() == hole_text(0).strip(), not slots and len(words) == 1
        is_open = None if is_bare else not (is_number or is_closed(text))
        patterns.append(Pattern(rule, words, list(_completed(grammar, nodes, filling)), is_open))
    return patterns


def _distinct(grammar: Grammar, rule: int) -> list[int]:
    """Returns a rule's alternatives, without those that only repeat an earlier one."""
    alike = {
        (*grammar.alternatives[each].meant, *grammar.children_of(each)): each for each in grammar.choices(rule)[::-1]
    }
    return sorted(alike.values())


def _form(grammar: Grammar, alternative: int) -> _Form:
    slots = [_Slot(child) for child in grammar.children_of(alternative)]
    script = grammar.alternatives[alternative].meant
    return [alternative, *slots], [item if isinstance(item, str) else slots[item] for item in script]


def _expanded(grammar: Grammar, form: _Form, slot: _Slot, alternative: int) -> _Form:
    nodes, items = _form(grammar, alternative)
    return (
        [new for old in form[0] for new in (nodes if old is slot else [old])],
        [new for old in form[1] for new in (items if old is slot else [old])],
    )


def _unfinished(items: list[str | _Slot], is_operand: list[bool]) -> _Slot | None:
    slots = {place: item for place, item in enumerate(items) if isinstance(item, _Slot)}
    texts = [item if isinstance(item, str) else "\0" for item in items]
    glued = (
        slot
        for place, slot in slots.items()
        if _GLUED_BEFORE.search("".join(texts[:place])) or _GLUED_AFTER.match("".join(texts[place + 1 :]))
    )
    return next((slot for slot in slots.values() if not is_operand[slot.rule]), None) or next(glued, None)


def _completed(grammar: Grammar, nodes: list[int | _Slot], filling: dict[_Slot, Hole]) -> Iterator[int | Hole]:
    """A child that the meaning ignores gets its smallest derivation."""
    for node in nodes:
        if isinstance(node, _Slot):
            yield from [filling[node]] if node in filling else grammar.smallest(node.rule)
        else:
            yield node
