"""Exact numbers as text for people and for SymPy. Nothing here loads SymPy."""

from collections.abc import Callable

from ..kernel.numbers import ONE, Number, is_parametric
from ..kernel.reals import Atom, Real, atoms_of, polynomial
from .convert import sympy_text, to_decimal

DIGITS = 12
_LONGEST_TEXT, _MOST_BITS = 20_000, 14_000


def is_too_long(x: Number) -> bool:
    """Whether x is too long to write out for SymPy. Nested roots double in length with each level."""
    atoms: dict[str, Atom] = {}
    pending = list(atoms_of(x))
    while pending:
        if (atom := pending.pop()).key not in atoms:
            atoms[atom.key] = atom
            pending += atom.parents
    lengths: dict[str, int] = {}

    def length(y: Number) -> int:
        if not isinstance(y, Real):
            return _LONGEST_TEXT + 1 if y.height_bits() > _MOST_BITS else len(str(y))
        terms = (term for poly in (y.num, y.den) for term in poly.terms())
        return sum(length(c) + sum(lengths[a.key] for a, k in zip(y.atoms, powers) if k) for powers, c in terms)

    for key in sorted(atoms):
        lengths[key] = 8 + sum(map(length, atoms[key].args))
    return not is_parametric(x) and length(x) > _LONGEST_TEXT


def exact_text(x: Number) -> str:
    return f"about {decimal(x, DIGITS, up=True)}" if is_too_long(x) else sympy_text(x)


def decimal(x: Number, digits: int, up: bool) -> str:
    return f"{to_decimal(x, digits, up):g}"


def factored_text(x: Number, is_negative: Callable[[Number], bool] = lambda f: sympy_text(f)[0] == "-") -> str:
    """A function of parameters as a product, in which each factor that `is_negative` is turned round."""
    if not (isinstance(x, Real) and x.scope):
        return sympy_text(x)
    scale, above, below = ONE, list[str](), list[str]()
    for poly, power, side in ((x.num, 1, above), (x.den, -1, below)):
        content, parts = poly.factor()
        scale *= content**power
        for part, k in parts:
            factor = polynomial(x.atoms, part)
            turn = -1 if is_negative(factor) else 1
            text, scale = sympy_text(turn * factor), scale * turn**k
            side.append((text if len(part) == 1 else f"({text})") + (f"**{k}" if k > 1 else ""))
    above, below = [str(abs(scale.p))] * (abs(scale.p) != 1) + above, [str(scale.q)] * (scale.q != 1) + below
    text = ("-" if scale < 0 else "") + ("*".join(above) or "1")
    if not below:
        return text[1:-1] if above == [text] and len(x.num) > 1 and text.endswith(")") else text
    return f"{text}/{below[0]}" if len(below) == 1 else f"{text}/({'*'.join(below)})"
