"""FISTA on F = f + h, where f is smooth and convex and h is convex.

Bounds F(x_n) - F_* for |x_0 - x_*| <= 1. The momentum does not depend on mu.
Source: Beck and Teboulle, A fast iterative shrinkage-thresholding algorithm for linear inverse problems, 2009.
"""

from ..kernel.functions import ConvexFunction
from ..kernel.numbers import ZERO, Number
from ..model.problem import PEP
from ..model.steps import proximal_step
from .common import nesterov_sequence, smooth_function, start_near_minimiser


def problem(L: Number, n: int, mu: Number = ZERO) -> PEP:
    pep = PEP()
    f, h = smooth_function(pep, mu, L), pep.declare_function(ConvexFunction)
    F = f + h
    xs, x = start_near_minimiser(pep, F)
    y, t = x, nesterov_sequence(n + 1)
    for k in range(n):
        previous, x = x, proximal_step(y - f.gradient(y) / L, h, 1 / L)[0].named(f"x_{k + 1}")
        y = (x + (t[k] - 1) / t[k + 1] * (x - previous)).named(f"y_{k + 1}")
    pep.set_performance_metric(F(x) - F(xs))
    pep.closed_form = L / (2 * t[n - 1] ** 2)
    return pep
