"""Hooks a library when the application imports it, so that the SDK imports no library that is not in use."""

import functools
import importlib.abc
import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ._safety import warn

Install = Callable[[Any], None]

_waiting: dict[str, Install] = {}


def when_imported(name: str, install: Install) -> None:
    if name in sys.modules:
        _install(name, install, sys.modules[name])
        return
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    _waiting[name] = install


def wrap(owner: Any, name: str, make_wrapper: Callable[[Any], Callable[..., Any]]) -> None:
    """Replaces a function or method with the wrapper that `make_wrapper` makes of it."""
    original = getattr(owner, name)
    setattr(owner, name, functools.wraps(original)(make_wrapper(original)))


def _install(name: str, install: Install, module: ModuleType) -> None:
    try:
        install(module)
    except Exception as error:
        warn(
            name,
            f"the SDK does not know this version of {name} ({error}), so some of its steps may be missing. "
            "You can record them with runlight.run and runlight.tool.",
        )


class _Loader(importlib.abc.Loader):
    def __init__(self, loader: importlib.abc.Loader, install: Install) -> None:
        self._loader = loader
        self._install = install

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        # Tools that read a package's files choose their method by the type of its loader.
        module.__loader__ = self._loader
        if module.__spec__:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _install(module.__name__, self._install, module)


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self) -> None:
        self._searching: set[tuple[int, str]] = set()

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        search = (threading.get_ident(), fullname)
        if fullname not in _waiting or search in self._searching:
            return None
        self._searching.add(search)
        try:
            spec = importlib.util.find_spec(fullname)
        finally:
            self._searching.discard(search)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, _waiting[fullname])
        return spec


_FINDER = _Finder()
