"""What can be learned about a user's grammar by reading samples of its text."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.reader import ExpressionReader
from sgp.engines.grammars.rules import excerpt, refusal
from sgp.engines.grammars.shunting_yard import FIRST_PARAMETER, MOST_PARAMETERS
from sgp.engines.grammars.templates import NOTHING, Templates, is_closed
from sgp.engines.grammars.texts import SentenceWriter, decoded, encoded
from sgp.programs.forest import Forest
from sgp.programs.words import symbol

_FIRST_HOLE = MOST_PARAMETERS // 2
_MOST_SAMPLES = 200_000
_MOST_SAMPLED_NODES = 2_000_000


def hole_text(number: int) -> str:
    """Returns a placeholder for a child, which reads as an operand that no grammar uses."""
    return f" c[{_FIRST_HOLE + number}] "


def hole_word(number: int) -> int:
    """Returns the word that `hole_text` reads as."""
    return symbol(FIRST_PARAMETER + _FIRST_HOLE + number, 0)


def checked_samples(
    grammar: Grammar, writer: SentenceWriter, reader: ExpressionReader, admitted: Callable[[Forest], Forest]
) -> Forest:
    """Returns the programs of the smallest sentences that use each alternative.

    The grammar is refused if one of them is not an expression of the problem. A condition that rules the sentence out
    excuses anything but an unknown name or sign.
    """
    samples = _samples(grammar)
    texts = writer(samples)
    programs = reader(texts)
    is_read = programs.sizes > 0
    is_blamed = (admitted(samples).sizes > 0) | reader.have_unknown_words(texts)
    if len(unread := np.flatnonzero(~is_read & (texts.sizes > 0) & is_blamed)):
        worst = unread[samples.sizes[unread].argmin()]
        sound = set(samples.take(is_read).compact().words.tolist())
        used = [grammar.alternatives[node] for node in samples[worst].tolist()]
        suspects = [each for each, node in zip(used, samples[worst].tolist(), strict=True) if node not in sound] or used
        blamed = next((each for each in suspects if "".join(each.texts).strip() or each.meaning), suspects[-1])
        sentence = excerpt(decoded(texts[worst]))
        raise refusal(blamed.line, f"in {sentence}, {reader.why_unreadable(texts[worst])}")
    return programs.compact()


def _samples(grammar: Grammar) -> Forest:
    contexts: dict[int, tuple[list[int], list[int]]] = {0: ([], [])}
    reached, samples, room = [0], list[list[int]](), _MOST_SAMPLED_NODES
    for rule in reached:
        before, after = contexts[rule]
        for alternative in np.arange(*np.searchsorted(grammar.rule_of, [rule, rule + 1])).tolist():
            children = grammar.children_of(alternative)
            if (room := room - (len(before) + len(after) + grammar.sizes[alternative]) * (1 + len(children))) < 0:
                return Forest.of(samples)
            parts = [[alternative], *map(grammar.smallest, children)]
            samples.append([*chain(before, *parts, after)])
            for place, child in enumerate(children, 1):
                if child not in contexts:
                    contexts[child] = [*chain(before, *parts[:place])], [*chain(*parts[place + 1 :], after)]
                    reached.append(child)
    return Forest.of(samples)


def templates_of(grammar: Grammar, reader: ExpressionReader) -> Templates | None:
    """Returns templates if each alternative is closed and adds at most one word, or is a sign in one that is."""
    scripts, rule_of = [alternative.meant for alternative in grammar.alternatives], grammar.rule_of.tolist()
    plain = ["".join(item if isinstance(item, str) else hole_text(item) for item in script) for script in scripts]
    could_be_sign = (reader(encoded(plain)).sizes == 0) & (grammar.arity == 0)
    is_operand = np.bincount(grammar.rule_of, ~could_be_sign) > 0
    signs = {rule: np.flatnonzero(grammar.rule_of == rule).tolist() for rule in np.flatnonzero(~is_operand).tolist()}
    has_powers, used = any("**" in text for text in plain), set(grammar.children.tolist())
    samples: list[tuple[str, list[int], int]] = []  # text, the holes that must lead its program, and its word's owner
    for alternative in np.flatnonzero(is_operand[grammar.rule_of]).tolist():
        children = grammar.children_of(alternative)
        places = [place for place, child in enumerate(children) if child in signs]
        if len(places) > 1 or len(samples) > _MOST_SAMPLES:
            return None
        holes = [hole_word(place) for place in range(len(children)) if place not in places]
        for owner in signs[children[places[0]]] if places else [alternative]:
            text = plain[alternative].replace(hole_text(places[0]), plain[owner]) if places else plain[alternative]
            unsigned = text if children or has_powers else text.strip().removeprefix("-")
            if rule_of[alternative] in used and not is_closed(unsigned):
                return None
            samples.append((text, holes, owner))
    words: dict[int, int] = {}
    programs = reader(encoded([text for text, _, _ in samples]))
    for number, (_, holes, owner) in enumerate(samples):
        program = programs[number].tolist()
        word = program[-1] if len(program) == len(holes) + 1 else NOTHING
        is_sound = program == holes and len(holes) == 1 if word == NOTHING else program[:-1] == holes
        if not is_sound or words.setdefault(owner, word) != word or (word == NOTHING and rule_of[owner] in signs):
            return None
    if 0 in signs:
        return None
    every = [words.get(alternative, NOTHING) for alternative in range(len(scripts))]
    return Templates(grammar, every, [owner for owners in signs.values() for owner in owners])
