"""The session in which users' code runs.

It has a private table of modules: the user's and PEPit's, loaded from rewritten source. Others are imported as usual.
"""

from __future__ import annotations

import ast
import builtins
import functools
import hashlib
import linecache
import os
import re
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from ..kernel.errors import CertifyError, InputError
from ..kernel.syntax import python_tree
from . import overrides, sources
from .exact.rewrite import compiled
from .locks import ModuleLocks

_HOOK = "__session__"
MISSING_MODULE = "certify.missing_module"  # an audit event, with its name and the folders that were searched
_CLUSTERS = {"distributed", "ipyparallel", "mpi4py", "ray"}
_OUR_ERRORS = re.compile("CertifyError|InputError|Rejected")
_PEPIT_FAILS_TOO = "only after its problem is solved"
_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])


@functools.lru_cache(maxsize=512)
def code_of(source: bytes, filename: str) -> CodeType:
    text = sources.text_of(source, filename)
    return compiled(python_tree(text, filename), text, filename)


def _users_code(source: bytes, filename: str, given: overrides.Overrides | None) -> CodeType:
    """As `code_of`, and it tells the session of each exception that it catches and of reaching its main part."""
    tree = python_tree(text := sources.text_of(source, filename), filename)
    if given:
        given.install(tree)
    for node in ast.walk(tree):
        # Code that names one of our errors expects it.
        if isinstance(node, ast.ExceptHandler) and not _OUR_ERRORS.search(ast.unparse(node.type or ast.Pass())):
            node.body.insert(0, sources.inserted(f"{_HOOK}.caught()", node.body[0]))
        elif isinstance(node, ast.If) and "__name__" in overrides.names_in(node.test, ast.Load):
            node.body.insert(0, sources.inserted(f"{_HOOK}.background.at_main_part()", node))
    return compiled(tree, text, filename)


_module_code = functools.lru_cache(maxsize=64)(_users_code)


@functools.cache
def is_library(filename: str) -> bool:
    path = Path(filename).resolve()
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(installed) or filename.startswith("<frozen") or any(map(path.is_relative_to, _NOT_THE_USERS))


def _is_pepits(module: str) -> bool:
    return module.partition(".")[0] == "PEPit"


