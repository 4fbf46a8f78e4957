"""Clarabel, SCS and MOSEK, through CVXPY."""

from __future__ import annotations

import warnings

import numpy as np
import scipy

from ..kernel.errors import InputError
from .arithmetic import Array
from .sdp import Sdp, doubling

_SETTINGS: dict[str, dict[str, float]] = {
    "scs": {"eps": 1e-9, "max_iters": 20_000},
    "clarabel": dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-10),
    "mosek": {},
}


def require_solver(name: str) -> None:
    """Raises `InputError` unless the solver can run."""
    import cvxpy

    if name.upper() not in cvxpy.installed_solvers():
        remedy = 'pip install "pep-certify[mosek]"' if name == "mosek" else f"pip install {name}"
        raise InputError(f"the solver {name} is not installed: run {remedy}, or choose another solver")
    if name == "mosek":
        import mosek

        try:
            with mosek.Env() as environment:
                environment.checkoutlicense(mosek.feature.pton)
        except mosek.Error as error:
            raise InputError(
                f"MOSEK has no valid licence ({error.errno}): install one, or choose another solver"
            ) from None


def multipliers(sdp: Sdp, name: str) -> Array | None:
    """The optimal y of the scaled program, or None if the solver found none."""
    import cvxpy

    rows = sdp.b + sdp.B @ cvxpy.Variable(len(sdp.columns), name="F")
    (scalars,) = rows.variables()
    if sdp.n:
        gram = cvxpy.Variable((sdp.n, sdp.n), PSD=True)
        rows += scipy.sparse.csr_array(sdp.entries(sdp.U, sdp.V) * doubling(sdp.n)) @ gram[np.triu_indices(sdp.n)]
    slacks = {}
    for size, stack in sdp.stacks.items():
        for block in stack:
            slacks[tuple(block)] = cvxpy.multiply(
                cvxpy.Variable((size, size), PSD=True)[np.triu_indices(size)], doubling(size)
            )
    for block, slack in ((sdp.single, cvxpy.Variable(sdp.m, nonneg=True)), (sdp.equality, np.zeros(sdp.m))):
        if (chosen := np.flatnonzero(block & ~sdp.idle)).size:
            slacks[tuple(chosen)] = slack[chosen]
    # With every cone behind a slack, the multipliers are the duals of equalities, whatever the solver.
    constraints = {block: slack == rows[list(block)] for block, slack in slacks.items()}
    problem = cvxpy.Problem(cvxpy.Maximize(sdp.c @ scalars), list(constraints.values()))
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=name.upper(), **_SETTINGS[name])
    except cvxpy.SolverError:
        return None
    if problem.status not in (cvxpy.OPTIMAL, cvxpy.OPTIMAL_INACCURATE):
        return None
    y = np.zeros(sdp.m)
    for block, constraint in constraints.items():
        y[list(block)] = constraint.dual_value
    return y
