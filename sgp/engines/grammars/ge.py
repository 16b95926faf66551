"""Grammatical evolution, whether the grammar is plain, has attributes, or changes as it is used."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from sgp.engines.grammars import codons, subtrees
from sgp.engines.grammars.codons import genomes_of
from sgp.engines.grammars.language import GrammarLanguage
from sgp.engines.grammars.mapping import Mapper
from sgp.engines.grammars.retry_invalid import retrying
from sgp.engines.grammars.settings import CodonSettings
from sgp.errors import InputError
from sgp.genomes.representation import Crossover, Expressed, Mutation, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.randomness import Stream, uniforms

if TYPE_CHECKING:
    from sgp.engines.grammars.christiansen import ChangingMapper

_LEAST_TAIL = 20


class Codons(Representation):
    """A genome is a list of codons, each of which chooses an alternative for the leftmost nonterminal."""

    def __init__(self, settings: CodonSettings, problem: BaseProblem, rng: Stream) -> None:
        self.language, self._settings, self._rng = GrammarLanguage(settings, problem), settings, rng
        self.has_programs, grammar = not self.language.is_text, self.language.grammar
        if grammar.count.max() > settings.codon_size:
            rule = grammar.rules[int(grammar.count.argmax())]
            choices = f"the {len(rule.alternatives):,} alternatives of {rule.name}"
            raise InputError(f"engine.codon_size={settings.codon_size} cannot choose among {choices}")
        self.mapper: Mapper | ChangingMapper = self._mapper()
        crossovers: dict[str, Crossover] = {"one_point": partial(codons.one_point, rng=rng), "block": self._blocks}
        mutations: dict[str, Mutation] = {
            "codon": partial(self._redrawn, settings.codon_rate),
            "one_codon": partial(self._redrawn, 0.0),
            "duplication": partial(codons.duplicated, rng=rng),
        }
        if "geometric" in (settings.crossover, *settings.mutation):
            from sgp.engines.grammars.geometric import GeometricCodonOperators

            geometric = GeometricCodonOperators(settings, self.language, self.mapper, problem, rng)
            crossovers["geometric"] = geometric.crossed
            mutations["geometric"] = retrying(geometric.mutated, self._is_valid, 1)
        self.crossover = settings.crossover, retrying(crossovers[settings.crossover], self._is_valid, settings.tries)
        self.mutations = [(name, mutations[name]) for name in settings.mutation]

    def first_genomes(self, count: int) -> Forest:
        settings, rng = self._settings, self._rng
        if settings.initialisation == "sensible":
            return self.language.ramped(count, settings.initial_depth, self._sensible, self._is_valid)
        low, high = (min(length, settings.max_codons) for length in settings.initial_codons)
        lengths = low + (uniforms(rng, count) * (high - low + 1)).astype(np.int64)
        return genomes_of(codons.random_codons(lengths, settings.codon_size, rng))

    def express(self, genomes: Forest) -> Expressed:
        derivations, reaches = self._mapped(genomes)
        genomes.words[genomes.starts] = reaches
        settings, lengths = self._settings, reaches
        if not settings.prune:  # selection favours long tails, which would soon be most of the work
            lengths = np.minimum(genomes.sizes - 1, settings.max_codons)
            if settings.max_tail:
                tails = np.maximum((settings.max_tail * reaches).astype(np.int64), _LEAST_TAIL)
                lengths = np.minimum(lengths, reaches + tails)
        kept = Forest(genomes.words, genomes.starts, genomes.starts + 1 + lengths)
        return self.language.express(derivations)._replace(genomes=kept)

    def lift(self, program: Graph) -> np.ndarray | str:
        if not isinstance(self.mapper, Mapper):
            return "engine.grammar changes as it is used"
        if isinstance(derivation := self.language.derivation(program), str):
            return derivation
        lifted = self.mapper.encoded(Forest.of([derivation]))
        return genomes_of(lifted)[0] if lifted.nodes <= self._settings.max_codons else "over engine.max_codons"

    def _mapper(self) -> "Mapper | ChangingMapper":
        settings = self._settings
        options = self.language.grammar, settings.mapping == "eager", settings.wraps, settings.codon_size
        if settings.rules is None or settings.outline().first_addition is None:
            return Mapper(*options)
        from sgp.engines.grammars.christiansen import ChangingMapper

        return ChangingMapper(*options)

    def _mapped(self, genomes: Forest) -> tuple[Forest, np.ndarray]:
        """The derivations and reaches. Codons beyond the limit are dropped."""
        lengths = np.minimum(genomes.sizes - 1, self._settings.max_codons)
        derivations, used = self.mapper(Forest(genomes.words, genomes.starts + 1, genomes.starts + 1 + lengths))
        return derivations, np.where(derivations.sizes > 0, np.minimum(used, lengths), lengths)

    def _is_valid(self, genomes: Forest) -> np.ndarray:
        return self.language.is_valid(self._mapped(genomes)[0])

    def _sensible(self, depths: np.ndarray, levels: np.ndarray) -> Forest:
        if isinstance(self.mapper, Mapper):
            heads = self.mapper.encoded(self.language.grown(depths, levels, self._rng), self._rng)
        else:
            heads = self.mapper.drawn(depths, levels, self.language.largest_first, self._rng)
        tails = codons.random_codons((heads.sizes + 1) // 2, self._settings.codon_size, self._rng)
        return genomes_of(codons.joined([heads, tails]))

    def _blocks(self, parents: Forest, donors: Forest) -> Forest:
        attributes, grammar = self.language.translator.attributes, self.language.grammar
        return subtrees.block_crossover(parents, donors, self.mapper.traced, attributes, grammar, self._rng)

    def _redrawn(self, rate: float | None, genomes: Forest) -> Forest:
        """A child of crossover has not been mapped yet, so its reach is found here."""
        return codons.redrawn(genomes, self._mapped(genomes)[1], rate, self._settings.codon_size, self._rng)
