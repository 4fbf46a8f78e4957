"""Exact numbers as text that `parse` reads back."""

from collections.abc import Iterable

from flint import fmpq_mpoly

from .numbers import Number
from .reals import Atom, Real, lowest_first
from .text import charged, signed_sum

_INLINE_LENGTH = 60


class Printer:
    """Prints numbers. A long atom gets a name, which is defined once in `constants`.

    With `flat`, so does each atom that is built on another, which is quicker to read back.
    """

    def __init__(self, taken: Iterable[str] = (), flat: bool = False) -> None:
        self._flat = flat
        self.constants: list[tuple[str, str]] = []
        self._taken = set(taken)
        self._texts: dict[str, str] = {}

    def __call__(self, x: Number) -> str:
        if not isinstance(x, Real):
            return charged(str(x))
        for atom in lowest_first(x.atoms, skip=lambda atom: atom.key in self._texts):
            if atom.key not in self._texts:  # equal atoms can be separate objects
                self._texts[atom.key] = self._atom(atom)
        num = self._polynomial(x, x.num)
        if x.den.is_one():
            return charged(num)
        return charged(f"{f'({num})' if len(x.num) > 1 else num}/({self._polynomial(x, x.den)})")

    def _atom(self, atom: Atom) -> str:
        args = [self(arg) for arg in atom.args]
        if atom.kind == "root":
            text = f"sqrt({args[0]})" if atom.degree == 2 else f"(({args[0]})^(1/{atom.degree}))"
        elif atom.kind == "alias":
            text = args[0]
        else:
            text = f"{atom.kind}({', '.join(args)})" if args else atom.parameter or atom.kind
        short = len(text) <= _INLINE_LENGTH and not (self._flat and atom.parents)
        if not args or (atom.kind not in ("alias", "rootof") and short):
            return text
        name = f"c{len(self.constants) + 1}"
        while name in self._taken:
            name += "_"
        self.constants.append((name, text))
        return name

    def _polynomial(self, x: Real, poly: fmpq_mpoly) -> str:
        terms = []
        for powers, c in reversed(list(poly.terms())):
            factors = [self._texts[a.key] + (f"^{k}" if k > 1 else "") for a, k in zip(x.atoms, powers) if k]
            if abs(c.p) != 1 or not factors:
                factors.insert(0, str(abs(c.p)))
            terms.append((c, charged("*".join(factors) + (f"/{c.q}" if c.q != 1 else ""))))
        return signed_sum((c < 0, text) for c, text in terms)
