"""The laws that lie one step from a given one."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sgp.fitting.laws import form
from sgp.fitting.laws.estimation import fit, free_parameters
from sgp.fitting.laws.form import EXP, EXPONENTS, KIND, LOG, PARENT, ROOT, SUM, TERM, VALUE, Law
from sgp.fitting.laws.library import ExpressionLibrary, Group, library_of, library_of_inputs
from sgp.fitting.laws.linearisation import MOST_ROWS, Workspace, evaluate, linearise
from sgp.fitting.laws.sample import LawSample
from sgp.fitting.laws.score_test import ScoreTest
from sgp.randomness import Stream, uniforms

Item = TypeVar("Item")
_ADDENDS, _BASES = 2, 2  # that one extension tries
_ALL_GAIN = 1.002  # a little over 1, so that a candidate which would leave almost no error stands out
_POWERS = (-1.0, -1.0, 0.5, -0.5, 2.0, -2.0)
_REFITTING_STEPS = 5
_RARELY = 4  # one extension in so many tries pairs of factors from the whole library, which is slow
_EITHER = (True, False)


class Move(NamedTuple):
    """A law that has yet to be fitted."""

    law: Law
    old_rows: int  # its first rows, whose exponents may adapt before those of the others


class Moves:
    """Draws moves at random, and prefers those that the score test favours."""

    def __init__(self, sample: LawSample, work: Workspace, kinds: Collection[int], rng: Stream) -> None:
        self._sample, self._work, self._kinds, self._rng = sample, work, kinds, rng
        self._library = library_of_inputs(sample, kinds, rng)

    def removals(self, law: Law) -> list[Move]:
        """Returns the law without each of its terms and factors."""
        shorter = [form.tidied(form.without(law, row)) for row in range(len(law))]
        return [Move(each, len(each)) for each in _distinct(shorter) if len(each)]

    def extensions(self, law: Law, fits_exponents: bool) -> list[Move]:
        """Returns the law with a short expression of the inputs at one of its terms."""
        return self._extensions(law, self._pick(form.rows_of(law, [TERM])), self._library, fits_exponents)

    def recombinations(self, law: Law, donor: Law) -> list[Move]:
        """Returns the law with a function of a part of the donor, or the donor with that in the part's place.

        A wrong function of the right argument fits well, so arguments are found long before their functions.
        """
        row = self._pick(range(len(donor)))
        if not (library := self._library_of(self._part_at(donor, row))):
            return []
        factor = int(donor[row, PARENT]) if donor[row, KIND] == TERM else row
        if factor == ROOT or self._pick(_EITHER):
            return self._extensions(law, self._pick(form.rows_of(law, [TERM])), library, True)
        rest, sample, work = form.without(donor, factor), self._sample, self._work
        fit(rest, sample, work, free_parameters(rest, sample, work, len(rest)), _REFITTING_STEPS, 0.0)
        return self._extensions(rest, int(donor[factor, PARENT]), library, True)

    def varied_powers(self, law: Law) -> list[Move]:
        """Returns the law with an exponent that depends on the inputs, as x**y is exp(y * log(x))."""
        row, sample, work = self._pick(form.rows_of(law, [TERM])), self._sample, self._work
        bases = [form.term(1.0, exponents) for exponents in np.eye(len(sample.inputs))[sample.is_positive]]
        bases += [form.argument_of(law, at) for at in form.children(law, row) if law[at, KIND] == SUM]
        if not bases or not {EXP, LOG} <= set(self._kinds):
            return []
        logs = self._values(logarithm := form.enclosed(LOG, 1.0, self._pick(bases)))
        if not linearise(law, sample, work, count := free_parameters(law, sample, work, len(law))) < np.inf:
            return []
        library, addends = self._library, self._library.addends
        test = ScoreTest(work, count, work.adjoints[row] * logs, addends.columns)
        powers = [
            form.scaled(library.expression(addends.entries[at]), weight)
            for at, weight in self._promising(test, addends, 1)
        ]
        factors = [form.enclosed(EXP, 1.0, form.multiplied(power, 0, logarithm)) for power in powers]
        return [Move(form.multiplied(law, row, factor), len(law)) for factor in factors]

    def raisings(self, law: Law) -> list[Move]:
        """Returns the law's outermost sum under a power, with exponents that leave each term as it was alone."""
        if len(terms := form.children(law, ROOT)) == 1:
            return []
        power, inner = self._pick(_POWERS), law.copy()
        inner[terms, EXPONENTS:] *= np.where(self._sample.is_positive, 1 / power, 1)
        return [Move(form.enclosed(SUM, power, inner), 0)]

    def _extensions(self, law: Law, row: int, library: ExpressionLibrary, fits_exponents: bool) -> list[Move]:
        parent, laws = int(law[row, PARENT]), list[Law]()
        count = free_parameters(law, self._sample, self._work, len(law) * fits_exponents)
        if not linearise(law, self._sample, self._work, count) < np.inf:
            return []
        addends, bases, work = library.addends, library.bases, self._work
        changes, terms, factors = (
            ScoreTest(work, count, work.adjoints[site], group.columns)
            for site, group in ((row, addends), (parent, addends), (row, bases))
        )
        for at, coefficient in self._promising(changes, addends, _ADDENDS):
            change = form.scaled(library.expression(addends.entries[at]), coefficient)
            laws += self._times_one_plus(law, row, change, coefficient * addends.columns[:, at])
        for at, coefficient in self._promising(terms, addends, 1 if fits_exponents else 2):
            laws.append(form.attached(law, parent, form.scaled(library.expression(addends.entries[at]), coefficient)))
        products = [[each] for each in self._promising(factors, bases, _BASES)]
        if library is not self._library or self._pick(range(_RARELY)) == 0:
            products.append(factors.best_pair())
        for powers in filter(None, products):
            product = law
            for at, power in powers:
                product = form.multiplied(product, row, self._raised(library.expression(bases.entries[at]), power))
            laws.append(product)
        return [Move(each, len(law)) for each in laws]

    def _times_one_plus(self, law: Law, row: int, change: Law, values: np.ndarray) -> list[Law]:
        """Returns some laws in which that term is multiplied by 1 + change, to first order."""
        if EXP in self._kinds and not form.rows_of(change, form.FUNCTIONS) and self._pick(_EITHER):
            last = form.enclosed(EXP, 1.0, form.scaled(change, 1 / max(1.0, np.abs(values).max() / 4)))
        else:
            last = _bracket(change, values, 1.0)
        return [
            form.attached(law, int(law[row, PARENT]), form.multiplied(form.part_at(law, row), 0, change)),
            form.multiplied(law, row, _bracket(change, values, self._pick(_POWERS))),
            form.multiplied(law, row, last),
        ]

    def _raised(self, base: Law, estimate: float) -> Law:
        """Returns it to the nearest whole power, or for a sum to the nearest half."""
        step = 0.5 if len(base) > 1 and base[1, KIND] == SUM and abs(estimate) < 1.75 else 1.0
        power = np.copysign(np.clip(np.round(abs(estimate) / step), 1, 4) * step, estimate)
        if power % 1 and self._values(base).max() < 0:
            base[form.children(base, 1), VALUE] *= -1
        return form.raised(base, power)

    def _part_at(self, law: Law, row: int) -> Law:
        """Returns a factor or its argument, or a term or its power product. In a bracket, only terms' ratios count."""
        if law[row, KIND] != TERM:
            argument = form.argument_of(law, row)
            return self._pick([argument, form.enclosed(int(law[row, KIND]), 1.0, argument)])
        parent, part = int(law[row, PARENT]), form.part_at(law, row)
        siblings = [at for at in form.children(law, parent) if at != row]
        if siblings and (parent == ROOT or law[parent, KIND] == SUM):
            part = form.multiplied(part, 0, form.raised(form.part_at(law, self._pick(siblings)), -1.0))
        return self._pick([part, part[:1]])

    def _library_of(self, part: Law) -> ExpressionLibrary | None:
        """Its arguments are the part with whole exponents, and of a power product also the simplest multiples."""
        if len(part) > MOST_ROWS // 2 or not 0 < (scale := abs(part[0, VALUE])) < np.inf:
            return None
        part = form.scaled(part, 1 / part[0, VALUE])
        whole, largest = part.copy(), np.abs(part[0, EXPONENTS:]).max()
        whole[:, EXPONENTS:] = np.round(part[:, EXPONENTS:]) + 0.0
        others = [part]
        if len(part) == 1 and largest:
            others = [form.term(1.0, np.round(part[0, EXPONENTS:] * k / largest) + 0.0) for k in (1, -1, 2, -2)]
        if not (arguments := [each for each in _distinct([whole, *others]) if each[:, EXPONENTS:].any()]):
            return None
        values = np.array([self._values(each) for each in arguments])
        further_scale = self._pick([scale, 1 / np.sort(np.abs(values[0]))[values.shape[1] // 2]])
        return library_of(arguments, values, (1.0, 2.0, 0.5, further_scale), self._sample, self._kinds)

    def _promising(self, test: ScoreTest, group: Group, wanted: int) -> list[tuple[int, float]]:
        """Returns the places and coefficients of a few entries, partly by chance, so that each visit tries others."""
        gains, draws = test.gains, uniforms(self._rng, len(test.gains))
        scores = gains / (_ALL_GAIN - gains) * (0.15 + draws * draws * draws) / (2 + group.lengths)
        best = np.argsort(-scores, kind="stable")[:wanted].tolist()
        return [(at, test.coefficients[at]) for at in best if gains[at] > 0]

    def _values(self, law: Law) -> np.ndarray:
        evaluate(law, self._sample, self._work)
        return self._work.values[-1].copy()

    def _pick(self, items: Sequence[Item]) -> Item:
        return items[int(uniforms(self._rng, 1)[0] * len(items))]


def _bracket(change: Law, values: np.ndarray, power: float) -> Law:
    """Returns (1 + change / power) ** power, with a smaller change where the bracket would not stay positive."""
    scale = power * (1.0 if power == 1 else max(1.0, -1.25 * (values / power).min()))
    return form.enclosed(SUM, power, form.added(form.one_like(change), form.scaled(change, 1 / scale)))


def _distinct(laws: list[Law]) -> list[Law]:
    return list({law.tobytes(): law for law in laws}.values())
