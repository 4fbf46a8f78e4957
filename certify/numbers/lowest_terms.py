"""Cancels common factors that have a constant such as sqrt(2) in them, which the kernel's numbers keep."""

from __future__ import annotations

from ..kernel.numbers import ZERO, Number, is_zero
from ..kernel.reals import Real, atoms_of, coefficients, polynomial


def shortened(x: Number) -> Number:
    """x with a rational denominator, if that is shorter. It may then be 0/0 where its conjugate has a pole."""
    other = x
    for atom in atoms_of(x):
        if atom.degree == 2 and not atom.scope and isinstance(other, Real) and not other.den.is_one():
            gens = other.den.context().gens()
            conjugate = other.den.compose(*(-g if a.key == atom.key else g for a, g in zip(other.atoms, gens)))
            if conjugate != other.den:
                other = polynomial(other.atoms, other.num * conjugate) / polynomial(other.atoms, other.den * conjugate)
    return min(x, other, key=length)


def lowest_terms(x: Number) -> Number:
    """Slower than `shortened`, but it leaves no 0/0. Euclid's algorithm runs on each factor of the denominator."""
    x = shortened(x)
    if not (isinstance(x, Real) and x.atoms[0].parameter and any(atom.degree for atom in x.atoms)):
        return x
    num, den, variable = polynomial(x.atoms, x.num), polynomial(x.atoms, x.den), x.atoms[0].value()
    for poly, multiplicity in x.den.factor()[1]:
        factor = coefficients(x.atoms, poly)
        a, b = factor, _divided(coefficients(x.atoms, x.num), factor)[1] if len(factor) > 2 else []
        while b:
            a, b = b, _divided(a, b)[1]
        if 1 < len(a) < len(factor):
            cofactor = sum((c * variable**k for k, c in enumerate(_divided(factor, [c / a[-1] for c in a])[0])), ZERO)
            for _ in range(multiplicity):
                above, below = (shortened(side * cofactor / polynomial(x.atoms, poly)) for side in (num, den))
                if not (isinstance(above, Real) and above.den.degrees()[0] > 0):
                    num, den = above, below
    return num / den


def _divided(a: list[Number], b: list[Number]) -> tuple[list[Number], list[Number]]:
    """The quotient and the remainder of polynomials, given by their coefficients with the constant first."""
    quotient, rest = list[Number](), list(a)
    while len(rest) >= len(b):
        quotient.insert(0, shortened(rest.pop() / b[-1]))
        for k in range(1, len(b)):
            rest[-k] = shortened(rest[-k] - quotient[0] * b[-1 - k])
    while rest and is_zero(rest[-1]):
        rest.pop()
    return quotient, rest


def length(x: Number) -> int:
    return len(x.num) + len(x.den) if isinstance(x, Real) else 0
