"""The optimized gradient method on a smooth convex function.

Bounds f(x_n) - f_* for |x_0 - x_*| <= 1.
Source: Kim and Fessler, Optimized first-order methods for smooth convex minimization, 2016.
"""

from ..kernel.constants import sqrt
from ..kernel.numbers import ZERO, Number
from ..model.problem import PEP
from .common import nesterov_sequence, smooth_function, start_near_minimiser


def problem(L: Number, n: int) -> PEP:
    pep = PEP()
    f = smooth_function(pep, ZERO, L)
    xs, x = start_near_minimiser(pep, f)
    theta = nesterov_sequence(n)
    theta.append((1 + sqrt(8 * theta[-1] ** 2 + 1)) / 2)
    y = x
    for k in range(1, n + 1):
        previous, y = y, (x - f.gradient(x) / L).named(f"y_{k}")
        x = (y + (theta[k - 1] - 1) / theta[k] * (y - previous) + theta[k - 1] / theta[k] * (y - x)).named(f"x_{k}")
    pep.set_performance_metric(f(x) - f(xs))
    pep.closed_form = L / (2 * theta[-1] ** 2)
    return pep
