"""One solve of a program, which can be taken up again in a higher precision."""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import Enum, auto

from ..kernel.precision import cached
from . import interior, shortcut
from .arithmetic import Doubles
from .effort import Effort
from .interior import Iterate
from .newton import frame_cost, step_cost
from .sdp import Sdp

_PATIENCE = 5  # steps without progress, near the end; at the start, the error often rises for six times as long
_MOST_STEPS = 120
_LAST_CENTRAL_ERROR = 1e-7  # later steps in doubles may have left the central path
_NOISE = 1e-15  # the least error that doubles can show


class Aim(Enum):
    BALANCED = auto()  # converges even where there is no interior
    TRIAL = auto()  # the same, but has no patience at the start
    INTERIOR = auto()  # becomes strictly feasible as soon as it can
    PROBE = auto()  # as INTERIOR, but gives up if the dual seems to have no interior


def start_run(sdp: Sdp, effort: Effort, aim: Aim, size: float = 1.0) -> Run:
    """A run of the solver that `effort` names. `size` is how large the solution is expected to be."""
    return (NamedSolverRun if effort.solver else Run)(sdp, effort, aim, size)


class Run:
    """`path` holds the iterates up to the best one, and `tried` the later ones too. `status` says why it stopped."""

    def __init__(self, sdp: Sdp, effort: Effort, aim: Aim, size: float) -> None:
        self.sdp, self.effort, self.aim, self.size = sdp, effort, aim, size
        self.path: list[Iterate] = [interior.start(sdp, size)]
        self.tried = list(self.path)
        self.best_in_doubles = self.best
        self.is_balanced = aim in (Aim.BALANCED, Aim.TRIAL)
        self.is_cone = not sdp.program.objective
        self.status = "it was not started"
        self._failed_shortcuts = 0
        self._asked = 0.0, 0

    @property
    def best(self) -> Iterate:
        return self.path[-1]

    @property
    def dual_interior(self) -> list[Iterate]:
        return [point for point in self.path if point.is_dual_interior]

    @property
    def primal_interior(self) -> list[Iterate]:
        return [point for point in self.tried if point.is_primal_interior]

    def accuracy(self) -> float:
        """The error relative to the value. On a cone, where the value is zero, the error itself."""
        return self.best.error if self.is_cone else self.best.error / max(abs(self.best.value), 1e-300)

    def __str__(self) -> str:
        size = f"{self.sdp.m} rows on {self.sdp.n} vectors in {self.sdp.la.bits} bits"
        return f"{size}, accuracy {self.accuracy():.0e}: {self.status}"

    def advance(self, goal: float, la: Doubles | None = None, floor: float | None = None) -> Run:
        """Iterates until the accuracy is `goal`, the error is below `floor`, or there is no more progress.

        The floor ends a run whose value is zero, which no accuracy relative to the value would.
        """
        la = la if la and la.bits > self.sdp.la.bits else self.sdp.la
        floor = floor or (goal**2 if la.is_multi else _NOISE)
        if (goal, la.bits) == self._asked:
            return self
        if la.bits != self.sdp.la.bits and not self.effort.affords(4 * frame_cost(self.sdp, la.bits)):
            self.status = "the allowance of work ran out"
            return self
        self._asked = goal, la.bits
        with la.context():
            if la.bits != self.sdp.la.bits:
                self._raise_precision(la)
            self.status = self._iterate(goal, floor)
        if not la.is_multi:
            self.best_in_doubles = self.best
        return self

    def _raise_precision(self, la: Doubles) -> None:
        back = 1 if self.sdp.la.is_multi else max(100, _LAST_CENTRAL_ERROR / self.best.error)
        del self.path[self.path.index(self.earlier(back)) + 1 :]
        self.sdp = self.sdp.at(la)
        self.path[-1] = self.best.at(self.sdp)

    def _iterate(self, goal: float, floor: float) -> str:
        pending: list[Iterate] = []
        steps = self._steps(goal)
        while not self._has_reached(goal, floor):
            if isinstance(point := next(steps), str):
                return point
            vars(self.tried[-1]).pop("frame", None)  # it is most of an iterate's memory, and is needed no more
            self.tried.append(point)
            self.effort.iterates += 1
            pending.append(point)
            self.effort.progress(f"solving {self.sdp.m} rows in {self.sdp.la.bits} bits: error {point.error:.0e}")
            if point.error < 0.9 * self.best.error:
                self.path += pending
                pending = []
            if self._lacks_interior():
                return "no strictly feasible multipliers came up"
            if len(pending) >= _PATIENCE * (1 if self.best.mu < 1e-6 or self.aim is Aim.TRIAL else 6):
                return "the error stopped falling"
        return "it is as accurate as was asked"

    def _has_reached(self, goal: float, floor: float) -> bool:
        # Until a run that aims for the interior is there, its error says little.
        trusted = self.is_balanced or self.sdp.la.is_multi or self.dual_interior
        return self.best.error <= floor or bool(trusted and self.accuracy() <= goal)

    def _steps(self, goal: float) -> Iterator[Iterate | str]:
        """The next iterates, and then why there are no more."""
        sdp, effort, point, is_balanced = self.sdp, self.effort, self.best, self.is_balanced
        cost = step_cost(sdp, sdp.la.bits)
        shortcut_cost = frame_cost(sdp, sdp.la.bits) + shortcut.STEPS * step_cost(sdp, 53)
        for _ in range(_MOST_STEPS + sdp.la.bits // 4):
            moved = None
            if sdp.la.is_multi and self._failed_shortcuts < 2 and effort.affords(shortcut_cost):
                effort.spent += shortcut_cost
                moved = shortcut.steps_in_doubles(point, is_balanced, goal * (1 if self.is_cone else abs(point.value)))
                self._failed_shortcuts = 0 if moved else self._failed_shortcuts + 1
            if not moved:
                if sdp.la.is_multi and not effort.affords(cost * min(5, math.log10(self.accuracy() / goal))):
                    yield "the allowance of work ran out"
                effort.spent += cost
                moved = next(interior.iterates(point, is_balanced, careful=goal < 1e-8), None)
            effort.own_steps += 1
            yield moved or "the precision gave out"
            point = moved or point
        yield "it took the most steps that are allowed"

    def _lacks_interior(self) -> bool:
        """A probe that has come this far without becoming feasible will only crawl."""
        stalled = len(self.tried) > 10 and self.tried[-1].mu > self.tried[-7].mu / 2
        far = stalled or len(self.tried) > 30 or self.best.mu < 1e-7 * self.path[0].mu
        return far and self.aim is Aim.PROBE and not any(point.is_dual_interior for point in self.tried)

    def earlier(self, factor: float) -> Iterate:
        """The last iterate whose error was that many times the best one's."""
        return next((point for point in reversed(self.path) if point.error >= factor * self.best.error), self.path[0])


class NamedSolverRun(Run):
    """In doubles, the path is made of a named solver's answers. The built-in solver takes it on to more digits."""

    @cached
    def _answers(self) -> Iterator[Iterate]:
        from . import external

        return external.path(self.sdp, str(self.effort.solver), not self.is_balanced, self.size)

    @cached
    def _primal_centre(self) -> list[Iterate]:
        from . import external

        return external.interior_point(self.tried[0].sdp, str(self.effort.solver), is_dual=False, size=self.size)

    @property
    def dual_interior(self) -> list[Iterate]:
        return super().dual_interior[: None if self.sdp.la.is_multi else 1]  # the later ones are so only by luck

    @property
    def primal_interior(self) -> list[Iterate]:
        return [*self._primal_centre, *super().primal_interior][: None if self.sdp.la.is_multi else 1]

    def _steps(self, goal: float) -> Iterator[Iterate | str]:
        if self.sdp.la.is_multi:
            yield from super()._steps(goal)
        while point := next(self._answers, None):
            self.effort.spent += 5 * step_cost(self.sdp, 53)  # a whole run then costs what one of ours does
            yield point
        yield f"{self.effort.solver} gave {'no more digits' if len(self.tried) > 1 else 'no solution'}"
