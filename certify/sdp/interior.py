"""A primal-dual interior-point method with Nesterov-Todd scaling and Mehrotra's corrector, in any precision.

Each pair of semidefinite matrices is kept as R X R' and R^-T Z R^-1, where X and Z stay well conditioned. So scalings,
targets and step lengths need only doubles, whatever the precision of the residuals and of the Newton system.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..kernel.precision import cached
from . import newton
from .arithmetic import Array, Doubles, floats, symmetric, transposed
from .sdp import Sdp, doubling, packed, unpacked

_CORRECTORS = 3


class Pair(NamedTuple):
    """A stack of semidefinite pairs of one size."""

    R: Array
    X: Array
    Z: Array


@dataclass(frozen=True, eq=False)
class Iterate:
    """`pairs[0]` is the Gram matrix with the dual's sum of squares. The others follow `sdp.stacks`."""

    sdp: Sdp
    y: Array
    F: Array
    s: Array  # the slacks of the scalar inequalities
    pairs: list[Pair]

    @cached
    def cone(self) -> Array:
        return self.sdp.single & ~self.sdp.idle

    @cached
    def frame(self) -> tuple[Array, Array]:
        R = self.pairs[0].R[0]
        return self.sdp.la.matmul(self.sdp.U, R), self.sdp.la.matmul(self.sdp.V, R)

    @cached
    def primal(self) -> list[Array]:
        return [congruent(self.sdp.la, transposed(pair.R), pair.X) for pair in self.pairs]

    @property
    def gram(self) -> Array:
        return self.primal[0][0]

    @cached
    def inner_products(self) -> Array:
        """Of the axes, in the user's units, as are `scalars` and `multipliers`."""
        return self.gram * np.outer(self.sdp.axis_sizes, self.sdp.axis_sizes)

    @cached
    def scalars(self) -> dict[Any, Any]:
        return dict(zip(self.sdp.columns, self.F * self.sdp.column_sizes))

    @cached
    def multipliers(self) -> Array:
        return self.y * (self.sdp.objective_size / self.sdp.row_sizes)

    @cached
    def squares(self) -> Array:
        pair = self.pairs[0]
        return congruent(self.sdp.la, self.sdp.la.inverse(pair.R), pair.Z)[0]

    @cached
    def slacks(self) -> Array:
        slacks = self.sdp.la.zeros(self.sdp.m)
        slacks[self.cone] = self.s
        for (size, rows), matrices in zip(self.sdp.stacks.items(), self.primal[1:]):
            slacks[rows] = packed(matrices) * doubling(size)
        return slacks

    @cached
    def residuals(self) -> tuple[Array, Array, list[Array]]:
        """Of the rows, of the scalars' equations and, in the scaled frames, of each Z."""
        sdp, la = self.sdp, self.sdp.la
        rows = sdp.apply(*self.frame, self.pairs[0].X[0]) + la.matmul(sdp.B, self.F) + sdp.b - self.slacks
        rows[sdp.idle] = la.zeros(1)[0]
        duals = [Z - pair.Z for Z, pair in zip(self.duals_of(self.y), self.pairs)]
        return rows, la.matmul(sdp.B.T, self.y) + sdp.c, duals

    def duals_of(self, y: Array) -> list[Array]:
        """The matrices Z that the multipliers y make, in the scaled frames."""
        stacks = zip(self.sdp.stacks.items(), self.pairs[1:])
        others = [congruent(self.sdp.la, pair.R, unpacked(y[rows], size)) for (size, rows), pair in stacks]
        return [-self.sdp.adjoint(*self.frame, y)[None], *others]

    @cached
    def order(self) -> int:
        return int(len(self.s) + sum(pair.X.shape[0] * pair.X.shape[1] for pair in self.pairs))

    @cached
    def mu(self) -> float:
        products = [floats(self.s) * floats(self.y[self.cone]), *(floats(p.X) * floats(p.Z) for p in self.pairs)]
        return float(sum(product.sum() for product in products) / self.order)

    @cached
    def value(self) -> float:
        """The dual objective, in the solver's units."""
        return float(np.dot(self.sdp.b, self.y))

    @cached
    def error(self) -> float:
        """How far each objective may be from the optimum: the gap, and what the residuals are worth."""
        rows, scalars, duals = self.residuals
        parts = [(rows, self.y), (scalars, self.F), *((Z, pair.X) for Z, pair in zip(duals, self.pairs))]
        return float(self.mu * self.order + sum(np.abs(floats(a) * floats(b)).sum() for a, b in parts))

    @cached
    def is_dual_interior(self) -> bool:
        _, scalars, duals = self.residuals
        matrices = (unpacked(floats(self.y[rows]), size) for size, rows in self.sdp.stacks.items())
        room = min(x.min(initial=1.0) for x in (floats(self.y[self.cone]), *map(np.linalg.eigvalsh, matrices)))
        if not np.abs(floats(scalars)).max(initial=0.0) < room / 100:
            return False
        return all(_is_definite(floats(pair.Z + 2 * Z)) for pair, Z in zip(self.pairs, duals))

    @cached
    def is_primal_interior(self) -> bool:
        rows = np.abs(floats(self.residuals[0]))
        if not np.all(rows[self.cone] < floats(self.s) / 2):
            return False
        others = rows[~self.cone].max(initial=0.0)
        return not others or all(_is_definite(floats(M) - 10 * others * np.eye(M.shape[1])) for M in self.primal)

    def at(self, sdp: Sdp) -> Iterate:
        if sdp is self.sdp:
            return self
        cast = sdp.la.cast
        return Iterate(sdp, cast(self.y), cast(self.F), cast(self.s), [Pair(*map(cast, pair)) for pair in self.pairs])


