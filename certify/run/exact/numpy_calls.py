"""NumPy's functions on exact numbers. One that is not listed here gets floats, and its result counts as rounded.

So does a listed one where its exact version lacks an option, or answers `NotImplemented`.
"""

from __future__ import annotations

import functools
import inspect
import math
import numbers
import operator
from typing import Any

import numpy as np

from ...numbers.floats import Exact, Operation, Tracked, as_numpy, tracked
from ...numbers.linear import Equations
from .arrays import (
    MOST_ENTRIES,
    SMALL,
    apply_ufunc,
    are_numbers,
    boxed,
    each,
    holds_objects,
    is_nan,
    is_numerics,
    is_too_costly,
    leaves,
    lift_in_place,
    lifted,
    work_of_product,
)
from .elementary import STANDARD, as_float
from .lending import OBJECTS, in_floats, is_exact_array, lowered
from .operators import OPERATORS

_sqrt, _multiply, _divide, _power = STANDARD[math.sqrt], OPERATORS["mul"], OPERATORS["truediv"], OPERATORS["pow"]
# These functions and methods only move, compare, add and multiply entries, which NumPy does for any objects.
_ORDERING = set("amax amin argmax argmin argsort clip max min ptp searchsorted sort unique".split())  # noqa: SIM905
_PRODUCTS = {"dot", "matmul", "inner", "tensordot", "matrix_power"}
_ON_ANY_OBJECTS = """
    all any append array_split atleast_1d atleast_2d block broadcast_to column_stack concatenate convolve copy copyto
    count_nonzero cumprod cumsum delete diag diagflat diagonal diff einsum equal expand_dims fill fill_diagonal flatten
    flip fliplr flipud greater greater_equal hstack insert item kron less less_equal meshgrid multi_dot ndim nonzero
    not_equal outer pad place polyval prod put putmask ravel repeat reshape resize roll setflags shape size split
    squeeze stack sum swapaxes take tile tolist trace transpose tril triu vdot vstack where
    """
_GENERIC = {*_ON_ANY_OBJECTS.split(), *_ORDERING, *_PRODUCTS}
_MAKERS = ("zeros", "ones", "empty", "eye", "identity", "tri", "zeros_like", "ones_like", "empty_like")
_READERS = ("loadtxt", "genfromtxt", "load")


def dtype_of(value: Any) -> Any:
    return np.dtype(float) if is_exact_array(value) else value.dtype


def scalar_attribute(number: Any, name: str) -> Any:
    """An attribute that NumPy's floats have and Python's lack. Its methods are those of an array without axes."""
    if not callable(of_any := getattr(np.float64(), name)):
        return {"T": number, "flat": lifted(number).flat}.get(name, of_any)

    def method(*args: Any, **kwargs: Any) -> Any:
        result = call(getattr(lifted(number), name), *args, **kwargs)
        return result[()] if isinstance(result, np.ndarray) and not result.ndim else result

    return method


def float64(value: Any = 0) -> Any:
    return _array(value, float) if np.ndim(value) else as_numpy(as_float(value))


def _as_python(value: Any) -> Any:
    """What comes out of an array of floats as objects, as with `tolist` and `item`."""
    if isinstance(value, list):
        return [*map(_as_python, value)]
    return as_float(value) if isinstance(value, float) else value


def _is_float(dtype: Any) -> bool:
    return dtype is not None and np.dtype(dtype) == np.float64


def _is_of_objects(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object and not is_exact_array(value)


def _made_by(make: Operation, values: Any, dtype: Any = None, **options: Any) -> Any:
    """`np.array`, `np.asarray` and their like."""
    if dtype is not None and np.dtype(dtype) == object:
        return make(each(_as_python, values) if is_exact_array(values) else values, dtype=OBJECTS, **options)
    if not (_is_float(dtype) or (dtype is None and holds_objects(values) and not _is_of_objects(values))):
        return make(values, dtype=dtype, **options)
    if is_numerics(values):
        return NotImplemented
    result = make(values, dtype=object, **options)
    if is_exact_array(values):
        return result  # a copy or not, as NumPy decides
    result = lifted(result)
    is_plain = any(x is None or isinstance(x, (list, tuple, str, np.ndarray)) for x in result.flat)
    return NotImplemented if is_plain or (dtype is not None and not are_numbers(result)) else result


def _array(values: Any, dtype: Any = None) -> Any:
    return call(np.array, values, dtype)


def _full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Any:
    fill_value = _array(fill_value, dtype)
    return np.full(shape, fill_value, fill_value.dtype, order) if np.prod(shape) <= MOST_ENTRIES else NotImplemented


def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None
) -> Any:
    steps = operator.index(num) - bool(endpoint)
    if not (_are_finite(start, stop) and 0 < steps < MOST_ENTRIES and (dtype is None or _is_float(dtype))):
        return NotImplemented
    step = (tracked(stop) - start) / steps
    grid = lifted([tracked(start) + k * step for k in range(steps)] + [stop] * bool(endpoint))
    return (grid, as_numpy(step)) if retstep else grid


