"""Small semidefinite sets in floating point: whether one is empty, and how far a variable can go in it."""

from __future__ import annotations

import math

import clarabel  # type: ignore[import-untyped]
import numpy as np
import scipy.sparse

from ...kernel import limits
from ...sdp.arithmetic import Array

_TOLERANCE, _REACH = 1e-7, 1e4
_DOUBT = 1e-4  # the benefit that a set gets when the solver stalls on it


class Slice:
    """The t that make stack[0] + sum of t[k] stack[k] semidefinite for each stack. They need have no interior."""

    def __init__(self, stacks: list[Array], columns: int) -> None:
        self.stacks, self.scales = sorted(stacks, key=lambda stack: len(stack[0])), np.ones(columns)
        for _ in range(8 if stacks else 0):
            sizes = np.max([np.abs(stack).max(axis=(1, 2)) for stack in stacks], axis=0)
            sizes = np.sqrt(np.where(sizes > 0, sizes, 1.0))
            self.scales /= sizes
            for stack in stacks:
                stack /= sizes[:, None, None]
                roots = np.sqrt(np.abs(np.einsum("kii->ki", stack)).max(axis=0))
                stack /= np.outer(*[np.where(roots > 0, roots, 1.0)] * 2)

    def is_empty(self) -> bool:
        if all(np.linalg.eigvalsh(stack[0])[0] > -1e-12 for stack in self.stacks):
            return False
        return len(self.scales) == 1 or not self._largest(0, 1.0, -10.0) > -_TOLERANCE

    def interval(self, k: int) -> tuple[float, float]:
        low, high = (self._largest(k, side, -_TOLERANCE / 10) + _TOLERANCE for side in (-1.0, 1.0))
        return -low * self.scales[k] / self.scales[0], high * self.scales[k] / self.scales[0]

    def _largest(self, k: int, side: float, least_margin: float) -> float:
        """Of side * t[k], where t[0] stands for a margin by which every matrix is definite."""
        sizes = [len(stack[0]) for stack in self.stacks]
        limits.spend(15_000 + 4 * len(self.scales) * sum(size**3 for size in sizes))
        entries = np.vstack([np.zeros((0, len(self.scales))), *(_packed(stack).T for stack in self.stacks)])
        # Orthonormal coordinates around the point of least norm, in which t = nearest + frame w.
        left, spread, right = np.linalg.svd(entries[:, 1:], full_matrices=False)
        kept = spread > 1e-13 * spread.max(initial=0.0)
        left, nearest = left[:, kept], -right[kept].T @ (left[:, kept].T @ entries[:, 0] / spread[kept])
        if k and right[kept, k - 1] @ right[kept, k - 1] < 1 - 1e-9:
            return math.inf
        constant = entries[:, 0] + entries[:, 1:] @ nearest
        scale = max(np.abs(constant).max(), 1e-5 * np.abs(entries[:, 0]).max()) or 1.0
        count, frame = 1 + left.shape[1], right[kept].T / spread[kept] * scale
        goal = np.append(0.0, frame[k - 1]) if k else np.eye(count)[0]
        identity = np.concatenate([_packed(np.eye(size)) for size in sizes])
        box = np.diag([1.0, *[1 / _REACH] * (count - 1)])
        rows, limit = np.vstack([-box, box, np.column_stack([identity, -left])]), np.ones(2 * count)
        limit[0] = -least_margin
        cones = [clarabel.NonnegativeConeT(2 * count + sizes.count(1))]
        cones += [clarabel.PSDTriangleConeT(size) for size in sizes if size > 1]
        settings = clarabel.DefaultSettings()
        settings.verbose = settings.chordal_decomposition_enable = False
        nothing, sparse = scipy.sparse.csc_matrix((count, count)), scipy.sparse.csc_matrix(rows)
        data = nothing, -side * goal / np.abs(goal).max(), sparse, np.append(limit, constant / scale), cones, settings
        solution = clarabel.DefaultSolver(*data).solve()
        x = np.array(solution.x)
        if not k:
            return float(x[0]) + (0.0 if solution.status == clarabel.SolverStatus.Solved else _DOUBT)
        is_bounded = abs(goal @ x) < np.abs(goal).max() * _REACH / 100
        return float(side * (nearest[k - 1] + goal @ x)) if is_bounded else math.inf


def _packed(matrices: Array) -> Array:
    """The triangles that Clarabel takes."""
    i, j = np.tril_indices(matrices.shape[-1])
    return matrices[..., i, j] * np.where(i == j, 1.0, math.sqrt(2))
