"""One search for a proof, and its way through the kernel to a result."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..export import report
from ..kernel.certificate import Content
from ..kernel.errors import CertifyError, InputError
from ..kernel.numbers import Number, is_parametric
from ..methods.iteration import Iteration
from ..model.build import Model
from ..model.problem import PEP
from ..numbers.convert import to_float
from ..numbers.text import is_too_long
from ..proof.writer import write
from ..result import Certificate, Result
from ..search.outcome import Options, Outcome
from .progress import progress

if TYPE_CHECKING:
    from ..sdp.answer import Floats


@dataclass(frozen=True)
class Effort:
    """How to search, and whether to show progress."""

    options: Options
    shows_progress: bool = True

    @contextmanager
    def working(self, step: str) -> Iterator[Options]:
        with progress(step, self.shows_progress) as update:
            yield replace(self.options, progress=update)


def solve(problem: PEP, claim: Number | None, options: Options) -> tuple[Model, Outcome]:
    """Searches for a proof, and leaves the solver's answer on the problem's objects for `eval` and `eval_dual`."""
    if isinstance(problem, Iteration):
        raise InputError("an Iteration has no metric to bound: give it to lyapunov, not to prove")
    problem.prepare()
    model = Model(problem)
    options.progress("setting up the semidefinite program")
    from ..search.point import search

    outcome = search(model.statement, claim, options)
    problem.model, problem.floats = model, outcome.floats
    _leave_answer(model, outcome.floats)
    return model, outcome


def _leave_answer(model: Model, floats: Floats | None) -> None:
    for index in model.statement.free:
        model.points[index].solution = floats.vectors[index] if floats else None
    for index, value in enumerate(model.values):
        value.solution = float(floats.scalars[index]) if floats else None
    for condition, index in model.hypothesis_of.items():
        size = len(model.statement.hypotheses[index].matrix)
        condition.dual = _dual(floats, index, size, hasattr(condition, "rows")) if floats else None


def _dual(floats: Floats, index: int, size: int, is_matrix: bool) -> Any:
    import numpy as np

    # The statement has -expression >= 0 or = 0, so its multipliers already have PEPit's sign.
    weight = np.asarray(floats.multipliers.get((f"hypothesis {index}", ()), np.zeros((size, size))), dtype=float)
    return weight.reshape(size, size) if is_matrix else weight.item()


def conclude(outcome: Outcome, blank: Result, options: Options) -> Result:
    """`blank`, with as much of the outcome as the kernel accepts."""
    options.progress("checking the certificate")
    notes = list(outcome.notes)
    certificate = _accepted(outcome.content, notes) if outcome.content else None
    value = float(outcome.floats.value) if outcome.floats else math.nan
    result = replace(
        blank, certificate=certificate, solver=outcome.solver, pepit_tau=value if math.isfinite(value) else None
    )
    if result.status == "infeasible" and result.claimed:
        notes.append("no instance satisfies the conditions, so there is no worst case to compare with the claim")
    theorem = result.theorem
    bounds = [getattr(theorem, key) for key in report.BOUNDS] if theorem else []
    if any(bound is not None and is_too_long(bound) for bound in bounds):
        notes.append("a bound is too long to write out: it is given rounded outwards, and exactly in the certificate")
    result.notes = notes
    return result


def _accepted(content: Content, notes: list[str]) -> Certificate | None:
    try:
        certificate = Certificate(write(content))
        certificate.theorem  # noqa: B018 - this runs the kernel
        return certificate
    except CertifyError as error:
        if content.claim is None:
            notes.append(f"the kernel rejected the proof that was found: {error}")
            return None
        without_claim = _accepted(replace(content, claim=None), notes)
        if without_claim:
            notes.append(f"the claim could not be judged: {error}")
        return without_claim


def as_float(x: Number | None) -> float | None:
    """None where there is no single finite float."""
    value = math.nan if x is None or is_parametric(x) else to_float(x)
    return value if math.isfinite(value) else None
