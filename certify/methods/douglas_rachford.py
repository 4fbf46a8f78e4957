"""Douglas-Rachford splitting with step alpha and relaxation theta on F = f + h, where f is smooth and both are convex.

Without mu, bounds F(y_{n-1}) - F_* for |x_0 - x_*| <= 1. With mu, bounds |w_n - v_n|^2 for two runs, |w_0 - v_0| <= 1.
Source: Giselsson and Boyd, Linear convergence and metric selection in Douglas-Rachford splitting and ADMM, 2016.
"""

from ..kernel.functions import ConvexFunction
from ..kernel.numbers import ONE, ZERO, Number, integer_power
from ..model.algebra import Point
from ..model.function import Function
from ..model.problem import PEP
from ..model.steps import proximal_step
from .common import ascending, larger, need, smooth_function, where_known


def problem(L: Number, alpha: Number, theta: Number, n: int, mu: Number | None = None) -> PEP:
    need(alpha > 0, "alpha > 0")
    pep = PEP()
    f, h = smooth_function(pep, ZERO if mu is None else mu, L), pep.declare_function(ConvexFunction)

    def run(first: Function, second: Function, letters: str) -> tuple[list[Point], list[Point], list[Point]]:
        """The governing sequence, and the proximal points of each function."""
        w, x, y = [pep.set_initial_point(f"{letters[0]}_0")], [], []
        for k in range(n):
            x.append(proximal_step(w[k], first, alpha)[0].named(f"{letters[1]}_{k}"))
            y.append(proximal_step(2 * x[k] - w[k], second, alpha)[0].named(f"{letters[2]}_{k}"))
            w.append((w[k] + theta * (y[k] - x[k])).named(f"{letters[0]}_{k + 1}"))
        return w, x, y

    if mu is None:
        F = f + h
        xs = F.stationary_point()
        _, x, y = run(f, h, "wxy")
        pep.set_initial_condition((x[0] - xs) ** 2 <= 1)
        pep.set_performance_metric(F(y[-1]) - F(xs))
        return pep
    w, v = run(h, f, "wxy")[0], run(h, f, "vpq")[0]
    pep.set_initial_condition((w[0] - v[0]) ** 2 <= 1)
    pep.set_performance_metric((w[-1] - v[-1]) ** 2)
    with where_known:
        if ascending(ZERO, theta, 2 * ONE):
            delta = larger((alpha * L - 1) / (alpha * L + 1), (1 - alpha * mu) / (1 + alpha * mu))
            pep.closed_form = integer_power(1 - theta / 2 + theta / 2 * delta, 2 * n)
    return pep
