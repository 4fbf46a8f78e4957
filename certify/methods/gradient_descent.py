"""Gradient descent on a smooth convex function: n steps of length gamma, or a list of steps.

Bounds f(x_n) - f_* for |x_0 - x_*| <= 1. With `steps`, L is 1 unless it is given.
Source: Drori and Teboulle, Performance of first-order methods for smooth convex minimization, 2014.
"""

from ..kernel.errors import InputError
from ..kernel.functions import SmoothStronglyConvexFunction
from ..kernel.numbers import ONE, ZERO, Number, integer_power, is_zero
from ..model.function import Function
from ..model.problem import PEP
from .common import ascending, larger, need_curvature, smooth_function, start_near_minimiser, where_known
from .iteration import Iteration, State


def iteration(L: Number, gamma: Number, mu: Number = ZERO) -> Iteration:
    need_curvature(mu, L)

    def step(f: Function, state: State) -> State:
        return (state[0] - gamma * f.gradient(state[0]),)

    return Iteration(SmoothStronglyConvexFunction, {"mu": mu, "L": L}, 1, step)


def problem(
    L: Number | None = None,
    gamma: Number | None = None,
    n: int | None = None,
    steps: list[Number] | None = None,
    mu: Number = ZERO,
) -> PEP:
    if steps is None and L is not None and gamma is not None and n is not None:
        steps = [gamma] * n
    elif steps is None or gamma is not None or n not in (None, len(steps)):
        raise InputError("gradient-descent needs either all of L, gamma and n, or a list such as steps=[1, 3/2]")
    L = ONE if L is None else L
    pep = PEP()
    f = smooth_function(pep, mu, L)
    xs, x = start_near_minimiser(pep, f)
    for length in steps:
        (x,) = iteration(L, length, mu).step(f, (x,))
    pep.set_performance_metric(f(x) - f(xs))
    with where_known:
        pep.closed_form = _worst_case(L, [L * length for length in steps], mu / L)
    return pep


def _worst_case(L: Number, steps: list[Number], q: Number) -> Number | None:
    """The steps are in units of 1/L. A Huber function attains it for short steps, and a quadratic for long."""
    h, n = steps[0], len(steps)
    short = all(ascending(ZERO, step, ONE) for step in steps)
    if short and is_zero(q):
        return L / (4 * sum(steps, ZERO) + 2)
    if not (ascending(ZERO, h) and all(is_zero(step - h) for step in steps)):
        return None
    quadratic = L / 2 * integer_power(1 - h, 2 * n)
    if ascending(2 * ONE, h):
        return quadratic
    decay = integer_power(1 - q * h, 2 * n)
    huber = L / (4 * n * h + 2) if is_zero(q) else L / 2 * q * decay / (1 - (1 - q) * decay)
    return huber if short else larger(huber, quadratic)
