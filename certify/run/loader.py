"""A private table of modules: the user's and PEPit's, loaded from rewritten source. Others are imported as usual."""

from __future__ import annotations

import ast
import builtins
import functools
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, find_spec, module_from_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..kernel.errors import InputError
from .exact.rewrite import compiled

_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])


@functools.lru_cache(maxsize=512)
def code_of(source: bytes, filename: str) -> CodeType:
    return compiled(ast.parse(source, filename), decode_source(source), filename)


@functools.cache
def _is_library(filename: str) -> bool:
    path = Path(filename).resolve()
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(installed) or filename.startswith("<frozen") or any(map(path.is_relative_to, _NOT_THE_USERS))


class Session:
    """All that one run, or a notebook, has loaded."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.packages: set[str] = set()  # the user's, even if they are installed
        self.scripts: set[str] = set()
        self.twins: dict[Any, Any] = {}
        self.stock: dict[type, dict[str, Any]] = {}  # PEPit's classes, with their attributes as loaded
        self.array_work = 0
        self.problem: Any = None  # as in PEPit, a new function belongs to the latest problem
        self.builtins = vars(builtins) | {"__import__": self._import}

    def is_users(self, module: str | None, filename: str) -> bool:
        return str(module).partition(".")[0] in self.packages or filename in self.scripts or not _is_library(filename)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] | None = (), level: int = 0
    ) -> Any:
        name = resolve_name("." * level + name, globals.get("__package__")) if level else name
        top = name.partition(".")[0]
        if not self._is_private(top):
            return builtins.__import__(name, globals, locals, fromlist or ())
        module = self.load(name)
        wanted = getattr(module, "__all__", ()) if "*" in (fromlist or ()) else fromlist or ()
        for item in wanted:
            if not hasattr(module, item) and self.find(f"{name}.{item}"):
                self.load(f"{name}.{item}")
        return module if fromlist else self.modules[top]

    def _is_private(self, top: str) -> bool:
        if top in self.modules or top == "PEPit":
            return True
        if top in ("certify", "__main__") or (top in sys.stdlib_module_names and top in sys.modules):
            return False
        spec = self.find(top)
        if spec is None or (spec.origin and not spec.origin.endswith(".py")):
            return False
        return self.is_users(top, spec.origin or next(iter(spec.submodule_search_locations or ()), ""))

    def find(self, name: str) -> ModuleSpec | None:
        parent = name.rpartition(".")[0]
        if not parent:
            return PathFinder.find_spec(name) or (None if name in sys.modules else find_spec(name))
        # Under its full name, a namespace package would look for its parent in sys.modules.
        spec = PathFinder.find_spec(name.rpartition(".")[2], getattr(self.load(parent), "__path__", []))
        if spec and spec.submodule_search_locations is not None:
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec

    def load(self, name: str) -> ModuleType:
        if name in self.modules:
            return self.modules[name]
        parent, _, child = name.rpartition(".")
        spec = self.find(name)
        if name in self.modules:  # its package has just imported it
            return self.modules[name]
        if spec is None and name == "PEPit":
            raise InputError("this code needs PEPit: run `pip install 'pep-certify[pepit]'`")
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if spec.origin and not spec.origin.endswith(".py"):
            return builtins.__import__(name, fromlist=["*"])
        spec.name = name
        module = self.modules[name] = module_from_spec(spec)
        try:
            if name.partition(".")[0] == "PEPit":
                from .pepit.modules import fill

                fill(self, module, spec)
            elif spec.origin:
                self.execute(module, code_of(Path(spec.origin).read_bytes(), spec.origin))
        except BaseException:
            del self.modules[name]
            raise
        if parent and child not in vars(self.modules[parent]):
            setattr(self.modules[parent], child, module)
        return module

    def execute(self, module: ModuleType, code: CodeType) -> None:
        vars(module)["__builtins__"] = self.builtins
        # Dataclasses look their module up in sys.modules while they are being defined.
        lend = module.__name__ not in sys.modules and not module.__name__.startswith("PEPit")
        if lend:
            sys.modules[module.__name__] = module
        try:
            exec(code, vars(module))
        finally:
            if lend:
                sys.modules.pop(module.__name__, None)


_session: ContextVar[Session] = ContextVar("session")
_outside_runs = functools.cache(Session)


def session() -> Session:
    return _session.get(None) or _outside_runs()


@contextmanager
def new_session() -> Iterator[Session]:
    token = _session.set(Session())
    try:
        yield session()
    finally:
        _session.reset(token)