def _are_finite(*values: Any) -> bool:
    return all(isinstance(x, (float, numbers.Rational)) and isinstance(tracked(x), Tracked) for x in values)


def _arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    gives_floats = _is_float(dtype) or (dtype is None and any(isinstance(x, float) for x in (start, stop, step)))
    if not (gives_floats and _are_finite(start, stop, step)):
        return NotImplemented
    count = math.ceil((tracked(stop) - start) / step)
    step = tracked(start) + step - start  # NumPy's own step, which differs in floats
    return lifted([tracked(start) + k * step for k in range(count)]) if count <= MOST_ENTRIES else NotImplemented


def _logspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10, dtype: Any = None) -> Any:
    if not _are_finite(start, stop, base):
        return NotImplemented
    return _array(_power(base, call(np.linspace, start, stop, num, endpoint)), dtype)


def _geomspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None) -> Any:
    if not (_are_finite(start, stop) and start * stop > 0):
        return NotImplemented
    return _array(_multiply(start, _logspace(0, 1, num, endpoint, _divide(stop, start))), dtype)


def _vectorize(function: Operation, otypes: Any = None) -> Operation:
    """NumPy's own calls the function. Its results have the type of the first one, unless `otypes` gives another."""

    def converted(results: Any, k: int) -> Any:
        first = results.flat[0]
        return _array(results, otypes[k] if otypes else float if isinstance(first, float) else np.asarray(first).dtype)

    def apply(*args: Any, **kwargs: Any) -> Any:
        results = boxed(np.vectorize(function, "O")(*(_array(x, object) for x in args), **kwargs))
        if not isinstance(results.flat[0], tuple):
            return converted(results, 0)
        return tuple(converted(boxed(each(operator.itemgetter(k), results)), k) for k in range(len(results.flat[0])))

    return apply


