"""The settings of the tree representation: its first trees, its operators, and operator equalisation."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, PlainSerializer, WrapValidator, field_validator, model_validator

from sgp.core.parameters import or_a_plugin
from sgp.core.registry import Registry
from sgp.core.settings import Probability
from sgp.errors import InputError
from sgp.genomes.language import Bounds, Depth, LanguageSettings, Size
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.programs.value_types import value_type
from sgp.search.settings import StrategySettings
from sgp.trees.alphabet import Alphabet, alphabet
from sgp.trees.operators import CROSSOVERS, MUTATIONS

BY_SIZE = ("sized", "uniform")
INITIALISERS: Registry[Any] = Registry("engine.initialisation")  # users' alone
_Choices = TypeVar("_Choices")
OrOwnInitialisation = Annotated[_Choices, WrapValidator(or_a_plugin(INITIALISERS)), PlainSerializer(str)]
Initialisation = OrOwnInitialisation[
    Literal["ramped", "full", "grow", "sized", "uniform", "driven", "behavioural", "competent"]
]


class TakesInitialisers:
    """Marks the engines whose first trees a user's function may make."""


class TreeOperatorSettings(StrategySettings, LanguageSettings, TakesInitialisers):
    """The settings that `Trees` and operator equalisation read."""

    initialisation: Initialisation = "ramped"
    """Ramped half-and-half, one of its halves, or trees of sizes drawn from `initial_size`: sized grows them, and
    uniform makes all trees of one size equally likely. The last three give every program other outputs.
    Or your own function, as module.name."""
    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which first trees are spread."""
    initial_size: Bounds[Size] = (1, 50)
    """[low,high]: the sizes of first trees, with initialisation=sized or uniform."""
    initial_programs: list[str] = []
    """Formulas that are repeated in turn to make the first population."""
    initial_file: str | None = None
    """The same from a text file, one formula a line."""

    crossover: str = "subtree"
    """subtree, one_point, size_fair or terms; or by outputs: agx, lgx, sdc, sac, ssc, mssc, klx, klx_plus."""
    points: Literal["90/10", "uniform"] = "90/10"
    """How subtree crossover and subtree mutation pick a node: a function nine times in ten, or any node alike."""
    attempts: int = Field(1, ge=1, le=1000)
    """How often subtree crossover draws its points before an oversize child gives way to its parent."""
    mutation: list[str] = ["subtree", "point", "constant"]
    """A mutation is drawn from this list: subtree, point, hoist, shrink, constant, size_fair, wrap, unwrap, new_term;
    or by outputs: rdo, lti, sdm, sam, ssm, mssm. Repeats add weight.
    Without random constants, the default leaves out constant."""
    mutation_depth: Depth = 4
    """The greatest depth of the tree that subtree mutation grows."""
    constant_noise: float = Field(0.1, ge=0)
    """The standard deviation of constant mutation."""
    node_mutation_rate: Probability = 0.0
    """The chance that each node of each child undergoes point mutation."""
    introns: int = Field(0, ge=0, le=100)
    """Copies of the function `intron` to add. It returns its argument, and so only adds places to cut."""
    intron_deletion: Probability = 0.0
    """The chance that a child loses all code that changes none of its outputs on the training cases."""

    equalisation: Literal["static", "dynamic"] | None = None
    """Children must find room in a bin of sizes: with equal quotas up to max_size, or quotas that follow fitness."""
    bin_width: Size = 10
    """The sizes in a bin of operator equalisation."""
    equalisation_rounds: int = Field(50, ge=1, le=10_000)
    """The batches of candidates that a generation may try before it admits any."""

    @field_validator("crossover")
    @classmethod
    def _crossover_exists(cls, name: str) -> str:
        if name in ("none", "off"):
            raise InputError("to switch crossover off, set engine.crossover_rate=0")
        CROSSOVERS.find(name)
        return name

    @field_validator("mutation")
    @classmethod
    def _mutations_exist(cls, names: list[str]) -> list[str]:
        if names in ([], ["none"], ["off"]):
            raise InputError("to switch mutation off, set engine.mutation_rate=0")
        for name in names:
            MUTATIONS.find(name)
        return names

    @model_validator(mode="before")
    @classmethod
    def _fixed_constants_stay_fixed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("random_constants") else {"mutation": ["subtree", "point"], **given}

    @model_validator(mode="after")
    def _operators_are_possible(self) -> Self:
        if "archive" in self.mutation and (self.selection != "behavioural" or self.climb):
            raise InputError("engine.mutation=[archive] draws on the archive of engine.selection=behavioural")
        if len(self.initial_programs) > self.first_individuals:
            room = "a climber's one parent" if self.climb else "engine.population"
            raise InputError(f"{len(self.initial_programs)} initial programs exceed {room}")
        return self

    @model_validator(mode="after")
    def _equalisation_is_possible(self) -> Self:
        if not self.equalisation:
            return self
        if self.replacement != "generational":
            raise InputError("engine.equalisation needs engine.replacement=generational")
        for other in ("tarpeian", "reject_crossovers", "families", "stage"):
            if getattr(self, other):
                raise InputError(f"engine.equalisation and engine.{other} cannot be used together")
        if self.screens:
            raise InputError(
                "engine.equalisation needs every program run on every case; do without it, or set engine.case_share=1"
            )
        if self.equalisation == "static" and self.max_size is None:
            raise InputError("engine.equalisation=static needs engine.max_size, up to which it spreads the sizes")
        return self

    @property
    def all_functions(self) -> list[str]:
        return super().all_functions + ["intron"] * self.introns

    def alphabet(self, problem: BaseProblem) -> Alphabet:
        """Returns the symbols that trees are made of."""
        if self.constants and "constant" in self.mutation and value_type(problem.domain).is_packed:
            raise InputError("engine.mutation=constant adds noise, which a Boolean constant cannot take; use point")
        constants = self.constants, self.random_constants
        functions = self.functions + ["intron"] * self.introns
        return alphabet(problem.domain, functions, len(problem.input_names), *constants, wide=True)

    def parsed_programs(self, problem: BaseProblem) -> Forest:
        """Returns engine.initial_programs as trees."""
        functions = self.all_functions if self.constants or self.random_constants else None
        return Forest.of(
            [parse(text, problem.domain, problem.input_names, functions) for text in self.initial_programs]
        )

    def unused(self) -> set[str]:
        is_supplied, mutations = bool(self.initial_programs), self.mutation if self.mutates else []
        crosses_subtrees = self.crosses and self.crossover not in ("one_point", "lgx", "terms")
        grows = bool({"subtree", "archive", "sdm", "sam", "ssm", "mssm"} & set(mutations))
        matters = {
            "initialisation": not is_supplied,
            "initial_depth": not is_supplied and self.initialisation not in (*BY_SIZE, "driven", "competent"),
            "initial_size": not is_supplied and self.initialisation in BY_SIZE,
            "crossover": self.crosses,
            "points": crosses_subtrees or grows or "size_fair" in mutations or "rdo" in mutations,
            "attempts": crosses_subtrees and self.crossover not in ("size_fair", "agx") and self.max_size is not None,
            **dict.fromkeys(["node_mutation_rate", "intron_deletion", "equalisation"], not self.climb),
            **dict.fromkeys(["bin_width", "equalisation_rounds"], self.equalisation is not None and not self.climb),
            "mutation": bool(mutations),
            "mutation_depth": grows,
            "constant_noise": "constant" in mutations,
        }
        return super().unused() | {key for key, is_used in matters.items() if not is_used}
