"""Restates what a search found as a theorem about the program that the user wrote."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..kernel import limits
from ..kernel.certificate import Content
from ..kernel.errors import CertifyError
from ..kernel.numbers import Number, is_zero
from ..kernel.ranges import Facts, enter
from ..kernel.reader import class_named
from ..kernel.statement import Statement
from ..kernel.unroll import unroll
from ..model.problem import PEP
from ..numbers.recognise import NotFound
from ..proof.matching import Match, match
from .programs import Origin, capture, parts_of, programs_of, without_tex

if TYPE_CHECKING:
    from .runner import Execution

_SYMBOL = re.compile(r"[-+*^'(){},A-Za-z0-9_α-ω]+")


@dataclass(frozen=True)
class Source:
    """Where a problem came from."""

    origin: Origin

    def restated(self, content: Content, trace: Callable[[str], None]) -> Iterator[Content]:
        """The same evidence and claim with each program that unrolls to this statement, the best first."""
        return self._restated(content, enter(content.range, Facts()) if content.range else {}, trace)

    def renaming(self, statement: Statement, names: dict[str, Number]) -> Match | None:
        """From the statement's names to those that its theorem will show."""
        stated = next(self._restated(Content(statement), names, lambda line: None), None)
        return match(statement, stated.statement) if stated else None

    def _restated(self, content: Content, names: dict[str, Number], trace: Callable[[str], None]) -> Iterator[Content]:
        try:
            _require_spelling(content.statement)
            for found in programs_of(replace(self.origin, symbols=names)):
                lines = [line for line in found if line.partition(" = ")[0] not in names]
                try:
                    with limits.budget(limits.WORK // 10):
                        restated = self._with_program(content, lines, names)
                except (CertifyError, NotFound) as reason:
                    trace(f"program: one of {len(lines)} lines was dropped, as {reason}")
                else:
                    yield restated
        except NotFound as reason:
            trace(f"program: stopped, as {reason}")

    def _with_program(self, content: Content, lines: Sequence[str], names: dict[str, Number]) -> Content:
        if content.claim is None and lines[-1].startswith("claim("):
            raise NotFound("its claim is not judged")
        statement, program = unroll(lines, names, class_named)
        if program.claim and content.claim is not None and not is_zero(program.claim[1] - content.claim):
            raise NotFound("its claim has another value")
        found = match(content.statement, statement)
        given = {call.points[0].name for member in self.origin.members for call in member.calls}
        for ours, theirs in zip(content.statement.functions, statement.functions):
            for sample, place in zip(ours.samples, found.samples[ours.name][1]):
                name = content.statement.vectors[sample.vectors[0]]
                if name in given:
                    _require_same_index(name, statement.vectors[theirs.samples[place].vectors[0]])
        return replace(found.carried(content), program=program)


def source_of(problem: PEP, run: Execution, typed: Mapping[str, Any], claim: Any) -> Source:
    """To be called while the run waits for the problem's answer. The parameters and the claim are as typed."""
    origin = capture(problem, run.target, run.parameters, run.session)
    return Source(replace(origin, typed=run.target.spelt(typed), claim=claim))


def _require_spelling(statement: Statement) -> None:
    """A plain statement shows any name as it is. A program could only drop one that is no symbol."""
    for name in (*statement.vectors, *statement.scalars, *(function.name for function in statement.functions)):
        if not _SYMBOL.fullmatch(without_tex(name)):
            raise NotFound(f"the name {name[:40]!a} cannot be spelt in a program")


def _require_same_index(given: str, name: str) -> None:
    if (ours := parts_of(given)) is None:
        raise NotFound(f"the name {given[:40]!a} cannot be spelt in a program")
    if (theirs := parts_of(name)) and not ours[1] and None not in (ours[2], theirs[2]) and ours[2] != theirs[2]:
        raise NotFound(f"it would give {given} the name {name}")
