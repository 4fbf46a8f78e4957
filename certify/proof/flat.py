"""Witnesses in few dimensions, which are cheap for large problems.

The solver's Gram matrix G is replaced by P P', where P has one, two or three columns and starts from the leading
eigenvectors of G. A local search then moves P until every constraint holds strictly, which leaves room to round it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..kernel.numbers import ONE
from ..kernel.statement import Statement
from ..kernel.witness import Witness
from ..numbers.convert import rational
from ..numbers.recognise import Field, first_found
from ..sdp.arithmetic import floats
from ..sdp.interior import Iterate
from ..sdp.lowrank import Placement, climb, leading
from ..sdp.program import constraints
from ..sdp.rows import Pool
from ..sdp.sdp import Sdp
from .primal import PrimalRounder, accepted, witness_of

_ROUNDS = 6  # of adding the rows that a placement violates
_FIRST_GAP = 0.2  # of the value; from a much smaller one, becoming feasible takes three times as many steps
_ALL_DIGITS = 1e-17


def placements(
    sdp: Sdp, pool: Pool, point: Iterate, dimension: int, with_equalities: bool = False, least: float = -np.inf
) -> tuple[Sdp, list[Placement]]:
    """Strictly feasible points of the whole problem, from the leading axes of a solution, with the rows they needed.

    Equalities between inner products hold there only roughly, so they are for a caller that can make them exact.
    More rows only lower the value, so the search ends with none once that is below `least`.
    """
    has_equalities = any(sdp.forms[k].products for k in np.flatnonzero(sdp.equality))
    if sdp.stacks or (has_equalities and not with_equalities) or dimension > sdp.n:
        return sdp, []
    start, scale = leading(floats(point.gram), dimension), max(abs(point.value), 1e-9)
    scalars = {key: float(x) for key, x in point.scalars.items()}
    keys = {block.key for block in sdp.program.blocks}
    for done in range(_ROUNDS):
        F = np.array([scalars.get(key, 0.0) for key in sdp.columns]) / sdp.column_sizes
        found = climb(sdp, start, F, scale * _FIRST_GAP)
        if not found or found[-1].value * sdp.objective_size < least:
            break
        more = pool.violated(sdp, found[-1].points @ found[-1].points.T, found[-1].F, keys, 4 * 2**done)
        if not more:
            return sdp, found
        keys.update(more)
        sdp = sdp.changed(blocks=[*sdp.program.blocks, *constraints(pool.statement, more)])
    return sdp, []


def flat_witness(original: Statement, sdp: Sdp, found: Sequence[Placement], numbers: Field) -> Witness:
    def rounded(at: Placement) -> Witness:
        points = at.points * sdp.axis_sizes[:, None]
        sizes = np.maximum(np.abs(at.points).max(axis=1), 1e-3 * np.abs(at.points).max()) * sdp.axis_sizes
        axes = {
            axis: {k: numbers.near(rational(x), rational(_ALL_DIGITS * size)) for k, x in enumerate(row)}
            for axis, row, size in zip(sdp.program.axes, points, sizes)
        }
        scalars = dict(zip(sdp.columns, np.where(np.abs(at.F) < 1e-14, 0.0, at.F) * sdp.column_sizes))
        values = PrimalRounder(sdp, np.eye(sdp.n), scalars, numbers).values(scalars, _ALL_DIGITS)
        return accepted(original, [witness_of(original, sdp.program, [ONE] * points.shape[1], axes, values)])

    return first_found(rounded, found[:-9:-4], "the local search found no feasible instance")
