"""The second checker's unrolling: from a program to the JSON of its statement, by "Programs" in docs/format.md."""

from types import SimpleNamespace

from second_classes import curvature
from second_numbers import FUNCTIONS, PI, Invalid, Q, need
from second_syntax import parse

WORDS = {
    *(*FUNCTIONS, "pi", "abs", "max", "min", "mod", "norm2", "inner", "sum", "grad", "through", "rootof", "inf"),
    *("vector", "scalar", "subgradient", "solution", "prox", "argmin", "search"),
    *("sample", "assume", "semidefinite", "metric", "potential", "floor", "becomes", "claim"),
}
# From docs/classes.md. A parameter with ? may be infinite, and one with ! may be null.
PARAMETERS = {
    "ConvexFunction UserDefined MonotoneOperator": "",
    "StronglyConvexFunction StronglyMonotoneOperator": "mu",
    "SmoothConvexFunction SmoothFunction ConvexQGFunction": "L?",
    "LipschitzOperator LinearOperator SkewSymmetricLinearOperator": "L?",
    "SmoothStronglyConvexFunction RsiEbFunction SmoothStronglyConvexQuadraticFunction SymmetricLinearOperator": "mu L?",
    "LipschitzStronglyMonotoneOperatorCheap LipschitzStronglyMonotoneOperatorExpensive": "mu L?",
    "CocoerciveStronglyMonotoneOperatorCheap CocoerciveStronglyMonotoneOperatorExpensive": "mu beta",
    "ConvexLipschitzFunction ConvexSupportFunction": "M?",
    "SmoothConvexLipschitzFunction": "L? M?",
    "ConvexIndicatorFunction": "D? R? center!",
    "SmoothQuadraticLojasiewiczFunctionCheap": "mu L alpha!",
    "SmoothQuadraticLojasiewiczFunctionExpensive": "mu L",
    "CocoerciveOperator": "beta",
    "NegativelyComonotoneOperator": "rho",
    "NonexpansiveOperator": "v!",
    "Transpose": "of",
}
CLASSES = {name: parameters.split() for names, parameters in PARAMETERS.items() for name in names.split()}


class Item:
    """A vector, a scalar or a function of the statement. Its name may change while the program runs."""

    def __init__(self, name, **parts):
        self.name = name
        vars(self).update(parts)


class Combination(dict):
    def plus(self, other):
        both = {key: self.get(key, 0) + other.get(key, 0) for key in {**self, **other}}
        return type(self)({key: c for key, c in both.items() if c != 0})

    def times(self, factor):
        return type(self)({key: factor * c for key, c in self.items() if factor != 0})

    def only(self):
        return next(iter(self)) if [*self.values()] == [1] else None


class Vector(Combination):
    def spelt(self):
        return {item.name: c for item, c in self.items()}


class Functions(Combination):
    pass


class Form(Combination):
    """Its keys are scalars, pairs of vectors, and 1."""

    def spelt(self):
        pairs = [(*key, c) for key, c in self.items() if isinstance(key, tuple)]
        return {
            "constant": Q(self.get(1, 0)),
            "scalars": {key.name: c for key, c in self.items() if isinstance(key, Item)},
            "products": [{"weight": c, "left": {u.name: Q(1)}, "right": {v.name: Q(1)}} for u, v, c in pairs],
        }


def converted(value, kind):
    if isinstance(value, Q) and kind is Form:
        return Form({1: Q(1)}).times(value)
    if isinstance(value, Q) and kind is Vector and value == 0:
        return Vector()
    need(type(value) is kind)
    return value


def plus(a, b):
    if isinstance(a, Q) and isinstance(b, Q):
        return a + b
    a, b = (b, a) if isinstance(a, Q) else (a, b)
    return a if b == 0 else a.plus(converted(b, type(a)))


def times(a, b):
    a, b = (a, b) if isinstance(a, Q) else (b, a)
    need(isinstance(a, Q))
    return a * b if isinstance(b, Q) else b.times(a)


def inner(u, v):
    return Form({(i, j): a * b for i, a in u.items() for j, b in v.items()})


def total_answer(terms):
    total = Vector()
    for weight, _, sample in terms:
        total = total.plus({sample.answer: weight})
    return total


