"""A second checker that follows docs/format.md and docs/classes.md, and shares no code with the kernel.

It is the tests' oracle. It is exact in Q(sqrt(10)), it checks a range at one point, and it knows no growing witness.
"""

from functools import partial
from itertools import combinations, product
from types import SimpleNamespace

from second_classes import curvature, is_realised, rules
from second_members import Member
from second_numbers import Invalid as Invalid
from second_numbers import Q, need, number
from second_program import unrolled


class Sum(dict):
    """A vector (keyed by free vectors) or a form (keyed by pairs of them, by scalars, and by 1)."""

    def __add__(self, other):
        other = other if isinstance(other, Sum) else Sum({1: Q(other)})
        both = {key: self.get(key, 0) + other.get(key, 0) for key in {**self, **other}}
        return Sum({key: c for key, c in both.items() if c != 0})

    def __mul__(self, c):
        return Sum({key: value * c for key, value in self.items() if c != 0})

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, c):
        return self * (1 / Q(c))

    def __matmul__(self, other):
        return sum((Sum({frozenset((i, j)): a * b for j, b in other.items()}) for i, a in self.items()), Sum())


def unit(key):
    return Sum({key: Q(1)})


def rank(matrix):
    """The rank of a symmetric matrix, or None if it is not positive semidefinite."""
    if not matrix:
        return 0
    (pivot, *first), rest = matrix[0], [row[1:] for row in matrix[1:]]
    if pivot == 0:
        return rank(rest) if all(x == 0 for x in first) else None
    below = rank([[x - a * b / pivot for x, b in zip(row, first)] for row, a in zip(rest, first)])
    return None if pivot < 0 or below is None else below + 1


