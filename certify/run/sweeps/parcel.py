"""Carries a target and its parameters to another process, as they are in the caller's memory.

A worker cannot import a function of a notebook or of `__main__`. Nor may it import the user's modules: the caller
may have set its variables, or edited its file, since it was loaded. So all of the user's code travels by value, with
the variables that it can reach and with its source, which exact arithmetic needs. Installed code travels by name.
cloudpickle does most of this, but it parts a function from its module and from the closures that share its variables.
"""

from __future__ import annotations

import dis
import functools
import io
import linecache
import os
import pickle
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from ...kernel.errors import InputError
from ...kernel.parser import parse
from ...kernel.reals import Real
from ...numbers.floats import Exact, Rounded
from ...numbers.text import exact_text
from ..loader import is_library
from . import digests

_CACHED = type(functools.cache(len))
_LOCKS = {type(make()): make for make in (threading.Lock, threading.RLock)}
_SEEDS_ITSELF = {"seed", "default_rng", "RandomState", "Random"}
_UNPICKLABLE = (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError)  # each type has its own way
_LOOKS_UP_ANY_NAME = {"globals", "eval", "exec", "modules", "__main__"}
_OF_THE_INTERPRETER = {"__builtins__", "__loader__", "__spec__", "__cached__", "__warningregistry__"}
_OF_EVERY_CLASS = {"__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl"}


class Parcel:
    """`digest` is the same for the same code and data, also in a later process."""

    def __init__(self, content: Any) -> None:
        self.content, self.fault, packer = content, "", _Packer()
        try:
            self.packed, self.digest = packer.pack(content), digests.short_hash(_Fingerprinter().pack(content))
        except _UNPICKLABLE as error:
            self.fault, self.digest = str(error), os.urandom(8).hex()  # nothing will show that it is still the same
        self.lines, self.left_out, self.libraries = packer.lines, packer.left_out, packer.libraries
        main = getattr(sys.modules.get("__main__"), "__file__", "")
        self.main_file = os.path.abspath(main) if main in self.lines else ""
        # `import a.b` leaves only `a` among a function's variables.
        self.imports = [name for name in list(sys.modules) if packer.may_use(name)]

    def require_portable(self) -> None:
        if self.fault:
            raise InputError(
                f"the target cannot be sent to worker processes ({self.fault}): make that object inside the function, "
                "or stay in this process with executor=ThreadPoolExecutor(1)"
            )

    def __getstate__(self) -> dict[str, Any]:
        self.require_portable()
        return {name: value for name, value in vars(self).items() if name != "content"}

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """The content: in a worker a new copy each time. The user's modules that load meanwhile are forgotten."""
        before = dict(sys.modules)
        try:
            yield self.content if hasattr(self, "content") else self._unpacked()
        finally:
            for name, module in list(sys.modules.items()):
                if module is not before.get(name) and _is_users(module):
                    del sys.modules[name]
            sys.modules.update(before)

    def _unpacked(self) -> Any:
        linecache.cache.update({name: (0, None, lines, name) for name, lines in self.lines.items()})
        try:
            for name in self.imports:
                import_module(name)
            unpickler = pickle.Unpickler(io.BytesIO(self.packed))
            content = unpickler.load()
        except (ImportError, AttributeError) as error:
            raise InputError(f"a worker cannot import what the target uses ({error}): install it there") from error
        if state := unpickler.load():
            random.setstate(state)
        if state := unpickler.load():
            import_module("numpy.random").set_state(state)
        return content