def unrolled(lines, parameters):
    """The statement, and the claim if there is one."""
    run, body = Run(parameters), parse(lines)
    match body:
        case [*before, ("do", ("call", ("word", "claim"), [claim]))]:
            run.block(before)
            return run.statement(), run.get(claim, Q)
    run.block(body)
    return run.statement(), None


class Run:
    def __init__(self, parameters):
        self.names, self.in_becomes = dict(parameters), False
        self.vectors, self.scalars, self.functions, self.steps, self.hypotheses = [], [], [], [], []
        self.forms, self.images = {"metric": [], "potential": [], "floor": []}, {}

    def statement(self):
        def function(f):
            given = {key: value.name if isinstance(value, Item) else value for key, value in f.parameters.items()}
            samples = [[item.name for item in (a.point, a.answer, a.value) if item] for a in f.samples]
            return {"name": f.name, "class": f.kind, "parameters": given, "samples": samples, "single_valued": f.fixed}

        parts = {
            "vectors": [{"name": u.name} | ({} if u.equals is None else {"equals": u.equals}) for u in self.vectors],
            "scalars": [item.name for item in self.scalars],
            "functions": [*map(function, self.functions)],
            "steps": self.steps,
        }
        metrics, potentials, floors = self.forms.values()
        if not potentials:
            need(not floors and not self.images)
            return _spelt(parts | {"hypotheses": self.hypotheses, "metrics": metrics})
        need(len(potentials) == 1 and len(floors) <= 1 and not metrics and not self.hypotheses)
        state = {
            key: {old.name: new.name for old, new in self.images.items() if old in items}
            for key, items in (("vectors", self.vectors), ("scalars", self.scalars))
        }
        return _spelt(parts | {"recurrence": state | dict(zip(("potential", "floor"), potentials + floors))})

    def block(self, body):
        for line in body:
            match line:
                case "for", counter, ("call", ("word", "through"), [first, last]), inner:
                    self.repeat(counter, first, last, lambda inner=inner: self.block(inner))
                case "if", None, inner, _:
                    self.block(inner)
                case "if", ("<" | "<=" | "==" as relation, a, b), inner, otherwise:
                    a, b = self.get(a, Q), self.get(b, Q)
                    self.block(inner if {"<": a < b, "<=": a <= b, "==": a == b}[relation] else otherwise)
                case "=", ("word", stem), ("list", items):
                    for k, item in enumerate(items):
                        self.define(f"{stem}_{k}", self.get(item, Q))
                case "=", target, formula:
                    self.assign(self.name(target), formula)
                case "do", ("call", ("word", word), arguments) if word in WORDS:
                    self.order(word, arguments)
                case "do", ("call", _, _) as call:
                    self.value(call)
                case _:
                    raise Invalid

    def repeat(self, counter, first, last, action):
        need(counter[0] == "word")
        for k in range(self.whole(first), self.whole(last) + 1):
            self.define(counter[1], Q(k))
            action()
            del self.names[counter[1]]

    def define(self, name, value):
        need(name not in self.names and name not in WORDS)
        self.names[name] = value

    def name(self, node):
        if node[0] == "word":
            return node[1]
        need(node[0] == "indexed")
        first, *more = indices = [self.whole(index) for index in node[2]]
        return node[1] + ("_{" + ", ".join(map(str, indices)) + "}" if more or first < 0 else f"_{first}")

    def get(self, node, kind):
        return converted(self.value(node), kind)

    def whole(self, node):
        need((x := self.get(node, Q)).is_whole())
        return int(x.a)

    def point(self, node):
        need(point := self.get(node, Vector).only())
        return point

    def value(self, node):
        match node:
            case "number", x:
                return x
            case "word", "pi":
                return PI
            case "word" | "indexed", *_:
                need((name := self.name(node)) in self.names)
                return self.names[name]
            case "+" | "-" as sign, a, b:
                return plus(self.value(a), times(Q(f"{sign}1"), self.value(b)))
            case "*", a, b:
                return times(self.value(a), self.value(b))
            case "/", a, b:
                return times(self.value(a), 1 / self.get(b, Q))
            case "^", a, b:
                return self.get(a, Q) ** self.get(b, Q)
            case "call", ("word", word), arguments if word in WORDS:
                return self.operation(word, arguments)
            case "call", functions, [point]:
                return self.applied(self.get(functions, Functions), self.point(point))
        raise Invalid

    def operation(self, word, arguments):
        match word, *arguments:
            case "norm2", u:
                return inner(*[self.get(u, Vector)] * 2)
            case "inner", u, v:
                return inner(self.get(u, Vector), self.get(v, Vector))
            case "grad", functions, point:
                return self.gradient(self.get(functions, Functions), self.point(point))
            case "sum", counter, first, last, term:
                totals = [Q(0)]
                self.repeat(counter, first, last, lambda: totals.append(plus(totals[-1], self.value(term))))
                return totals[-1]
            case "max" | "min", _, _, *_:
                return {"max": max, "min": min}[word](self.get(a, Q) for a in arguments)
            case "mod", a, b if self.whole(b) > 0:
                return Q(self.whole(a) % self.whole(b))
            case _, a if word in (*FUNCTIONS, "abs"):
                return FUNCTIONS.get(word, abs)(self.get(a, Q))
        raise Invalid

    def applied(self, functions, x):
        need(len({f.is_operator for f in functions}) == 1)
        if next(iter(functions)).is_operator:
            return self.gradient(functions, x)
        return Form({self.first(f, x).value: weight for f, weight in functions.items()})

    def gradient(self, functions, x):
        for f in functions:
            is_alone = self.in_becomes and sum(a.point is x for a in f.samples) == 1
            need(f.has_one_answer or x not in f.involved or is_alone)
        return total_answer([(weight, f, self.first(f, x)) for f, weight in functions.items()])

    def first(self, f, x):
        return next((a for a in f.samples if a.point is x), None) or self.ask(f, x)

    def ask(self, f, x):
        earlier = [a for a in f.samples if a.point is x]
        return earlier[0] if earlier and f.has_one_answer else self.sample(f, x, self.vector(_answer(f, x)))

    def sample(self, f, x, answer):
        value = next((a.value for a in f.samples if a.point is x), None)
        if not value and not f.is_operator:
            self.scalars.append(value := Item(f"{f.name}({x.name})"))
        f.samples.append(Item(len(f.samples), point=x, answer=answer, value=value))
        return f.samples[-1]

    def place(self, functions, x, u):
        need(functions)
        *others, last = functions
        terms = [(functions[f], f, self.ask(f, x)) for f in others]
        rest = u.plus(total_answer(terms).times(Q(-1))).times(1 / functions[last])
        for f in functions:
            f.involved.add(x)
        return [
            *terms,
            (functions[last], last, self.sample(last, x, rest.only() or self.vector(_answer(last, x), rest))),
        ]

    def vector(self, name, equals=None):
        self.vectors.append(Item(name, equals=equals))
        return self.vectors[-1]

    def assign(self, name, formula):
        match formula:
            case "call", ("word", "vector"), []:
                value = Vector({self.vector(name): Q(1)})
            case "call", ("word", "scalar"), []:
                self.scalars.append(Item(name))
                value = Form({self.scalars[-1]: Q(1)})
            case "call", ("word", "subgradient"), [functions, point]:
                functions, x = self.get(functions, Functions), self.point(point)
                value = total_answer([(weight, f, self.ask(f, x)) for f, weight in functions.items()])
                for f in functions:
                    f.involved.add(x)
            case "call", ("word", "solution" | "prox" | "argmin" | "search" as word), [functions, *arguments]:
                value = Vector({self.step(name, word, self.get(functions, Functions), arguments): Q(1)})
            case "call", ("word", word), settings if word in CLASSES and all(s[0] == "setting" for s in settings):
                value = Functions({self.declare(name, word, settings): Q(1)})
            case _:
                value = self.value(formula)
        if isinstance(value, Vector):
            point = value.only() or self.vector(name, value)
            point.name = name if point.name.rstrip("#0123456789").endswith(")") else point.name
            value = Vector({point: Q(1)})
        self.define(name, value)

    def step(self, name, word, functions, arguments):
        match word, *arguments:
            case ["solution"]:
                terms, parts = self.place(functions, x := self.vector(name), Vector()), {"kind": "stationary"}
            case "prox", size, start:
                size, start, f = self.get(size, Q), self.get(start, Vector), functions.only()
                need(size > 0)
                g = self.vector(_answer(f, Item(name)) if f else f"sum'({name})")
                terms = self.place(functions, x := self.vector(name, start.plus({g: -size})), Vector({g: Q(1)}))
                parts = {"kind": "argmin", "start": start, "directions": [], "pull": 1 / size}
            case "argmin", u:
                u = self.get(u, Vector)
                terms = self.place(functions, x := self.vector(name), u)
                parts = {"kind": "argmin", "start": Vector(), "directions": [u], "pull": Q(0)}
            case "search", _, *_:
                (start, *directions), x = [self.get(u, Vector) for u in arguments], self.vector(name)
                terms = [(weight, f, self.ask(f, x)) for f, weight in functions.items()]
                parts = {"kind": "line search", "start": start, "directions": directions}
            case _:
                raise Invalid
        self.steps.append(parts | {"terms": [{"weight": w, "function": f.name, "sample": a.name} for w, f, a in terms]})
        return x

    def declare(self, name, kind, settings):
        given, parameters = {key: formula for _, key, formula in settings}, {}
        need(len(given) == len(settings))
        fixed = "choices" in given
        need(not fixed or self.whole(given.pop("choices")) == 1)
        for marked in CLASSES[kind]:
            if (key := marked.rstrip("?!")) not in given:
                need(key != marked)
                parameters[key] = "inf" if marked.endswith("?") else None
            elif key == "of":
                parameters[key] = self.get(given.pop(key), Functions).only()
                need(parameters[key])
            else:
                parameters[key] = self.point(given.pop(key)) if key in ("center", "v") else self.get(given.pop(key), Q)
        need(not given)
        finite = {key: value for key, value in parameters.items() if isinstance(value, Q)}
        if is_operator := "Operator" in kind or kind == "Transpose":
            one = "L" in finite or finite.get("beta", 0) > 0 or kind == "NonexpansiveOperator"
        else:
            one = curvature(SimpleNamespace(kind=kind, **finite))[1] is not None
        known = {"kind": kind, "parameters": parameters, "fixed": fixed, "is_operator": is_operator}
        self.functions.append(Item(name, **known, has_one_answer=fixed or one, samples=[], involved=set()))
        return self.functions[-1]

    def order(self, word, arguments):
        match word, *arguments:
            case "sample", functions, point, u:
                self.place(self.get(functions, Functions), self.point(point), self.get(u, Vector))
            case "assume", ("<=" | "==" as relation, a, b):
                slack = self.get(a, Form).times(Q(-1)).plus(self.get(b, Form))
                self.hypotheses.append({"zero" if relation == "==" else "nonnegative": slack})
            case "semidefinite", _, *_:
                need(all(row[0] == "list" and len(row[1]) == k + 1 for k, row in enumerate(arguments)))
                rows = [[self.get(entry, Form) for entry in row] for _, row in arguments]
                self.hypotheses.append({"semidefinite": rows} if rows[1:] else {"nonnegative": rows[0][0]})
            case "metric" | "potential" | "floor", form:
                self.forms[word].append(self.get(form, Form))
            case "becomes", old, new:
                self.in_becomes = True
                old, new = self.value(old), self.value(new)
                self.in_becomes = False
                need(type(old) is type(new) and type(old) in (Vector, Form))
                old, new = old.only(), new.only()
                need(isinstance(old, Item) and isinstance(new, Item) and old not in self.images)
                self.images[old] = new
            case _:
                raise Invalid


def _answer(f, x):
    count = sum(a.point is x for a in f.samples)
    return f.name + "'" * (not f.is_operator) + f"({x.name})" + (f"#{count + 1}" if count else "")


def _spelt(value):
    if isinstance(value, (Vector, Form)):
        return value.spelt()
    if isinstance(value, dict):
        return {key: _spelt(item) for key, item in value.items()}
    return [*map(_spelt, value)] if isinstance(value, list) else value
