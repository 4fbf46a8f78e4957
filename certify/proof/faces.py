"""The faces on which a run ends, as smaller programs with exact data.

At the optimum, the Gram matrix G and the dual's matrix of squares S have G S = 0, and so have each slack and its
multiplier. A rounded S would be indefinite on the range of G. So that range is found exactly, and the multipliers are
made to satisfy S v = 0 along it. What they may still do is a face of the dual: a smaller program, with an interior.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..kernel.forms import Form, Terms, add_into, combine
from ..kernel.numbers import ONE, ZERO
from ..kernel.proof import Lemma, Proof
from ..numbers.linear import complement, spelt_out
from ..numbers.recognise import Field, NotFound
from ..sdp.arithmetic import DOUBLES, Array, floats, independent, unit_columns
from ..sdp.interior import Iterate
from ..sdp.program import Block, Cross, Program
from ..sdp.run import Run
from ..sdp.sdp import Sdp, doubling, unpacked
from .subspaces import Span, exact_directions, limit_range

Ranges = dict[int, dict[int, Terms]]  # for each block that loses rank, what is left of its range


class Ending:
    """Three iterates near the end of a run. What shrinks between them is taken to vanish in the limit.

    `program` is the run's, unless the run is at one point of a range. Then it is the program over the whole range.
    """

    def __init__(self, run: Run, field: Field, program: Program | None = None) -> None:
        self.sdp, self.field, self.program = run.sdp, field, program or run.sdp.program
        width = 1e7 if run.sdp.la.is_multi else 1e4
        self.points = [run.best, run.earlier(30).at(run.sdp), run.earlier(width).at(run.sdp)]
        # What vanishes falls like mu, or like its root where the optimum is degenerate. A fifth root is safely above.
        self.threshold = (self.points[0].mu / self.points[2].mu) ** 0.2
        if not self.threshold < 0.35:
            raise NotFound("the solve did not get far enough to show what vanishes")

    def _range(self, part: Callable[[Iterate], Array]) -> Span:
        fine, middle, coarse = map(part, self.points)
        return limit_range(self.sdp.la, fine, middle, coarse, self.threshold)

    def gram_range(self) -> dict[int, Terms]:
        return exact_directions(self.sdp, self._range(lambda point: point.gram), self.field, self.program)

    def squares_kernel(self, on_first_axes: bool = False) -> dict[int, Terms]:
        span = self._range(lambda point: point.squares).complement(self.sdp.la)
        span = span.on_first_columns(self.sdp.la) if on_first_axes else span
        return exact_directions(self.sdp, span, self.field, self.program)

    def ranges(self, dual: bool) -> Ranges:
        """Of the multipliers, or else of the slacks."""
        sdp = self.sdp
        fine, _, coarse = (floats(point.y if dual else point.slacks) for point in self.points)
        vanishing = sdp.single & (fine <= self.threshold * coarse)
        found: Ranges = {}
        for k, block in enumerate(self.program.blocks):
            rows, size = slice(sdp.starts[k], sdp.starts[k + 1]), len(block.matrix)
            if size == 1:
                if vanishing[rows.start]:
                    found[k] = {}
                continue
            span = self._range(lambda p, r=rows, n=size: unpacked(p.y[r] if dual else p.slacks[r] / doubling(n), n))  # type: ignore[misc]
            if len(span.pivots) < size:
                sizes = np.sqrt(np.diagonal(unpacked(sdp.row_sizes[rows], size)))
                names = [(block, i) for i in range(size)]
                found[k] = span.exact(1 / sizes if dual else sizes, names, self.field.find_or_extend)
        return found


@dataclass(frozen=True)
class DualFace:
    """A program whose dual is a face of its parent's. Its row k has the multiplier of the parent's row `rows[k]`."""

    sdp: Sdp
    rows: list[int]


def dual_face(parent: Sdp, kernel: Mapping[int, Terms], ranges: Ranges) -> DualFace:
    """Where the sum of squares vanishes along `kernel`, and the multipliers keep to `ranges`."""
    blocks, rows = list[Block](), list[int]()
    for k, block in enumerate(parent.program.blocks):
        start, frame = int(parent.starts[k]), ranges.get(k)
        if frame is None and not parent.idle[start]:
            blocks.append(block)
            rows += range(start, parent.starts[k + 1])
        elif frame:
            blocks.append(block.paired(spelt_out(frame), spelt_out(frame)))
            rows += [start + n for n, (_, i, j) in enumerate(block.rows()) if i in frame and j in frame]
    if not rows:
        raise NotFound("every multiplier seems to be zero")
    sdp = parent.changed(blocks=blocks) if len(rows) < parent.m else parent
    return DualFace(_with_kernel(sdp, kernel) if kernel else sdp, rows)


def with_null(program: Program, kernel: Mapping[int, Terms]) -> Program:
    null = {pivot: combine(terms, _without(kernel, terms)) for pivot, terms in program.null.items()}
    return replace(program, null={**null, **kernel})


def _without(kernel: Mapping[int, Terms], terms: Terms) -> dict[int, Terms]:
    """Clears the kernel's pivots from an earlier direction."""
    return {k: add_into({}, kernel[k], -ONE) if k in kernel else {k: ONE} for k in terms}


