"""The certificate's file format (docs/format.md). Anything that the format does not name is refused.

The parts that belong to other layers are described in those: ranges.py, recurrence.py, unroll.py, witness.py.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from . import curved, layers, limits
from .certificate import FORMAT, VERSION, Content, Upper
from .classes import Class, Function, Kind, UserDefined
from .errors import InputError, TooLarge
from .forms import Hypothesis, Terms, symmetric
from .numbers import Number
from .proof import Lemma, Multiplier, Proof
from .rules import Sample
from .schema import Read, Vocabulary, citation, flag, listed, optional, record, text, typed, whole
from .statement import Statement
from .steps import Step

if TYPE_CHECKING:
    from .ranges import Facts, Range
    from .unroll import Program
    from .witness import Witness

_as_dict: Callable[..., dict[str, Any]] = dict  # for a record whose parts are put together afterwards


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
    if not 1 <= (version := whole(document.pop("version", None))) <= VERSION:
        remedy = "upgrade pep-certify" if version > VERSION else "there is no such version"
        raise InputError(f"the file has format version {str(version)[:20]}, and the newest is {VERSION}: {remedy}")
    return _Reader(version, facts).content(document)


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


def class_named(name: str) -> type[Class]:
    found = UserDefined if name == "UserDefined" else vars(curved).get(name)
    if found is None and ("Operator" in name or name == "Transpose"):
        layers.note("operators")
        from . import operators

        found = vars(operators).get(name)
    elif found is None:
        layers.note("functions")
        from . import functions

        found = vars(functions).get(name)
    if not (isinstance(found, type) and issubclass(found, Class) and "wordings" in vars(found)):
        raise InputError(f"the class {name[:60]!a} is unknown")
    return found


class _Reader(Vocabulary):
    def __init__(self, version: int, facts: Facts | None) -> None:
        super().__init__(version)
        self.facts = facts
        self.definitions: dict[int, Terms] = {}
        self.members: list[Function] = []
        rows = self.vectors.to(self.terms)
        self.proof = record(
            Proof,
            multipliers=listed(record(Multiplier, rule=citation, at=listed(whole), weight=self.weight)),
            squares=listed(record(lambda weight, vector: (weight, vector), weight=self.number, vector=self.vec)),
            null=optional(rows),
        )
        self.lemma = record(Lemma, vanishing=rows, proof=self.proof)
        self.upper = record(Upper, bound=self.number_or("-inf"), weights=self.numbers, proof=self.proof)

    def content(self, document: Any) -> Content:
        has_program = "program" in document
        stated: dict[str, Any] = {} if has_program else {"statement": _part("statement", self.statement)}
        parts = record(
            _as_dict,
            range=optional(_part("range", self.span)),
            program=optional(_part("program", self.since(2, self.program))),
            constants=optional(_part("constants", listed(self.constant))),
            **stated,
            lemmas=optional(_part("lemmas", listed(self.lemma))),
            upper=optional(_part("upper", self.upper)),
            short_proof=optional(_part("short_proof", self.since(2, self.upper))),
            floor=optional(_part("floor", self.proof)),
            claim=optional(_part("claim", self.number)),
            counterexample=optional(_part("counterexample", self.witness)),
            relaxation=optional(_part("relaxation", self.since(2, self.witness))),
            witness=optional(_part("witness", self.witness)),
        )(document)
        parts.pop("constants", None)  # their values are now in the numbers that name them
        if has_program:
            parts["statement"], parts["program"] = parts["program"]
            if claim := parts["program"].claim:
                if "claim" in parts:
                    raise InputError("the claim is given twice: in the program, and beside it")
                parts["claim"] = claim[1]
        return Content(**parts)

    def program(self, value: Any) -> tuple[Statement, Program]:
        layers.note("formulas", "loops", "programs")
        from .unroll import unroll

        statement, program = unroll(listed(text)(value), self.constants, class_named)
        for names, declared in (
            (self.vectors, statement.vectors),
            (self.scalars, statement.scalars),
            (self.functions, [function.name for function in statement.functions]),
        ):
            for name in declared:
                names.declare(name)
        return statement, program

    def span(self, value: Any) -> Range:
        layers.note("formulas", "algebraic numbers", "ranges")
        from .ranges import Facts, enter, read_range

        span = read_range(value)
        self.constants = enter(span, self.facts or Facts())
        return span

    def witness(self, value: Any) -> Witness:
        layers.note("matrices", "witnesses")
        from .witness import read_witness

        return read_witness(value, self)

    def number_or(self, nothing: str | None) -> Read[Number | None]:
        return lambda value: None if value == nothing else self.number(value)

    def weight(self, value: Any) -> Sequence[Sequence[Number]]:
        return listed(self.numbers)(value) if isinstance(value, list) else ((self.number(value),),)

    def statement(self, value: Any) -> Statement:
        common: dict[str, Read[Any]] = {
            "vectors": listed(record(self.vector, name=text, equals=optional(self.terms))),
            "scalars": listed(self.scalars.declare),
            "functions": listed(self.function),
            "steps": listed(self.step),
        }
        if "recurrence" not in typed(value, dict):
            parts = record(_as_dict, **common, hypotheses=listed(self.hypothesis), metrics=listed(self.form))(value)
        else:
            layers.note("loops")
            from .recurrence import read_recurrence

            parts = record(_as_dict, **common, recurrence=lambda entry: read_recurrence(entry, self))(value)
            parts["hypotheses"], parts["metrics"] = parts["recurrence"].problem()
        return Statement(definitions=self.definitions, **parts)

    def vector(self, name: str, equals: Terms | None = None) -> str:
        limits.at_most(len(self.vectors) + 1, limits.VECTORS, "the number of vectors")
        if equals is not None:
            self.definitions[len(self.vectors)] = equals
        return self.vectors.declare(name)

    def function(self, value: Any) -> Function:
        # How the parameters and the samples are read depends on the class.
        parts = record(
            _as_dict,
            name=text,
            **{"class": lambda entry: class_named(text(entry))},
            parameters=lambda entry: entry,
            samples=listed(listed(text)),
            single_valued=optional(flag),
        )(value)
        readers: dict[Kind, Read[Any]] = {
            Kind.NUMBER: self.number,
            Kind.LIMIT: self.number_or("inf"),
            Kind.OPTION: self.number_or(None),
            Kind.NUMBERS: self.numbers,
            Kind.VECTOR: lambda entry: None if entry is None else self.vectors(entry),
            Kind.FUNCTION: self.functions,
        }
        wanted = {name: readers[holds] for name, holds, _ in parts["class"].parameters()}
        kind = record(parts["class"], **wanted)(parts["parameters"])

        def sample(names: Sequence[str]) -> Sample:
            size = kind.sample_size()
            if len(names) != size + kind.has_values:
                raise InputError(f"expected a list of {size + kind.has_values}, found one of {len(names)}")
            return Sample(tuple(map(self.vectors, names[:size])), self.scalars(names[-1]) if kind.has_values else None)

        name, samples = self.functions.declare(parts["name"]), [*map(sample, parts["samples"])]
        self.members.append(Function(name, kind, samples, parts.get("single_valued", False)))
        return self.members[-1]

    def step(self, value: Any) -> Step:
        def term(weight: Number, function: int, sample: int) -> tuple[Number, int, int]:
            if not 0 <= sample < len(self.members[function].samples):
                raise InputError("a step cites a missing sample")
            return weight, function, sample

        line: dict[str, Read[Any]] = {"start": self.vec, "directions": listed(self.vec)}
        further = {"stationary": {}, "line search": line, "argmin": line | {"pull": self.number}}
        if (kind := text(typed(value, dict).get("kind"))) not in further:
            raise InputError(f"the step {kind[:40]!a} is unknown")
        terms = listed(record(term, weight=self.number, function=self.functions, sample=whole))
        return record(Step, kind=text, terms=terms, **further[kind])(value)

    def hypothesis(self, value: Any) -> Hypothesis:
        if "semidefinite" in typed(value, dict):
            return record(lambda semidefinite: symmetric(semidefinite), semidefinite=listed(listed(self.form)))(value)
        if "zero" in value:
            return record(lambda zero: Hypothesis([[zero]], equality=True), zero=self.form)(value)
        return record(lambda nonnegative: Hypothesis([[nonnegative]]), nonnegative=self.form)(value)
