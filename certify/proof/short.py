"""Proofs with short numbers, of a bound that is given. There are two ways, and neither is always the shorter.

A linear program picks a few of the constraints and of some given squares. Where it finds the proof that a person would
write, its vertex has small integers. Otherwise the multipliers of an interior point are rounded to a coarse grid, and
what they leave is eliminated with rounded lines, so that the numbers do not grow from one square to the next.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from flint import fmpq

from ..kernel.certificate import Upper
from ..kernel.forms import Terms, Vec, add_into, constant
from ..kernel.numbers import ONE, ZERO, Number, is_nonnegative, is_zero
from ..kernel.proof import Proof
from ..kernel.statement import FIRST_HYPOTHESIS
from ..numbers.convert import rational, to_float
from ..numbers.linear import CONSTANT, Equations
from ..numbers.recognise import NotFound, first_found, simplest
from ..sdp.arithmetic import Array
from ..sdp.program import METRIC, SIGN, Block
from ..sdp.sdp import Sdp
from ..sdp.simplex import vertex
from .faces import Ranges, dual_face
from .multipliers import Weights, upper_of, weighted_sum
from .natural import natural_vectors, remoteness
from .primal import linear
from .squares import Squares, rank_one_terms, reading_length, squares, with_squares

_REWEIGHTINGS = 3  # each makes the small weights of the last vertex dearer, which drives them to zero
_NOISE = 1e-9  # of a vertex's weights, in the solver's units
_KEPT_ROOM = 0.6  # of what exact elimination would leave, in every direction, for the later squares
_MOST_BITS = 40  # of a line's weight; a row that needs more is eliminated exactly


def vertex_proofs(sdp: Sdp, bound: Number, known: Proof) -> Iterator[Upper]:
    """From the program's constraints, each matrix at single vectors, and squares that are natural or in `known`."""
    statement = sdp.program.statement
    vectors = [Vec(terms) for terms in natural_vectors(sdp.program)] + [u for _, u in known.squares]
    blocks = [part for block in sdp.program.blocks for part in at_vectors(block, known)]
    blocks += [Block.whole((SIGN, (k,)), [[u.squared()]]) for k, u in enumerate(vectors)]
    blocks += [] if statement.recurrence else [Block.whole((SIGN, ()), [[constant(ONE)]])]
    wide = sdp.changed(blocks=blocks, null={})
    matrix = np.column_stack([wide.entries(wide.U, wide.V), wide.B, wide.b]).T
    target = np.concatenate([np.zeros(len(matrix) - len(wide.c) - 1), -wide.c, [to_float(bound) / wide.objective_size]])
    places = np.concatenate([np.arange(wide.m), np.flatnonzero(wide.equality)])  # an equality comes with each sign
    matrix = np.column_stack([matrix, -matrix[:, wide.equality]])
    prices = np.array([1.0 if b.key[0] == SIGN else 2 + remoteness(statement, b.key) for b in blocks])[places]
    costs, basis, last = prices, wide.program.basis, None
    for _ in range(_REWEIGHTINGS):
        if (y := vertex(costs, matrix, target)) is None:
            return
        costs = prices / (y + y[y > _NOISE].mean() / 10)
        rows = [wide.rows[k] for k in places[y > _NOISE]]
        if last == (last := rows):
            return
        sums = weighted_sum({**wide.program.objective, CONSTANT: -bound}, rows, lambda form: linear(form, basis))
        equations = Equations(list(sums.values()), rows)
        values = equations.complete(dict.fromkeys(rows, ZERO)) if equations.is_consistent else {}
        if values and all(is_nonnegative(x) for row, x in values.items() if row.is_signed):
            weights = Weights.of(values)
            used = [(c, u) for k, u in enumerate(vectors) if not is_zero(c := weights.scalar((SIGN, (k,))))]
            yield upper_of(wide.program, weights, rest=Proof([], used))


def at_vectors(block: Block, known: Proof, errors: Sequence[float] = ()) -> list[Block]:
    """A matrix inequality at one sample, at the sum and the difference of two, and where `known` uses it.

    With `errors`, the vectors of `known` are rounded by each of these shares.
    """
    if block.size == 1:
        return [block]
    own = [index for terms in block.left for index in terms]
    vectors: list[Terms] = [{k: ONE} for k in range(len(own))]
    vectors += [{j: ONE, k: sign} for j, k in combinations(range(len(own)), 2) for sign in (ONE, -ONE)]
    for multiplier in (m for m in known.multipliers if (m.rule, m.at) == block.key):
        used = [v for _, v in rank_one_terms([[multiplier.weight[i][j] for j in own] for i in own])]
        rounded = [
            {k: fraction_near(to_float(x), e * abs(to_float(x))) for k, x in v.items()} for v in used for e in errors
        ]
        vectors += rounded if errors else used
    return [block.paired([v], [v]) for v in vectors]


def power_of_two(x: float) -> fmpq:
    """The largest that is at most x."""
    return fmpq(2) ** math.floor(math.log2(x))


def fraction_near(x: float, width: float) -> fmpq:
    return simplest(rational(x - width), rational(x + width))


def on_grid(x: float, step: fmpq) -> fmpq:
    return (rational(x) / step).round() * step


def short_squares(matrix: Mapping[int, Terms]) -> Squares:
    """A definite matrix as squares. Rows are taken off by rounded lines, until exact elimination is the shorter."""
    rows, taken, choices = _less(matrix, []), Squares(), []
    while True:
        choices.append([*taken, *squares(_less(rows, []))])
        if len(rows) < 2 or not (rounded := _rounded_step(rows)):
            return min(choices, key=reading_length)
        rows, taken = _less(rows, rounded), [*taken, *rounded]


