"""A range's conditions, from the way people write them."""

import re
from collections.abc import Collection, Iterable, Iterator

from ..kernel.errors import InputError
from ..kernel.ranges import Condition
from .spelling import normalised

_AND = re.compile(r"(?:[,;&]|\band\b)(?![^(]*\))")
_RELATION = re.compile(r"([<>=!≤⩽≦≥⩾≧]+)")
_EXAMPLE = 'write one such as "0 < mu < L"'


def separated(text: str, known: Collection[str] = ()) -> list[str]:
    """The chains of comparisons in a text such as "0 < μ < 2L, 0 ≤ lam ≤ 1", spelt as the kernel reads them."""
    chains = (_RELATION.split(chain) for chain in _AND.split(re.sub(r"\boo\b", "inf", text)))
    return ["".join(part.replace(part.strip(), normalised(part, known)) for part in parts).strip() for parts in chains]


def comparisons(texts: Iterable[str]) -> list[Condition]:
    return list(dict.fromkeys(c for text in texts for chain in separated(text) for c in _links(chain)))


def _links(chain: str) -> Iterator[Condition]:
    parts = [part.strip() for part in _RELATION.split(chain)]
    if chain[:1].isdigit() and len(parts) == 1:
        raise InputError(f"{chain[:80]!r} is not a condition: {_EXAMPLE}, and a decimal with a point, as in 0.1")
    if len(parts) == 1 or not all(parts):
        raise InputError(f"{chain[:80]!r} is not a condition: {_EXAMPLE}")
    for left, relation, right in zip(parts[::2], parts[1::2], parts[2::2]):
        if relation in ("=", "=="):
            raise InputError(f"{chain[:80]!r} is an equation, not a range: give the parameter a value, as in gamma=1/L")
        if relation not in ("<", "<=", ">", ">="):
            raise InputError(f"{chain[:80]!r} has the relation {relation[:9]!r}: a range takes <, <=, > and >=")
        low, high = (left, right) if "<" in relation else (right, left)
        if low != "-inf" and high.removeprefix("+") != "inf":
            yield Condition(low, "=" not in relation, high)
