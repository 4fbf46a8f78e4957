"""The certificate's file format (docs/format.md). Anything that the format does not name is refused."""

import json
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from . import functions, limits, operators  # noqa: F401 - importing the classes registers them
from .certificate import FORMAT, VERSION, Content, Upper
from .classes import CLASSES
from .errors import InputError, TooLarge
from .forms import Form, Terms, Vec
from .numbers import ZERO, Number
from .parser import parse
from .proof import Lemma, Multiplier, Proof
from .ranges import Condition, Eventually, Facts, Range, bind, enter
from .reals import Real, alias, is_algebraic
from .recurrence import Recurrence
from .statement import Function, Hypothesis, Sample, Statement
from .steps import Step
from .witness import Witness

T = TypeVar("T")


def read(data: bytes | str, facts: Facts) -> Content:
    limits.at_most(len(data), limits.FILE_BYTES, "the size of the file in bytes")
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    limits.at_most(sum(map(raw.count, b",[{")), limits.FILE_ITEMS, "the number of items in the file")
    try:
        document = json.loads(raw, object_pairs_hook=_without_duplicates)
    except TooLarge:
        raise
    except ValueError as error:
        raise InputError(f"the file is cut short or is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'the file is not a certificate: it lacks "format": "{FORMAT}"')
    if (version := _typed(document.get("version"), int)) != VERSION:
        remedy = "upgrade pep-certify" if version > VERSION else "there is no such version"
        raise InputError(f"the file has format version {str(version)[:20]}, and this release reads {VERSION}: {remedy}")
    return _Reader().content(document, facts)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := {_text(key): value for key, value in pairs}) != len(pairs):
        raise ValueError("an object repeats a key")
    return unique


def _typed(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        names = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}
        raise InputError(f"expected {names[kind]}, found {names.get(type(value), 'something else')}")
    return value


def _record(value: Any, required: str, optional: str = "") -> dict[str, Any]:
    record = _typed(value, dict)
    for key in sorted(set(required.split()) ^ (record.keys() - set(optional.split()))):
        raise InputError(f"the key {key[:40]!r} is {'unknown' if key in record else 'missing'}")
    return record


def _list(value: Any, item: Callable[[Any], T], length: int | None = None) -> list[T]:
    limits.spend(10 * len(_typed(value, list)))
    if length is not None and len(value) != length:
        raise InputError(f"expected a list of {length}, found one of {len(value)}")
    return [item(entry) for entry in value]


