"""What every class of functions or operators provides: its parameters, its wording, and its rules on samples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import MISSING, dataclass, fields
from enum import Enum, auto
from operator import ge, gt, le, lt
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol, TypeAlias, dataclass_transform

from .errors import InputError
from .forms import Vec
from .numbers import ONE, ZERO, Number
from .rules import Family, Sample, Samples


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


_LITERALS = {"0": ZERO, "1": ONE, "inf": None}
_RELATIONS = {"<": lt, "<=": le, ">": gt, ">=": ge}
CLASSES: dict[str, type[Class]] = {}  # those of the modules that are loaded


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Class:
    """A set of functions or operators, given by inequalities that the samples of each member satisfy.

    Each subclass is a frozen dataclass, whose fields are its parameters. Its tables refer to them by `term`.
    """

    # Each completes "f is ...". The first that names no infinite or absent {parameter} is used.
    wordings: ClassVar[list[str]]
    needs: ClassVar[list[str]] = []  # chains such as "0 <= mu <= L", in which a comparison with infinity holds
    curvature_between: ClassVar[tuple[str, str]] = ("-inf", "inf")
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

    def term(self, text: str) -> Limit:
        """The value of "0", "1", "inf", a parameter's name, or the negative of one. None is infinite or absent."""
        name = text.removeprefix("-")
        value = _LITERALS[name] if name in _LITERALS else getattr(self, name)
        return value if value is None or name == text else -value

    def __post_init__(self) -> None:
        for chain in self.needs:
            words = chain.split()
            terms = [self.term(word) for word in words[::2]]
            for left, relation, right in zip(terms, words[1::2], terms[1:]):
                holds = left is None or right is None or _RELATIONS[relation](left, right)
                self.need(holds, " and ".join(self.needs))

    def need(self, holds: bool, condition: str) -> None:
        if not holds:
            raise InputError(f"{type(self).__name__} needs {condition}")

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        return iter(())

    def sample_size(self) -> int:
        return 2

    def curvature(self) -> tuple[Limit, Limit]:
        """(a, b) such that f - a/2 |x|^2 and b/2 |x|^2 - f are convex for each member. None where there is none."""
        low, high = self.curvature_between
        return self.term(low), self.term(high)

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
