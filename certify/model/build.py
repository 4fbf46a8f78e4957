"""Turns a problem into the kernel's statement."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from flint import fmpq

from ..kernel import functions, limits
from ..kernel.classes import Function
from ..kernel.errors import InputError
from ..kernel.forms import Expanded, Form, Hypothesis, Terms, Vec, combine
from ..kernel.numbers import ONE, ZERO, is_zero
from ..kernel.recurrence import Recurrence
from ..kernel.rules import Sample
from ..kernel.statement import Statement
from ..kernel.steps import Step
from .algebra import Assumption, Constraint, Expression, Point, PSDMatrix, null_point, with_sources
from .function import Call, Member
from .names import choose_names
from .objects import LOADED
from .problem import PEP
from .states import Shift

NEED_MINIMISER = (functions.ConvexQGFunction, functions.RsiEbFunction, functions.Lojasiewicz)
NEAR_MISS = 1e-3  # as far as weights with four digits can be from their sum


class Model:
    """A problem's statement, and where each of the user's objects went in it."""

    def __init__(self, problem: PEP) -> None:
        problem.prepare()
        self.members = _completed(problem.members)
        stated = dict.fromkeys([*problem.conditions, *(c for m in self.members for c in m.conditions)])
        self.conditions = [c for c in stated if c.activated and c.entries()]
        lyapunov = problem.lyapunov
        if not (problem.metrics or lyapunov):
            raise InputError("the problem has no metric: call set_performance_metric")
        if lyapunov and (problem.metrics or self.conditions):
            raise InputError("a problem with a Lyapunov function takes no metric and no constraint")
        shift = lyapunov and Shift(lyapunov, self.members)
        expressions = [*problem.metrics, *(e for c in self.conditions for e in c.entries())]
        expressions += [*filter(None, (lyapunov.potential, lyapunov.floor))] if lyapunov else []
        forms = [expression.resolved() for expression in expressions]
        self._positions = problem._positions(expressions)
        self._outputs = _compared(problem.metrics)
        self._choose_points([*problem.initial_points, *(shift.points.values() if shift else ())], forms)
        images = self._state(shift, forms) if shift else {}
        values = {call.value for m in self.members if m.kind.has_values for call in m.calls}
        self.values = sorted(values.union(*(form.scalars for form in forms)), key=lambda value: value.serial)
        self._value_index = {value: k for k, value in enumerate(self.values)}
        if any(item.is_loaded for item in (*self.points, *self.values)):
            raise InputError(LOADED)
        sources = {point: [self.points[k] for k in terms] for point, terms in self._definitions.items()}
        names = choose_names(sources, self.values, self.members, problem.initial_points)
        statement = Statement(
            [names[point] for point in self.points],
            {k: self._definitions[p] for k, p in enumerate(self.points) if p.stated is not None},
            [names[value] for value in self.values],
            [self._function(member, names[member]) for member in self.members],
            self._steps(),
            [],
            [self.form(metric) for metric in problem.metrics],
        )
        self.hypothesis_of: dict[Assumption, int] = {}
        self.statement = replace(statement, hypotheses=self._hypotheses())
        if lyapunov and shift:
            scalars = {self._value_index[a]: self._value_index[b] for a, b in shift.values.items() if a in values}
            floor = None if lyapunov.floor is None else self.form(lyapunov.floor)
            recurrence = Recurrence(images, scalars, self.form(lyapunov.potential), floor)
            hypotheses, metrics = recurrence.problem()
            self.statement = replace(statement, hypotheses=hypotheses, metrics=metrics, recurrence=recurrence)

    def missed_sum(self) -> str | None:
        """A note on the first sum of weights that is nearly, but not exactly, what a bound needs."""
        statement, sums = self.statement, []
        for index, terms in statement.basis().items():
            weights = [c for k, c in terms.items() if self.points[k] in self._positions]
            sums.append((f"the points in {statement.vectors[index]}", weights, 1))
        for form in statement.metrics:
            weights = [c for k, c in form.scalars.items() if self.values[k].is_value]
            sums.append(("the function values in the metric", weights, 0))
        for what, weights, wanted in sums:
            miss = sum(weights, ZERO) - wanted
            if isinstance(miss, fmpq) and 0 < abs(float(miss)) < NEAR_MISS:
                return (
                    f"the weights of {what} add up to {wanted} {'+' if miss > 0 else '-'} {abs(float(miss)):.3g}, not "
                    f"{wanted}, so the origin matters: compute the last weight from the others, or give 15 digits"
                )
        return None

    def _choose_points(self, wanted: list[Point], forms: list[Form]) -> None:
        """The statement names free points, samples, last iterates and points used twice. The rest are written out."""
        wanted += [point for member in self.members for call in member.calls for point in call.points]
        anchors = [getattr(member, name, None) for member in self.members for name in ("center", "v")]
        wanted += [point for point in anchors if isinstance(point, Point)]
        moves = [move for member in self.members for move in member.moves]
        roots = [*wanted, *(p for move in moves for p in (move.start, *move.directions) if p)]
        roots += [point for form in forms for _, u, v in form.products for point in (*u.terms, *v.terms)]
        points = with_sources(roots)
        uses = Counter(source for point in points for source in point.stated or ())
        needed = set(wanted)
        asked = {call.points[0] for member in self.members for call in member.calls}
        self.points: list[Point] = []
        self._definitions: dict[Point, Terms] = {}
        self._terms: dict[Point, Terms] = {}
        for point in points:
            terms = combine(point.stated or {}, self._terms)
            if point in self._outputs and (point in needed or not any(self.points[k] in asked for k in terms)):
                self._outputs.remove(point)  # it has a name anyway, or is no iterate
            shared = (uses[point] > 1 or point in self._outputs) and len(terms) > 1
            if point.stated is None or point in needed or shared or point.name:
                self._keep(point, terms)
            else:
                self._terms[point] = terms
        limits.at_most(len(self.points), limits.VECTORS, "the number of vectors")

    def _keep(self, point: Point, terms: Terms) -> None:
        self._terms[point] = {len(self.points): ONE}
        self._definitions[point] = {index: c for index, c in terms.items() if not is_zero(c)}
        self.points.append(point)

    def _state(self, shift: Shift, forms: list[Form]) -> dict[int, int]:
        """The indices of the state's vectors, each with that of its image."""
        pending = [index for point in shift.points if point in self._terms for index in self._terms[point]]
        pending += [k for form in forms for _, u, v in form.products for w in (u, v) for k in self._vec(w).terms]
        state: set[int] = set()
        while pending:
            if (index := pending.pop()) not in state:
                state.add(index)
                pending += self._definitions[self.points[index]]
        images: dict[int, int] = {}
        for index in sorted(state):
            point = self.points[index]
            image = shift.image(point)
            if image not in self._definitions:
                image = next(filter(image.coincides, self.points), image)
            if image not in self._definitions:
                moved = {source: {target: ONE} for source, target in images.items()}
                self._keep(image.named(point.name and f"{point.name}'"), combine(self._definitions[point], moved))
            images[index] = self.index(image)
        return images

    def index(self, point: Point) -> int:
        return int(next(iter(self._terms[point].keys())))

    def _vec(self, u: Vec) -> Vec:
        return Vec(combine(u.terms, self._terms))

    def form(self, expression: Expression) -> Form:
        form = expression.resolved()
        products = []
        for c, u, v in form.products:
            left = self._vec(u)
            right = left if u is v else self._vec(v)
            if left.terms and right.terms:
                products.append((c, left, right))
        return Form(tuple(products), {self._value_index[key]: c for key, c in form.scalars.items()}, form.constant)

    def _function(self, member: Member, name: str) -> Function:
        kind = member.declared(lambda item: self.index(item) if isinstance(item, Point) else self.members.index(item))
        samples = [
            Sample(tuple(map(self.index, call.points)), self._value_index[call.value] if kind.has_values else None)
            for call in member.calls
        ]
        return Function(name, kind, samples, member.reuse_gradient and not kind.is_continuous())

    def _steps(self) -> list[Step]:
        place: dict[Call, tuple[int, int]] = {
            call: (j, k) for j, member in enumerate(self.members) for k, call in enumerate(member.calls)
        }
        moves = sorted((move for m in self.members for move in m.moves), key=lambda m: m.terms[0][2].points[0].serial)
        return [
            Step(
                move.kind,
                [(weight, *place[call]) for weight, _, call in move.terms],
                Vec(self._terms[move.start]) if move.start else None,
                [Vec(self._terms[direction]) for direction in move.directions],
                move.pull,
            )
            for move in moves
        ]

    def _hypotheses(self) -> list[Hypothesis]:
        found: list[Hypothesis] = []
        for condition in self.conditions:
            self.hypothesis_of[condition] = len(found)
            if isinstance(condition, Constraint):
                found.append(Hypothesis([[-self.form(condition.expression)]], condition.equality))
            elif isinstance(condition, PSDMatrix):
                rows = [[self.form(entry) for entry in row] for row in condition.rows]
                size = range(len(rows))
                found.append(Hypothesis([[rows[max(i, j)][min(i, j)] for j in size] for i in size]))
                gaps = (rows[i][j] - rows[j][i] for i in size for j in range(i))
                found += [Hypothesis([[gap]], equality=True) for gap in gaps if not _is_trivial(gap)]
        return found


