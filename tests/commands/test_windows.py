"""Windows has no `fcntl`. Here a module of that name fails to import, as it does there."""

import os
import subprocess
import sys

import pytest
from running import SGP


def without_fcntl(folder, *command):
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules['fcntl'] = None\n")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True, cwd=folder)


@pytest.mark.parametrize(
    "command",
    [
        [SGP, "run"],
        [sys.executable, "-m", "islands", "list"],
        [sys.executable, "-c", "import sgp"],
        [sys.executable, "-c", "import islands"],
    ],
)
def test_every_way_in_says_to_use_wsl_in_one_line(command, tmp_path):
    reply = without_fcntl(tmp_path, *command)
    assert (reply.returncode, reply.stderr) == (1, "sgp does not run on Windows itself; use WSL\n")


def test_a_program_can_catch_the_refusal_and_keeps_its_own_tracebacks(tmp_path):
    reply = without_fcntl(tmp_path, sys.executable, "-c", "try: import sgp\nexcept ImportError: pass\n1 / 0")
    assert reply.stderr.startswith("Traceback") and "ZeroDivisionError" in reply.stderr
