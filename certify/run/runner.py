"""The one way to run a target: it hands each problem that the target solves to the caller."""

from __future__ import annotations

import math
import numbers
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from itertools import takewhile
from traceback import walk_tb
from typing import Any, TypeVar

from flint import fmpq

from ..kernel.errors import InputError
from ..kernel.numbers import Number, is_parametric
from ..kernel.reals import Real
from ..model.problem import PEP, active_solve
from ..numbers import values
from ..numbers.convert import exact, is_number, noting_rounded, to_float
from ..numbers.floats import Exact, tracked
from ..result import Result
from .attempt import Request
from .loader import Session, new_session
from .sources import at_line
from .targets import Target, target_of

T = TypeVar("T")

# The run whose code is executing, if any.
current: ContextVar[Execution | None] = ContextVar("run", default=None)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def run(target: Any, parameters: Mapping[str, Any], solve: Callable[[PEP], float | None]) -> Execution:
    """Runs any target with these parameters. `solve` answers its calls of `problem.solve()`."""
    found = target_of(target)
    started = Execution(found, values.resolve(found.completed(parameters)), solve)
    started.execute()
    return started


@dataclass(eq=False)
class Execution:
    """`solve` answers the code's calls of `problem.solve()`, one at a time, and `prove` those of `certify.prove`.

    `rounded` gathers each rounded float that entered a problem. `closed_form` is None unless it stayed exact.
    """

    target: Target
    parameters: Mapping[str, Any]
    solve: Callable[[PEP], float | None]
    prove: Callable[[Request], list[Result]] | None = None
    rounded: dict[float, Number] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.session = Session()
        self.solved: list[PEP | None] = []  # None for a target that the code gave to `certify.prove`
        self.closed_form: Number | None = None
        self.theoretical_tau: float | None = None
        self.lock = threading.RLock()  # held during a solve
        self._our_faults: list[Exception] = []  # which are not blamed on the code
        self._rounded_so_far: dict[float, Number] = {}  # they count if a solve follows

    def execute(self) -> None:
        with noting_rounded() as self._rounded_so_far:
            if self.target.is_users_code:
                returned = self._execute_code()
            else:
                returned = self.answer(self.target.call(self.parameters, self.session))
        if isinstance(returned, (tuple, list)) and len(returned) == 2:
            self.closed_form, self.theoretical_tau = _exact_and_float(returned[1])
        elif last := self.solved[-1]:
            self.closed_form, self.theoretical_tau = closed_form(last)

    def _execute_code(self) -> Any:
        from . import watch

        arguments, returned = {name: _argument(value) for name, value in self.parameters.items()}, None
        with new_session() as self.session, setting(active_solve, self.answer), setting(current, self):
            watch.install(self.session)
            with self._failures_noted():
                returned = self.target.call(arguments, self.session)
                if isinstance(returned, PEP) and returned not in self.solved:
                    self.answer(returned)
            with self._failures_noted():
                watch.finish(self.session)
            with self.lock:  # a daemon thread may be in the middle of a solve
                self.session.is_over = True
        for fault in self._our_faults:
            raise fault
        if failures := self.session.failures:
            kind = type(failures[-1]) if all(isinstance(error, InputError) for error in failures) else InputError
            raise kind("\n".join(dict.fromkeys(map(self._explained, failures)))) from failures[-1]
        name = self.target.label
        if not self.solved:
            hint = "return the problem" if self.target.may_return() else "name a function as in script.py:function"
            raise InputError(f"{name} solved no problem: it must call problem.solve(), or {hint}")
        for unused in self.session.unused:
            raise InputError(f"{name} did not reach its assignment of {unused!r}, so the given value changed nothing")
        return returned

    @contextmanager
    def _failures_noted(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if not (isinstance(error, SystemExit) and error.code in (None, 0)):
                self.session.failures.append(error)

    def answer(self, problem: PEP) -> float | None:
        if self.session.is_over:  # a thread has outlived the run, and works for others now
            return Context().run(PEP.solve, problem)  # type: ignore[no-any-return]
        with self.answering():
            problem.prepare()
            for member in problem.members:
                member.declared(lambda _: 0)  # reads the parameters now, so that rounded ones are noted
            with self.lock, self.callers_work():
                self.solved.append(problem)
                self.rounded.update(self._rounded_so_far)
                return self.solve(problem)

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Around the answer to a call by the code. A failure counts even if the code catches it."""
        try:
            if self.session.overrides:
                self.session.overrides.require_kept()
            yield
        except Exception as error:
            self.session.failures.append(error)
            raise

    @contextmanager
    def callers_work(self) -> Iterator[None]:
        """Around what is done for the code, and is no part of it."""
        try:
            with setting(active_solve, None), setting(current, None), noting_rounded():
                yield
        except Exception as error:
            if not isinstance(error, InputError):
                self._our_faults.append(error)
            raise

    def _explained(self, error: BaseException) -> str:
        """The error, after the last of the user's lines that led to it."""
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            return at_line(error.filename, error.lineno, f"{type(error).__name__}: {error.msg}")
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        # What lies past the call of `answer` is the caller's code, not the user's.
        frames = takewhile(lambda at: at[0].f_code is not Execution.answer.__code__, walk_tb(error.__traceback__))
        places = [
            (frame.f_code.co_filename, line)
            for frame, line in frames
            if self.session.is_users(frame.f_globals.get("__name__"), frame.f_code.co_filename)
            or frame.f_globals.get("__name__", "").startswith("PEPit.examples.")
        ]
        has_place = text.startswith(tuple(f"{filename}, " for filename in self.session.sources))
        return at_line(*places[-1], text) if places and not has_place else text


def _argument(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [_argument(item) for item in value]
    return Exact(value) if isinstance(value, (fmpq, Real)) else value


def closed_form(problem: PEP) -> tuple[Number | None, float | None]:
    """The problem's own, exactly and as a float. A float that may have been rounded is shown and not judged."""
    value = problem.closed_form
    return _exact_and_float(value if value is None else tracked(value) if isinstance(value, float) else exact(value))


def _exact_and_float(value: Any) -> tuple[Number | None, float | None]:
    value = value.item() if getattr(value, "shape", None) in ((), (1,)) else value
    if not is_number(value) or isinstance(value, bool):
        return None, None
    is_sympy = hasattr(value, "free_symbols") and not value.is_Float and value.is_finite
    if is_sympy or isinstance(value, (fmpq, Real, numbers.Rational, Exact)):
        is_rounded = isinstance(value, Exact) and value.is_from_rounded
        number = value.number if isinstance(value, Exact) else exact(value)
        judged, shown = None if is_rounded else number, math.nan if is_parametric(number) else to_float(number)
    else:
        judged, shown = None, float(value)
    return judged, shown if math.isfinite(shown) else None
