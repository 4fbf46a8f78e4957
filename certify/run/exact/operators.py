"""Python's arithmetic operators, exact on numbers and on arrays of them, and unchanged on everything else."""

from __future__ import annotations

import functools
import numbers
import operator
import re
import sys
from typing import Any

from ...numbers.convert import exact, to_sympy
from ...numbers.floats import (
    ARITHMETIC,
    Exact,
    Operation,
    Rounded,
    SymbolicFloat,
    SymbolicText,
    arithmetic,
    is_numpy,
    is_scalar,
)

# These libraries compute in floating point, and do not take arrays of objects.
NUMERICAL = ("cvxpy", "matplotlib", "mpl_toolkits", "pandas", "plotly", "scipy", "seaborn", "sklearn")
_USUAL = {int, Exact, Rounded}  # for these, the slower tests of `binary` are skipped


@functools.cache
def arrays() -> Any:
    """That module loads NumPy, so it waits for the first array. An import at each operation would be slow."""
    from . import arrays

    return arrays


def is_array(value: Any) -> bool:
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)


def library_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def leaves_the_integers(operation: Operation, a: Any, b: Any) -> bool:
    """Whether Python would answer with a float."""
    if isinstance(a, numbers.Integral) and isinstance(b, numbers.Integral):
        return operation is operator.truediv or (operation is operator.pow and b < 0)
    fractions = isinstance(a, numbers.Rational) and isinstance(b, numbers.Rational)
    return not fractions or (operation is operator.pow and b.denominator != 1)


def _is_operand(value: Any) -> bool:
    """Whether an array combines with it entry by entry. Other objects have their own say."""
    is_plain = is_scalar(value) or is_array(value) or isinstance(value, (list, tuple, range, complex))
    return is_plain or library_of(type(value)) in ("numpy", "sympy")


def _formatted(template: str, values: Any) -> str:
    """`template % values`, where a symbolic number prints under any format."""
    items = values if isinstance(values, tuple) else values.values() if isinstance(values, dict) else [values]
    if not any(type(x) is SymbolicFloat for x in items):
        return template % values  # type: ignore[no-any-return]
    return SymbolicText(re.sub(r"(%(?:\(.*?\))?)[-+ #.0-9]*([deEfFgGi%])", _as_text, template) % values)


def _as_text(field: re.Match[str]) -> str:
    return field[0] if field[2] == "%" else f"{field[1]}s"


def binary(operation: Operation, in_place: Operation | None = None) -> Operation:
    native, exactly = in_place or operation, ARITHMETIC.get(operation)
    keeps_integers = operation not in (operator.truediv, operator.pow)

    def apply(a: Any, b: Any) -> Any:
        if keeps_integers and type(a) is int and type(b) is int:
            return native(a, b)
        if (
            exactly
            and type(a) in _USUAL
            and type(b) in _USUAL
            and (operation is not operator.pow or type(a) is not int)
        ):
            return arithmetic(operation, a, b)
        if exactly and is_scalar(a) and is_scalar(b):
            tracking = isinstance(a, float) or isinstance(b, float) or leaves_the_integers(operation, a, b)
            return arithmetic(operation, a, b) if tracking else native(a, b)
        if operation is operator.mod and isinstance(a, str):
            return _formatted(a, b)
        libraries = library_of(type(a)), library_of(type(b))
        if any(library in NUMERICAL for library in libraries):
            from .lending import in_floats

            return in_floats(native)(a, b)
        if exactly and (is_scalar(a) or is_scalar(b)):
            number, other = (a, b) if is_scalar(a) else (b, a)
            if type(number) is not bool and library_of(type(other)) == "numpy" and type(other).__name__ == "bool":
                return apply(*(x.astype(int) if x is other else x for x in (a, b)))
            is_float64 = isinstance(number, float) and is_numpy(number)
            if is_float64 and isinstance(other, (list, tuple, range)) and operation is not operator.mul:
                return arrays().combine(operation, a, b)
        if (is_array(a) or is_array(b)) and _is_operand(a) and _is_operand(b):
            return arrays().combine(operation, a, b, in_place)
        if "sympy" in libraries and not isinstance(a, str):
            a, b = (to_sympy(exact(x)) if type(x) is Exact else x for x in (a, b))
        return native(a, b)

    return apply


NAMES = ("add", "sub", "mul", "truediv", "pow", "floordiv", "mod", "matmul")
OPERATORS = {name: binary(getattr(operator, name)) for name in NAMES}
OPERATORS |= {f"i{name}": binary(getattr(operator, name), getattr(operator, f"i{name}")) for name in NAMES}


class _Current:
    """The left side of an augmented assignment."""

    def __init__(self, value: Any) -> None:
        self.value = value


for _name in NAMES:
    setattr(_Current, f"__i{_name}__", lambda self, other, apply=OPERATORS[f"i{_name}"]: apply(self.value, other))


class Updating:
    """`Updating(a)[k] /= b` is an exact `a[k] /= b` that evaluates a and k once. Likewise for attributes."""

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> _Current:
        return _Current(getattr(object.__getattribute__(self, "owner"), name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "owner"), name, value)

    def __getitem__(self, key: Any) -> _Current:
        return _Current(object.__getattribute__(self, "owner")[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        object.__getattribute__(self, "owner")[key] = value
