"""Every engine, operator, selection, probe, way in and analysis, from tiny inputs to huge, with the worst first."""

import importlib.util
import itertools
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import partial

from benchmarks.costs import findings, searching
from benchmarks.costs.axes import Axis, Point, axes
from benchmarks.costs.series import CostSeries
from benchmarks.costs.subjects import Subject, subjects
from benchmarks.support.options import Options
from sgp.errors import unknown
from sgp.search.recipe import ENGINES

_CAP_SECONDS = 3
_KEYS = ("part", "name", "axis", "show")


class _OnlyOption:
    """What `--only` asks for, as in part=engines,ways name='*lexicase' axis=rows show=all."""

    def __init__(self, only: Iterable[str]) -> None:
        self._patterns = {key: values.split(",") for key, _, values in (each.partition("=") for each in only)}
        for key in set(self._patterns) - set(_KEYS):
            raise unknown("key of --only", key, _KEYS)
        self.shows_all = "show" in self._patterns

    def names(self, name: str) -> bool:
        return "name" in self._patterns and self.has("name", name)

    def has(self, key: str, value: str) -> bool:
        """A name may leave out what comes before its = or its space."""
        forms = value, value.replace("=", " ").split()[-1]
        return any(fnmatchcase(form, pattern) for pattern in self._patterns.get(key, ["*"]) for form in forms)


def main(options: Options) -> None:
    choice = _OnlyOption(options.only)
    is_named, wanted = partial(choice.has, "name"), [axis for axis in axes(options) if choice.has("axis", axis.name)]
    tree, *others = subjects()
    chosen = [each for each in [tree, *others] if choice.has("part", each.part) and is_named(each.name)]
    everything = [series for axis in wanted for series in _searches(axis, tree, chosen)]
    if everything:
        findings.show_distances("An evaluation in a search", everything)
    if choice.has("part", "ways"):
        everything += _ways(wanted, is_named, options.pick((100, 1000), (4,)) if choice.has("axis", "runs") else ())
    if choice.has("part", "analyses"):
        from benchmarks.costs.analyses import analyses, show_analyses

        show_analyses(found := list(itertools.islice(analyses(is_named), options.pick(None, 1))))
        everything += found
    if everything:
        findings.show_growth(everything)
        findings.show_memory(everything)
        findings.show_endings(everything)
        if choice.shows_all:
            findings.show_all(everything)
    if choice.has("part", "compiling") and not options.quick:
        from benchmarks.costs.compiling import show_first_runs

        show_first_runs([name for name in ENGINES if choice.names(f"engine={name}")])


def _searches(axis: Axis, tree: Subject, chosen: list[Subject]) -> Iterator[CostSeries]:
    if not (chosen := [subject for subject in chosen if axis.name in subject.axes]):
        return
    has_peer = tree in chosen and axis.rest.problem == "formula" and axis.field != "islands"
    peer = CostSeries("pyoperon", axis.name) if has_peer and importlib.util.find_spec("pyoperon") else None
    reference = CostSeries(tree.name, axis.name, peer)
    others = [(each, CostSeries(each.name, axis.name, reference)) for each in chosen if each != tree]
    every = [(tree, reference), *others]
    for subject, _ in every:
        searching.prepare(subject, Point(axis.rest.problem))
    for size in axis.sizes:
        point = axis.at(size)
        searching.prepare(tree, point)
        if peer:
            peer.measure(size, partial(searching.operon, point), _CAP_SECONDS)
        for subject, series in every:
            series.measure(size, partial(searching.forked_search, subject, point), _CAP_SECONDS)
    yield from (series for _, series in every)


def _ways(wanted: list[Axis], is_named: Callable[[str], bool], runs: tuple[int, ...]) -> list[CostSeries]:
    from benchmarks.costs import ways

    ways.warm_up()
    found = [series for axis in wanted if axis.rest.problem == "formula" for series in ways.along(axis, is_named)]
    findings.show_distances("A command or a call on a table", found)
    if runs:
        found += (sweeps := list(ways.sweeps(runs)))
        findings.show_all(sweeps, "Sweeps of tiny runs.")
    return found
