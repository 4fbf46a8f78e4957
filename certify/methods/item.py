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
    weight: Number = ZERO
    for k in range(n):
        earlier, root = weight, sqrt((1 + weight) * (1 + q * weight))
        weight = ((1 + q) * earlier + 2 * (1 + root)) / (1 - q) ** 2
        beta, delta = earlier / ((1 - q) * weight), (1 + root) / (1 + q + q * earlier)
        y = (z + beta * (x - z)).named(f"y_{k}") if k else x
        descent = f.gradient(y) / L
        x, z = (y - descent).named(f"x_{k + 1}"), (z + delta * (q * (y - z) - descent)).named(f"z_{k + 1}")
    pep.set_performance_metric((z - xs) ** 2)
    with where_known:
        pep.closed_form = 1 / (1 + q * weight)
    return pep
