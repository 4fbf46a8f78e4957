"""Steps in doubles on behalf of an iterate of higher precision.

A method that converges linearly spreads its points over many scales, which doubles cannot hold in the free vectors'
basis. In the iterate's own frame they can, so a few steps there cost far less than one in the higher precision.
"""

from __future__ import annotations

from copy import copy
from itertools import islice

import numpy as np

from .arithmetic import DOUBLES, first_basis, floats
from .interior import Iterate, Pair, iterates

STEPS, _SHORT = 8, 3


def steps_in_doubles(point: Iterate, balanced: bool, goal: float) -> Iterate | None:
    """A better iterate, or None if doubles cannot find one: then the trouble is not one of scale."""
    sdp, la = point.sdp, point.sdp.la
    local = copy(sdp)
    local.la, (local.U, local.V) = DOUBLES, map(floats, point.frame)
    X = floats(point.pairs[0].X[0])
    sizes = sdp.sum_terms(
        np.sqrt(np.abs(((local.U @ X) * local.U).sum(axis=1) * ((local.V @ X) * local.V).sum(axis=1)))
    )
    rows = first_basis(floats(sdp.B), np.argsort(sizes + np.abs(floats(point.slacks)), kind="stable"))
    if len(rows) < len(sdp.columns):
        return None
    # The new scalars are what the smallest rows see of the old ones, so that small differences keep their digits.
    change = la.inverse(sdp.B[rows]) if rows else la.zeros(0, 0)
    local.B, local.c = floats(la.matmul(sdp.B, change)), floats(la.matmul(change.T, sdp.c))
    local.b = floats(sdp.b + la.matmul(sdp.B, point.F))
    pairs = [Pair(*map(floats, pair)) for pair in point.pairs]
    pairs[0] = pairs[0]._replace(R=np.eye(sdp.n)[None])
    start = Iterate(local, floats(point.y), np.zeros(len(rows)), floats(point.s), pairs)
    path = [start]
    for step in islice(iterates(start, balanced), STEPS):
        if step.error > 2 * path[-1].error:
            break
        path.append(step)
        # A run's limit is read from its last iterates, so those stay close together.
        if len(path) > _SHORT and step.error < 1e4 * goal:
            break
    for end in dict.fromkeys(min(steps, key=lambda step: step.error) for steps in (path, path[: _SHORT + 1])):
        if end.error < point.error / 2:
            moved = end.at(sdp)
            moved.pairs[0] = moved.pairs[0]._replace(R=la.matmul(point.pairs[0].R, moved.pairs[0].R))
            moved = Iterate(sdp, moved.y, la.cast(point.F + la.matmul(change, moved.F)), moved.s, moved.pairs)
            if moved.error < 1.5 * end.error:
                return moved
    return None
