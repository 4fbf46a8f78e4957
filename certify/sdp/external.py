"""Clarabel, SCS and MOSEK, through CVXPY. Their answers become iterates, which are rounded like the built-in solver's.

Rounding needs more than the optimum. A face shows in what shrinks from a rough answer to an accurate one, so a program
is solved to one tolerance after another. A strictly feasible point comes from a solve with a margin on every cone.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import cvxpy
import numpy as np
import scipy

from ..kernel.errors import InputError
from .arithmetic import Array, symmetric, transposed
from .interior import Iterate, Pair
from .sdp import Sdp, doubling, packed, unpacked

_TOLERANCES = (1e-4, 1e-6, 1e-8, 1e-10, 1e-12)  # far enough apart for what vanishes to shrink visibly
_MARGINS = (1e-3, 1e-5, 1e-7)  # the last is as thin as a solver in doubles can tell from none
_LARGEST_TRACE = 1e6  # cuts off a program that seems unbounded, to see in which direction it grows
_SCS_STEPS = 20_000


def require_solver(name: str) -> None:
    """Raises `InputError` unless the solver can run."""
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


def path(sdp: Sdp, name: str, wants_interior: bool, size: float) -> Iterator[Iterate]:
    """Ever more accurate answers. With `wants_interior`, strictly feasible multipliers come first if there are any."""
    if wants_interior:
        yield from interior_point(sdp, name, is_dual=True, size=size)
    problem, is_solved = CvxpyProblem(sdp, name), False
    for tolerance in _TOLERANCES:
        if not (point := problem.solve(tolerance)):
            break
        is_solved = True
        yield point
        if problem.has_stalled:
            break
    if not is_solved and (point := CvxpyProblem(sdp, name, largest_trace=_LARGEST_TRACE).solve(_TOLERANCES[1])):
        yield point


def interior_point(sdp: Sdp, name: str, is_dual: bool, size: float) -> list[Iterate]:
    """One point that is strictly feasible on that side, or none. The larger the solution, the thinner its margin."""
    for margin in (margin / size for margin in _MARGINS):
        problem = (
            CvxpyProblem(sdp, name, dual_margin=margin) if is_dual else CvxpyProblem(sdp, name, primal_margin=margin)
        )
        point = problem.solve(max(margin / 1e4, _TOLERANCES[-2]))
        if point and (point.is_dual_interior if is_dual else point.is_primal_interior):
            return [point]
    return []


def _settings(name: str, tolerance: float) -> dict[str, Any]:
    if name == "scs":
        return {"eps_abs": tolerance, "eps_rel": tolerance, "max_iters": _SCS_STEPS}
    if name == "mosek":
        return {"eps": tolerance, "accept_unknown": True}
    return dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tolerance) | {"accept_unknown": True}


class CvxpyProblem:
    """The program in CVXPY. Each slack is at least `primal_margin`, and each multiplier at least `dual_margin`."""

    def __init__(
        self, sdp: Sdp, name: str, primal_margin: float = 0, dual_margin: float = 0, largest_trace: float = 0
    ) -> None:
        self.sdp, self.name, self.dual_margin = sdp, name, dual_margin
        self.cone, self.equal = sdp.single & ~sdp.idle, sdp.equality & ~sdp.idle
        # CVXPY takes no empty variable, so there is a spare scalar, and with no vector a spare Gram matrix.
        self.F, gram = cvxpy.Variable(len(sdp.columns) + 1), cvxpy.Variable((sdp.n or 1,) * 2, symmetric=True)
        rows = sdp.b + np.pad(sdp.B, ((0, 0), (0, 1))) @ self.F
        if sdp.n:
            rows += scipy.sparse.csr_array(sdp.entries(sdp.U, sdp.V) * doubling(sdp.n)) @ gram[np.triu_indices(sdp.n)]
        self.slacks, self.matrices = rows[self.cone], [gram]
        for order, stack in sdp.stacks.items():
            self.matrices += [cvxpy.multiply(rows[unpacked(block, order)], (1 + np.eye(order)) / 2) for block in stack]
        self.signs = self.slacks >= primal_margin
        self.cones = [matrix >> primal_margin * np.eye(matrix.shape[0]) for matrix in self.matrices]
        self.equations = -rows[self.equal] == 0  # with the minus, its duals have the sign of the inequalities'
        constraints = [self.F[-1] == 0, *self.cones, *(c for c in (self.signs, self.equations) if c.size)]
        total = cvxpy.sum(self.slacks) + sum(map(cvxpy.trace, self.matrices[not sdp.n :]))
        if largest_trace:
            constraints.append(total <= largest_trace)
        objective = np.append(sdp.c, 0) @ self.F + dual_margin * total
        self.problem = cvxpy.Problem(cvxpy.Maximize(objective), constraints)

    def solve(self, tolerance: float) -> Iterate | None:
        failures: tuple[type[Exception], ...] = (cvxpy.SolverError,)
        if self.name == "mosek":
            import mosek

            failures += (mosek.Error,)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.problem.solve(solver=self.name.upper(), **_settings(self.name, tolerance))
        except failures:
            return None
        return self._iterate(tolerance) if self.problem.status in cvxpy.settings.SOLUTION_PRESENT else None

    @property
    def has_stalled(self) -> bool:
        return bool(self.problem.status != cvxpy.OPTIMAL)

    def _iterate(self, tolerance: float) -> Iterate:
        """An answer may lie on the boundary, and an iterate may not. So it is moved inside by about its own error."""
        sdp, floor = self.sdp, tolerance / (self.sdp.m + self.sdp.n) / 100
        y, s = np.zeros(sdp.m), np.zeros(0)
        if self.cone.any():
            s = np.maximum(self.slacks.value, floor)
            y[self.cone] = np.maximum(self.signs.dual_value + self.dual_margin, floor)
        if self.equal.any():
            y[self.equal] = self.equations.dual_value
        answers = [(matrix.value, cone.dual_value) for matrix, cone in zip(self.matrices, self.cones)]
        pairs = []
        for order, count in ((sdp.n, 1), *((order, len(stack)) for order, stack in sdp.stacks.items())):
            X, Z = (np.array(side)[:, :order, :order] for side in zip(*answers[:count]))
            del answers[:count]
            identity = np.tile(np.eye(order), (count, 1, 1))
            pairs.append(Pair(identity, _definite(X, floor), _definite(Z + self.dual_margin * identity, floor)))
        for stack, pair in zip(sdp.stacks.values(), pairs[1:]):
            y[stack] = packed(pair.Z)
        return Iterate(sdp, y, self.F.value[:-1], s, pairs)


def _definite(matrices: Array, floor: float) -> Array:
    spectra, axes = np.linalg.eigh(symmetric(matrices))
    return symmetric((axes * np.maximum(spectra, floor)[:, None, :]) @ transposed(axes))
