"""Whether two statements are one problem under other names, and evidence about one as evidence about the other.

Each free vector and scalar gets a random whole number, so that every vector and form has a value. Two of them are the
same if their values are. That is decided exactly, except among deeply nested roots, where 300 digits must agree.
"""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, TypeVar

from flint import arb

from ..kernel.certificate import Content, Upper
from ..kernel.classes import Function, Kind
from ..kernel.forms import Form, Terms, Vec, combine
from ..kernel.numbers import ONE, Number, ball, is_parametric, is_zero
from ..kernel.precision import working_precision
from ..kernel.proof import Lemma, Multiplier, Proof
from ..kernel.reals import atoms_of, is_algebraic
from ..kernel.roles import is_convex
from ..kernel.rules import Sample
from ..kernel.statement import Key, Rule, Statement
from ..kernel.witness import Witness
from ..numbers.recognise import NotFound
from ..sdp.program import data_of

T = TypeVar("T")
_BITS, _AGREEING_BITS = 2048, 1024
_PERMUTED = 4  # starts whose every order is tried


def match(first: Statement, second: Statement, in_any_order: bool = False) -> Match:
    """Raises `NotFound` with the first difference. Two people may declare a solution and the starts in any order."""
    counts: dict[str, Callable[[Statement], object]] = {
        "functions and operators": lambda s: len(s.functions),
        "samples": lambda s: [len(function.samples) for function in s.functions],
        "free vectors": lambda s: len(s.free),
        "scalars": lambda s: len(s.scalars),
        "steps of each kind": lambda s: dict(sorted(Counter(_steps(s)).items())),
        "metrics": lambda s: len(s.metrics),
        "conditions": lambda s: len(_conditions(s)),
        "potentials and floors": lambda s: len(_of_recurrence(s)),
    }
    for what, count in counts.items():
        _require(count(first) == count(second), f"the number of {what} is {count(first)} against {count(second)}")
    failures = []
    for starts in _orders(first, second) if in_any_order else [_starts(first)]:
        with working_precision(_BITS):
            matcher = _Matcher(first, second)
            try:
                return matcher.result(starts)
            except NotFound as difference:
                failures.append((matcher.agreements, difference))
    raise max(failures, key=lambda failure: failure[0])[1]


def _require(holds: bool, difference: str) -> None:
    if not holds:
        raise NotFound(difference)


def _steps(statement: Statement) -> list[str]:
    """A step that minimises a convex sum with a tilt says no more than its samples do, and need not be recorded."""
    implied = [s for s in statement.steps if s.kind == "argmin" and is_zero(s.pull) and is_convex(s, statement)]
    return [step.kind for step in statement.steps if step not in implied]


def _conditions(statement: Statement) -> list[Rule]:
    return [rule for rule in statement.families if rule.source != "class"]


def _of_recurrence(statement: Statement) -> list[Form]:
    recurrence = statement.recurrence
    return [recurrence.potential, *filter(None, [recurrence.floor])] if recurrence else []


def _oracle_calls(statement: Statement) -> dict[int, tuple[int, Sample]]:
    """The free vectors that answer an oracle at an earlier point, each with its function's index and its sample."""
    return {
        sample.vectors[1]: (k, sample)
        for k, function in reversed([*enumerate(statement.functions)])  # so that a vector's first sample wins
        for sample in reversed(function.samples)
        if sample.vectors[1] not in statement.definitions and sample.vectors[1] > sample.vectors[0]
    }


def _starts(statement: Statement) -> list[int]:
    """The other free vectors, such as a solution and the first iterate."""
    calls = _oracle_calls(statement)
    return [index for index in statement.free if index not in calls]


def _orders(first: Statement, second: Statement) -> Iterator[list[int]]:
    """Of the first's starts. The last has all its free vectors, each where the second has one of its role."""
    starts = _starts(first)
    yield from ([*head, *starts[_PERMUTED:]] for head in permutations(starts[:_PERMUTED]))
    ours, theirs = _roles(first), _roles(second)
    alike = {role: iter([index for index in ours if ours[index] == role]) for role in theirs.values()}
    yield [next(alike[role], -1) for role in theirs.values()]


def _roles(statement: Statement) -> dict[int, tuple[tuple[int, int], ...]]:
    """For each free vector, the functions whose points or answers depend on it, and whether a hypothesis does."""
    parts = statement.forward({index: {index: ONE} for index in statement.free})
    products = [each for h in statement.hypotheses for row in h.matrix for form in row for each in form.products]
    assumed = {index for _, u, v in products for index in (*combine(u.terms, parts), *combine(v.terms, parts))}
    places = {index: [(-1, -1)] * (index in assumed) for index in statement.free}
    for k, function in enumerate(statement.functions):
        for slot, vector in (pair for sample in function.samples for pair in enumerate(sample.vectors)):
            for index in parts[vector]:
                places[index].append((k, slot))
    return {index: tuple(sorted(found)) for index, found in places.items()}


