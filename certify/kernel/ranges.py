"""Parameters, and signs that hold wherever the parameters may be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from . import limits
from .errors import InputError, require
from .numbers import ZERO, Number, is_nonnegative, is_parametric, is_positive, is_zero, sign, total
from .parser import bind, parse
from .reals import Atom, Real, Scope, coefficients, polynomial
from .schema import flag, listed, optional, record, text, typed


@dataclass(frozen=True)
class Condition:
    """left < right, or left <= right."""

    left: str
    strict: bool
    right: str


@dataclass(frozen=True)
class Range:
    """The parameters' range, as text, since its own evidence is needed to read it.

    Each (name, factor, root) of `roots` means name = factor * root^2 with root > 0. `facts` holds the conditions and,
    between them, sums of nonnegative terms. With `only_at_point`, the certificate speaks of `point` alone.
    """

    point: dict[str, str]
    roots: Sequence[tuple[str, str, str]]
    facts: Sequence[Condition | Sequence[str]]
    only_at_point: bool = False

    def names(self) -> list[str]:
        return [*self.point, *(name for name, _, _ in self.roots)]

    def conditions(self) -> list[tuple[str, bool, str]]:
        return [(fact.left, fact.strict, fact.right) for fact in self.facts if isinstance(fact, Condition)]


def read_range(value: Any) -> Range:
    def condition(given: Sequence[str]) -> Condition:
        left, relation, right = given
        if relation not in ("<", "<="):
            raise InputError('a condition\'s relation is "<" or "<="')
        return Condition(left, relation == "<", right)

    def fact(entry: Any) -> Condition | Sequence[str]:
        if "sum" in typed(entry, dict):
            return record(lambda sum: tuple(sum), sum=listed(text))(entry)
        return record(condition, given=listed(text, 3))(entry)

    return record(
        Range,
        point=lambda point: {name: text(number) for name, number in sorted(typed(point, dict).items())},
        roots=listed(listed(text, 3)),
        facts=listed(fact),
        only_at_point=optional(flag),
    )(value)


def parameter(name: str, scope: Scope) -> Real:
    return Atom(f"parameter {name}", [], None, scope=scope).value()


def enter(span: Range, facts: "Facts") -> dict[str, Number]:
    """The values of the range's names, once the range is shown to hold a point and `facts` has learnt its evidence."""
    at_point = _names(span, {name: parse(number) for name, number in span.point.items()}, Facts())
    return (
        at_point if span.only_at_point else _names(span, {name: parameter(name, facts) for name in span.point}, facts)
    )


def _names(span: Range, values: dict[str, Number], facts: "Facts") -> dict[str, Number]:
    names: dict[str, Number] = {}
    for name, value in values.items():
        bind(names, name, value)
    for name, factor, root in span.roots:
        require(root in values, "a root is not among the parameters")
        facts.learn(values[root], strict=True)
        bind(names, name, parse(factor, names) * values[root] ** 2)
    for fact in span.facts:
        if isinstance(fact, Condition):
            facts.learn(parse(fact.right, names) - parse(fact.left, names), fact.strict)
        else:
            facts.add([parse(term, names) for term in fact])
    return names


def factors(x: Real) -> Iterator[tuple[Number, int]]:
    """Constants and irreducible polynomials whose product has the sign of x."""
    for poly in (x.num, x.den):
        limits.spend(len(poly) * (1 + poly.total_degree()) ** 3)
        content, irreducibles = poly.factor()
        yield content, 1
        for factor, multiplicity in irreducibles:
            yield polynomial(x.atoms, factor), multiplicity


