"""The exact range of the matrix to which a run's iterates tend."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations as pairs_of

import numpy as np
from flint import fmpq

from ..kernel.forms import Terms, combine
from ..kernel.numbers import ONE, Number
from ..numbers.convert import rational
from ..numbers.linear import Equations, complement
from ..numbers.recognise import Field, simplest
from ..sdp.arithmetic import Array, Doubles, floats, independent
from ..sdp.sdp import Sdp, combinations

Finder = Callable[[fmpq, fmpq], Number | None]


class NotFound(Exception):
    """The digits at hand do not reveal the exact answer. More digits may."""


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

    def exact(self, sizes: Array, find: Finder) -> dict[int, Terms] | None:
        """The span in the units in which entry k is `sizes[k]` times as large, if every entry is recognised."""
        found: dict[int, Terms] = {}
        for pivot, row in zip(self.pivots, self.rows):
            found[pivot] = {}
            for k in np.flatnonzero(np.abs(floats(row)) > self.error).tolist():
                if k != pivot:
                    unit = rational(sizes[k] / sizes[pivot])
                    if (value := find(rational(row[k]) * unit, rational(self.error) * unit)) is None:
                        return None
                    found[pivot][k] = value
        return dict(sorted(found.items()))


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


def exact_directions(sdp: Sdp, span: Span, field: Field) -> dict[int, Terms]:
    """A span of directions in the space of the axes, keyed by free vectors."""
    if span.error > 0.02:
        raise NotFound
    axes = sdp.program.axes
    found = span.exact(sdp.axis_sizes, _obvious)
    if found is None and (named := _by_vanishing_vectors(sdp, span)) is not None:
        return named
    if (found := found or span.exact(sdp.axis_sizes, field.find_or_extend)) is None:
        raise NotFound
    return {axes[pivot]: {axes[k]: c for k, c in terms.items()} for pivot, terms in found.items()}


def _obvious(x: fmpq, error: fmpq) -> Number | None:
    guess = simplest(x - error, x + error)
    return guess if error * guess.q * max(guess.q, abs(guess.p)) * 10**4 < max(abs(x), 1) and guess.q < 100 else None


def _by_vanishing_vectors(sdp: Sdp, span: Span) -> dict[int, Terms] | None:
    """The span as the place where some of the statement's own vectors vanish. That needs few digits, in any field."""
    la, program = sdp.la, sdp.program
    candidates = _candidates(sdp)
    vectors = combinations(la, candidates, sdp.points[:, sdp.on_axes])
    lengths = np.abs(floats(vectors)).sum(axis=1)
    along = np.abs(floats(la.matmul(vectors, span.rows.T))).max(axis=1, initial=0.0)
    vanishing = np.flatnonzero((along < span.error * lengths) & (lengths > 1e-12 * np.median(lengths)))
    chosen = vanishing[independent(floats(vectors[vanishing]).T / lengths[vanishing], tolerance=1e-9)]
    if len(chosen) != sdp.n - len(span.pivots):
        return None
    basis = program.statement.forward({axis: {axis: ONE} for axis in program.axes})
    pivots = [program.axes[k] for k in span.pivots]
    others = [axis for axis in program.axes if axis not in pivots]
    solved = Equations([combine(candidates[k], basis) for k in chosen], others + pivots).solved()
    if solved.keys() != set(others):
        return None
    return complement({key: {k: -c for k, c in terms.items()} for key, terms in solved.items()}, program.axes)


def _candidates(sdp: Sdp) -> Sequence[Terms]:
    statement = sdp.program.statement
    found: list[Terms] = [*({index: ONE} for index in range(len(statement.vectors))), *filter(None, sdp.factors)]
    for function in statement.functions:
        slopes = [slope for slope in function.kind.curvature() if slope is not None]
        samples = function.samples
        for a, b in pairs_of(samples, 2) if len(samples) < 12 else zip(samples, samples[1:]):
            found += [(a.x - b.x).terms, *((a.g - b.g - slope * (a.x - b.x)).terms for slope in slopes)]
    return found
