"""What the driver tells a worker about one run."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from islands.island import State, Stop
from islands.settings import Recording
from islands.setup import SetupSettings
from sgp.plugins.payload import PluginPayload


@dataclass(frozen=True)
class Task:
    """A set-up as it is sent to workers: everything that its runs share."""

    setup_id: str
    trajectory: str  # names everything but the budget, so runs that share it and a seed can share checkpoints
    config: str  # the settings, as JSON
    data: str  # names the problem and all that it loaded
    fetch_source: Callable[[], Any]  # returns what the problem loaded, such as a table
    recording: Recording
    plugins: PluginPayload | None = None

    @property
    def settings(self) -> SetupSettings:
        """The checked settings. On a worker this also loads the plug-ins, so one that fails there fails its run."""
        if self.plugins:
            self.plugins.unpack()
        return settings_of(self.config)


@functools.lru_cache(maxsize=4096)
def settings_of(config: str) -> SetupSettings:
    """Returns the settings that a set-up's stored JSON describes."""
    return SetupSettings.from_config(json.loads(config), is_stored=True)


class Checkpoint(NamedTuple):
    """The state of a run between two generations, with every island at the same generation."""

    run_id: str
    results_version: int
    origin: str | None
    generation: int
    seconds: float
    solved_at: int | None
    evaluations: list[int]  # by island
    probes: list[str]
    islands: list[State]
    row_counts: dict[str, int] | None = None  # how many rows the run has made so far, by table


@dataclass
class Job:
    """One run for a worker to execute, from its seed or from a checkpoint."""

    run_id: str
    seed: int
    task: Task
    checkpoint: Checkpoint | None = None  # where to resume
    stops: list[Stop] | None = None  # by island, where the record already says how the run ended
    inherited: list[State] = field(default_factory=list)  # of an earlier run, dealt to the islands for a warm start
    # What an earlier attempt left in the record, which must not be written again
    published_tables: set[str] = field(default_factory=set)  # of those that are written at the end of a run
    published_rows: set[tuple] = field(default_factory=set)  # of the tables `probes` and `files`
    published_generations: dict[str, np.ndarray] = field(default_factory=dict)  # by table
    arrivals: pa.Table | None = None  # its rows of that table, which a free-running run must follow


class WorkerLost(Exception):
    """An actor died, and the state of its runs was lost with it."""
