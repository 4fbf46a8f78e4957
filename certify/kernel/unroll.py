"""A program means the statement that running it builds. Loops are unrolled, and each call of an oracle is a sample."""

import ast
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from . import limits
from .classes import Class, Function, Kind
from .errors import InputError
from .forms import Form, Hypothesis, Terms, Vec, scalar, symmetric, vector, weighted_sum
from .formulas import Formulas, Sum, Value
from .numbers import ONE, RESERVED, Number, inverse, is_positive, is_zero
from .recurrence import Recurrence
from .rules import Sample
from .statement import Statement
from .steps import Step
from .syntax import indexed, parse_program

WORDS = RESERVED | {
    *("norm2", "inner", "sum", "max", "min", "abs", "mod", "grad", "through", "vector", "scalar"),
    *("solution", "subgradient", "prox", "argmin", "search", "sample", "assume", "semidefinite", "metric", "claim"),
    *("potential", "floor", "becomes"),
}
_STEPS = ("solution", "prox", "argmin", "search")
_RELATIONS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Eq: operator.eq}
_StepTerms = list[tuple[Number, int, int]]


@dataclass(frozen=True)
class Program:
    """`values` has what each name stands for, `steps` the indices of the steps that each line took.

    `reached` has the lines that were run and the counters that took a value: nothing else is known to make sense.
    `sums` has the functions that a formula declared or asked, each time that it did.
    """

    lines: Sequence[str]
    body: Sequence[ast.stmt]
    values: dict[str, Value]
    steps: dict[ast.expr, list[int]]
    claim: tuple[ast.expr, Number] | None
    reached: set[ast.AST]
    sums: dict[ast.expr, list[Sum]]


def unroll(
    lines: Sequence[str], parameters: dict[str, Number], class_named: Callable[[str], type[Class]]
) -> tuple[Statement, Program]:
    run, body, formula = _Unrolling(parameters, class_named), parse_program(lines), None
    match body:
        case [*_, ast.Expr(ast.Call(ast.Name("claim"), [last], []))]:
            body, formula = body[:-1], last
    run.block(body)
    claim = (formula, run.number(formula)) if formula else None
    return run.statement(), Program(lines, body, run.values, run.steps_of, claim, run.reached, run.sums)


@dataclass
class _Oracle:
    """A function, with the indices of its samples at each point. At the `chosen` points, a line picks its answer."""

    name: str
    kind: Class
    single_valued: bool
    has_one_answer: bool
    samples: list[Sample] = field(default_factory=list)
    at: dict[int, list[int]] = field(default_factory=dict)
    chosen: set[int] = field(default_factory=set)


