"""A semidefinite program with exact data: some of a statement's constraints, on some of its free vectors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from flint import fmpq

from ..kernel.forms import Form, Matrix, Terms, combine, scalar
from ..kernel.numbers import ONE, Number
from ..kernel.precision import cached
from ..kernel.reals import Real
from ..kernel.statement import Key, Rule, Statement

LEVEL = "level"  # the scalar that is maximised, below every metric
UNIT = "unit"  # the scalar that stands for 1 in a homogeneous program
METRIC, SIGN = Rule("search", "metric"), Rule("search", "sign")  # of the constraints that are not the statement's


class Cross(NamedTuple):
    """The scalar that stands for the inner product of an axis with one of a program's `directions`."""

    axis: int
    direction: int


@dataclass(frozen=True, eq=False)
class Block:
    """A semidefinite matrix, or an equality. Entry (i, j) is left[i]' M right[j], for the matrix M that `key` names."""

    key: Key
    matrix: Matrix
    equality: bool
    left: Sequence[Terms]
    right: Sequence[Terms]
    size: int  # of M

    @classmethod
    def whole(cls, key: Key, matrix: Matrix, equality: bool = False) -> Block:
        frame: list[Terms] = [{k: ONE} for k in range(len(matrix))]
        return cls(key, matrix, equality, frame, frame, len(matrix))

    def rows(self) -> list[Row]:
        return [Row(self, i, j) for i in range(len(self.matrix)) for j in range(i, len(self.matrix))]

    def mapped(self, change: Any) -> Block:
        return replace(self, matrix=[[change(form) for form in row] for row in self.matrix])

    def paired(self, left: Sequence[Terms], right: Sequence[Terms], equality: bool = False) -> Block:
        """The block of the entries u' matrix v, for u in `left` and v in `right`."""

        def entry(u: Terms, v: Terms) -> Form:
            return sum((a * b * self.matrix[i][j] for i, a in u.items() for j, b in v.items()), Form())

        matrix = [[entry(u, v) for v in right] for u in left]
        left, right = [combine(u, self.left) for u in left], [combine(v, self.right) for v in right]
        return replace(self, matrix=matrix, equality=equality, left=left, right=right)


class Row(NamedTuple):
    """Entry (i, j) of a block, with i <= j. In the dual it stands for that entry of the block's multiplier."""

    block: Block
    i: int
    j: int

    @property
    def form(self) -> Form:
        return self.block.matrix[self.i][self.j]

    @property
    def copies(self) -> int:
        """How often the entry stands in its symmetric matrix."""
        return 1 if self.i == self.j else 2

    @property
    def is_signed(self) -> bool:
        """Whether its multiplier must be nonnegative."""
        return self.i == self.j and not self.block.equality


@dataclass(frozen=True, eq=False)
class Program:
    """Maximise `objective`, a combination of scalars, subject to the blocks.

    The keys of `null` are free vectors that are held at zero. The dual must vanish along their directions, which the
    `Cross` scalars see to wherever the other scalars do not.
    """

    statement: Statement
    blocks: Sequence[Block]
    objective: Terms
    null: Mapping[int, Terms] = field(default_factory=dict)
    directions: Sequence[Terms] = ()

    @cached
    def axes(self) -> list[int]:
        return [index for index in self.statement.free if index not in self.null]

    @cached
    def basis(self) -> dict[int, Terms]:
        """Every vector as a combination of the axes."""
        return self.statement.forward({axis: {axis: ONE} for axis in self.axes})

    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows()]

    def recession(self) -> Program:
        """The cone of directions in which the objective does not fall. Its dual cone holds the upper bounds."""
        blocks = [block.mapped(lambda form: Form(form.products, form.scalars)) for block in self.blocks]
        return replace(self, blocks=[*blocks, Block.whole((SIGN, ()), [[Form(scalars=self.objective)]])], objective={})

    def homogeneous(self, with_metrics: bool = False) -> Program:
        """The cone over the feasible set. Its dual cone holds the lemmas, and the proofs of infeasibility."""

        def scaled(form: Form) -> Form:
            return Form(form.products, form.scalars) + scalar(UNIT).__rmul__(form.constant)

        blocks = [block.mapped(scaled) for block in self.blocks if with_metrics or block.key[0] != METRIC]
        return replace(self, blocks=[*blocks, Block.whole((SIGN, ()), [[scalar(UNIT)]])], objective={})


def constraints(statement: Statement, keys: Iterable[Key]) -> Iterator[Block]:
    """A block for each constraint, or for each diagonal block of its matrix."""
    for key in keys:
        family = statement.families[key[0]]
        block = Block.whole(key, family.matrix(key[1]), family.equality)
        if block.size == 1:
            yield block
            continue
        block, start = block.mapped(partial(_with_own_scalars, key)), 0
        for stop in range(1, block.size + 1):
            if not any(f.products or f.scalars or f.constant for row in block.matrix[:stop] for f in row[stop:]):
                matrix, frame = [row[start:stop] for row in block.matrix[start:stop]], block.left[start:stop]
                yield replace(block, matrix=matrix, left=frame, right=frame)
                start = stop


def _with_own_scalars(key: Key, form: Form) -> Form:
    return replace(form, scalars={k if k >= 0 else (key, -1 - k): c for k, c in form.scalars.items()})


def solutions(statement: Statement) -> set[int]:
    return {step.point(statement) for step in statement.steps if step.kind == "stationary"}


def data_of(statement: Statement) -> Iterator[Number]:
    """Every number in the statement."""
    yield from (c for terms in statement.definitions.values() for c in terms.values())
    for function in statement.functions:
        for value in (getattr(function.kind, parameter.name) for parameter in function.kind.parameters()):
            yield from (x for x in (value if isinstance(value, tuple) else [value]) if isinstance(x, (fmpq, Real)))
    for form in (*statement.metrics, *(form for h in statement.hypotheses for row in h.matrix for form in row)):
        yield from (form.constant, *form.scalars.values())
        yield from (x for c, u, v in form.products for x in (c, *u.terms.values(), *v.terms.values()))


def every_key(statement: Statement) -> list[Key]:
    return [(name, at) for name, family in statement.families.items() for at in family.choices()]


def program_of(statement: Statement, keys: Iterable[Key]) -> Program:
    metrics = [Block.whole((METRIC, (k,)), [[form - scalar(LEVEL)]]) for k, form in enumerate(statement.metrics)]
    return Program(statement, [*metrics, *constraints(statement, keys)], {LEVEL: ONE})
