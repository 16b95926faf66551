"""How a check or a study states the runs that it needs. The command line runs them; nothing here launches anything."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from sgp.record.plans import Plan, Setup

__all__ = ["Experiment", "Grid"]


@dataclass(frozen=True)
class Grid:
    """Some runs, stated with the keys that users type and the values that `islands.run` takes: a list is a sweep."""

    defaults: Mapping[str, Any]  # the user's overrides replace these
    fixed: Mapping[str, Any] = field(default_factory=dict)  # the user's overrides never replace these

    def having(self, fixed: Mapping[str, Any]) -> "Grid":
        """Returns this grid with further fixed settings."""
        return Grid(self.defaults, {**self.fixed, **fixed})


Experiment = Mapping[str, Sequence[Grid]]  # by arm; the runs of an arm are read back together


@dataclass(frozen=True)
class Arms:
    """Which runs of a record belong to each arm of an experiment, and the parameters that it was stated with."""

    plans: dict[str, Plan]
    parameters: dict[str, Any]

    def save(self, out: Path, name: str) -> None:
        """Keeps them in the record `out`, under the name of the check or study."""
        _path(out, name).parent.mkdir(parents=True, exist_ok=True)
        _path(out, name).write_text(json.dumps(asdict(self)), "utf-8")

    @classmethod
    def saved(cls, out: Path, name: str) -> "Arms | None":
        """Returns what `save` kept, or None if the record was not made by that check or study."""
        if not _path(out, name).exists():
            return None
        saved = json.loads(_path(out, name).read_text("utf-8"))
        plans = {
            arm: Plan(**{**plan, "setups": [Setup(**setup) for setup in plan["setups"]]})
            for arm, plan in saved["plans"].items()
        }
        return cls(plans, saved["parameters"])


def _path(out: Path, name: str) -> Path:
    return out / "_experiments" / f"{name}.json"
