"""The exact range of the matrix to which a run's iterates tend."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from ..kernel.forms import Terms, combine
from ..kernel.numbers import ONE, Number
from ..numbers.convert import rational
from ..numbers.linear import Equations, complement
from ..numbers.recognise import Field, NotFound
from ..sdp.arithmetic import Array, Doubles, first_basis, floats, independent
from ..sdp.program import Program
from ..sdp.sdp import Sdp, combinations
from .natural import natural_vectors

Finder = Callable[[fmpq, fmpq, Any], Number | None]  # from a number's digits, their error, and its unit
_LARGEST_ERROR = 0.02  # of a span's entries, past which not even 1/2 can be told from 1/3 with confidence


@dataclass(frozen=True)
class Span:
    """The span of rows that are the identity on the columns `pivots`, with each entry known to within `error`."""

    pivots: list[int]
    rows: Array
    error: float

    def complement(self, la: Doubles) -> Span:
        size = self.rows.shape[1]
        others = [k for k in range(size) if k not in self.pivots]
        rows = la.cast(np.eye(size)[others])
        rows[:, self.pivots] = -self.rows[:, others].T
        return Span(others, rows, self.error)

    def on_first_columns(self, la: Doubles) -> Span:
        """The same span, with the earliest pivots that are well conditioned."""
        if not self.pivots:
            return self
        rough = floats(self.rows)
        first = first_basis(np.where(np.abs(rough) > 1e-3, rough, 0.0).T, np.arange(rough.shape[1]), 1e-2)
        first = first if len(first) == len(rough) else independent(rough)
        change = la.inverse(self.rows[:, first])
        return Span(
            first, la.matmul(change, self.rows), self.error * max(1.0, float(np.linalg.norm(floats(change), 2)))
        )

    def column(self, k: int, sizes: Array, names: Sequence[Any], find: Finder) -> Terms:
        """Entry k of each row by its pivot, in the units in which entry j is `sizes[j]` times as large."""
        found = {}
        for pivot, x in zip(self.pivots, self.rows[:, k]):
            if abs(float(x)) > self.error:
                scale = rational(sizes[k] / sizes[pivot])
                value = find(rational(x) * scale, rational(self.error) * scale, (names[k], names[pivot]))
                if value is None:
                    raise NotFound(f"a number that is known to within {self.error:.0e} was not recognised")
                found[pivot] = value
        return found

    def exact(self, sizes: Array, names: Sequence[Any], find: Finder) -> dict[int, Terms]:
        """Each pivot with the other entries of its row."""
        columns = {k: self.column(k, sizes, names, find) for k in range(len(sizes)) if k not in self.pivots}
        return {p: {k: column[p] for k, column in columns.items() if p in column} for p in sorted(self.pivots)}


def limit_range(la: Doubles, fine: Array, middle: Array, coarse: Array, threshold: float) -> Span:
    """Eliminates while the pivots keep their size from the coarse iterate to the fine one."""
    matrices, pivots = [la.cast(matrix).copy() for matrix in (fine, middle, coarse)], []
    left = list(range(len(fine)))
    while left:
        sizes, before = (floats(np.diagonal(matrices[k]))[left] for k in (0, 2))
        lasting = np.where(sizes > threshold * np.abs(before), sizes, 0.0)
        if not lasting.any() or lasting.max() < float(np.max(floats(np.diagonal(fine)))) * 2.0 ** (10 - la.bits):
            break
        # Early vectors make the more natural pivots, so they win near ties.
        pivots.append(pivot := left.pop(int(np.argmax(lasting >= lasting.max() / 4))))
        for matrix in matrices:
            row = la.cast(matrix[pivot] / matrix[pivot, pivot])
            matrix[:] = la.cast(matrix - matrix[:, pivot, None] * row)
            matrix[pivot] = row
    rows = matrices[0][pivots]
    change = np.abs(floats(rows - matrices[1][pivots])).max(initial=0.0)
    return Span(pivots, rows, float(2 * change + 2.0 ** (12 - la.bits)))


def exact_directions(sdp: Sdp, span: Span, field: Field, program: Program) -> dict[int, Terms]:
    """A span of directions in the space of the axes, keyed by free vectors. `program` has the data in that field.

    The span is where some vectors vanish. Most are the statement's own, and finding those takes few digits, however
    deep their roots. Only the others need their coefficients recognised.
    """
    if span.error > _LARGEST_ERROR:
        raise NotFound(f"the optimal face is known only to within {span.error:.0e}")
    axes, names = program.axes, [("axis", axis) for axis in program.axes]

    def vanishing(k: int, find: Finder) -> Terms:
        return {axes[k]: -ONE} | {axes[p]: c for p, c in span.column(k, sdp.axis_sizes, names, find).items()}

    others = [k for k in range(len(axes)) if k not in span.pivots]
    order = [axes[k] for k in (*others, *span.pivots)]
    try:
        rows = [vanishing(k, field.obvious) for k in others]
    except NotFound:
        rows = _own_vanishing_vectors(sdp, span, field, program)
        known = Equations(rows, order).pivots
        rows += [vanishing(k, field.find_or_extend) for k in others if axes[k] not in known]
    solved = Equations(rows, order).solved()
    if solved.keys() != {axes[k] for k in others}:
        raise NotFound("the vectors that seem to vanish at the optimum contradict each other")
    return complement({key: {k: -c for k, c in solved[key].items()} for key in sorted(solved)}, axes)


def _own_vanishing_vectors(sdp: Sdp, span: Span, field: Field, program: Program) -> list[Terms]:
    la, candidates = sdp.la, natural_vectors(program)
    at_point = [{index: field.at_point(c) for index, c in terms.items()} for terms in candidates]
    vectors = combinations(la, at_point, sdp.points[:, sdp.on_axes])
    lengths = np.abs(floats(vectors)).sum(axis=1)
    along = np.abs(floats(la.matmul(vectors, span.rows.T))).max(axis=1, initial=0.0)
    vanishing = np.flatnonzero((along < span.error * lengths) & (lengths > 1e-12 * np.median(lengths)))
    chosen = vanishing[independent(floats(vectors[vanishing]).T / lengths[vanishing], tolerance=1e-9)]
    if len(chosen) > sdp.n - len(span.pivots):
        return []  # the digits are too few to tell them from those that are only small
    return [combine(candidates[k], program.basis) for k in chosen]
