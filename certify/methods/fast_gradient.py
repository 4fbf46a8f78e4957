"""Nesterov's fast gradient method on a smooth convex function.

Bounds f(x_n) - f_* for |x_0 - x_*| <= 1. The momentum does not depend on mu.
Source: Nesterov, A method for solving the convex programming problem with convergence rate O(1/k^2), 1983.
"""

from ..kernel.numbers import ZERO, Number
from ..model.problem import PEP
from .common import nesterov_sequence, smooth_function, start_near_minimiser


def problem(L: Number, n: int, mu: Number = ZERO) -> PEP:
    pep = PEP()
    f = smooth_function(pep, mu, L)
    xs, x = start_near_minimiser(pep, f)
    y, t = x, nesterov_sequence(n + 1)
    for k in range(n):
        previous, x = x, (y - f.gradient(y) / L).named(f"x_{k + 1}")
        y = (x + (t[k] - 1) / t[k + 1] * (x - previous)).named(f"y_{k + 1}")
    pep.set_performance_metric(f(x) - f(xs))
    pep.closed_form = L / (2 * t[n - 1] ** 2)
    return pep