def _mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = np.sum(boxed(a), axis, keepdims=keepdims)
    return _divide(total, np.size(a) // np.size(total)) if np.size(a) else NotImplemented


def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    a, weights = lifted(a), lifted(weights)
    if a.shape != weights.shape:
        if not isinstance(axis, int) or weights.shape != np.moveaxis(a, axis, -1).shape[-1:]:
            return NotImplemented
        a, axis = np.moveaxis(a, axis, -1), -1
    total = np.sum(weights, axis)
    return NotImplemented if np.any(total == 0) else _divide(np.sum(a * weights, axis), total)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = lifted(x)
    is_vector = isinstance(axis, int) or (axis is None and x.ndim == 1)
    if ord is None or (ord == 2 if is_vector else ord == "fro" and x.ndim == 2):
        return each(_sqrt, np.sum(x * x, axis, keepdims=keepdims))
    if is_vector and ord in (1, math.inf) and x.size:
        return call(np.sum if ord == 1 else np.max, abs(x), axis, keepdims=keepdims)
    return NotImplemented


def _solve(a: Any, b: Any) -> Any:
    size = len(a)
    if np.shape(a) != (size, size) or np.shape(b)[:1] != (size,) or np.ndim(b) > 2 or is_too_costly([a], size**3):
        return NotImplemented
    if not all(isinstance(x, Exact) for side in (a, b) for x in lifted(side).flat):
        return NotImplemented
    # The rows of a x - b y = 0 give each entry of x in terms of y, whose keys follow those of x.
    rows = lifted(np.column_stack([lifted(a), -lifted(b)]))
    solved = Equations([dict(enumerate(x.number for x in row)) for row in rows], range(rows.shape[1])).solved()
    if solved.keys() != set(range(size)):
        raise np.linalg.LinAlgError("Singular matrix")
    return lifted([[solved[i].get(j, 0) for j in range(size, rows.shape[1])] for i in range(size)]).reshape(np.shape(b))


def _round(a: Any, decimals: int = 0) -> Any:
    return each(lambda x: round(x, decimals), lifted(a)) if holds_objects(a) else NotImplemented


def _test(answer: bool) -> Operation:
    return lambda x: np.bool_(answer) if isinstance(x, Exact) else NotImplemented


_MAKING: dict[str, Operation] = {
    **{
        name: functools.partial(_made_by, getattr(np, name))
        for name in ("array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray")
    },
    "astype": lambda a, dtype, *, copy=True: call(np.array, a, dtype, copy=copy or None),
    "full": _full,
    "full_like": lambda a, fill_value, dtype=None: _full(np.shape(a), fill_value, dtype or dtype_of(_array(a))),
    "fromiter": lambda values, dtype, count=-1: _array(np.fromiter(values, object, count).tolist(), dtype),
    "vectorize": _vectorize,
    "linspace": _linspace,
    "arange": _arange,
    "logspace": _logspace,
    "geomspace": _geomspace,
}
_COMPUTING: dict[str, Operation] = {
    "mean": _mean,
    "average": _average,
    "norm": _norm,
    "solve": _solve,
    "inv": lambda a: _solve(a, np.eye(len(a))),
    "round": _round,
    "around": _round,
    "isinf": _test(False),
    "isnan": _test(False),
    "isfinite": _test(True),
    "isscalar": _test(True),
}
_signature = functools.cache(inspect.signature)


def _if_accepted(function: Operation, args: Any, kwargs: Any) -> Any:
    try:
        _signature(function).bind(*args, **kwargs)
    except TypeError:
        return NotImplemented
    return function(*args, **kwargs)


def _as_objects(value: Any, keeps_lists: bool = False) -> Any:
    """An argument from which NumPy will not make floats."""
    if isinstance(value, (list, tuple)) and (
        keeps_lists or any(isinstance(x, (list, tuple, np.ndarray)) for x in value)
    ):
        return type(value)(_as_objects(x, keeps_lists) for x in value)
    return lifted(value) if holds_objects(value) and not isinstance(value, np.ndarray) else value


def _generic(function: Operation, name: str, args: Any, kwargs: Any) -> Any:
    """NumPy's own function, on objects."""
    given = [*args, *kwargs.values()]
    sets_type = kwargs.get("dtype") is not None or (name.endswith(("sum", "prod")) and name != "einsum" and args[2:])
    if not holds_objects(given) or sets_type or not (kwargs.get("out") is None or holds_objects(kwargs["out"])):
        return NotImplemented
    if name in _PRODUCTS and is_too_costly(args[:2], work_of_product(args[0], args[name != "matrix_power"])):
        return NotImplemented
    entries = (x for item in leaves(given) for x in (item.flat if is_exact_array(item) else [item]))
    if name in _ORDERING and any(map(is_nan, entries)):
        return NotImplemented  # Python has no rule for the place of NaN
    kwargs = {key: x if key == "initial" else _as_objects(x) for key, x in kwargs.items()}
    if not are_numbers(given):
        return function(*(_as_objects(x, name == "block") for x in args), **kwargs)
    try:
        result = function(*(_as_objects(x, name == "block") for x in args), **kwargs)
    except TypeError:
        return NotImplemented  # an option needs floats, or else the same error comes with them
    lift_in_place([result, given])
    return as_numpy(result) if type(result) is int and name in ("clip", "sum", "prod", "max", "min") else result


def _exactly(function: Any, name: str, args: Any, kwargs: Any) -> Any:
    if name in _MAKING:
        return _if_accepted(_MAKING[name], args, kwargs)
    if is_numerics(*args, *kwargs.values()):
        return NotImplemented
    if name in _COMPUTING:
        return _if_accepted(_COMPUTING[name], args, kwargs)
    return _generic(function, name, args, kwargs) if name in _GENERIC else NotImplemented


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`function(*args, **kwargs)` for one of NumPy's functions, or a method of one of its objects."""
    name, owner = function.__name__, getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return apply_ufunc(owner, name, *args, **kwargs)
    is_listed = function in (vars(np).get(name), vars(np.linalg).get(name))  # not `np.ma.sum` or the like
    if type(owner) is np.ndarray:
        function, args, is_listed = getattr(np.ndarray, name), (owner, *args), True
    if is_listed and (result := _exactly(function, name, args, kwargs)) is not NotImplemented:
        if name in ("tolist", "item"):
            return _as_python(result) if is_exact_array(owner) else result
        return as_numpy(result) if isinstance(result, Tracked) else result
    if isinstance(function, np.ufunc):
        return apply_ufunc(function, "__call__", *args, **kwargs)
    is_random = str(getattr(function, "__module__", None) or type(owner).__module__).startswith("numpy.random")
    if is_random and name in ("choice", "permutation", "shuffle") and holds_objects(args[:1]):
        return function(args[0] if name == "shuffle" else _as_objects(args[0]), *lowered(args[1:]), **lowered(kwargs))
    result = in_floats(function)(*args, **kwargs)
    if is_listed and name in _MAKERS and result.dtype == object:
        return result.astype(OBJECTS)
    if type(result) is np.ndarray and _is_float(result.dtype) and kwargs.get("out") is None:
        if is_listed and name in _MAKERS:
            return lifted(np.zeros_like(result) if name.startswith("empty") else result)
        if (is_random or name in _READERS) and result.size <= SMALL:
            return lifted(result)
    return result
