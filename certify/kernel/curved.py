"""The classes of functions that are defined by their curvature alone. docs/classes.md gives each one's source."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .classes import Class, Context, Family, Finite, Function, Limit, Sample, Samples, pairs, unordered
from .forms import Form
from .numbers import ONE, ZERO, Number, inverse, is_zero

if TYPE_CHECKING:
    from .witness import Instance


def gap(a: Sample, b: Sample) -> Form:
    """How far f(a) lies above the tangent at b."""
    return Form(((-ONE, b.g, a.x - b.x),), {} if a.value == b.value else {a.value: ONE, b.value: -ONE})


def curved(mu: Number, L: Limit) -> Callable[[Sample, Sample], Form]:
    """The inequality of functions whose curvature lies between mu < L."""
    if L is None:
        return lambda a, b: gap(a, b) + (a.x - b.x).squared(-mu / 2)
    step = inverse(L)
    smooth, strong, plain = -step / 2, -mu * L * inverse(2 * (L - mu)), is_zero(mu)

    def rule(a: Sample, b: Sample) -> Form:
        dg = a.g - b.g
        form = gap(a, b) + dg.squared(smooth)
        return form if plain else form + (a.x - b.x - step * dg).squared(strong)

    return rule


class Curved(Class):
    """A class that is defined by `curvature` alone."""

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        mu, L = self.curvature()
        if mu is not None and L is not None and is_zero(L - mu):
            yield pairs("interpolation", samples, curved(mu, None))
            yield unordered("affine gradient", samples, lambda a, b: -(a.g - b.g - mu * (a.x - b.x)).squared())
        elif mu is not None:
            yield pairs("interpolation", samples, curved(mu, L))


class ConvexFunction(Curved):
    wordings = ["closed, proper and convex"]

    def curvature(self) -> tuple[Limit, Limit]:
        return ZERO, None


class StronglyConvexFunction(Curved):
    wordings = ["closed, proper and {mu}-strongly convex"]
    mu: Finite

    def curvature(self) -> tuple[Limit, Limit]:
        return self.mu, None


class SmoothConvexFunction(Curved):
    wordings = ["{L}-smooth and convex", "closed, proper and convex"]
    L: Limit

    def __post_init__(self) -> None:
        self.need(self.L is None or self.L >= 0, "L >= 0")

    def curvature(self) -> tuple[Limit, Limit]:
        return ZERO, self.L


class SmoothStronglyConvexFunction(Curved):
    wordings = ["{L}-smooth and {mu}-strongly convex", "closed, proper and {mu}-strongly convex"]
    mu: Finite
    L: Limit

    def __post_init__(self) -> None:
        self.need(self.L is None or (self.L > 0 and -self.L <= self.mu <= self.L), "L > 0 and -L <= mu <= L")

    def curvature(self) -> tuple[Limit, Limit]:
        return self.mu, self.L


class SmoothFunction(Curved):
    wordings = ["differentiable and {L}-smooth", "differentiable"]
    L: Limit

    def __post_init__(self) -> None:
        self.need(self.L is None or self.L >= 0, "L >= 0")

    def curvature(self) -> tuple[Limit, Limit]:
        return (None, None) if self.L is None else (-self.L, self.L)

    def realises(self, function: Function, instance: "Instance") -> bool:
        return self.L is not None or instance.is_single_valued(function)
