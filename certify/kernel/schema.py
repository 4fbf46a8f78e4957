"""The pieces from which the file format is described. Each is a function that reads a JSON value or refuses it."""

import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from . import layers, limits
from .errors import InputError
from .forms import Form, Vec
from .numbers import Number, Symbolic, fraction
from .statement import Rule

T = TypeVar("T")
Read: TypeAlias = Callable[[Any], T]


def typed(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        names = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}
        raise InputError(f"expected {names[kind]}, found {names.get(type(value), 'something else')}")
    return value


def whole(value: Any) -> int:
    return typed(value, int)


def flag(value: Any) -> bool:
    return typed(value, bool)


def text(value: Any) -> str:
    """Text with its accents composed, so that names which differ only in that are the same name."""
    given = typed(value, str)
    if given.isascii() or unicodedata.is_normalized("NFC", given):
        return given
    limits.spend(len(given) ** 2 // 16)
    return unicodedata.normalize("NFC", given)


def listed(item: Read[T], length: int | None = None) -> Read[tuple[T, ...]]:
    def read(value: Any) -> tuple[T, ...]:
        limits.spend(10 * len(typed(value, list)))
        if length is not None and len(value) != length:
            raise InputError(f"expected a list of {length}, found one of {len(value)}")
        return tuple(map(item, value))

    return read


def citation(value: Any) -> Rule:
    return Rule.cited(text(value))


class optional(NamedTuple):
    """A key of a record that may be left out."""

    read: Read[Any]


def record(build: Callable[..., T], /, **schema: Read[Any] | optional) -> Read[T]:
    """An object with these keys and no others. They are read in this order, and `build` gets them as keywords."""
    required = {key for key, item in schema.items() if not isinstance(item, optional)}
    readers = {key: item.read if isinstance(item, optional) else item for key, item in schema.items()}

    def read(value: Any) -> T:
        if not required <= typed(value, dict).keys() <= schema.keys():
            key = min((required - value.keys()) | (value.keys() - schema.keys()))
            raise InputError(f"the key {key[:40]!a} is {'unknown' if key in value else 'missing'}")
        return build(**{key: item(value[key]) for key, item in readers.items() if key in value})

    return read


class Names(dict[str, int]):
    """The indices of the vectors, of the scalars, or of the functions. Calling it reads a name."""

    def __init__(self, used: set[str]) -> None:
        self.used = used  # shared by all three

    def declare(self, value: Any) -> str:
        name = text(value)
        visible = 0 < len(name) <= limits.NAME_LENGTH and name.isprintable() and name == name.strip()
        if not visible or name in self.used:
            raise InputError(f"the name {name[:40]!a} is repeated, empty, too long or not printable")
        self.used.add(name)
        self[name] = len(self)
        return name

    def __call__(self, value: Any) -> int:
        if (name := text(value)) not in self:
            raise InputError(f"the name {name[:40]!a} is used before it is declared")
        return self[name]

    def to(self, item: Read[T]) -> Read[dict[int, T]]:
        """An object from these names to items."""

        def read(value: Any) -> dict[int, T]:
            limits.spend(10 * len(typed(value, dict)))
            return {self(name): item(value[name]) for name in sorted(value, key=self)}

        return read


class Vocabulary:
    """The names that a file has declared so far, and the readers of what is written with them."""

    def __init__(self, version: int) -> None:
        self.version = version
        used: set[str] = set()
        self.vectors, self.scalars, self.functions = Names(used), Names(used), Names(used)
        self.constants: dict[str, Number] = {}  # with the parameters
        self._parsed: dict[str, Number] = {}
        self.numbers, self.terms = listed(self.number), self.vectors.to(self.number)
        product = record(_product, weight=self.number, left=self.vec, right=optional(self.vec))
        scalars = self.scalars.to(self.number)
        self.form = record(
            Form, products=optional(listed(product)), scalars=optional(scalars), constant=optional(self.number)
        )

    def since(self, version: int, item: Read[T]) -> Read[T]:
        """The reader of a part that earlier versions of the format do not have."""

        def refuse(_: Any) -> T:
            raise InputError(f"format version {self.version} has no such part")

        return item if self.version >= version else refuse

    def number(self, value: Any) -> Number:
        if (spelt := text(value)) not in self._parsed:
            simple = fraction(spelt)
            self._parsed[spelt] = self._formula(spelt) if simple is None else simple
        return self._parsed[spelt]

    def _formula(self, spelt: str) -> Number:
        layers.note("formulas")
        from .parser import parse

        return parse(spelt, self.constants)

    def constant(self, value: Any) -> None:
        layers.note("formulas")
        from .parser import bind

        name, spelt = listed(text, 2)(value)
        x = self.number(spelt)
        bind(self.constants, name, x.as_constant() if isinstance(x, Symbolic) else x)

    def vec(self, value: Any) -> Vec:
        return Vec(self.terms(value))


def _product(weight: Number, left: Vec, right: Vec | None = None) -> tuple[Number, Vec, Vec]:
    return weight, left, right or left
