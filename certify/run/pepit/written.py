"""The constraints that PEPit writes for a function or a partition when it prepares a problem.

The kernel has its own, so the n^2 of them are written out only for a script that looks at them. If the script has
changed one, those that remain become the theorem's hypotheses.
"""

from __future__ import annotations

import operator
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...kernel.errors import InputError
from ...model.algebra import Assumption
from ...model.function import Function
from ...model.objects import latest
from ..loader import session


def latest_problem() -> Any:
    """As in PEPit, a new object belongs to the latest problem: this thread's, or the run's if the thread has none."""
    problem = latest.problem()
    if problem is not None and problem._session() is session():
        return problem
    return session().problem


def make_latest(problem: Any) -> None:
    latest.problem, session().problem = weakref.ref(problem), problem


@contextmanager
def adding_to(problem: Any) -> Iterator[None]:
    """For a while, this thread's new objects belong to that problem."""
    before, latest.problem = latest.problem, lambda: problem
    try:
        yield
    finally:
        latest.problem = before


class OfLatest:
    """An attribute of one of PEPit's classes that lists the objects of the latest problem."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: Any) -> Any:
        return getattr(latest_problem(), self.name, [])


def are_same(these: Sequence[Any], those: Sequence[Any]) -> bool:
    return len(these) == len(those) and all(map(operator.is_, these, those))


def _contents(condition: Any) -> list[Any]:
    return [*condition.entries(), getattr(condition, "equality", None)]


class Owner(Function):
    """A function or a partition. Of the model's `Function`, it uses only the arithmetic and `fixed_point`."""

    def __init__(self) -> None:
        self._problem = latest_problem()
        self._written: dict[Assumption, list[Any]] = {}  # each with its contents as written
        self._written_for: tuple[list[Any], list[Any]] | None = None
        self._is_writing = False

    def _lists(self) -> list[list[Any]]:
        """The lists to which the constraints are written. The script may have put others there."""
        raise NotImplementedError

    def _inputs(self) -> tuple[list[Any], list[Any]]:
        """The parameters and the samples."""
        raise NotImplementedError

    def _write(self) -> None:
        raise NotImplementedError

    def _listed(self) -> list[Assumption]:
        return [condition for conditions in self._lists() for condition in conditions]

    def _edited(self) -> list[Assumption]:
        kept = set(self._listed()) - self._problem._left_out() if self._written else set()
        return [
            c for c, was in self._written.items() if not (c.activated and c in kept and are_same(was, _contents(c)))
        ]

    def _forget(self) -> None:
        for conditions in self._lists():
            conditions[:] = [condition for condition in conditions if condition not in self._written]
        self._written, self._written_for = {}, None

    def _write_out(self) -> None:
        """Writes the constraints, unless that was done for these samples and parameters."""
        if self._is_writing or self._problem is None or self._problem.objective is None:
            return
        if not (self._written_for and all(map(are_same, self._written_for, self._inputs()))):
            self._write_again()
        if self._problem.wrapper is not None:
            self._problem.wrapper._share_duals(self)

    def _write_again(self) -> None:
        edited, before, samples = self._edited(), self._written, (self._written_for or ([], []))[1]
        self._forget()
        own = [list(conditions) for conditions in self._lists()]
        self._is_writing = True
        try:
            with adding_to(self._problem):
                self._write()
        finally:
            self._is_writing = False
        for conditions, kept in zip(self._lists(), own):
            conditions += [condition for condition in kept if condition not in conditions]
        self._written = {c: _contents(c) for c in self._listed() if not any(c in kept for kept in own)}
        self._written_for = self._inputs()
        # A constraint that was switched off stays so when samples are added, if its name tells which one it is.
        successors = {c.name: c for c in self._written}
        names = Counter(c.name for c in (*before, *self._written))
        has_grown = are_same(samples, self._written_for[1][: len(samples)])
        for c in edited:
            if not (has_grown and names[c.name] == 2 and c.name in successors and are_same(before[c], _contents(c))):
                raise InputError(
                    f"the edit of the constraint {c.name} cannot be carried over to other samples or parameters: "
                    "call problem._prepare_constraints() after changing those, and then edit it"
                )
            successors[c.name].deactivate()

    def _hypotheses(self, is_stock: bool) -> list[Assumption]:
        """The constraints that the kernel does not supply."""
        if not is_stock:
            self._write_out()
        return [condition for condition in self._listed() if not (is_stock and condition in self._written)]