def _rounded_step(rows: Mapping[int, Terms]) -> Squares | None:
    """The sparsest row, on the coarsest grid that leaves room for the others."""
    sizes = {i: math.sqrt(to_float(row[i])) for i, row in rows.items()}
    pivot = min(rows, key=lambda i: (len(rows[i]), -sizes[i]))
    others = {i: size for i, size in sizes.items() if i != pivot}
    least = _KEPT_ROOM * _scaled(_less(rows, [(1 / rows[pivot][pivot], rows[pivot])]), others)
    for bits in range(_MOST_BITS):
        found = _rounded_row(pivot, rows[pivot], sizes, power_of_two(sizes[pivot] ** 2) / 2**bits)
        if found and np.linalg.eigvalsh(_scaled(_less(rows, found), others) - least)[0] > 0:
            return found
    return None


def _less(rows: Mapping[int, Terms], taken: Squares) -> dict[int, Terms]:
    left = {i: dict(row) for i, row in rows.items()}
    for weight, line in taken:
        for i, c in line.items():
            add_into(left[i], line, -weight * c)
    return {i: kept for i, row in left.items() if (kept := {j: c for j, c in row.items() if not is_zero(c)})}


def _scaled(rows: Mapping[int, Terms], sizes: Mapping[int, float]) -> Array:
    return np.array([[to_float(rows.get(i, {}).get(j, ZERO)) / sizes[i] / sizes[j] for j in sizes] for i in sizes])


def _rounded_row(pivot: int, row: Terms, sizes: Mapping[int, float], weight: fmpq) -> Squares | None:
    """Squares with exactly this row: a line of integers, and a square of two terms for each entry that it misses."""
    ratios = {j: power_of_two(math.sqrt(2) * sizes[j] / sizes[pivot]) for j in row if j != pivot}
    top = math.isqrt(int(to_float(row[pivot] / weight)))
    for lead in map(fmpq, range(top, max(top - len(row), 0), -1)):
        line = {j: on_grid(to_float(row[j] / weight / lead), ratio) for j, ratio in ratios.items()}
        found: Squares = []
        for j, ratio in ratios.items():
            if not is_zero(error := row[j] - weight * lead * line[j]):
                signed = ratio if is_nonnegative(error) else -ratio
                found.append((error / signed, {pivot: ONE, j: signed}))
        if is_nonnegative(spare := row[pivot] - weight * lead**2 - sum((c for c, _ in found), ZERO)):
            if not (line := add_into({}, line)):
                return [*found, (spare + weight * lead**2, {pivot: ONE})]
            return [(weight, {pivot: lead, **line}), *found, *([] if is_zero(spare) else [(spare, {pivot: ONE})])]
    return None


def grid_proofs(sdp: Sdp, y: Array, grids: Sequence[int], bounds: Sequence[Number | None]) -> Iterator[Upper]:
    """From strictly feasible multipliers, each rounded to about one part in a grid, for the grids on which that holds.

    The multipliers are made to give the first of the bounds that they can. With None, they give what they do.
    """
    scaled = np.abs(y) * sdp.row_sizes
    for size, rows in sdp.stacks.items():
        i, j = np.triu_indices(size)
        roots = np.sqrt(scaled[rows[:, i == j]])
        scaled[rows] = roots[:, i] * roots[:, j]
    sizes = np.maximum(scaled, np.where(sdp.equality, scaled.mean(), _NOISE * scaled.max())) / sdp.row_sizes
    sums = weighted_sum(sdp.program.objective, sdp.rows, lambda form: add_into({CONSTANT: form.constant}, form.scalars))
    order, statement = [sdp.rows[k] for k in np.argsort(-sizes * sdp.row_sizes)], sdp.program.statement
    levels = ([] if bound is None else [add_into({CONSTANT: -bound}, sums[CONSTANT])] for bound in bounds)
    systems = [Equations([*(sums[key] for key in sdp.columns), *level], order) for level in levels]
    for grid in grids:
        values = {row: on_grid(x, power_of_two(size) / grid) for row, x, size in zip(sdp.rows, y, sizes)}
        choices = (Weights.of(system.complete(values)) for system in systems if system.is_consistent)
        try:
            upper = first_found(partial(upper_of, sdp.program), choices, "")
        except NotFound:
            continue
        yield replace(upper, proof=with_squares(statement, upper.goal(statement), upper.proof, short_squares))


def face_of(sdp: Sdp, upper: Upper) -> tuple[Sdp, Array]:
    """The smallest face that holds an optimal proof, whose squares are not written out, and its multipliers there."""
    weights, ranges = Weights.of_proof(upper.proof).entries, Ranges()
    weights |= {(METRIC, (k,)): {(0, 0): weight} for k, weight in enumerate(upper.weights)}
    weights |= {(FIRST_HYPOTHESIS, ()): {(0, 0): upper.bound}} if sdp.program.statement.recurrence else {}
    sdp, y = sdp.changed(blocks=[b for b in sdp.program.blocks if b.key in weights], null={}), []
    for k, block in enumerate(sdp.program.blocks):
        own = [index for terms in block.left for index in terms]
        matrix = [{j: weights[block.key][a, b] for j, b in enumerate(own)} for a in own]
        y += [to_float(matrix[i][j]) for _, i, j in block.rows()]
        if not block.equality:
            solved = Equations(matrix, range(len(own))).solved()
            ranges[k] = {i: add_into({}, solved[i], -ONE) for i in sorted(solved)}
    face = dual_face(sdp, upper.proof.null or {}, ranges)
    return face.sdp, np.array(y)[face.rows]
