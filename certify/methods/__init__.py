"""The catalogue. Each method is a module with `problem(...)`, and `iteration(...)` if its coefficients are fixed.

A module's docstring is a summary line, what is bounded, and the source.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any, get_type_hints

from ..kernel.errors import InputError
from ..kernel.numbers import Number
from ..kernel.reals import Real
from ..numbers.convert import exact, is_infinite, is_number
from .signatures import require_names, suggestion

NAMES = (
    "robust-momentum",
    "gradient-descent",
    "gradient-descent-contraction",
    "silver-steps",
    "heavy-ball",
    "fast-gradient",
    "optimized-gradient",
    "triple-momentum",
    "item",
    "proximal-point",
    "proximal-gradient",
    "fista",
    "douglas-rachford",
    "halpern",
    "subgradient",
)
MOST_STEPS = 1000


def module(name: str) -> ModuleType:
    if name not in NAMES:
        raise InputError(
            f"there is no method {name[:60]!r}{suggestion(name, NAMES)}: "
            "give one that `certify list` shows, script.py, script.py:function or module:function"
        )
    return import_module(f"{__name__}.{name.replace('-', '_')}")


class Builder:
    """A method's `problem` or `iteration`, which checks its arguments against the types of its parameters."""

    def __init__(self, name: str, part: str = "problem") -> None:
        if not hasattr(module(name), part):
            having = ", ".join(other for other in NAMES if hasattr(module(other), part))
            raise InputError(f"{name} has no step with fixed coefficients: choose one of {having}")
        self.name = name
        self.function: Callable[..., Any] = getattr(module(name), part)
        self.parameters = inspect.signature(self.function).parameters
        self.types = get_type_hints(self.function)
        self.defaults = {key: p.default for key, p in self.parameters.items() if p.default is not p.empty}

    def __reduce__(self) -> tuple[Any, ...]:
        return Builder, (self.name, self.function.__name__)

    def takes_list(self, key: str) -> bool:
        return self.types.get(key) in (list[Number], list[Number] | None)

    def __call__(self, values: Mapping[str, Any]) -> Any:
        require_names(self.name, values, self.parameters)
        return self.function(**{key: self._argument(key, value) for key, value in values.items()})

    def _argument(self, key: str, value: Any) -> Any:
        if value is None and key in self.defaults:
            return self.defaults[key]
        if self.takes_list(key):
            if not (isinstance(value, list) and 1 <= len(value) <= MOST_STEPS):
                raise InputError(f"{key} must be a list of 1 to {MOST_STEPS} numbers, such as [1, 3/2]")
            return [_number(f"each of {key}", item) for item in value]
        number = _number(key, value)
        if self.types[key] not in (int, int | None):
            return number
        if isinstance(number, Real) or number.q != 1 or not 1 <= number <= MOST_STEPS:
            raise InputError(f"{key} must be a whole number from 1 to {MOST_STEPS}")
        return int(number.p)


def _number(key: str, value: Any) -> Any:
    if isinstance(value, bool) or not is_number(value) or is_infinite(value):
        found = "a list" if isinstance(value, list) else f"{value!r:.40}"
        raise InputError(f"{key} must be a finite number, not {found}")
    return exact(value)
