"""Exact linear equations, solved so that the answer stays near a numerical one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..kernel.forms import Terms
from ..kernel.reals import Real, is_algebraic
from ..numbers.linear import Equations
from ..sdp.arithmetic import DOUBLES, independent


def equations_near(rows: Sequence[Terms], sizes: Mapping[Any, float]) -> Equations:
    """Pivots absorb the rounding of the other unknowns. So they are those with the most room to move, by `sizes`."""
    if any(isinstance(c, Real) and not (c.scope or is_algebraic(c.atoms)) for row in rows for c in row.values()):
        return Equations.with_least_fill(rows, sizes)
    keys = [key for key in dict.fromkeys(key for row in rows for key in row) if key in sizes]
    column = {key: k for k, key in enumerate(keys)}
    matrix = np.zeros((len(rows), len(keys)))
    for k, row in enumerate(rows):
        known = [key for key in row if key in column]
        matrix[k, [column[key] for key in known]] = DOUBLES.numbers(row[key] for key in known)
    matrix *= [sizes[key] for key in keys]
    matrix /= np.maximum(np.abs(matrix).max(axis=1, initial=0.0, keepdims=True), 1e-300)
    best = [keys[k] for k in independent(matrix, tolerance=1e-13)]
    return Equations(rows, list(dict.fromkeys([*best, *sorted(keys, key=lambda key: -sizes[key])])))
