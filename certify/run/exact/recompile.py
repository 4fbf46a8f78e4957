"""Exact copies of functions and classes that Python has already compiled, as for `certify.prove(function)`.

A copy is compiled again from the rewritten source, and shares the original's variables.
"""

from __future__ import annotations

import dis
import functools
import linecache
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from ...kernel.syntax import python_tree
from ..loader import Session, session
from . import runtime
from .operators import library_of
from .rewrite import HOOK, compiled

_copies: dict[Session, dict[Any, Any]] = {}


def _copies_of_this_run() -> dict[Any, Any]:
    if (run := session()) not in _copies:
        run.cleanup.callback(_copies.pop, run, None)
    return _copies.setdefault(run, {})


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@functools.lru_cache(maxsize=64)
def _codes(source: str, filename: str) -> list[tuple[CodeType, CodeType]]:
    """Each piece of code in the source, as it is and rewritten."""
    try:
        plain = compile(source, filename, "exec", dont_inherit=True)
    except SyntaxError:
        return []
    rewritten = {_place(code): code for code in _nested(compiled(python_tree(source), source, filename))}
    return [(code, rewritten[_place(code)]) for code in _nested(plain) if _place(code) in rewritten]


def _place(code: CodeType) -> Any:
    """Where the code is. Lambdas on one line differ in the column at which their last expression ends."""
    ends = [(end, column) for _, end, _, column in code.co_positions() if end and column]
    return code.co_qualname, code.co_firstlineno, max(ends, default=None) if code.co_name == "<lambda>" else None


def _content(code: CodeType) -> Any:
    constants = [repr(c) for c in code.co_consts if not isinstance(c, (CodeType, frozenset))]
    return code.co_names, code.co_varnames, constants


def _rewritten(function: FunctionType) -> CodeType | None:
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    has_assertions = any(name.startswith("@py") for name in code.co_names)  # pytest has changed those
    for plain, rewritten in _codes(source, code.co_filename):
        # The file may have been edited since it was imported.
        if _place(plain) == _place(code) and (has_assertions or _content(plain) == _content(code)):
            return rewritten
    return None


class _Seen:
    """A module for code that has no source to rewrite."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return _seen(getattr(self._module, name))


def _seen(value: Any) -> Any:
    return _Seen(value) if isinstance(value, ModuleType) else runtime.see(value)


class _SeenGlobals(dict[str, Any]):
    """The globals of code that has no source to rewrite. Each is looked up in its module when it is read."""

    def __init__(self, variables: dict[str, Any]) -> None:
        super().__init__(__builtins__=session().builtins, __name__=variables.get("__name__"))
        self.variables = variables

    def __missing__(self, name: str) -> Any:
        return _seen(self.variables[name])


def _holds_code(cell: CellType) -> bool:
    return cell != CellType() and (callable(cell.cell_contents) or isinstance(cell.cell_contents, ModuleType))


def _assigns_globals(code: CodeType) -> bool:
    return any(step.opname == "STORE_GLOBAL" for part in _nested(code) for step in dis.get_instructions(part))


def of_function(function: FunctionType, owner: CellType | None = None) -> Any:
    """`owner` holds the class that `super()` is to start from."""
    code = function.__code__
    is_exact = runtime in code.co_consts or HOOK in code.co_names
    if not owner and (is_exact or not session().is_users(function.__module__, code.co_filename)):
        return function
    if function in (known := _copies_of_this_run()) and not owner:
        return known[function]
    rewritten, variables = code if is_exact else _rewritten(function), function.__globals__
    cells = dict(zip(code.co_freevars, function.__closure__ or ())) | ({"__class__": owner} if owner else {})
    if rewritten is None:
        variables = variables if _assigns_globals(code) else _SeenGlobals(variables)
        # Only a module or a callable is exchanged. Any other variable stays shared, since either side may assign it.
        exchanged = {name: cell for name, cell in cells.items() if name != "__class__" and _holds_code(cell)}
        cells |= {name: CellType() for name in exchanged}
    new = rewritten or code
    copy = FunctionType(new, variables, None, function.__defaults__, tuple(cells[name] for name in new.co_freevars))
    copy.__kwdefaults__, copy.__dict__, copy.__module__ = function.__kwdefaults__, vars(function), function.__module__
    known[copy] = copy
    if not owner:
        known[function] = copy
    for name, cell in exchanged.items() if rewritten is None else ():
        cells[name].cell_contents = _seen(cell.cell_contents)
    return copy


def of_cached(function: Any) -> Any:
    """The copy of a function under `functools.cache`, with a cache of its own: the original's holds floats."""
    known = _copies_of_this_run()
    if function not in known:
        copy = runtime.see(function.__wrapped__)
        same = copy is function.__wrapped__
        known[function] = function if same else functools.lru_cache(**function.cache_parameters())(copy)
    return known[function]


def of_class(cls: type) -> type:
    """A class that derives from PEPit's is built again on their counterparts."""
    if not any(library_of(base) == "PEPit" for base in cls.__mro__):
        return cls
    known = _copies_of_this_run()
    if cls not in known:
        bases, owner = tuple(map(runtime.see, cls.__bases__)), CellType()

        def member(value: Any) -> Any:
            if isinstance(value, (staticmethod, classmethod)):
                return type(value)(member(value.__func__))
            return of_function(value, owner) if isinstance(value, FunctionType) else value

        if bases == cls.__bases__:
            return cls
        body = {name: member(value) for name, value in vars(cls).items() if name not in ("__dict__", "__weakref__")}
        known[cls] = owner.cell_contents = type(cls.__name__, bases, body)
    return known[cls]  # type: ignore[no-any-return]


def of_property(owner: Any, name: str) -> Any:
    """Python calls a property itself. If `owner.name` is one that has an exact copy, this gives what reads that."""
    for cls in type(owner).__mro__:
        if name in cls.__dict__:
            found = cls.__dict__[name]
            is_cached = type(found) is functools.cached_property and name not in vars(owner)
            getter = found.func if is_cached else found.fget if type(found) is property else None
            if not isinstance(getter, FunctionType) or (copy := of_function(getter)) is getter:
                return None
            return lambda: vars(owner).setdefault(name, copy(owner)) if is_cached else copy(owner)
    return None


def of_callable(value: Any) -> Any:
    """Python looks up `__init__` and `__call__` itself, so their copies have to be called by hand."""
    is_class = type(value) is type
    method = getattr(value, "__init__", None) if is_class else getattr(type(value), "__call__", None)  # noqa: B004
    if not isinstance(method, FunctionType) or (copy := of_function(method)) is method:
        return value
    if not is_class:
        return functools.partial(copy, value)

    def construct(*args: Any, **kwargs: Any) -> Any:
        instance = value.__new__(value, *args, **kwargs)
        copy(instance, *args, **kwargs)
        return instance

    return construct
