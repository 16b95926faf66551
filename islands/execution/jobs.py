"""What the driver tells a worker about one run."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from islands.island import State
from islands.settings import Recording
from islands.setup import SetupSettings
from sgp.plugins.shipping import Shipment

ALL_PUBLISHED = 2**62
NO_GENERATIONS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Task:
    """What the runs of one set-up share."""

    setup_id: str
    trajectory: str
    config: str
    data: str  # names the problem and all that it loaded
    fetch_source: Callable[[], Any]
    recording: Recording
    plugins: Shipment | None = None

    @property
    def settings(self) -> SetupSettings:
        """On a worker this also loads the plug-ins, so that one that fails there fails its run."""
        if self.plugins:
            self.plugins.unpack()
        return settings_of(self.config)


@functools.lru_cache(maxsize=4096)
def settings_of(config: str) -> SetupSettings:
    return SetupSettings.from_config(json.loads(config), is_stored=True)


class Checkpoint(NamedTuple):
    """A run between two generations, with every island at the same one."""

    run_id: str
    results_version: int
    origin: str | None
    generation: int
    seconds: float
    solved_at: int | None
    evaluations: list[int]  # by island
    probes: list[str]
    islands: list[State]
    row_counts: dict[str, int] | None = None  # the run's so far, by table


@dataclass
class Job:
    run_id: str
    seed: int
    task: Task
    checkpoint: Checkpoint | None = None
    stops: list[int] | None = None  # each island's evaluations, where the record already says how the run ended
    published: dict[str, int] = field(default_factory=dict)  # the tables, probes and files that the record has whole
    generations: dict[str, np.ndarray] = field(default_factory=dict)  # by table, those that the record has rows of
