"""The classes of functions that are defined by their curvature alone. docs/classes.md gives each one's source."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .classes import Class, Context, Finite, Function, Limit
from .forms import Form
from .numbers import ONE, Number, inverse, is_zero
from .rules import Family, Sample, Samples, pairs, unordered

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
    curvature_between = "0", "inf"


class StronglyConvexFunction(Curved):
    wordings = ["closed, proper and {mu}-strongly convex"]
    mu: Finite
    curvature_between = "mu", "inf"


class SmoothConvexFunction(Curved):
    wordings = ["{L}-smooth and convex", "closed, proper and convex"]
    L: Limit
    needs = ["L >= 0"]
    curvature_between = "0", "L"


class SmoothStronglyConvexFunction(Curved):
    wordings = ["{L}-smooth and {mu}-strongly convex", "closed, proper and {mu}-strongly convex"]
    mu: Finite
    L: Limit
    needs = ["L > 0", "-L <= mu <= L"]
    curvature_between = "mu", "L"


class SmoothFunction(Curved):
    wordings = ["differentiable and {L}-smooth", "differentiable"]
    L: Limit
    needs = ["L >= 0"]
    curvature_between = "-L", "L"

    def realises(self, function: Function, instance: "Instance") -> bool:
        return self.L is not None or instance.is_single_valued(function)
