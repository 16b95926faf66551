import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import islands
import sgp
from islands.compile_notice import MESSAGE

MODULES = {
    "deep": "from sgp.core.jit import helper\n@helper\ndef number():\n    return 1\n",
    "middle": (
        "from sgp import deep\nfrom sgp.core.jit import helper\n@helper\ndef doubled():\n    return 2 * deep.number()\n"
    ),
    "top": """
from sgp.core.jit import callback, kernel
from sgp.middle import (
    doubled,
)

@kernel
def answer():
    return doubled()

def template():
    return operation()

loop = callback("int64()", template, doubled)
print(answer(), loop.ctypes(), sum(answer.stats.cache_hits.values()), loop.cache_hits)
""",
}


@pytest.fixture
def project(tmp_path):
    package = tmp_path / "sgp"
    (package / "core").mkdir(parents=True)
    for name in ("__init__.py", "jit.py", "kernel_cache.py"):
        shutil.copy(Path(sgp.__file__).parent / "core" / name, package / "core")
    for name, source in {"__init__": "", **MODULES}.items():
        (package / f"{name}.py").write_text(source)
    return tmp_path


def started(project, module="sgp.top"):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(project / "cache")}
    command = [sys.executable, "-B", "-m", module]
    return subprocess.Popen(command, cwd=project, env=environment, text=True, stdout=subprocess.PIPE)


def answers_and_cache_hits(project):
    return started(project).communicate()[0].strip()


def test_kernels_are_cached_until_a_file_that_they_call_into_changes(project):
    assert answers_and_cache_hits(project) == "2 2 0 0"
    assert answers_and_cache_hits(project) == "2 2 1 1"
    (project / "sgp" / "deep.py").write_text(MODULES["deep"].replace("1", "4"))
    assert answers_and_cache_hits(project) == "8 8 0 0"
    assert not list((project / "sgp").rglob("*.nbi"))


def test_processes_that_start_together_compile_each_kernel_once(project):
    processes = [started(project) for _ in range(3)]
    hits = [process.communicate()[0].split()[2:] for process in processes]
    assert [sorted(column) for column in zip(*hits, strict=True)] == [["0", "1", "1"]] * 2


def test_compiling_drops_the_kernels_that_nobody_has_used_for_a_month_and_nothing_else(project):
    def aged(*parts, days, file="kernel.nbc"):
        folder = project.joinpath("cache", "kernels", *parts)
        folder.mkdir(parents=True)
        (folder / file).touch()
        os.utime(folder, (time.time() - days * 86_400,) * 2)
        return folder

    gone = [aged("a" * 16, "here", days=31).parent, aged("b" * 16, "there", days=31)]
    kept = [aged("b" * 16, "here", days=29), aged("a user's own", "folder", days=400)]
    gone += [aged(f"{'c' * 16}-{'d' * 16}", "here", days=31, file="loop.nbi.tmp.1f").parent]
    kept += [aged("e" * 40, "named by a commit", days=400), aged("f" * 16, "notes", days=400, file="notes.txt")]
    answers_and_cache_hits(project)
    assert not any(folder.exists() for folder in gone)
    assert all(list(folder.iterdir()) for folder in kept)


def test_loading_a_kernel_counts_as_using_it(project):
    answers_and_cache_hits(project)
    folders = {file.parent for file in project.rglob("*.nbc")}
    for folder in folders:
        os.utime(folder, (0, 0))
    assert answers_and_cache_hits(project) == "2 2 1 1"
    assert len(folders) == 2 and all(folder.stat().st_mtime > 0 for folder in folders)


def test_without_a_folder_for_the_cache_every_process_compiles(project):
    (project / "cache").write_text("a file is in the way")
    assert answers_and_cache_hits(project) == "2 2 0 0"
    assert not list(project.rglob("*.nbi"))


def flipped_in_the_middle(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[: len(content) // 2]),
        ("nbc", lambda content: b"not a pickle"),
        ("nbc", flipped_in_the_middle),
    ],
    ids=["empty index", "cut index", "garbage data", "one wrong bit"],
)
def test_a_damaged_file_is_a_miss_and_is_replaced(project, kind, damage):
    answers_and_cache_hits(project)
    for file in project.rglob(f"*.{kind}"):
        file.write_bytes(damage(file.read_bytes()))
    assert answers_and_cache_hits(project) == "2 2 0 0"
    assert answers_and_cache_hits(project) == "2 2 1 1"


def with_files_limited_to(size, statement):
    """A write past this size fails, as on a full disk."""
    return f"import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))\n{statement}\n"


def test_a_kernel_that_cannot_be_saved_still_runs(project):
    (project / "full.py").write_text(with_files_limited_to(0, "import sgp.top"))
    assert started(project, "full").communicate()[0].strip() == "2 2 0 0"
    assert not list(project.rglob("*.nb*"))


def test_a_failed_save_never_leaves_one_signature_with_the_code_of_another(project):
    (project / "sgp" / "same.py").write_text("from sgp.core.jit import kernel\n@kernel\ndef same(x):\n    return x\n")
    call = "from sgp.same import same\nprint(same({}))"
    (project / "whole.py").write_text(call.format(3))
    (project / "real.py").write_text(with_files_limited_to(3000, call.format(2.5)))  # room for the index alone
    assert started(project, "whole").communicate()[0] == "3\n"
    (index,) = project.rglob("*.nbi")
    index.write_bytes(b"")
    assert [started(project, "real").communicate()[0] for _ in range(2)] == ["2.5\n"] * 2
    assert index.stat().st_size > 0


def test_where_a_kernels_own_folder_cannot_be_made_it_is_not_cached_elsewhere(project):
    answers_and_cache_hits(project)
    for folder in {file.parent for file in project.rglob("*.nbc")}:
        shutil.rmtree(folder)
        folder.write_text("a file is in the way")
    assert answers_and_cache_hits(project) == "2 2 0 0"
    assert not list(project.rglob("*.nbi"))


def test_a_wait_for_another_process_to_compile_is_explained_once(project):
    shutil.copy(Path(islands.__file__).with_name("compile_notice.py"), project / "compiling.py")
    (project / "watch.py").write_text(
        "import subprocess, sys, time, compiling\n"
        "compiling._POLL_SECONDS = 0.005\n"
        "for _ in range(2):\n"
        "    with compiling.announcing_compilation(print, lambda: False):\n"
        "        subprocess.run([sys.executable, '-m', 'sgp.top'])\n"
    )
    lines = started(project, "watch").communicate()[0].splitlines()
    assert sorted(lines) == ["2 2 0 0", "2 2 1 1", MESSAGE]
