"""The settings of the tree operators that look at programs' outputs, and those operators' names."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sgp.errors import InputError
from sgp.problems.capabilities import Capability, Needs
from sgp.problems.problem import BaseProblem
from sgp.programs.value_types import BOOLEAN, REAL
from sgp.trees.settings import TreeOperatorSettings

INITIALISATIONS = ("driven", "behavioural", "competent")

BACKPROPAGATING = {"agx", "rdo", "lti"}
WITH_LIBRARY = {*BACKPROPAGATING, "lgx"}
BY_SUBTREE_DISTANCE = {"sac", "ssc", "mssc", "sam", "ssm", "mssm"}
TRIES = {
    **dict.fromkeys(["sdc", "sdm"], 20),
    **dict.fromkeys(BY_SUBTREE_DISTANCE, 12),
    **dict.fromkeys(["klx", "klx_plus"], 10),
    **dict.fromkeys(INITIALISATIONS, 100),
    "lti": 1000,
}
METHODS = WITH_LIBRARY | set(TRIES)
MOST_VALUES = 4


class GuidedSettings(TreeOperatorSettings):
    """The settings of trees, with those that only semantic operators read."""

    semantic_rows: int = Field(256, ge=1, le=1_000_000)
    """Semantic operators look at this many training rows at most, drawn anew in each generation.
    Of a Boolean problem they look at 64 times as many."""
    semantic_tries: int | None = Field(None, ge=1, le=10_000)
    """The most candidates for one child. By default 20 for sdc and sdm, 10 for klx, 12 for the other filters,
    1000 for lti and 100 for a semantic initialisation. Each that is not kept counts as an evaluation."""
    semantic_distance: tuple[float, float] = (1e-4, 0.4)
    """[low,high]: the mean distance between the old and the new subtree's outputs. Only ssc and ssm have a `high`."""

    library: Literal["population", "static"] = "population"
    """What rdo, lti, agx and lgx graft: the subtrees of the population, or all trees up to `library_depth`."""
    library_depth: int = Field(2, ge=0, le=8)
    """The greatest depth in a static library."""
    library_size: int = Field(10_000, ge=1, le=1_000_000)
    """The most trees in a library. Where there are more, it is a random sample."""
    library_distance: Literal["absolute", "squared"] = "absolute"
    """What is summed over rows to say how far a tree is from the desired outputs."""
    library_neighbours: int = Field(2, ge=1, le=16)
    """lgx draws among this many nearest trees."""
    library_constants: bool | None = None
    """Graft the best constant where it is nearer than any tree. By default, if there are random_constants."""
    desired_values: int = Field(MOST_VALUES, ge=1, le=MOST_VALUES)
    """The most values that backpropagation keeps for a row: those nearest to 0."""
    impossible_rows: Literal["skip", "keep_parent"] = "skip"
    """What backpropagation does about a row on which no subtree can give the goal."""

    @model_validator(mode="after")
    def _distance_is_a_range(self) -> Self:
        if not 0 <= self.semantic_distance[0] < self.semantic_distance[1]:
            raise InputError(f"engine.semantic_distance={list(self.semantic_distance)} must be [low,high], from 0 up")
        return self

    def guided_methods(self) -> set[str]:
        """Returns the names of the semantic operators and initialisation in use."""
        used = {*self.mutation} if self.mutates else set()
        used |= {self.crossover} if self.crosses else set()
        used |= set() if self.initial_programs else {self.initialisation}
        return used & METHODS

    def guided_needs(self) -> dict[str, Needs]:
        """Returns what each of those asks of a problem."""
        return {
            method: Needs(any_of=Capability.TARGET_OUTPUTS, output_types=(REAL, BOOLEAN) * (method in WITH_LIBRARY))
            for method in sorted(self.guided_methods())
        }

    def sampling_notes(self, problem: BaseProblem) -> list[str]:
        """Tells the user if the semantic operators will see only some of the training rows."""
        rows = self.semantic_rows * (64 if problem.domain == BOOLEAN else 1)
        if not self.guided_methods() or problem.train_rows <= rows:
            return []
        return [
            f"Semantic operators look at {rows:,} of the {problem.train_rows:,} training rows in each generation; "
            "see engine.semantic_rows. Errors are on all rows."
        ]

    def unused(self) -> set[str]:
        methods = self.guided_methods()
        has_library = bool(methods & WITH_LIBRARY)
        matters = {
            "semantic_rows": bool(methods),
            "semantic_tries": bool(methods & set(TRIES)),
            "semantic_distance": bool(methods & BY_SUBTREE_DISTANCE),
            **dict.fromkeys(["library", "library_size", "library_distance", "library_constants"], has_library),
            "library_depth": has_library and self.library == "static",
            "library_neighbours": "lgx" in methods,
            **dict.fromkeys(["desired_values", "impossible_rows"], bool(methods & BACKPROPAGATING)),
        }
        return super().unused() | {key for key, is_used in matters.items() if not is_used}
