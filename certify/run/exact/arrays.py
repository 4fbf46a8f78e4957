"""Arrays of exact numbers, which are NumPy arrays of objects, and arithmetic on their entries."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...numbers.floats import TRACKED, Exact, Operation, Tracked, as_numpy, is_scalar
from ..loader import session
from .elementary import EXACTLY, STANDARD, elementary
from .lending import in_floats, is_exact_array, lowered, settle
from .operators import OPERATORS

MOST_ENTRIES = 50_000  # a larger array is for numerics or a plot, and holds floats
SMALL = 128  # entries of an array whose arithmetic is always exact
MOST_WORK = 200_000  # exact operations on the entries of larger ones, for each problem
IRRATIONAL = 20  # what a root or a function costs in those

_ARITHMETIC: dict[Any, Operation] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: operator.pow,
    np.floor_divide: operator.floordiv,
    np.remainder: operator.mod,
}
_UFUNCS = {operation: ufunc for ufunc, operation in _ARITHMETIC.items()}
_ELEMENTARY = {getattr(np, name): name for name in EXACTLY if name != "pow"}
_ON_ENTRIES: dict[Any, Operation] = {
    **{ufunc: OPERATORS[operation.__name__] for ufunc, operation in _ARITHMETIC.items()},
    **{ufunc: elementary(name, ufunc) for ufunc, name in _ELEMENTARY.items()},
    **dict.fromkeys((np.maximum, np.fmax), STANDARD[max]),
    **dict.fromkeys((np.minimum, np.fmin), STANDARD[min]),
    np.float_power: OPERATORS["pow"],
    np.absolute: abs,
    np.negative: operator.neg,
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: OPERATORS["truediv"](1, x),
    np.sign: lambda x: Exact(int(x > 0) - int(x < 0)),
    np.floor: lambda x: Exact(math.floor(x)),
    np.ceil: lambda x: Exact(math.ceil(x)),
    np.rint: lambda x: Exact(round(x)),
}
_GIVE_FLOATS = {np.divide, np.float_power, *_ELEMENTARY}  # even for integers


def leaves(value: Any) -> list[Any]:
    """What is in nested lists and tuples."""
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in (leaves(item) if isinstance(item, (list, tuple)) else [item])]
    return [value]


def holds_objects(value: Any) -> bool:
    """Whether there is an exact number, or an array of points or the like, in the value at any depth."""
    return any(x.dtype == object if isinstance(x, np.ndarray) else isinstance(x, Tracked) for x in leaves(value))


def are_numbers(value: Any) -> bool:
    return all(x.dtype != object or is_exact_array(x) for x in leaves(value) if isinstance(x, np.ndarray))


def is_numerics(*values: Any) -> bool:
    """Whether the values are plain numbers and some have no exact form, as a solver's array has not."""

    def is_inexact(x: Any) -> bool:
        if isinstance(x, np.ndarray):
            return x.dtype.kind not in "iubO" or x.size > MOST_ENTRIES or type(x) is not np.ndarray
        return isinstance(x, (complex, np.complexfloating))

    return any(map(is_inexact, leaves(values))) and are_numbers(values)


def each(function: Operation, *arrays: Any) -> Any:
    return np.frompyfunc(function, len(arrays), 1)(*map(boxed, arrays))


def boxed(value: Any) -> Any:
    return np.asarray(value, dtype=object)


def lifted(value: Any) -> Any:
    """A new array, with exact numbers for its entries."""
    is_floats = isinstance(value, np.ndarray) and value.dtype == float
    value = value if is_floats else boxed(value)
    if value.size > MOST_ENTRIES and (is_floats or all(map(is_scalar, value.flat))):
        return value.astype(float)
    return boxed(each(_lift, value))


_tracked = functools.lru_cache(maxsize=1024, typed=True)(as_numpy)  # arrays repeat their entries


def _lift(x: Any) -> Any:
    if type(x) in TRACKED:
        return x if x.is_numpy else as_numpy(x)
    x = x.item() if isinstance(x, (np.ndarray, np.bool_)) and not x.ndim else x
    return _tracked(x) if type(x) in (int, float) else as_numpy(x) if is_scalar(x) else x


def is_nan(x: Any) -> bool:
    return type(x) in (float, np.float64) and math.isnan(x)


def lift_in_place(value: Any) -> None:
    """NumPy puts plain numbers in an array of objects, such as the zeros around a diagonal."""
    for array in leaves(value):
        is_writable = isinstance(array, np.ndarray) and array.dtype == object and array.flags.writeable
        if is_writable and not all(type(x) in TRACKED and x.is_numpy for x in array.flat):
            array[...] = lifted(array)
        if is_writable:
            settle(array)


