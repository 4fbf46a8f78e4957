"""Rational points of a range, and the values of symbolic numbers there. They guide the search and prove nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import combinations, pairwise
from random import Random
from typing import Any

from flint import arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from ...kernel import limits
from ...kernel.numbers import ONE, ZERO, Number
from ...kernel.precision import working_precision
from ...kernel.reals import Atom, Real, atoms_of
from ...numbers.recognise import NotFound, simplest

BITS = 1024
Choice = Callable[[fmpq | None, fmpq | None], fmpq]  # a number between two ends, where None is infinite


def all_atoms(data: Any) -> list[Atom]:
    """The atoms anywhere in a statement, a number or a collection of those, lowest first."""
    found: dict[str, Atom] = {}
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, Real):
            pending += [atom.args for atom in item.atoms if atom.key not in found]
            found |= {atom.key: atom for atom in item.atoms}
        elif is_dataclass(item):
            pending += [getattr(item, field.name) for field in fields(item)]
        elif isinstance(item, (list, tuple, dict)):
            pending += item.values() if isinstance(item, dict) else item
    return [found[key] for key in sorted(found)]


class Undefined(NotFound):
    """A number has a pole at a point, or is not real there."""


class RangePoint:
    """Evaluates rational functions exactly, and the rest to `BITS` bits. Raises `Undefined` where it cannot."""

    def __init__(self, values: Mapping[str, fmpq]) -> None:
        self.values = dict(values)
        self._atoms: dict[str, fmpq] = {}

    def __call__(self, x: Number) -> fmpq:
        if not isinstance(x, Real):
            return x
        limits.spend(40 + 4 * (len(x.num) + len(x.den)))
        at = [self.of_atom(atom) for atom in x.atoms]
        if not (below := x.den(*at)):
            raise Undefined("a guess has a pole in the range")
        return x.num(*at) / below

    def of_atom(self, atom: Atom) -> fmpq:
        if atom.key not in self._atoms:
            if atom.enclosure is None:
                return self.values[str(atom.parameter)]
            with working_precision(BITS):
                value = atom.enclosure(*(arb(self(arg)) for arg in atom.args))
            if not value.is_finite():
                raise Undefined("a guess is not real in the range")
            self._atoms[atom.key] = value.mid().fmpq()
        return self._atoms[atom.key]


class Region:
    """Where each gap is positive, or nonnegative. Its points come from a cylindrical decomposition into cells."""

    def __init__(self, names: Sequence[str], gaps: Sequence[tuple[Number, bool]]) -> None:
        self.names, self.gaps = names, gaps
        self.random = Random(0)
        self._ring = fmpq_mpoly_ctx.get(("p", len(names) + 1), "lex")  # the last variable is for eliminating roots
        self._borders = polys = _irreducible(poly for gap, _ in gaps for poly in self._boundary(gap))
        self._levels: list[list[fmpq_mpoly]] = []
        for k in reversed(range(len(names))):
            own = [poly for poly in polys if poly.degrees()[k] > 0]
            self._levels.insert(0, own)
            crossings = [p.resultant(q, k) for p, q in combinations(own, 2)]
            folds = [p.resultant(p.derivative(k), k) for p in own]
            ends = [p.derivative(k) for p in own if p.degrees()[k] == 1]
            polys = _irreducible([*(p for p in polys if p.degrees()[k] <= 0), *crossings, *folds, *ends])
            limits.at_most(sum(map(len, polys)), 5000, "the complexity of the range's conditions")

    def _boundary(self, x: Number) -> Iterator[fmpq_mpoly]:
        """Polynomials in the parameters that vanish wherever x changes its sign, as far as roots allow."""
        if not (isinstance(x, Real) and x.scope):
            return
        top, spare = x.atoms[0], len(self.names)
        for poly in (self._converted(x.atoms, x.num), self._converted(x.atoms, x.den)):
            if top.kind == "root":
                yield from self._boundary(top.args[0])
                poly = poly.resultant(self._converted(top.ring, top.relation), spare)
            yield poly.subs({spare: 1})

    def _converted(self, atoms: Sequence[Atom], poly: fmpq_mpoly) -> fmpq_mpoly:
        def image(atom: Atom) -> fmpq_mpoly:
            if not atom.scope:
                value = RangePoint({}).of_atom(atom)
                return self._ring.constant(simplest(value - abs(value) / 2**80, value + abs(value) / 2**80))
            name = atom.parameter
            return self._ring.gen(self.names.index(name) if name else len(self.names))

        return poly.compose(*map(image, atoms), ctx=self._ring)

    def holds(self, point: RangePoint) -> bool:
        with suppress(Undefined):
            return all(point(gap) > 0 if strict else point(gap) >= 0 for gap, strict in self.gaps)
        return False

    def find(self, choose: Choice, thin: bool = False) -> RangePoint | None:
        """A point in one of the cells, which are tried in random order. With `thin`, their borders are tried too."""

        def extend(values: list[fmpq]) -> RangePoint | None:
            limits.spend(1000)
            if (k := len(values)) == len(self.names):
                point = RangePoint(dict(zip(self.names, values)))
                return point if self.holds(point) else None
            roots = _roots(self._levels[k], k, dict(enumerate(values)))
            choices = [choose(low, high) for low, high in pairwise([None, *roots, None])]
            self.random.shuffle(choices)
            return next(filter(None, (extend([*values, x]) for x in choices + roots * thin)), None)

        return extend([])

    def spread(self, count: int) -> list[RangePoint]:
        """Points with short coordinates, many of them near the boundary."""

        def choose(low: fmpq | None, high: fmpq | None) -> fmpq:
            share = fmpq(self.random.choice([2, 30, 970, 998, *self.random.sample(range(100, 900), 3)]), 1000)
            width = min(share, 1 - share) / 8
            if low is None or high is None:
                share = (share + fmpq(1, 50)) / fmpq(52, 50)
            return simplest(*sorted(_between(low, high, share + side * width) for side in (-1, 1)))

        return [point for _ in range(count) if (point := self.find(choose))]

    def plain(self) -> list[RangePoint]:
        """A few points that are easy to read."""

        def choose(low: fmpq | None, high: fmpq | None, tenths: int) -> fmpq:
            if low is None or high is None:
                return simple(low, high)
            return simplest(*(_between(low, high, fmpq(k, 10) + fmpq(1, 100)) for k in (tenths - 1, tenths)))

        found = (self.find(partial(choose, tenths=tenths)) for tenths in (5, 9, 2))
        return list({str(point.values): point for point in found if point}.values())

    def generic(self, near: RangePoint | None = None) -> RangePoint | None:
        """A point whose coordinates are so long that they satisfy no short equation."""

        def noise() -> fmpq:
            return fmpq(self.random.getrandbits(BITS // 2), 2 ** (BITS // 2))

        if near is None:
            return self.find(lambda low, high: _between(low, high, fmpq(2, 5) + noise() / 5))
        moved = (RangePoint({name: x * (1 + noise() / 10**k) for name, x in near.values.items()}) for k in range(3, 30))
        return next(filter(self.holds, moved), None)

    def across(self, x: Number, points: Iterable[RangePoint]) -> Iterator[RangePoint]:
        """On each line through these points along an axis, a point in each stretch on which x keeps its sign."""
        polys = [*self._borders, *self._boundary(x)]
        for point in points:
            for k, name in enumerate(self.names):
                fixed = {j: point.values[other] for j, other in enumerate(self.names) if j != k}
                ends = pairwise([None, *_roots(polys, k, fixed), None])
                yield from filter(self.holds, (RangePoint(point.values | {name: simple(*cell)}) for cell in ends))


def simple(low: fmpq | None, high: fmpq | None) -> fmpq:
    return simplest(*sorted(_between(low, high, fmpq(k, 5)) for k in (2, 3)))


def _between(low: fmpq | None, high: fmpq | None, share: fmpq) -> fmpq:
    if low is not None and high is not None:
        return low + share * (high - low)
    distance = share / (1 - share)
    if low is not None:
        return low + distance * (abs(low) or ONE)
    return high - distance * (abs(high) or ONE) if high is not None else distance - 1 / distance


def _irreducible(polys: Iterable[fmpq_mpoly]) -> list[fmpq_mpoly]:
    return list({str(factor): factor for poly in polys for factor, _ in poly.factor()[1]}.values())


def _roots(polys: Sequence[fmpq_mpoly], k: int, fixed: Mapping[int, fmpq]) -> list[fmpq]:
    """The real roots in variable k, in ascending order. The rational ones are exact."""
    found = set()
    for poly in polys:
        terms = {powers[k]: c for powers, c in poly.subs(fixed).terms()}
        line = fmpq_poly([terms.get(j, ZERO) for j in range(max(terms, default=0) + 1)])
        limits.spend(200 * len(line) ** 2)
        for factor, _ in line.factor()[1]:
            if factor.degree() == 1:
                found.add(-factor[0] / factor[1])
            else:
                with working_precision(128):
                    found |= {z.real.mid().fmpq() for z, _ in factor.numer().complex_roots() if z.imag.is_zero()}
    return sorted(found)


def uses(x: Number, atom: Atom) -> bool:
    return any(own.key == atom.key for own in atoms_of(x))
