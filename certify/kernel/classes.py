"""What every class of functions or operators provides."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields
from enum import Enum
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeAlias

from . import limits
from .errors import InputError
from .forms import Form, Matrix
from .numbers import Number
from .statement import Family, Function, Sample, Statement

if TYPE_CHECKING:
    from .witness import Instance

# The file format reads a class's parameters by these annotations.
Limit: TypeAlias = "Number | None"  # None is infinity
Option: TypeAlias = "Number | None"
Numbers: TypeAlias = "tuple[Number, ...]"
VectorIndex: TypeAlias = "int | None"
FunctionIndex: TypeAlias = int
Samples: TypeAlias = Mapping[int, Sample]


class Kind(Enum):
    """What a parameter of a class holds."""

    NUMBER = "Number"
    LIMIT = "Limit"  # a number, or None for infinity
    OPTION = "Option"  # a number, or None
    NUMBERS = "Numbers"
    VECTOR = "VectorIndex"  # or None
    FUNCTION = "FunctionIndex"


class Parameter(NamedTuple):
    name: str
    kind: Kind
    is_required: bool  # else it is None unless given


CLASSES: dict[str, type[Class]] = {}


@dataclass(frozen=True)
class Class:
    """A set of functions or operators, given by inequalities that the samples of each member satisfy."""

    wording: ClassVar[str]  # completes "f is ...", with {parameters}
    has_values: ClassVar[bool] = True
    sufficient: ClassVar[bool] = True  # samples that satisfy the inequalities come from a member

    def __init_subclass__(cls) -> None:
        if "wording" in vars(cls):
            CLASSES[cls.__name__] = cls

    @classmethod
    def parameters(cls) -> list[Parameter]:
        return [Parameter(field.name, Kind(field.type), field.default is MISSING) for field in fields(cls)]

    def need(self, holds: bool, condition: str) -> None:
        if not holds:
            raise InputError(f"{type(self).__name__} needs {condition}")

    def families(self, samples: Samples, statement: Statement) -> Iterator[Family]:
        return iter(())

    def sample_size(self) -> int:
        return 2

    def curvature(self) -> tuple[Limit, Limit]:
        """(a, b) such that f - a/2 |x|^2 and b/2 |x|^2 - f are convex for each member. None where there is none."""
        return None, None

    def is_continuous(self) -> bool:
        """Whether the inequalities alone give equal gradients at equal points."""
        return self.curvature()[1] is not None

    def realises(self, function: Function, instance: Instance) -> bool:
        """Whether a member has the samples of this instance, which satisfies the inequalities."""
        return self.sufficient


def pairs(name: str, samples: Samples, rule: Callable[[Sample, Sample], Form | Matrix]) -> Family:
    return Family(name, rule, (samples, samples))


def unordered(name: str, samples: Samples, rule: Callable[[Sample, Sample], Form], equality: bool = False) -> Family:
    return Family(name, rule, (samples, samples), equality, "increasing")


def each(name: str, samples: Samples, rule: Callable[[Sample], Form], equality: bool = False) -> Family:
    return Family(name, rule, (samples,), equality)


def gram_inequality(name: str, samples: Samples, entry: Callable[[Sample, Sample], Form]) -> Iterator[Family]:
    """The matrix of entry(a, b), made symmetric, is positive semidefinite."""

    def matrix() -> Matrix:
        limits.hold(20 * len(samples) ** 2)
        limits.spend(200 * len(samples) ** 2)
        return [[(entry(a, b) + entry(b, a)) / 2 for b in samples.values()] for a in samples.values()]

    if samples:
        yield Family(name, matrix)


@dataclass(frozen=True)
class UserDefined(Class):
    wording = "any function or operator whose samples satisfy the hypotheses"
    sufficient = False
