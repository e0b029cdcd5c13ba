"""Import only as much of an SDK as is used.

An SDK's `__init__` files import thousands of response models, which takes longer than a round of calls.
We send and read plain JSON, and need few of them. So a name is imported on first use, from where its
package's `__init__` would have taken it, and any other name runs that `__init__` after all.

This changes the whole process, so only the command does it, and only until a user's own code is loaded.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TypeVar

Client = TypeVar("Client")

_sdks: set[str] = set()
_put_off: dict[str, ModuleType] = {}
"""The packages whose `__init__` has not run."""


def import_lazily(sdks: Iterable[str] = ("anthropic", "openai")) -> None:
    _sdks.update(sdks)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def import_fully() -> None:
    """Leave the SDKs as plain imports would have."""
    _sdks.clear()
    while _put_off:
        _finish(max(_put_off))  # a package comes after those in it


def connect_either_way(sdk: str, connect: Callable[[], Client]) -> Client:
    """Another release of the SDK may need its own order of imports. It is then imported afresh, in full."""
    try:
        return connect()
    except (ImportError, AttributeError):
        if sdk not in _sdks:
            raise
    _sdks.remove(sdk)
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == sdk]:
        del sys.modules[name]
        _put_off.pop(name, None)
    return connect()


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        sdk, _, part = name.partition(".")
        if sdk not in _sdks or not (part in ("", "lib", "types") or part.startswith("types.")):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and spec.loader.is_package(name):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        _put_off[self.name] = module
        vars(module)["__getattr__"] = partial(_attribute, self.name, Path(self.path))


def _attribute(package: str, init: Path, name: str) -> object:
    if origin := _origins(init).get(name):
        module, original_name = origin
        return getattr(import_module(module, package), original_name)
    if find_spec(f"{package}.{name}"):
        return import_module(f"{package}.{name}")
    return getattr(_finish(package), name)


@cache
def _origins(init: Path) -> dict[str, tuple[str, str]]:
    """For each name of a `from .module import name`, that module and its name there."""
    import ast

    return {
        alias.asname or alias.name: ("." * statement.level + statement.module, alias.name)
        for statement in ast.parse(init.read_bytes()).body
        if isinstance(statement, ast.ImportFrom) and statement.module
        for alias in statement.names
    }


def _finish(package: str) -> ModuleType:
    module = _put_off.pop(package)
    del vars(module)["__getattr__"]
    SourceFileLoader(package, str(module.__file__)).exec_module(module)
    return module
