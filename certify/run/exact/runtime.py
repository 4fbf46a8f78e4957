"""What rewritten code calls. Nothing is patched: each value is exchanged for its exact counterpart where it is read.

`x = np.sqrt(h[k] / 2.5)` runs as `x = callee(attribute(np, "sqrt"))(truediv(see(h[k]), literal("2.5")))`, and each
name in it goes through `see` too.
"""

from __future__ import annotations

import builtins
import functools
import json
import math
import operator
import pickle
import re
import sys
from decimal import Decimal
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from ...kernel.errors import Undecided
from ...model.algebra import Expression, Point, null_expression, null_point
from ...numbers.convert import noted, refused
from ...numbers.floats import Exact, Rounded, SymbolicFloat, Tracked, float_type, refuse, tracked
from ..loader import session
from ..pepit import records
from ..pepit.facade import CONSTRUCTORS, census
from . import recompile
from .elementary import CONSTANTS, STANDARD, as_float
from .operators import NUMERICAL, OPERATORS, Updating, arrays, is_array, library_of

__all__ = ["Updating", "Watching", "attribute", "callee", "literal", "see", "source", "storing"]
globals().update(OPERATORS)

_REPLACED = STANDARD | {getattr(operator, name): apply for name, apply in OPERATORS.items()}
_REPLACED[builtins.pow] = lambda a, b, mod=None: OPERATORS["pow"](a, b) if mod is None else builtins.pow(a, b, mod)
_REPLACED[operator.setitem] = lambda target, key, value: operator.setitem(storing(target), key, value)
_REPLACED |= {pickle.dump: records.dump, pickle.dumps: records.dumps}
_PLAIN = {int, bool, str, list, tuple, dict, Exact, Rounded, Point, Expression, type(None), type(sys)}
# These look a number's type up in a table, where a subclass of float is not found.
_BY_TYPE = ("click", "msgpack", "ruamel", "toml", "yaml")
_CENSUS = ("counter", "list_of_leaf_points", "list_of_leaf_expressions")
_FAILS_FOR_FLOATS_TOO = re.compile(r"iterable|len\(\)|subscriptable|integer")
_IS_NOT_A_NUMBER = re.compile(r"could not convert string|[Ii]nvalid literal|ConversionSyntax")


@functools.lru_cache(maxsize=4096)
def literal(text: str) -> Any:
    """A float in the source is the decimal that was typed."""
    return Exact(text) if float(text) and math.isfinite(float(text)) else tracked(float(text))


class _NumPyFunction(functools.partial[Any]):
    def __getattr__(self, name: str) -> Any:
        return getattr(self.args[0], name)


@functools.cache
def _numpy_calls() -> Any:
    from . import numpy_calls

    return numpy_calls


def _numpy(function: Any) -> Any:
    return _NumPyFunction(_numpy_calls().call, function)


def see(value: Any) -> Any:
    """What a name or an attribute stands for in exact code."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if (run := noted.get()) is not None and run.refusal:
        raise run.refusal  # the script has caught it, and is on a branch that no number would take
    if kind is float:
        return CONSTANTS.get(value, value)
    if kind is MethodType:
        function = value.__func__ if library_of(value) in ("numpy", "certify") else see(value.__func__)
        return value if function is value.__func__ else MethodType(function, value.__self__)
    if kind in (BuiltinFunctionType, FunctionType) and value in _REPLACED:
        return _REPLACED[value]
    if kind is FunctionType or isinstance(value, type):
        library = library_of(value)
        if library == "PEPit" and value.__qualname__ == value.__name__:
            return getattr(session().load(value.__module__), value.__name__, value)
        if library == "numpy":
            return _numpy(value) if kind is FunctionType else value
        return recompile.of_function(value) if kind is FunctionType else recompile.of_class(value)
    if kind is functools.partial:
        return functools.partial(callee(see(value.func)), *value.args, **value.keywords)
    if kind.__name__ == "_lru_cache_wrapper":
        return recompile.of_cached(value)
    library = library_of(kind)
    if library == "PEPit" and getattr(value, "decomposition_dict", None) == {}:
        return {"Point": null_point, "Expression": null_expression}.get(kind.__name__, value)
    if kind.__name__ in ("ufunc", "_ArrayFunctionDispatcher") or (
        kind is BuiltinFunctionType and library_of(value) == "numpy"
    ):
        return _numpy(value)
    return value


class Watching:
    """Notes an error that only a symbolic number causes. `see` raises it again if the script catches it."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if error is None or (run := noted.get()) is None:
            return
        text = str(error) if isinstance(error, (TypeError, ValueError, ArithmeticError)) else ""
        is_about_type = SymbolicFloat.__name__ in text and not _FAILS_FOR_FLOATS_TOO.search(text)
        if isinstance(error, Undecided) or is_about_type or (run.formulas and _IS_NOT_A_NUMBER.search(text)):
            refused(error)


