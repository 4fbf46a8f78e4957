"""Counterexamples that a person can read: the fewest dimensions in which a local search finds one, and short numbers.

The vectors are rounded one after another, each within the equalities that tie it to the earlier ones. That leaves a
linear program in the scalars, and each of them takes the simplest value that the others allow.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np

from ..kernel.forms import Terms, Vec, add_into, combine
from ..kernel.numbers import ONE, ZERO, Number, is_positive
from ..kernel.proof import Proof
from ..kernel.statement import Statement
from ..kernel.steps import Step
from ..kernel.witness import Instance, Witness
from ..numbers.convert import rational, to_float
from ..numbers.linear import CONSTANT, Equations
from ..numbers.recognise import NotFound, simplest
from ..sdp.arithmetic import DOUBLES, Array, floats
from ..sdp.interior import Iterate
from ..sdp.lowrank import Placement, leading
from ..sdp.program import LEVEL, Program
from ..sdp.rows import Pool
from ..sdp.sdp import Sdp
from .flat import placements
from .primal import Entry, linear, realisable, witness_of
from .short import at_vectors, fraction_near, on_grid, power_of_two
from .squares import reading_length

Rounding = Callable[[float, float], Number]  # from a number and how far it may move
_TOLERANCES = (*(2.0**-k for k in range(1, 15)), 1e-5, 1e-6, 1e-9, 1e-14)  # the coarser, the simpler the numbers
_COMPARED = 4  # counterexamples, as a finer rounding can hit on a simple worst case
_FLAT = 1e-4  # a solution with less of its size outside some dimensions is rounded in those, if the search stalls
_MOST_FAILURES = 2  # dimensions with instances that no rounding makes real; more dimensions will not mend that
_MOST_SCALARS = 30  # that are chosen one by one, as each takes two linear programs
_NOISE = 1e-12  # of a linear program's answer, in the solver's units


def counterexample(original: Statement, pool: Pool, point: Iterate, claim: Number, most: int) -> Witness:
    """A real instance above the claim, in at most `most` dimensions."""
    sdp = point.sdp.at(DOUBLES)
    if sdp.stacks:  # the local search knows only scalar inequalities, and the kernel judges what comes of it
        sdp = sdp.changed(blocks=[part for block in sdp.program.blocks for part in at_vectors(block, Proof([]))])
    gram, failures = floats(point.gram), 0
    for dimension in range(1, most + 1):
        wider, found = placements(sdp, pool, point, dimension, with_equalities=True)
        above = [at for at in found if at.value * wider.objective_size > to_float(claim)]
        if not above and np.square(own := leading(gram, dimension)).sum() > (1 - _FLAT) * np.trace(gram):
            values = np.array([float(point.scalars.get(key, 0.0)) for key in wider.columns])
            above = [Placement(own, values / wider.column_sizes, point.value)]
        if above and (some := list(islice(_witnesses(original, wider, above, claim), _COMPARED))):
            return min(some, key=lambda witness: witness_length(original, witness))
        if (failures := failures + bool(above)) == _MOST_FAILURES:
            break
    raise NotFound(f"no instance above the claim is simpler than the worst case, in up to {most} dimensions")


def witness_length(statement: Statement, witness: Witness) -> int:
    """Of its table, which has the iterates too: unlike denominators in the gradients make those long."""
    rows = [dict(enumerate(witness.weights)), dict(enumerate(witness.scalars))]
    return reading_length([(ONE, row) for row in (*rows, *Instance(statement, witness).coordinates.values())])


def _multiple(x: float, width: float) -> Number:
    """Fractions with unlike denominators are short themselves, but their inner products are not."""
    return on_grid(x, power_of_two(2 * width))


def _witnesses(original: Statement, sdp: Sdp, above: Sequence[Placement], claim: Number) -> Iterator[Witness]:
    equalities = [linear(sdp.forms[k], sdp.program.basis) for k in np.flatnonzero(sdp.equality)]
    tried = []
    # The last placement is near a worst case, which often has simple numbers. The first has the most room.
    for tolerance, at, near in product(_TOLERANCES, (above[-1], above[0]), (fraction_near, _multiple)):
        if (axes := _rounded(sdp, at.points, equalities, tolerance, near)) in tried:
            continue
        tried.append(axes)
        for scalars in _scalars(sdp, axes, to_float(claim), at.F, tolerance):
            values = Equations([_substituted(row, axes) for row in equalities], sdp.columns).complete(scalars)
            witness = witness_of(original, sdp.program, [ONE] * at.points.shape[1], axes, values)
            witness = replace(witness, bound=min(map(Instance(original, witness).value, original.metrics)))
            if is_positive(witness.bound - claim) and realisable(original, witness):
                yield witness
                break


def _rounded(sdp: Sdp, points: Array, equalities: list[Terms], tolerance: float, near: Rounding) -> dict[int, Terms]:
    program, axes = sdp.program, dict[int, Terms]()
    searches = {step.point(program.statement): step for step in program.statement.steps if step.kind == "line search"}
    # Turning the axes puts zeros in the first rows. Directions of search go first, as much is orthogonal to them.
    first = {axis for step in searches.values() for u in step.directions for axis in combine(u.terms, program.basis)}
    turn, triangle = np.linalg.qr(points[np.argsort([axis not in first for axis in program.axes], kind="stable")].T)
    points = points @ turn * np.where(np.diagonal(triangle) < 0, -1, 1)
    widths = tolerance * np.maximum(np.abs(points).max(axis=1), 1e-3 * np.abs(points).max()) * sdp.axis_sizes
    for axis, row, width in zip(sdp.program.axes, points * sdp.axis_sizes[:, None], widths):
        rows = [_substituted(terms, axes, axis) for terms in equalities if _is_linear_in(terms, axis)]
        rows += _along_directions(sdp.program, searches[axis], axes) if axis in searches else []
        unknowns = [*sorted({key for terms in rows for key in terms if isinstance(key, tuple)}), *range(len(row))[::-1]]
        values = dict.fromkeys(unknowns, ZERO) | {k: near(x, width) for k, x in enumerate(row)}
        axes[axis] = {k: x for k, x in Equations(rows, unknowns).complete(values).items() if isinstance(k, int)}
    return axes


def _along_directions(program: Program, step: Step, axes: dict[int, Terms]) -> list[Terms]:
    """Equations for the coordinates of a line search's point. The amounts that it moves are more unknowns."""
    vectors: dict[Any, Vec] = {("amount", k): u for k, u in enumerate(step.directions)}
    vectors[CONSTANT] = step.move(program.statement)
    known = {axis: axes.get(axis, {}) for axis in program.axes}
    parts = {key: combine(combine(u.terms, program.basis), known) for key, u in vectors.items()}
    dimensions = next(iter(axes.values()), {})
    return [add_into({k: ONE}, {key: part.get(k, ZERO) for key, part in parts.items()}) for k in dimensions]