def _compared(metrics: Iterable[Expression]) -> set[Point]:
    """The combinations a and b in each metric |a - b|^2."""
    squared = [point for m in metrics for _, u, v in m.resolved().products if u is v for point in u.terms]
    pairs = [p.terms for p in squared if p.terms and list(p.terms.values()) == [ONE, -ONE]]
    return {point for pair in pairs for point in pair if point.terms}


def _is_trivial(form: Form) -> bool:
    total = Expanded([(ONE, form)])
    return all(
        map(is_zero, [total.constant, *total.scalars.values(), *(x for r in total.gram.values() for x in r.values())])
    )


def _completed(declared: Iterable[Member]) -> list[Member]:
    """The members in an order that the format allows, with the samples that their classes take for granted."""
    members: dict[Member, None] = {}
    for member in declared:
        if issubclass(member.kind, NEED_MINIMISER) and not any(c.points[1].coincides(null_point) for c in member.calls):
            member.stationary_point()
        partition, transpose = getattr(member, "partition", None), getattr(member, "T", None)
        if issubclass(member.kind, functions.BlockSmoothConvexFunctionCheap) and partition:
            members[partition] = None
            for call in member.calls:
                partition.split(call.points[1])
        members[member] = None
        if isinstance(transpose, Member) and transpose.calls:
            members[transpose] = None
    return list(members)
