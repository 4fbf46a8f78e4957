"""Proofs and witnesses just inside the feasible sets, whose bounds are within the solver's error of the optimum."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..kernel.certificate import Upper
from ..kernel.forms import Form
from ..kernel.numbers import ONE
from ..kernel.statement import Statement
from ..kernel.witness import Witness
from ..numbers.convert import rational
from ..numbers.recognise import Field, NotFound, first_found
from ..sdp.arithmetic import Array, Doubles, floats
from ..sdp.interior import Iterate
from ..sdp.program import Program
from ..sdp.rows import Pool
from ..sdp.sdp import Sdp, combinations, coordinates
from .multipliers import DualRounder, Weights, upper_of
from .primal import PrimalRounder, accepted, factored, witness_of

_MOST_AXES_FOR_COARSE = 30  # with more, a coarse rounding seldom holds, and each check is dear


def _shares(error: float, centre: Iterate | None) -> list[float]:
    """How much of an interior point to blend in: none if that may do, then more and more."""
    small = [share for k in range(12) if (share := max(error, 1e-300) / 100 * 8**k) < 1e-5]
    return [0.0, *small, 1e-5, 1e-4, 1e-3, 1e-2, 0.1] if centre else [0.0]


def _tolerances(point: Iterate) -> list[float]:
    finest = 2.0**-point.sdp.la.bits
    return sorted({max(finest, min(point.mu * slack, 1e-8)) for slack in (1e-3, 1e-9)}, reverse=True)


def upper_near(point: Iterate, centre: Iterate | None, tight: Sequence[Weights], numbers: Field) -> Upper:
    """A proof from the point's multipliers, blended with as little of the interior point `centre` as will do."""
    sdp, y = point.sdp, point.multipliers
    inner = sdp.la.cast((centre or point).multipliers)
    digits = 3 + max(0, round(-math.log10(point.error / max(abs(point.value), point.error))))

    def roundings() -> Iterator[Weights]:
        for share in _shares(point.error, centre):
            tolerances = _tolerances(point)[-1 if share or sdp.n > _MOST_AXES_FOR_COARSE else 0 :]
            yield from map(DualRounder(sdp, y + (inner - y) * share, numbers).round, tolerances)

    return first_found(lambda weights: upper_of(sdp.program, weights, tight, digits=digits), roundings(), "")


def blends(point: Iterate, centre: Iterate | None) -> Iterator[tuple[Array, dict[Any, Any]]]:
    inner = centre or point
    with inner.sdp.la.context():
        far, values = inner.inner_products, inner.scalars
    for share in _shares(point.error, centre):
        gram = point.inner_products + (far - point.inner_products) * share
        yield gram, {key: x + (values.get(key, 0.0) - x) * share for key, x in point.scalars.items()}


def witness_near(
    original: Statement, point: Iterate, centre: Iterate | None, pool: Pool | None, numbers: Field
) -> Witness:
    """`pool` has the constraints that the point's program leaves out."""
    sdp, tolerance = point.sdp, _tolerances(point)[-1]

    def rounded(blend: tuple[Array, dict[Any, Any]]) -> Witness:
        gram, scalars = blend
        scaled = gram / np.outer(sdp.axis_sizes, sdp.axis_sizes), np.array([*scalars.values()]) / sdp.column_sizes
        if pool and pool.violated(sdp, *scaled, (), 1):
            raise NotFound("the solver's instance breaks inequalities that were left out of the solve")
        return rounded_witness(original, sdp, sdp.la, gram, scalars, tolerance, numbers)

    return first_found(rounded, blends(point, centre), "")


def rounded_witness(
    original: Statement, sdp: Sdp, la: Doubles, gram: Array, scalars: Mapping[Any, Any], width: float, numbers: Field
) -> Witness:
    """The point, given in the user's units, with its equalities made exact, if the kernel accepts it."""
    rounder = PrimalRounder(sdp, gram, scalars, numbers)
    if not rounder.is_free:
        return accepted(original, [factored(original, sdp.program, *rounder.round(gram, scalars, width))])
    axes = {}
    for axis, row in zip(sdp.program.axes, _root(la, gram)):
        own_width = rational(width * np.abs(floats(row)).max(initial=0.0))
        axes[axis] = {k: numbers.near(rational(x), own_width) for k, x in enumerate(row)}
    return accepted(original, [witness_of(original, sdp.program, [ONE] * sdp.n, axes, rounder.values(scalars, width))])


def is_inside(program: Program, la: Doubles, gram: Array, scalars: Mapping[Any, Any]) -> bool:
    """Whether the point seems to satisfy every inequality strictly. It is far cheaper than the kernel's check."""
    factor = _root(la, gram)
    if not np.any(floats(factor[:, -1:])) and len(gram):
        return False
    free = la.zeros(len(program.statement.free), len(gram))
    free[np.isin(program.statement.free, program.axes)] = factor
    points = coordinates(la, program.statement, free)

    def value(form: Form) -> Any:
        ends = combinations(la, [w.terms for _, u, v in form.products for w in (u, v)], points)
        weights = la.numbers([form.constant, *(c for c, _, _ in form.products), *form.scalars.values()])
        return np.dot(weights, [1, *(ends[::2] * ends[1::2]).sum(axis=1), *(scalars.get(k, 0) for k in form.scalars)])

    for block in (block for block in program.blocks if not block.equality):
        matrix = la.cast(np.array([[value(form) for form in row] for row in block.matrix], dtype=object))
        if float(matrix[0, 0]) < 0 if len(matrix) == 1 else not np.any(floats(_root(la, matrix)[:, -1])):
            return False
    return True


def _root(la: Doubles, gram: Array) -> Array:
    """Cholesky's factor, with pivoting, so that the first axes carry the most."""
    rest, factor = la.cast(gram).copy(), la.zeros(len(gram), len(gram))
    scale = np.abs(floats(np.diagonal(gram))) + 1e-300
    for k in range(len(gram)):
        pivot = int(np.argmax(floats(np.diagonal(rest)) / scale))
        if not float(rest[pivot, pivot]) > 0:
            break
        factor[:, k] = la.cast(rest[:, pivot] / rest[pivot, pivot] ** 0.5)
        rest = la.cast(rest - factor[:, k, None] * factor[:, k])
        rest[pivot] = rest[:, pivot] = la.zeros(len(gram))
    return factor
