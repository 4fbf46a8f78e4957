"""A distinct symbol for each name. One that does not read as mathematics gets a letter, and stays out of formulas."""

import re
from collections.abc import Callable, Iterable
from itertools import count

from .layout import width

_WIDEST, _WIDEST_WORD = 75, 110
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξρστυφχψωΓΔΘΛΞΣΦΨΩ",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon phi chi "  # noqa: SIM905
        "psi omega Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega".split(),
    )
)
_WORDS = {word: word for word in _GREEK.values()} | _GREEK | {"lam": "lambda", "lmbda": "lambda", "eps": "epsilon"}
_STARS = ("*", "star", "opt")
_INDEX = r"[A-Za-z0-9*+,-]{1,10}"
_NAME = re.compile(
    rf"(?P<stem>[A-Za-z]{{1,12}}|[{''.join(_GREEK)}])"
    rf"(?:(?P<digits>[0-9]{{1,6}}|\*)?(?:_(?:\{{(?P<braced>{_INDEX})\}}|(?P<plain>[a-z]\{{{_INDEX}\}}|{_INDEX})))?)"
    r"(?P<primes>'{0,3})(?:\^?(?P<upper>\([0-9]{1,3}\))|\^(?P<mark>[T+*]))?"
)


def as_maths(name: str) -> str | None:
    """x_{t+1}, y_1', x0, xs, g_y1 or gamma as a formula."""
    if re.fullmatch(r"[xyzwfg](s|star|opt)", name):
        name = name[0] + "_*"
    if not (match := _NAME.fullmatch(name)):
        return None
    indices = [_index(text) for text in (match["digits"], match["braced"] or match["plain"]) if text]
    lower = f"_{{{','.join(indices)}}}" if indices else ""
    upper = match["upper"] or {"T": r"\top", "*": r"\ast"}.get(match["mark"], match["mark"]) or ""
    symbol = _word(match["stem"]) + lower + match["primes"] + (f"^{{{upper}}}" if upper else "")
    return symbol if width(symbol) <= _WIDEST else None


def in_letters(name: str) -> str | None:
    """A word that is no symbol, or whose symbol is taken: upright, with what follows an underscore below."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
        return None
    stem, *below = name.split("_")
    lower = f"_{{{','.join(map(_index, below))}}}" if below else ""
    symbol = (_word(stem) if below[1:] else rf"\mathrm{{{stem}}}") + lower
    return symbol if width(symbol) <= _WIDEST_WORD else None


def _word(text: str) -> str:
    return "\\" + _WORDS[text] if text in _WORDS else text if len(text) == 1 else rf"\mathrm{{{text}}}"


def _index(text: str) -> str:
    if text in _STARS:
        return r"\star"
    if match := re.fullmatch(r"([A-Za-z])([0-9]+|\*|\{.*\})", text):
        return f"{match[1]}_{{{_index(match[2].strip('{}'))}}}"
    return re.sub(r"[A-Za-z]{3,}|\*", lambda part: r"{\star}" if part[0] == "*" else f"{{{_word(part[0])}}}", text)


def with_indices(stem: str, indices: str) -> str:
    """A member of a sequence. A subscript that the stem has already moves up, out of the way."""
    if found := re.fullmatch(r"(.*?)_\{(.*)\}", stem):
        is_word = found[2].startswith((r"\star", r"{\mathrm"))
        stem = f"{found[1]}^{{{found[2] if is_word else f'({found[2]})'}}}"
    return f"{stem}_{{{indices}}}"


class Symbols:
    """`renamed` holds the symbols that stand for names which are not mathematics. `sequences` take no new members."""

    def __init__(self, parameters: Iterable[str], names: Iterable[str]) -> None:
        self._taken: set[str] = set()
        self.renamed: list[tuple[str, str]] = []
        self.sequences: set[str] = set()
        self._parameters, self._names = dict[str, str](), dict[str, str]()
        self.offer_parameters(parameters)
        self.offer(names)

    def offer(self, names: Iterable[str], spell: Callable[[str], str | None] = as_maths) -> None:
        """Of names that look alike, such as x_1 and x1, the first keeps the symbol."""
        self._names |= self._own([name for name in names if name not in self._names], spell)

    def offer_parameters(self, names: Iterable[str]) -> None:
        self._parameters |= self._own(names, as_maths)

    def _own(self, names: Iterable[str], spell: Callable[[str], str | None]) -> dict[str, str]:
        return {name: symbol for name in names if (symbol := spell(name)) and self.take(symbol)}

    def of(self, name: str, letter: str) -> str:
        return self._find(self._names, name, letter)

    def parameter(self, name: str) -> str:
        return self._find(self._parameters, name, "p")

    def write_as(self, parameter: str, symbol: str) -> None:
        self._parameters[parameter] = symbol

    def _find(self, known: dict[str, str], name: str, letter: str) -> str:
        if name not in known:
            known[name] = self.numbered(rf"\hat{{{letter}}}")
            self.renamed.append((known[name], name))
        return known[name]

    def take(self, symbol: str) -> bool:
        """Whether the symbol was free. It is not any more."""
        free = symbol not in self._taken
        self._taken.add(symbol)
        return free

    def fresh(self, *wishes: str) -> str:
        return next(filter(self.take, wishes), "") or self.numbered(wishes[0])

    def numbered(self, letter: str) -> str:
        letter = rf"\bar{{{letter}}}" if letter in self.sequences else letter
        return next(filter(self.take, (f"{letter}_{{{k}}}" for k in count(1))))
