"""A theorem's exact evidence in SymPy, by the names of its points (docs/api.md).

Each vector is a Symbol, and the product of two stands for their inner product. That loses nothing: an identity between
quadratic forms holds in every dimension if it holds in one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from ..kernel import limits
from ..kernel.certificate import Content, Obligation, Upper
from ..kernel.errors import TooLarge
from ..kernel.forms import Form, Terms
from ..kernel.numbers import Number, is_parametric, is_zero
from ..kernel.precision import cached
from ..kernel.proof import Multiplier, remainder
from ..kernel.witness import Witness
from .in_sympy import in_sympy
from .instance import Coordinates, growing_name
from .squares import explicit

_MOST_WORK = 100_000_000  # for the squares: about fifteen seconds
Key = tuple[str, ...]


class _Translation:
    def __init__(self, content: Content, symbols: Sequence[Any]) -> None:
        self.content, self.symbols, taken = content, symbols, set(content.parameters())

        def symbol(name: str) -> Any:
            while name in taken:
                name += "'"
            taken.add(name)
            return sympy.Symbol(name)

        self.vectors = [*map(symbol, content.statement.vectors)]
        self.scalars = [*map(symbol, content.statement.scalars)]

    def number(self, x: Number) -> Any:
        return in_sympy(x, self.content.range, self.symbols)

    def combination(self, terms: Terms) -> Any:
        return sympy.Add(*(self.number(c) * self.vectors[k] for k, c in terms.items()))

    def form(self, form: Form) -> Any:
        """The unknowns of a matrix inequality cancel in its trace with the multiplier."""
        products = (self.number(c) * self.combination(u.terms) * self.combination(v.terms) for c, u, v in form.products)
        values = (
            self.number(c) * (self.scalars[k] if k >= 0 else sympy.Symbol(f"unknown {-k}"))
            for k, c in form.scalars.items()
        )
        return sympy.Add(self.number(form.constant), *values, *products)

    def key(self, multiplier: Multiplier) -> Key:
        """The rule, and the point of each sample. The second sample at a point x is x#2."""
        statement, names = self.content.statement, []
        for samples, at in zip(statement.families[multiplier.rule].over, multiplier.at):
            point = samples[at].vectors[0]
            count = sum(sample.vectors[0] == point for k, sample in samples.items() if k <= at)
            names.append(statement.vectors[point] + (f"#{count}" if count > 1 else ""))
        return str(multiplier.rule), *names


def _matrix(rows: Sequence[Sequence[Any]]) -> Any:
    return sympy.ImmutableMatrix(rows) if rows[1:] else rows[0][0]


class Identity:
    """left = the sum of multipliers[key] * inequalities[key] + the sum of weight * u**2 over squares + constant.

    It holds once `definitions` are put in. Where a multiplier is a matrix, its term is the trace of the product.
    """

    def __init__(self, names: _Translation, part: Obligation, upper: Upper | None = None) -> None:
        self._names, self._part, self._upper = names, part, upper

    @cached
    def bound(self) -> Any:
        upper = self._upper
        return None if upper is None or upper.bound is None else self._names.number(upper.bound)

    @cached
    def left(self) -> Any:
        return self._names.form(-self._part.goal)

    @cached
    def multipliers(self) -> dict[Key, Any]:
        found: dict[Key, Any] = {}
        for multiplier in self._used:
            key, weight = (
                self._names.key(multiplier),
                _matrix([[*map(self._names.number, r)] for r in multiplier.weight]),
            )
            found[key] = found[key] + weight if key in found else weight
        return found

    @cached
    def inequalities(self) -> dict[Key, Any]:
        families, names = self._part.statement.families, self._names
        return {
            names.key(m): _matrix([[*map(names.form, row)] for row in families[m.rule].matrix(m.at)])
            for m in self._used
        }

    @cached
    def _used(self) -> list[Multiplier]:
        return [m for m in self._part.proof.multipliers if not all(is_zero(x) for row in m.weight for x in row)]

    @cached
    def squares(self) -> list[tuple[Any, Any]]:
        try:
            with limits.budget(_MOST_WORK):
                found = explicit(*self._part).squares
        except TooLarge:
            raise TooLarge(
                "the exact squares of this proof are too long to work out: their sum is `left` less the other terms"
            ) from None
        return [(self._names.number(weight), self._names.combination(u.terms)) for weight, u in found]

    @cached
    def constant(self) -> Any:
        return self._names.number(remainder(*self._part).constant)

    @cached
    def definitions(self) -> dict[Any, Any]:
        """Each vector that is not free, in the free ones."""
        statement, names = self._part.statement, self._names
        basis = statement.basis()
        return {names.vectors[k]: names.combination(basis[k]) for k in statement.definitions}

    def __repr__(self) -> str:
        sources = Counter(str(multiplier.rule) for multiplier in self._used)
        return (
            f"<Identity with {', '.join(f'{count} of {rule!r}' for rule, count in sources.items()) or 'only squares'}>"
        )


def identities(content: Content, symbols: Sequence[Any]) -> dict[str, Identity]:
    """By the part of the certificate: upper, floor and short_proof."""
    names, parts = _Translation(content, symbols), list(content.obligations())[len(content.lemmas) :]
    present = [key for key in ("upper", "floor", "short_proof") if getattr(content, key)]
    uppers = {"upper": content.upper, "short_proof": content.short_proof}
    return {key: Identity(names, part, uppers.get(key)) for key, part in zip(present, parts)}


@dataclass(frozen=True)
class Example:
    """Vectors as columns, on orthonormal axes, and values. Every metric is at least `bound`.

    `members` has (M, b, c) for each function that is known to be <x, M x>/2 + <b, x> + c, and for each operator that is
    x -> M x + b, with None for c.
    """

    bound: Any
    vectors: dict[str, Any]
    values: dict[str, Any]
    members: dict[str, tuple[Any, Any, Any]]

    def __getitem__(self, name: str) -> Any:
        return self.vectors[name] if name in self.vectors else self.values[name]


def example(content: Content, witness: Witness, is_real: bool, symbols: Sequence[Any]) -> Example:
    statement, found = content.statement, Coordinates(content.statement, witness, is_real)

    def number(x: Number) -> Any:
        value = in_sympy(x, content.range, symbols)
        if witness.growing and is_parametric(x):
            return value.subs(sympy.Symbol("t"), sympy.Symbol(growing_name(content), positive=True))
        return value

    lengths = sympy.diag(*(sympy.sqrt(number(weight)) for weight in found.weights))

    def column(entries: Sequence[Number]) -> Any:
        return sympy.ImmutableMatrix(lengths * sympy.Matrix([*map(number, entries)]))

    members = {}
    for k, member in found.members.items():
        matrix = lengths * sympy.Matrix([[*map(number, row)] for row in member.matrix]) * lengths.inv()
        constant = None if member.constant is None else number(member.constant)
        members[statement.functions[k].name] = sympy.ImmutableMatrix(matrix), column(member.offset), constant
    vectors = {statement.vectors[k]: column(found.vectors[k]) for k in sorted(found.vectors)}
    values = {statement.scalars[k]: number(witness.scalars[k]) for k in found.scalars}
    return Example(number(witness.bound), vectors, values, members)
