"""The heavy-ball method with step alpha and momentum beta, on a smooth strongly convex function.

Bounds f(x_n) - f_* for f(x_0) - f_* <= 1.
Source: Ghadimi, Feyzmahdavian and Johansson, Global convergence of the heavy-ball method for convex optimization, 2015.
"""

from ..kernel.numbers import ONE, ZERO, Number, integer_power
from ..model.problem import PEP
from .common import ascending, need_curvature, where_known
from .iteration import Iteration, State, momentum


def iteration(mu: Number, L: Number, alpha: Number, beta: Number) -> Iteration:
    need_curvature(mu, L)
    return momentum(mu, L, alpha, beta, ZERO)


def problem(mu: Number, L: Number, alpha: Number, beta: Number, n: int) -> PEP:
    method, pep = iteration(mu, L, alpha, beta), PEP()
    f = method.declare(pep)
    xs, x = f.stationary_point(), pep.set_initial_point("x_0")
    pep.set_initial_condition(f(x) - f(xs) <= 1)
    state: State = (x, x)
    for _ in range(n):
        state = method.step(f, state)
    pep.set_performance_metric(f(state[-1]) - f(xs))
    with where_known:
        if ascending(ZERO, alpha * L, ONE) and ascending(beta**2, (1 - alpha * mu) * (1 - alpha * L)):
            pep.closed_form = integer_power(1 - alpha * mu, n)
    return pep
