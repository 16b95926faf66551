import os
import subprocess
import sys
import zipfile
from pathlib import Path

SNAPSHOT = """
import sys
from pathlib import Path
import numpy, plugin, lab.tools, loose.part
from islands.clusters.snapshot import save_snapshot
print(save_snapshot(Path("jobs")))
"""


def trees_of_a_snapshot(folder):
    path = folder / subprocess.check_output([sys.executable, "-B", "-c", SNAPSHOT], cwd=folder, text=True).strip()
    with zipfile.ZipFile(path) as archive:
        names = [Path(name).parts for name in archive.namelist() if "/" in name]
    return {root: {"/".join(rest) for top, *rest in names if top == root} for root, *_ in names}


def test_a_snapshot_holds_our_packages_and_what_the_user_imports(tmp_path):
    kept = {"plugin.py", "lab/__init__.py", "lab/tools.py", "lab/later.py", "lab/table.csv", "loose/part.py"}
    for name in [*kept, "unused.py", "loose/unused.py", "lab/huge.csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    os.truncate(tmp_path / "lab/huge.csv", 2**21)

    before = trees_of_a_snapshot(tmp_path)
    ours, users = sorted(before)
    assert before[users] == kept
    assert {"sgp/core/jit.py", "analysis/__init__.py", "islands/clusters/templates/array.sh"} <= before[ours]

    (tmp_path / "plugin.py").write_text("edited = True")
    after = trees_of_a_snapshot(tmp_path)
    assert users not in after
    assert ours in after  # so compiled kernels stay valid