class _Unrolling(Formulas):
    def __init__(self, parameters: dict[str, Number], class_named: Callable[[str], type[Class]]) -> None:
        super().__init__(parameters)
        self.class_named = class_named
        self.vectors: list[str] = []
        self.definitions: dict[int, Terms] = {}
        self.scalars: list[str] = []
        self.oracles: list[_Oracle] = []
        self.steps: list[Step] = []
        self.steps_of: dict[ast.expr, list[int]] = {}
        self.hypotheses: list[Hypothesis] = []
        self.forms: dict[str, list[Form]] = {"metric": [], "potential": [], "floor": []}
        self.moves: tuple[dict[int, int], dict[int, int]] = {}, {}  # of a recurrence's vectors, and of its scalars
        self.is_in_state = False  # `becomes` alone may refer by `grad` to an answer that a line has picked

    def statement(self) -> Statement:
        functions = [Function(f.name, f.kind, f.samples, f.single_valued) for f in self.oracles]
        parts = self.vectors, self.definitions, self.scalars, functions, self.steps
        match self.forms["metric"], self.forms["potential"], self.forms["floor"]:
            case metrics, [], [] if not any(self.moves):
                return Statement(*parts, self.hypotheses, metrics)
            case [], [potential], ([] | [_]) as floor if not self.hypotheses:
                recurrence = Recurrence(*self.moves, potential, *floor)
                return Statement(*parts, *recurrence.problem(), recurrence)
        raise InputError("a program has either hypotheses and metrics, or one potential with its state and floor")

    def block(self, body: Sequence[ast.stmt]) -> None:
        for line in body:
            limits.spend(300)
            self.reached.add(line)
            match line:
                case ast.For(ast.Name() as counter, ast.Call(ast.Name("through"), [first, last], []), inner, []):
                    for _ in self.passes(counter, first, last):
                        self.block(inner)
                case ast.If(ast.Compare(a, [relation], [b]), inner, otherwise):
                    self.block(inner if _RELATIONS[type(relation)](self.number(a), self.number(b)) else otherwise)
                case ast.Assign([ast.Name(stem)], ast.List(items)):
                    for k, item in enumerate(items):
                        self.define(indexed(stem, [k]), self.number(item))
                case ast.Assign([target], formula):
                    self.assign(self.name(target), formula)
                case ast.Expr(formula):
                    self.state(formula)
                case _:
                    raise InputError(f"{ast.unparse(line)[:80]!a} is not a line of a program")

    def define(self, name: str, value: Value) -> None:
        if name in WORDS:
            raise InputError(f"{name!a} is a word of the format, and cannot be a name")
        super().define(name, value)

    def assign(self, name: str, formula: ast.expr) -> None:
        value: Value
        match formula:
            case ast.Call(ast.Name("scalar"), [], []):
                value = scalar(self.new_scalar(name))
            case ast.Call(ast.Name(word), arguments, []) if word in ("vector", "subgradient", *_STEPS):
                value, taken = vector(self.unknown(name, word, arguments)), self.steps_of.setdefault(formula, [])
                taken += [len(self.steps) - 1] * (word in _STEPS)
            case ast.Call(ast.Name(word), [], given):
                value = self.declare(name, self.class_named(word), given)
                self.sums.setdefault(formula, []).append(value)
            case _:
                value = self.value(formula)
                value = vector(self.named(name, value)) if isinstance(value, Vec) else value
        if isinstance(value, Vec) and (index := _only(value.terms)) is not None and "(" in self.vectors[index]:
            self.vectors[index] = name  # the program's own name is better than f'(x), or than A(A(A(x)))
        self.define(name, value)

    def state(self, formula: ast.expr) -> None:
        match formula:
            case ast.Call(ast.Name("assume"), [ast.Compare(a, [ast.LtE() | ast.Eq() as relation], [b])], []):
                less, more = self.typed(a, Form), self.typed(b, Form)
                self.hypotheses.append(Hypothesis([[more - less]], isinstance(relation, ast.Eq)))
            case ast.Call(ast.Name("semidefinite"), rows, []):
                lower = [row.elts if isinstance(row, ast.List) else [] for row in rows]
                self.hypotheses.append(symmetric([[self.typed(entry, Form) for entry in row] for row in lower]))
            case ast.Call(ast.Name("metric" | "potential" | "floor" as role), [form], []):
                self.forms[role].append(self.typed(form, Form))
            case ast.Call(ast.Name("sample"), [functions, point, gradient], []):
                self.place(self.typed(functions, Sum), self.point(point), self.typed(gradient, Vec))
            case ast.Call(ast.Name("becomes"), [before, after], []):
                self.is_in_state = True
                self.becomes(self.value(before), self.value(after))
                self.is_in_state = False
            case ast.Call(function, [point], []):
                self.evaluated(self.typed(function, Sum), point)
            case _:
                raise InputError(f"{ast.unparse(formula)[:80]!a} is not a line of a program")

    def declare(self, name: str, of_class: type[Class], given: list[ast.keyword]) -> Sum:
        formulas = {keyword.arg: keyword.value for keyword in given}
        if len(formulas) < len(given) or not formulas.keys() <= {"choices", *(p.name for p in of_class.parameters())}:
            raise InputError(f"a parameter of {of_class.__name__} is unknown or repeated")
        kind = of_class(**{p.name: self.argument(p.kind, formulas.get(p.name)) for p in of_class.parameters()})
        if of_class.__name__ == "BlockPartition" or ("choices" in formulas and self.integer(formulas["choices"]) != 1):
            raise InputError("a program has no partition, and `choices` can only be 1")
        self.oracles.append(_Oracle(name, kind, "choices" in formulas, "choices" in formulas or kind.is_continuous()))
        return Sum({len(self.oracles) - 1: ONE})

    def argument(self, kind: Kind, formula: ast.expr | None) -> object:
        """One that is left out is infinite or absent."""
        match kind, formula:
            case Kind.LIMIT | Kind.OPTION | Kind.VECTOR, None:
                return None
            case Kind.NUMBER | Kind.LIMIT | Kind.OPTION, ast.expr() as given:
                return self.number(given)
            case Kind.VECTOR, ast.expr() as given:
                return self.point(given)
            case Kind.FUNCTION, ast.expr() as given if (index := _only(self.typed(given, Sum).terms)) is not None:
                return index
        raise InputError("a parameter of a class is missing, or is not of its kind")

    def unknown(self, name: str, word: str, arguments: list[ast.expr]) -> int:
        """A vector that the line does not give by a formula."""
        if (word, arguments) == ("vector", []):
            return self.new_vector(name)
        functions, *rest = self.typed(arguments[0], Sum) if arguments else Sum({}), *arguments[1:]
        match word, rest:
            case "subgradient", [point]:
                return self.named(name, self.total_gradient(self.choose(functions.terms, self.point(point))))
            case "solution", []:
                x = self.new_vector(name)
                self.steps.append(Step("stationary", self.place(functions, x, Vec({}))))
            case "prox", [size, start]:
                length, origin = self.number(size), self.typed(start, Vec)
                if not is_positive(length):
                    raise InputError("the size of a proximal step is not known to be positive")
                only = _only(functions.terms)
                gradient = vector(self.new_vector(f"sum'({name})" if only is None else self.answer_name(only, name)))
                x = self.new_vector(name, origin - length * gradient)
                self.steps.append(Step("argmin", self.place(functions, x, gradient), origin, (), inverse(length)))
            case "argmin", [direction]:
                tilt, x = self.typed(direction, Vec), self.new_vector(name)
                self.steps.append(Step("argmin", self.place(functions, x, tilt), None, [tilt]))
            case "search", [start, *directions]:
                origin, *along = (self.typed(u, Vec) for u in (start, *directions))
                x = self.new_vector(name)
                self.steps.append(Step("line search", self.answers(functions, x), origin, along))
            case _:
                raise InputError(f"there is no step {word!a} with {len(arguments)} arguments")
        return x

    def call(self, word: str, arguments: list[ast.expr]) -> Value:
        if word == "grad" and len(arguments) == 2:
            return self.total_gradient(self.answers(self.typed(arguments[0], Sum), self.point(arguments[1])))
        return super().call(word, arguments)

    def evaluated(self, functions: Sum, point: ast.expr) -> Value:
        """The value of functions, or the image of operators."""
        x, kinds = self.point(point), {self.oracles[k].kind.has_values for k in functions.terms}
        if kinds == {False}:
            return self.total_gradient(self.answers(functions, x))
        if kinds != {True}:
            raise InputError("a sum of functions and operators has no value")
        first = ((weight, k, self.first_sample(k, x)) for k, weight in functions.terms.items())
        return weighted_sum((weight, self.oracles[k].samples[j].f) for weight, k, j in first)

    def answers(self, functions: Sum, x: int) -> _StepTerms:
        for oracle in (self.oracles[k] for k in functions.terms):
            if x in oracle.chosen and not (oracle.has_one_answer or (self.is_in_state and len(oracle.at[x]) == 1)):
                raise InputError(f"{oracle.name!a} may have several answers at {self.vectors[x]!a}: say which is meant")
        return [(weight, k, self.first_sample(k, x)) for k, weight in functions.terms.items()]

    def first_sample(self, k: int, x: int) -> int:
        return self.oracles[k].at[x][0] if x in self.oracles[k].at else self.ask(k, x)

    def choose(self, terms: Terms, x: int) -> _StepTerms:
        for k in terms:
            self.oracles[k].chosen.add(x)
        return [(weight, k, self.ask(k, x)) for k, weight in terms.items()]

    def ask(self, k: int, x: int) -> int:
        """The index of a new sample with a free answer, unless the oracle has given its one answer there."""
        if x in self.oracles[k].at and self.oracles[k].has_one_answer:
            return self.first_sample(k, x)
        return self.add_sample(k, x, self.new_vector(self.answer_name(k, self.vectors[x], x)))

    def place(self, functions: Sum, x: int, gradient: Vec) -> _StepTerms:
        """Samples at x whose weighted answers add up to the gradient. The last term takes what the others leave."""
        if not functions.terms:
            raise InputError("the terms of a sum of functions cancel")
        *others, (last, weight) = functions.terms.items()
        terms = self.choose(dict(others), x)
        self.oracles[last].chosen.add(x)
        rest: Vec = inverse(weight) * (gradient - self.total_gradient(terms))
        answer = self.named(self.answer_name(last, self.vectors[x], x), rest)
        return [*terms, (weight, last, self.add_sample(last, x, answer))]

    def add_sample(self, k: int, x: int, answer: int) -> int:
        oracle = self.oracles[k]
        earlier = oracle.at.setdefault(x, [])
        value = oracle.samples[earlier[0]].value if earlier else None
        if oracle.kind.has_values and not earlier:
            value = self.new_scalar(f"{oracle.name}({self.vectors[x]})")
        earlier.append(len(oracle.samples))
        oracle.samples.append(Sample((x, answer), value))
        return earlier[-1]

    def total_gradient(self, terms: _StepTerms) -> Vec:
        return sum((weight * self.oracles[k].samples[j].g for weight, k, j in terms), Vec({}))

    def answer_name(self, k: int, point: str, x: int = -1) -> str:
        """f'(x) or A(x), which no name of the program can be. A further answer at that point gets a number."""
        oracle = self.oracles[k]
        name = f"{oracle.name}'({point})" if oracle.kind.has_values else f"{oracle.name}({point})"
        earlier = len(oracle.at.get(x, ()))
        return f"{name}#{earlier + 1}" if earlier else name

    def point(self, formula: ast.expr) -> int:
        if (index := _only(self.typed(formula, Vec).terms)) is None:
            raise InputError(f"{ast.unparse(formula)[:80]!a} must be a vector that has a name")
        return index

    def named(self, name: str, u: Vec) -> int:
        """A vector that equals another as it stands is that one."""
        return self.new_vector(name, u) if (index := _only(u.terms)) is None else index

    def new_vector(self, name: str, definition: Vec | None = None) -> int:
        limits.at_most(len(self.vectors) + 1, limits.VECTORS, "the number of vectors")
        limits.at_most(len(name), limits.NAME_LENGTH, "the length of a name")
        if definition is not None:
            self.definitions[len(self.vectors)] = definition.terms
        self.vectors.append(name)
        return len(self.vectors) - 1

    def new_scalar(self, name: str) -> int:
        self.scalars.append(name)
        return len(self.scalars) - 1

    def becomes(self, before: Value, after: Value) -> None:
        is_scalar = isinstance(before, Form)
        old, new = _index_of(before), _index_of(after)
        if type(before) is not type(after) or old is None or new is None or old in self.moves[is_scalar]:
            raise InputError("a state is made of named vectors and values, each of which becomes one other")
        self.moves[is_scalar][old] = new


def _index_of(value: Value) -> int | None:
    if isinstance(value, Form):
        return _only(value.scalars) if not value.products and is_zero(value.constant) else None
    return _only(value.terms) if isinstance(value, Vec) else None


def _only(terms: Terms) -> int | None:
    """The key of a combination that is just one thing, with the weight 1."""
    return next((key for key, c in terms.items() if len(terms) == 1 and is_zero(c - 1)), None)
