"""What an estimator keeps of its run, so that with `warm_start` the next `fit` goes on from it."""

import io
from dataclasses import replace
from typing import Any

import sgp
from islands.execution import checkpoints
from islands.execution.coordinator import Coordinator
from islands.execution.jobs import Checkpoint
from islands.island import State
from islands.setup import SetupSettings
from sgp.errors import InputError
from sgp.tables.dataset import Table


class FinishedRun:
    """The last state of a run's islands. It is held as a checkpoint's bytes, which any process can read."""

    def __init__(self, settings: SetupSettings, table: Table, run: Coordinator) -> None:
        self.seed, self._path = run.job.seed, _path_of(settings, table, run.job.seed)
        self._ended_early = run.stop_reason() not in ("generations", "evaluations", "seconds")
        self._meanings = _meanings_of_genomes(settings)
        self._is_checkpoint = run.can_be_saved and not settings.islands.runs_free
        if self._is_checkpoint:
            checkpoint = run.checkpoint()
        else:  # it stopped within a generation, so only its programs are of use
            states = run.last_states()
            checkpoint = Checkpoint("", sgp.RESULTS_VERSION, None, -1, 0.0, None, [0] * len(states), [], states)
        checkpoints.dump(checkpoint, saved := io.BytesIO())
        self._saved = saved.getvalue()

    def has_ended_for(self, settings: SetupSettings, table: Table, seed: int) -> bool:
        """Whether a run of these would end where this one did, since that was not for lack of budget."""
        return self._ended_early and self._path == _path_of(settings, table, seed)

    def is_resumed_by(self, settings: SetupSettings, table: Table, seed: int) -> bool:
        """Whether a run of these goes on as if this one had never stopped."""
        return self._is_checkpoint and self._path == _path_of(settings, table, seed)

    def start_of(
        self, settings: SetupSettings, table: Table, seed: int
    ) -> tuple[SetupSettings, Checkpoint | None, list[State]]:
        """Returns the next run's settings, and either its checkpoint or the states whose programs it inherits."""
        checkpoint = checkpoints.load(io.BytesIO(self._saved), "this estimator")
        if self.is_resumed_by(settings, table, seed):
            spent: dict[str, float] = {"generations": checkpoint.generation, "seconds": checkpoint.seconds}
            spent["evaluations"] = sum(checkpoint.evaluations)
            limits = {key: more + spent[key] for key in spent if (more := getattr(settings.budget, key)) is not None}
            return replace(settings, budget=settings.budget.model_copy(update=limits)), checkpoint, []
        if semantic := next((engine for engine in settings.engines if engine.is_semantic), None):
            raise InputError(
                f"warm_start with engine={semantic.name} needs the same rows, settings and seed, and a budget in "
                "generations; set warm_start=False"
            )
        meanings = _meanings_of_genomes(settings)
        for key in sorted(meanings.keys() | self._meanings.keys()):
            if meanings.get(key) != self._meanings.get(key):
                raise InputError(f"warm_start cannot go on with other settings of {key}; set warm_start=False")
        return settings, None, checkpoint.islands


def _path_of(settings: SetupSettings, table: Table, seed: int) -> tuple[int, str, int]:
    """Names all that decides a run but its budget."""
    return sgp.RESULTS_VERSION, settings.trajectory(table), seed


def _meanings_of_genomes(settings: SetupSettings) -> dict[str, Any]:
    """Returns the settings without which an old genome could mean something else. A tree is its own program."""
    forms = [getattr(each, "form", each.identity)() if each.name != "tree" else "tree" for each in settings.engines]
    of_problem = {f"problem.{key}": value for key, value in settings.problem.identity().items()}
    return of_problem | {"engine": forms, "islands.views": settings.islands.views}
