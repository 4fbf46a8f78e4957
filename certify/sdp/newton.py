"""Ways to solve an interior-point step's equations,  (A A* + H) dy + B dF = r  and  B' dy = h."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from .arithmetic import Array, floats, powers_of_two
from .sdp import Sdp, doubling

_STRIP = 32  # rows at a time, so that their products stay in the cache
Solve = Callable[[Array, Array], tuple[Array, Array]]


def costs(m: int, terms: int, n: int, free: int, bits: int) -> tuple[float, float]:
    """Rough seconds for one step over the rows, and over the Gram entries. They decide routes and budgets alike."""
    size = n * (n + 1) / 2 + free
    entry, product, solve = 1e-9, 4e-11, 0.5
    if bits > 53:
        entry, product, solve = 1.5e-7 * (1 + bits / 1000), 1e-8 * (1 + (bits / 300) ** 1.5), 1.5
    common = 1e-3 + 30 * entry * (terms + n) * n + 12 * product * terms * n * n
    by_rows = entry * (2 * terms**2 + 5 * m**2) + product * (2 * terms**2 * n + solve * (m + free) ** 3)
    by_entries = entry * (5 * terms + 6 * m) * size + product * (m * size**2 + solve * size**3)
    return common + by_rows, common + by_entries


def step_cost(sdp: Sdp, bits: int) -> float:
    by_rows, by_entries = costs(sdp.m, len(sdp.row_of), sdp.n, len(sdp.columns), bits)
    return by_rows if sdp.stacks else min(by_rows, by_entries)


def frame_cost(sdp: Sdp, bits: int) -> float:
    """Of finding an iterate's frame and residuals alone."""
    return float(len(sdp.row_of) * sdp.n * (2e-6 + sdp.n * 4e-8 * (1 + (bits / 300) ** 1.5)))


def factor(
    sdp: Sdp, U: Array, V: Array, diagonal: Array, blocks: list[tuple[Array, Array]], mu: float, careful: bool
) -> Solve:
    """H is `diagonal` plus dense `blocks`, each given with its rows."""
    by_rows, by_entries = costs(sdp.m, len(sdp.row_of), sdp.n, len(sdp.columns), sdp.la.bits)
    # Late in a run, doubles keep the most digits by orthogonalising, and the fewest over the entries.
    is_late = sdp.la.bits == 53 and mu < 1e-8
    if is_late and careful and not blocks and sdp.m**2 * (sdp.m + sdp.n**2 / 2) < 6e8:
        return _by_orthogonalising(sdp, U, V, diagonal)
    if not blocks and by_entries * (10 if is_late else 1.5 if sdp.la.bits == 53 else 1) < by_rows:
        return _over_entries(sdp, U, V, diagonal)
    return _over_rows(sdp, U, V, diagonal, blocks)


def _over_rows(sdp: Sdp, U: Array, V: Array, diagonal: Array, blocks: list[tuple[Array, Array]]) -> Solve:
    la = sdp.la
    schur, ends = la.zeros(sdp.m, sdp.m), np.concatenate([sdp.first_terms, [len(U)]])
    # Each row is a few products u' G v, so A A* needs only the inner products of the u and the v.
    for start in range(0, sdp.m, _STRIP):
        stop = min(start + _STRIP, sdp.m)
        low, high = ends[start], ends[stop]
        strip = np.concatenate([U[low:high], V[low:high]])
        with_U, with_V = la.matmul(strip, U[:high].T), la.matmul(strip, V[:high].T)
        terms = with_U[: high - low] * with_V[high - low :]
        terms += with_U[high - low :] * with_V[: high - low]
        terms = np.add.reduceat(_sum_rows(terms, ends[start : stop + 1] - low), ends[:stop], axis=1) / 2
        schur[start:stop, :stop], schur[:start, start:stop] = terms, terms[:, :start].T
    schur.flat[:: sdp.m + 1] += diagonal
    for rows, matrices in blocks:
        schur[rows[:, :, None], rows[:, None, :]] += matrices
    if not sdp.idle.any():
        return _saddle(sdp, schur, sdp.B)
    live = np.flatnonzero(~sdp.idle)
    inner = _saddle(sdp, schur[np.ix_(live, live)], sdp.B[live])

    def solve(r: Array, h: Array) -> tuple[Array, Array]:
        dy = la.zeros(sdp.m)
        dy[live], dF = inner(r[live], h)
        return dy, dF

    return solve


