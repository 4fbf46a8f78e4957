"""The certificate's file format (docs/format.md). Anything that the format does not name is refused.

The parts that belong to other layers are described in those: ranges.py, recurrence.py and witness.py.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from . import curved, layers, limits
from .certificate import FORMAT, VERSION, Content, Upper
from .classes import Class, Function, Kind, Sample, UserDefined
from .errors import InputError, TooLarge
from .forms import Form, Hypothesis, Terms
from .numbers import Number, Symbolic
from .parser import bind
from .proof import Lemma, Multiplier, Proof
from .schema import Read, Vocabulary, citation, flag, in_order, indices, listed, optional, record, text, typed, whole
from .statement import Statement
from .steps import Step

if TYPE_CHECKING:
    from .ranges import Facts, Range
    from .witness import Witness


def read(data: bytes | str, facts: Facts | None = None) -> Content:
    """`facts` learns the range's conditions. Only the search passes its own, to see which signs are asked for."""
    limits.at_most(len(data), limits.FILE_BYTES, "the size of the file in bytes")
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    limits.at_most(sum(map(raw.count, b",[{")), limits.FILE_ITEMS, "the number of items in the file")
    try:
        document = json.loads(raw, object_pairs_hook=_without_duplicates)
    except TooLarge:
        raise
    except ValueError as error:
        raise InputError(f"the file is cut short or is not JSON ({error})") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError(f'the file is not a certificate: it lacks "format": "{FORMAT}"')
    if (version := whole(document.pop("version", None))) != VERSION:
        remedy = "upgrade pep-certify" if version > VERSION else "there is no such version"
        raise InputError(f"the file has format version {str(version)[:20]}, and this release reads {VERSION}: {remedy}")
    return _Reader(facts).content(document)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := {text(key): value for key, value in pairs}) != len(pairs):
        raise ValueError("an object repeats a key")
    return unique


def _part(key: str, item: Read[Any]) -> Read[Any]:
    """The same reader, with errors that say where."""

    def read(value: Any) -> Any:
        try:
            return item(value)
        except InputError as error:
            raise type(error)(f'in "{key}": {error}') from None

    return read


def _class_named(name: str) -> type[Class]:
    found = UserDefined if name == "UserDefined" else vars(curved).get(name)
    if found is None and ("Operator" in name or name == "Transpose"):
        layers.note("operators")
        from . import operators

        found = vars(operators).get(name)
    elif found is None:
        layers.note("further functions")
        from . import functions

        found = vars(functions).get(name)
    if not (isinstance(found, type) and issubclass(found, Class) and "wordings" in vars(found)):
        raise InputError(f"the class {name[:60]!a} is unknown")
    return found


