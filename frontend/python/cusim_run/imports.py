"""Acts when a module is imported, so that a process that never imports it pays nothing."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

TYPE_CHECKING = False  # importing `typing` would slow the start of every Python
if TYPE_CHECKING:
    from typing import Any

_before: dict[str, list[Callable[[ModuleSpec], None]]] = {}
_after: dict[str, list[Callable[[ModuleType], None]]] = {}
_substitutes: dict[str, str] = {}


def before(name: str, action: Callable[[ModuleSpec], None]) -> None:
    """Calls the action just before the module runs. An exception from it fails the import."""
    _before.setdefault(name, []).append(action)


def after(name: str, action: "Callable[[Any], None]") -> None:
    """Calls the action with the module once that has run, or now if it already has."""
    if name in sys.modules:
        action(sys.modules[name])
    else:
        _after.setdefault(name, []).append(action)


def substitute(name: str, path: str) -> None:
    """Has the module loaded from this file, in place of the installed one."""
    _substitutes[name] = path


class _Loader:
    """Stands before a module's own loader until the module runs."""

    def __init__(self, own: "Any") -> None:
        self.own = own

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.own, name)

    def create_module(self, spec: ModuleSpec) -> "Any":
        for action in _before.get(spec.name, []):
            action(spec)
        _before.pop(spec.name, None)
        return self.own.create_module(spec)

    def exec_module(self, module: "Any") -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self.own
        self.own.exec_module(module)
        for action in _after.pop(name, []):
            action(sys.modules.get(name, module))


class Finder:
    """The first entry of sys.meta_path."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _substitutes:
            spec = importlib.util.spec_from_file_location(name, _substitutes[name])
        elif name in _before or name in _after:
            others = (finder for finder in sys.meta_path if finder is not self)
            spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        else:
            return None
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec
