"""The information-theoretic exact method on a smooth strongly convex function.

Bounds |z_n - x_*|^2 for |x_0 - x_*| <= 1.
Source: Taylor and Drori, An optimal gradient method for smooth strongly convex minimization, 2022.
"""

from ..kernel.constants import sqrt
from ..kernel.numbers import ZERO, Number
from ..model.problem import PEP
from .common import need, smooth_function, start_near_minimiser, where_known


def problem(mu: Number, L: Number, n: int) -> PEP:
    need(0 <= mu < L, "0 <= mu < L")
    pep = PEP()
    f = smooth_function(pep, mu, L)
    xs, x = start_near_minimiser(pep, f)
    q, z = mu / L, x
    A: Number = ZERO
    for k in range(n):
        earlier, r = A, sqrt((1 + A) * (1 + q * A))
        A = ((1 + q) * earlier + 2 * (1 + r)) / (1 - q) ** 2
        beta, delta = earlier / ((1 - q) * A), (1 + r) / (1 + q + q * earlier)
        y = (z + beta * (x - z)).named(f"y_{k}") if k else x
        g = f.gradient(y)
        x, z = (y - g / L).named(f"x_{k + 1}"), (z + delta * (q * (y - z) - g / L)).named(f"z_{k + 1}")
    pep.set_performance_metric((z - xs) ** 2)
    with where_known:
        pep.closed_form = 1 / (1 + q * A)
    return pep