class Facts:
    """The signs of irreducible polynomials on a range. A product's sign follows from its factors'."""

    def __init__(self) -> None:
        self._signs: dict[str, tuple[int, bool]] = {}
        self._unused: list[tuple[Real, bool]] = []
        # Groups of terms that never vanish together, such as x and 1 - x. A term is the set of its doubtful factors.
        self._apart: list[list[set[str]]] = [[set()]]

    def add(self, terms: Sequence[Number]) -> None:
        """Learn that a sum of nonnegative terms is nonnegative, or positive if they cannot vanish together."""
        require(all(map(is_nonnegative, terms)), "a term of the range's evidence is not known to be nonnegative")
        whole, group = total(terms), [self._may_vanish(term) for term in terms if not is_zero(term)]
        if is_positive(whole):
            self._apart.append(group)
        limits.spend(len(group) * sum(map(len, self._apart)))
        self.learn(whole, any(all(any(own <= other for own in group) for other in apart) for apart in self._apart))

    def _may_vanish(self, x: Number) -> set[str]:
        parts = [factor for factor, _ in factors(x)] if isinstance(x, Real) else [x]
        return {_key(factor) for factor in parts if not (self.known(factor) or (0, False))[1]}

    def learn(self, x: Number, strict: bool) -> None:
        """Record that x >= 0, or x > 0."""
        if not (isinstance(x, Real) and x.scope):
            require(is_positive(x) if strict else is_nonnegative(x), "the range does not hold its own point")
            return
        self._unused.append((x, strict))
        count = None
        while count != len(self._unused):
            count = len(self._unused)
            self._unused = [fact for fact in self._unused if not self._use(*fact)]

    def _use(self, x: Real, strict: bool) -> bool:
        """Settle the sign of one factor, if all the others are known never to vanish."""
        others, open_factors = 1, []
        for factor, multiplicity in factors(x):
            found = self.known(factor)
            if found and (found[1] or strict):
                others *= found[0] ** multiplicity
                self._signs[_key(factor)] = (found[0], True)
            elif multiplicity % 2 or not strict:
                open_factors.append((factor, multiplicity))
        if len(open_factors) == 1 and open_factors[0][1] % 2:
            self._signs[_key(open_factors[0][0])] = (others, strict)
            return True
        return not open_factors

    def known(self, factor: Number) -> tuple[int, bool] | None:
        if not (isinstance(factor, Real) and factor.scope):
            found = sign(factor)
            return (found, True) if found else None
        limits.at_most(len(factor.atoms), limits.NESTING, "the number of parameters and roots in a number")
        top, learnt = factor.atoms[0], self._signs.get(_key(factor))
        if top.kind in ("root", "exp") and is_zero(factor - top.value()):
            return 1, top.kind == "exp" or is_positive(top.args[0])
        if learnt or top.degree != 2 or len(parts := coefficients(factor.atoms, factor.num)) != 2:
            return learnt
        # a + b sqrt(r) has the sign that a and b share, or else that of the larger term.
        (a, b), r = parts, top.args[0]
        of_a, of_b = self.sign(a), self.sign(b)
        if of_a and of_b and of_a[0] == of_b[0]:
            return of_a[0], of_a[1] or (of_b[1] and is_positive(r))
        excess = self.sign(a * a - b * b * r)
        larger = excess and (of_a if excess[0] > 0 else of_b)
        return (larger[0], excess[1]) if larger and excess else None

    def sign(self, x: Number) -> tuple[int, bool] | None:
        if not isinstance(x, Real):
            return self.known(x)
        result, strict = 1, True
        for factor, multiplicity in factors(x):
            found = self.known(factor) or (None if multiplicity % 2 else (1, False))
            if found is None:
                return None
            result, strict = result * found[0] ** multiplicity, strict and found[1]
        return result, strict


def _key(factor: Number) -> str:
    return repr((str(factor.num), [atom.key for atom in factor.atoms])) if isinstance(factor, Real) else str(factor)


class Eventually:
    """The scope of one parameter t that is as large as need be: a rational function has its leading terms' sign."""

    def __init__(self) -> None:
        self.t = parameter("t", self)

    def sign(self, x: Real) -> tuple[int, bool] | None:
        if x.atoms[0].key != self.t.atoms[0].key:
            return None
        result = 1
        for poly in (x.num, x.den):
            leading = next((c for c in reversed(coefficients(x.atoms, poly)) if not is_zero(c)), ZERO)
            result *= 0 if is_parametric(leading) else sign(leading) or 0
        return (result, True) if result else None
