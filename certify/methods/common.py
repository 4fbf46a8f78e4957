"""What the methods of the catalogue share."""

from contextlib import suppress
from itertools import pairwise

from ..kernel.constants import sqrt
from ..kernel.errors import InputError, TooLarge, Undecided
from ..kernel.functions import SmoothConvexFunction, SmoothStronglyConvexFunction
from ..kernel.numbers import ONE, Number, integer_power, is_nonnegative, is_zero
from ..model.algebra import Point
from ..model.function import Function, Member
from ..model.problem import PEP

# A closed form is left out if it is too large, or if a sign in it is open on a range of parameters.
where_known = suppress(Undecided, TooLarge)


def need(holds: bool, condition: str) -> None:
    if not holds:
        raise InputError(f"this method needs {condition}: change the parameters")


def ascending(*values: Number) -> bool:
    """Whether each value is known to be at most the next."""
    return all(is_nonnegative(b - a) for a, b in pairwise(values))


def larger(a: Number, b: Number) -> Number:
    return a if ascending(b, a) or not b >= a else b


def need_curvature(mu: Number, L: Number) -> None:
    need(L > 0, "L > 0")
    need(0 <= mu <= L, "0 <= mu <= L")


def smooth_function(pep: PEP, mu: Number, L: Number) -> Member:
    need_curvature(mu, L)
    if is_zero(mu):
        return pep.declare_function(SmoothConvexFunction, L=L)
    return pep.declare_function(SmoothStronglyConvexFunction, mu=mu, L=L)


def start_near_minimiser(pep: PEP, f: Function) -> tuple[Point, Point]:
    """x_* and x_0, at most 1 apart."""
    xs, x = f.stationary_point(), pep.set_initial_point("x_0")
    pep.set_initial_condition((x - xs) ** 2 <= 1)
    return xs, x


def gradient_contraction(mu: Number, L: Number, gamma: Number, n: int) -> Number:
    """The factor by which n gradient steps shrink a squared distance."""
    flat, steep = (1 - gamma * mu) ** 2, (1 - gamma * L) ** 2
    if is_zero(larger(flat, steep) - flat):
        return integer_power(1 - gamma * mu, 2 * n)
    return integer_power(1 - gamma * L, 2 * n)


def nesterov_sequence(n: int) -> list[Number]:
    """t_0 = 1, ..., t_{n-1}, where t_{k+1}^2 - t_{k+1} = t_k^2."""
    t: list[Number] = [ONE]
    while len(t) < n:
        t.append((1 + sqrt(4 * t[-1] ** 2 + 1)) / 2)
    return t