def congruent(la: Doubles, R: Array, X: Array) -> Array:
    """R' X R."""
    return symmetric(la.matmul(la.matmul(transposed(R), X), R))


def start(sdp: Sdp, size: float) -> Iterate:
    y = np.where(sdp.single & ~sdp.idle, size, 0.0)
    shapes = [(1, sdp.n)]
    for order, rows in sdp.stacks.items():
        y[rows] = size * packed(np.eye(order))
        shapes.append((len(rows), order))
    eyes = [np.tile(np.eye(order), (count, 1, 1)) for count, order in shapes]
    pairs = [Pair(eye, size * eye, size * eye) for eye in eyes]
    return Iterate(sdp, y, np.zeros(len(sdp.columns)), y[sdp.single & ~sdp.idle], pairs).at(sdp)


def iterates(point: Iterate, balanced: bool, careful: bool = False) -> Iterator[Iterate]:
    """The iterates after `point`, until the arithmetic gives out.

    A balanced run shrinks the residuals only as fast as the gap, so it stays bounded even where there is no interior.
    The other kind removes them as soon as it can, so that its iterates are strictly feasible. A careful one
    pays for the last digits that doubles can give.
    """
    try:
        while True:
            point = _step(*_rescaled(point), balanced, careful)
            if not (point.mu > 0 and np.isfinite(point.error)):
                return
            yield point
    except np.linalg.LinAlgError:
        return


def _rescaled(point: Iterate) -> tuple[Iterate, list[Array]]:
    """The same point in the frames where X = Z is diagonal, with those diagonals."""
    la, pairs, spectra = point.sdp.la, [], []
    for pair in point.pairs:
        primal, dual = np.linalg.cholesky(floats(pair.X)), np.linalg.cholesky(floats(pair.Z))
        _, spectrum, right = np.linalg.svd(transposed(dual) @ primal)
        change = la.cast(primal @ transposed(right) / np.sqrt(spectrum)[:, None, :])
        X = congruent(la, transposed(la.inverse(change)), pair.X)
        pairs.append(Pair(la.matmul(pair.R, change), X, congruent(la, change, pair.Z)))
        spectra.append(spectrum)
    return Iterate(point.sdp, point.y, point.F, point.s, pairs), spectra


class _Direction(NamedTuple):
    y: Array
    F: Array
    s: Array
    X: list[Array]
    Z: list[Array]


def _step(point: Iterate, spectra: list[Array], balanced: bool, careful: bool) -> Iterate:
    la, mu, cone = point.sdp.la, point.mu, point.cone
    s, y = floats(point.s), floats(point.y[cone])
    eyes = [np.eye(spectrum.shape[1]) for spectrum in spectra]
    diagonals = [spectrum[:, None, :] * eye for spectrum, eye in zip(spectra, eyes)]
    means = [(spectrum[:, :, None] + spectrum[:, None, :]) / 2 for spectrum in spectra]
    direction = _linearised(point, careful)

    def aim(share: float, centre: float, previous: _Direction | None, trust: float) -> tuple[_Direction, float, float]:
        """The direction towards complementarity `centre`, allowing for the second-order terms of `previous`."""
        linear, wanted = centre - s * y, [centre * eye - D * D for eye, D in zip(eyes, diagonals)]
        if previous:
            linear -= trust * floats(previous.s) * floats(previous.y[cone])
            wanted = [w - trust * symmetric(floats(X) @ floats(Z)) for w, X, Z in zip(wanted, previous.X, previous.Z)]
        d = direction(share, linear / y, [w / mean for w, mean in zip(wanted, means)])
        on_X, on_Z = zip(*map(_fastest_falls, spectra, d.X, d.Z))
        primal, dual = _longest_step(s, d.s, on_X), _longest_step(y, d.y[cone], on_Z)
        return (d, min(primal, dual), min(primal, dual)) if balanced else (d, primal, dual)

    d, a, b = aim(1.0, 0.0, None, 0.0)
    a, b = min(a, 1.0), min(b, 1.0)
    gap = (s + a * floats(d.s)) @ (y + b * floats(d.y[cone]))
    gap += sum(((D + a * floats(dX)) * (D + b * floats(dZ))).sum() for D, dX, dZ in zip(diagonals, d.X, d.Z))
    # Holding the gap back lets the residuals overtake it.
    behind = not balanced and mu > 2.0 ** (-0.6 * la.bits) and not (point.is_primal_interior and point.is_dual_interior)
    sigma = float(min(max((gap / (mu * point.order)) ** 3, 0.08 if behind else 1e-4), 1.0))
    share = max(1 - sigma, 0.1) if balanced else 1.0
    # After a very short predictor, its second-order terms would swamp the step.
    d, a, b = aim(share, sigma * mu, d, min(1.0, 10 * min(a, b)) ** 2)
    for _ in range(_CORRECTORS - 1):
        again = aim(share, sigma * mu, d, 1.0) if 0.05 < min(a, b) < 1 else None
        if not again or min(again[1], 1) + min(again[2], 1) < min(a, 1) + min(b, 1):
            break
        d, a, b = again
    caution = 0.9 + 0.08 * min(a, b, 1.0)
    a, b = min(1.0, caution * a), min(1.0, caution * b)
    pairs = [Pair(p.R, la.cast(p.X + a * dX), la.cast(p.Z + b * dZ)) for p, dX, dZ in zip(point.pairs, d.X, d.Z)]
    return Iterate(point.sdp, la.cast(point.y + b * d.y), la.cast(point.F + a * d.F), la.cast(point.s + a * d.s), pairs)


