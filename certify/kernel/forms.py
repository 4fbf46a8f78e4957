"""Linear combinations of vectors, and expressions in their inner products and in scalars."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from flint import fmpq

from . import limits
from .errors import InputError
from .numbers import ONE, ZERO, Number, Symbolic, bounded, inverse, total

# In a statement the keys are indices. Negative scalar keys are a constraint's own auxiliary variables.
Terms: TypeAlias = dict[Any, Number]


def add_into(into: Terms, terms: Mapping[Any, Number], factor: Number = ONE) -> Terms:
    limits.spend(4 + 4 * len(terms))
    for key, value in terms.items():
        value = bounded(into.get(key, ZERO) + (value if factor is ONE else factor * value))
        if isinstance(value, Symbolic) or value:
            into[key] = value
        else:
            into.pop(key, None)
    return into


def combine(weights: Mapping[Any, Number], values: Any) -> Terms:
    """The sum of weight * values[key]."""
    result: Terms = {}
    for key, weight in weights.items():
        add_into(result, values[key], weight)
    return result


@dataclass(frozen=True, eq=False, slots=True)
class Vec:
    terms: Terms

    def __add__(self, other: Vec) -> Vec:
        return Vec(add_into(dict(self.terms), other.terms))

    def __sub__(self, other: Vec) -> Vec:
        return Vec(add_into(dict(self.terms), other.terms, -ONE))

    def __rmul__(self, factor: Number) -> Vec:
        return Vec(add_into({}, self.terms, factor))

    def __matmul__(self, other: Vec) -> Form:
        return Form(((ONE, self, other),))

    def squared(self, weight: Number = ONE) -> Form:
        return Form(((weight, self, self),) if isinstance(weight, Symbolic) or weight else ())


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """The sum of c <u, v> over `products`, plus a combination of scalars, plus a constant."""

    products: tuple[tuple[Number, Vec, Vec], ...] = ()
    scalars: Terms = field(default_factory=dict)
    constant: Number = ZERO

    def __add__(self, other: Form) -> Form:
        scalars = add_into(dict(self.scalars), other.scalars) if other.scalars else self.scalars
        return Form(self.products + other.products, scalars, bounded(self.constant + other.constant))

    def __sub__(self, other: Form) -> Form:
        return self + -other

    def __neg__(self) -> Form:
        return self.__rmul__(-ONE)

    def __rmul__(self, factor: Number) -> Form:
        if not isinstance(factor, Symbolic) and factor == 0:
            return Form()
        products = tuple([(bounded(factor * c), u, v) for c, u, v in self.products])
        return Form(products, self.scalars and add_into({}, self.scalars, factor), bounded(factor * self.constant))

    def __truediv__(self, divisor: Number) -> Form:
        return self.__rmul__(inverse(divisor))

    def renamed(self, vectors: Any, scalars: Any) -> Form:
        def moved(u: Vec) -> Vec:
            return Vec(combine(u.terms, {key: {vectors[key]: ONE} for key in u.terms}))

        products = tuple((c, moved(u), moved(v)) for c, u, v in self.products)
        return Form(products, combine(self.scalars, {key: {scalars[key]: ONE} for key in self.scalars}), self.constant)


Matrix: TypeAlias = list[list[Form]]


@dataclass(frozen=True)
class Hypothesis:
    """matrix is positive semidefinite (so a single entry is >= 0), or its single entry is zero."""

    matrix: Matrix
    equality: bool = False


def symmetric(rows: Sequence[Sequence[Form]]) -> Hypothesis:
    if not rows or any(len(row) != k + 1 for k, row in enumerate(rows)):
        raise InputError("a matrix is given by the rows of its lower triangle")
    return Hypothesis([[rows[max(i, j)][min(i, j)] for j in range(len(rows))] for i in range(len(rows))])


def weighted_sum(terms: Iterable[tuple[Number, Form]]) -> Form:
    forms = [weight * form for weight, form in terms]
    scalars = combine(dict.fromkeys(range(len(forms)), ONE), [form.scalars for form in forms])
    return Form(tuple(p for form in forms for p in form.products), scalars, total(form.constant for form in forms))


def vector(key: Any) -> Vec:
    return Vec({key: ONE})


def scalar(key: Any) -> Form:
    return Form(scalars={key: ONE})


def constant(value: Number) -> Form:
    return Form(constant=value)


class Expanded:
    """A weighted sum of forms, multiplied out: gram[i][j] is symmetric and multiplies <v_i, v_j>."""

    def __init__(self, terms: Iterable[tuple[Number, Form]] = ()) -> None:
        self.gram: dict[Any, Terms] = {}
        self.scalars: Terms = {}
        self.constant: Number = ZERO
        self._entries = 0
        for weight, form in terms:
            self.add(weight, form)

    def add(self, weight: Number, form: Form) -> None:
        for c, u, v in form.products:
            limits.hold(len(u.terms) * len(v.terms))
            half = bounded(weight * c * fmpq(1, 2))
            for left, right, factor in ((u, u, 2 * half),) if u is v else ((u, v, half), (v, u, half)):
                for key, value in left.terms.items():
                    row = self.gram.setdefault(key, {})
                    self._entries += -len(row) + len(add_into(row, right.terms, factor * value))
            limits.hold(self._entries)
        add_into(self.scalars, form.scalars, weight)
        self.constant = bounded(self.constant + weight * form.constant)
