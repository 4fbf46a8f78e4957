"""The rules that quadratics share with linear operators: each is one matrix over all the samples."""

from collections.abc import Callable, Iterator

from . import limits
from .classes import Limit
from .forms import Form, Matrix, Vec
from .numbers import Number
from .rules import Family, Sample, Samples, unordered


def gram_inequality(name: str, samples: Samples, entry: Callable[[Sample, Sample], Form]) -> Iterator[Family]:
    """The matrix of entry(a, b), made symmetric, is positive semidefinite."""

    def matrix() -> Matrix:
        limits.hold(20 * len(samples) ** 2)
        limits.spend(200 * len(samples) ** 2)
        return [[(entry(a, b) + entry(b, a)) / 2 for b in samples.values()] for a in samples.values()]

    if samples:
        yield Family(name, matrix)


def self_adjoint(samples: Samples, origin: Vec, mu: Number, L: Limit) -> Iterator[Family]:
    """g = Q (x - origin) for a symmetric Q with eigenvalues between mu and L."""

    def entry(a: Sample, b: Sample) -> Form:
        above: Vec = a.g - mu * (a.x - origin)
        return above @ (b.x - origin if L is None else L * (b.x - origin) - b.g)

    yield unordered("symmetry", samples, lambda a, b: a.g @ (b.x - origin) - b.g @ (a.x - origin), equality=True)
    yield from gram_inequality("spectrum", samples, entry)