def _text(value: Any) -> str:
    """Text with its accents composed, so that names which differ only in that are the same name."""
    if _typed(value, str).isascii() or unicodedata.is_normalized("NFC", value):
        return value  # type: ignore[no-any-return]
    limits.spend(len(value) ** 2 // 16)
    return unicodedata.normalize("NFC", value)


def _indices(value: Any) -> tuple[int, ...]:
    return tuple(_list(value, lambda k: _typed(k, int)))


class _Names(dict[str, int]):
    def __init__(self, used: set[str]) -> None:
        self.used = used

    def declare(self, value: Any) -> str:
        name = _text(value)
        visible = 0 < len(name) <= limits.NAME_LENGTH and name.isprintable() and name == name.strip()
        if not visible or name in self.used:
            raise InputError(f"the name {name[:40]!r} is repeated, empty, too long or not printable")
        self.used.add(name)
        self[name] = len(self)
        return name

    def __call__(self, value: Any) -> int:
        if (name := _text(value)) not in self:
            raise InputError(f"the name {name[:40]!r} is used before it is declared")
        return self[name]


class _Reader:
    def __init__(self) -> None:
        used: set[str] = set()
        self.vectors, self.scalars, self.functions = _Names(used), _Names(used), _Names(used)
        self.names: dict[str, Number] = {}
        self.parsed: dict[str, Number] = {}

    def number(self, value: Any) -> Number:
        if (text := _text(value)) not in self.parsed:
            self.parsed[text] = parse(text, self.names)
        return self.parsed[text]

    def numbers(self, value: Any) -> list[Number]:
        return _list(value, self.number)

    def keyed(self, value: Any, names: _Names, item: Callable[[Any], T]) -> dict[int, T]:
        limits.spend(10 * len(_typed(value, dict)))
        return {names(name): item(value[name]) for name in sorted(value, key=names)}

    def terms(self, value: Any) -> Terms:
        return self.keyed(value, self.vectors, self.number)

    def vec(self, value: Any) -> Vec:
        return Vec(self.terms(value))

    def form(self, value: Any) -> Form:
        def product(entry: Any) -> tuple[Number, Vec, Vec]:
            record = _record(entry, "weight left", "right")
            left = self.vec(record["left"])
            return self.number(record["weight"]), left, self.vec(record["right"]) if "right" in record else left

        record = _record(value, "", "products scalars constant")
        scalars = self.keyed(record.get("scalars", {}), self.scalars, self.number)
        return Form(
            tuple(_list(record.get("products", []), product)), scalars, self.number(record.get("constant", "0"))
        )

    def content(self, document: Any, facts: Facts) -> Content:
        record = _record(
            document, "format version statement", "range constants lemmas upper floor witness claim counterexample"
        )

        def part(key: str, reader: Callable[[Any], T]) -> T | None:
            try:
                return reader(record[key]) if key in record else None
            except InputError as error:
                raise type(error)(f'in "{key}": {error}') from None

        if span := part("range", _range):
            self.names = enter(span, facts)
        part("constants", lambda value: _list(value, self.constant))
        statement: Any = part("statement", self.statement)
        lemmas = part("lemmas", lambda value: _list(value, self.lemma)) or ()
        upper, floor, claim = part("upper", self.upper), part("floor", self.proof), part("claim", self.number)
        counterexample, witness = part("counterexample", self.witness), part("witness", self.witness)
        return Content(statement, lemmas, upper, floor, witness, claim, span, counterexample)

    def constant(self, value: Any) -> None:
        name, text = _list(value, _text, 2)
        x = self.number(text)
        # Kept whole, a long constant cancels against itself in the test for zero.
        is_long = isinstance(x, Real) and not x.scope and not (is_algebraic(x.atoms) and len(x.num) == 1)
        bind(self.names, name, alias(x) if is_long else x)

    def statement(self, value: Any) -> Statement:
        own = "recurrence" if "recurrence" in _typed(value, dict) else "hypotheses metrics"
        record = _record(value, f"vectors scalars functions steps {own}")
        limits.at_most(len(_typed(record["vectors"], list)), limits.VECTORS, "the number of vectors")
        definitions = {}
        for entry in _list(record["vectors"], lambda entry: _record(entry, "name", "equals")):
            if "equals" in entry:
                definitions[len(self.vectors)] = self.terms(entry["equals"])
            self.vectors.declare(entry["name"])
        _list(record["scalars"], self.scalars.declare)
        members = _list(record["functions"], self.function)
        steps = _list(record["steps"], lambda entry: self.step(entry, members))
        recurrence = self.recurrence(record["recurrence"]) if "recurrence" in record else None
        if recurrence:
            hypotheses, metrics = recurrence.problem()
        else:
            hypotheses, metrics = _list(record["hypotheses"], self.hypothesis), _list(record["metrics"], self.form)
        return Statement(
            list(self.vectors), definitions, list(self.scalars), members, steps, hypotheses, metrics, recurrence
        )

    def function(self, value: Any) -> Function:
        record = _record(value, "name class parameters samples", "single_valued")
        if _typed(record["class"], str) not in CLASSES:
            raise InputError(f"the class {record['class'][:60]!r} is unknown")
        readers: dict[Any, Callable[[Any], Any]] = {
            "Number": self.number,
            "Limit": lambda text: None if text == "inf" else self.number(text),
            "Option": lambda text: None if text is None else self.number(text),
            "Numbers": lambda texts: tuple(self.numbers(texts)),
            "VectorIndex": lambda name: None if name is None else self.vectors(name),
            "FunctionIndex": self.functions,
        }
        wanted = fields(CLASSES[record["class"]])
        given = _record(record["parameters"], " ".join(field.name for field in wanted))
        kind = CLASSES[record["class"]](**{field.name: readers[field.type](given[field.name]) for field in wanted})

        def sample(entry: Any) -> Sample:
            size = kind.sample_size()
            names = _list(entry, _text, size + kind.has_values)
            return Sample(
                tuple(map(self.vectors, names[:size])), self.scalars(names[size]) if kind.has_values else None
            )

        single_valued = _typed(record.get("single_valued", False), bool)
        return Function(self.functions.declare(record["name"]), kind, _list(record["samples"], sample), single_valued)

    def step(self, value: Any, members: Sequence[Function]) -> Step:
        def term(entry: Any) -> tuple[Number, int, int]:
            record = _record(entry, "weight function sample")
            function, k = self.functions(record["function"]), _typed(record["sample"], int)
            if not 0 <= k < len(members[function].samples):
                raise InputError("a step cites a missing sample")
            return self.number(record["weight"]), function, k

        keys = {"stationary": "", "argmin": "start directions pull", "line search": "start directions"}
        kind: Any = _text(_typed(value, dict).get("kind"))
        if kind not in keys:
            raise InputError(f"the step {kind[:40]!r} is unknown")
        record = _record(value, f"kind terms {keys[kind]}")
        start, directions = self.vec(record.get("start", {})), _list(record.get("directions", []), self.vec)
        pull = self.number(record["pull"]) if "pull" in record else ZERO
        return Step(kind, _list(record["terms"], term), start, directions, pull)

    def hypothesis(self, value: Any) -> Hypothesis:
        record = _record(value, "", "nonnegative zero semidefinite")
        if len(record) != 1:
            raise InputError('a hypothesis is one of "nonnegative", "zero" and "semidefinite"')
        if "semidefinite" not in record:
            return Hypothesis([[self.form(*record.values())]], "zero" in record)
        rows = _list(record["semidefinite"], lambda row: _list(row, self.form))
        if not rows or any(len(row) != k + 1 for k, row in enumerate(rows)):
            raise InputError("a matrix is given by the rows of its lower triangle")
        return Hypothesis([[rows[max(i, j)][min(i, j)] for j in range(len(rows))] for i in range(len(rows))])

    def recurrence(self, value: Any) -> Recurrence:
        record = _record(value, "vectors scalars potential", "floor")
        vectors = self.keyed(record["vectors"], self.vectors, self.vectors)
        scalars = self.keyed(record["scalars"], self.scalars, self.scalars)
        floor = self.form(record["floor"]) if "floor" in record else None
        return Recurrence(vectors, scalars, self.form(record["potential"]), floor)

    def proof(self, value: Any) -> Proof:
        def multiplier(entry: Any) -> Multiplier:
            record = _record(entry, "rule at weight")
            weight = record["weight"]
            matrix = _list(weight, self.numbers) if isinstance(weight, list) else [[self.number(weight)]]
            return Multiplier(_text(record["rule"]), _indices(record["at"]), matrix)

        def square(entry: Any) -> tuple[Number, Vec]:
            record = _record(entry, "weight vector")
            return self.number(record["weight"]), self.vec(record["vector"])

        record = _record(value, "multipliers squares", "null")
        null = self.keyed(record["null"], self.vectors, self.terms) if "null" in record else None
        return Proof(_list(record["multipliers"], multiplier), _list(record["squares"], square), null)

    def lemma(self, value: Any) -> Lemma:
        record = _record(value, "vanishing proof")
        return Lemma(self.keyed(record["vanishing"], self.vectors, self.terms), self.proof(record["proof"]))

    def upper(self, value: Any) -> Upper:
        record = _record(value, "bound weights proof")
        bound = None if record["bound"] == "-inf" else self.number(record["bound"])
        return Upper(bound, self.numbers(record["weights"]), self.proof(record["proof"]))

    def witness(self, value: Any) -> Witness:
        def auxiliary(entry: Any) -> tuple[tuple[str, tuple[int, ...]], list[Number]]:
            record = _record(entry, "rule at values")
            return (_text(record["rule"]), _indices(record["at"])), self.numbers(record["values"])

        record = _record(value, "bound weights vectors scalars", "auxiliary")
        if growing := record["bound"] == "inf":
            if any(getattr(x, "scope", None) for x in self.names.values()):
                raise InputError("a growing witness cannot be given over a range")
            bind(self.names, "t", Eventually().t)
        scalars = self.keyed(record["scalars"], self.scalars, self.number)
        return Witness(
            self.number("t" if growing else record["bound"]),
            self.numbers(record["weights"]),
            self.keyed(record["vectors"], self.vectors, self.numbers),
            list(scalars.values()),
            dict(_list(record.get("auxiliary", []), auxiliary)),
            growing,
        )


def _range(value: Any) -> Range:
    def fact(entry: Any) -> Condition | list[str]:
        record = _record(entry, "sum" if "sum" in _typed(entry, dict) else "given")
        if "sum" in record:
            return _list(record["sum"], _text)
        left, relation, right = _list(record["given"], _text, 3)
        if relation not in ("<", "<="):
            raise InputError('a condition\'s relation is "<" or "<="')
        return Condition(left, relation == "<", right)

    def root(entry: Any) -> tuple[str, str, str]:
        name, factor, base = _list(entry, _text, 3)
        return name, factor, base

    record = _record(value, "point roots facts", "only_at_point")
    point = {name: _text(text) for name, text in sorted(_typed(record["point"], dict).items())}
    only_at_point = _typed(record.get("only_at_point", False), bool)
    return Range(point, _list(record["roots"], root), _list(record["facts"], fact), only_at_point)
