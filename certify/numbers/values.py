"""Parameter values and claims, as typed on the command line or passed from Python."""

import math
import numbers
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any

from flint import fmpq

from ..kernel import limits
from ..kernel.errors import InputError, TooLarge
from ..kernel.numbers import RESERVED, Number
from ..kernel.parser import NAME, parse
from ..kernel.reals import Real
from .convert import exact, is_infinite, is_number
from .floats import extreme
from .spelling import FUNCTIONS, normalised, tokens
from .spelling import matching_name as matching_name
from .text import exact_text

WORD = re.compile(rf"(?<![\w.]){NAME.pattern}")
_CONSTANTS = {"None": None, "True": True, "False": False, "inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
_CHOICES: dict[str, Any] = {"max": max, "min": min, "Max": max, "Min": min, "abs": abs, "Abs": abs}
_CHOICE = re.compile(rf"(?<![\w.])({'|'.join(_CHOICES)})\s*\(")
_PLAIN_WORD = re.compile(r"[^\W\d][\w-]*")
_INTEGER_ARITHMETIC = re.compile(r"[-+*^()0-9\s]+")


def resolve(given: Mapping[str, Any], known: Mapping[str, Number] | None = None) -> dict[str, Any]:
    """Each value made exact. One may mention the others, as in gamma=1/L, and the names of `known`."""
    names, values = dict(known or {}), {}
    used = {key: {matching_name(name, {*given, *names}) for name in mentioned(value)} for key, value in given.items()}
    uses = {key: (used[key] & given.keys()) - {key} - names.keys() for key in given}
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        raise InputError(f"the values of {' and '.join(error.args[1][1:])} depend on each other") from None
    for key in order:
        with about(key):
            values[key] = read(given[key], names)
        names = numeric({key: values[key]}) | names
    return {key: values[key] for key in given}


def numeric(values: Mapping[str, Any]) -> dict[str, Number]:
    return {key: exact(value) for key, value in values.items() if type(value) in (int, fmpq, Real)}


def mentioned(value: Any) -> list[str]:
    """The names that a value may refer to."""
    if isinstance(value, (list, tuple)):
        return [name for item in value for name in mentioned(item)]
    words = [token for _, token in tokens(value)] if isinstance(value, str) else sorted(map(str, symbols(value)))
    return [word for word in words if NAME.match(word) and word not in RESERVED | FUNCTIONS]


def symbols(value: Any) -> set[Any]:
    """The SymPy symbols in a value."""
    if isinstance(value, (list, tuple)):
        return {symbol for item in value for symbol in symbols(item)}
    return set(getattr(value, "free_symbols", ()))


@contextmanager
def about(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name[:40]}: {error}") from None


def read(value: Any, names: Mapping[str, Number]) -> Any:
    """An int, a bool, None, text, an infinity, an exact number or a list of those. Other objects are left alone."""
    if isinstance(value, str) or (symbols(value) and not isinstance(value, (list, tuple))):
        return _from_text(_as_text(value), names)
    if isinstance(value, (list, tuple, range)) or getattr(value, "ndim", 0) > 0:
        return [read(item, names) for item in value]
    if hasattr(value, "dtype") and value.dtype.kind != "f":
        value = value.item()
    if isinstance(value, bool) or not is_number(value):
        return value
    if isinstance(value, numbers.Integral):
        return int(fmpq(exact(value)).p)
    return math.inf if is_infinite(value) else -math.inf if is_infinite(-value) else exact(value)


def number(value: Any, names: Mapping[str, Number]) -> Number:
    """A finite number, or an expression in `names`."""
    if isinstance(value, str) or symbols(value):
        return _expression(normalised(_as_text(value), names), names, 0)
    return exact(value)


def spelt(value: Any) -> str:
    """A value that `read` gave, as it could be typed."""
    if isinstance(value, list):
        return f"[{', '.join(map(spelt, value))}]"
    return exact_text(exact(value)) if type(value) in (int, fmpq, Real) else str(value)


def _as_text(formula: Any) -> str:
    try:
        return str(formula).strip()
    except ValueError:  # Python prints no integer of more than 4,300 digits
        raise TooLarge("an integer in the formula is too long: give the formula as text, as in 10^5000*L") from None


def _from_text(text: str, names: Mapping[str, Number], depth: int = 0) -> Any:
    limits.at_most(depth, limits.NESTING, "the nesting of a list")
    if (plain := "".join(space + token for space, token in tokens(text))) in _CONSTANTS:
        return _CONSTANTS[plain]
    if text.lower().lstrip("+-") == "nan":
        raise InputError("NaN is not a number: give an exact value such as 0.1 or 1/3")
    if text.startswith("["):
        items, end = _bracketed(text, 0)
        if text[end - 1 :] != "]":
            raise InputError(f"{text[:80]!r} is not a list: write one as [1, 2, 10]")
        return [_from_text(item, names, depth + 1) for item in items]
    unknown = [word for word in mentioned(text) if matching_name(word, names) not in names]
    if text in RESERVED - {"pi"} | FUNCTIONS or (_PLAIN_WORD.fullmatch(text) and unknown):
        return text
    value = _expression(text := normalised(text, names), names, depth)
    whole = _INTEGER_ARITHMETIC.fullmatch(text) and not isinstance(value, Real) and value.q == 1
    return int(fmpq(value).p) if whole else value


def _expression(text: str, names: Mapping[str, Number], depth: int) -> Number:
    """The kernel's numbers, with max, min and abs."""
    limits.at_most(depth, limits.NESTING, "the nesting of a number")
    names = dict(names)
    while found := _CHOICE.search(text):
        items, end = _bracketed(text, found.end() - 1)
        choose, arguments = _CHOICES[found[1]], [_expression(item, names, depth + 1) for item in items]
        if not arguments or text[end - 1] != ")" or (choose is abs and len(arguments) > 1):
            raise InputError(f"{text[:80]!r} is not a number: {found[1]} has the wrong arguments")
        name = f"{found[1]}__{len(names)}"
        names[name] = abs(arguments[0]) if choose is abs else extreme(choose)(arguments)
        text = f"{text[: found.start()]} {name} {text[end:]}"
    if "rootof" not in text and re.search(r"[0-9],[0-9]", text):
        raise InputError(f"{text[:80]!r} has a comma: write a decimal as 0.1, a thousand as 1000 and a list as [0, 1]")
    with limits.budget(limits.WORK // 20):
        return parse(text, names)


def _bracketed(text: str, opening: int) -> tuple[list[str], int]:
    """The items between this bracket and its partner, and the place after the partner."""
    items, start, depth = [], opening + 1, 0
    for mark in re.compile(r"[][(),]").finditer(text, opening):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if depth > limits.NESTING:
            raise TooLarge(f"the nesting of brackets is past the limit of {limits.NESTING}")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            items.append(text[start : mark.start()].strip())
            start = mark.end()
        if depth == 0:
            return items if items[-1] else items[:-1], start
    raise InputError(f"{text[:80]!r} has a bracket that is not closed")