def source(code: Any) -> Any:
    """The argument of `eval` or `exec`. A formula that was printed in it would be read in the script's variables."""
    run = noted.get()
    printed = [text for text in run.formulas if text in code] if run is not None and isinstance(code, str) else []
    return refuse(min(printed)) if printed else code


def storing(target: Any) -> Any:
    """The target of `target[key] = value`."""
    if type(target) not in _PLAIN and library_of(type(target)) in ("numpy", *NUMERICAL):
        return arrays().Entries(target)
    return target


def attribute(owner: Any, name: str) -> Any:
    """`owner.name`."""
    if isinstance(owner, Tracked):
        if name == "__class__":
            return float_type(owner)
        if owner.is_numpy and not hasattr(float, name):
            return _numpy_calls().scalar_attribute(owner, name)
    if name == "dtype" and is_array(owner):
        return _numpy_calls().dtype_of(owner)
    if name in _CENSUS and isinstance(owner, type):
        return census(owner, name)
    if type(owner) not in _PLAIN and (getter := recompile.of_property(owner, name)):
        return see(getter())
    return see(getattr(owner, name))


def _getattr(owner: Any, name: str, *default: Any) -> Any:
    try:
        return attribute(owner, name)
    except AttributeError:
        if not default:
            raise
        return default[0]


def _hasattr(owner: Any, name: str) -> bool:
    return hasattr(float_type(owner)() if isinstance(owner, Tracked) else owner, name)


def _isinstance(value: Any, kinds: Any) -> bool:
    return isinstance(value, kinds) or (isinstance(value, Tracked) and isinstance(float_type(value)(), kinds))


def _type_of(value: Any, *others: Any, **options: Any) -> Any:
    return float_type(value) if isinstance(value, Tracked) else type(value, *others, **options)


def _map(function: Any, *iterables: Any, **options: Any) -> Any:
    return map(callee(function), *iterables, **options)


_REPLACED |= {getattr: _getattr, hasattr: _hasattr, isinstance: _isinstance}
_CALLED_FOR = {float: as_float, type: _type_of, map: _map, **CONSTRUCTORS}  # as values, these classes stay themselves


def _takes_floats(function: Any, library: str) -> bool:
    is_numerical = library in NUMERICAL or library in _BY_TYPE or library_of(type(function)) in NUMERICAL
    is_blas = type(function).__name__ == "fortran"  # SciPy's, which name no module
    return is_numerical or is_blas or function is json.dump or function is json.dumps or function is Decimal


def callee(value: Any) -> Any:
    """What is called in place of this value, which has been through `see`."""
    kind = type(value)
    if kind is BuiltinFunctionType and (value.__self__ is builtins or type(value.__self__) in (list, dict, str)):
        return value  # such as `len` and `list.append`, which are called too often for the tests below
    if isinstance(value, type):
        if value in _CALLED_FOR:
            return _CALLED_FOR[value]
        if value.__name__ == "float64" and library_of(value) == "numpy":
            return _numpy_calls().float64
    owner = value.__self__ if kind in (MethodType, BuiltinFunctionType) else None
    library = library_of(value if owner is None else type(owner))
    if _takes_floats(value, library):
        from .lending import in_floats

        return in_floats(value)
    if is_array(owner) or (library == "numpy" and hasattr(value, "__name__") and kind is not _NumPyFunction):
        return _numpy(value)
    if kind.__name__ == "_lru_cache_wrapper":  # a symbolic number is no key
        return lambda *a, **k: (value.__wrapped__ if SymbolicFloat in map(type, (*a, *k.values())) else value)(*a, **k)
    return recompile.of_callable(value)