class _Reader(Vocabulary):
    def __init__(self, facts: Facts | None) -> None:
        super().__init__()
        self.facts = facts
        self.definitions: dict[int, Terms] = {}
        self.members: list[Function] = []
        rows = self.vectors.to(self.terms)
        self.proof = record(
            Proof,
            multipliers=listed(record(Multiplier, rule=citation, at=indices, weight=self.weight)),
            squares=listed(record(in_order, weight=self.number, vector=self.vec)),
            null=optional(rows),
        )
        self.lemma = record(Lemma, vanishing=rows, proof=self.proof)
        self.upper = record(Upper, bound=self.number_or("-inf"), weights=self.numbers, proof=self.proof)

    def content(self, document: Any) -> Content:
        span, _, statement, lemmas, upper, floor, claim, counterexample, witness = record(
            in_order,
            range=optional(_part("range", self.span)),
            constants=optional(_part("constants", listed(self.constant))),
            statement=_part("statement", self.statement),
            lemmas=optional(_part("lemmas", listed(self.lemma))),
            upper=optional(_part("upper", self.upper)),
            floor=optional(_part("floor", self.proof)),
            claim=optional(_part("claim", self.number)),
            counterexample=optional(_part("counterexample", self.witness)),
            witness=optional(_part("witness", self.witness)),
        )(document)
        return Content(statement, lemmas or (), upper, floor, witness, claim, span, counterexample)

    def span(self, value: Any) -> Range:
        layers.note("algebraic numbers", "ranges")
        from .ranges import Facts, enter, read_range

        span = read_range(value)
        self.constants = enter(span, self.facts or Facts())
        return span

    def witness(self, value: Any) -> Witness:
        layers.note("witnesses")
        from .witness import read_witness

        return read_witness(value, self)

    def constant(self, value: Any) -> None:
        name, spelt = listed(text, 2)(value)
        x = self.number(spelt)
        bind(self.constants, name, x.as_constant() if isinstance(x, Symbolic) else x)

    def number_or(self, nothing: str | None) -> Read[Number | None]:
        return lambda value: None if value == nothing else self.number(value)

    def weight(self, value: Any) -> list[list[Number]]:
        return listed(self.numbers)(value) if isinstance(value, list) else [[self.number(value)]]

    def statement(self, value: Any) -> Statement:
        common: dict[str, Read[Any]] = {
            "vectors": listed(record(self.vector, name=text, equals=optional(self.terms))),
            "scalars": listed(self.scalars.declare),
            "functions": listed(self.function),
            "steps": listed(self.step),
        }
        if "recurrence" not in typed(value, dict):
            schema = record(in_order, **common, hypotheses=listed(self.hypothesis), metrics=listed(self.form))
            vectors, scalars, functions, steps, hypotheses, metrics = schema(value)
            return Statement(vectors, self.definitions, scalars, functions, steps, hypotheses, metrics)
        layers.note("loops")
        from .recurrence import read_recurrence

        schema = record(in_order, **common, recurrence=lambda entry: read_recurrence(entry, self))
        vectors, scalars, functions, steps, recurrence = schema(value)
        hypotheses, metrics = recurrence.problem()
        return Statement(vectors, self.definitions, scalars, functions, steps, hypotheses, metrics, recurrence)

    def vector(self, name: str, definition: Terms | None) -> str:
        limits.at_most(len(self.vectors) + 1, limits.VECTORS, "the number of vectors")
        if definition is not None:
            self.definitions[len(self.vectors)] = definition
        return self.vectors.declare(name)

    def function(self, value: Any) -> Function:
        # How the parameters and the samples are read depends on the class.
        name, of_class, given, samples, single_valued = record(
            in_order,
            name=text,
            **{"class": lambda entry: _class_named(text(entry))},
            parameters=lambda entry: entry,
            samples=listed(listed(text)),
            single_valued=optional(flag, False),
        )(value)
        readers: dict[Kind, Read[Any]] = {
            Kind.NUMBER: self.number,
            Kind.LIMIT: self.number_or("inf"),
            Kind.OPTION: self.number_or(None),
            Kind.NUMBERS: lambda entry: tuple(self.numbers(entry)),
            Kind.VECTOR: lambda entry: None if entry is None else self.vectors(entry),
            Kind.FUNCTION: self.functions,
        }
        kind = record(of_class, **{wanted.name: readers[wanted.kind] for wanted in of_class.parameters()})(given)

        def sample(names: list[str]) -> Sample:
            size = kind.sample_size()
            if len(names) != size + kind.has_values:
                raise InputError(f"expected a list of {size + kind.has_values}, found one of {len(names)}")
            return Sample(tuple(map(self.vectors, names[:size])), self.scalars(names[-1]) if kind.has_values else None)

        self.members.append(Function(self.functions.declare(name), kind, [*map(sample, samples)], single_valued))
        return self.members[-1]

    def step(self, value: Any) -> Step:
        def term(weight: Number, function: int, k: int) -> tuple[Number, int, int]:
            if not 0 <= k < len(self.members[function].samples):
                raise InputError("a step cites a missing sample")
            return weight, function, k

        line: dict[str, Read[Any]] = {"start": self.vec, "directions": listed(self.vec)}
        further = {"stationary": {}, "line search": line, "argmin": line | {"pull": self.number}}
        if (kind := text(typed(value, dict).get("kind"))) not in further:
            raise InputError(f"the step {kind[:40]!a} is unknown")
        terms = listed(record(term, weight=self.number, function=self.functions, sample=whole))
        return record(Step, kind=text, terms=terms, **further[kind])(value)

    def hypothesis(self, value: Any) -> Hypothesis:
        if "semidefinite" in typed(value, dict):
            return record(_symmetric, semidefinite=listed(listed(self.form)))(value)
        if "zero" in value:
            return record(lambda form: Hypothesis([[form]], equality=True), zero=self.form)(value)
        return record(lambda form: Hypothesis([[form]]), nonnegative=self.form)(value)


def _symmetric(rows: list[list[Form]]) -> Hypothesis:
    if not rows or any(len(row) != k + 1 for k, row in enumerate(rows)):
        raise InputError("a matrix is given by the rows of its lower triangle")
    return Hypothesis([[rows[max(i, j)][min(i, j)] for j in range(len(rows))] for i in range(len(rows))])
