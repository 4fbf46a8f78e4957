"""The subgradient method on a convex M-Lipschitz function, with the step 1/(M sqrt(n + 1)) unless gamma is given.

Bounds the least of f(x_0) - f_*, ..., f(x_n) - f_* for |x_0 - x_*| <= 1.
Source: Nesterov, Introductory lectures on convex optimization, 2003, section 3.2.3.
"""

from flint import fmpq

from ..kernel.constants import sqrt
from ..kernel.functions import ConvexLipschitzFunction
from ..kernel.numbers import Number
from ..model.problem import PEP
from .common import need, start_near_minimiser


def problem(M: Number, n: int, gamma: Number | None = None) -> PEP:
    need(M > 0, "M > 0")
    gamma = 1 / (M * sqrt(fmpq(n + 1))) if gamma is None else gamma
    need(gamma > 0, "gamma > 0")
    pep = PEP()
    f = pep.declare_function(ConvexLipschitzFunction, M=M)
    xs, x = start_near_minimiser(pep, f)
    for _ in range(n + 1):
        g, value = f.oracle(x)
        pep.set_performance_metric(value - f(xs))
        x = x - gamma * g
    pep.closed_form = 1 / (2 * (n + 1) * gamma) + gamma * M**2 / 2
    return pep
