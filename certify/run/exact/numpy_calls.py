"""NumPy's functions on exact numbers. One that is not listed here gets floats, and its result counts as rounded."""

from __future__ import annotations

import inspect
import math
import operator
from typing import Any

import numpy as np

from ...numbers.floats import Exact, Operation, is_scalar, tracked
from .arrays import (
    IRRATIONAL,
    MOST_ENTRIES,
    SMALL,
    boxed,
    combine,
    each,
    forgiving,
    holds_objects,
    in_floats,
    is_numerics,
    is_too_costly,
    lifted,
    lowered,
    work_of_product,
)
from .elementary import EXACTLY, STANDARD, elementary
from .operators import OPERATORS

_sqrt, _divide, _power = STANDARD[math.sqrt], OPERATORS["truediv"], OPERATORS["pow"]
_ELEMENTARY = {name: name for name in EXACTLY} | {f"arc{name}h": f"a{name}h" for name in ("cos", "sin", "tan")}
_BINARY = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "float_power": operator.pow,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
}
_ENTRYWISE: dict[str, Operation] = {
    "absolute": abs,
    "negative": operator.neg,
    "square": lambda x: _power(x, 2),
    "reciprocal": lambda x: _divide(1, x),
    "maximum": max,
    "minimum": min,
    "fmax": max,
    "fmin": min,
    "sign": lambda x: Exact((x > 0) - (x < 0)),
    "floor": lambda x: Exact(math.floor(x)),
    "ceil": lambda x: Exact(math.ceil(x)),
    "rint": lambda x: Exact(round(x)),
}
_TESTS = {"isinf": False, "isnan": False, "isfinite": True}
# These only move, compare, add and multiply entries, which NumPy does for any objects.
_GENERIC = """
    amax amin append argmax argmin argsort array_split atleast_1d atleast_2d block broadcast_to clip column_stack
    concatenate convolve copy cumprod cumsum delete diag diagflat diagonal diff dot einsum expand_dims fill_diagonal
    flip fliplr flipud hstack inner insert kron matmul matrix_power max meshgrid min multi_dot ndim outer pad polyval
    prod ptp ravel repeat reshape roll shape size sort split squeeze stack sum swapaxes take tensordot tile trace
    transpose tril triu unique vdot vstack where
    """.split()  # noqa: SIM905
_PRODUCTS = ("dot", "matmul", "inner", "tensordot", "matrix_power")
_MAKERS = ("zeros", "ones", "eye", "identity", "tri", "zeros_like", "ones_like")
_READERS = ("loadtxt", "genfromtxt", "load")


def _is_float(dtype: Any) -> bool:
    return dtype is not None and np.dtype(dtype) == np.float64


def _array(make: Operation) -> Operation:
    def array(values: Any, dtype: Any = None, **options: Any) -> Any:
        if dtype is None and holds_objects(values):
            result = make(values, dtype=object, **options)
            if any(isinstance(x, (list, tuple, str, complex)) for x in result.flat):
                return make(lowered(values), **options)
            return result if result is values else lifted(result)
        if _is_float(dtype) and not is_numerics(values):
            plain = make(lowered(values) if not holds_objects(values) else np.zeros(np.shape(values)), float, **options)
            return lifted(boxed(values).reshape(plain.shape) if holds_objects(values) else plain)
        return make(values, dtype=dtype, **options)

    return array


def _full(shape: Any, fill_value: Any, dtype: Any = None, **options: Any) -> Any:
    if (dtype is None and holds_objects(fill_value)) or _is_float(dtype):
        return lifted(np.full(shape, boxed(fill_value), object, **options))
    return np.full(shape, fill_value, dtype, **options)


def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None
) -> Any:
    if operator.index(num) > MOST_ENTRIES or np.ndim(start) or np.ndim(stop):
        return in_floats(np.linspace)(start, stop, num, endpoint, retstep, dtype)
    step = (tracked(stop) - start) / max(num - bool(endpoint), 1)
    grid = _array(np.array)([start + k * step for k in range(num)], dtype)
    return (grid, step) if retstep else grid


