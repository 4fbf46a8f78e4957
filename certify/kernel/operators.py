"""The classes of operators. docs/classes.md gives each one's source."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from .classes import Class, Context, Finite, Function, FunctionIndex, Limit, VectorIndex
from .errors import require
from .forms import Form, Matrix, Vec, scalar, vector
from .numbers import ONE, ZERO, Number, inverse, is_positive
from .rules import Family, Sample, Samples, each, unordered
from .spectra import gram_inequality, self_adjoint

if TYPE_CHECKING:
    from .witness import Instance


Pairwise = Callable[[Sample, Sample], Form]


def monotone(mu: Number) -> Pairwise:
    return lambda a, b: (a.g - b.g) @ (a.x - b.x) + -mu * (a.x - b.x).squared()


def cocoercive(beta: Number) -> Pairwise:
    return lambda a, b: (a.g - b.g) @ (a.x - b.x) + -beta * (a.g - b.g).squared()


def lipschitz(L: Number) -> Pairwise:
    return lambda a, b: L * L * (a.x - b.x).squared() - (a.g - b.g).squared()


_RULES = {"monotonicity": monotone, "cocoercivity": cocoercive, "comonotonicity": cocoercive, "lipschitz": lipschitz}


def block_diagonal(*blocks: Matrix) -> Matrix:
    return [
        [entry if other is block else Form() for other in blocks for entry in (row if other is block else other[0])]
        for block in blocks
        for row in block
    ]


def triples(samples: Samples, one: Pairwise, other: Pairwise, coupling: Number) -> Iterator[Family]:
    """What three samples must satisfy if an operator with both properties extends them to a fourth point.

    A polynomial in y, t > 0 is nonnegative, and the matrix writes it as a sum of squares (docs/classes.md). PEPit's
    7 by 7 matrix asks for more than that, and excludes members of the class.
    """

    def rule(P: Pairwise, Q: Pairwise, a: Sample, b: Sample, c: Sample) -> Matrix:
        p1, p2, p3, p4, p5, p6, p7 = (scalar(-1 - n) for n in range(7))
        nil, two = Form(), 2 * ONE
        middle = P(b, c) + P(a, c) - P(a, b) - coupling * Q(a, b) - two * (p1 + p2 + p7)
        return block_diagonal(
            [[Q(a, b), p1, p3, nil], [p1, Q(b, c), nil, p4], [p3, nil, Q(a, c), p2], [nil, p4, p2, Q(a, b)]],
            [[P(b, c), p5, nil], [p5, middle, p6], [nil, p6, P(a, c)]],
            [[-two * (p4 + p5), p7], [p7, -two * (p3 + p6)]],
        )

    yield Family("first extension", partial(rule, one, other), (samples,) * 3, choose="increasing")
    yield Family("second extension", partial(rule, other, one), (samples,) * 3, choose="increasing")


class Operator(Class):
    has_values = False


class Paired(Operator):
    """A class that is defined by rules on pairs. `properties` gives each rule's constant; at infinity it is dropped."""

    properties: ClassVar[dict[str, str]]

    def constants(self) -> dict[str, Number]:
        return {name: value for name, term in self.properties.items() if (value := self.term(term)) is not None}

    def is_continuous(self) -> bool:
        constants = self.constants()
        return "lipschitz" in constants or is_positive(constants.get("cocoercivity", ZERO))

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        return (unordered(name, samples, _RULES[name](constant)) for name, constant in self.constants().items())


class MonotoneOperator(Paired):
    wordings = ["a maximal monotone operator"]
    properties = {"monotonicity": "0"}


class StronglyMonotoneOperator(Paired):
    wordings = ["a maximal {mu}-strongly monotone operator"]
    mu: Finite
    properties = {"monotonicity": "mu"}


class CocoerciveOperator(Paired):
    wordings = ["a {beta}-cocoercive operator"]
    beta: Finite
    needs = ["beta >= 0"]
    properties = {"cocoercivity": "beta"}


class NegativelyComonotoneOperator(Paired):
    wordings = ["a maximal {rho}-negatively comonotone operator"]
    rho: Finite
    properties = {"comonotonicity": "-rho"}


