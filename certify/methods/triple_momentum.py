"""The triple momentum method on a smooth strongly convex function.

Bounds f(z_n) - f_* for |x_0 - x_*| <= 1, where z_n = (x_n - rho^2 x_{n-1}) / (1 - rho^2) is the method's output.
Source: Van Scoy, Freeman and Lynch, The fastest known globally convergent first-order method for minimizing
strongly convex functions, 2018.
"""

from ..kernel.constants import sqrt
from ..kernel.numbers import Number, integer_power, is_zero
from ..model.problem import PEP
from .common import need, start_near_minimiser, where_known
from .iteration import Iteration, momentum


def _rate(mu: Number, L: Number) -> Number:
    need(0 < mu <= L, "0 < mu <= L")
    return 1 - sqrt(mu / L)


def iteration(mu: Number, L: Number) -> Iteration:
    rho = _rate(mu, L)
    return momentum(mu, L, (1 + rho) / L, rho**2 / (2 - rho), rho**2 / ((1 + rho) * (2 - rho)))


def problem(mu: Number, L: Number, n: int) -> PEP:
    rho, method, pep = _rate(mu, L), iteration(mu, L), PEP()
    f = method.declare(pep)
    xs, x = start_near_minimiser(pep, f)
    previous = x
    for k in range(n):
        previous, x = method.step(f, (previous, x))
        f.calls[-1].points[0].named(None if is_zero(rho) else f"y_{k}")
        x.set_name(f"x_{k + 1}")
    z = ((x - rho**2 * previous) / (1 - rho**2)).named(f"z_{n}")
    pep.set_performance_metric(f(z) - f(xs))
    with where_known:
        pep.closed_form = integer_power(rho, 2 * n) * L**2 / (2 * mu)
    return pep
