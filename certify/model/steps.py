"""The primitive steps, with PEPit's names, arguments and results."""

from collections.abc import Sequence
from typing import Any

from ..kernel.errors import InputError
from ..kernel.numbers import ZERO, Number, inverse, is_zero
from ..numbers.convert import exact
from .algebra import Expression, Point
from .function import Function, Move, totals


def _minimise(
    f: Function, x: Point, gradient: Point, tilt: Sequence[Point] = (), start: Point | None = None, pull: Number = ZERO
) -> Expression:
    return totals(f._record(Move("argmin", f._place(x, gradient), start, tilt, pull)))[1]


def _sample(f: Function, gradient: Point) -> tuple[Point, Expression]:
    """A new point at which f has this subgradient, and the value there."""
    x = Point()
    return x, totals(f._place(x, gradient))[1]


def proximal_step(x0: Point, f: Function, gamma: Any) -> tuple[Point, Point, Expression]:
    """x = argmin gamma f + |. - x0|^2 / 2, or the resolvent of an operator. Returns x, its subgradient and f(x)."""
    gamma, gradient = exact(gamma), Point()
    x = x0 - gradient * gamma
    if is_zero(gamma):
        return x, gradient, totals(f._place(x, gradient))[1]
    return x, gradient, _minimise(f, x, gradient, start=x0, pull=inverse(gamma))


def shifted_optimization_step(dir: Point, f: Function) -> tuple[Point, Point, Expression]:
    """x = argmin f - <dir, .>. Returns x, its subgradient and f(x)."""
    x = Point()
    return x, dir, _minimise(f, x, dir, [dir])


def linear_optimization_step(dir: Point, ind: Function) -> tuple[Point, Point, Expression]:
    """x = argmin <dir, .> over the set whose indicator is `ind`. Returns x, its normal vector and ind(x)."""
    return shifted_optimization_step(-dir, ind)


def bregman_gradient_step(gx0: Point, sx0: Point, mirror_map: Function, gamma: Any) -> tuple[Point, Point, Expression]:
    """A mirror step from where the mirror map has the gradient sx0. Returns x, and that map's gradient and value."""
    return shifted_optimization_step(sx0 - gx0 * gamma, mirror_map)


def bregman_proximal_step(
    sx0: Point, mirror_map: Function, min_function: Function, gamma: Any
) -> tuple[Point, Point, Expression, Point, Expression]:
    """x = argmin gamma f + h - <sx0, .>. Returns x, then the subgradient and value of h, then those of f."""
    gamma, x, gradient = exact(gamma), Point(), Point()
    mirrored = sx0 - gradient * gamma
    of_f, of_h = min_function._place(x, gradient), mirror_map._place(x, mirrored)
    mirror_map._record(Move("argmin", [*((gamma * w, f, call) for w, f, call in of_f), *of_h], None, [sx0]))
    return x, mirrored, totals(of_h)[1], gradient, totals(of_f)[1]


def exact_linesearch_step(
    x0: Point, f: Function, directions: Sequence[Point], name: str | None = None
) -> tuple[Point, Point, Expression]:
    """x = argmin f over x0 + span(directions). Returns x, its gradient and f(x)."""
    x = Point(name)
    return x, *totals(f._record(Move("line search", f.calls_at(x), x0, list(directions))))


def inexact_gradient_step(
    x0: Point, f: Function, gamma: Any, epsilon: Any, notion: str = "absolute"
) -> tuple[Point, Point, Expression]:
    """x = x0 - gamma d, where d is within epsilon (or epsilon |g|) of the gradient g. Returns x, d and f(x0)."""
    if notion not in ("absolute", "relative"):
        raise InputError(f"notion must be 'absolute' or 'relative', not {notion!r}")
    gradient, value = f.oracle(x0)
    direction, allowed = Point(), exact(epsilon) ** 2
    f.add_constraint((gradient - direction) ** 2 <= (allowed if notion == "absolute" else gradient**2 * allowed))
    return x0 - direction * gamma, direction, value


def epsilon_subgradient_step(x0: Point, f: Function, gamma: Any) -> tuple[Point, Point, Expression, Expression]:
    """x = x0 - gamma g for an epsilon-subgradient g. Returns x, g, f(x0) and the free number epsilon."""
    value, gradient, epsilon = f.value(x0), Point(), Expression()
    contact, value_there = _sample(f, gradient)
    f.add_constraint(value - value_there - gradient * (x0 - contact) <= epsilon)
    return x0 - gradient * gamma, gradient, value, epsilon


def inexact_proximal_step(
    x0: Point, f: Function, gamma: Any, opt: str = "PD_gapII"
) -> tuple[Point, Point, Expression, Point, Point, Expression, Expression]:
    """A primal point x and a dual point v, a subgradient at w, whose duality gap in the proximal problem is bounded.

    Returns x, its subgradient, f(x), w, v, f(w) and the bound. PD_gapII takes v at x, and PD_gapIII v = (x0 - x)/gamma.
    """
    if opt not in ("PD_gapI", "PD_gapII", "PD_gapIII"):
        raise InputError(f"opt must be 'PD_gapI', 'PD_gapII' or 'PD_gapIII', not {opt!r}")
    gradient, bound = Point(), Expression()
    if opt == "PD_gapII":
        error = Point()
        x = x0 - gradient * gamma + error
        value = totals(f._place(x, gradient))[1]
        f.add_constraint(error**2 / 2 <= bound)
        return x, gradient, value, x, gradient, value, bound
    x, value = _sample(f, gradient)
    dual = Point() if opt == "PD_gapI" else (x0 - x) / gamma
    contact, value_there = _sample(f, dual)
    gap = (value - value_there - dual * (x - contact)) * gamma
    f.add_constraint((gap + (x - x0 + dual * gamma) ** 2 / 2 if opt == "PD_gapI" else gap) <= bound)
    return x, gradient, value, contact, dual, value_there, bound
