"""The class of our Ray actors, which first checks that its node has the driver's sgp.

This module travels to the workers by value, and imports sgp only inside functions. So an actor starts, and can say
what is wrong, even on a node that has another sgp or none.
"""

import functools
import gc
import hashlib
import importlib.metadata
import platform
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ray
import ray.cloudpickle
from ray.exceptions import RayError, RayTaskError

if TYPE_CHECKING:
    from islands.execution.jobs import Job
    from islands.execution.worker import Report


class _Core:
    """Serves either as a worker for whole runs, or as one host of a run that spans several."""

    def start(self, drivers_sgp: str, environment: str) -> str | None:
        """Returns why this actor cannot serve that driver, if it cannot."""
        node = f"the Ray node {platform.node()}"
        try:
            if (own := _describe_sgp()) != drivers_sgp:
                return f"{node} has {own}, but this command has {drivers_sgp}"
            from islands.execution.worker import OwnHost, Worker
            from islands.garbage import OBJECTS_BETWEEN_COLLECTIONS
        except ImportError as error:
            return f"{node} cannot import sgp ({' '.join(str(error).split())})"
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        self._host = OwnHost()
        self._worker = Worker(environment, self._host)
        self._team: dict[int, Any] = {}
        return None

    def work(self, jobs: list["Job"]) -> "Report":
        return self._worker.work(jobs)

    def stop(self) -> "Report":
        return self._worker.stop()

    def host(self, method: str, arguments: tuple) -> Any:
        return self._host.call(method, {0: arguments})[0]

    def lead(self, team: dict[int, Any]) -> None:
        """Takes the other actors of its team, by host."""
        self._team = team

    def relay(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        others = {
            host: self._team[host].host.remote(method, arguments[host]) for host in arguments if host in self._team
        }
        answers = {host: self.host(method, arguments[host]) for host in arguments if host not in others}
        answers.update(zip(others, results_of(list(others.values())), strict=True))
        return [answers[host] for host in arguments]


def actor_class() -> Any:
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    return ray.remote(num_cpus=1)(_Core)


def results_of(references: list[Any]) -> list[Any]:
    from islands.execution.worker import WorkerLost

    try:
        return ray.get(references)
    except RayTaskError as error:
        raise (WorkerLost(str(error.cause)) if isinstance(error.cause, RayError) else error.cause) from error
    except RayError as error:
        raise WorkerLost(type(error).__name__) from error


@functools.cache
def drivers_sgp() -> str:
    """Read once, since the driver keeps running the code that it loaded, whatever then happens to the files."""
    return _describe_sgp()


def _describe_sgp() -> str:
    """The release, the results version and a digest of the source. Two checkouts may differ in the source alone."""
    import islands
    import sgp

    source = hashlib.sha256()
    for folder in (Path(package.__path__[0]) for package in (sgp, islands)):
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py")):
            if "/." not in f"/{name}":  # editors keep their own files under hidden names
                source.update(name.encode() + (folder / name).read_bytes())
    release, results = importlib.metadata.version("sgp"), getattr(sgp, "RESULTS_VERSION", None)
    return f"sgp {release} (results version {results}, source {source.hexdigest()[:12]})"
