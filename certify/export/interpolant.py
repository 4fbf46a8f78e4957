"""A member of a class on the real line that has given samples, in floating point, for drawing."""

from typing import Any

import numpy as np

from ..kernel import functions, operators
from ..kernel.classes import Class
from ..numbers.convert import to_float

_POINTS = 600


def interpolant(kind: Class, x: Any, g: Any, f: Any, margin: float) -> tuple[Any, Any] | None:
    """The graph of a member through realisable samples, or None for a class with no construction here."""
    order = np.lexsort((g, x))
    x, g, f = x[order], g[order], f[order]
    if not kind.has_values:
        # Each class bounds the slopes between samples to an interval, so the straight lines between them keep it.
        return None if isinstance(kind, operators.NegativelyComonotoneOperator) else (x, g)
    if isinstance(kind, functions.ConvexIndicatorFunction):
        return x, f
    grid = np.union1d(np.linspace(x[0] - margin, x[-1] + margin, _POINTS), x)
    tangents = (f[:, None] + g[:, None] * (grid - x[:, None])).max(axis=0)
    if isinstance(kind, functions.ConvexSupportFunction):
        return grid, tangents
    if isinstance(kind, functions.ConvexQGFunction):
        # The parabola keeps the set of minimisers from growing, which would shorten the distances to it.
        flat = x[np.abs(g) == np.abs(g).min()]
        low, high, least = flat[0], flat[-1], f.min()
        away = np.abs(x - x.clip(low, high))
        bend = ((f - least)[away > 0] / away[away > 0] ** 2).min(initial=to_float(kind.L) / 2 if kind.L else 1.0)
        return grid, np.maximum(tangents, least + bend * (grid - grid.clip(low, high)) ** 2)
    lowest, highest = kind.curvature()
    if lowest is None:
        return None
    mu, L = to_float(lowest), np.inf if highest is None else to_float(highest)
    if isinstance(kind, functions.SmoothStronglyConvexQuadraticFunction):
        mu = L = (g[-1] - g[0]) / (x[-1] - x[0]) if x[-1] > x[0] else mu
    return grid, mu / 2 * grid**2 + _convex(x, g - mu * x, f - mu / 2 * x**2, L - mu, grid)


def _convex(x: Any, g: Any, f: Any, L: float, grid: Any) -> Any:
    """An L-smooth convex function with these samples. It is affine outside them."""
    values = np.where(grid <= x[0], f[0] + g[0] * (grid - x[0]), f[-1] + g[-1] * (grid - x[-1]))
    for k in np.flatnonzero(np.diff(x) > 0):
        inside = (x[k] <= grid) & (grid <= x[k + 1])
        length, rise, s = x[k + 1] - x[k], g[k + 1] - g[k], grid[inside] - x[k]
        # The slope rises as early as it can, or as late: the samples ask for a mixture of the two.
        early, late = _ramp(s, rise, L), _ramp(s - length + (rise / L if L > 0 else 0), rise, L)
        spread = early[-1] - late[-1]
        share = np.clip((f[k + 1] - f[k] - g[k] * length - late[-1]) / spread, 0, 1) if spread > 0 else 0
        values[inside] = f[k] + g[k] * s + share * early + (1 - share) * late
    return values


def _ramp(s: Any, rise: float, L: float) -> Any:
    """The integral of a slope that is 0 up to s = 0, and then climbs to `rise` at the rate L."""
    s = np.maximum(s, 0)
    if not 0 < L < np.inf:
        return rise * s
    climbing = np.minimum(s, rise / L)
    return L / 2 * climbing**2 + rise * (s - climbing)