class Problem:
    """A statement in its free vectors, after those of `vanishing` are replaced."""

    def __init__(self, statement, vanishing=None, original=None, number=number):
        self.number = number
        self.statement, self.vectors, self.free = statement, {}, []
        for entry in statement["vectors"]:
            name = entry["name"]
            need(name not in self.vectors)
            if "equals" in entry:
                self.vectors[name] = self.vector(entry["equals"])
            elif name in (vanishing or {}):
                self.vectors[name] = vanishing[name]
            else:
                self.vectors[name] = unit(name)
                self.free.append(name)
        self.original = original or self
        self.scalars = {name: unit(name) for name in statement["scalars"]}
        self.functions, self.rules = {}, {}
        for function in statement["functions"]:
            self.functions[function["name"]] = member = self.member(function)
            for name, *rule in rules(member, lambda k: unit(("auxiliary", k))):
                self.rules[f"{name} of {function['name']}"] = rule
        if recurrence := statement.get("recurrence"):
            self.level = self.form(recurrence["potential"])
            self.metrics = [self.form(recurrence["potential"], recurrence["vectors"] | recurrence["scalars"])]
            self.state("hypothesis 0", [[1 - self.level]])
        else:
            self.level, self.metrics = unit(1), [*map(self.form, statement["metrics"])]
            for k, hypothesis in enumerate(statement["hypotheses"]):
                ((kind, given),) = hypothesis.items()
                rows = given if kind == "semidefinite" else [[given]]
                matrix = [[self.form(rows[max(i, j)][min(i, j)]) for j in range(len(rows))] for i in range(len(rows))]
                self.state(f"hypothesis {k}", matrix, kind == "zero")
        self.steps = [self.step(k, step) for k, step in enumerate(statement["steps"])]

    def state(self, name, matrix, equality=False):
        self.rules[name] = [[], lambda: matrix, equality]

    def vector(self, terms, image=None):
        return sum((self.number(c) * self.vectors[image[k] if image else k] for k, c in terms.items()), Sum())

    def form(self, form, image=None):
        total = Sum() + self.number(form.get("constant", "0"))
        for name, c in form.get("scalars", {}).items():
            total += self.number(c) * self.scalars[image[name] if image else name]
        for p in form.get("products", []):
            total += self.number(p["weight"]) * (
                self.vector(p["left"], image) @ self.vector(p.get("right", p["left"]), image)
            )
        return total

    def member(self, function):
        def parameter(key, value):
            if value is None or value == "inf":
                return None
            named = {"center": self.vectors, "v": self.vectors, "of": self.functions, "partition": self.functions}
            if key in named:
                return named[key][value]
            return [*map(self.number, value)] if isinstance(value, list) else self.number(value)

        def sample(names):
            v = [self.vectors[name] for name in names if name not in self.scalars]
            flat = not self.original.vectors[names[1]]
            return SimpleNamespace(names=names, v=v, x=v[0], g=v[1], f=self.scalars.get(names[-1]), flat=flat)

        return SimpleNamespace(
            name=function["name"],
            kind=function["class"],
            samples=dict(enumerate(map(sample, function["samples"]))),
            single_valued=function.get("single_valued"),
            need=need,
            **{key: parameter(key, value) for key, value in function["parameters"].items()},
        )

    def step(self, k, step):
        terms = [
            (self.number(t["weight"]), f := self.functions[t["function"]], f.samples[t["sample"]])
            for t in step["terms"]
        ]
        need(len({a.names[0] for _, _, a in terms}) == 1)
        g, move = sum((w * a.g for w, _, a in terms), Sum()), terms[0][2].x - self.vector(step.get("start", {}))
        directions, pull = [*map(self.vector, step.get("directions", []))], self.number(step.get("pull", "0"))
        if step["kind"] == "line search":
            for j, direction in enumerate([move, *directions]):
                self.state(f"step {k} condition {j}", [[g @ direction]], equality=True)
        else:
            need(not g + pull * move - sum(directions, Sum()))
        return step["kind"], terms, pull, move, directions

    def matrix(self, name, at):
        over, rule, _ = self.rules[name]
        need(len(at) == len(over))
        found = rule(*(samples[k] for samples, k in zip(over, at)))
        return [[Sum() + entry for entry in row] for row in found] if isinstance(found, list) else [[found]]

    def prove(self, goal, proof):
        rest = -goal
        for multiplier in proof["multipliers"]:
            matrix, weight = self.matrix(multiplier["rule"], multiplier["at"]), multiplier["weight"]
            weight = [[*map(self.number, row)] for row in (weight if isinstance(weight, list) else [[weight]])]
            need(weight == [[*column] for column in zip(*weight)] and len(weight) == len(matrix))
            need(self.rules[multiplier["rule"]][2] or rank(weight) is not None)
            rest -= sum(w * entry for ws, row in zip(weight, matrix) for w, entry in zip(ws, row))
            need(not any(isinstance(key, tuple) for key in rest))
        for square in proof["squares"]:
            need(self.number(square["weight"]) >= 0)
            rest -= self.number(square["weight"]) * (self.vector(square["vector"]) @ self.vector(square["vector"]))
        need(rest.pop(1, 0) >= 0 and all(isinstance(key, frozenset) for key in rest))
        gram = [[Q(rest.get(frozenset((i, j)), 0)) / (1 if i == j else 2) for j in self.free] for i in self.free]
        need(rank(gram) == len(self.free) - len(proof.get("null", self.free)))

    def bound(self, upper):
        if upper["bound"] == "-inf":
            return self.prove(unit(1), upper["proof"])
        high, weights = self.number(upper["bound"]), [*map(self.number, upper["weights"])]
        need(min(weights) >= 0 and sum(weights) == 1 and (high >= 0 or "recurrence" not in self.statement))
        goal = sum(w * metric for w, metric in zip(weights, self.metrics, strict=True)) - high * self.level
        self.prove(goal, upper["proof"])
        return high

    def check_witness(self, witness):
        """Says whether the witness is realisable."""
        weights = [*map(self.number, witness["weights"])]
        rows = {name: [*map(self.number, row)] for name, row in witness["vectors"].items()}
        need(rows.keys() == set(self.free) and all(w >= 0 for w in weights))
        values = {1: Q(1)} | {name: self.number(witness["scalars"][name]) for name in self.scalars}
        for i, j in product(rows, rows):
            values[frozenset((i, j))] = sum(w * a * b for w, a, b in zip(weights, rows[i], rows[j], strict=True))
        auxiliary = {(a["rule"], tuple(a["at"])): a["values"] for a in witness.get("auxiliary", [])}

        def value(form, own=()):
            return Q(
                sum(
                    c * (self.number(own[key[1]]) if isinstance(key, tuple) else values[key]) for key, c in form.items()
                )
            )

        members = self.check_members(witness.get("members", {}), weights, rows, value)
        for name, (over, _, equality) in self.rules.items():
            for at in () if name.partition(" of ")[2] in members else product(*over):
                if equality or (len(set(at)) == len(at) and ("extension of" not in name or at[0] < at[1])):
                    found = rank([[value(x, auxiliary.get((name, at))) for x in row] for row in self.matrix(name, at)])
                    need(found == 0 if equality else found is not None)
        need(all(value(metric) >= self.number(witness["bound"]) for metric in self.metrics))
        unnamed = [f for name, f in self.functions.items() if name not in members]
        return all(self.is_real(f, value) for f in unnamed) and all(_is_step(value, members, *s) for s in self.steps)

    def check_members(self, entries, weights, rows, value):
        def coordinates(u):
            return [Q(sum(c * rows[name][axis] for name, c in u.items())) for axis in range(len(weights))]

        members = {name: Member(entry, weights, self.number) for name, entry in entries.items()}
        need(
            all(name in members for name, f in self.functions.items() if f.kind == "Transpose" and f.of.name in members)
        )
        for name, member in members.items():
            need(all(rank(matrix) is not None for matrix in member.matrices(self.functions[name], members)))
            for a in self.functions[name].samples.values():
                need(member.sample(coordinates(a.x)) == ([*map(coordinates, a.v)], a.f and value(a.f)))
        return members

    def is_real(self, member, value):
        def same(u, v):
            return value((u - v) @ (u - v)) == 0

        single = all(
            not same(a.x, b.x) or (same(a.g, b.g) and (a.f is None or value(a.f - b.f) == 0))
            for a, b in combinations(member.samples.values(), 2)
        )
        return (single or not member.single_valued) and is_realised(member, value, same, single)

    def check_recurrence(self, recurrence):
        vectors, image = recurrence["vectors"], recurrence["vectors"] | recurrence["scalars"]
        self.form(recurrence.get("floor", {}), image)
        need(all(step[0] != "line search" for step in self.steps))
        for entry in self.statement["vectors"]:
            if entry["name"] in vectors and "equals" in entry:
                need(self.vector(entry["equals"], vectors) == self.vectors[vectors[entry["name"]]])
        unanswered = {*self.free, *self.scalars} - image.keys()
        for function in self.statement["functions"]:
            need(all(image[name] == name for key in ("center", "v") if (name := function["parameters"].get(key))))
            for names in function["samples"]:
                if set(names) <= image.keys():
                    need([image[name] for name in names] in function["samples"])
                    continue
                answers = {names[1], *(name for name in names if name in self.scalars)}
                need(names[1] in self.free)
                later = set(self.free[self.free.index(names[1]) + 1 :]) - image.keys()
                need(answers <= unanswered and names[0] != names[1] and not later & self.vectors[names[0]].keys())
                unanswered -= answers
        need(not unanswered & set(self.free))


