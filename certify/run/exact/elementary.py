"""Exact versions of the functions in `math`, and of the few elsewhere in the standard library that would round."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from flint import fmpq

from ...kernel import constants
from ...kernel.constants import cos, exp, log, sin, sqrt
from ...kernel.numbers import Number, is_parametric, is_zero
from ...numbers.convert import exact, to_float
from ...numbers.floats import Exact, Operation, as_numpy, compute, extreme, is_scalar, tracked


def _logarithm(x: Number, base: Number | None = None) -> Number:
    if base is None:
        return fmpq(1) if is_zero(x - exp(fmpq(1))) else log(x)
    ratio = log(x) / log(base)
    if not is_parametric(ratio):  # the kernel does not see that log(8) / log(2) is 3
        guess = exact(Fraction(to_float(ratio)).limit_denominator(12))
        if abs(to_float(ratio - guess)) < 1e-30 and is_zero(constants.power(base, guess) - x):
            return guess
    return ratio


EXACTLY: dict[str, Any] = {
    "sqrt": sqrt,
    "cbrt": lambda x: constants.root(x, 3) if x >= 0 else -constants.root(-x, 3),
    "exp": exp,
    "exp2": lambda x: constants.power(fmpq(2), x),
    "expm1": lambda x: exp(x) - 1,
    "log": _logarithm,
    "log2": lambda x: _logarithm(x, fmpq(2)),
    "log10": lambda x: _logarithm(x, fmpq(10)),
    "log1p": lambda x: log(1 + x),
    "cos": cos,
    "sin": sin,
    "tan": lambda x: sin(x) / cos(x),
    "cosh": lambda x: (exp(x) + 1 / exp(x)) / 2,
    "sinh": lambda x: (exp(x) - 1 / exp(x)) / 2,
    "tanh": lambda x: (exp(2 * x) - 1) / (exp(2 * x) + 1),
    "acosh": lambda x: log(x + sqrt(x * x - 1)),
    "asinh": lambda x: log(x + sqrt(x * x + 1)),
    "atanh": lambda x: log((1 + x) / (1 - x)) / 2,
    "hypot": lambda *xs: sqrt(sum((x * x for x in xs), fmpq())),
    "radians": lambda x: x * constants.pi() / 180,
    "fabs": abs,
    "pow": constants.power,
}
CONSTANTS = {
    math.pi: Exact(constants.pi()),
    math.tau: Exact(2 * constants.pi()),
    math.e: Exact(exp(fmpq(1))),
}


def elementary(name: str, in_floats: Operation) -> Operation:
    return lambda *xs: compute(EXACTLY[name], in_floats, *xs) if all(map(is_scalar, xs)) else in_floats(*xs)


def as_float(value: Any = 0) -> Any:
    """`float(value)`, without the rounding."""
    if hasattr(value, "free_symbols"):
        return tracked(float(value) if value.is_Float or not value.is_finite else exact(value))
    if getattr(value, "size", None) == 1 and hasattr(value, "ndim"):
        value = value if is_scalar(value) else value.item()
    return as_numpy(value if is_scalar(value) else float(value), False)


def _mean(values: Iterable[Any]) -> Any:
    values = list(values)
    return sum(values, Exact(0)) / len(values)


STANDARD: dict[Any, Operation] = {
    **{getattr(math, name): elementary(name, getattr(math, name)) for name in EXACTLY},
    max: extreme(max),
    min: extreme(min),
    math.isfinite: lambda x: isinstance(x, Exact) or math.isfinite(x),
    math.isinf: lambda x: not isinstance(x, Exact) and math.isinf(x),
    math.isnan: lambda x: not isinstance(x, Exact) and math.isnan(x),
    math.fsum: lambda values: as_float(sum(values, Exact(0))),
    statistics.mean: _mean,
    statistics.fmean: lambda values: as_float(_mean(values)),
}
