"""Real lower bounds and counterexamples from named members, where the solver's witness is not known to be real.

Each function becomes an affine map of a line or a plane (shapes.py). The worst run on those is sought in floating
point (climb.py). Its numbers are then made extreme, zero or short for as long as the value allows, and the run is
repeated exactly (runs.py).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq

from ...kernel.certificate import Content
from ...kernel.constants import sqrt
from ...kernel.numbers import ZERO, Number, is_positive, is_zero
from ...kernel.precision import cached
from ...kernel.roles import is_convex, is_inclusion
from ...kernel.statement import Statement
from ...kernel.witness import Witness
from ...numbers.convert import rational, to_float
from ...numbers.recognise import Field, NotFound
from ...proof.primal import is_real, realisable
from ...sdp.effort import Effort
from .. import policy
from ..trace import Stage, Trace
from .climb import FARTHEST, Landscape, Peak
from .fitted import with_fitted_operators
from .runs import Runs
from .shapes import is_interpolable, shapes

_ROOMS = (0.0, 1e-2, 1e-4, 1e-7, 1e-10)  # inside the constraints, for numbers that are rounded ever more finely
_TOLERANCES = (0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-9, 1e-12)
_BOUND_BITS = 64  # a lower bound that is longer, and is not the worst case, is rounded down


def with_named_members(content: Content, sizes: Mapping[Any, float], trace: Trace) -> Content:
    """The same content, with a real witness or a counterexample if it lacks one and members give one."""
    witness, claim = content.witness, content.claim
    if not 0 < len(content.statement.free) <= policy.MOST_FOR_MEMBERS:
        return content
    upper = content.upper.bound if content.upper else None
    has_real = is_witness_real(content)
    is_open = claim is not None and not content.counterexample and (upper is None or is_positive(upper - claim))
    if witness and has_real and (witness.growing or not is_open or is_positive(witness.bound - claim)):
        return content
    effort = Effort(trace.options.progress, policy.NAMED_MEMBERS)
    with trace.stage(Stage.NAMED_MEMBERS) as report, effort.exactly(policy.NAMED_MEMBERS):
        search = _Search(content.statement, sizes, effort, upper)
        fitted = witness and not has_real and with_fitted_operators(content.statement, witness)
        found = fitted or search.worst()
        report(
            f"{'no bound' if found.growing else f'{to_float(found.bound):.15g}'}, in {len(found.weights)} dimensions"
        )
        if found.growing or not witness or not (witness.growing or is_positive(witness.bound - found.bound)):
            content = replace(content, witness=found)
        elif not (has_real or witness.growing):
            content = replace(content, witness=found, relaxation=witness)
        if claim is not None and is_open and (found.growing or is_positive(found.bound - claim)):
            simple = search.above(claim) if trace.options.readable else None
            example = simple or (None if found.growing else found)
            if example and (content.witness is not found or found.growing or _length(example) < _length(found)):
                content = replace(content, counterexample=example)
    return content


def is_witness_real(content: Content) -> bool:
    """Of a witness that the kernel has accepted. Most statements need no second look at it."""
    statement, witness = content.statement, content.witness
    steps = [step for step in statement.steps if step.kind != "stationary" and not is_inclusion(step, statement)]
    is_plain = all(is_interpolable(function.kind) for function in statement.functions)
    is_plain = is_plain and all(step.kind == "argmin" and is_convex(step, statement) for step in steps)
    return witness is not None and (is_plain or is_real(statement, witness))


def _length(witness: Witness) -> tuple[int, int]:
    numbers = [*witness.weights, *witness.scalars, *(x for u in witness.vectors.values() for x in u)]
    return len(witness.weights), sum(x.height_bits() if isinstance(x, fmpq) else _BOUND_BITS for x in numbers)


class _Search:
    def __init__(self, statement: Statement, sizes: Mapping[Any, float], effort: Effort, upper: Number | None) -> None:
        self.statement, self.sizes, self.effort, self.upper = statement, sizes, effort, upper
        self.ceiling = math.inf if upper is None else to_float(upper)

    @cached
    def peaks(self) -> list[tuple[Landscape, Peak]]:
        """The best run of each shape that does better than the simpler shapes."""
        peaks, best, effort = [], -math.inf, self.effort
        for shape in shapes(self.statement):
            if not effort.affords(0) or self.ceiling - best <= policy.SAME_PEAK * abs(self.ceiling) < math.inf:
                break
            try:
                runs = Runs(self.statement, shape)
            except NotFound:  # another shape may do
                continue
            land = Landscape(runs, self.sizes, effort)
            peak = max((land.climb(start, 0.0) for start in land.starts()), key=lambda peak: peak.value)
            if peak.value - policy.SAME_PEAK * abs(peak.value) - self._noise(land) > best:
                peaks.append((land, peak))
                best = peak.value
                if self._runs_away(peak):
                    break
        return peaks

    def _runs_away(self, peak: Peak) -> bool:
        return self.upper is None and bool(np.abs(peak.point).max() > FARTHEST / 2)

    def _noise(self, land: Landscape) -> float:
        """What rounding errors may add to a value of zero. A tiny worst case has tiny errors instead."""
        return 0.0 if 0 < self.ceiling * policy.DEFAULT_WIDTH < land.noise else float(land.noise)

    def worst(self) -> Witness:
        for land, peak in reversed(self.peaks):
            # Digits are worth having only as far as the upper bound shares them.
            gap = min(self.ceiling - peak.value, abs(peak.value))
            loss = max(policy.SHARE_OF_GAP * gap, policy.DEFAULT_WIDTH / 2 * abs(peak.value), self._noise(land))
            if self._runs_away(peak):  # only its direction matters
                loss = (1 - policy.SHARE_OF_GAP) * abs(peak.value)
            if witness := self._rounded(land, peak, peak.value - loss, None):
                return witness if witness.growing else self._with_short_bound(witness, loss / 10)
        raise NotFound("no run on affine members was found that meets the hypotheses")

    def above(self, claim: Number) -> Witness | None:
        """A counterexample, from the simplest shape that has one."""
        level = to_float(claim)
        for land, peak in self.peaks:
            target = level + min(peak.value - level, abs(level) or 1.0) * policy.SHARE_OF_GAP
            witness = self._rounded(land, peak, target, claim) if peak.value > level else None
            if witness and is_positive(witness.bound - claim):
                return witness
        return None

    def _with_short_bound(self, witness: Witness, loss: float) -> Witness:
        bound = witness.bound
        is_short = isinstance(bound, fmpq) and bound.height_bits() <= _BOUND_BITS
        if is_short or not loss or (self.upper is not None and is_zero(self.upper - bound)):
            return witness
        width = rational(max(loss / 100, 1e-13 * abs(to_float(bound))))
        return replace(witness, bound=Field([]).near(rational(to_float(bound)) - 2 * width, width))

    def _rounded(self, land: Landscape, peak: Peak, target: float, claim: Number | None) -> Witness | None:
        """The first exact run that reaches the target, or else the best."""
        with self.effort.at_most(policy.NAMED_MEMBERS / 2):
            size = abs(peak.value)
            peak, fixed = _pinned(land, peak, target, allows_roots=claim is None)
        best, seen = None, set()
        with self.effort.at_most(policy.NAMED_MEMBERS / 2):
            for room in _ROOMS:
                inside = land.climb(peak.point, size, fixed, room) if room else peak
                if inside.value < target and (best or room > _ROOMS[-2]):
                    continue
                for numbers in _roundings(land, inside, fixed, room):
                    if (key := str(numbers)) in seen:
                        continue
                    seen.add(key)
                    try:
                        witness = land.runs.witness(numbers[: land.count], numbers[land.count :], claim)
                    except NotFound:
                        continue
                    value = math.inf if witness.growing else to_float(witness.bound)
                    if (best is None or value > to_float(best.bound)) and realisable(self.statement, witness):
                        if value >= target:
                            return witness
                        best = witness
        return best


def _pinned(land: Landscape, peak: Peak, target: float, allows_roots: bool) -> tuple[Peak, dict[int, Number]]:
    """Fixes parameters at extreme values and unknowns at zero, while the rest can make up for it."""
    fixed: dict[int, Number] = {}
    size, runs = abs(peak.value), land.runs

    def pin(values: dict[int, Number]) -> bool:
        nonlocal peak
        point = peak.point.copy()
        point[list(values)] = [*map(to_float, values.values())] / land.units[list(values)]
        moved = land.peak_at(point)
        if moved.value < target and land.effort.affords(0):
            moved = land.climb(point, size, fixed | values)
        if moved.value >= target:
            peak = moved
            fixed.update(values)
        return moved.value >= target

    resting = {step.point(runs.statement) for step in runs.statement.steps if step.kind == "stationary"}
    groups: dict[tuple[bool, str, int], list[int]] = {}
    for k, (what, index, _) in enumerate(runs.chosen, land.count):
        groups.setdefault((what != "vector" or index not in resting, what, index), []).append(k)
    for k, owner in enumerate(land.shape.owners):
        now = peak.point[k] * land.units[k]
        extremes = [x for x in land.extremes[owner] if allows_roots or isinstance(x, fmpq)]
        pin({k: min(extremes, key=lambda x: abs(to_float(x) - now))})
    for _, group in sorted(groups.items(), key=lambda item: item[0][0]):  # a solution is best at the origin
        if not pin(dict.fromkeys(group, ZERO)):
            for k in group[:-1]:  # the last axes come first
                pin({k: ZERO})
    return peak, fixed


def _roundings(land: Landscape, peak: Peak, fixed: Mapping[int, Number], room: float) -> Iterator[list[Number]]:
    """The point in ever longer numbers. Scaling is free, so the longest coordinate becomes a power of ten."""
    point, lengths = peak.point, np.abs(peak.point) * land.is_length
    if lengths.max() > 0:
        longest = (point * land.units)[lengths.argmax()]
        factor = 10.0 ** round(math.log10(land.units[lengths.argmax()])) / longest
        point = point * factor ** (land.is_length + 2 * land.is_value)
    for tolerance in (x for x in _TOLERANCES if x >= room / 100):
        yield [
            fixed[k] if k in fixed else _short(x * unit, tolerance * unit, may_be_root=k < land.count)
            for k, (x, unit) in enumerate(zip(point, land.units))
        ]


def _short(x: float, width: float, may_be_root: bool) -> Number:
    """The worst rotation is often a square root, as the metric sees only its square."""
    plain, square = (Field([]).near(rational(y), rational(w)) for y, w in ((x, width), (x * x, abs(x) * width)))
    is_root = may_be_root and 0 < 3 * square.height_bits() <= plain.height_bits()
    return (sqrt(square) if x > 0 else -sqrt(square)) if is_root else plain
