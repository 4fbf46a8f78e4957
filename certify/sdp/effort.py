"""How much work a search may do. Work is counted in modelled seconds, never timed, so that results are repeatable."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..kernel import limits
from ..kernel.errors import TooLarge
from .arithmetic import DOUBLES, Doubles, Multi

_UNITS_A_SECOND = 6_000_000  # of the kernel's count of work
BEST_IN_DOUBLES = 1e-11  # the relative accuracy that a run in doubles can hope for
_DIGITS = (14, 24, 45, 90, 160, 250)  # each about twice the last, so that the final level is most of the cost


@dataclass
class Effort:
    """`solver` names the solver that CVXPY is to call. Without one, the built-in solver does all the work."""

    progress: Callable[[str], None]
    allowed: float
    solver: str | None = None
    stays_in_doubles: bool = False
    spent: float = 0.0
    iterates: int = 0  # from any solver
    own_steps: int = 0  # of the built-in one

    def affords(self, seconds: float) -> bool:
        return self.spent + seconds <= self.allowed

    @contextmanager
    def at_most(self, seconds: float) -> Iterator[None]:
        allowed, self.allowed = self.allowed, self.spent + seconds
        try:
            yield
        finally:
            self.allowed = allowed

    @contextmanager
    def exactly(self, more: float = 0.0) -> Iterator[None]:
        """Exact arithmetic can swell without warning. Past what is allowed it raises `TooLarge`."""
        seconds = 1 + more + max(0.0, self.allowed - self.spent) / 2
        try:
            with limits.budget(int(_UNITS_A_SECOND * seconds)):
                yield
        except TooLarge:
            self.spent += seconds
            raise

    def levels(self, first: float = BEST_IN_DOUBLES) -> Iterator[tuple[float, Doubles]]:
        """Accuracies to aim for, each with a precision that can reach it, for as long as they lead to any work."""
        yield first, DOUBLES
        if first > BEST_IN_DOUBLES:
            yield BEST_IN_DOUBLES, DOUBLES
        for digits in () if self.stays_in_doubles else _DIGITS:
            before = self.iterates
            yield 10.0**-digits, Multi(64 * math.ceil((digits * 9 + 60) / 64))
            if self.iterates == before and digits > _DIGITS[0]:
                return
