"""One search for a proof, and its way through the kernel to a result."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..export import report
from ..export.report import printable
from ..kernel.certificate import Content
from ..kernel.errors import CertifyError, InputError
from ..kernel.numbers import Number
from ..kernel.statement import Rule
from ..methods.iteration import Iteration
from ..model.build import Model
from ..model.problem import PEP
from ..numbers import values
from ..numbers.text import exact_text, is_too_long
from ..proof.writer import write
from ..result import Certificate, Result
from ..search.outcome import Options, Outcome
from .progress import progress
from .targets import Target

if TYPE_CHECKING:
    from ..sdp.answer import Floats
    from .stating import Source

CLAIM, CLOSED_FORM = "the claim", "the closed form"


@dataclass(frozen=True)
class Request:
    """What is asked of a target.

    `where` leaves the parameters that its conditions name symbolic. `verbose` is as in `certify.prove`. `listener` is
    told each result as it comes, and whether it is final: if not, the next call replaces it.
    `is_lyapunov` asks for the best rate of each `Iteration`, in place of a bound.
    """

    target: Target
    parameters: Mapping[str, Any] = field(default_factory=dict)
    claim: Any = None
    options: Options = field(default_factory=Options)
    where: Sequence[Any] = ()
    multipliers: Any = None
    verbose: int = 0
    listener: Callable[[Result, bool], None] | None = None
    is_lyapunov: bool = False

    def blank(self, parameters: Mapping[str, str], trace: list[str], has_closed_form: bool) -> Result:
        """A result that says what was asked, and has nothing proved yet."""
        claimed = CLAIM if self.claim is not None else CLOSED_FORM if has_closed_form else None
        return Result(self.target.label, parameters, None, "", claimed=claimed, digits=self.options.digits, trace=trace)

    @contextmanager
    def working(self, step: str, trace: list[str]) -> Iterator[Options]:
        """The options for a search that shows its progress, and adds its stages to `trace`."""

        def note(line: str) -> None:
            trace.append(line)
            if self.verbose > 1:
                print(printable(line), file=sys.stderr)

        with progress(step, 0 <= self.verbose <= 1) as update:
            yield replace(self.options, progress=update, trace=note)


def options_of(solver: str | None = None, *flags: Any, **named: Any) -> Options:
    return Options(str(solver or "auto").lower(), *flags, **named)


def merged(parameters: Mapping[str, Any] | None, named: Mapping[str, Any]) -> dict[str, Any]:
    for key in named.keys() & (parameters or {}).keys():
        raise InputError(f"{key} is given twice: keep one value")
    return {**(parameters or {}), **named}


def read_claim(claim: Any, names: Mapping[str, Number]) -> Number | None:
    with values.about(CLAIM):
        return None if claim is None else values.number(claim, names)


def solve(problem: PEP, claim: Number | None, options: Options) -> Outcome:
    """Searches for a proof, and leaves the solver's answer on the problem's objects for `eval` and `eval_dual`."""
    if isinstance(problem, Iteration):
        raise InputError("an Iteration has no metric to bound: give it to lyapunov, not to prove")
    model = Model(problem)
    options.progress("setting up the semidefinite program")
    from ..search.point import search

    outcome = search(model.statement, claim, options)
    if not (outcome.content and outcome.content.upper) and (missed := model.missed_sum()):
        outcome = replace(outcome, notes=[*outcome.notes, missed])
    problem.model, problem.floats = model, outcome.floats
    _leave_answer(model, outcome.floats)
    return outcome


def with_claim(outcome: Outcome, claim: Number, options: Options) -> Outcome:
    """For a claim that came after the search."""
    from ..search.point.loose import short_proof

    content = outcome.content
    return replace(
        outcome, content=content and replace(content, claim=claim, short_proof=short_proof(content, claim, options))
    )


def find_rate(method: PEP, options: Options) -> Outcome:
    from ..search import lyapunov

    if not isinstance(method, Iteration):
        raise InputError("lyapunov needs one step of a method: give a function that returns a certify.Iteration")
    options.progress("searching for a Lyapunov function")
    return lyapunov.find(method, options)


def as_text(rounded: Mapping[float, Number]) -> dict[float, str]:
    return {float(value): exact_text(number) for value, number in rounded.items()}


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
    weight = np.asarray(floats.multipliers.get((Rule("hypothesis", index), ()), np.zeros((size, size))), dtype=float)
    return weight.reshape(size, size) if is_matrix else weight.item()


def conclude(outcome: Outcome, blank: Result, options: Options, source: Source | None) -> Result:
    """`blank`, with as much of the outcome as the kernel accepts."""
    options.progress("checking the certificate")
    notes = list(outcome.notes)
    certificate = _accepted_as_program(outcome.content, source, options, notes) if outcome.content and source else None
    if outcome.content and not certificate:
        certificate = _accepted(outcome.content, notes)
    value = float(outcome.floats.value) if outcome.floats else math.nan
    result = replace(
        blank, certificate=certificate, solver=outcome.solver, pepit_tau=value if math.isfinite(value) else None
    )
    if result.status == "infeasible" and result.claimed:
        notes.append("no instance satisfies the conditions, so there is no worst case to compare with the claim")
    elif result.theorem and result.theorem.verdict == "undecided" and outcome.if_undecided:
        notes.append(outcome.if_undecided)
    theorem = result.theorem
    bounds = [getattr(theorem, key) for key in report.BOUNDS] if theorem else []
    if any(bound is not None and is_too_long(bound) for bound in bounds):
        notes.append("a bound is too long to write out: it is given rounded outwards, and exactly in the certificate")
    result.notes = notes
    return result


def _accepted_as_program(content: Content, source: Source, options: Options, notes: list[str]) -> Certificate | None:
    """None if no program was found of which the kernel says as much. The statement is then written out."""
    from ..proof.primal import is_real

    try:
        for restated in source.restated(content, options.trace):
            refusals: list[str] = []
            certificate = _accepted(restated, refusals)
            if refusals or certificate is None:
                options.trace(f"program: {refusals[0]}")
            elif certificate.theorem.realisable or not is_real(content.statement, content.witness):
                return certificate
    except Exception as fault:  # the proof does not depend on this, and must not be lost to it
        notes.append(
            f"a fault in certify kept the theorem from being stated in your symbols; please report it: {fault!r}"
        )
    return None


def _accepted(content: Content, notes: list[str]) -> Certificate | None:
    try:
        certificate = Certificate(write(content))
        certificate.theorem  # noqa: B018 - this runs the kernel
        return certificate
    except CertifyError as error:
        if content.claim is None or content.program:
            notes.append(f"the kernel rejected the proof that was found: {error}")
            return None
        without_claim = _accepted(replace(content, claim=None, short_proof=None), notes)
        if without_claim:
            notes.append(f"the claim could not be judged: {error}")
        return without_claim
