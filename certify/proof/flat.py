"""Witnesses in few dimensions: cheap ones for large problems, and counterexamples that a person can read.

The solver's Gram matrix G is replaced by P P', where P has one, two or three columns and starts from the leading
eigenvectors of G. A local search then moves P until every constraint holds strictly, which leaves room to round it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..kernel.numbers import ONE, Number, is_positive
from ..kernel.statement import Statement
from ..kernel.witness import Instance, Witness
from ..numbers.convert import rational, to_float
from ..numbers.recognise import Field, NotFound, first_found
from ..sdp.arithmetic import Array, floats
from ..sdp.interior import Iterate
from ..sdp.lowrank import Placement, climb, leading
from ..sdp.program import constraints
from ..sdp.rows import Pool
from ..sdp.sdp import Sdp
from .primal import PrimalRounder, accepted, realisable, witness_of

_ROUNDS = 6  # of adding the rows that a placement violates
_ALL_DIGITS = 1e-17
_TOLERANCES = (0.2, 0.05, 1e-2, 1e-3, 1e-4, 1e-6, 1e-9, 1e-14)  # the coarser the rounding, the simpler the numbers


def placements(sdp: Sdp, pool: Pool, point: Iterate, dimension: int) -> tuple[Sdp, list[Placement]]:
    """Strictly feasible points of the whole problem, from the leading axes of a solution, with the rows they needed."""
    if sdp.stacks or any(sdp.forms[k].products for k in np.flatnonzero(sdp.equality)) or dimension > sdp.n:
        return sdp, []
    start, scale = leading(floats(point.gram), dimension), max(abs(point.value), 1e-9)
    scalars = {key: float(x) for key, x in point.scalars.items()}
    keys = {block.key for block in sdp.program.blocks}
    for done in range(_ROUNDS):
        F = np.array([scalars.get(key, 0.0) for key in sdp.columns]) / sdp.column_sizes
        found = climb(sdp, start, F, scale / 100)
        if not found:
            break
        more = pool.violated(sdp, found[-1].points @ found[-1].points.T, found[-1].F, keys, 4 * 2**done)
        if not more:
            return sdp, found
        keys.update(more)
        sdp = sdp.changed(blocks=[*sdp.program.blocks, *constraints(pool.statement, more)])
    return sdp, []


def flat_witness(original: Statement, sdp: Sdp, found: Sequence[Placement], numbers: Field) -> Witness:
    def rounded(at: Placement) -> Witness:
        points = _rounded(sdp, at.points, _ALL_DIGITS, numbers)
        return accepted(original, [_witness(original, sdp, points, at.F, _ALL_DIGITS, numbers)])

    return first_found(rounded, found[:-9:-4], "the local search found no feasible instance")


def counterexample(
    original: Statement, sdp: Sdp, pool: Pool, point: Iterate, claim: Number, most: int, numbers: Field
) -> Witness:
    """A real instance above the claim, in at most `most` dimensions, with the simplest numbers that are found."""
    for dimension in range(1, most + 1):
        wider, found = placements(sdp, pool, point, dimension)
        above = [at for at in found if at.value * wider.objective_size > to_float(claim)]
        for witness in _simple_witnesses(original, wider, above, numbers) if above else ():
            if is_positive(witness.bound - claim) and realisable(original, witness):
                return witness
    raise NotFound(f"no instance above the claim is simpler than the worst case, in up to {most} dimensions")


def _simple_witnesses(original: Statement, sdp: Sdp, above: Sequence[Placement], numbers: Field) -> Iterator[Witness]:
    # The last placement is near a worst case, which often has simple numbers. The first has the most room.
    for tolerance, at in product(_TOLERANCES, (above[-1], above[0])):
        points = _rounded(sdp, at.points, tolerance, numbers)
        best = _best_scalars(sdp, np.array([[*map(to_float, row)] for row in points]) / sdp.axis_sizes[:, None])
        for F, width in ((best, 1e-9), (at.F, tolerance)) if best is not None else ():
            witness = _witness(original, sdp, points, F, width, numbers)
            yield replace(witness, bound=min(map(Instance(original, witness).value, original.metrics)))


def _rounded(sdp: Sdp, points: Array, tolerance: float, numbers: Field) -> list[list[Number]]:
    # Turning the axes puts zeros in the first rows.
    points = np.transpose(np.linalg.qr(points.T, mode="r"))
    points = points * np.where(np.diagonal(points) < 0, -1, 1)
    widths = tolerance * np.maximum(np.abs(points).max(axis=1), 1e-3 * np.abs(points).max()) * sdp.axis_sizes
    rows = zip(points * sdp.axis_sizes[:, None], map(rational, widths))
    return [[numbers.near(rational(x), width) for x in row] for row, width in rows]


def _best_scalars(sdp: Sdp, points: Array) -> Array | None:
    """With the vectors fixed, the scalars are a linear program."""
    from scipy.optimize import linprog

    rest, equal = sdp.slacks(points @ points.T, np.zeros(len(sdp.columns))), sdp.equality
    return linprog(-sdp.c, -sdp.B[~equal], rest[~equal], -sdp.B[equal], rest[equal], (None, None)).x


def _witness(
    original: Statement, sdp: Sdp, points: Sequence[Sequence[Number]], F: Array, tolerance: float, numbers: Field
) -> Witness:
    scalars = dict(zip(sdp.columns, np.where(np.abs(F) < 1e-14, 0.0, F) * sdp.column_sizes))
    values = PrimalRounder(sdp, np.eye(sdp.n), scalars, numbers).values(scalars, tolerance)
    axes = {axis: dict(enumerate(row)) for axis, row in zip(sdp.program.axes, points)}
    return witness_of(original, sdp.program, [ONE] * len(points[0]), axes, values)
