"""What every class of functions or operators provides: its parameters, its wording, and its rules on samples."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from enum import Enum, auto
from itertools import product
from math import prod
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, TypeAlias, dataclass_transform

from . import limits
from .errors import InputError
from .forms import Form, Matrix, Vec, scalar, vector
from .numbers import Number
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


class Kind(Enum):
    """What a parameter of a class holds."""

    NUMBER = auto()
    LIMIT = auto()  # a number, or None for infinity
    OPTION = auto()  # a number, or None
    NUMBERS = auto()
    VECTOR = auto()  # an index, or None
    FUNCTION = auto()  # an index


# The types with which a class declares its parameters.
Finite: TypeAlias = Annotated[Number, Kind.NUMBER]
Limit: TypeAlias = Annotated[Number | None, Kind.LIMIT]
Option: TypeAlias = Annotated[Number | None, Kind.OPTION]
Numbers: TypeAlias = Annotated[tuple[Number, ...], Kind.NUMBERS]
VectorIndex: TypeAlias = Annotated[int | None, Kind.VECTOR]
FunctionIndex: TypeAlias = Annotated[int, Kind.FUNCTION]


class Parameter(NamedTuple):
    name: str
    kind: Kind
    is_required: bool  # else it is None unless given


CLASSES: dict[str, type[Class]] = {}  # those of the modules that are loaded


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Class:
    """A set of functions or operators, given by inequalities that the samples of each member satisfy.

    Each subclass is a frozen dataclass, whose fields are its parameters.
    """

    # Each completes "f is ...". The first that names no infinite or absent {parameter} is used.
    wordings: ClassVar[list[str]]
    has_values: ClassVar[bool] = True
    constrains_values: ClassVar[bool] = True  # else a witness's values are not those of the member that it stands for
    sufficient: ClassVar[bool] = True  # samples that satisfy the inequalities come from a member

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)
        if "wordings" in vars(cls):
            CLASSES[cls.__name__] = cls

    @classmethod
    def parameters(cls) -> list[Parameter]:
        declared: Sequence[Any] = fields(cls)
        return [Parameter(field.name, field.type.__metadata__[0], field.default is MISSING) for field in declared]

    def arguments(self) -> list[tuple[str, Kind, Any]]:
        return [(name, kind, getattr(self, name)) for name, kind, _ in self.parameters()]

    def wording(self) -> str:
        absent = [f"{{{name}}}" for name, _, value in self.arguments() if value is None]
        return next(text for text in self.wordings if not any(name in text for name in absent))

    def need(self, holds: bool, condition: str) -> None:
        if not holds:
            raise InputError(f"{type(self).__name__} needs {condition}")

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        return iter(())

    def sample_size(self) -> int:
        return 2

    def curvature(self) -> tuple[Limit, Limit]:
        """(a, b) such that f - a/2 |x|^2 and b/2 |x|^2 - f are convex for each member. None where there is none."""
        return None, None

    def is_continuous(self) -> bool:
        """Whether the inequalities alone give equal gradients at equal points."""
        return self.curvature()[1] is not None

    def realises(self, function: Function, instance: Any) -> bool:
        """Whether a member has the samples of this `witness.Instance`, which satisfies the inequalities."""
        return self.sufficient


@dataclass(frozen=True)
class Function:
    """A member of a class. With `single_valued`, its oracle makes one fixed choice at each point."""

    name: str
    kind: Class
    samples: Sequence[Sample]
    single_valued: bool = False


class Context(Protocol):
    """What the rules of a class or of a step may ask of the statement."""

    @property
    def functions(self) -> Sequence[Function]: ...

    def vanishes(self, u: Vec) -> bool: ...


class UserDefined(Class):
    wordings = ["any function or operator whose samples satisfy the hypotheses"]
    sufficient = False
