"""The method of centres: the least r for which some x makes the sum of x[i] (A[i] + r B[i]) positive definite.

Each iterate is an analytic centre, so it is as far inside the feasible set as one can be, and rounds to short numbers.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...sdp.arithmetic import Array

_MOST_CENTRES, _MOST_NEWTON_STEPS = 80, 40
_LENGTHS = 0.8 ** np.arange(-6, 60)


class Centre(NamedTuple):
    r: float
    x: Array
    gap: float  # about how far r is above the least one


@dataclass(frozen=True)
class Pencil:
    """The problem is homogeneous in x. `size` . x, which is positive on the feasible set, fixes the scale."""

    A: Array
    B: Array
    size: Array

    def centres(self, x: Array, r: float) -> Iterator[Centre]:
        """Centres for ever smaller r, from a feasible x, until doubles give out."""
        try:
            for _ in range(_MOST_CENTRES):
                stack = self.A + r * self.B
                x, frame, scaled, root = self._centred(stack, x * (len(stack[0]) / (self.size @ x)))
                slopes = frame @ self.B @ frame.T
                slope = np.tensordot(x, slopes, 1)
                yield Centre(r, x, float(len(slope) / np.trace(slope)))
                tangent = root @ (root.T @ (np.einsum("kii->k", slopes) - np.tensordot(scaled, slope, 2)))
                first, second = slope + np.tensordot(tangent, scaled, 1), np.tensordot(tangent, slopes, 1)
                step = 0.9 / np.linalg.eigvalsh(first)[-1]
                while np.linalg.eigvalsh(step * first - step**2 * second)[-1] > 0.95:
                    step *= 0.7
                x, r = x - step * tangent, float(r - step)
        except np.linalg.LinAlgError:
            return

    def _centred(self, stack: Array, x: Array) -> tuple[Array, Array, Array, Array]:
        """The centre, the frame in which its matrix is I, the stack there, and a root of the inverse Hessian."""
        used = np.flatnonzero(np.abs(stack).sum(axis=0))
        for _ in range(_MOST_NEWTON_STEPS):
            frame = np.linalg.inv(np.linalg.cholesky(np.tensordot(x, stack, 1)))
            scaled = frame @ stack @ frame.T
            # QR, as forming the Hessian would square a condition number that grows like 1 / gap.
            root = np.linalg.inv(np.linalg.qr(scaled.reshape(len(x), -1)[:, used].T, mode="r"))
            residual = root.T @ (np.einsum("kii->k", scaled) - self.size)
            if residual @ residual < 0.01:
                return x, frame, scaled, root
            step = root @ residual
            growth = 1 + _LENGTHS[:, None] * np.linalg.eigvalsh(np.tensordot(step, scaled, 1))
            barrier = _LENGTHS * (self.size @ step) - np.log(np.maximum(growth, 1e-300)).sum(axis=1)
            x = x + _LENGTHS[np.argmin(barrier)] * step
        raise np.linalg.LinAlgError


def least(A: Array, B: Array, below: float, accuracy: float) -> list[Centre]:
    """Centres from r = `below` until the gap is `accuracy` times the distance from there. Empty if none was found."""
    start = A + below * B
    basis, spread, _ = np.linalg.svd(start.reshape(len(A), -1), full_matrices=False)
    basis = (basis / spread)[:, spread > 1e-11 * spread[0]]
    A, B, start = (np.tensordot(basis.T, stack, 1) for stack in (A, B, start))
    size = np.einsum("kii->k", start)
    # The same method finds a first point: it shifts the matrix by r times its trace, and brings r below zero.
    shifted = Pencil(start, size[:, None, None] * np.eye(len(A[0])), size)
    shift = 1 - np.linalg.eigvalsh(np.tensordot(size, start, 1))[0] / (size @ size)
    first = next((c for c in shifted.centres(size, shift) if c.r < 0 or c.gap < max(c.r / 10, 1e-15)), None)
    path = []
    for centre in Pencil(A, B, size).centres(first.x, below) if first and first.r < 0 else ():
        path.append(centre._replace(x=basis @ centre.x))
        if centre.gap < accuracy * (below - centre.r):
            break
    return path
