"""The settings of the engines that use a grammar."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.registry import is_plugin
from sgp.engines.grammars import bnf
from sgp.engines.grammars.grammar import MOST_NODES
from sgp.engines.grammars.rules import refusal
from sgp.engines.grammars.source import Outline, outline_of, with_grammar_read
from sgp.engines.population import ExpressionRecipe
from sgp.errors import InputError
from sgp.genomes.language import Bounds, Depth, LanguageSettings
from sgp.problems.capabilities import BEYOND_GRAMMARS, Capability, Needs
from sgp.programs.forest import Forest
from sgp.search.recipe import Recipe, register_engine
from sgp.search.search import Search

if TYPE_CHECKING:
    from sgp.genomes.representation import Representation
    from sgp.problems.problem import BaseProblem
    from sgp.randomness import Stream

Length = Annotated[int, Field(ge=1, le=MOST_NODES)]
Attempts = Annotated[int, Field(ge=0, le=1000)]
_MOST_CODONS = 250_000_000  # in a first population: 2 GB


class GrammarLanguage(LanguageSettings, Recipe):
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

    problem_needs: ClassVar[Needs] = Needs(cannot_take=BEYOND_GRAMMARS)
    _may_change: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _has_its_text(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("rules") is not None else with_grammar_read(given)

    @model_validator(mode="after")
    def _grammar_is_sound(self) -> Self:
        if self.rules is None and not self.functions:
            raise InputError(f"engine={self.name} needs engine.grammar, or engine.functions to derive one from")
        if self.rules is not None and (line := self.outline().first_addition) and not self._may_change:
            raise refusal(line, "a grammar that adds to itself needs engine=cge")
        return self

    def outline(self) -> Outline:
        return outline_of(str(self.rules), self.dialect)

    def identity(self) -> dict[str, Any]:
        return {key: value for key, value in super().identity().items() if key != "grammar"}

    def unused(self) -> set[str]:
        if self.rules is None:
            return super().unused() | {"dialect"}
        calls_plugins = any(map(is_plugin, self.functions))
        return super().unused() | {"constants", "random_constants"} | (set() if calls_plugins else {"functions"})


class GrammarSettings(GrammarLanguage, ExpressionRecipe):
    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which first derivations are spread, in levels beyond the grammar's shallowest."""

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth",)

    operator_settings: ClassVar[set[str]] = ExpressionRecipe.operator_settings | {
        *("initial_depth", "initialisation", "initial_codons", "attempts", "crossover", "mutation"),
        *("codon_rate", "mutation_depth", "geometric_step"),
    }

    def unused(self) -> set[str]:
        return super().unused() - ({"functions"} if self.refines else set())

    def sample_genomes(self, search: Search, count: int) -> Forest:
        unlimited = self.model_copy(update={"max_size": None, "max_depth": None})
        return unlimited.representation(search.problem, search.rng).first_genomes(count)


@register_engine
class GggpSettings(GrammarSettings):
    """Grammar-guided GP: derivation trees, with weighted alternatives and a meaning for each."""

    name: Literal["gggp"] = "gggp"
    attempts: Attempts = 3
    """How often an operator tries for a valid child before it copies the parent. With 0, an invalid child stands."""
    mutation_depth: Depth = 4
    """The greatest depth of the subtree that mutation grows, in levels beyond its rule's shallowest."""

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.grammars.gggp import Derivations

        return Derivations(self, problem, rng)


class CodonSettings(GrammarSettings):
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

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "initial_codons")

    @model_validator(mode="after")
    def _first_codons_fit(self) -> Self:
        longest = min(self.initial_codons[1], self.max_codons)
        if self.initialisation == "random" and self.population * longest > _MOST_CODONS:
            raise InputError(f"engine.population times engine.initial_codons may be {_MOST_CODONS:,} at most")
        return self

    @property
    def tries(self) -> int:
        return {"one_point": 0, "block": 10, "geometric": 1}[self.crossover] if self.attempts is None else self.attempts

    def unused(self) -> set[str]:
        mutations = self.mutation if self.mutates else []
        matters = {
            "initial_depth": self.initialisation == "sensible",
            "initial_codons": self.initialisation == "random",
            "max_tail": not self.prune,
            "codon_rate": "codon" in mutations,
            "mutation_depth": "geometric" in (self.crossover, *mutations),
            "geometric_step": "geometric" in mutations,
        }
        return super().unused() | {key for key, is_used in matters.items() if not is_used}

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.grammars.ge import Codons

        return Codons(self, problem, rng)


@register_engine
class GeSettings(CodonSettings):
    """Grammatical evolution: lists of codons that choose a grammar's alternatives."""

    name: Literal["ge"] = "ge"


@register_engine
class AgeSettings(CodonSettings):
    """Attribute grammar evolution: grammatical evolution that prunes, and rejects undefined subexpressions."""

    name: Literal["age"] = "age"
    reject_undefined: bool = True
    prune: bool = True


@register_engine
class CgeSettings(CodonSettings):
    """Christiansen grammar evolution: the grammar changes as it is used. By default it makes straight-line programs."""

    name: Literal["cge"] = "cge"
    length: int = Field(12, ge=1, le=10_000)
    """Without a grammar: the instructions in every program. The last is the output."""
    max_depth: Depth | None = None

    _may_change: ClassVar[bool] = True

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "initial_codons", "length")

    @model_validator(mode="after")
    def _suits_straight_lines(self) -> Self:
        if self.rules is None and (names := {self.crossover, *self.mutation} & {"geometric", "duplication"}):
            raise InputError(f"{min(names)} changes a genome's length, so with engine=cge it needs engine.grammar")
        if self.rules is None and 16 * self.population * self.length > _MOST_CODONS:
            raise InputError(f"engine.population times engine.length may be {_MOST_CODONS // 16:,} at most")
        return self

    def needs(self) -> dict[str, Needs]:
        straight_lines = {"engine=cge": Needs(cannot_take=BEYOND_GRAMMARS | Capability.WIDE_FUNCTIONS)}
        return super().needs() | (straight_lines if self.rules is None else {})

    def unused(self) -> set[str]:
        fixed = {"mapping", "wraps", "max_codons", "prune", "initialisation", "initial_depth", "max_derivation_depth"}
        return super().unused() | (fixed | {"initial_codons", "max_tail"} if self.rules is None else {"length"})

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.grammars.straight_line import StraightLineGrammar

        return super().representation(problem, rng) if self.rules else StraightLineGrammar(self, problem, rng)