class Loader:
    """Imports for the code that it has loaded, whose `__import__` is its own."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.namespaces: list[ModuleType] = []  # the user's modules, and the script
        self.sources: dict[str, str] = {}  # the SHA-256 of each of the user's files, as it was run
        self.builtins: dict[str, Any] = vars(builtins) | {"__import__": self.import_, _HOOK: self}
        # PEPit's modules are made by code that needs this one, so `watch.install` brings the function that does it.
        self.fill_pepit: Callable[[ModuleType, ModuleSpec], None] | None = None
        self.cleanup = ExitStack()
        self._adopted: set[str] = set()  # packages that are the user's, even if they are installed
        self._locks = ModuleLocks()
        self._finished: set[str] = set()  # PEPit's modules that have run to their end, and so need no lock

    def adopt(self, module: str) -> None:
        self._adopted |= {module.partition(".")[0]} - {"certify", "PEPit"}

    def is_users(self, module: str | None, filename: str) -> bool:
        """Whether code is to run exactly. Its file is then one of the sources."""
        if filename in self.sources:
            return True
        found = str(module).partition(".")[0] in self._adopted or not is_library(filename)
        if found and os.path.isfile(filename):
            self.note_source(filename, Path(filename).read_bytes())
        return found

    def note_source(self, filename: str, data: bytes) -> None:
        self.sources[os.path.abspath(filename)] = hashlib.sha256(data).hexdigest()

    def _run_users(
        self, module: ModuleType, data: bytes, filename: str, given: overrides.Overrides | None = None
    ) -> None:
        self.note_source(filename, data)
        linecache.checkcache(filename)
        self.namespaces.append(module)
        # Pickle and dataclasses look a module up in sys.modules. A library of the same name stays there.
        name, other = module.__name__, sys.modules.get(module.__name__)
        if other is None or name == "__main__" or name in self.modules:
            sys.modules[name] = module
            self.cleanup.callback(lambda: sys.modules.update({name: other}) if other else sys.modules.pop(name, None))
        self.execute(module, (_users_code if given else _module_code)(data, filename, given))

    def import_(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] | None = (), level: int = 0
    ) -> Any:
        name = resolve_name("." * level + name, globals.get("__package__")) if level else name
        top = name.partition(".")[0]
        if not self.is_private(top):
            self._before_library(name)
            return builtins.__import__(name, globals, locals, fromlist or ())
        module = self.load(name)
        wanted = getattr(module, "__all__", ()) if "*" in (fromlist or ()) else fromlist or ()
        for item in wanted:
            if not hasattr(module, item) and self.find(f"{name}.{item}"):
                self.load(f"{name}.{item}")
        return module if fromlist else self.modules[top]

    def _before_library(self, name: str) -> None:
        """The code is about to import this installed module."""

    def is_private(self, top: str) -> bool:
        if top in self.modules or top == "PEPit":
            return True
        if top in ("certify", "__main__") or (top in sys.stdlib_module_names and top in sys.modules):
            return False
        if (spec := self.find(top)) is None:
            sys.audit(MISSING_MODULE, top, sys.path)
        if spec is None or (spec.origin and not spec.origin.endswith(".py")):
            return False
        return self.is_users(top, spec.origin or next(iter(spec.submodule_search_locations or ()), ""))

    def find(self, name: str) -> ModuleSpec | None:
        parent = name.rpartition(".")[0]
        if not parent:
            return PathFinder.find_spec(name) or (None if name in sys.modules else find_spec(name))
        # Under its full name, a namespace package would look for its parent in sys.modules.
        folders = getattr(self._package(parent), "__path__", [])
        spec = PathFinder.find_spec(name.rpartition(".")[2], folders)
        if spec is None:
            sys.audit(MISSING_MODULE, name.rpartition(".")[2], folders)
        elif spec.submodule_search_locations is not None:
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec

    def _package(self, name: str) -> ModuleType:
        """As in Python, a user's package need not be finished before its modules load: it may be waiting for that."""
        return self.modules[name] if name in self.modules and not _is_pepits(name) else self.load(name)

    def load(self, name: str) -> ModuleType:
        if name in self._finished:
            return self.modules[name]
        if parent := name.rpartition(".")[0]:
            self._package(parent)
        with self._locks.holding(name):
            return self.modules.get(name) or self._load_new(name)

    def _load_new(self, name: str) -> ModuleType:
        parent, _, child = name.rpartition(".")
        spec = self.find(name)
        if spec is None and name == "PEPit":
            raise InputError("this code needs PEPit: run `pip install 'pep-certify[pepit]'`")
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if (spec.origin and not spec.origin.endswith(".py")) or (_is_pepits(name) and not self.fill_pepit):
            return builtins.__import__(name, fromlist=["*"])
        spec.name = name
        module = self.modules[name] = module_from_spec(spec)
        try:
            if self.fill_pepit and _is_pepits(name):
                self.fill_pepit(module, spec)
            elif spec.origin:
                self._run_users(module, Path(spec.origin).read_bytes(), spec.origin)
        except BaseException:
            del self.modules[name]
            raise
        if parent in self.modules:
            vars(self.modules[parent]).setdefault(child, module)
        if _is_pepits(name) and (not parent or parent in self._finished):
            self._finished.add(name)
        return module

    def execute(self, module: ModuleType, code: CodeType) -> None:
        vars(module)["__builtins__"] = self.builtins
        exec(code, vars(module))


@dataclass
class Background:
    """What `watch` and `processes` know of the code's threads and processes."""

    unfinished: list[Callable[[], object]] = field(default_factory=list)  # each waits for a thread or a task
    exit_functions: list[Callable[[], object]] = field(default_factory=list)
    may_spawn: bool = False
    before_main: dict[tuple[object, str], object] | None = None  # the variables that a spawned process would have
    at_main_part: Callable[[], None] = lambda: None


