"""Replaces an earlier report, and nothing else."""

import shutil
from pathlib import Path

from sgp.errors import InputError

_CONTENTS = ".sgp-report"  # lists the files that the report wrote


def check_destination(folder: Path) -> None:
    """Refuses a folder that holds anything but an earlier report."""
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not (folder / _CONTENTS).is_file():
        raise InputError(f"{folder} is neither empty nor an earlier report; give another folder with --to")


def publish(draft: Path, folder: Path) -> None:
    """Copies the draft over any earlier report. Files that the user has added stay, unless their names are taken."""
    folder.mkdir(parents=True, exist_ok=True)
    contents = folder / _CONTENTS
    earlier = contents.read_text(encoding="utf-8").splitlines() if contents.exists() else []
    for name in _files(folder).intersection(earlier):
        (folder / name).unlink()
    contents.write_text("\n".join(sorted(names := _files(draft))), encoding="utf-8")
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(draft / name, folder / name)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