def _is_users(module: Any) -> bool:
    if not isinstance(module, ModuleType) or (name := vars(module).get("__name__", "")).partition(".")[0] == "PEPit":
        return False
    if file := vars(module).get("__file__"):
        return name == "__main__" or (file.endswith(".py") and not is_library(file))
    return name == "__main__" or not all(map(is_library, vars(module).get("__path__", ())))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for instruction in dis.get_instructions(code):
        yield from _instructions(instruction.argval) if isinstance(instruction.argval, CodeType) else [instruction]


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file)
        self.lines: dict[str, list[str]] = {}
        self.libraries: set[str] = set()
        self.words: set[str] = set()
        self.left_out: set[str] = set()
        self.undo = ExitStack()

    def pack(self, content: Any) -> bytes:
        with self.undo:
            self.dump(content)
        draws = "random" in self.words and not self.words & _SEEDS_ITSELF  # so the caller's seed is part of the model
        self.dump(random.getstate() if draws and "random" in self.libraries else None)
        self.dump(import_module("numpy.random").get_state() if draws and "numpy" in self.libraries else None)
        return self.file.getvalue()

    def may_use(self, module: str) -> bool:
        top, *rest = module.split(".")
        return top in self.libraries and bool(rest) and self.words.issuperset(rest)

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is Exact:
            slots = {"is_numpy": value.is_numpy, "in_floats": value.in_floats}
            return Exact, (value.number, value.is_from_rounded), (None, slots)
        if kind is Rounded:
            return Rounded, (float(value), value.recipe, value.size), (None, {"is_numpy": value.is_numpy})
        if kind is Real:
            return parse, (exact_text(value),)
        if kind in _LOCKS:
            return _LOCKS[kind], ()
        if kind is CodeType:  # cloudpickle drops the file's name, by which the source is found
            return _new_code, (*self.dispatch_table[CodeType](value), value.co_filename)
        if kind is CellType:
            with suppress(ValueError):  # it is empty
                return CellType, (), (None, {"cell_contents": value.cell_contents})
        if kind is ModuleType and _is_users(value):
            return self._module(value)
        if kind is ModuleType:
            self.libraries.add(value.__name__.partition(".")[0])
        if kind is FunctionType and (reduced := self._function(value)):
            return reduced
        if kind in (FunctionType, _CACHED) or isinstance(value, type):
            home = sys.modules.get(value.__module__)
            if not _is_users(home):
                self.libraries.add(str(value.__module__).partition(".")[0])
            elif kind is _CACHED:
                return _cached, (value.__wrapped__, value.cache_parameters())
            elif value.__module__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(home)
                self.undo.callback(cloudpickle.unregister_pickle_by_value, home)
        return super().reducer_override(value)

    def _module(self, module: ModuleType) -> Any:
        """All of a module, but of `__main__` only what its functions bring: the rest is the caller's other work."""
        name = module.__name__
        parent = sys.modules.get(name.rpartition(".")[0])
        variables = {"__package__": module.__package__} if name == "__main__" else self._all_variables(vars(module))
        return _new_module, (name, sys.modules.get(name) is module, parent), variables

    def _all_variables(self, namespace: dict[str, Any]) -> dict[str, Any]:
        """Without open files, connections and the like, which most targets do not touch."""
        found = {}
        for name in sorted(namespace.keys() - _OF_THE_INTERPRETER):
            try:
                if type(namespace[name]) not in _LOCKS:
                    cloudpickle.dumps(namespace[name])
                found[name] = namespace[name]
            except _UNPICKLABLE:
                self.left_out.add(name)
        return found

    def _function(self, function: FunctionType) -> Any:
        code, namespace = function.__code__, function.__globals__
        home = sys.modules.get(namespace.get("__name__", ""))
        if home and not _is_users(home):
            return None
        if lines := linecache.getlines(code.co_filename, namespace):
            self.lines[code.co_filename] = lines
        if home is None or vars(home) is not namespace:
            return None
        texts = [(step.opname, step.argval) for step in _instructions(code) if isinstance(step.argval, str)]
        self.words |= (words := {text for _, text in texts})
        if home.__name__ != "__main__":
            variables = {}  # they come with the module
        elif words & _LOOKS_UP_ANY_NAME:
            variables = self._all_variables(namespace)
        else:
            read = [text for action, text in texts if action in ("LOAD_GLOBAL", "LOAD_NAME")]
            variables = {name: namespace[name] for name in read if name in namespace}
        named = {text.partition(".")[0] for action, text in texts if action in ("IMPORT_NAME", "LOAD_CONST")}
        imported = [sys.modules[name] for name in sorted(named) if _is_users(sys.modules.get(name))]
        attributes = (*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__", "__dict__")
        state = {name: getattr(function, name) for name in attributes}, variables, imported
        return _new_function, (code, home, function.__closure__), state, None, None, _fill_function


class _Fingerprinter(_Packer):
    """Leaves out what differs between two runs of one program: places in files, the order of sets, shared strings."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:
            return value.encode(errors="surrogatepass")
        if type(value) is CodeType:
            steps = [[step.opname, step.argval] for step in dis.get_instructions(value)]
            counts = [value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags]
            return [steps, counts, list(value.co_varnames), value.co_exceptiontable.hex()]
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        return ["tuple", *value] if type(value) is tuple and all(type(x) in (str, int, float) for x in value) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and _is_users(sys.modules.get(value.__module__)):  # cloudpickle adds a random mark
            members = {name: member for name, member in vars(value).items() if name not in _OF_EVERY_CLASS}
            return list, (), [value.__qualname__, value.__bases__, members]
        return super().reducer_override(value)


def _new_module(name: str, is_imported: bool, parent: ModuleType | None) -> ModuleType:
    """`parent` is here so that the module's package travels too."""
    module = ModuleType(name)
    if is_imported:
        sys.modules[name] = module
    return module


def _new_code(make: Any, arguments: Any, filename: str) -> Any:
    return make(*arguments).replace(co_filename=filename)


def _new_function(code: CodeType, home: ModuleType, closure: Any) -> FunctionType:
    return FunctionType(code, vars(home), closure=closure)


def _fill_function(function: FunctionType, state: Any) -> None:
    attributes, variables, _imported = state
    function.__globals__.update(variables)
    for name, value in attributes.items():
        setattr(function, name, value)


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)