class _Values:
    """Of one statement's vectors and scalars, as far as they are known."""

    def __init__(self, statement: Statement, convert: Callable[[Number], Any]) -> None:
        self.statement, self.convert = statement, convert
        self.vectors: dict[int, Any] = {}
        self.scalars: dict[int, Any] = {}

    def vector(self, terms: Terms) -> Any:
        return sum((self.convert(c) * self.vectors[k] for k, c in terms.items()), self.convert(0 * ONE))

    def form(self, form: Form) -> Any:
        total = self.convert(form.constant) + sum(self.convert(c) * self.scalars[k] for k, c in form.scalars.items())
        return total + sum(self.convert(c) * self.vector(u.terms) * self.vector(v.terms) for c, u, v in form.products)

    def sample(self, sample: Sample) -> list[Any]:
        return [self.vectors[index] for index in sample.vectors]

    def condition(self, rule: Rule) -> list[Any]:
        family = self.statement.families[rule]
        return [self.convert(ONE * family.equality), *(self.form(form) for row in family.matrix(()) for form in row)]


class _Matcher:
    def __init__(self, first: Statement, second: Statement) -> None:
        numbers = [*data_of(first), *data_of(second)]
        has_parameters = any(map(is_parametric, numbers))
        atoms = list({atom.key: atom for c in numbers for atom in atoms_of(c)}.values())
        is_exact = is_algebraic(atoms) or has_parameters
        self.convert: Callable[[Number], Any] = (lambda x: x) if is_exact else ball
        self.one, self.other = _Values(first, self.convert), _Values(second, self.convert)
        self.found, self.agreements = Match(first, second, {}, {}, {}, {}, {}), 0
        for index in range(len(first.vectors)):
            is_free = index not in first.definitions
            self.one.vectors[index] = self._random() if is_free else self.one.vector(first.definitions[index])
        self.one.scalars = {index: self._random() for index in range(len(first.scalars))}

    def _random(self) -> Any:
        return self.convert(ONE * secrets.randbits(64))

    def same(self, left: Sequence[Any], right: Sequence[Any]) -> bool:
        def equal(a: Any, b: Any) -> bool:
            if isinstance(a, arb):
                return bool(abs(a.mid() - b.mid()) * 2**_AGREEING_BITS <= 1 + abs(a.mid()))
            return is_zero(a - b)

        return len(left) == len(right) and all(map(equal, left, right))

    def take(self, candidates: dict[T, list[Any]], wanted: Sequence[Any], difference: str) -> T:
        """The first candidate with these values, which is then no longer one."""
        for key, values in candidates.items():
            if self.same(values, wanted):
                del candidates[key]
                self.agreements += 1
                return key
        raise NotFound(difference)

    def result(self, starts: Sequence[int]) -> Match:
        first, second, found = self.one.statement, self.other.statement, self.found
        self._match_vectors(starts)
        for ours, theirs in zip(first.functions, second.functions):
            self._match_function(ours, theirs)
        unmatched = [k for k in range(len(first.scalars)) if k not in found.scalars]
        found.scalars.update(zip(unmatched, (k for k in range(len(second.scalars)) if k not in found.scalars.values())))
        _require(len(set(found.scalars.values())) == len(first.scalars), "the samples share their values differently")
        self.other.scalars = {theirs: self.one.scalars[ours] for ours, theirs in found.scalars.items()}
        conditions = {rule: self.other.condition(rule) for rule in _conditions(second)}
        for rule in _conditions(first):
            found.rules[rule] = self.take(conditions, self.one.condition(rule), f"{rule} differs")
        metrics = {k: [self.other.form(form)] for k, form in enumerate(second.metrics)}
        for k, form in enumerate(first.metrics):
            found.metrics[k] = self.take(metrics, [self.one.form(form)], "the metric differs")
        forms = ([*map(side.form, _of_recurrence(side.statement))] for side in (self.one, self.other))
        _require(self.same(*forms), "the potential or its floor differs")
        return found

    def _match_vectors(self, order: Sequence[int]) -> None:
        """An oracle's answer is known by its point. The other free vectors are taken in the given order."""
        first, second = self.one.statement, self.other.statement
        our_calls, their_calls = (_oracle_calls(s) if len(order) < len(s.free) else {} for s in (first, second))
        starts = iter(order)
        answers: list[dict[int, list[Any]]] = [{} for _ in first.functions]
        for index, (k, sample) in our_calls.items():
            answers[k][index] = self.one.sample(sample)[:1]
        for index, name in enumerate(second.vectors):
            if index in second.definitions:
                self.other.vectors[index] = self.other.vector(second.definitions[index])
                continue
            if index in their_calls:
                k, (point, *_) = their_calls[index][0], their_calls[index][1].vectors
                difference = f"the point {second.vectors[point]}, at which {second.functions[k].name} is asked, differs"
                ours = self.take(answers[k], [self.other.vectors[point]], difference)
            elif (ours := next(starts, -1)) < 0:
                raise NotFound(f"{name} is free in only one of them")
            self.found.free[ours], self.other.vectors[index] = index, self.one.vectors[ours]

    def _match_function(self, ours: Function, theirs: Function) -> None:
        kinds = type(ours.kind).__name__, type(theirs.kind).__name__
        _require(kinds[0] == kinds[1], f"the class of {ours.name} is {kinds[0]} against {kinds[1]}")
        _require(ours.single_valued == theirs.single_valued, f"{ours.name} has one fixed oracle in only one of them")
        for name, kind, _ in ours.kind.parameters():
            values = (
                list(_argument(side, kind, getattr(f.kind, name)))
                for side, f in ((self.one, ours), (self.other, theirs))
            )
            _require(self.same(*values), f"the parameter {name} of {ours.name} differs")
        samples = {k: self.other.sample(sample) for k, sample in enumerate(theirs.samples)}
        places = []
        for sample in ours.samples:
            difference = f"the sample of {ours.name} at {self.one.statement.vectors[sample.vectors[0]]} differs"
            places.append(place := self.take(samples, self.one.sample(sample), difference))
            if sample.value is not None and (value := theirs.samples[place].value) is not None:
                _require(self.found.scalars.setdefault(sample.value, value) == value, difference)
        self.found.samples[ours.name] = theirs.name, places