def _sum_rows(array: Array, ends: Array) -> Array:
    """Like reduceat, which is slow along the first axis."""
    counts, total = ends[1:] - ends[:-1], array[ends[:-1]]
    for k in range(1, counts.max()):
        longer = (counts > k).nonzero()[0]
        total[slice(None) if len(longer) == len(counts) else longer] += array[ends[longer] + k]
    return total


def _over_entries(sdp: Sdp, U: Array, V: Array, diagonal: Array) -> Solve:
    la = sdp.la
    rows = np.concatenate([sdp.entries(U, V), sdp.B], axis=1)
    size = rows.shape[1] - len(sdp.columns)
    cone, equal = sdp.single & ~sdp.idle, sdp.equality & ~sdp.idle
    roots = la.cast(1 / diagonal[cone]) ** 0.5
    weighted = rows[cone] * roots[:, None]
    normal = la.matmul(weighted.T, weighted)
    normal[np.diag_indices(size)] += la.cast(1 / doubling(sdp.n))
    inner = _saddle(sdp, normal, rows[equal].T)

    def solve(r: Array, h: Array) -> tuple[Array, Array]:
        scaled = r[cone] * roots
        x, free = inner(la.matmul(weighted.T, scaled) - np.concatenate([la.zeros(size), h]), r[equal])
        dy = la.zeros(sdp.m)
        dy[cone], dy[equal] = (scaled - la.matmul(weighted, x)) * roots, -free
        return dy, x[size:]

    return solve


def _by_orthogonalising(sdp: Sdp, U: Array, V: Array, diagonal: Array) -> Solve:
    """Over the rows, from a QR factorisation, which does not square the condition number."""
    live = np.flatnonzero(~sdp.idle)
    B, rows = sdp.B[live], sdp.entries(U, V)[live] * np.sqrt(doubling(sdp.n))
    # Adding B B' changes no solution, and keeps the matrix regular where a row has only scalars.
    stack = np.concatenate([rows, np.diag(np.sqrt(diagonal[live])), B], axis=1).T
    first = scipy.linalg.qr(stack[np.argsort(-np.abs(stack).max(axis=1))], mode="r", check_finite=False)[0][: len(live)]
    divide = partial(scipy.linalg.solve_triangular, check_finite=False)
    basis, second = np.linalg.qr(divide(first, B, trans=1))

    def solve(r: Array, h: Array) -> tuple[Array, Array]:
        scaled = divide(first, r[live] + B @ h, trans=1)
        along = basis.T @ scaled - divide(second, h, trans=1)
        dy = np.zeros(sdp.m)
        dy[live] = divide(first, scaled - basis @ along)
        return dy, divide(second, along)

    return solve


def _saddle(sdp: Sdp, corner: Array, border: Array) -> Solve:
    """Solves [[corner, border], [border', 0]], after equilibrating it."""
    la, size = sdp.la, len(corner)
    first = 1 / powers_of_two(floats(la.cast(np.abs(np.diagonal(corner))) ** 0.5))
    second = 1 / powers_of_two((np.abs(floats(border)) * first[:, None]).max(axis=0, initial=0.0))
    scale = la.cast(np.concatenate([first, second]))
    matrix = la.zeros(len(scale), len(scale))
    matrix[:size, :size], matrix[:size, size:], matrix[size:, :size] = corner, border, border.T
    matrix *= scale
    matrix *= scale[:, None]
    matrix[np.diag_indices(size)] += 8 * la.cast(np.array([2.0])) ** -la.bits
    inner = la.solver(matrix.T)

    def solve(r: Array, h: Array) -> tuple[Array, Array]:
        answer = inner(np.concatenate([r, h]) * scale) * scale
        return answer[:size], answer[size:]

    return solve
