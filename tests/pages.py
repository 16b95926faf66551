"""Reads the commands and scripts that the README and docs show, and types them as a reader would."""

import os
import re
import shlex
import signal
import subprocess
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_INSTALLING = re.compile(r"python3? -m venv |pip install |\. .*/activate$|make test")  # tests/install, and this suite


def steps_in(page):
    """Each Python script as ("python", text), and each command as ("sh", line)."""
    for language, text in _BLOCK.findall((ROOT / page).read_text()):
        if language == "python":
            yield language, text
        elif language in ("", "sh"):
            lines = (re.sub(r"(^|\s+)#.*", "", line) for line in text.replace("\\\n", " ").splitlines())
            yield from (("sh", part.strip()) for line in lines if line for part in line.split(" && "))


def words_of(command):
    """Up to any pipe or redirection."""
    return shlex.split(re.split(r" [>|] ", command)[0])


def made_by(command):
    """What a `make` command would run, once its environment exists."""
    fresh = [f"--old-file=.venv/has-{extra}" for extra in ("test", "lint", "peers", "rils-rols")]
    arguments = [*shlex.split(command), "--dry-run", "--no-print-directory", *fresh]
    lines = subprocess.run(arguments, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [line.removeprefix(".venv/bin/") for line in lines]


def walk(page, folder):
    """A page's steps after installing, each with the folder to take it in. `make` works in a folder of its own."""
    for language, text in steps_in(page):
        if language == "sh" and text.startswith("make ") and not _INSTALLING.match(text):
            (folder / "clone").mkdir(exist_ok=True)
            yield from (("sh", line, folder / "clone") for line in made_by(text))
        elif language == "python" or not _INSTALLING.match(text):
            yield language, text, folder


def follow(page, folder, programs, prefix=(), **variables):
    """Takes every step as it is printed, with `programs` first on the path. Returns all that they printed."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment = {**inherited, "PATH": f"{programs}:{os.environ['PATH']}", **variables}
    options = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    printed = ""
    for language, text, place in walk(page, folder):
        command = [
            *prefix,
            *([f"{programs}/python", "-c", text] if language == "python" else ["sh", "-c", f"exec {text}"]),
        ]
        with subprocess.Popen(command, cwd=place, preexec_fn=_heed_ctrl_c, **options) as process:
            if text.startswith("sgp ui "):
                _browse(process)
            printed += process.communicate(timeout=1800)[0]
        assert process.returncode == 0, f"{text}\n{printed[-3000:]}"
    return printed


def _heed_ctrl_c():
    """A suite that a script starts in the background passes on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _browse(server):
    try:
        address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
            assert b"MLflow" in page.read()
    finally:
        server.send_signal(signal.SIGINT)
