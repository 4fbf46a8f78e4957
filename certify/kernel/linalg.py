"""Tests for positive definiteness: exact for small matrices, in ball arithmetic for large ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from flint import arb, arb_mat, ctx

from . import limits
from .forms import Terms, add_into
from .numbers import ONE, Number, ball, inverse, is_parametric, is_positive, is_zero, precisions
from .precision import working_precision
from .statement import Statement


def squares_of(matrix: Sequence[Sequence[Number]]) -> list[tuple[int, Number, Terms]] | None:
    """(pivot, d, l) with d > 0 and sum d l l' equal to the symmetric matrix, or None if that was not proved."""
    rows: list[Terms] = [dict(enumerate(row[k:], k)) for k, row in enumerate(matrix)]
    squares = []
    for k, row in enumerate(rows):
        if all(map(is_zero, row.values())):
            continue
        if k not in row or not is_positive(row[k]):
            return None
        line = add_into({}, row, inverse(row[k]))
        for j, factor in line.items():
            if j > k:
                add_into(rows[j], {i: value for i, value in row.items() if i >= j}, -factor)
        squares.append((k, row[k], line))
    return squares


def is_symmetric(matrix: Sequence[Sequence[Number]]) -> bool:
    return all(is_zero(row[j] - matrix[j][i]) for i, row in enumerate(matrix) for j in range(i))


def is_semidefinite(matrix: Sequence[Sequence[Number]]) -> bool:
    if not any(is_parametric(x) for row in matrix for x in row):
        with working_precision(512):
            if is_definite([[ball(x) for x in row] for row in matrix]):
                return True
    return squares_of(matrix) is not None


def is_definite(rows: list[list[arb]]) -> bool | None:
    """Whether every symmetric matrix inside these balls is positive definite. None if the balls are too wide."""
    if len(rows) <= 1:
        return True if not rows or rows[0][0] > 0 else False if rows[0][0] <= 0 else None
    half = len(rows) // 2
    top = [row[:half] for row in rows[:half]]
    if not (answer := is_definite(top)):
        return answer
    side = arb_mat([row[half:] for row in rows[:half]])
    charge_product(len(rows), half, half)
    solved = arb_mat(top).solve(side, nonstop=True)
    return is_definite((arb_mat([row[half:] for row in rows[half:]]) - side.transpose() * solved).tolist())


def is_definite_on(statement: Statement, gram: Mapping[int, Terms], axes: Sequence[int]) -> bool:
    """Whether the sum of gram[i][j] <v_i, v_j> is positive definite in the free vectors `axes`, the others being 0."""
    limits.at_most(len(axes), limits.FREE_VECTORS, "the number of free vectors")
    limits.hold(4 * len(axes) * len(statement.vectors))
    column, width = {index: k for k, index in enumerate(axes)}, len(axes)
    for precision in precisions(limits.PRECISION // 4):
        # A chain of definitions can widen the balls at each link. That part is cheap, so it gets more bits.
        with working_precision(precision + len(statement.definitions)):
            lines = ball_coordinates(statement, {index: {index: ONE} for index in statement.free}, column)
        with working_precision(precision):
            images = stacked([ball_combination(row, lines, width) for row in gram.values()], width)
            charge_product(width, len(gram), width)
            matrix = stacked([lines[index] for index in gram], width).transpose() * images
            if (answer := is_definite(matrix.tolist())) is not None:
                return answer
    return False


def ball_coordinates(statement: Statement, free: Mapping[int, Terms], columns: Mapping[Any, int]) -> dict[int, arb_mat]:
    """`Statement.forward` in balls: a line for each vector, on the keys of `columns`."""
    lines = {index: ball_rows([row], columns) for index, row in free.items()}
    for index, definition in statement.definitions.items():
        lines[index] = ball_combination(definition, lines, len(columns))
    return lines


def ball_rows(weights: Sequence[Mapping[Any, Number]], columns: Mapping[Any, int]) -> arb_mat:
    """The dense matrix of sparse rows, on the keys of `columns`."""
    limits.spend(len(weights) * len(columns))
    matrix = arb_mat(len(weights), len(columns))
    for k, row in enumerate(weights):
        for key, value in row.items():
            if key in columns:
                matrix[k, columns[key]] = ball(value)
    return matrix


def ball_combination(weights: Mapping[Any, Number], rows: Any, width: int) -> arb_mat:
    """The sum of weight * rows[key], for rows of one line each."""
    limits.spend((1 + len(weights)) * (10 + width) * (1 + (ctx.prec**2 >> 20)))
    return sum((rows[key] * ball(weight) for key, weight in weights.items()), arb_mat(1, width))


def stacked(lines: Sequence[arb_mat], width: int) -> arb_mat:
    return arb_mat(len(lines), width, [entry for line in lines for entry in line.entries()])


def charge_product(rows: int, inner: int, columns: int) -> None:
    limits.spend(rows * inner * columns * (ctx.prec >> 8) // 50)
