"""Chooses one point of a semidefinite set for all values of the parameters at once, as a rational function of them.

The set is cut by equations that make the point simple, for as long as it stays nonempty at every sample.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from random import Random
from typing import Any

import numpy as np

from ...kernel.forms import Terms, combine
from ...kernel.numbers import ONE, ZERO, Number, is_zero
from ...kernel.precision import cached
from ...numbers.convert import sympy_text
from ...numbers.linear import CONSTANT, Equations
from ...numbers.lowest_terms import lowest_terms, shortened
from ...sdp.arithmetic import DOUBLES
from .fitting import fitted
from .margins import Slice
from .points import RangePoint, Undefined
from .units import Units, powers_of

_TRIES, _MOST_LAST_CUTS = 6, 20
Cone = list[list[Terms]]  # a symmetric matrix of affine functions, which must be semidefinite
Cut = Sequence[Terms]  # affine functions that are to vanish


@dataclass(frozen=True)
class Choices:
    """Every unknown, and every cone, as an affine function of the unknowns that are still `free`."""

    free: list[Any]
    values: dict[Any, Terms]
    cones: list[Cone]

    @classmethod
    def of(cls, unknowns: Sequence[Any], cones: list[Cone]) -> Choices:
        return cls(list(unknowns), {key: {key: ONE} for key in (*unknowns, CONSTANT)}, cones)

    def cut(self, rows: Cut) -> Choices | None:
        """None if the equations have no solution."""
        equations = Equations([combine(row, self.values) for row in rows], self.free)
        if not equations.pivots or not equations.is_consistent:
            return self if equations.is_consistent else None
        solved = equations.solved()
        images = {key: {key: ONE} for key in self.values} | solved

        def moved(terms: Terms) -> Terms:
            if not terms.keys() & solved.keys():
                return terms
            return {key: shortened(c) for key, c in combine(terms, images).items() if not is_zero(c)}

        def moved_cone(cone: Cone) -> Cone:
            lower = [[*map(moved, row[: i + 1])] for i, row in enumerate(cone)]
            return [[lower[max(i, j)][min(i, j)] for j in range(len(cone))] for i in range(len(cone))]

        free, cones = [key for key in self.free if key not in solved], [*map(moved_cone, self.cones)]
        choices = Choices(free, {key: moved(terms) for key, terms in self.values.items()}, cones)
        return choices.cut([entry for cone in cones for i, row in enumerate(cone) if not row[i] for entry in row])

    def value(self, terms: Terms) -> Number:
        """Once nothing is free."""
        return lowest_terms(combine(terms, self.values).get(CONSTANT, ZERO))

    @cached
    def _live(self) -> list[Cone]:
        kept = ([i for i, row in enumerate(cone) if row[i]] for cone in self.cones)
        return [[[cone[i][j] for j in own] for i in own] for cone, own in zip(self.cones, kept) if own]

    def at(self, point: RangePoint) -> Slice | None:
        """None where the parametrisation has a pole."""
        column = {key: k for k, key in enumerate((CONSTANT, *self.free))}
        stacks = [np.zeros((len(column), len(cone), len(cone))) for cone in self._live]
        try:
            for stack, cone in zip(stacks, self._live):
                for i, row in enumerate(cone):
                    for j, terms in enumerate(row[: i + 1]):
                        places = [column[key] for key in terms]
                        stack[places, i, j] = stack[places, j, i] = DOUBLES.numbers(map(point, terms.values()))
        except Undefined:
            return None
        return Slice(stacks, len(column))

    def empty_at(self, samples: list[RangePoint]) -> RangePoint | None:
        """A sample at which the set is empty. It moves to the front, as it is likely to refuse the next cut too."""
        for k, point in enumerate(samples):
            if (numbers := self.at(point)) and numbers.is_empty():
                samples.insert(0, samples.pop(k))
                return point
        return None


def sections(choices: Choices, groups: Sequence[Sequence[Cut]], points: list[RangePoint]) -> Iterator[Choices]:
    """Different single points of the choices, for the caller to try in turn. It may add to `points` meanwhile."""
    random, seen = Random(0), set()
    for attempt in range(_TRIES):
        # The set may only seem empty at a sample, where it is badly conditioned. So that is worth some tries.
        samples = [point for point in points if not choices.empty_at([point])]
        if (
            attempt >= (1 if not choices.free else _TRIES if len(samples) == len(points) else _TRIES // 2)
            or not samples
        ):
            return
        cuts = [cut for group in groups for cut in (random.sample(group, len(group)) if attempt else group)]
        for single in islice(_singles(choices, cuts, samples), _MOST_LAST_CUTS):
            if (text := tuple(sympy_text(single.value({key: ONE})) for key in choices.free)) not in seen:
                seen.add(text)
                yield single


def _singles(choices: Choices, cuts: Sequence[Cut], samples: list[RangePoint]) -> Iterator[Choices]:
    """Takes each cut that leaves some freedom, and yields what the others leave."""
    for cut in cuts if choices.free else ():
        smaller = choices.cut(cut)
        if smaller and smaller is not choices and not smaller.empty_at(samples):
            if smaller.free:
                choices = smaller
            else:
                yield smaller
    rest: Choices | None = choices
    while rest and rest.free:
        centred = (smaller for cut in _centring(rest) if (smaller := rest.cut(cut)) and smaller is not rest)
        rest = next((c for c in centred if not c.empty_at(samples)), None) or _with_one_fitted(rest, samples)
    yield from filter(None, [rest])


def _centring(choices: Choices) -> Iterator[Cut]:
    """A minor of size 2 is quadratic in each unknown, so it is largest where a linear equation holds."""
    for key, cone in product(choices.free[:3], choices.cones):
        for i, j in combinations(range(len(cone)), 2):
            a, b, c = cone[i][i], cone[i][j], cone[j][j]
            slope = combine({0: c.get(key, ZERO), 1: -2 * b.get(key, ZERO), 2: a.get(key, ZERO)}, [a, b, c])
            if key in slope:
                yield [slope]


def _with_one_fitted(choices: Choices, samples: list[RangePoint]) -> Choices | None:
    """Sets one free unknown to a short function that stays within its interval at each sample."""
    units = Units(
        (c, powers_of(*([] if key == CONSTANT else [("unknown", key)]), (k, i), (k, j)))
        for k, cone in enumerate(choices.cones)
        for i, row in enumerate(cone)
        for j, terms in enumerate(row[: i + 1])
        for key, c in terms.items()
    )
    slices = {point: numbers for point in samples if (numbers := choices.at(point))}
    for k, key in enumerate(choices.free[:3], 1):
        intervals = {point: numbers.interval(k) for point, numbers in slices.items()}
        for shape in units.shapes(powers_of(("unknown", key)), 10):
            if (value := fitted(shape, intervals)) is not None:
                smaller = choices.cut([{key: -ONE, CONSTANT: value}])
                if smaller and not smaller.empty_at(samples):
                    return smaller
    return None
