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
    silver = 1 + sqrt(2 * ONE)
    twos = [(k & -k).bit_length() - 1 for k in range(1, n + 1)]  # how often 2 divides k
    pep = gradient_descent.problem(L, steps=[(1 + silver ** (count - 1)) / L for count in twos])
    pep.closed_form = None if n & (n + 1) else L / (1 + sqrt(4 * silver ** (2 * n.bit_length()) - 3))
    return pep