def _arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    if _is_float(dtype) or (dtype is None and any(isinstance(x, float) for x in (start, stop, step))):
        count = max(math.ceil((tracked(stop) - start) / step), 0)
        return _linspace(start, start + count * tracked(step), count, endpoint=False)
    return in_floats(np.arange)(start, stop, step, dtype=dtype)


def _logspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10, dtype: Any = None) -> Any:
    return _array(np.array)(combine(operator.pow, base, _linspace(start, stop, num, endpoint)), dtype)


def _geomspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None) -> Any:
    return _array(np.array)(combine(operator.mul, start, _logspace(0, 1, num, endpoint, _divide(stop, start))), dtype)


def _mean(a: Any, axis: Any = None, **options: Any) -> Any:
    total = np.sum(boxed(a), axis, **options)
    return _divide(total, np.size(a) // np.size(total)) if np.size(a) else np.mean(lowered(a), axis)


def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    return np.average(lifted(a), axis, lifted(weights)) if axis else _weighted(lifted(a), lifted(weights))


def _weighted(a: Any, weights: Any) -> Any:
    return _divide(np.tensordot(weights, a, weights.ndim)[()], weights.sum())


def _norm(x: Any, ord: Any = None, **options: Any) -> Any:
    if ord is None or ord == "fro" or (ord == 2 and np.ndim(x) == 1):
        return each(_sqrt, np.sum(lifted(x) * lifted(x), **options))
    if np.ndim(x) == 1 and ord in (1, math.inf):
        return (np.sum if ord == 1 else np.max)(abs(lifted(x)), **options)
    return in_floats(np.linalg.norm)(x, ord, **options)


def _solve(a: Any, b: Any) -> Any:
    size = len(a)
    if np.shape(a) != (size, size) or is_too_costly([a], size**3):
        return in_floats(np.linalg.solve)(a, b)
    rows = lifted(np.column_stack([boxed(a), boxed(b)]))
    for k in range(size):
        pivot = max(range(k, size), key=lambda i: abs(rows[i, k]))
        if rows[pivot, k] == 0:
            raise np.linalg.LinAlgError("Singular matrix")
        rows[[k, pivot]] = rows[[pivot, k]]
        rows[k] = _divide(rows[k], rows[k, k])
        for i in set(range(size)) - {k}:
            rows[i] = rows[i] - rows[k] * boxed(rows[i, k])
    return rows[:, size:].reshape(np.shape(b))


def _round(a: Any, decimals: int = 0) -> Any:
    return each(lambda x: round(x, decimals), a)


_OWN: dict[str, Operation] = {
    "array": _array(np.array),
    "asarray": _array(np.asarray),
    "empty": lambda *args, **kwargs: (
        _made(np.zeros, *args, **kwargs) if _floats(*args, **kwargs) else np.empty(*args, **kwargs)
    ),
    "full": _full,
    "full_like": lambda a, fill_value, dtype=None: _full(
        np.shape(a), fill_value, dtype or np.asarray(lowered(a)).dtype
    ),
    "fromiter": lambda values, dtype, count=-1: _array(np.array)(list(np.fromiter(values, object, count)), dtype),
    "vectorize": lambda function, **options: lambda *xs: _array(np.array)(each(function, *xs).tolist()),
    "linspace": _linspace,
    "arange": _arange,
    "logspace": _logspace,
    "geomspace": _geomspace,
}
_UNLESS_NUMERICS: dict[str, Operation] = {
    "mean": _mean,
    "average": _average,
    "norm": _norm,
    "solve": _solve,
    "inv": lambda a: _solve(a, np.eye(len(a))),
    "round": _round,
    "around": _round,
    "astype": lambda a, dtype, **options: _array(np.array)(a, dtype),
}


def _floats(shape: Any, dtype: Any = float, **options: Any) -> bool:
    return _is_float(dtype)


def _made(function: Operation, *args: Any, **kwargs: Any) -> Any:
    result = in_floats(function)(*args, **kwargs)
    return lifted(result) if isinstance(result, np.ndarray) and _is_float(result.dtype) else result


def _generic(value: Any) -> Any:
    """An argument from which NumPy will not make floats."""
    if isinstance(value, (list, tuple)) and any(isinstance(x, (list, tuple, np.ndarray)) for x in value):
        return type(value)(map(_generic, value))
    return boxed(value) if holds_objects(value) else value


def _accepts(function: Operation, args: Any, kwargs: Any) -> bool:
    """NumPy's functions have more options than their exact versions."""
    try:
        return not kwargs or bool(inspect.signature(function).bind(*args, **kwargs))
    except TypeError:
        return False


def call(function: Any, *args: Any, **kwargs: Any) -> Any:
    """`function(*args, **kwargs)` for one of NumPy's functions or of its arrays' methods."""
    name, owner = function.__name__, getattr(function, "__self__", None)
    if isinstance(owner, np.ndarray):
        if name == "dot":
            return call(np.dot, owner, *args, **kwargs)
        if name in _UNLESS_NUMERICS and not is_numerics(owner):
            return _UNLESS_NUMERICS[name](owner, *args, **kwargs)
        return (
            in_floats(getattr(lowered(owner), name))(*args, **kwargs)
            if name in ("std", "var")
            else function(*args, **kwargs)
        )
    if isinstance(owner, np.ufunc):
        return function(*map(_generic, args), **kwargs)
    if name in _OWN and _accepts(_OWN[name], args, kwargs):
        return _OWN[name](*args, **kwargs)
    module = str(getattr(function, "__module__", None) or type(owner).__module__)
    if module.startswith("numpy.random") and name in ("choice", "permutation", "shuffle"):
        return function(*(x if name == "shuffle" else _generic(x) for x in args), **lowered(kwargs))
    if name in _MAKERS:
        return _made(function, *args, **kwargs)
    if name in _READERS or module.startswith("numpy.random"):
        result = in_floats(function)(*args, **kwargs)
        return _made(lambda: result) if isinstance(result, np.ndarray) and result.size <= SMALL else result
    if name == "empty_like":
        return _made(np.zeros_like, *args, **kwargs)
    if name in _PRODUCTS and is_too_costly(args[:2], work_of_product(args[0], args[name != "matrix_power"])):
        return in_floats(function)(*args, **kwargs)
    if not is_numerics(*args):
        if name in _UNLESS_NUMERICS and _accepts(_UNLESS_NUMERICS[name], args, kwargs):
            return _UNLESS_NUMERICS[name](*args, **kwargs)
        if name in _GENERIC:
            return function(*map(_generic, args), **{key: _generic(x) for key, x in kwargs.items()})
        if isinstance(function, np.ufunc) and not kwargs and len(args) == function.nin:
            return _entrywise(function, *args)
    return in_floats(function)(*args, **kwargs)


def _entrywise(ufunc: Any, *args: Any) -> Any:
    name = ufunc.__name__
    if name in _BINARY and all(map(is_scalar, args)):
        return forgiving(OPERATORS[_BINARY[name].__name__], ufunc)(*args)
    if name in _BINARY:
        a, b = (boxed(x) if holds_objects(x) else np.asarray(x) for x in args)
        return combine(_BINARY[name], a, b)
    if name in _ELEMENTARY and not is_too_costly(args, IRRATIONAL * np.size(args[0])):
        return each(elementary(_ELEMENTARY[name], ufunc), *args)
    if name in _ENTRYWISE and holds_objects(args):
        return each(forgiving(_ENTRYWISE[name], ufunc), *args)
    if name in _TESTS and isinstance(args[0], Exact):
        return _TESTS[name]
    return in_floats(ufunc)(*args)