def _with_kernel(sdp: Sdp, kernel: Mapping[int, Terms]) -> Sdp:
    """Frees the inner products of the axes with the kernel's directions. Each new scalar is an equation of the dual."""
    la, program, directions = sdp.la, sdp.program, spelt_out(kernel)
    axes = program.axes
    numeric = np.array([la.numbers(direction.get(axis, ZERO) for axis in axes) for direction in directions])
    numeric = la.cast(numeric / la.cast(sdp.axis_sizes)).T
    columns = []
    with la.context():
        left, right = la.matmul(sdp.U, numeric), la.matmul(sdp.V, numeric)
        reach = sdp.sum_terms(np.abs(floats(sdp.U)).sum(axis=1) * np.abs(floats(sdp.V)).sum(axis=1))
        for k in range(len(directions)):
            column = floats(sdp.sum_terms(sdp.U * right[:, k, None] + sdp.V * left[:, k, None]))
            noise = reach * np.abs(floats(numeric[:, k])).max() * 2.0 ** (10 - la.bits)
            columns.append(np.where(np.abs(column) > noise[:, None], column, 0.0))
    chosen = sorted(independent(unit_columns(np.concatenate(columns, axis=1)), unit_columns(floats(sdp.B))))
    reduced = with_null(program, kernel)
    if not chosen:
        return Sdp(reduced, sdp.sizes, la)
    statement, offset = program.statement, len(program.directions)
    wanted: dict[int, list[int]] = {}
    for k, axis in (divmod(k, len(axes)) for k in chosen):
        wanted.setdefault(offset + k, []).append(axes[axis])
    basis = statement.forward({axis: {axis: ONE} for group in wanted.values() for axis in group})
    along = statement.forward(
        {a: {k: directions[k - offset][a] for k in wanted if a in directions[k - offset]} for a in axes}
    )

    def widened(form: Form) -> Form:
        scalars: Terms = dict(form.scalars)
        for c, u, v in form.products:
            for one, other in ((u, v), (v, u)):
                if values := combine(one.terms, along):
                    parts = combine(other.terms, basis)
                    for k, value in values.items():
                        add_into(
                            scalars, {Cross(axis, k): parts[axis] for axis in wanted[k] if axis in parts}, c * value
                        )
        return replace(form, scalars=scalars)

    blocks = [block.mapped(widened) for block in program.blocks]
    return Sdp(replace(reduced, blocks=blocks, directions=[*program.directions, *directions]), sdp.sizes, la)


def common_kernel(sdp: Sdp, field: Field, program: Program) -> dict[int, Terms]:
    """Directions, such as translations, along which the sum of squares vanishes for every choice of multipliers."""
    la, random = sdp.la, np.random.default_rng(0)
    with la.context():
        B, total = sdp.B, la.zeros(sdp.n, sdp.n)
        project = la.solver(la.matmul(B.T, B)) if sdp.columns else None
        for _ in range(2):
            y = la.cast(random.normal(size=sdp.m))
            for _ in range(2 if project else 0):
                y = y - la.matmul(B, project(la.matmul(B.T, y) + sdp.c))  # type: ignore[misc]
            total = np.concatenate([total, sdp.adjoint(sdp.U, sdp.V, y)])
        matrix = floats(total)
        reach = np.sqrt(np.abs(sdp.adjoint(np.abs(floats(sdp.U)), np.abs(floats(sdp.V)), np.ones(sdp.m))).sum(axis=0))
        pivots = independent(matrix / max(reach.max(initial=0.0) ** 2, 1e-300), tolerance=1e-13)
        if len(pivots) == sdp.n:
            return {}
        span = Span(pivots, np.linalg.lstsq(matrix[:, pivots], matrix, rcond=None)[0], 0).complement(DOUBLES)
        span = span.on_first_columns(DOUBLES)  # holding the earliest vectors at zero puts the solution at the origin
        return exact_directions(sdp, Span(span.pivots, la.cast(span.rows), 1e-9), field, program)


def primal_face(program: Program, gram_range: Mapping[int, Terms], ranges: Ranges) -> Program:
    """Where the Gram matrix keeps to `gram_range`, and the slacks to `ranges`."""
    vanishing = vanishing_vectors(gram_range, program.axes)
    statement = Lemma(vanishing, Proof([])).applied(program.statement)
    return replace(program, statement=statement, blocks=tightened(program.blocks, ranges))


def vanishing_vectors(directions: Mapping[int, Terms], axes: Sequence[int]) -> dict[int, Terms]:
    """What the other axes equal, when all vectors lie along these directions."""
    return {axis: add_into({}, terms, -ONE) for axis, terms in complement(directions, axes).items()}


def opposite(blocks: Sequence[Block], ranges: Ranges) -> Ranges:
    """What is left to the slacks when the multipliers fill these ranges, or the other way round."""
    return {
        k: complement(ranges[k], range(len(block.matrix))) if k in ranges else {}
        for k, block in enumerate(blocks)
        if not block.equality and ranges.get(k) != {}
    }


def tightened(blocks: Sequence[Block], ranges: Mapping[int, Mapping[Any, Terms]]) -> list[Block]:
    """The blocks, with the part of each that lies outside its range as equalities."""
    found = []
    for k, block in enumerate(blocks):
        if k not in ranges:
            found.append(block)
            continue
        kept: list[Terms] = [{pivot: ONE} for pivot in ranges[k]]
        lost = spelt_out(complement(ranges[k], range(len(block.matrix))))
        found += [block.paired(kept, kept)] if kept else []
        found += [block.paired([u], [v], True) for n, u in enumerate(lost) for v in (*kept, *lost[n:])]
    return found
