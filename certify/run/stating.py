"""Restates what a search found as a theorem about the program that the user wrote."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..kernel import limits
from ..kernel.certificate import Content
from ..kernel.errors import CertifyError
from ..kernel.numbers import Number, is_zero
from ..kernel.ranges import Facts, enter
from ..kernel.reader import class_named
from ..kernel.unroll import unroll
from ..model.problem import PEP
from ..numbers import values
from ..numbers.recognise import NotFound
from ..numbers.spelling import normalised
from ..proof.matching import match
from .programs import Origin, capture, programs_of

if TYPE_CHECKING:
    from .runner import Execution


@dataclass(frozen=True)
class Source:
    """Where a problem came from. `claim` is the one that was asked for, as it was given."""

    origin: Origin
    claim: Any = None

    def restated(self, content: Content, trace: Callable[[str], None]) -> Iterator[Content]:
        """The same evidence and claim with each program that unrolls to this statement, the best first."""
        names = enter(content.range, Facts()) if content.range else {}
        try:
            for lines in self._candidates(content, names):
                try:
                    with limits.budget():
                        restated = _with_program(content, lines, names)
                except (CertifyError, NotFound) as reason:
                    trace(f"program: one of {len(lines)} lines was dropped, as {reason}")
                else:
                    yield restated
        except NotFound as reason:
            trace(f"program: stopped, as {reason}")

    def _candidates(self, content: Content, names: dict[str, Number]) -> Iterator[list[str]]:
        """A range gives its own parameters their values. A closed form stays only if it is what is judged."""
        for found in programs_of(self.origin):
            lines = [line for line in found if line.partition(" = ")[0] not in names]
            if not lines[-1].startswith("claim("):
                if content.claim is not None and (isinstance(self.claim, str) or values.symbols(self.claim)):
                    formula = normalised(str(self.claim).strip(), [*self.origin.parameters, *names])
                    yield [*lines, f"claim({formula.replace('**', '^')})"]
                yield lines
            elif content.claim is not None and self.claim is None:
                yield lines


def source_of(problem: PEP, run: Execution, claim: Any) -> Source:
    """To be called while the run waits for the problem's answer."""
    return Source(capture(problem, run.target, run.parameters, run.session), claim)


def _with_program(content: Content, lines: Sequence[str], names: dict[str, Number]) -> Content:
    statement, program = unroll(lines, names, class_named)
    if program.claim and (content.claim is None or not is_zero(program.claim[1] - content.claim)):
        raise NotFound("its claim has another value")
    return replace(match(content.statement, statement).carried(content), program=program)
