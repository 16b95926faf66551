"""The trials that tell whether the data of a set-up's plug-ins has changed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from islands.setup import SetupSettings
from sgp.core.registry import is_plugin
from sgp.genomes.language import LanguageSettings
from sgp.plugins import questions
from sgp.plugins.code import pinned
from sgp.plugins.fingerprints import Trial
from sgp.plugins.trees import Language
from sgp.programs.primitives import primitive
from sgp.record.plans import digest


def trials_of(settings: SetupSettings, source: Any, build_problem: Callable[[], Any]) -> list[Trial]:
    """One for each use of a plug-in that may read data. `build_problem` gives the problem as seed 0 has it."""
    unasked = {path for path in settings.plugins if pinned(path).may_read_data}
    problem_key = digest(settings.problem.identity(), source and source.digest)
    trials = [
        Trial(path, digest(path, *key), begin)
        for path, key, begin in _uses(settings, problem_key, build_problem, frozenset(unasked))
    ]
    unasked -= {trial.path for trial in trials}
    return trials + [Trial(path, path, partial(questions.for_any_other, path)) for path in sorted(unasked)]


def _uses(
    settings: SetupSettings, problem_key: str, build_problem: Callable[[], Any], paths: frozenset[str]
) -> Iterator[tuple[str, list, Callable]]:
    """The path, all that its questions depend on, and the function that makes them."""
    problem: Any = settings.problem
    if problem.name in paths:
        yield problem.name, [problem_key], problem.questions
    if (error := getattr(problem, "error", None)) in paths and not is_plugin(problem.name):
        begin = partial(questions.for_text_error, error) if problem.needs_a_grammar else build_problem().questions
        yield error, [problem_key], begin
    if (topology := settings.islands.topology) in paths and (count := settings.islands.count) > 1:
        yield topology, [count], partial(questions.for_topology, topology, count)

    for engine in settings.engines:
        given = engine.model_dump(mode="json")
        for path in sorted(paths.intersection(given.get("functions") or [])):
            yield path, ["primitive"], partial(questions.for_primitive, path, primitive("real", path).arity)
        if engine.name in paths:
            yield engine.name, [problem_key, given], partial(questions.for_engine, engine, build_problem())
            continue  # its other settings are its own, whatever their names
        key = [problem_key, engine.name, [given.get(name) for name in LanguageSettings.model_fields]]
        for parents, named in ((1, given.get("mutation")), (2, given.get("crossover"))):
            for path in sorted(paths.intersection(named if isinstance(named, list) else [named])):
                language = Language.of(engine, build_problem())
                yield path, [*key, parents], partial(questions.for_operator, path, language, parents)
        if (path := given.get("selection", "")) in paths:
            arguments = Language.of(engine, build_problem()), build_problem(), engine.individuals
            yield path, [*key, "selection", engine.individuals], partial(questions.for_selection, path, *arguments)
