"""A snapshot of the code at submission, as one zip file that Python can run."""

import hashlib
import os
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from sgp.plugins.code import pinned_data, pinned_sources
from sgp.plugins.sources import OUR_PACKAGES, is_installed
from sgp.record.files import replacing

_LARGEST_PACKAGE_DATA = 2**20


def save_snapshot(folder: Path) -> Path:
    """Writes a snapshot into `folder`, unless an identical one is there, and returns its path.

    Our packages and the user's modules are separate trees, so that editing a plug-in recompiles no kernel.
    """
    entries = {"__main__.py": Path(__file__).with_name("unpack.py").read_bytes()}
    ours, users = ({name: path.read_bytes() for name, path in files} for files in (_our_files(), _users_files()))
    # Plug-ins are stored as they were when the run IDs were made, with the modules that they have yet to import.
    users |= {source.place(name): source.text for name, source in pinned_sources().items() if source.travels}
    for kind, tree in [("sgp", ours), ("user", users)]:
        root = f"{kind}-{_digest(tree)}"
        entries.update({f"{root}/{name}": content for name, content in tree.items()})
    path = folder / f"code-{_digest(entries)}.zip"
    if not path.exists():
        with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in entries.items():
                archive.writestr(name, content)
    return path


def _digest(files: dict[str, bytes]) -> str:
    listing = [(name, hashlib.sha256(content).digest()) for name, content in sorted(files.items())]
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]


def _our_files() -> Iterator[tuple[str, Path]]:
    for package in OUR_PACKAGES:
        yield from _files_in(Path(__file__).parents[2] / package, package)


def _files_in(folder: Path, package: str) -> Iterator[tuple[str, Path]]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name != "__pycache__" and not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.is_file():
                yield f"{package}/{path.relative_to(folder)}", path


def _users_files() -> Iterator[tuple[str, Path]]:
    """Yields the user's files by their names in the snapshot: imported modules, their packages, and plug-ins' data."""
    yield from ((name, path) for name, path in pinned_data().items() if path.stat().st_size <= _LARGEST_PACKAGE_DATA)
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__dict__", {}).get("__spec__")  # asking a lazy module would load it
        if not (spec and spec.has_location and spec.name == name) or name.partition(".")[0] in OUR_PACKAGES:
            continue
        path = Path(spec.origin)
        if is_installed(path) or not path.is_file():
            continue
        place = name.replace(".", "/")
        if spec.submodule_search_locations is None:
            yield place + path.name.removeprefix(path.name.partition(".")[0]), path
        else:
            for entry, file in _files_in(path.parent, place):
                if file.suffix in (".py", ".so") or file.stat().st_size <= _LARGEST_PACKAGE_DATA:
                    yield entry, file
