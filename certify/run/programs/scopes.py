"""What a name can stand for, and how an object of the running program becomes such a value."""

from __future__ import annotations

import ast
import functools
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from ...kernel.errors import InputError, Undecided
from ...kernel.numbers import is_zero
from ...model.algebra import null_expression, null_point
from ...numbers.convert import exact, is_infinite, is_number
from ...numbers.recognise import NotFound
from .draft import Draft
from .lists import MOST_ITEMS, Items
from .origin import PACKAGE, Frame, definition, is_readable
from .terms import ZERO, Term, Unknown, number

MOST_WORK = 100_000  # expressions and objects that are read, in all attempts together. They take a few seconds.


@dataclass(eq=False)
class Scope:
    """`existing` has the real objects that the code can see. `frame` is set if this call leads to the solve."""

    filename: str
    existing: Mapping[str, Any] = field(default_factory=dict)
    parent: Scope | None = None
    depth: int = 0
    frame: Frame | None = None
    variables: dict[str, Any] = field(default_factory=dict)
    changing: frozenset[str] = frozenset()  # whose value at the solve is not their value here
    position: tuple[int, int] = (0, 0)  # the line and column of the statement that is being read

    def is_final(self, name: str) -> bool:
        """Whether the run has kept the value that this variable has here."""
        if not self.frame or name not in self.frame.variables or name in self.changing:
            return False
        return name not in self.frame.last_assigned or self.frame.last_assigned[name] < self.position


@dataclass(frozen=True)
class Closure:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: Mapping[str, Any]
    name: str = ""


@dataclass(frozen=True)
class Library:
    """A module, function or class of a library, by its last name."""

    name: str


@dataclass(frozen=True)
class Bound:
    """A function with its first arguments, such as a method."""

    function: Any
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Instance:
    """The problem, or an object of a user's class. What the code has not set is looked up in `real`."""

    real: Any = None
    attributes: dict[str, Any] = field(default_factory=dict)


INFINITY = Library("inf")
# The format has words for these. The other steps are read from their source, like a user's own.
_WORDED_STEPS = (
    *("proximal_step", "shifted_optimization_step", "linear_optimization_step"),
    *("bregman_gradient_step", "bregman_proximal_step", "exact_linesearch_step"),
)


class Lifter:
    """Turns real objects into values, without calling any of the user's code."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.given: dict[str, tuple[Any, Term]] = {}  # the value of each parameter that has a line
        self._modules: dict[str, Scope] = {}
        self.work: Iterator[int] = count()

    def spend(self) -> None:
        if next(self.work) > MOST_WORK:
            raise NotFound("the code is too long to read")

    def module(self, filename: str, existing: Mapping[str, Any]) -> Scope:
        return self._modules.setdefault(filename, Scope(filename, existing))

    def __call__(self, value: Any, name: str = "") -> Any:
        self.spend()
        if _is_users(type(value)) and not issubclass(type(value), tuple):  # even isinstance could run its code
            return Instance(value)
        if value is None or isinstance(value, (bool, str)):
            return value
        if value is null_point or value is null_expression:
            return Term("exact", ZERO.parts, "vector" if value is null_point else "form")
        if isinstance(value, (list, tuple, range)) or (type(value).__name__ == "ndarray" and value.ndim):
            if (
                max(len(value), getattr(value, "size", 0)) > MOST_ITEMS
                or sum(len(x) for x in value if type(x) is list) > MOST_ITEMS
            ):
                return Unknown(f"{name} is too long")
            items = Items.of(self.draft, map(self, value))
            items.name, items.depth, items.is_array = name, -1 if name else items.depth, hasattr(value, "ndim")
            return items
        if type(value) is dict:
            return {key: self(x, key) for key, x in value.items() if isinstance(key, str)}
        if isinstance(value, (ModuleType, type)) or inspect.isroutine(value) or callable(value):
            return self._code(value)
        if is_number(value):
            return self._number(value, name)
        is_own = isinstance(value, SimpleNamespace) or type(value).__name__ == "Namespace"
        return Instance(value) if is_own else Unknown(f"{name or 'an object'} is made by code that is not read")

    def _number(self, value: Any, name: str) -> Any:
        try:
            if is_infinite(value):
                return INFINITY
            x = exact(value)
            if name and not (name in self.given and (self.given[name][0] is x or is_zero(self.given[name][0] - x))):
                self.given[name] = x, self.draft.parameter(name, number(x))
            return self.given[name][1] if name else number(x)
        except (InputError, Undecided) as error:
            return Unknown(str(error))

    def _code(self, value: Any) -> Any:
        if isinstance(value, functools.partial):
            keywords = {key: self(x, key) for key, x in value.keywords.items()}
            return Bound(self(value.func), tuple(map(self, value.args)), keywords)
        while "__wrapped__" in getattr(value, "__dict__", ()) and not isinstance(value, type):
            value = value.__wrapped__
        is_ours = str(getattr(value, "__module__", "")).partition(".")[0] in (PACKAGE, "PEPit")
        if is_ours and getattr(value, "__name__", "") in _WORDED_STEPS:
            return Library(value.__name__)
        if isinstance(value, FunctionType) and is_readable(value.__module__ or "", value.__code__.co_filename):
            return self._closure(value)
        if _is_users(value):
            return value if isinstance(value, type) else Instance(value)
        return Library(getattr(value, "__name__", ""))

    def _closure(self, function: FunctionType) -> Any:
        code = function.__code__
        try:
            node = definition(code, function.__globals__)
            cells = {key: cell.cell_contents for key, cell in zip(code.co_freevars, function.__closure__ or ())}
        except (Unknown, ValueError) as error:  # the second is for a cell that is empty
            return Unknown(str(error))
        given = dict(zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ())))
        defaults = {key: self(x) for key, x in (given | (function.__kwdefaults__ or {})).items()}
        scope = Scope(code.co_filename, cells, self.module(code.co_filename, function.__globals__))
        return Closure(node, scope, defaults)


def _is_users(value: Any) -> bool:
    """Whether this is a module or a class whose source is read."""
    if isinstance(value, ModuleType):
        return is_readable(value.__name__, vars(value).get("__file__") or "<frozen")
    if not isinstance(value, type):
        return False
    methods = [x.__code__ for x in vars(value).values() if isinstance(x, FunctionType)]
    is_data = "__dataclass_fields__" in vars(value) or "_fields" in vars(value)
    return any(is_readable(value.__module__, c.co_filename) and (is_data or "<" not in c.co_filename) for c in methods)