def _linearised(point: Iterate, careful: bool) -> Callable[[float, Array, list[Array]], _Direction]:
    """Maps (the share of the residuals to remove, ds + (s/y) dy, each dX + dZ) to the Newton direction."""
    sdp, la, cone = point.sdp, point.sdp.la, point.cone
    (U, V), (of_rows, of_scalars, of_duals) = point.frame, point.residuals
    diagonal = la.zeros(sdp.m)
    diagonal[cone] = la.cast(point.s / point.y[cone])
    stacks = [(size, rows, pair.R) for (size, rows), pair in zip(sdp.stacks.items(), point.pairs[1:])]
    solve = newton.factor(
        sdp,
        U,
        V,
        diagonal,
        [(rows, _hessian(la, size, R)) for size, rows, R in stacks],
        point.mu,
        careful,
    )

    # Iterative refinement makes up for the digits that the system loses as the gap closes.
    passes = 1 + sum(point.mu < 2.0 ** (-la.bits * part) for part in (0.35, 0.55))

    def direction(share: float, linear: Array, targets: list[Array]) -> _Direction:
        linear, targets = la.cast(linear), [la.cast(target) for target in targets]
        dy, dF = la.zeros(sdp.m), la.zeros(len(sdp.columns))
        dZ = [share * Z for Z in of_duals]
        for _ in range(passes):
            slacks = la.zeros(sdp.m)
            slacks[cone] = linear - diagonal[cone] * dy[cone]
            for (size, rows, R), target, dual in zip(stacks, targets[1:], dZ[1:]):
                slacks[rows] = packed(congruent(la, transposed(R), target - dual)) * doubling(size)
            wrong = slacks - share * of_rows - sdp.apply(U, V, (targets[0] - dZ[0])[0]) - la.matmul(sdp.B, dF)
            more_y, more_F = solve(wrong, -share * of_scalars - la.matmul(sdp.B.T, dy))
            dy, dF = dy + more_y, dF + more_F
            dZ = [old + more for old, more in zip(dZ, point.duals_of(more_y))]
        return _Direction(dy, dF, linear - diagonal[cone] * dy[cone], [t - z for t, z in zip(targets, dZ)], dZ)

    return direction


def _hessian(la: Doubles, size: int, R: Array) -> Array:
    """The matrices of dZ -> W dZ W on upper triangles, for W = R R'."""
    W, (i, j), twice = la.matmul(R, transposed(R)), np.triu_indices(size), doubling(size)
    products = W[:, i[:, None], i] * W[:, j[:, None], j] + W[:, i[:, None], j] * W[:, j[:, None], i]
    return products * (np.outer(twice, twice) / 2)


def _fastest_falls(spectrum: Array, dX: Array, dZ: Array) -> Array:
    """The least eigenvalue of each change, relative to the diagonal matrices that it changes."""
    root = np.sqrt(spectrum)
    return np.linalg.eigvalsh(floats([dX, dZ]) / root[:, :, None] / root[:, None, :]).min(axis=(1, 2), initial=0.0)


def _longest_step(values: Array, change: Array, falls: Iterable[float]) -> float:
    return float(1 / -min((floats(change) / values).min(initial=0.0), *falls, -1e-9))


def _is_definite(matrices: Array) -> bool:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True
