"""Proofs of signs on a range: each polynomial that the kernel does not know is written as a sum of known terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from math import comb
from typing import Any

from ...kernel import limits
from ...kernel.numbers import ONE, Number, is_nonnegative, is_parametric, is_zero, sign
from ...kernel.ranges import Condition, Facts, factors
from ...kernel.reals import Atom, Real, polynomial
from ...numbers.convert import sympy_text
from ...numbers.text import factored_text
from ...proof.squares import Signs
from .points import RangePoint, uses

_ELEVATIONS = (0, 1, 2, 4, 8, 16, 32, 64)
_MOST_TRIES, _MOST_BORDERS = 300, 24
Expansion = list[tuple[Number, Number]]  # coefficients whose signs are open, each with a term that is nonnegative


class Evidence(Facts, Signs):
    """Facts that search for what they are asked. `entries` lets the kernel's own facts follow.

    `doubts` holds the polynomials that were asked about and may vanish, by their text, with the latest last.
    """

    def __init__(self, samples: list[RangePoint]) -> None:
        super().__init__()
        self.samples = samples
        self.entries: list[Condition | Sequence[str]] = []
        self.doubts: dict[str, Real] = {}
        self._given: dict[str, Real] = {}  # the factors of the conditions
        self._borders: dict[str, Real] = {}  # those, and what elimination makes of them
        self._tried: set[tuple[str, frozenset[str]]] = set()
        self._eliminated: frozenset[str] = frozenset()
        self._tries = 0
        self._is_searching = True
        self._point: RangePoint | None = None

    @contextmanager
    def _with(self, **state: Any) -> Iterator[None]:
        before = {key: getattr(self, key) for key in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)

    def guessing(self, point: RangePoint | None) -> Any:
        """A context in which signs are those at a point, so that linear algebra can divide freely. None ends that."""
        return self._with(_point=point)

    def sign(self, x: Number) -> tuple[int, bool] | None:
        if self._point:
            return (1 if self._point(x) > 0 else -1), True
        found = super().sign(x)
        if not found and isinstance(x, Real) and not self._eliminated:
            self.doubts = {sympy_text(x): x} | self.doubts  # it may be wrong only between the zeros of two factors
        return found

    def known(self, factor: Number) -> tuple[int, bool] | None:
        found = super().known(factor)
        if (found and found[1]) or not (self._is_searching and isinstance(factor, Real) and factor.scope):
            return found
        if (attempt := (sympy_text(factor), self._eliminated)) not in self._tried:
            self._tried.add(attempt)
            self._tries = self._tries if self._eliminated else 0
            if factor.atoms[0].parameter:
                self._search(factor)
            found = super().known(factor)
        if not self._eliminated and not (found and found[1]):
            self.doubts.pop(attempt[0], None)
            self.doubts[attempt[0]] = factor
        return found

    def learn(self, x: Number, strict: bool) -> None:
        with self._with(_is_searching=False):
            super().learn(x, strict)

    def assume(self, gap: Number, condition: Condition | None) -> None:
        """Takes in a condition, or a root's sign, and what follows from it by eliminating parameters."""
        self.entries += [condition] if condition else []
        self.learn(gap, condition is None or condition.strict)
        self._given |= _factors_of(gap)
        self._eliminate(self._given)
        self._tried.clear()
        self.doubts.clear()

    def _eliminate(self, borders: dict[str, Real]) -> None:
        """Fourier and Motzkin's elimination, in every order: a lower bound on a parameter is below an upper one."""
        self._borders |= borders
        self._tried.clear()
        for border in borders.values():
            self.known(border)  # a product's sign says nothing until all of its factors but one are known
        for atom in {a.key: a for border in borders.values() for a in border.atoms if a.parameter}.values():
            x, new = atom.value(), dict[str, Real]()
            for low, high in product(*self._bounds(atom, borders)):
                parts = _factors_of(high - low)
                if not all((super(Evidence, self).known(part) or (0, False))[1] for part in parts.values()):
                    self._record([x - low, high - x])
                new |= {key: part for key, part in parts.items() if key not in self._borders}
            if new and len(self._borders) < _MOST_BORDERS:
                self._eliminate(new | {key: border for key, border in borders.items() if not uses(border, atom)})

    def _record(self, terms: Sequence[Number]) -> None:
        texts = [factored_text(x, lambda f: self.samples[0](f) < 0).replace("**", "^") for x in terms if not is_zero(x)]
        with self._with(_is_searching=False):
            if texts not in self.entries[-1:] and all(map(is_nonnegative, terms)):
                self.add(terms)
                self.entries.append(texts)

    def _bounds(self, atom: Atom, borders: dict[str, Real]) -> tuple[list[Number], list[Number]]:
        """The known lower and upper bounds on a parameter, in those that are not eliminated."""
        lows: list[Number] = []
        highs: list[Number] = []
        for border in list(borders.values()):
            usable = border.atoms[0].parameter and not {a.key for a in border.atoms} & (self._eliminated - {atom.key})
            parts = _coefficients(border, atom) if usable else []
            if len(parts) == 2 and (found := super().known(border)) and (slope := sign(parts[1])):
                (lows if slope == found[0] else highs).append(-parts[0] / parts[1])
        return lows, highs

    def _search(self, factor: Real) -> None:
        signs = {int(value > 0) - int(value < 0) for point in self.samples if (value := point(factor))}
        if len(signs) != 1:
            return
        target = factor * signs.pop()
        variables = [atom for atom in factor.atoms if atom.parameter and atom.key not in self._eliminated]
        for elevation, atom in product(_ELEVATIONS, variables):
            with self._with(_eliminated=self._eliminated | {atom.key}):
                for expansion in self._expansions(target, atom, elevation):
                    self._tries += 1
                    if self._tries > _MOST_TRIES:
                        return
                    plausible = all(point(c) >= 0 for point in self.samples for c, _ in expansion)
                    if plausible and all(is_nonnegative(c) for c, _ in expansion):
                        self._record([c * term for c, term in expansion])
                        found = super().known(factor)
                        if found and (found[1] or elevation):
                            return
            if super().known(factor) and atom is variables[-1]:
                return

    def _expansions(self, target: Number, atom: Atom, elevation: int) -> Iterator[Expansion]:
        x, parts = atom.value(), _coefficients(target, atom)
        degree, (lows, highs) = len(parts) - 1, self._bounds(atom, self._borders)
        limits.spend(100 * (degree + elevation) ** 2)
        if not elevation:
            for end, side in (*((low, 1) for low in lows), *((high, -1) for high in highs)):
                yield [(c * side**k, (side * (x - end)) ** k) for k, c in enumerate(_shifted(parts, end))]
            if all(map(is_zero, parts[1::2])):
                yield [(c, x**k) for k, c in enumerate(parts) if not k % 2]
            if degree == 2 and sign(parts[2]) == 1:
                centre = -parts[1] / (2 * parts[2])
                yield [(parts[2], (x - centre) ** 2), (parts[0] - parts[2] * centre**2, ONE)]
            yield from self._divisions(parts, atom)
        size = degree + elevation
        for low, high in product(lows, highs):
            if sign(width := high - low) == 1 and (degree > 1 or not elevation):
                # Bernstein's basis on the interval. Where it is closed, the kernel must see that its ends differ.
                if not (sign(x - low) or sign(high - x) or elevation):
                    self._record([x - low, high - x])
                taylor = [c * width**k for k, c in enumerate(_shifted(parts, low))]
                weights = (
                    sum(c * comb(size - k, j - k) for k, c in enumerate(taylor[: j + 1])) for j in range(size + 1)
                )
                share = (x - low) / width
                yield [(c, share**j * (1 - share) ** (size - j)) for j, c in enumerate(weights)]
        if elevation and degree > 1 and not (lows and highs):
            for end, side in (*((low, 1) for low in lows), *((high, -1) for high in highs)):
                # Polya's multiplier on a half-line.
                taylor, u = [c * side**k for k, c in enumerate(_shifted(parts, end))], side * (x - end)
                with self._with(_eliminated=self._eliminated - {atom.key}):
                    if sign(1 + u) != 1:
                        continue
                weights = (
                    sum(c * comb(elevation, j - k) for k, c in enumerate(taylor[: j + 1])) for j in range(size + 1)
                )
                yield [(c, u**j / (1 + u) ** elevation) for j, c in enumerate(weights)]

    def _divisions(self, parts: list[Number], atom: Atom) -> Iterator[Expansion]:
        """A multiple of a condition that is not linear in the parameter, and a rest without the parameter."""
        for border in list(self._borders.values()):
            own, found = _coefficients(border, atom), super().known(border)
            if found and len(own) == len(parts) > 2 and sign(own[-1]):
                ratio = parts[-1] / own[-1]
                if all(is_zero(c - ratio * other) for c, other in zip(parts[1:], own[1:])):
                    yield [(ratio * found[0], border * found[0]), (parts[0] - ratio * own[0], ONE)]

    def is_defined(self, x: Number) -> bool:
        """Whether x has no pole on the range."""
        with self.guessing(None):
            return not (isinstance(x, Real) and is_parametric(x)) or sign(polynomial(x.atoms, x.den)) is not None

    def is_weight(self, x: Number) -> bool:
        with self.guessing(None):
            return self.is_defined(x) and is_nonnegative(x)


def _factors_of(x: Number) -> dict[str, Real]:
    parts = [factor for factor, _ in factors(x)] if isinstance(x, Real) else []
    return {sympy_text(part): part for part in parts if isinstance(part, Real) and part.scope}


def _coefficients(x: Number, atom: Atom) -> list[Number]:
    """Those of a polynomial in one of its parameters, constant first."""
    if not (isinstance(x, Real) and uses(x, atom)):
        return [x]
    k, poly, parts = [own.key for own in x.atoms].index(atom.key), x.num, []
    while not poly.is_zero():
        poly, rest = divmod(poly, poly.context().gen(k))
        parts.append(polynomial(x.atoms, rest))
    return parts


def _shifted(parts: Sequence[Number], centre: Number) -> list[Number]:
    """Taylor's coefficients at the centre."""
    found = list(parts)
    for done in range(len(found)):
        for k in reversed(range(done, len(found) - 1)):
            found[k] = found[k] + centre * found[k + 1]
    return found
