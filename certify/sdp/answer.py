"""The solver's answer in the statement's terms, for a script's `eval` and `eval_dual`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernel.numbers import ZERO
from ..kernel.statement import Key, Statement
from .arithmetic import DOUBLES, floats
from .interior import Iterate
from .lowrank import leading
from .sdp import unpacked


@dataclass(frozen=True)
class Floats:
    """The solver's answer, unchecked: coordinates of each free vector, the scalars, and the nonzero multipliers."""

    value: float
    vectors: Mapping[int, Any]
    scalars: Sequence[float]
    multipliers: Mapping[Key, Any]


def floats_of(statement: Statement, primal: Iterate, dual: Iterate) -> Floats:
    with primal.sdp.la.context():
        sdp = primal.sdp
        vectors = floats(sdp.points[:, sdp.on_axes]) @ leading(floats(primal.gram), sdp.n)
        scalars = [float(primal.scalars.get(k, 0.0)) for k in range(len(statement.scalars))]
    vectors = np.pad(vectors, ((0, 0), (0, len(statement.free) - sdp.n)))
    multipliers: dict[Any, Any] = {}
    y = floats(dual.multipliers)
    for block, start, stop in zip(dual.sdp.program.blocks, dual.sdp.starts, dual.sdp.starts[1:]):
        if block.size == 1:
            multipliers[block.key] = float(y[start])
            continue
        left, right = (
            np.array([DOUBLES.numbers(u.get(k, ZERO) for k in range(block.size)) for u in side])
            for side in (block.left, block.right)
        )
        weight = left.T @ unpacked(y[start:stop], len(left)) @ right
        multipliers[block.key] = multipliers.get(block.key, 0.0) + (weight + weight.T) / 2
    value = dual.value * dual.sdp.objective_size
    return Floats(value, {index: vectors[index] for index in statement.free}, scalars, multipliers)
