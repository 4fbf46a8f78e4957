"""Named members of the classes, which make a witness real where a class's inequalities are only necessary.

A member acts on coordinates, on axes whose squared lengths are the positive `weights`. For x -> Mx + b, the difference
of two answers is Mu, where u is the difference of the points. So each property that defines a class says that
p |u|^2 + q <u, Mu> + r |Mu|^2 >= 0 for all u, which is one semidefinite matrix. docs/classes.md has the proofs.

Where another function of the statement needs more dimensions, a member stands for a direct sum of copies of itself,
with b = 0 in all but the first. That keeps every condition of this module.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from . import limits
from .errors import InputError, require
from .forms import Terms
from .linalg import is_semidefinite, is_symmetric
from .numbers import ONE, ZERO, Number, is_positive, is_zero, total
from .roles import curvature
from .schema import Read, Vocabulary, listed, record, text, typed, whole
from .statement import Statement
from .steps import Step

Row: TypeAlias = Sequence[Number]
Property: TypeAlias = tuple[Number, Number, Number]  # (p, q, r)


@dataclass(frozen=True)
class Affine:
    """The operator x -> Mx + b. With a `constant` c, the function <x, Mx>/2 + <b, x> + c, whose gradient that is."""

    matrix: Sequence[Row]
    offset: Row
    constant: Number | None = None

    def answers(self, x: Row) -> list[Row]:
        return [[total([b, *(m * entry for m, entry in zip(row, x))]) for row, b in zip(self.matrix, self.offset)]]

    def value(self, x: Row, weights: Row) -> Number:
        halves = (w * entry * (g + b) / 2 for w, entry, g, b in zip(weights, x, *self.answers(x), self.offset))
        return total([ZERO if self.constant is None else self.constant, *halves])

    def pairing(self, weights: Row) -> list[Row]:
        """The matrix of <u, Mv>."""
        return [[w * m for m in row] for w, row in zip(weights, self.matrix)]

    def has(self, wanted: Property, weights: Row, axes: Sequence[int]) -> bool:
        """Whether the property holds for all u on these axes."""
        (p, q, r), M, pairing = wanted, self.matrix, self.pairing(weights)

        def entry(i: int, j: int) -> Number:
            images = total(row[i] * other[j] for row, other in zip(M, pairing))
            return total([p * weights[i] if i == j else ZERO, q * (pairing[i][j] + pairing[j][i]) / 2, r * images])

        return is_semidefinite([[entry(i, j) for j in axes] for i in axes])

    def noun(self, weights: Row) -> str:
        """What completes "f is ..."."""
        if self.constant is not None:
            return "a quadratic"
        if not all(map(is_zero, self.offset)):
            return "affine"
        if len(weights) == 2:
            (a, b), (c, d) = self.matrix
            if all(map(is_zero, (a - d, weights[0] * b + weights[1] * c))) and is_positive(c * c):
                return "a rotation" if is_zero(a * d - b * c - 1) else "a multiple of a rotation"
        return "linear"


@dataclass(frozen=True)
class Partition:
    """The splitting of the space in which block m is spanned by the axes `blocks[m]`."""

    blocks: Sequence[Sequence[int]]

    def answers(self, x: Row) -> list[Row]:
        return [[entry if axis in block else ZERO for axis, entry in enumerate(x)] for block in map(set, self.blocks)]

    def noun(self, weights: Row) -> str:
        return "a splitting of the axes"


Member: TypeAlias = Affine | Partition


def read_member(value: Any, words: Vocabulary) -> Member:
    affine: dict[str, Any] = {"matrix": listed(words.numbers), "offset": words.numbers}
    kinds: dict[str, Read[Member]] = {
        "affine": record(Affine, **affine),
        "quadratic": record(Affine, **affine, constant=words.number),
        "partition": record(Partition, blocks=listed(listed(whole))),
    }
    if (kind := text(typed(value, dict).get("kind"))) not in kinds:
        raise InputError(f"the member {kind[:40]!a} is unknown")
    return kinds[kind]({key: part for key, part in value.items() if key != "kind"})


def properties(kind: Any) -> list[Property] | None:
    """What M must satisfy on the whole space. A class is known by its own name, so a new one has no named members."""

    def between(low: Number | None, high: Number | None) -> list[Property]:
        return ([] if low is None else [(-low, ONE, ZERO)]) + ([] if high is None else [(high, -ONE, ZERO)])

    def norm(L: Number | None) -> list[Property]:
        return [] if L is None else [(L * L, ZERO, -ONE)]

    match type(kind).__name__.removesuffix("Cheap").removesuffix("Expensive"):
        case "ConvexFunction" | "StronglyConvexFunction" | "SmoothFunction" | "SmoothConvexFunction":
            return between(*kind.curvature())
        case "SmoothStronglyConvexFunction" | "SmoothStronglyConvexQuadraticFunction" | "SymmetricLinearOperator":
            return between(kind.mu, kind.L)
        case "ConvexQGFunction":
            return between(ZERO, kind.L)
        case "SmoothQuadraticLojasiewiczFunction":  # each eigenvalue is 0, or between mu and L
            return [*between(ZERO, kind.L), (ZERO, -kind.mu, ONE)]
        case "RsiEbFunction" | "LipschitzStronglyMonotoneOperator":
            return between(kind.mu, None) + norm(kind.L)
        case "MonotoneOperator" | "StronglyMonotoneOperator" | "BlockSmoothConvexFunction":
            return between(getattr(kind, "mu", ZERO), None)
        case "CocoerciveOperator" | "CocoerciveStronglyMonotoneOperator":
            return [(ZERO, ONE, -kind.beta), *between(getattr(kind, "mu", None), None)]
        case "NegativelyComonotoneOperator":
            return [(ZERO, ONE, kind.rho)]
        case "LipschitzOperator" | "LinearOperator":
            return norm(kind.L)
        case "SkewSymmetricLinearOperator":
            return between(ZERO, ZERO) + norm(kind.L)
        case "NonexpansiveOperator" if kind.v is None:
            return norm(ONE)
        case "Transpose":
            return []
    return None


@dataclass(frozen=True)
class Members:
    """The members that are `named` for some of a statement's functions, by index. None of this depends on a run."""

    statement: Statement
    named: Mapping[int, Member]
    weights: Row

    def check(self) -> None:
        """Returns only if each belongs to its class."""
        size = len(self.weights)
        require(size > 0 and all(map(is_positive, self.weights)), "named members need axes of positive weights")
        self.statement.families  # noqa: B018 - a class that needs a stationary sample, or a partition, has it
        for k, function in enumerate(self.statement.functions):
            base = getattr(function.kind, "of", k)
            require((k in self.named) == (base in self.named), "an operator and its transpose are named together")
        for k, member in sorted(self.named.items()):  # a class refers only to earlier functions
            limits.spend(100 * size**3)
            function = self.statement.functions[k]
            require(self._belongs(member, function.kind), f"the member named for {function.name!a} is not in its class")

    def _belongs(self, member: Member, kind: Any) -> bool:
        name, weights, axes = type(kind).__name__, self.weights, range(len(self.weights))
        if isinstance(member, Partition):
            covered = sorted(axis for block in member.blocks for axis in block) == list(axes)
            return name == "BlockPartition" and covered and 1 + len(member.blocks) == kind.sample_size()
        fits = all(len(row) == len(axes) for row in (member.matrix, member.offset, *member.matrix))
        if not fits or (wanted := properties(kind)) is None or kind.has_values != (member.constant is not None):
            return False
        pairing = member.pairing(weights)
        if (kind.has_values or name == "SymmetricLinearOperator") and not is_symmetric(pairing):
            return False
        if name.endswith(("LinearOperator", "Transpose")) and not all(map(is_zero, member.offset)):
            return False
        if name == "Transpose":
            base = self.named[kind.of]
            other = base.pairing(weights) if isinstance(base, Affine) else []
            return all(is_zero(pairing[i][j] - other[j][i]) for i in axes for j in axes)
        if name.startswith("BlockSmooth"):
            if not isinstance(split := self.named.get(kind.partition), Partition):
                return False
            if not all(member.has((L, -ONE, ZERO), weights, block) for L, block in zip(kind.L, split.blocks)):
                return False
        return all(member.has(each, weights, axes) for each in wanted)

    def check_samples(self, coordinates: Mapping[int, Terms], scalars: Row) -> None:
        """Returns only if each sample holds its member's own answers and value."""
        for k, member in self.named.items():
            function = self.statement.functions[k]
            for place, sample in enumerate(function.samples):
                limits.spend(40 * len(self.weights) * (len(self.weights) + len(sample.vectors)))
                x, *given = ([coordinates[v].get(i, ZERO) for i in range(len(self.weights))] for v in sample.vectors)
                errors = [a - b for u, v in zip(given, member.answers(x), strict=True) for a, b in zip(u, v)]
                if isinstance(member, Affine) and sample.value is not None:
                    errors.append(scalars[sample.value] - member.value(x, self.weights))
                require(all(map(is_zero, errors)), f"sample {place} of {function.name!a} is not its member's")

    def is_convex(self, step: Step) -> bool:
        """Whether the step's subproblem is convex, with the members' Hessians in place of their classes' curvature."""
        low = curvature(replace(step, terms=[term for term in step.terms if term[1] not in self.named]), self.statement)
        terms = [(weight, self.named[k]) for weight, k, _ in step.terms if k in self.named]
        hessians = [(c, each.matrix) for c, each in terms if isinstance(each, Affine) and each.constant is not None]
        if low is None or len(hessians) != len(terms):
            return False
        axes = range(len(self.weights))
        limits.spend(100 * len(axes) ** 2 * (len(axes) + len(terms)))
        summed = Affine([[total(c * M[i][j] for c, M in hessians) for j in axes] for i in axes], ())
        return summed.has((low + (step.pull if step.kind == "argmin" else ZERO), ONE, ZERO), self.weights, axes)
