"""Finds users' files and folders that have the name of one of our packages. Python can import only one of the two."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

OUR_PACKAGES = ("sgp", "islands", "analysis")
_reported: set[Path] = set()


def clashes(also_in: Iterable[str] = ()) -> list[Path]:
    """Returns the files and folders that clash with one of our packages.

    It looks in the working folder, beside the script, in `also_in`, and for any on Python's path that can hide ours. A
    folder with no Python in it, such as a record, is no clash.
    """
    near = [Path(folder).absolute() for folder in ["", *also_in]] + [Path(sys.argv[0]).absolute().parent]
    folders = dict.fromkeys([*near, *(Path(folder).absolute() for folder in sys.path)])
    found = []
    for folder in [folder for folder in folders if os.access(folder, os.X_OK) and not _holds_sgp(folder)]:
        for name in OUR_PACKAGES:
            file, package = folder / f"{name}.py", folder / name
            found += [file] * file.is_file()
            if os.access(package, os.X_OK) and not _holds_sgp(package):
                found += [package] * (
                    (package / "__init__.py").is_file() or (folder in near and _holds_python(package))
                )
    return found


def explanation(clash: Path) -> str:
    """The message that tells the user what to rename."""
    return (
        f"{clash} has the name of sgp's own package {clash.stem}, and Python can import only one of the two; "
        f"rename yours, for example to my_{clash.name}, and import it by that name"
    )


def give_way_to_ours() -> list[Path]:
    """Moves each folder that could hide our packages to the end of Python's path, and returns the clashes."""
    found = clashes()
    _reported.update(found)
    folders = {clash.parent for clash in found}
    sys.path.sort(key=lambda folder: Path(folder).absolute() in folders)
    return found


def unreported(package: str) -> list[Path]:
    """The clashes with that package which `give_way_to_ours` has not already returned."""
    return [clash for clash in clashes() if clash.stem == package and clash not in _reported]


def _holds_sgp(folder: Path) -> bool:
    """Whether the folder is an installation or a checkout of sgp itself."""
    return (folder / "sgp" / "core" / "jit.py").is_file() and (folder / "islands" / "cli.py").is_file()


def _holds_python(folder: Path) -> bool:
    return any(folder.glob("*.py")) or any(folder.glob("*/*.py"))
