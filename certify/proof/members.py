"""Witnesses from the simplest members of the classes: on a line, with gradients that are multiples of the point.

A method that converges linearly is often slowest on one of these. The solver needs all n^2 rows to see that.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

import numpy as np
import scipy
from flint import fmpq

from ..kernel.classes import Function
from ..kernel.forms import Form
from ..kernel.numbers import ONE, ZERO, Number
from ..kernel.statement import Statement
from ..kernel.witness import Witness
from ..numbers.convert import rational
from ..numbers.recognise import Field
from ..sdp.arithmetic import Array, Multi, floats, independent, symmetric, unit_columns
from ..sdp.sdp import combinations, coordinates

_MOST_CHOICES = 8


def linear_witnesses(
    statement: Statement, sizes: Mapping[Any, float], margin: float, smallest: float, numbers: Field
) -> list[Witness]:
    """Unchecked witnesses, the best first, whose slopes lie `margin` inside their classes to survive rounding.

    No vector that matters is shorter than `smallest` times its natural size.
    """
    if any(len(a.vectors) != 2 for function in statement.functions for a in function.samples):
        return []
    width = margin**2 * smallest
    la, found = Multi(64 - int(math.log2(width))), []
    with la.context():
        points = coordinates(la, statement, la.cast(np.diag([sizes.get(("vector", k), 1.0) for k in statement.free])))
        choices = product(*(_slopes(function, rational(margin)) for function in statement.functions))
        for slopes in islice(choices, _MOST_CHOICES):
            with suppress(np.linalg.LinAlgError):  # these slopes leave no run, or an implicit step has no solution
                if witness := _Runs(la, statement, points, slopes).worst(margin, width, numbers):
                    found.append(witness)
    return sorted(found, key=lambda witness: -witness.bound)


def _slopes(function: Function, margin: fmpq) -> Iterator[Number]:
    low, high = function.kind.curvature()
    low = getattr(function.kind, "mu", ZERO) if low is None else low
    high = getattr(function.kind, "L", None) if high is None else high
    if high is None:
        yield low * (1 + margin)
    else:
        yield from (low + (high - low) * share for share in (margin, 1 - margin))


class _Runs:
    """The method's runs on the members with these slopes. They form a subspace, with one axis for each start."""

    def __init__(self, la: Multi, statement: Statement, points: Array, slopes: Sequence[Number]) -> None:
        self.la, self.statement = la, statement
        samples = [(a, slope) for function, slope in zip(statement.functions, slopes) for a in function.samples]
        self.sample_of = {a.value: a for a, _ in samples}
        equations = combinations(la, [(a.g - slope * a.x).terms for a, slope in samples], points)
        rough = unit_columns(floats(equations).T)
        rows = independent(rough)
        pivots = independent(rough[:, rows].T)
        starts = [k for k in range(points.shape[1]) if k not in pivots]
        square, rest = equations[np.ix_(rows, pivots)], equations[np.ix_(rows, starts)]
        if len(rows) != len(pivots) or not rest.size:
            raise np.linalg.LinAlgError
        self.points = la.cast(points[:, starts] - la.matmul(points[:, pivots], la.divide(square, rest)))

    def matrix(self, form: Form) -> Array:
        """Of the form less its constant. A function's value is half the product of the point and the gradient."""
        samples = [(c, self.sample_of[key]) for key, c in form.scalars.items() if key in self.sample_of]
        products = [*form.products, *((c / 2, a.x, a.g) for c, a in samples)]
        ends = combinations(self.la, [w.terms for c, u, v in products for w in (c * u, v)], self.points)
        return symmetric(self.la.matmul(ends[::2].T, ends[1::2]))

    def worst(self, margin: float, width: float, numbers: Field) -> Witness | None:
        la, statement = self.la, self.statement
        conditions = [hypothesis.matrix[0][0] for hypothesis in statement.hypotheses]
        limits = zip(la.numbers(form.constant for form in conditions), conditions)
        loads = [self.matrix(form) / -limit for limit, form in limits if limit > 0]
        if not loads:
            return None
        gains, total = [self.matrix(form) for form in statement.metrics], floats(sum(loads))
        total += 1e-9 * np.abs(total).max() * np.eye(len(total))
        start = la.cast(scipy.linalg.eigh(floats(sum(gains)), total, check_finite=False)[1][:, -1])
        if not (load := max(start @ matrix @ start for matrix in loads)) > 0:
            return None
        start = la.cast(start / (load + load * margin) ** 0.5)
        constants = la.numbers(form.constant for form in statement.metrics)
        bound = min(rational(start @ matrix @ start + c) for matrix, c in zip(gains, constants))
        line, loss = [rational(x) for x in la.matmul(self.points, start)], abs(bound) * rational(margin)

        def short(x: fmpq) -> fmpq:
            return numbers.near(x, abs(x) * rational(width))

        values = {key: line[a.vectors[0]] * line[a.vectors[1]] / 2 for key, a in self.sample_of.items()}
        return Witness(
            numbers.near(bound - 2 * loss, loss),
            [ONE],
            {index: [short(line[index])] for index in statement.free},
            [short(values.get(key, ZERO)) for key in range(len(statement.scalars))],
        )
