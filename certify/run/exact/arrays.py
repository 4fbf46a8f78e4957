"""Arrays of exact numbers, which are NumPy arrays of objects, and the way to and from arrays of floats."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from ...kernel.errors import InputError
from ...kernel.numbers import is_parametric
from ...numbers.floats import Exact, Operation, Tracked, is_scalar, tracked
from ..loader import session
from .operators import OPERATORS

MOST_ENTRIES = 50_000  # a larger array is for numerics or a plot, and holds floats
SMALL = 128  # entries of an array whose arithmetic is always exact
MOST_WORK = 200_000  # exact operations on the entries of larger ones, for each problem
IRRATIONAL = 20  # what a root or a function costs in those


def holds_objects(value: Any) -> bool:
    """Whether there is an exact number, a point or the like in the value, at any depth."""
    if isinstance(value, (list, tuple)):
        return any(map(holds_objects, value))
    return value.dtype == object if isinstance(value, np.ndarray) else isinstance(value, Tracked)


def each(function: Operation, *arrays: Any) -> Any:
    return np.frompyfunc(function, len(arrays), 1)(*map(boxed, arrays))


def boxed(value: Any) -> Any:
    return np.asarray(value, dtype=object)


def lifted(value: Any) -> Any:
    """The array, with exact numbers for its entries."""
    if np.size(value) > MOST_ENTRIES:
        return lowered(value)
    known: dict[Any, Any] = {}

    def lift(x: Any) -> Any:
        if isinstance(x, Tracked) or not is_scalar(x):
            return x
        return known[x] if x in known else known.setdefault(x, tracked(x))

    return boxed(each(lift, value))


def lowered(value: Any) -> Any:
    """The value with plain floats in it, for code that computes in floating point."""
    if isinstance(value, Tracked):
        if isinstance(value, Exact) and is_parametric(value.number):
            raise InputError(f"{value!r:.60} is symbolic, and this call needs a float")
        return float(value)
    if isinstance(value, np.ndarray) and value.dtype == object and all(map(is_scalar, value.flat)):
        return np.array([lowered(x) for x in value.flat], dtype=float).reshape(value.shape)
    if type(value) in (list, tuple, dict):
        old = list(value.values() if isinstance(value, dict) else value)
        new = [lowered(x) if not callable(x) else _answering_in_floats(x) for x in old]
        if any(a is not b for a, b in zip(old, new)):
            return dict(zip(value, new)) if isinstance(value, dict) else type(value)(new)
    return value


def _answering_in_floats(function: Any) -> Any:
    if not isinstance(function, (FunctionType, MethodType)):
        return function

    def answer(*args: Any, **kwargs: Any) -> Any:
        return lowered(function(*args, **kwargs))

    answer.__wrapped__ = function  # type: ignore[attr-defined]
    return answer


def in_floats(function: Operation) -> Operation:
    return lambda *args, **kwargs: function(*lowered(args), **lowered(kwargs))


def is_numerics(*values: Any) -> bool:
    """Whether the values are plain numbers and some came as an array of floats, such as a solver's."""
    arrays = [x for x in values if isinstance(x, np.ndarray)]
    if not any(x.dtype.kind in "fc" or x.size > MOST_ENTRIES for x in arrays):
        return False
    return _are_numbers(values)


def _are_numbers(values: Sequence[Any]) -> bool:
    arrays = [x for x in values if isinstance(x, np.ndarray) and x.dtype == object]
    return all(is_scalar(x) for array in arrays for x in array.flat)


def is_too_costly(operands: Sequence[Any], work: int) -> bool:
    """Whether an operation on these is numerics by its size. If not, its work is counted."""
    if all(np.size(x) <= SMALL for x in operands) or not _are_numbers([boxed(x) for x in operands]):
        return False
    if session().array_work + work > MOST_WORK:
        return True
    session().array_work += work
    return False


def work_of_product(a: Any, b: Any) -> int:
    return int(np.size(a) * np.size(b) // max(np.shape(a)[-1:] + (1,)))


def _work(operation: Operation, a: Any, b: Any) -> int:
    if operation is operator.matmul:
        return work_of_product(a, b)
    is_irrational = operation is operator.pow and not isinstance(b, int)
    return math.prod(np.broadcast_shapes(np.shape(a), np.shape(b))) * (IRRATIONAL if is_irrational else 1)


def forgiving(exactly: Operation, ufunc: Operation) -> Operation:
    """NumPy answers with inf or NaN where Python raises an error."""

    def entry(*xs: Any) -> Any:
        try:
            return exactly(*xs)
        except ArithmeticError:
            return ufunc(*map(np.float64, xs))

    return entry


def combine(operation: Operation, a: Any, b: Any, in_place: Operation | None = None) -> Any:
    """A binary operator of which one side is an array."""
    native = in_place or operation
    a, b = (boxed(x) if isinstance(x, (list, tuple)) and holds_objects(x) else x for x in (a, b))
    if operation is not operator.truediv and not any(holds_objects(x) or isinstance(x, float) for x in (a, b)):
        return native(a, b)
    if is_numerics(a, b) or is_too_costly((a, b), _work(operation, a, b)):
        result = operation(lowered(a), lowered(b))
    elif operation is operator.matmul:
        result = a @ b
    else:
        result = each(forgiving(OPERATORS[operation.__name__], operation), a, b)
    if in_place and isinstance(a, np.ndarray):
        if a.dtype.kind in "iub":
            return in_place(a, lowered(b))  # NumPy refuses to cast
        a[...] = result
        return a
    return result
