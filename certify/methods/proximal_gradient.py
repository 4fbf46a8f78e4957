"""The proximal gradient method on f + h, where f is smooth and strongly convex and h is convex.

Bounds |x_n - x_*|^2 for |x_0 - x_*| <= 1.
Source: Taylor, Hendrickx and Glineur, Exact worst-case convergence rates of the proximal gradient method for composite
convex minimization, 2018.
"""

from ..kernel.functions import ConvexFunction
from ..kernel.numbers import Number
from ..model.problem import PEP
from ..model.steps import proximal_step
from .common import gradient_contraction, need, smooth_function, start_near_minimiser, where_known


def problem(L: Number, mu: Number, gamma: Number, n: int) -> PEP:
    need(gamma > 0, "gamma > 0")
    pep = PEP()
    f, h = smooth_function(pep, mu, L), pep.declare_function(ConvexFunction)
    xs, x = start_near_minimiser(pep, f + h)
    for _ in range(n):
        x = proximal_step(x - gamma * f.gradient(x), h, gamma)[0]
    pep.set_performance_metric((x - xs) ** 2)
    with where_known:
        pep.closed_form = gradient_contraction(mu, L, gamma, n)
    return pep
