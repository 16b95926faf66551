"""Tells sgp's experiments from those of others, which may share a store with them and are never changed."""

import json

from mlflow.entities import Experiment

VIEW = "results"  # the saved view of the runs table that `sgp ui` opens
_COLUMNS = ["best_error", "test_error", "best_error_median", "test_error_median", "success_rate"]
_COLUMNS += [name.replace("error", "score") for name in _COLUMNS if "error" in name]
_NAME_COLUMN = "attributes.`Run Name`"
_LAYOUT = {
    "selectedColumns": [f"metrics.`{name}`" for name in _COLUMNS],
    "columnOrder": [_NAME_COLUMN],
    "columnWidths": {_NAME_COLUMN: 380},
}
_MADE_BY, _SAVED_VIEW = "mlflow.sgp.madeBy", f"mlflow.sharedViewState.{VIEW}"
EXPERIMENT_TAGS = {
    _MADE_BY: "sgp",
    _SAVED_VIEW: json.dumps(_LAYOUT),
    "mlflow.experimentKind": "custom_model_development",  # opens on runs, not on traces
}


def is_ours(experiment: Experiment) -> bool:
    """Whether sgp made the experiment. Release 0.1.0 set no tag for that, so its saved view counts too."""
    return _MADE_BY in experiment.tags or "best_error_median" in experiment.tags.get(_SAVED_VIEW, "")
