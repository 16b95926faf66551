"""The settings of the tree engine."""

from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator, model_validator

from sgp.core.settings import Probability
from sgp.errors import InputError
from sgp.fitting.preset import fitted_defaults
from sgp.fitting.settings import OPERATORS, FittingSettings
from sgp.problems.problem import Problem
from sgp.problems.settings import ProblemSettings
from sgp.programs.parser import parse
from sgp.search.engine import Engine, IslandContext
from sgp.search.language import Bounds, Depth, Size
from sgp.search.loop_settings import LoopSettings
from sgp.selection.catalogue import BY_ERROR
from sgp.semantic.guided import settings as guided
from sgp.trees.catalogue import check_crossover, check_mutations

SIZE_TARGET_INPUTS = ["t", "start", "mean"]
BY_SIZE = ("sized", "uniform")
Initialisation = Literal["ramped", "full", "grow", "sized", "uniform", "driven", "behavioural", "competent"]


class TreeSettings(LoopSettings, FittingSettings, guided.GuidedSettings):
    """Koza's tree GP."""

    name: Literal["tree"] = "tree"
    initialisation: Initialisation = "ramped"
    """Ramped half-and-half, one of its halves, or trees of sizes drawn from `initial_size`: sized grows them, and
    uniform makes all trees of one size equally likely. The last three give every program other outputs."""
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

    covariant_parsimony: str | None = None
    """The mean size to steer for, as a formula of the generation t and the sizes `start` and `mean`: 31+10*sin(t/5)."""
    tarpeian: Probability = 0.0
    """The chance that a child of more than the mean size ranks last without being evaluated."""
    equalisation: Literal["static", "dynamic"] | None = None
    """Children must find room in a bin of sizes: with equal quotas up to max_size, or quotas that follow fitness."""
    bin_width: Size = 10
    """The sizes in a bin of operator equalisation."""
    equalisation_rounds: int = Field(50, ge=1, le=10_000)
    """The batches of candidates that a generation may try before it admits any."""
    node_mutation_rate: Probability = 0.0
    """The chance that each node of each child undergoes point mutation."""
    reject_crossovers: Literal["worse", "not_better"] | None = None
    """Such a child of crossover gives way to its root parent."""
    introns: int = Field(0, ge=0, le=100)
    """Copies of the function `intron` to add. It returns its argument, and so only adds places to cut."""
    intron_deletion: Probability = 0.0
    """The chance that a child loses all code that changes none of its outputs on the training cases."""

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "initial_size", "mutation_depth")

    @field_validator("covariant_parsimony")
    @classmethod
    def _is_a_formula(cls, text: str | None) -> str | None:
        if text is not None:
            parse(text, "real", SIZE_TARGET_INPUTS)
        return text

    @model_validator(mode="after")
    def _controls_fit(self) -> "TreeSettings":
        for key in ("covariant_parsimony", "tarpeian", "equalisation"):
            if getattr(self, key) and self.replacement != "generational":
                raise InputError(f"engine.{key} needs engine.replacement=generational")
        clashes = [
            ("covariant_parsimony", "parsimony"),
            ("equalisation", "tarpeian"),
            ("equalisation", "reject_crossovers"),
        ]
        for first, second in clashes:
            if getattr(self, first) and getattr(self, second):
                raise InputError(f"engine.{first} and engine.{second} cannot be used together")
        if self.covariant_parsimony and self.selection not in BY_ERROR:
            raise InputError(f"engine.covariant_parsimony cannot steer engine.selection={self.selection}")
        if "archive" in self.mutation and self.selection != "behavioural":
            raise InputError("engine.mutation=[archive] draws on the archive of engine.selection=behavioural")
        if self.equalisation == "static" and self.max_size is None:
            raise InputError("engine.equalisation=static needs engine.max_size, up to which it spreads the sizes")
        return self

    @model_validator(mode="before")
    @classmethod
    def _fixed_constants_stay_fixed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("random_constants") else {"mutation": ["subtree", "point"], **given}

    _crossover_exists = field_validator("crossover")(check_crossover)
    _mutations_exist = field_validator("mutation")(check_mutations)

    @model_validator(mode="after")
    def _has_room_for_initial_programs(self) -> "TreeSettings":
        if len(self.initial_programs) > self.population:
            raise InputError(f"{len(self.initial_programs)} initial programs exceed engine.population")
        return self

    def notes(self, problem: Problem) -> list[str]:
        return self.sampling_notes(problem)

    def guided_methods(self) -> set[str]:
        used = {self.crossover} & set(guided.CROSSOVERS) if self.crossover_rate else set()
        used |= set(self.mutation) & set(guided.MUTATIONS) if self.mutation_rate else set()
        return used if self.initial_programs else used | {self.initialisation} & set(guided.INITIALISATIONS)

    def unused(self) -> set[str]:
        is_supplied, mutations = bool(self.initial_programs), self.mutation if self.mutation_rate else []
        crosses_subtrees = self.crossover_rate > 0 and self.crossover not in ("one_point", "lgx", "terms")
        grows = bool({"subtree", "archive", *guided.FILTERED_MUTATIONS} & set(mutations))
        matters = {
            "initialisation": not is_supplied,
            "initial_depth": not is_supplied and self.initialisation not in (*BY_SIZE, "driven", "competent"),
            "initial_size": not is_supplied and self.initialisation in BY_SIZE,
            "crossover": self.crossover_rate > 0,
            "points": crosses_subtrees or grows or "size_fair" in mutations or "rdo" in mutations,
            "attempts": crosses_subtrees and self.crossover not in ("size_fair", "agx") and self.max_size is not None,
            "bin_width": self.equalisation is not None,
            "equalisation_rounds": self.equalisation is not None,
            "mutation": bool(mutations),
            "mutation_depth": grows,
            "constant_noise": "constant" in mutations,
        }
        return super().unused() | {key for key, is_used in matters.items() if not is_used}

    @classmethod
    def suggested(cls, problem: ProblemSettings, choices: list[dict[str, Any]]) -> dict[str, Any]:
        is_error_given = "error" in problem.model_fields_set
        return problem.engine_defaults() | fitted_defaults(choices, problem.suits_the_fitted_search, is_error_given)

    def build(self, problem: Problem, site: IslandContext) -> Engine:
        if self.refines or OPERATORS & {self.crossover, *self.mutation}:
            from sgp.fitting.engine import FittingEngine

            return FittingEngine(self, problem, site)
        from sgp.trees.engine import TreeEngine

        return TreeEngine(self, problem, site)

    def for_warmup(self) -> "TreeSettings":
        # Uniform trees that are larger than the run's own might not keep its depth limit.
        largest = min(15, self.initial_size[1], self.max_size or 15) if self.initialisation == "uniform" else 15
        small = {"max_size": 15, "initial_size": (1, largest), "initial_programs": []}
        return super().for_warmup().model_copy(update=small)
