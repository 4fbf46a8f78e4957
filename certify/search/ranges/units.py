"""Dimensional analysis: which rescalings of the parameters leave a problem as it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from math import prod
from typing import Any

from flint import fmpq

from ...kernel.forms import Terms, add_into, combine
from ...kernel.numbers import ONE, Number, is_zero
from ...kernel.reals import Atom, Real
from ...numbers.convert import sympy_text
from ...numbers.linear import Equations
from ...numbers.recognise import NotFound
from .points import all_atoms

_DEGREES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24)


@dataclass(frozen=True)
class Shape:
    """The functions unit * P / Q, where P and Q are combinations of the monomials."""

    unit: Number
    monomials: list[Number]

    def function(self, above: Sequence[Any], below: Sequence[Any]) -> Number:
        P, Q = (sum(c * m for c, m in zip(side, self.monomials)) for side in (above, below))
        if is_zero(Q):
            raise NotFound("a fitted function has no denominator")
        return self.unit * P / Q


class Units:
    """Each term (c, powers) says that c, times the quantities that `powers` names, is a pure number."""

    def __init__(self, terms: Iterable[tuple[Number, Terms]]) -> None:
        terms = list(terms)
        self.atoms = all_atoms([c for c, _ in terms])
        rows = [row for c, powers in terms for row in _balance(c, powers)]
        for atom in self.atoms:
            if atom.kind == "root":
                rows += _balance(atom.args[0], {atom.key: -fmpq(atom.degree)})
            elif not atom.parameter:
                rows += [{atom.key: ONE}, *(row for arg in atom.args for row in _balance(arg, {}))]
        rows = list({frozenset(row.items()): row for row in rows}.values())
        keys = [atom.key for atom in self.atoms]
        others = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in keys]
        parameters = [atom.key for atom in self.atoms if atom.parameter]
        others += [key for key in keys if key not in parameters]
        # Each parameter in turn comes last, which makes it a scale if it can be one.
        orders = [[*others, *parameters[k:], *parameters[:k]] for k in range(len(parameters))]
        self._choices = [Equations(rows, order).solved() for order in orders]

    def _unit(self, powers: Terms, solved: Mapping[Any, Terms]) -> Number | None:
        total = combine(powers, {key: solved.get(key, {key: ONE}) for key in powers})
        exponents = [(atom.value(), fmpq(total[atom.key])) for atom in self.atoms if atom.key in total]
        return prod((x ** int(k.p) for x, k in exponents), start=ONE) if all(k.q == 1 for _, k in exponents) else None

    def shapes(self, powers: Terms, most: int) -> list[Shape]:
        """Those that a quantity of this dimension may have, with at most so many monomials, smallest first."""
        found: dict[Any, Shape] = {}
        for unit, pure in self._systems(powers):
            variables = [x for atom, x in pure if not atom.degree]
            radicals: list[Number] = [ONE]
            for atom, x in pure:
                radicals = [r * x**k for k in range(atom.degree or 1) for r in radicals][: most + 1]
            for chosen in (c for size in range(len(variables) + 1) for c in combinations(variables, size)):
                for degree in _DEGREES[1:] if chosen else _DEGREES[:1]:
                    choices = list(combinations_with_replacement([ONE, *chosen], degree))
                    if len(choices) > most:
                        break
                    for extra in ([ONE], radicals) if len(radicals) * len(choices) <= most else ([ONE],):
                        key = (sympy_text(unit), frozenset(map(sympy_text, (*chosen, *extra))), degree)
                        if key not in found:
                            found[key] = Shape(unit, [prod(c, start=r) for c in choices for r in extra])
        return sorted(found.values(), key=lambda shape: len(shape.monomials))

    def _systems(self, powers: Terms) -> Iterator[tuple[Number, list[tuple[Atom, Number]]]]:
        """For each choice of scales, the quantity's unit and the other atoms as pure numbers."""
        found = False
        for solved in self._choices:
            unit = self._unit(powers, solved)
            units = [(atom, self._unit({atom.key: ONE}, solved)) for atom in self.atoms if atom.key in solved]
            if unit is not None and all(own is not None for _, own in units):
                found = True
                yield unit, [(atom, atom.value() / own) for atom, own in units]
        if not found:
            yield ONE, [(atom, atom.value()) for atom in self.atoms]


def _balance(c: Number, powers: Terms) -> list[Terms]:
    """Equations on the dimensions: c is homogeneous, and cancels the powers."""
    if not isinstance(c, Real):
        return [powers]
    above, below = (
        [{atom.key: fmpq(k) for atom, k in zip(c.atoms, monomial) if k} for monomial in poly.monoms()]
        for poly in (c.num, c.den)
    )
    rows = [add_into(dict(other), side[0], -ONE) for side in (above, below) for other in side[1:]]
    return [*rows, add_into(add_into(dict(powers), above[0]), below[0], -ONE)]


def powers_of(*keys: Any, per: Sequence[Any] = ()) -> Terms:
    total: Terms = {}
    for key, power in (*((key, ONE) for key in keys), *((key, -ONE) for key in per)):
        add_into(total, {key: power})
    return total
