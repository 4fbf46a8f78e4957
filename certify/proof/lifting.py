"""Witnesses that go far along directions of recession: for unattained suprema and for unbounded problems."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ..kernel.forms import Form, Terms, add_into
from ..kernel.linalg import squares_of
from ..kernel.numbers import ONE, ZERO, Number, inverse, is_positive
from ..kernel.ranges import Eventually
from ..kernel.statement import Statement
from ..kernel.witness import Witness
from ..numbers.convert import rational
from ..numbers.linear import CONSTANT
from ..numbers.recognise import Field, NotFound, first_found
from ..sdp.arithmetic import DOUBLES, Array, Multi
from ..sdp.effort import Effort
from ..sdp.interior import Iterate
from ..sdp.program import LEVEL, Cross, Program
from ..sdp.sdp import Sdp
from .faces import Ending
from .nearby import blends, is_inside, rounded_witness
from .optimum import exact_primals
from .primal import Entry, accepted, factored_sum, linear
from .reduction import Recession, settle

_DISTANCES = (4, 10, 20, 32, 48, 64, 100, 160, 300, 600, 1200)  # in bits; the nearest that will do is the shortest


def growing_witness(
    original: Statement, sdp: Sdp, chain: Sequence[Recession], effort: Effort, numbers: Field
) -> Witness:
    """A ray where there is one, and otherwise a curve: each direction of the chain makes room for the next."""
    program, t = sdp.program, Eventually().t
    start = settle(Sdp(program.homogeneous(), sdp.sizes, sdp.la), effort, numbers, _inner_point)
    *earlier, ray = directions_of(chain, effort, numbers)
    if not is_positive(ray.get(LEVEL, ZERO)):
        raise NotFound("the metric does not grow along the exact direction")
    total = add_into(dict(start), ray, 2 * inverse(ray[LEVEL]) * t)
    for level, direction in enumerate(reversed(earlier), 1):
        add_into(total, direction, t ** (3**level))
    # A ray's two Gram matrices can be factored apart, which keeps t out of the coordinates.
    parts = [(ONE, total)] if earlier else [(ONE, start), (2 * inverse(ray[LEVEL]) * t, ray)]
    grams = [[[part.get(Entry.of(a, b), ZERO) for b in program.axes] for a in program.axes] for _, part in parts]
    witness = factored_sum(original, program, [*zip((weight for weight, _ in parts), grams)], total | {LEVEL: t})
    return accepted(original, [witness and replace(witness, growing=True)])


def lifted_witness(
    original: Statement, sdp: Sdp, directions: Sequence[Terms], point: Iterate, centre: Iterate | None, numbers: Field
) -> Witness:
    """From a point of the program that is left once the directions are taken to be infinitely long."""

    def lifted(blend: tuple[Array, dict[Any, Any]]) -> Witness:
        if not is_inside(point.sdp.program, point.sdp.la, *blend):
            raise NotFound("the solver's instance is not strictly feasible")
        gram, scalars = [[rational(x) for x in row] for row in blend[0]], {k: rational(x) for k, x in blend[1].items()}
        start = _in_all_axes(sdp.program, point.sdp.program, gram, scalars)
        for bits in _DISTANCES:
            reach = bits * 3 ** (len(directions) - 1)
            la = Multi(point.sdp.la.bits + 64 + reach)
            with la.context():
                far = _moved(sdp, la, start, directions, bits)
                if is_inside(sdp.program, la, *far):
                    return rounded_witness(original, sdp, la, *far, max(point.mu * 1e-6 * 0.5**reach, 1e-300), numbers)
        raise NotFound("no instance along the directions of recession is feasible")

    return first_found(lifted, islice(blends(point, centre), 0, None, 2), "")


def _moved(sdp: Sdp, la: Multi, start: Terms, directions: Sequence[Terms], bits: int) -> tuple[Array, dict[Any, Any]]:
    """The Gram matrix and the scalars, 2^bits along the last direction and ever further along the earlier ones."""
    total, axes = dict(start), sdp.program.axes
    for level, direction in enumerate(reversed(directions)):
        add_into(total, direction, (2 * ONE) ** (bits * 3**level))
    keys = dict.fromkeys([*sdp.columns, *(key for key in total if not isinstance(key, Entry))])
    gram = la.numbers(total.get(Entry.of(a, b), ZERO) for a in axes for b in axes).reshape(sdp.n, sdp.n)
    return gram, dict(zip(keys, la.numbers(total.get(key, ZERO) for key in keys)))


def directions_of(chain: Sequence[Recession], effort: Effort, numbers: Field) -> list[Terms]:
    """The digits that show a cone's face may be too few to give an exact point on it."""
    found = []
    for link in chain:
        try:
            found.append(_inner_point(link.ending))
        except NotFound:
            found.append(settle(link.ending.sdp.at(DOUBLES), effort, numbers, _inner_point))
    return found


def _inner_point(ending: Ending) -> Terms:
    """An exact point in the relative interior of a cone, as Gram entries and scalars."""
    with ending.sdp.la.context():
        for face, gram, scalars in exact_primals(ending):
            if len(squares_of(gram) or ()) == len(gram) and _is_feasible(face, scalars):
                return _in_all_axes(ending.sdp.program, face, gram, scalars)
    raise NotFound("no exact direction of recession was found")


def _is_feasible(program: Program, values: Mapping[Any, Number]) -> bool:
    def value(form: Form) -> Number:
        return sum(
            (c * (ONE if k == CONSTANT else values.get(k, ZERO)) for k, c in linear(form, program.basis).items()), ZERO
        )

    matrices = ([[*map(value, row)] for row in block.matrix] for block in program.blocks if not block.equality)
    return all(len(squares_of(matrix) or ()) == len(matrix) for matrix in matrices)


def _in_all_axes(
    whole: Program, part: Program, gram: Sequence[Sequence[Number]], scalars: Mapping[Any, Number]
) -> Terms:
    """A point of `part`, with the inner products that it has as scalars put back into the Gram matrix."""
    values: Terms = {}
    basis = part.statement.forward({axis: {k: ONE} for k, axis in enumerate(part.axes)})
    for a in whole.axes:
        row = [sum((p * gram[i][j] for i, p in basis[a].items()), ZERO) for j in range(len(gram))]
        values |= {Entry(a, b): sum((q * row[j] for j, q in basis[b].items()), ZERO) for b in whole.axes if a <= b}
    for key, amount in scalars.items():
        if isinstance(key, Cross):
            for other, c in part.directions[key.direction].items():
                add_into(values, {Entry.of(key.axis, other): c}, amount * (2 if key.axis == other else 1))
        elif not isinstance(key, Entry):
            values[key] = amount
    return values