def _is_linear_in(row: Terms, axis: int) -> bool:
    """Whether the equality has no scalars, and is linear in this axis, which is its last."""
    is_known = all(key == CONSTANT or (isinstance(key, Entry) and key.first < axis >= key.second) for key in row)
    return is_known and any(key != CONSTANT and key.second == axis for key in row)


def _substituted(row: Terms, axes: dict[int, Terms], unknown: int | None = None) -> Terms:
    """The row in the scalars and in the coordinates of the `unknown` axis."""

    def value(key: Any) -> Terms:
        if not isinstance(key, Entry):
            return {key: ONE}
        if key.second == unknown:
            return axes[key.first]
        return {CONSTANT: sum((x * axes[key.second][k] for k, x in axes[key.first].items()), ZERO)}

    return combine(row, {key: value(key) for key in row})


def _scalars(sdp: Sdp, axes: dict[int, Terms], claim: float, F: Array, tolerance: float) -> Iterator[Terms]:
    """The simplest that the vectors allow above the claim. Those may break rows that are left out, so F is next."""
    from scipy.optimize import linprog

    points = np.array([[to_float(u[k]) for k in sorted(u)] for u in axes.values()]) / sdp.axis_sizes[:, None]
    rest, equal = sdp.slacks(points @ points.T, np.zeros(len(sdp.columns))), sdp.equality
    limits: list[tuple[float | None, float | None]] = [(None, None)] * len(sdp.columns)

    def extreme(k: int, sign: int) -> float:
        costs, tight = -sign * np.eye(len(limits))[k], {"primal_feasibility_tolerance": 1e-10}
        answer = linprog(costs, -sdp.B[~equal], rest[~equal], -sdp.B[equal], rest[equal], limits, options=tight)
        return float(answer.x[k] if answer.success else sign / _NOISE if answer.status == 3 else np.nan)

    level = sdp.columns.index(LEVEL)
    least, values = claim / sdp.column_sizes[level], dict.fromkeys(sdp.columns, ZERO)
    if not (best := extreme(level, 1)) > least + _NOISE:
        return
    limits[level] = (least + (best - least) / 10, None)
    for k in (k for k in range(len(limits)) if k != level):
        if len(limits) > _MOST_SCALARS or np.isnan(ends := [extreme(k, -1), extreme(k, 1)]).any():
            break
        key, size = sdp.columns[k], sdp.column_sizes[k]
        values[key] = simplest(rational((min(ends) - _NOISE) * size), rational((max(ends) + _NOISE) * size))
        limits[k] = (to_float(values[key]) / size,) * 2
    else:
        yield values
    yield {key: fraction_near(x, tolerance * abs(x)) for key, x in zip(sdp.columns, F * sdp.column_sizes)}
