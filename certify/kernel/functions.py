"""The further classes of functions, beside those of curved.py. docs/classes.md gives each one's source."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .classes import Class, Context, Finite, Function, FunctionIndex, Limit, Numbers, Option, VectorIndex
from .curved import ConvexFunction as ConvexFunction
from .curved import SmoothConvexFunction as SmoothConvexFunction
from .curved import SmoothFunction as SmoothFunction
from .curved import SmoothStronglyConvexFunction as SmoothStronglyConvexFunction
from .curved import StronglyConvexFunction as StronglyConvexFunction
from .curved import curved, gap
from .errors import require
from .forms import Form, Matrix, Vec, constant, scalar, vector
from .numbers import inverse, is_positive
from .rules import Family, Sample, Samples, each, pairs, unordered
from .spectra import self_adjoint

if TYPE_CHECKING:
    from .witness import Instance


def bounded_gradients(samples: Samples, M: Limit) -> Iterator[Family]:
    if M is not None:
        yield each("lipschitz", samples, lambda a: constant(M * M) - a.g.squared())


def minimisers(samples: Samples, statement: Context) -> Samples:
    found = {k: a for k, a in samples.items() if statement.vanishes(a.g)}
    require(bool(found), "a class that is defined by its minimiser has no sample with gradient zero")
    return found


class SmoothConvexLipschitzFunction(SmoothConvexFunction):
    wordings = [
        "{L}-smooth, convex and {M}-Lipschitz",
        "convex and {M}-Lipschitz",
        "{L}-smooth and convex",
        "closed, proper and convex",
    ]
    M: Limit
    needs = ["L >= 0", "M >= 0"]

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        yield from bounded_gradients(samples, self.M)


class ConvexLipschitzFunction(ConvexFunction):
    wordings = ["convex and {M}-Lipschitz", "closed, proper and convex"]
    M: Limit
    needs = ["M >= 0"]

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        yield from bounded_gradients(samples, self.M)


class ConvexSupportFunction(ConvexLipschitzFunction):
    wordings = [
        "the support function of a closed convex set within distance {M} of the origin",
        "the support function of a closed convex set",
    ]
    M: Limit = None

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield each("value", samples, lambda a: a.f - a.g @ a.x, equality=True)
        yield pairs("support", samples, lambda a, b: (a.g - b.g) @ a.x)
        yield from bounded_gradients(samples, self.M)


class ConvexIndicatorFunction(ConvexFunction):
    wordings = [
        "the indicator of a closed convex set of diameter at most {D}, within distance {R} of {center}",
        "the indicator of a closed convex set of diameter at most {D}",
        "the indicator of a closed convex set, within distance {R} of {center}",
        "the indicator of a closed convex set",
    ]
    D: Limit = None
    R: Limit = None
    center: VectorIndex = None
    needs = ["D >= 0", "R >= 0"]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.need(self.R is None or self.center is not None, "a center for its radius")

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        D, R = self.D, self.R
        yield each("value", samples, lambda a: a.f, equality=True)
        yield pairs("normal cone", samples, lambda a, b: b.g @ (b.x - a.x))
        if D is not None:
            yield unordered("diameter", samples, lambda a, b: constant(D * D) - (a.x - b.x).squared())
        if R is not None:
            yield each("radius", samples, lambda a: constant(R * R) - (a.x - vector(self.center)).squared())


class ConvexQGFunction(ConvexFunction):
    wordings = ["convex, and at most {L}/2 times the squared distance to its minimisers above its minimum", "convex"]
    L: Limit
    needs = ["L > 0"]

    def growth(self, best: Sample, a: Sample) -> Form:
        return gap(best, a) if self.L is None else gap(best, a) - a.g.squared() / (2 * self.L)

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        yield Family("quadratic growth", self.growth, (minimisers(samples, statement), samples))

    def realises(self, function: Function, instance: "Instance") -> bool:
        # Every sample at the minimum value is a minimiser, whatever subgradient it was given.
        s = next(iter(minimisers(dict(enumerate(function.samples)), instance.statement).values()))
        lowest = [best for best in function.samples if not instance.is_positive(best.f - s.f)]
        return all(instance.is_nonnegative(self.growth(best, a)) for best in lowest for a in function.samples)


class RsiEbFunction(Class):
    wordings = [
        "a function with a restricted secant constant {mu} and an error bound constant {L} about each stationary point",
        "a function with a restricted secant constant {mu} about each stationary point",
    ]
    constrains_values = False
    mu: Finite
    L: Limit
    needs = ["0 <= mu <= L"]

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        mu, L, over = self.mu, self.L, (minimisers(samples, statement), samples)
        yield Family("restricted secant", lambda s, a: a.g @ (a.x - s.x) - mu * (a.x - s.x).squared(), over)
        if L is not None:
            yield Family("error bound", lambda s, a: L * L * (a.x - s.x).squared() - a.g.squared(), over)

    def realises(self, function: Function, instance: "Instance") -> bool:
        # The interpolant needs room between the two constants, and says nothing about values.
        used = instance.scalars_outside(function)
        room = is_positive(self.mu) and (self.L is None or is_positive(self.L - self.mu))
        point = {a.value: a.x for a in function.samples}
        free = all(a.value not in used and instance.vanishes(a.x - point[a.value]) for a in function.samples)
        return room and free and instance.is_single_valued(function)


class SmoothStronglyConvexQuadraticFunction(Class):
    wordings = [
        "a quadratic whose Hessian has its eigenvalues between {mu} and {L}",
        "a quadratic whose Hessian has its eigenvalues at or above {mu}",
    ]
    mu: Finite
    L: Limit
    needs = ["mu <= L"]
    curvature_between = "mu", "L"

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        first, s = next(iter(minimisers(samples, statement).items()))
        rest = {k: a for k, a in samples.items() if k != first}
        yield each("value", rest, lambda a: a.f - s.f - a.g @ (a.x - s.x) / 2, equality=True)
        yield from self_adjoint(rest, s.x, self.mu, self.L)

    def realises(self, function: Function, instance: "Instance") -> bool:
        return self.L is not None


class Lojasiewicz(Class):
    sufficient = False
    mu: Finite
    L: Finite
    needs = ["0 < mu <= L"]
    curvature_between = "-L", "L"

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        over = (samples, minimisers(samples, statement))
        yield Family("lojasiewicz", lambda a, s: a.g.squared() / (2 * self.mu) - a.f + s.f, over)
        yield Family("descent", lambda a, s: a.f - s.f - a.g.squared() / (2 * self.L), over)
        yield pairs("interpolation", samples, curved(-self.L, self.L))

    def parts(self, a: Sample, b: Sample, s: Sample) -> tuple[Form, Form, Form]:
        mu, L = self.mu, self.L
        below, above = a.f - s.f - a.g.squared() / (2 * L), b.f - s.f + b.g.squared() / (2 * L)
        return curved(-L, L)(a, b), (L + mu) * below, (L - mu) * above


class SmoothQuadraticLojasiewiczFunctionCheap(Lojasiewicz):
    wordings = ["{L}-smooth, with a minimiser and the Lojasiewicz constant {mu}"]
    alpha: Option = None

    def __post_init__(self) -> None:
        super().__post_init__()
        mu, L, alpha = self.mu, self.L, self.alpha
        self.need(alpha is None or 0 <= alpha * (2 * L + mu) <= 2 * mu, "0 <= alpha <= 2 mu / (2 L + mu)")

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        if (alpha := self.alpha) is not None:
            s = next(iter(minimisers(samples, statement).values()))
            weight = alpha * inverse((1 - alpha) * (2 * self.mu - (self.L + self.mu) * alpha))

            def rule(a: Sample, b: Sample) -> Form:
                smooth, below, above = self.parts(a, b, s)
                gain: Form = weight * ((1 - alpha) ** 2 * below - above)
                return smooth - gain

            yield pairs("strengthened", samples, rule)


class SmoothQuadraticLojasiewiczFunctionExpensive(Lojasiewicz):
    wordings = SmoothQuadraticLojasiewiczFunctionCheap.wordings

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        mu, L, s = self.mu, self.L, next(iter(minimisers(samples, statement).values()))
        share, p, q, nil = mu * inverse(2 * L + mu), scalar(-1), scalar(-2), Form()

        def rule(a: Sample, b: Sample) -> Matrix:
            # The cheap class's inequality at every alpha at once: a cubic that is nonnegative on an interval.
            smooth, below, above = self.parts(a, b, s)
            corner = above - below - 2 * mu * smooth + L * smooth - 4 * share * p
            side = p - share * q + (L + mu) / 2 * smooth + below
            first = (2 * L + mu) * smooth
            return [[corner, side, nil, nil], [side, q - below, nil, nil], [nil, nil, first, p], [nil, nil, p, q]]

        yield pairs("strengthened", samples, rule)


class BlockPartition(Class):
    wordings = ["a splitting of the space into {d} orthogonal blocks"]
    has_values = False
    d: Finite

    def __post_init__(self) -> None:
        self.need(str(self.d) in map(str, range(1, 101)), "a whole number of blocks from 1 to 100")

    def sample_size(self) -> int:
        return 1 + int(str(self.d))

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        for a in samples.values():
            require(statement.vanishes(sum(a.v[1:], Vec({})) - a.x), "a vector is not the sum of its blocks")
        for j in range(1, self.sample_size()):
            for k in range(1, j):
                name, over = f"blocks {k} and {j}", (samples, samples)
                yield Family(name, lambda a, b, j=j, k=k: a.v[k] @ b.v[j], over, True, "all")


class BlockSmoothConvexFunctionCheap(ConvexFunction):
    wordings = ["convex, and smooth along the blocks of {partition} with constants {L}"]
    sufficient = False
    partition: FunctionIndex
    L: Numbers

    def __post_init__(self) -> None:
        self.need(all(L > 0 for L in self.L), "L > 0 for each block")

    def is_continuous(self) -> bool:
        return True

    def with_blocks(self, samples: Samples, statement: Context) -> Samples:
        partition = statement.functions[self.partition]
        fits = type(partition.kind) is BlockPartition and partition.kind.sample_size() == 1 + len(self.L)
        self.need(fits, "a partition with one block for each L")
        blocks = {a.vectors[0]: a.vectors[1:] for a in partition.samples}
        require(all(a.vectors[1] in blocks for a in samples.values()), "a gradient is not split into blocks")
        return {k: Sample(a.vectors + blocks[a.vectors[1]], a.value) for k, a in samples.items()}

    def spread(self, a: Sample, b: Sample, block: int) -> Form:
        return (a.v[2 + block] - b.v[2 + block]).squared(inverse(2 * self.L[block]))

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        split = self.with_blocks(samples, statement)
        for m in range(len(self.L)):
            yield Family(f"block {m + 1}", lambda a, b, m=m: gap(a, b) - self.spread(a, b, m), (split, split))


class BlockSmoothConvexFunctionExpensive(BlockSmoothConvexFunctionCheap):
    wordings = BlockSmoothConvexFunctionCheap.wordings

    def families(self, samples: Samples, statement: Context) -> Iterator[Family]:
        yield from super().families(samples, statement)
        split, slack, nil = self.with_blocks(samples, statement), scalar(-1), Form()
        for m, n in ((m, n) for m in range(len(self.L)) for n in range(len(self.L)) if m != n):

            def rule(a: Sample, b: Sample, c: Sample, m: int = m, n: int = n) -> Matrix:
                # A quadratic in the weight of a mixture of two gradients is nonnegative on [0, 1].
                first, second = gap(a, b) - self.spread(a, b, m), gap(a, c) - self.spread(a, c, m)
                mixed = (first + second + self.spread(b, c, m) - self.spread(b, c, n)) / 2 - slack
                return [[first, mixed, nil], [mixed, second, nil], [nil, nil, slack]]

            yield Family(f"blocks {m + 1} and {n + 1}", rule, (split, split, split))
