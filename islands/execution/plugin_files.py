"""Sends workers the data that plug-ins read, and detects changes in it.

A file that is read during the search is not part of the run ID. Its digest goes into the `files` table instead, and
later commands refuse to go on once it has changed. The plug-in machinery is imported only by runs that use it.
"""

import functools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from islands.execution.jobs import Task
from islands.provenance import names_data
from sgp.core.registry import is_plugin
from sgp.errors import InputError
from sgp.plugins.code import modules_sharing_code, pinned
from sgp.record.reader import scan

if TYPE_CHECKING:
    from sgp.plugins.sources import Sources

_COLUMNS = ["trajectory", "probe", "path", "beside", "digest"]
_checks: LRUCache[tuple[str, float], list[Callable[[], None]]] = LRUCache(64)  # by set-up and request


def with_users_files(
    tasks: dict[str, Task], listed: list[Path], store: Callable[[Any], Callable[[], Any]]
) -> dict[str, Task]:
    """Returns the tasks with the files that their plug-ins may read, and the `listed` ones, put in `store`."""
    if not (payloads := {key: task.plugins for key, task in tasks.items() if task.plugins}):
        return tasks
    from sgp.plugins.users_files import PackedFiles, likely_data

    sources = _sources({path for payload in payloads.values() for path in payload.code})
    texts = {text for key in payloads for text in _texts_in(_settings_for_plugins(tasks[key]))}
    named = {path for payload in payloads.values() for path in payload.named}
    files = PackedFiles.of({*listed, *likely_data(sources, texts, named)}, sources, store)
    return tasks | {key: replace(tasks[key], plugins=own._replace(files=files)) for key, own in payloads.items()}


def file_rows(task: Task) -> set[tuple]:
    """Returns the rows of `files` for everything that the task's plug-ins have read in this process.

    Reads made for other runs count too, since a module may have kept the data.
    """
    from sgp.plugins import importing
    from sgp.plugins.file_reads import COPY, SEARCH

    assert task.plugins
    rows: set[tuple] = set()
    users: dict[str | None, Iterable[str]] = {None: task.settings.plugins}
    users |= {table: [table.partition("-")[0]] for table in task.plugins.tables}
    for probe, paths in users.items():
        sources = _sources(paths)
        named = task.plugins.named | importing.data_of(sources).keys()
        roots, modules = _roots(sources), modules_sharing_code(sources)
        for path, read in SEARCH.reads.copy().items():
            if not {path, COPY.original(path)} & named and read.modules & modules:
                place = (read.relative, None) if read.relative else _place(path, roots)
                digests = [None] if read.is_rewritten else list(read.digests.values())
                rows.update((task.trajectory, probe, *place, digest) for digest in digests)
    return rows


def answer_checks(task: Task) -> list[Callable[[], None]]:
    """Returns functions that raise if a plug-in no longer answers as it did when the run ID was made.

    Call this before the run starts, and the functions before its results are saved.
    """
    if not (task.plugins and task.plugins.answers):
        return []
    from islands.plugin_trials import trials_of
    from sgp.plugins.fingerprints import AnswerCheck

    if (key := (task.setup_id, task.plugins.began)) not in _checks:
        settings, source = task.settings, task.fetch_source()
        build_problem = functools.cache(
            lambda: settings.problem.build(source, settings.problem.data_seed_of(0)).searched[0]
        )
        _checks[key] = [
            AnswerCheck(trial, task.plugins.answers) for trial in trials_of(settings, source, build_problem)
        ]
    return _checks[key]


def refuse_edited(out: Path, tasks: Iterable[Task]) -> None:
    """Raises `InputError` if a file that the tasks' plug-ins read for runs in `out` has changed or gone.

    All runs of the same trajectory count: a larger budget resumes from their checkpoints, and another seed is averaged
    with them.
    """
    if not (watched := {task.trajectory: task.plugins for task in tasks if task.plugins}):
        return
    from sgp.plugins.file_reads import file_digest

    digest_of = functools.cache(lambda path: file_digest(path) if path.is_file() else None)
    rows: set[tuple] = set()
    for segment in scan(out, "files", _COLUMNS):
        distinct = segment.group_by(_COLUMNS, use_threads=False).aggregate([]).select(_COLUMNS)
        rows.update(zip(*distinct.to_pydict().values(), strict=True))
    roots = {trajectory: _roots(_sources(plugins.code)) for trajectory, plugins in watched.items()}
    for trajectory, probe, place, beside, digest in sorted(rows, key=repr):
        is_used = trajectory in watched and probe in (None, *watched[trajectory].tables)
        if is_used and (trajectory, probe, place, beside, None) not in rows:
            path = roots[trajectory].get(beside, Path()) / place
            if (now := digest_of(path)) != digest:
                raise InputError(
                    f"{path} {'has changed' if now else 'has gone'} since a plug-in read it for runs in {out}; "
                    "restore it, use a new out, or read it at the top of the module so that each edit makes new runs"
                )


def _settings_for_plugins(task: Task) -> dict[str, Any]:
    """Leaves out a built-in problem's files, which only the command reads, and whose unused columns may be private."""
    config = json.loads(task.config)
    if not is_plugin((problem := config["problem"])["name"]):
        config["problem"] = {key: value for key, value in problem.items() if not names_data(key, value)}
    return config


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part)


def _sources(paths: Iterable[str]) -> "Sources":
    return {name: source for path in sorted(paths) for name, source in pinned(path).sources.items()}


def _roots(sources: "Sources") -> dict[str, Path]:
    """Returns, by module, the folder that it is imported from."""
    own = {name: source for name, source in sorted(sources.items()) if source.travels}
    return {name: source.root(name) for name, source in own.items()}


def _place(path: Path, roots: dict[str, Path]) -> tuple[str, str | None]:
    """Returns a file's path, and the module to whose folder that path is relative, if any.

    A file beside the code moves with it, to another folder or into a SLURM job's snapshot.
    """
    from sgp.plugins.file_reads import COPY

    path, roots = COPY.original(path), {name: COPY.original(root) for name, root in roots.items()}
    beside = next((name for name, root in roots.items() if path.is_relative_to(root)), None)
    return str(path.relative_to(roots[beside]) if beside else path), beside
