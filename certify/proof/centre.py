"""The multipliers with the most room to be rounded, among those that prove a given bound: their analytic centre."""

import numpy as np
import scipy

from ..sdp.arithmetic import Array
from ..sdp.sdp import Sdp, unpacked

_MOST_STEPS = 60  # each doubles the distance from the boundary, at which a solver's iterate may start
_CENTRED = 0.1  # a Newton step that is shorter, in the barrier's own norm, gains no room


def centred(sdp: Sdp, y: Array, level: float) -> Array:
    """Newton's method on the logarithmic barrier, from strictly feasible y below `level`, all in the solver's units."""
    free = ~sdp.idle
    moves = np.eye(sdp.m)[:, free] @ scipy.linalg.null_space(sdp.B[free].T)
    most = 10 * np.abs(y).sum()  # where inequalities are tight, their multipliers could grow for ever

    def cones(y: Array, unit: float) -> list[Array]:
        signed = y[sdp.single & free]
        scalars = np.array([*signed, unit * level - sdp.b @ y, unit * most - signed.sum()])[:, None, None]
        matrices = [unpacked(y[rows], size) for size, rows in sdp.stacks.items()]
        return [scalars, -sdp.adjoint(sdp.U, sdp.V, y)[None], *matrices]

    slopes = [np.array(parts) for parts in zip(*(cones(move, 0) for move in moves.T))]
    for _ in range(_MOST_STEPS if slopes else 0):
        spectra = [np.linalg.eigh(cone) for cone in cones(y, 1)]
        if any((values <= 0).any() for values, _ in spectra):
            break
        frames = [axes / np.sqrt(values)[:, None] for values, axes in spectra]
        scaled = [frame.swapaxes(1, 2) @ slope @ frame for frame, slope in zip(frames, slopes)]
        matrix = np.concatenate([part.reshape(len(part), -1) for part in scaled], axis=1).T
        ones = np.concatenate([np.broadcast_to(np.eye(frame.shape[1]), frame.shape).ravel() for frame in frames])
        step = np.linalg.lstsq(matrix, ones, rcond=None)[0]
        if np.linalg.norm(matrix @ step) < _CENTRED:
            break
        fall = -min(np.linalg.eigvalsh(np.tensordot(step, part, 1)).min(initial=0.0) for part in scaled)
        y = y + moves @ step / max(1, 2 * fall)
    return y
