"""The selection methods by name. A method's module is imported only by a run that uses it."""

from typing import NamedTuple


class Method(NamedTuple):
    selector: str
    settings: tuple[str, ...] = ()  # those that it reads, of the ones that not every method does
    case_share: float | None = None  # its default; None for a method that looks at no cases
    keeps_programs: bool = False  # from one generation to the next
    calls_sklearn: bool = False

    @property
    def is_by_error(self) -> bool:
        return self.selector.endswith(":ByError")


_ENTRANTS = "tournament_size"
BY_ERROR = {
    "tournament": Method("sgp.selection.selector:ByError", (_ENTRANTS, "parsimony")),
    "proportionate": Method("sgp.selection.selector:ByError", ("parsimony",)),
    "truncation": Method("sgp.selection.selector:ByError", ("truncation", "parsimony")),
    "uniform": Method("sgp.selection.selector:ByError", ("parsimony",)),
}
METHODS = BY_ERROR | {
    "nsga2": Method("sgp.selection.nsga2:Nsga2", (_ENTRANTS,)),
    "lexicase": Method("sgp.selection.lexicase:Lexicase", (), 1),
    "epsilon_lexicase": Method("sgp.selection.lexicase:EpsilonLexicase", ("epsilon",), 1),
    "downsampled_lexicase": Method("sgp.selection.lexicase:EpsilonLexicase", ("epsilon",), 0.1),
    "fitness_sharing": Method("sgp.selection.sharing:FitnessSharing", (_ENTRANTS,), 1),
    "novelty": Method(
        "sgp.selection.novelty:Novelty",
        (_ENTRANTS, "neighbours", "archive_rate", "archive_size"),
        1,
        keeps_programs=True,
    ),
    "semantic_mates": Method("sgp.selection.mates:SemanticMates", (_ENTRANTS,), 1),
    "dss": Method("sgp.selection.dss:DynamicSubsets", (_ENTRANTS,), 0.1),
    "doc": Method("sgp.selection.doc:ClusteredObjectives", (_ENTRANTS, "clusters"), 1, calls_sklearn=True),
    "dof": Method("sgp.selection.dof:FactorisedObjectives", (_ENTRANTS, "factors"), 1, calls_sklearn=True),
    "sfimx": Method("sgp.selection.sfimx:Sfimx", (_ENTRANTS, "factors"), 0.5),
    "behavioural": Method(
        "sgp.selection.behaviour:Behavioural",
        (_ENTRANTS, "model_objectives", "archive_size"),
        1,
        keeps_programs=True,
        calls_sklearn=True,
    ),
}
USERS = Method("sgp.plugins.selection:UsersSelector", (_ENTRANTS,))
