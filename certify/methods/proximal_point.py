"""The proximal point method on a convex function.

Bounds f(x_n) - f_* for |x_0 - x_*| <= 1.
Source: Taylor, Hendrickx and Glineur, Exact worst-case performance of first-order methods for composite convex
optimization, 2017.
"""

from ..kernel.functions import ConvexFunction
from ..kernel.numbers import Number
from ..model.problem import PEP
from ..model.steps import proximal_step
from .common import need, start_near_minimiser


def problem(gamma: Number, n: int) -> PEP:
    need(gamma > 0, "gamma > 0")
    pep = PEP()
    f = pep.declare_function(ConvexFunction)
    xs, x = start_near_minimiser(pep, f)
    for _ in range(n):
        x = proximal_step(x, f, gamma)[0]
    pep.set_performance_metric(f(x) - f(xs))
    pep.closed_form = 1 / (4 * gamma * n)
    return pep
