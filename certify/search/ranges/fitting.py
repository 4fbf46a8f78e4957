"""A short rational function that stays within given intervals at given points."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import linprog

from ...kernel import limits
from ...kernel.numbers import ONE, ZERO, Number
from ...numbers.convert import rational
from ...numbers.recognise import simplest
from ...sdp.arithmetic import DOUBLES, Array
from .points import RangePoint, Undefined
from .units import Shape

_LARGEST = 1e4


def fitted(shape: Shape, intervals: Mapping[RangePoint, tuple[float, float]]) -> Number | None:
    """P / Q with low Q <= P <= high Q and Q > 0. That is linear in the coefficients, which are fixed one by one."""
    rows, size = _rows(shape, intervals), len(shape.monomials)
    fixed: dict[int, Any] = {}

    def extreme(goal: Array, values: Mapping[int, Any]) -> Array | None:
        limits.spend(20_000)
        bounds = [(float(values[k]),) * 2 if k in values else (-_LARGEST, _LARGEST) for k in range(2 * size)]
        return linprog(goal, A_ub=-rows[:, 1:], b_ub=rows[:, 0], bounds=bounds).x

    nothing = np.zeros(2 * size)
    if (found := extreme(nothing, fixed)) is None:
        return None
    for k in reversed(range(2 * size)):
        if (sparser := extreme(nothing, fixed | {k: ZERO})) is not None:
            found, fixed[k] = sparser, ZERO
    leading = size + int(np.argmax(np.abs(found[size:])))
    fixed[leading] = ONE if found[leading] > 0 else -ONE
    for k in (k for k in reversed(range(2 * size)) if k not in fixed):
        low, high = (extreme(side * np.eye(2 * size)[k], fixed) for side in (1, -1))
        if low is None or high is None:
            return None
        fixed[k] = simplest(rational(low[k] - 1e-7), rational(high[k] + 1e-7))
    coefficients = [fixed[k] for k in range(2 * size)]
    return shape.function(coefficients[:size], coefficients[size:])


def _rows(shape: Shape, intervals: Mapping[RangePoint, tuple[float, float]]) -> Array:
    """The constraints, as a constant and the coefficients of P and Q. Each is to be nonnegative."""
    rows = []
    for point, ends in intervals.items():
        try:
            monomials, unit = DOUBLES.numbers(map(point, shape.monomials)), float(point(shape.unit))
        except Undefined:
            continue
        low, high = sorted(np.array(ends) / unit)
        monomials /= np.abs(monomials).max()
        rows.append(np.concatenate([[-1e-3], 0 * monomials, monomials]))
        for side, end in ((100, low), (-100, high)):
            if abs(end) < 1e9:
                rows.append(side * np.concatenate([[0], monomials, -end * monomials]))
    return np.array(rows).reshape(-1, 1 + 2 * len(shape.monomials))
