"""Which release of sgp gives the numbers of each results version."""

from collections import Counter
from pathlib import Path

import sgp
from sgp.record.reader import read

# Versions 1 to 3 all called themselves 0.1.0, so only the last commit of each tells them apart.
_RELEASES = {1: "0.1.0 at commit 13d31a8", 2: "0.1.0 at commit c24fc09", 3: "0.1.0 at commit a5e1c3b", 4: "0.2.0"}


def release_of(results_version: int, recorded: str | None = None) -> str:
    """Names the release that gives a results version.

    `recorded` is the release in a run's `environment`, which serves for a version later than this one.
    """
    release = _RELEASES.get(results_version, recorded)
    return f"sgp {release}" if release else "the sgp that made it"


def older_runs(out: Path) -> list[str]:
    """Returns a line for each older results version of which the folder holds runs."""
    versions = read(out, "runs", ["results_version"], skip_damaged=True)["results_version"].drop_null()
    return [
        f"{out} holds {count:,} run{'s' * (count > 1)} of the older results version {version}, from "
        f"{release_of(version)}. This sgp has version {sgp.RESULTS_VERSION}, and makes new runs of the same settings."
        for version, count in sorted(Counter(versions.to_pylist()).items())
        if version < sgp.RESULTS_VERSION
    ]
