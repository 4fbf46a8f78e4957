"""The exact runs of a method on affine members, and the witnesses that they make.

Given the matrices, each sample is a linear equation on the coordinates of the free vectors and on the offsets.
A run can be scaled: all inner products and values are multiplied by the axes' common weight, which is chosen last.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from ...kernel.forms import Form, Terms, Vec, add_into, combine
from ...kernel.members import Affine, Member, Partition
from ...kernel.numbers import ONE, ZERO, Number, inverse, is_positive, is_zero, total
from ...kernel.ranges import Eventually
from ...kernel.statement import Statement
from ...kernel.steps import Step
from ...kernel.witness import Instance, Witness
from ...numbers.convert import to_float
from ...numbers.linear import CONSTANT, Equations
from ...numbers.recognise import NotFound
from .shapes import BOUNDING_RULES, Part, Shape

Unknown = tuple[
    str, int, int
]  # "vector" or "offset", an index, and an axis; or "constant" or "scalar", an index, and 0


class Runs:
    """`solved` are the unknowns that the equations fix for generic matrices, and `chosen` are all the others.

    `conditions` are the statement's constraints that the members leave open, each with whether it is an equation.
    `searches` holds, for each line search, its point, and then its gradient, its start and its directions.
    """

    def __init__(self, statement: Statement, shape: Shape) -> None:
        self.statement, self.shape, self.axes = statement, shape, range(shape.dimension)
        self.basis, parts = statement.basis(), list(enumerate(shape.parts))
        # An oracle's answer comes after its point, so the latest vectors are solved for.
        self.unknowns: list[Unknown] = [("offset", k, axis) for k, part in parts for axis in part.offsets]
        self.unknowns += [("vector", index, axis) for index in reversed(statement.free) for axis in self.axes]
        pivots = self.equations([fmpq(3 + 2 * k * k, 7 + k) for k in range(len(shape.owners))], self.unknowns).pivots
        self.solved = [key for key in self.unknowns if key in pivots]
        self.sample_of = {a.value: (k, a) for k, part in parts if part.matrix for a in statement.functions[k].samples}
        self.chosen = [key for key in reversed(self.unknowns) if key not in pivots]
        self.chosen += [("constant", k, 0) for k, part in parts if part.has_constant]
        self.chosen += [("scalar", k, 0) for k in range(len(statement.scalars)) if k not in self.sample_of]
        if not self.chosen:
            raise NotFound("these members leave only one run")
        unnamed: dict[str | int, Part] = {statement.functions[k].name: part for k, part in parts if not part.is_named}
        self.conditions = [
            (family.matrix(at), family.equality)
            for rule, family in statement.families.items()
            if rule.source == "hypothesis"
            or (rule.owner in unnamed and (unnamed[rule.owner].is_free or rule.name in BOUNDING_RULES))
            for at in family.choices()
        ]
        self.searches = [self._search(step) for step in statement.steps if step.kind == "line search"]

    def _search(self, step: Step) -> tuple[int, list[Vec]]:
        statement, point = self.statement, step.point(self.statement)
        if any(("vector", point, axis) not in self.chosen for axis in self.axes):
            raise NotFound("the end of a line search is not free on these members")
        gradient = sum((c * statement.functions[f].samples[k].g for c, f, k in step.terms), Vec({}))
        return point, [gradient, step.start or Vec({}), *step.directions]

    def equations(self, parameters: Sequence[Number], order: Sequence[Unknown]) -> Equations:
        def coordinate(index: int, axis: int) -> Terms:
            return {("vector", key, axis): c for key, c in self.basis[index].items()}

        rows = []
        for k, (function, part) in enumerate(zip(self.statement.functions, self.shape.parts)):
            matrix = part.at(parameters)
            for x, *answers in (sample.vectors for sample in function.samples):
                for block, answer in zip(part.blocks, answers):
                    rows += [coordinate(answer, axis) for axis in self.axes if axis not in block]
                for axis, line in enumerate(matrix):
                    row = coordinate(x if axis == part.confined else answers[0], axis)
                    for other, entry in enumerate(line):
                        add_into(row, coordinate(x, other), -entry)
                    rows.append(row | ({("offset", k, axis): -ONE} if axis in part.offsets else {}))
        return Equations(rows, order)

    def witness(self, parameters: Sequence[Number], chosen: Sequence[Number], enough: Number | None) -> Witness:
        """Unchecked. If the run can be scaled without end, it is scaled past `enough`, or else it is growing."""
        equations = self.equations(parameters, [*self.solved, *reversed(self.chosen)])
        values = equations.complete(dict.fromkeys(self.solved, ZERO) | dict(zip(self.chosen, chosen)))
        for point, vectors in self.searches:
            values = self._searched(point, vectors, equations, values)
        unit = self._at_weight(ONE, parameters, values)
        instance = Instance(self.statement, unit)

        def linear(form: Form) -> tuple[Number, Number]:
            return instance.value(form) - form.constant, form.constant

        metrics = [*map(linear, self.statement.metrics)]
        lines = [(*linear(matrix[0][0]), equality) for matrix, equality in self.conditions if len(matrix) == 1]
        roots = [(-c * inverse(slope), equality or slope < 0) for slope, c, equality in lines if not is_zero(slope)]
        ends = [root for root, is_limit in roots if is_limit]
        least = max((root for root, is_limit in roots if not is_limit), key=to_float, default=ZERO)
        if not all(is_positive(slope) for slope, _ in metrics):
            ends += [least] if is_positive(least) else [ONE]
        elif not ends and all(len(matrix) == 1 for matrix, _ in self.conditions):
            if enough is None:
                t = Eventually().t
                weight = 2 * t * inverse(min((slope for slope, _ in metrics), key=to_float))
                return replace(self._at_weight(weight, parameters, values), bound=t, growing=True)
            needed = max([to_float(least), *(to_float(enough - c) / to_float(slope) for slope, c in metrics)])
            ends = [fmpq(1 + int(max(needed, 0) ** 0.5)) ** 2]
        if not is_positive(weight := min(ends, key=to_float, default=ONE)):
            raise NotFound("no multiple of the rounded run meets the hypotheses")
        bound = min(slope * weight + c for slope, c in metrics)
        return replace(self._at_weight(weight, parameters, values), bound=bound)

    def _vector(self, u: Vec, values: Mapping[Any, Number]) -> list[Number]:
        terms = combine(u.terms, self.basis)
        return [total(c * values["vector", key, axis] for key, c in terms.items()) for axis in self.axes]

    def _searched(
        self, point: int, vectors: Sequence[Vec], equations: Equations, values: dict[Any, Number]
    ) -> dict[Any, Number]:
        """Moves the point to the exact end of its search. The gradient there is affine in the steps' lengths."""
        gradient, (start, *directions) = vectors[0], (self._vector(u, values) for u in vectors[1:])

        def moved(lengths: Mapping[int, Number]) -> dict[Any, Number]:
            place = [total([start[i], *(c * directions[j][i] for j, c in lengths.items())]) for i in self.axes]
            return equations.complete(values | {("vector", point, axis): x for axis, x in enumerate(place)})

        def slopes(lengths: Mapping[int, Number]) -> list[Number]:
            g = self._vector(gradient, moved(lengths))
            return [total(a * b for a, b in zip(g, direction)) for direction in directions]

        keys, at_start = range(len(directions)), slopes({})
        columns = [slopes({j: ONE}) for j in keys]
        rows = [{CONSTANT: c} | {j: columns[j][i] - c for j in keys} for i, c in enumerate(at_start)]
        if not (lengths := Equations(rows, keys)).is_consistent:
            raise NotFound("a line search has no end on these members")
        return moved(lengths.complete(dict.fromkeys(keys, ZERO)))

    def _at_weight(self, weight: Number, parameters: Sequence[Number], values: Mapping[Any, Number]) -> Witness:
        statement, weights = self.statement, [weight] * len(self.axes)
        members: dict[int, Member] = {}
        scalars = [weight * values.get(("scalar", k, 0), ZERO) for k in range(len(statement.scalars))]
        for k, (function, part) in enumerate(zip(statement.functions, self.shape.parts)):
            offset = [ZERO if i == part.confined else values.get(("offset", k, i), ZERO) for i in self.axes]
            constant = weight * values.get(("constant", k, 0), ZERO) if function.kind.has_values else None
            member = Affine(part.at(parameters), offset, constant)
            for sample in function.samples:
                if sample.value is not None and not part.is_free:
                    scalars[sample.value] = member.value(self._vector(sample.x, values), weights)
            if part.is_named:
                members[k] = Partition(part.blocks) if part.blocks else member
        vectors = {index: [values["vector", index, axis] for axis in self.axes] for index in statement.free}
        return Witness(ZERO, weights, vectors, scalars, members=members)
