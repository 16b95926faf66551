"""The settings of the `tracking` group. None of them affects a run's result."""

import os
import re
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_serializer

from sgp.core.settings import Settings


class Mlflow(Settings):
    """MLflow, fed from the record by a separate process."""

    name: Literal["mlflow"] = "mlflow"
    uri: str | None = Field(default=None, repr=False)
    """The tracking URI. By default, the environment's MLFLOW_TRACKING_URI, or else SQLite in OUT/mlflow.db."""
    experiment: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=250)] | None = None
    """The experiment to log to. By default, the environment's MLFLOW_EXPERIMENT_NAME, or else `sgp`."""
    children: bool | None = None
    """Whether each seed gets a run of its own, with curves. By default, in commands of up to 1,000 runs."""

    def resolved(self) -> "Mlflow":
        """Returns the settings with gaps filled from the environment. A `uri` of None then means the embedded store."""
        uri = self.uri or os.environ.get("MLFLOW_TRACKING_URI") or None
        experiment = self.experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or None
        return self.model_copy(update={"uri": uri, "experiment": experiment})

    @field_serializer("uri")
    def _printable(self, uri: str | None) -> str | None:
        return uri and without_credentials(uri)


class Off(Settings):
    """The Parquet record alone. `sgp sync` and `sgp ui` can fill MLflow afterwards."""

    name: Literal["off"] = "off"


TRACKING: dict[str, type[Settings]] = {"mlflow": Mlflow, "off": Off}


def without_credentials(uri: str) -> str:
    """Returns the URI without its user, password and query. A URL parser would be misled by an unescaped password."""
    scheme, separator, rest = uri.partition("://") if "://" in uri else ("", "", uri)
    if re.search(r"\?.*@", rest, re.DOTALL):  # either side of that @ may be secret
        return f"{scheme}{separator}..."
    place = rest if scheme in ("sqlite", "file") else rest.rpartition("@")[2]
    return scheme + separator + place.partition("?")[0]
