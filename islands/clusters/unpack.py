"""A snapshot's `__main__`: it unpacks the snapshot's code and runs a job from it. It imports none of our packages.

Numba keys its cache on a source file's path, so each tree goes to a lasting folder that is named after its contents.
"""

import os
import runpy
import sys
import tempfile
import zipfile
from pathlib import Path

import platformdirs


def unpack(snapshot: str) -> list[str]:
    """Unpacks the snapshot's trees into the user's cache, unless they are there, and returns their folders."""
    cache = platformdirs.user_cache_path("sgp") / "code"
    cache.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(snapshot) as archive:
        trees = sorted({cache / name.split("/")[0] for name in archive.namelist() if "/" in name})
        for tree in trees:
            if not tree.exists():
                with tempfile.TemporaryDirectory(dir=cache) as draft:
                    archive.extractall(draft, [name for name in archive.namelist() if name.startswith(tree.name)])
                    try:
                        Path(draft, tree.name).rename(tree)
                    except OSError:
                        if not tree.exists():  # otherwise another job was quicker
                            raise
    return [str(tree) for tree in trees]


if __name__ == "__main__":
    sys.path[:1] = folders = unpack(sys.argv[0])
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))
    runpy.run_module("islands.clusters.batch", run_name="__main__")
