"""A local search for feasible points in few dimensions, on the coordinates in place of their Gram matrix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arithmetic import Array
from .sdp import Sdp

_STEPS = 80


@dataclass(frozen=True)
class Placement:
    """Scaled coordinates of the axes and scaled scalars, at which every inequality has some slack."""

    points: Array
    F: Array
    value: float


def leading(gram: Array, dimension: int) -> Array:
    spectrum, axes = np.linalg.eigh(gram)
    return (axes * np.sqrt(np.abs(spectrum)))[:, ::-1][:, :dimension]


def climb(sdp: Sdp, points: Array, F: Array, scale: float) -> list[Placement]:
    """The strictly feasible iterates of an interior-point method that starts with a gap of about `scale`."""
    cone, rows = sdp.single & ~sdp.idle, ~sdp.idle
    found: list[Placement] = []
    s = np.maximum(sdp.slacks(points @ points.T, F), scale / 10)
    y = np.where(cone, scale / sdp.m / s, 0.0)
    for _ in range(_STEPS):
        left, right = sdp.U @ points, sdp.V @ points
        slack = sdp.sum_terms((left * right).sum(axis=1)) + sdp.B @ F + sdp.b
        mu = float(s[cone] @ y[cone]) / cone.sum()
        if np.all(slack[cone] > 0) and np.all(np.abs(slack[rows & ~cone]) < mu):
            found.append(Placement(points, F, float(sdp.c @ F)))
        if not 1e-11 * scale < mu * sdp.m < 1e9 * scale:
            break
        parts = [sdp.sum_terms(sdp.U * right[:, k, None] + sdp.V * left[:, k, None]) for k in range(points.shape[1])]
        jacobian = np.concatenate([*parts, sdp.B], axis=1)
        # Only the convex part of the curvature is kept. At an optimum of the whole program there is no other.
        spectrum, axes = np.linalg.eigh(-2 * sdp.adjoint(sdp.U, sdp.V, y))
        weight = np.where(cone, y / s, rows * 1e6 / mu)
        normal = (jacobian.T * weight) @ jacobian
        normal[: points.size, : points.size] += np.kron(np.eye(points.shape[1]), (axes * np.abs(spectrum)) @ axes.T)
        normal[np.diag_indices(len(normal))] += mu + 1e-14 * np.diagonal(normal)
        target = np.where(cone, (0.2 if np.all(slack[cone] > 0) else 1.0) * mu / s + y, y) - weight * slack
        try:
            step = np.linalg.solve(normal, np.concatenate([np.zeros(points.size), sdp.c]) + jacobian.T @ target)
        except np.linalg.LinAlgError:
            break
        ds, dy = np.where(cone, slack + jacobian @ step - s, 0.0), target - weight * (jacobian @ step) - y
        a, b = (0.95 / max(0.95, np.max(-change[cone] / at[cone])) for at, change in ((s, ds), (y, dy)))
        # The constraints bend, so a full step can undo what it gains.
        before = np.abs(slack - s)[cone] @ y[cone]
        for _ in range(12):
            moved = points + a * step[: points.size].reshape(points.shape[::-1]).T
            bend = sdp.slacks(moved @ moved.T, F + a * step[points.size :]) - s - a * ds
            if np.abs(bend[cone]) @ y[cone] <= before * (1 - a / 2) + mu * sdp.m / 4:
                break
            a /= 2
        points, F = moved, F + a * step[points.size :]
        s, y = s + a * ds, y + b * dy
    return found
