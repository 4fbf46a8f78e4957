"""The families of affine members that are tried, each with a few unknown entries in its matrices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from ...kernel.classes import Class, Function
from ...kernel.constants import sqrt
from ...kernel.forms import Terms
from ...kernel.members import Property, properties
from ...kernel.numbers import ONE, ZERO, Number, inverse, is_positive, is_zero, total
from ...kernel.statement import Statement
from ...numbers.convert import to_float
from ...numbers.recognise import NotFound
from .. import policy

# These have no named members and need none: their rules hold on a quadratic, but for those in `BOUNDING_RULES`.
_QUADRATIC = ("ConvexLipschitzFunction", "SmoothConvexLipschitzFunction")
_INDICATOR, _SUPPORT = "ConvexIndicatorFunction", "ConvexSupportFunction"
BOUNDING_RULES = ("lipschitz", "diameter", "radius")
_MAY_CONFINE = (_INDICATOR, "ConvexFunction", "StronglyConvexFunction", "MonotoneOperator", "StronglyMonotoneOperator")


@dataclass(frozen=True)
class Part:
    """One function: g = Mx + b, where each entry of M is a combination of the shape's parameters.

    b is zero outside the axes `offsets`. On the axis `confined`, the equation is x = b and g is free: that adds the
    indicator of a hyperplane, which is the limit of an infinite entry. A partition has `blocks` and nothing else.
    A part that `is_free` has no equations: its samples must satisfy the rules of its class, which are sufficient.
    """

    matrix: Sequence[Sequence[Terms]] = ()
    offsets: Sequence[int] = ()
    conditions: Sequence[tuple[Property, Sequence[int]]] = ()  # each with the axes on which it must hold
    confined: int | None = None
    has_constant: bool = False
    is_named: bool = True
    blocks: Sequence[Sequence[int]] = ()
    is_free: bool = False

    def at(self, parameters: Sequence[Number]) -> list[list[Number]]:
        return [[total(c * parameters[k] for k, c in entry.items()) for entry in row] for row in self.matrix]

    def extremes(self) -> list[Number]:
        """The entries of the matrices a I + b J, for the quarter turn J, at the corners of the class."""
        slopes: list[Number] = [ZERO]
        for (p, q, r), _ in self.conditions:
            if is_zero(r) or is_zero(p):
                top, bottom = (p, q) if is_zero(r) else (q, r)
                slopes.append(-top * inverse(bottom))
            else:
                slopes += [sign * sqrt(-p * inverse(r)) for sign in (1, -1)]
        curved = [wanted for wanted, _ in self.conditions if not is_zero(wanted[2])]
        squares = [-(p + q * a) * inverse(r) - a * a for (p, q, r), a in product(curved, slopes)]
        found = [*slopes, *(sign * sqrt(square) for square in squares if is_positive(square) for sign in (1, -1))]
        return list({to_float(x): x for x in reversed(found)}.values())


@dataclass
class Shape:
    """A part for each function. `owners` gives, for each parameter, the index of its part."""

    dimension: int
    is_general: bool  # else an operator is a multiple of a rotation, and a symmetric matrix is diagonal
    parts: list[Part] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)

    def add(self, function: Function, is_confined: bool) -> None:
        kind: Any = function.kind
        name, axes = type(kind).__name__, range(self.dimension)
        if name == "BlockPartition":
            count = kind.sample_size() - 1
            self.parts.append(Part(blocks=[[axis for axis in axes if axis % count == m] for m in range(count)]))
            return
        if name == "Transpose":
            self.parts.append(Part(list(zip(*self.parts[kind.of].matrix))))
            return
        wanted, confined = properties(kind), axes[-1] if is_confined else None
        is_named, free = wanted is not None and not is_confined, [axis for axis in axes if axis != confined]
        if name in _QUADRATIC:
            high = kind.curvature()[1]
            wanted = [(ZERO, ONE, ZERO)] + ([] if high is None else [(high, -ONE, ZERO)])
        elif name in (_INDICATOR, _SUPPORT):
            wanted, free = [], []
        if wanted is None:
            raise NotFound(f"the class of {function.name} has no named members")
        conditions = [(each, free) for each in wanted]
        if name.startswith("BlockSmooth"):
            conditions += [((L, -ONE, ZERO), block) for L, block in zip(kind.L, self.parts[kind.partition].blocks)]
        offsets = [] if name.endswith("LinearOperator") else axes[-1:] if name == _INDICATOR else axes
        self.parts.append(
            Part(
                self._matrix(free, kind.has_values or name.startswith("Symmetric"), name.startswith("Skew")),
                offsets if is_confined or name != _INDICATOR else [],
                [(each, block) for each, block in conditions if block],
                confined,
                kind.has_values and name not in (_INDICATOR, _SUPPORT),
                is_named,
            )
        )

    def _matrix(self, free: Sequence[int], is_symmetric: bool, is_skew: bool) -> list[list[Terms]]:
        matrix: list[list[Terms]] = [[{} for _ in range(self.dimension)] for _ in range(self.dimension)]
        is_rotation = not (self.is_general or is_symmetric)
        for j, i in product(free, free):
            if i < j and (is_symmetric or is_skew or is_rotation):
                matrix[i][j] = {k: c if is_symmetric else -c for k, c in matrix[j][i].items()}
            elif i == j > 0 and is_rotation:
                matrix[i][j] = matrix[0][0]
            elif not (is_skew if i == j else is_symmetric and not self.is_general):
                matrix[i][j] = {len(self.owners): ONE}
                self.owners.append(len(self.parts))
        return matrix


def is_interpolable(kind: Class) -> bool:
    """Whether all samples that satisfy the rules come from a member."""
    return kind.sufficient and type(kind).realises is Class.realises


def shapes(statement: Statement) -> Iterator[Shape]:
    """The simplest first."""
    functions = statement.functions
    confining = [f for f in functions if type(f.kind).__name__ in _MAY_CONFINE and not f.single_valued]
    free = [f for f in functions if is_interpolable(f.kind) and not _is_tied(f.kind)]
    can_free = 0 < sum(len(f.samples) for f in free) <= policy.MOST_FREE_SAMPLES and len(free) < len(functions)

    def shape(dimension: int, is_general: bool, confined: Function | None = None, frees: bool = False) -> Shape:
        made = Shape(dimension, is_general)
        for function in functions:
            if frees and function in free:
                made.parts.append(Part(is_named=False, is_free=True))
            else:
                made.add(function, function is confined)
        return made

    for dimension in (1, 2):
        yield from (shape(dimension, False, confined) for confined in (None, *confining))
        # One symmetric matrix is diagonal on some axes, so a general one adds nothing.
        if dimension == 2 and (len(functions) > 1 or not all(function.kind.has_values for function in functions)):
            blocks = max(2, *(function.kind.sample_size() - 1 for function in functions))
            yield from (shape(min(blocks, policy.MOST_MEMBER_DIMENSIONS), True, each) for each in (None, *confining))
        if can_free:
            yield shape(dimension, False, frees=True)


def _is_tied(kind: Class) -> bool:
    """Whether another function's member needs this one to be named."""
    return type(kind).__name__ in ("BlockPartition", "Transpose")
