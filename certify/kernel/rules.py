"""Samples of a function or an operator, and families of constraints on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Literal, TypeAlias

from . import limits
from .forms import Form, Matrix, Vec, scalar, vector
from .precision import cached


@dataclass(frozen=True)
class Sample:
    """A point and a subgradient or image there, with the value if there is one. For a partition, a vector's blocks."""

    vectors: tuple[int, ...]
    value: int | None = None

    @cached
    def v(self) -> list[Vec]:
        return [vector(index) for index in self.vectors]

    @property
    def x(self) -> Vec:
        return self.v[0]

    @property
    def g(self) -> Vec:
        return self.v[1]

    @cached
    def f(self) -> Form:
        return scalar(self.value)


Samples: TypeAlias = Mapping[int, Sample]


@dataclass(frozen=True)
class Family:
    """Constraints `rule(*samples)`, one for each choice of a sample from each of `over`.

    The rule gives a form that is >= 0 (or zero, with `equality`), or a matrix that is positive semidefinite.
    `choose` leaves out choices that say nothing new. "increasing" is for rules symmetric in the first two samples.
    """

    name: str
    rule: Callable[..., Form | Matrix]
    over: Sequence[Samples] = ()
    equality: bool = False
    choose: Literal["all", "distinct", "increasing"] = "distinct"

    def matrix(self, at: Sequence[int]) -> Matrix:
        limits.spend(100)
        result = self.rule(*(samples[k] for samples, k in zip(self.over, at)))
        return [[result]] if isinstance(result, Form) else result

    def choices(self) -> Iterator[tuple[int, ...]]:
        limits.spend(50 * prod(map(len, self.over)))
        for at in product(*self.over):
            distinct = len(set(at)) == len(at)
            if self.choose == "all" or (distinct and (self.choose == "distinct" or at[0] < at[1])):
                yield at


def pairs(name: str, samples: Samples, rule: Callable[[Sample, Sample], Form | Matrix]) -> Family:
    return Family(name, rule, (samples, samples))


def unordered(name: str, samples: Samples, rule: Callable[[Sample, Sample], Form], equality: bool = False) -> Family:
    return Family(name, rule, (samples, samples), equality, "increasing")


def each(name: str, samples: Samples, rule: Callable[[Sample], Form], equality: bool = False) -> Family:
    return Family(name, rule, (samples,), equality)