def _is_convex(terms, pull, members):
    """With the Hessians of these members, and the curvature of the other terms."""
    bounds = [(w, curvature(f)[w < 0]) for w, f, _ in terms if f.name not in members]
    named = [(w, members[f.name]) for w, f, _ in terms if f.name in members]
    if any(c is None for _, c in bounds) or any(member.kind != "quadratic" for _, member in named):
        return False
    least = pull + sum(w * c for w, c in bounds)
    parts = [member.polarised(lambda uu, um, _, w=w: w * um + least / len(named) * uu) for w, member in named]
    return rank([[*map(sum, zip(*rows))] for rows in zip(*parts)]) is not None if named else least >= 0


def _is_step(value, members, kind, terms, pull, move, directions):
    convex = _is_convex(terms, pull, {}) or _is_convex(terms, pull, members)
    if kind != "line search":
        return kind == "stationary" or any(a.f is None for _, _, a in terms) or convex
    ranks = [rank([[value(u @ v) for v in vs] for u in vs]) for vs in (directions, [*directions, move])]
    return convex and ranks[0] == ranks[1]


def parameters(document):
    """The names of the range, at its point."""
    span = document.get("range", {"point": {}, "roots": [], "facts": []})
    names = {name: number(text) for name, text in span["point"].items()}
    for name, factor, root in span["roots"]:
        need(names[root] > 0)
        names[name] = number(factor, names) * names[root] ** 2
    for left, relation, right in (fact["given"] for fact in span["facts"] if "given" in fact):
        gap = number(right, names) - number(left, names)
        need(gap > 0 or (gap == 0 and relation == "<="))
    return names


