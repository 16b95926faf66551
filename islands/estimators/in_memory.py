"""One run on a table in memory, with no record and no Ray."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from islands.clusters.cores import ONE_THREAD
from islands.execution.coordinator import Coordinator
from islands.execution.host import Host
from islands.execution.jobs import Job
from islands.settings import Recording
from islands.setup import SetupSettings
from islands.sweep import Sweep
from sgp.record.schema import TABLES
from sgp.tables.dataset import Table


def rows_of_run(settings: SetupSettings, table: Table, seed: int, cores: int) -> dict[str, list[dict[str, Any]]]:
    """Executes one run on up to `cores` processes. Returns, by table, the rows that it would put in a record."""
    sweep = Sweep([(settings, [seed])], [], Recording.model_validate({}), {settings.problem.loading_key(): table})
    ((run_id, setup, _),) = sweep.plan.runs()
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def keep(name: str, run_id: str, emitted: list[tuple]) -> None:
        columns = TABLES[name].names[1:]
        rows[name] += [dict(zip(columns, row, strict=True)) for row in emitted]

    with _hosts(min(cores, settings.islands.count)) as hosts:
        run = Coordinator(Job(run_id, seed, sweep.tasks()[setup.setup_id]), hosts, "{}", keep)
        while not run.is_finished:
            run.advance()
    return rows


class _ProcessHosts:
    """The `Hosts` of a run: host 0 in this process, and one more in each single-process executor."""

    def __init__(self, executors: list[Any]) -> None:
        self._own, self._executors = Host(), executors

    def __len__(self) -> int:
        return 1 + len(self._executors)

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        sent = {host: self._executors[host - 1].submit(_call, method, arguments[host]) for host in arguments if host}
        own = getattr(self._own, method)(*arguments[0]) if 0 in arguments else None
        return [sent[host].result() if host else own for host in arguments]


@contextmanager
def _hosts(count: int) -> Iterator[_ProcessHosts]:
    """Starts `count` hosts. It uses loky, whose processes, unlike the standard library's, do not rerun the script."""
    with ExitStack() as stack:
        executors = [ProcessPoolExecutor(1, env=ONE_THREAD) for _ in range(count - 1)]
        for executor in executors:
            stack.callback(executor.shutdown, kill_workers=True)
        yield _ProcessHosts(executors)


_host_of_this_process = functools.cache(Host)


def _call(method: str, arguments: tuple) -> Any:
    return getattr(_host_of_this_process(), method)(*arguments)
