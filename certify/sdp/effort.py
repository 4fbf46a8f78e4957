"""How much work a search may do. Work is counted in modelled seconds, never timed, so that results are repeatable."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..kernel import limits
from ..kernel.errors import TooLarge
from .arithmetic import DOUBLES, Doubles, Multi

_UNITS_A_SECOND = 6_000_000
_DIGITS = (14, 24, 45, 90, 160, 250)


@dataclass
class Effort:
    progress: Callable[[str], None]
    allowed: float
    spent: float = 0.0
    steps: int = 0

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

    def levels(self, first: float) -> Iterator[tuple[float, Doubles]]:
        """Accuracies to aim for, each with a precision that can reach it, for as long as they lead to any work."""
        yield first, DOUBLES
        if first > 1e-11:
            yield 1e-11, DOUBLES
        for digits in _DIGITS:
            before = self.steps
            yield 10.0**-digits, Multi(64 * math.ceil((digits * 9 + 60) / 64))
            if self.steps == before and digits > _DIGITS[0]:
                return