class LipschitzOperator(Paired):
    wordings = ["a {L}-Lipschitz operator", "any set-valued operator"]
    L: Limit
    needs = ["L >= 0"]
    properties = {"lipschitz": "L"}


class NonexpansiveOperator(Paired):
    wordings = ["a nonexpansive operator, with the infimal displacement vector {v}", "a nonexpansive operator"]
    v: VectorIndex = None
    properties = {"lipschitz": "1"}

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        if self.v is not None:
            yield each("displacement", samples, lambda a: vector(self.v) @ (a.x - a.g - vector(self.v)))

    def realises(self, function: Function, instance: "Instance") -> bool:
        return self.v is None or any(instance.vanishes(a.x - a.g - vector(self.v)) for a in function.samples)


class LipschitzStronglyMonotoneOperatorCheap(LipschitzOperator):
    wordings = ["a {L}-Lipschitz and {mu}-strongly monotone operator", "a {mu}-strongly monotone operator"]
    mu: Finite
    needs = ["0 <= mu <= L"]
    properties = {"lipschitz": "L", "monotonicity": "mu"}
    sufficient = False


class LipschitzStronglyMonotoneOperatorExpensive(LipschitzStronglyMonotoneOperatorCheap):
    wordings = LipschitzStronglyMonotoneOperatorCheap.wordings

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        if (L := self.L) is not None and L > 0:
            # Both properties are in units of |g|^2, so their coupling must have no unit.
            yield from triples(
                samples, lipschitz(L), lambda a, b: 2 * L * monotone(self.mu)(a, b), 2 * self.mu * inverse(L)
            )


class CocoerciveStronglyMonotoneOperatorCheap(CocoerciveOperator):
    wordings = ["a {beta}-cocoercive and {mu}-strongly monotone operator"]
    mu: Finite
    properties = {"cocoercivity": "beta", "monotonicity": "mu"}
    sufficient = False

    def __post_init__(self) -> None:
        self.need(self.beta >= 0 and self.mu >= 0 and self.mu * self.beta <= 1, "mu >= 0, beta >= 0 and mu beta <= 1")


class CocoerciveStronglyMonotoneOperatorExpensive(CocoerciveStronglyMonotoneOperatorCheap):
    wordings = CocoerciveStronglyMonotoneOperatorCheap.wordings

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        if self.beta > 0:
            yield from triples(samples, monotone(self.mu), cocoercive(self.beta), 4 * self.mu * self.beta - 2)


class LinearOperator(Operator):
    wordings = ["a linear operator of norm at most {L}", "a linear operator"]
    L: Limit
    needs = ["L >= 0"]

    def is_continuous(self) -> bool:
        return self.L is not None

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        if (L := self.L) is not None:
            yield from gram_inequality("norm", samples, lambda a, b: L * L * (a.x @ b.x) - a.g @ b.g)

    def realises(self, function: Function, instance: "Instance") -> bool:
        return self.L is not None


class Transpose(Operator):
    wordings = ["the transpose of {of}"]
    of: FunctionIndex

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        base = statement.functions[self.of]
        count = sum(isinstance(f.kind, Transpose) and f.kind.of == self.of for f in statement.functions)
        require(type(base.kind) is LinearOperator and count == 1, "a transpose needs a LinearOperator of its own")
        over = (dict(enumerate(base.samples)), samples)
        yield Family("adjoint", lambda a, b: a.g @ b.x - a.x @ b.g, over, True, "all")
        yield from base.kind.families(samples, statement)


class SkewSymmetricLinearOperator(LinearOperator):
    wordings = ["a skew-symmetric linear operator of norm at most {L}", "a skew-symmetric linear operator"]

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield each("orthogonality", samples, lambda a: a.g @ a.x, equality=True)
        yield unordered("antisymmetry", samples, lambda a, b: a.g @ b.x + b.g @ a.x, equality=True)
        yield from super().families(samples, statement)


class SymmetricLinearOperator(LinearOperator):
    wordings = [
        "a symmetric linear operator with its eigenvalues between {mu} and {L}",
        "a symmetric linear operator with its eigenvalues at or above {mu}",
    ]
    mu: Finite
    needs = ["mu <= L"]

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from self_adjoint(samples, Vec({}), self.mu, self.L)