class Session(Loader):
    """One run of the user's code, or a notebook: what it has loaded, and what has happened in it."""

    def __init__(self) -> None:
        super().__init__()
        self.overrides: overrides.Overrides | None = None
        self.unused: set[str] = set()  # the parameters that the code has not been given yet
        self.function: Callable[..., Any] | None = None  # the target, if it is one
        self.doubts: Sequence[Callable[[], str | None]] = ()  # see `notes`
        self.failures: list[BaseException] = []  # which the code may have caught, and which count all the same
        self.background = Background()
        self.array_work = 0
        self.lock, self.is_over = threading.RLock(), False  # see `turn`
        self._in_thread, self._problem = threading.local(), None

    @property
    def problem(self) -> Any:
        """As in PEPit, a new function belongs to the latest problem: this thread's, if it has made one."""
        return getattr(self._in_thread, "problem", self._problem)

    @problem.setter
    def problem(self, problem: Any) -> None:
        self._in_thread.problem = self._problem = problem

    def notes(self) -> list[str]:
        """On the given values that may not be in the problem that is being solved."""
        return [note for doubt in self.doubts if (note := doubt())]

    def refuse(self, reason: str) -> NoReturn:
        self.failures.append(error := InputError(reason))
        raise error

    def caught(self) -> None:
        """Under PEPit the code would not have met our refusal, so what it does instead is not what was meant."""
        if isinstance(error := sys.exception(), CertifyError) and _PEPIT_FAILS_TOO not in str(error):
            self.failures.append(error)

    def run_file(self, filename: str, data: bytes, argv: Sequence[str], given: Mapping[str, Any] | None) -> ModuleType:
        """As a program with the given values of its variables, or with None as a module."""
        sys.argv, sys.path = [*argv], [os.path.dirname(filename), *sys.path]
        if filename.endswith(".ipynb"):  # as in Jupyter
            os.chdir(os.path.dirname(filename))
            self.builtins["display"] = lambda *objects, **options: print(*objects, sep="\n")
            self.builtins["get_ipython"] = lambda: sources.Shell(self.refuse)
        module = ModuleType(Path(filename).stem if given is None else "__main__")
        module.__file__ = filename
        if given:
            self.overrides = self.builtins[overrides.HOOK] = overrides.Overrides(given, filename, vars(module))
            self.unused = self.overrides.pending
        self._run_users(module, data, filename, self.overrides)
        return module

    def _run_users(
        self, module: ModuleType, data: bytes, filename: str, given: overrides.Overrides | None = None
    ) -> None:
        if self.overrides and not given and os.path.realpath(filename) == self.overrides.filename:
            name = module.__name__
            raise InputError(f"the script is imported as {name}, and that copy would not have the given values")
        super()._run_users(module, data, filename, given)

    def _before_library(self, name: str) -> None:
        parts = name.split(".")
        for cluster in _CLUSTERS.intersection(parts[:2]):
            self.refuse(f"{cluster} would solve where certify cannot see: use concurrent.futures, or certify sweep")
        self.background.may_spawn |= parts[0] in ("multiprocessing", "concurrent")


_session: ContextVar[Session] = ContextVar("session")
_outside_runs = functools.cache(Session)
_PROCESS = threading.RLock()


def session() -> Session:
    return _session.get(None) or _outside_runs()


def turn() -> AbstractContextManager[Any]:
    """Users' code shares `sys.path`, the working folder, NumPy's seed and more, so threads run it in turns.

    The threads of a run that has the turn take turns among themselves, and so never wait for that run.
    """
    running = _session.get(None)
    return running.lock if running and not running.is_over else _PROCESS


@contextmanager
def new_session() -> Iterator[Session]:
    """For one run. What programs commonly change in their process is put back afterwards."""
    with turn(), chdir(os.getcwd()), (started := Session()).cleanup:
        before = sys.argv, sys.path, sys.stdout, sys.stderr
        sys.argv, sys.path = [*sys.argv], [*sys.path]
        token = _session.set(started)
        try:
            yield started
        finally:
            _session.reset(token)
            started.is_over = True
            sys.argv, sys.path, sys.stdout, sys.stderr = before