def numbers(document):
    """The reader of its numbers."""
    names = parameters(document)
    for name, text in document.get("constants", []):
        names[name] = number(text, names)
    return partial(number, names=names)


def written_out(document):
    """The same certificate with a statement in place of its program."""
    witnesses = [document.get(key, {}) for key in ("witness", "counterexample")]
    is_new = document.keys() & {"program", "short_proof", "relaxation"} or any("members" in w for w in witnesses)
    need(document["version"] in ((2,) if is_new else (1, 2)) and ("program" in document) != ("statement" in document))
    if "statement" in document:
        return document
    statement, claim = unrolled(document["program"], parameters(document))
    need(claim is None or "claim" not in document)
    return document | {"statement": statement} | ({} if claim is None else {"claim": claim})


def summary(document):
    """(status, upper, lower, relaxation_lower, verdict) of a valid certificate. Raises on any other."""
    document, number = written_out(document), numbers(document)
    statement, upper, witness = document["statement"], document.get("upper"), document.get("witness")
    original = problem = Problem(statement, number=number)
    short = document.get("short_proof")
    need(original.metrics)
    proofs = [lemma["proof"] for lemma in document.get("lemmas", [])]
    proofs += filter(None, [upper and upper["proof"], short and short["proof"], document.get("floor")])
    if recurrence := statement.get("recurrence"):
        original.check_recurrence(recurrence)
        need(all(m["rule"] != "hypothesis 0" for proof in proofs for m in proof["multipliers"]))
    for lemma in document.get("lemmas", []):
        equal = {name: problem.vector(terms) for name, terms in lemma["vanishing"].items()}
        gaps = [problem.vectors[name] - u for name, u in equal.items()]
        problem.prove(sum((u @ u for u in gaps), Sum()), lemma["proof"])
        replaced = {
            name: sum((c * equal.get(k, unit(k)) for k, c in problem.vectors[name].items()), Sum())
            for name in original.free
            if name in equal or name not in problem.free
        }
        problem = Problem(statement, replaced, original, number)
    high = upper and problem.bound(upper)
    if short:
        need(upper and "claim" in document and short["bound"] != "-inf")
        need(problem.bound(short) <= number(document["claim"]))
    if "floor" in document:
        problem.prove(problem.form(recurrence["floor"]) - problem.level, document["floor"])
    low = relaxed = None
    if witness:
        reached = number(witness["bound"])
        low, relaxed = (reached, None) if original.check_witness(witness) else (None, reached)
    if "relaxation" in document:
        need(witness)
        original.check_witness(document["relaxation"])
        relaxed = number(document["relaxation"]["bound"])
    status = ("infeasible" if upper else "unknown") if high is None else "tight" if high == low else "bounded"
    return status, high, low, relaxed, _verdict(document, original, high, low)


def _verdict(document, problem, high, low):
    claim = problem.number(document["claim"]) if "claim" in document else None
    if example := document.get("counterexample"):
        need(problem.check_witness(example) and problem.number(example["bound"]) > claim)
        return "false"
    if claim is None:
        return None
    if low is not None and low > claim:
        return "false"
    if high is None or high > claim or document.get("range", {}).get("only_at_point"):
        return "undecided"
    return "loose" if high < claim else "tight" if high == low else "holds"
