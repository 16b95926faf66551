"""Follows a record's folder when it has been moved or copied.

MLflow stores the absolute path of each run's artifacts, and has no call to change it. So each of our experiments that
points elsewhere is copied, with the user's edits, into a new one of the same name. Every step can be cut short and
repeated.

`mlflow gc` erases the artifacts of whatever is deleted. So the old experiment is deleted only once the folder that it
points at is gone.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from mlflow import MlflowClient
from mlflow.entities import Experiment, LifecycleStage, Param, Run, RunTag, ViewType
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID, MLFLOW_RUN_NAME

from islands.tracking.embedded import ARTIFACTS, artifact_root
from islands.tracking.ownership import is_ours

FIRST_ID = "mlflow.sgp.firstId"  # the id of a run before any move
_FORMER_NAME, _COPY_OF = "mlflow.sgp.formerName", "mlflow.sgp.copyOf"
_IS_COPIED = "mlflow.sgp.isCopied"


def relocate(client: MlflowClient, out: Path, say: Callable[[str], None], give_up: Callable[[], bool]) -> None:
    """Makes our experiments point at `out`. Raises `TimeoutError` if `give_up` becomes true between two runs."""
    experiments = sorted(all_pages(client.search_experiments), key=lambda found: int(found.experiment_id))
    for old in [found for found in experiments if is_ours(found) and _is_elsewhere(found.artifact_location, out)]:
        if _IS_COPIED not in old.tags:
            name = old.tags.get(_FORMER_NAME, old.name)
            say(f"MLflow: the folder has moved, so the experiment {name!r} is being copied to point at it")
            client.set_experiment_tag(old.experiment_id, _FORMER_NAME, name)
            client.rename_experiment(old.experiment_id, f"{name} (original folder's, {old.experiment_id}; keep)")
            for _ in _copy_runs(client, old.experiment_id, _successor(client, old, name, out), out / ARTIFACTS):
                if give_up():
                    raise TimeoutError("interrupted")
            client.set_experiment_tag(old.experiment_id, _IS_COPIED, "true")
        if not os.path.exists(_path_of(old.artifact_location)):  # noqa: PTH110 (it may be closed to this user)
            client.delete_experiment(old.experiment_id)


def _path_of(location: str) -> Path:
    return Path(url2pathname(urlparse(location).path))


def _is_elsewhere(location: str, out: Path) -> bool:
    """Whether an artifact location is that of an embedded store in a folder other than `out`."""
    if location == artifact_root(out) or not (location.startswith("file:") and location.endswith(f"/{ARTIFACTS}")):
        return False
    with suppress(OSError):  # one folder may be mounted in two places
        return not _path_of(location).parent.samefile(out)
    return True


def _successor(client: MlflowClient, old: Experiment, name: str, out: Path) -> str:
    """Returns the id of the experiment that replaces `old`, and creates it unless an earlier attempt has."""
    for found in all_pages(client.search_experiments):
        if found.tags.get(_COPY_OF) == old.experiment_id:
            return found.experiment_id
    tags = {key: value for key, value in old.tags.items() if key != _FORMER_NAME} | {_COPY_OF: old.experiment_id}
    return client.create_experiment(name, artifact_root(out), tags)


def _copy_runs(client: MlflowClient, old: str, new: str, artifacts: Path) -> Iterator[None]:
    """Copies an experiment's runs, yielding after each. All are created first, since a child needs its parent's id."""
    runs = {run.info.run_id: run for run in _runs_in(client, old)}
    copies = {run.data.tags.get(_COPY_OF): run.info for run in _runs_in(client, new)}
    for run_id, run in runs.items():
        if run_id not in copies:
            tags = {FIRST_ID: run_id, **run.data.tags, _COPY_OF: run_id, MLFLOW_RUN_NAME: run.info.run_name}
            copies[run_id] = client.create_run(new, run.info.start_time, tags, run.info.run_name).info
            yield
    for run_id, run in runs.items():
        if (copy := copies[run_id]).lifecycle_stage == LifecycleStage.DELETED:
            continue
        parent = copies.get(run.data.tags.get(MLFLOW_PARENT_RUN_ID, ""))
        client.log_batch(
            copy.run_id,
            [point for metric in run.data.metrics for point in client.get_metric_history(run_id, metric)],
            [Param(key, value) for key, value in run.data.params.items()],
            [RunTag(MLFLOW_PARENT_RUN_ID, parent.run_id)] if parent else [],
            synchronous=True,
        )
        if run.info.status != "RUNNING":
            client.set_terminated(copy.run_id, run.info.status, run.info.end_time)
        with suppress(FileNotFoundError):  # it has no artifacts, or an earlier attempt moved them
            (artifacts / run_id).rename(artifacts / copy.run_id)
        if run.info.lifecycle_stage == LifecycleStage.DELETED:
            client.delete_run(copy.run_id)
        yield


def _runs_in(client: MlflowClient, experiment_id: str) -> Iterator[Run]:
    return all_pages(client.search_runs, [experiment_id], "", ViewType.ALL)


def all_pages(search: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """Yields the results of one of MLflow's paged searches, page after page."""
    yield from (page := search(*arguments))
    while page.token:
        yield from (page := search(*arguments, page_token=page.token))
