"""One solve of a program, which can be taken up again in a higher precision."""

from __future__ import annotations

import math
from collections.abc import Iterator

from . import hops, interior
from .arithmetic import Doubles
from .effort import Effort
from .interior import Iterate
from .newton import frame_cost, step_cost
from .sdp import Sdp

_PATIENCE = 5  # steps without progress
_MOST_STEPS = 120


class Run:
    """`path` holds the iterates up to the best one. A `hasty` run gives up if the dual seems to have no interior."""

    def __init__(
        self, sdp: Sdp, effort: Effort, balanced: bool = False, size: float = 1.0, hasty: bool = False
    ) -> None:
        self.sdp, self.effort, self.balanced, self.hasty = sdp, effort, balanced, hasty
        self.path: list[Iterate] = [interior.start(sdp, size)]
        self.tried = list(self.path)
        self.is_cone = not sdp.program.objective
        self.failed_hops = 0
        self._asked = 0.0, 0

    @property
    def best(self) -> Iterate:
        return self.path[-1]

    @property
    def has_dual_interior(self) -> bool:
        return any(point.is_dual_interior for point in self.path)

    def accuracy(self) -> float:
        """The error relative to the value. On a cone, where the value is zero, the error itself."""
        return self.best.error if self.is_cone else self.best.error / max(abs(self.best.value), 1e-300)

    def advance(self, goal: float, la: Doubles | None = None, floor: float = 0.0) -> Run:
        """Iterate until the accuracy is `goal`, the error is below `floor`, or there is no more progress."""
        la = la if la and la.bits > self.sdp.la.bits else self.sdp.la
        is_dear = la.bits != self.sdp.la.bits and not self.effort.affords(4 * frame_cost(self.sdp, la.bits))
        if is_dear or (goal, la.bits) == self._asked:
            return self
        self._asked = goal, la.bits
        with la.context():
            if la.bits != self.sdp.la.bits:
                # The last steps in doubles may have left the central path.
                back = max(100, 1e-7 / self.best.error) if self.sdp.la.bits == 53 else 1
                del self.path[self.path.index(self.earlier(back)) + 1 :]
                self.sdp = self.sdp.at(la)
                self.path[-1] = self.best.at(self.sdp)
            pending: list[Iterate] = []
            steps = self._steps(goal)
            while not self._has_reached(goal, floor) and (point := next(steps, None)):
                vars(self.tried[-1]).pop("frame", None)  # it is most of an iterate's memory, and is needed no more
                self.tried.append(point)
                self.effort.steps += 1
                pending.append(point)
                self.effort.progress(f"solving {self.sdp.m} rows in {la.bits} bits: error {point.error:.0e}")
                if point.error < 0.9 * self.best.error:
                    self.path += pending
                    pending = []
                if self._lacks_interior() or len(pending) >= _PATIENCE * (1 if self.best.mu < 1e-6 else 6):
                    break
        return self

    def _has_reached(self, goal: float, floor: float) -> bool:
        # Until an eager run is feasible, its error says little.
        trusted = self.balanced or self.sdp.la.bits > 53 or self.has_dual_interior
        return self.best.error <= floor or (trusted and self.accuracy() <= goal)

    def _steps(self, goal: float) -> Iterator[Iterate]:
        sdp, effort, point = self.sdp, self.effort, self.best
        is_multi, cost = sdp.la.bits > 53, step_cost(sdp, sdp.la.bits)
        hop_cost = frame_cost(sdp, sdp.la.bits) + hops.STEPS * step_cost(sdp, 53)
        for _ in range(_MOST_STEPS + sdp.la.bits // 4):
            moved = None
            if is_multi and self.failed_hops < 2 and effort.affords(hop_cost):
                effort.spent += hop_cost
                moved = hops.hop(point, self.balanced, goal * (1 if self.is_cone else abs(point.value)))
                self.failed_hops = 0 if moved else self.failed_hops + 1
            if not moved:
                if is_multi and not effort.affords(cost * min(5, math.log10(self.accuracy() / goal))):
                    return
                effort.spent += cost
                if not (moved := next(interior.iterates(point, self.balanced, goal < 1e-8), None)):
                    return
            yield (point := moved)

    def _lacks_interior(self) -> bool:
        """An eager run that has come this far without becoming feasible will only crawl."""
        stalled = len(self.tried) > 10 and self.tried[-1].mu > self.tried[-7].mu / 2
        far = stalled or len(self.tried) > 30 or self.best.mu < 1e-7 * self.path[0].mu
        return far and self.hasty and not any(point.is_dual_interior for point in self.tried)

    def earlier(self, factor: float) -> Iterate:
        """The last iterate whose error was that many times the best one's."""
        return next((point for point in reversed(self.path) if point.error >= factor * self.best.error), self.path[0])
