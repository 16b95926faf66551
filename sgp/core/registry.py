"""Finds parts by the names that users type, whether they are built in or plug-ins."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from sgp.errors import unknown

Part = TypeVar("Part")
Registered = TypeVar("Registered")


class PartSources(NamedTuple):
    """Where the parts of one kind come from. These are names, so that nothing is imported until it is used."""

    built_in: tuple[str, ...]  # the modules that register parts; "package.*" stands for all of its modules
    plugin_loader: str | None = None  # "module:function", which makes a part from a plug-in's import path


SOURCES: dict[str, PartSources] = {}  # by kind of part; `sgp.catalogue` fills it


def is_plugin(name: object) -> bool:
    """Whether a name is the import path of a user's code, such as `mine.Annealer`."""
    return isinstance(name, str) and "." in name and all(part.isidentifier() for part in name.split("."))


class Registry(Mapping[str, Part]):
    """The parts of one kind, by name.

    As a mapping it holds the built-in parts, in alphabetical order. `find` also takes the import path of a plug-in.
    """

    def __init__(self, kind: str) -> None:
        """`kind` is the key in `SOURCES`, and what a refusal calls the part: "engine.selection", say."""
        self.kind = kind
        self._parts: dict[str, Part] = {}

    def register(self, *names: str) -> Callable[[Registered], Registered]:
        """Returns a decorator that adds a class or function under each of these names."""

        def add(part: Registered) -> Registered:
            for name in names:
                if name in self._parts:
                    raise ValueError(f"{self.kind}={name} is registered twice")
                self._parts[name] = part  # type: ignore[assignment]
            return part

        return add

    def find(self, name: str) -> Part:
        """Returns the part of that name or import path. An unknown name raises `InputError`, with the nearest one."""
        if is_plugin(name) and (loader := SOURCES[self.kind].plugin_loader):
            return pkgutil.resolve_name(loader)(name)
        if not isinstance(name, str) or name not in self:
            raise unknown(self.kind, str(name), self)
        return self[name]

    def __getitem__(self, name: str) -> Part:
        """A module that is named after the part is imported first, so that a run imports few others."""
        if name not in self._parts:
            for module in sorted(self._modules(), key=lambda module: not module.endswith(f".{name}")):
                importlib.import_module(module)
                if name in self._parts:
                    break
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        for module in self._modules():
            importlib.import_module(module)
        return iter(sorted(self._parts))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _modules(self) -> Iterator[str]:
        for source in SOURCES[self.kind].built_in:
            if source.endswith(".*"):
                package = importlib.import_module(source.removesuffix(".*"))
                yield from (module.name for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."))
            else:
                yield source