def _argument(values: _Values, kind: Kind, given: Any) -> Iterator[Any]:
    if given is not None and kind is Kind.VECTOR:
        yield values.vectors[given]
    elif given is not None:
        yield from (values.convert(ONE * x) for x in (given if kind is Kind.NUMBERS else [given]))


@dataclass(frozen=True)
class Match:
    """What each part of the first statement is in the second."""

    first: Statement
    second: Statement
    free: dict[int, int]
    scalars: dict[int, int]
    samples: dict[str | int, tuple[str, list[int]]]  # by a function's name: its other name, and where its samples are
    rules: dict[Rule, Rule]
    metrics: dict[int, int]

    def carried(self, content: Content) -> Content:
        """The same evidence about the second statement."""
        return replace(
            content,
            statement=self.second,
            lemmas=[Lemma(self._rows(lemma.vanishing), self._proof(lemma.proof)) for lemma in content.lemmas],
            upper=content.upper and self.upper(content.upper),
            short_proof=content.short_proof and self.upper(content.short_proof),
            floor=content.floor and self._proof(content.floor),
            witness=content.witness and self._witness(content.witness),
            relaxation=content.relaxation and self._witness(content.relaxation),
            counterexample=content.counterexample and self._witness(content.counterexample),
        )

    def upper(self, upper: Upper) -> Upper:
        return Upper(upper.bound, _in_order(self.metrics, upper.weights), self._proof(upper.proof))

    def key(self, rule: Rule, at: Sequence[int]) -> Key:
        if rule.source != "class":
            return self.rules[rule], ()
        name, places = self.samples[rule.owner]
        kind = next(function.kind for function in self.first.functions if function.name == rule.owner)
        each = [places] * len(at)
        if rule.name == "adjoint":  # its first sample is of the operator that is transposed
            each[0] = self.samples[self.first.functions[vars(kind)["of"]].name][1]
        _require(bool(at) or places == sorted(places), f"the samples of {name} come in another order")
        return Rule("class", name, rule.name), tuple(own[k] for own, k in zip(each, at))

    def _rows(self, rows: Mapping[int, Terms]) -> dict[int, Terms]:
        return {self.free[key]: {self.free[k]: c for k, c in terms.items()} for key, terms in rows.items()}

    def _proof(self, proof: Proof) -> Proof:
        multipliers = [Multiplier(*self.key(m.rule, m.at), m.weight) for m in proof.multipliers]
        images = self._images() if proof.squares else {}
        squares = [(weight, Vec(combine(u.terms, images))) for weight, u in proof.squares]
        return Proof(multipliers, squares, None if proof.null is None else self._rows(proof.null))

    def _images(self) -> dict[int, Terms]:
        """Each vector in the second statement's: as one of them where a sample says which."""
        images: dict[int, Terms] = {ours: {theirs: ONE} for ours, theirs in self.free.items()}
        for ours, theirs in zip(self.first.functions, self.second.functions):
            for sample, place in zip(ours.samples, self.samples[ours.name][1]):
                images |= {
                    a: {b: ONE} for a, b in zip(sample.vectors, theirs.samples[place].vectors) if a not in images
                }
        for index, terms in self.first.definitions.items():
            images.setdefault(index, combine(terms, images))
        return images

    def _witness(self, witness: Witness) -> Witness:
        return replace(
            witness,
            vectors={self.free[index]: u for index, u in witness.vectors.items()},
            scalars=_in_order(self.scalars, witness.scalars),
            auxiliary={self.key(*key): values for key, values in witness.auxiliary.items()},
        )


def _in_order(places: Mapping[int, int], items: Iterable[T]) -> list[T]:
    return [item for _, item in sorted(enumerate(items), key=lambda pair: places[pair[0]])]
