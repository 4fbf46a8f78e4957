"""What Python's own functions, and those of math, itertools and NumPy, make of values."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable
from typing import Any

from flint import fmpq

from ...kernel.parser import parse
from ...numbers.convert import to_float
from .draft import Draft, compared, holds
from .lists import Items
from .modelling import unpacked
from .scopes import INFINITY
from .terms import ONE, ZERO, Term, Unknown, Variable, as_term, collected, integer, number, operation, value_of

_SAME = ("float", "exact", "float64", "totals", "tqdm", "Decimal", "sympify", "S", "nsimplify")
# Unless they change from pass to pass, these are worked out for the parameters of this run.
_WHOLE: dict[str, Callable[..., int]] = {
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def combined(draft: Draft, word: str, a: Any, b: Any) -> Any:
    """A binary operator."""
    if any(isinstance(x, Items) and x.is_array for x in (a, b)):
        return _each(lambda x, y: combined(draft, word, x, y), a, b)
    if word == "%" and isinstance(a, str):
        return formatted(a, *(b if isinstance(b, tuple) else [b]))
    if word == "+" and isinstance(a, str) and isinstance(b, tuple):  # as in "x_" + str(k)
        return a + b[0], *b[1:]
    if word == "+" and isinstance(a, tuple) and isinstance(b, str):
        return *a, b
    if word == "+" and type(a) is type(b) and isinstance(a, (Items, tuple, str)):
        return a.joined(b) if isinstance(a, Items) else a + b
    if word == "*" and (isinstance(a, Items) or isinstance(b, Items)):
        items, times = (a, as_term(b)) if isinstance(a, Items) else (b, as_term(a))
        if items.length == ONE:
            return items.view(times, lambda get, _: get(ZERO))
        return Items.of(draft, items.values() * integer(times))
    if word in ("//", "%") and (as_term(a).varies() or as_term(b).varies()):
        return Term("mod", (a, b)) if word == "%" else (a - Term("mod", (a, b))) / b
    if word in _WHOLE:
        if word in ("//", "%") and not integer(b):
            raise Unknown("a division by zero")
        return number(_WHOLE[word](integer(a), integer(b)))
    return operation(word, as_term(a), as_term(b))


def formatted(text: Any, *values: Any, **_: Any) -> tuple[Any, ...]:
    """Like the pieces of an f-string: the text before the first gap, and what fills it."""
    return re.split(r"%|\{\w*(?::\w+)?\}", str(text))[0].replace("{{", "{"), *values


def _each(function: Callable[..., Any], *arguments: Any) -> Any:
    """Item by item, as NumPy does it."""
    arrays = [x.copy() if isinstance(x, Items) else x for x in arguments]
    if not (lists := [x for x in arrays if isinstance(x, Items)]):
        return function(*arguments)
    found = lists[0].view(lists[0].length, lambda _, k: function(*(x.get(k) if x in lists else x for x in arrays)))
    found.is_array = True
    return found


def sliced(items: Items, low: Any, high: Any, step: Any) -> Items:
    if step is not None and integer(step) != 1:
        if (low, high, integer(step)) == (None, None, -1):
            return items.reversed()
        return Items.of(items.draft, items.values()[slice(*(x and integer(x) for x in (low, high, step)))])
    first = ZERO if low is None else items.position(low)
    end = as_term(items.length) if high is None else _least(items.position(high), as_term(items.length))
    if items.is_literal() and not (first.varies() or end.varies()) and end.word == "exact":
        return Items.of(items.draft, items.values()[integer(first) : integer(end)])
    return items.view(collected(end - first), lambda get, k: get(first + k))


def _least(*lengths: Term) -> Term:
    """Of equal ones, a formula is preferred to a number. One that varies is taken to be the least."""
    return min(lengths, key=lambda x: (-1 if x.varies() else integer(x), x.word == "exact"))


class Functions:
    """Each method stands for the function of that name, with an underscore after it."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def named(self, name: str) -> Any:
        if name in ("sqrt", "exp", "log", "cos", "sin", "abs"):
            return lambda x: _each(lambda item: Term(name, (as_term(item),)), x)
        if name in ("max", "min"):
            return lambda *x: self._extreme(name, unpacked(x[0]) if len(x) == 1 else x)
        if name in ("zeros", "ones", "empty"):
            return lambda size, dtype=None: self.full_(size, ONE if name == "ones" else ZERO)
        if name in ("pow", "power", "integer_power"):
            return functools.partial(combined, self.draft, "^")
        if name in ("fmpq", "Fraction", "Rational"):
            return lambda a, b=ONE: (number(parse(a)) if isinstance(a, str) else as_term(a)) / as_term(b)
        return (lambda x, **_: x) if name in _SAME else getattr(self, f"{name}_", None)

    format_ = staticmethod(formatted)

    def str_(self, x: Any) -> Any:
        return x if isinstance(x, str) else ("", x)

    def items(self, value: Any) -> Items:
        return value if isinstance(value, Items) else Items.of(self.draft, unpacked(value))

    def _extreme(self, word: str, values: Any) -> Term:
        return Term(word, tuple(map(as_term, values))) if len(values) != 1 else as_term(values[0])

    def range_(self, *bounds: Any) -> Items:
        start, stop, step = map(as_term, (ZERO, *bounds, ONE) if len(bounds) == 1 else (*bounds, ONE)[:3])
        if step in (ONE, -ONE):
            length = collected(step * (stop - start))
        else:
            length = number(len(range(integer(start), integer(stop), integer(step))))
        return Items(self.draft, length, lambda k: collected(start + step * k), first=start if step == ONE else ZERO)

    trange_ = range_

    def arange_(self, *bounds: Any) -> Items:
        return self.array_(self.range_(*bounds))

    def list_(self, values: Any = ()) -> Items:
        return self.items(values).copy()

    tuple_ = copy_ = tolist_ = list_

    def array_(self, values: Any, dtype: Any = None) -> Items:
        found = self.list_(values)
        found.is_array = True
        return found

    asarray_ = array_

    def full_(self, size: Any, value: Any) -> Items:
        if not isinstance(size, tuple):
            return Items(self.draft, as_term(size), lambda _: value, is_array=True)
        table = Items(self.draft, size[0], is_array=True, member=Variable("number", "list")(ZERO, ZERO))
        table.rule = lambda i: Items(self.draft, size[-1], sequence=table.member.variable, outer=(i,))
        return table  # it has only the entries that are set

    def cycle_(self, values: Any) -> Items:
        items = self.items(values)
        return items.view(Unknown("it has no end"), lambda get, k: get(combined(self.draft, "%", k, items.length)))

    def dict_(self, **values: Any) -> dict[str, Any]:
        return values

    def len_(self, values: Any) -> Any:
        return self.items(values).length

    def reversed_(self, values: Any) -> Items:
        return self.items(values).reversed()

    def enumerate_(self, values: Any, start: Any = ZERO) -> Items:
        items = self.items(values)
        found = items.view(items.length, lambda get, k: (collected(k + start), get(k)))
        found.first = as_term(start)
        return found

    def zip_(self, *lists: Any, strict: Any = False) -> Items:
        sources = list(map(self.list_, lists))
        known = [source.length for source in sources if isinstance(source.length, Term)]
        length = _least(*known) if known else sources[0].length
        return Items(self.draft, length, lambda k: tuple(source.get(k) for source in sources))

    def pairwise_(self, values: Any) -> Any:
        if isinstance(values, tuple):
            return tuple(zip(values, values[1:]))
        return self.zip_(values, sliced(self.items(values), ONE, None, None))

    def sum_(self, values: Any, start: Any = ZERO) -> Term:
        items, k = self.items(values), Variable("number", "counter")()
        if items.is_literal():
            return sum(map(as_term, items.values()), as_term(start))
        with self.draft.inside(lines := []):  # type: ignore[var-annotated]
            term = as_term(items.get(collected(k - items.first)))
        if lines:
            return sum(map(as_term, items.values()), as_term(start))
        if k not in term.walk():
            return as_term(start) + as_term(items.length) * term
        last = collected(items.first + items.length - 1)
        return as_term(start) + Term("sum", (k, items.first, last, term), term.kind)

    def mean_(self, values: Any) -> Term:
        return self.sum_(values) / as_term(self.len_(values))

    def all_(self, values: Any) -> bool:
        items = self.items(values)
        same = items.rule and not items.cells and items.get(Variable("number", "counter")())
        return same if items.rule and isinstance(same, bool) and items else all(map(holds, items.values()))

    def any_(self, values: Any) -> bool:
        return any(map(holds, unpacked(values)))

    def log2_(self, x: Any) -> Term:
        whole = integer(x)
        return number(whole.bit_length() - 1) if whole.bit_count() == 1 else Term("log", (x,)) / Term("log", (ONE + 1,))

    def int_(self, x: Any) -> Any:
        return x if as_term(x).varies() or self.is_integer_(x) else number(int(to_float(value_of(x))))

    def is_integer_(self, x: Any) -> bool:
        return isinstance(value := value_of(as_term(x)), fmpq) and value.q == 1

    def bit_length_(self, x: Any) -> Term:
        return number(integer(x).bit_length())

    def is_zero_(self, x: Any) -> Term:
        return compared("==", as_term(x), ZERO)

    def is_nonnegative_(self, x: Any) -> Term:
        return compared("<=", ZERO, as_term(x))

    def isinf_(self, x: Any) -> bool:
        return x == INFINITY or not as_term(x)

    def append_(self, items: Any, value: Any) -> None:
        self.items(items).append(value)

    def extend_(self, items: Any, values: Any) -> None:
        for value in unpacked(values):
            self.append_(items, value)

    def reverse_(self, values: Any) -> None:
        items = self.items(values)
        vars(items).update(vars(items.reversed()))