class Entries:
    """`Entries(a)[k] = v` is `a[k] = v`, where an exact array takes v as an array of floats would."""

    def __init__(self, target: Any) -> None:
        vars(self)["target"] = target

    def __getattr__(self, name: str) -> Any:
        return getattr(self.target, name)

    def __setattr__(self, name: str, value: Any) -> None:
        """For `flat` and `real`."""
        setattr(self.target, name, lifted(value) if is_exact_array(self.target) else value)
        settle(self.target)

    def __getitem__(self, key: Any) -> Any:
        return self.target[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        is_flat = isinstance(self.target, np.flatiter)
        array = self.target.base if is_flat else self.target
        if isinstance(array, np.ndarray) and array.size and is_exact_array(array[(slice(1),) * array.ndim + (...,)]):
            value = _as_entries(value, self.target, key)
        self.target[key] = value
        settle(array)


def _as_entries(value: Any, target: Any, key: Any) -> Any:
    if is_scalar(value):
        return as_numpy(value)
    entries = lifted(value)
    if not all(map(is_scalar, entries.flat)):
        if not (all(x is None or isinstance(x, str) for x in entries.flat) and is_exact_array(np.asarray(target))):
            return value  # the array may hold points or expressions beside its numbers
        entries = lifted(np.array(value, dtype=float))
    if entries.ndim and not isinstance(target[key], np.ndarray):
        np.empty(1)[0] = np.zeros(entries.shape)  # a sequence is no entry: NumPy says so, or takes its only number
    return entries.item() if not isinstance(target[key], np.ndarray) else entries


def is_too_costly(operands: Sequence[Any], work: int) -> bool:
    """Whether an operation on these is numerics by its size. If not, its work is counted."""
    if all(np.size(x) <= SMALL for x in operands) or not are_numbers(operands):
        return False
    if session().array_work + work > MOST_WORK:
        return True
    session().array_work += work
    return False


def work_of_product(a: Any, b: Any) -> int:
    return int(np.size(a) * np.size(b) // max(np.shape(a)[-1:] + (1,)))


@functools.cache
def _on_objects(ufunc: Any, takes_numbers: bool) -> Any:
    """The exact version of a ufunc, as a ufunc. So NumPy itself sees to `out`, `where`, `reduce`, `at` and the rest."""
    exactly = _ON_ENTRIES[ufunc]

    def entry(*xs: Any) -> Any:
        if not (are_exact := type(xs[0]) is type(xs[-1]) is Exact and xs[0].is_numpy):
            xs = tuple(map(_lift, xs))
        if are_exact or not any(map(is_nan, xs)):
            try:
                return as_numpy(exactly(*xs))
            except ArithmeticError:
                pass  # such as the floor of an infinity, which NumPy has
        return as_numpy(ufunc(*map(float, xs)))

    is_commutative = ufunc.identity is not None or ufunc in (np.maximum, np.minimum, np.fmax, np.fmin)
    identity = {"identity": None if ufunc.identity is None else as_numpy(ufunc.identity)} if is_commutative else {}
    return np.frompyfunc(entry if takes_numbers else exactly, ufunc.nin, 1, **identity)


def apply_ufunc(ufunc: Any, method: str, *args: Any, **options: Any) -> Any:
    """A call of a ufunc, or of one of its methods, such as `reduce`."""
    places = {"__call__": range(ufunc.nin), "outer": (0, 1), "at": (0, 2)}.get(method, (0,))
    operands = [x for k, x in enumerate(args) if k in places]
    written = {"__call__": args[ufunc.nin :], "at": args[:1]}.get(method, args[2:])
    outputs = [x for x in leaves([written, options.get("out")]) if x is not None]
    exact_options = {"out", "axis", "keepdims", "where" if outputs and method == "__call__" else "out"}
    can_be_exact = options.keys() <= exact_options and all(map(holds_objects, outputs))
    if not (can_be_exact and _is_exact(ufunc, operands, method)):
        return in_floats(getattr(ufunc, method))(*args, **options)
    # Points, fractions and Python's long integers stay what they are.
    args = tuple(boxed(x) if k in places else x for k, x in enumerate(args))
    takes_numbers = are_numbers(operands) and all(
        is_scalar(x) or isinstance(x, (np.ndarray, np.bool_, range)) for x in leaves(operands)
    )
    result = getattr(_on_objects(ufunc, takes_numbers), method)(*args, **options)
    if takes_numbers and (outputs or method != "__call__"):
        lift_in_place([result, outputs])
    return result


def _is_exact(ufunc: Any, operands: list[Any], method: str) -> bool:
    has_floats = holds_objects(operands) or any(isinstance(x, float) for x in leaves(operands))
    if ufunc not in _ON_ENTRIES or not (has_floats or ufunc in _GIVE_FLOATS) or is_numerics(operands):
        return False
    is_irrational = ufunc in _ELEMENTARY or (ufunc is np.power and not isinstance(operands[-1], int))
    shapes = [() if isinstance(x, (int, float)) else np.shape(x) for x in operands]
    if all(math.prod(shape) <= SMALL for shape in shapes):
        return True
    size = math.prod(np.broadcast_shapes(*shapes) if method == "__call__" else map(math.prod, shapes))
    return not is_too_costly(operands, size * (IRRATIONAL if is_irrational else 1))


def combine(operation: Operation, a: Any, b: Any, in_place: Operation | None = None) -> Any:
    """A binary operator of which one side is an array."""
    native = in_place or operation
    if is_numerics(a, b) or (operation is operator.matmul and is_too_costly((a, b), work_of_product(a, b))):
        return in_floats(native)(a, b) if in_place else native(lowered(a), lowered(b))
    if operation is operator.matmul:
        result = native(*(lifted(x) if isinstance(x, (list, tuple)) and holds_objects(x) else x for x in (a, b)))
        settle(result)
        return result
    if operation is not operator.truediv and not any(holds_objects(x) or isinstance(x, float) for x in (a, b)):
        return native(a, b)
    return apply_ufunc(_UFUNCS[operation], "__call__", a, b, *([a] if in_place and isinstance(a, np.ndarray) else []))
