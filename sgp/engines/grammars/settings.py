"""The settings that grammars, and the representations built on them, read."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.registry import is_plugin
from sgp.engines.grammars import bnf
from sgp.engines.grammars.grammar import MOST_NODES
from sgp.engines.grammars.rules import refusal
from sgp.engines.grammars.source import Outline, outline_of, with_grammar_read
from sgp.errors import InputError
from sgp.genomes.language import Bounds, Depth, LanguageSettings

Length = Annotated[int, Field(ge=1, le=MOST_NODES)]
Attempts = Annotated[int, Field(ge=0, le=1000)]


class GrammarSettings(LanguageSettings):
    """Which grammar an engine uses, and which of its derivations are valid."""

    name: str
    grammar: str | None = None
    """A .bnf file. Without one, the grammar is derived from the functions, inputs and constants."""
    rules: str | None = None
    """The text of a grammar, instead of a file."""
    dialect: bnf.Dialect = "ponyge2"
    """With grape, quotes, backslashes and # are plain text, and a blank alternative counts."""
    functions: list[str] = []
    """Those of the derived grammar; the problem supplies the default. Your grammar may call plug-ins listed here."""
    max_derivation_depth: Length | None = None
    """The most nonterminals on a path of a derivation: one less than PonyGE2's and GRAPE's depth."""
    reject_undefined: bool = False
    """A program is invalid if any subexpression is not finite on some training row."""

    takes_additions: ClassVar[bool] = False  # whether the grammar may add alternatives to itself

    @model_validator(mode="before")
    @classmethod
    def _read_grammar_file(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("rules") is not None else with_grammar_read(given)

    @model_validator(mode="after")
    def _grammar_is_sound(self) -> Self:
        if self.rules is None and not self.functions:
            raise InputError(f"engine={self.name} needs engine.grammar, or engine.functions to derive one from")
        if self.rules is not None and (line := self.outline().first_addition) and not self.takes_additions:
            raise refusal(line, "a grammar that adds to itself needs engine=cge")
        return self

    def outline(self) -> Outline:
        """Returns what is known of the user's grammar without a problem."""
        return outline_of(str(self.rules), self.dialect)

    def identity(self) -> dict[str, Any]:
        """A run is named by the grammar's text, and not by its file."""
        return {key: value for key, value in super().identity().items() if key != "grammar"}

    def unused(self) -> set[str]:
        if self.rules is None:
            return super().unused() | {"dialect"}
        calls_plugins = any(map(is_plugin, self.functions))
        return super().unused() | {"constants", "random_constants"} | (set() if calls_plugins else {"functions"})


class DerivationSettings(GrammarSettings):
    """For genomes that start as ramped random derivations."""

    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which first derivations are spread, in levels beyond the grammar's shallowest."""


class GggpSettings(DerivationSettings):
    """The operators on derivation trees."""

    name: str = "gggp"
    attempts: Attempts = 3
    """How often an operator tries for a valid child before it copies the parent. With 0, an invalid child stands."""
    mutation_depth: Depth = 4
    """The greatest depth of the subtree that mutation grows, in levels beyond its rule's shallowest."""


class CodonSettings(DerivationSettings):
    """The mapping of codons, and the operators on them."""

    mapping: Literal["lazy", "eager"] = "lazy"
    """Eager mapping, as in PonyGE2, spends a codon even on a rule with one alternative."""
    wraps: int = Field(0, ge=0, le=1000)
    """How often mapping may start again from the first codon."""
    codon_size: int = Field(2**31, ge=2, le=2**31)
    """Codons are below this."""
    max_codons: Length = 100_000
    """A genome is cut to this length."""
    prune: bool = False
    """Drop the codons that mapping did not read."""
    max_tail: float | None = Field(2.0, gt=0, le=1000)
    """Otherwise keep at most this many unread codons for each one read, or 20 if that is more; null keeps them all."""
    initialisation: Literal["sensible", "random"] = "sensible"
    """Codons for ramped derivations, with a random tail of half their number; or random codons."""
    initial_codons: Bounds[Length] = (20, 200)
    """[low,high]: the lengths of first genomes, with initialisation=random."""
    crossover: Literal["one_point", "block", "geometric"] = "one_point"
    """Swap tails; swap the codons of two subtrees with the same rule and context; or blend the parents' outputs."""
    attempts: Attempts | None = None
    """How often crossover tries for a valid child before it copies the parent. With 0, an invalid child stands.
    By default 0 for one_point, 10 for block and 1 for geometric."""
    mutation: list[Literal["codon", "one_codon", "duplication", "geometric"]] = Field(["codon"], min_length=1)
    """A mutation is drawn from this list: codon, one_codon, duplication, geometric. Repeats add weight."""
    codon_rate: float | None = Field(None, gt=0, le=1)
    """The chance that the mutation `codon` redraws each codon that is read. By default, one over their number."""
    mutation_depth: Depth = 2
    """The depth of the random programs in geometric operators, in levels beyond the grammar's shallowest."""
    geometric_step: float = Field(0.1, gt=0)
    """Geometric mutation adds this times the difference of two random programs."""

    @property
    def tries(self) -> int:
        """engine.attempts, or its default for the crossover."""
        return {"one_point": 0, "block": 10, "geometric": 1}[self.crossover] if self.attempts is None else self.attempts


class CgeSettings(CodonSettings):
    """For codons whose grammar changes as it is used."""

    length: int = Field(12, ge=1, le=10_000)
    """Without a grammar: the instructions in every program. The last is the output."""

    takes_additions: ClassVar[bool] = True
