"""Gradient descent with the first n silver steps, on a smooth convex function.

Bounds f(x_n) - f_* for |x_0 - x_*| <= 1. The published bound is for n = 2^k - 1.
Source: Altschuler and Parrilo, Acceleration by stepsize hedging II, 2023.
"""

from ..kernel.constants import sqrt
from ..kernel.numbers import ONE, Number
from ..model.problem import PEP
from . import gradient_descent
from .common import need


def problem(L: Number, n: int) -> PEP:
    need(L > 0, "L > 0")
    rho = 1 + sqrt(2 * ONE)
    nu: dict[int, int] = {}  # how often 2 divides k
    for k in range(1, n + 2):
        nu[k] = nu[int(k / 2)] + 1 if k % 2 == 0 else 0
    pep = gradient_descent.problem(L, steps=[(1 + rho ** (nu[k + 1] - 1)) / L for k in range(n)])
    pep.closed_form = None if n & (n + 1) else L / (1 + sqrt(4 * rho ** (2 * nu[n + 1]) - 3))
    return pep
