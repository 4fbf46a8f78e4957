"""The conditions on a Lyapunov function as one matrix pencil, and the exact proofs that a point of it gives.

With the class's constraints c, V = P + nu . c and -V(next) = S + lambda . c. Then r V - V(next) has the squares S + r P
and the multipliers lambda + r nu, so the rate r enters linearly.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from ...kernel.certificate import Content
from ...kernel.forms import Form, Terms, add_into
from ...kernel.numbers import ONE, ZERO, Number, is_zero
from ...kernel.proof import Proof
from ...numbers.convert import rational
from ...numbers.linear import Equations
from ...numbers.recognise import NotFound, first_found
from ...proof.multipliers import Weights, proof_of, upper_of
from ...sdp.arithmetic import DOUBLES, Array
from ...sdp.program import METRIC, Block, Row, constraints, every_key, program_of
from .state import Template


class Weight(NamedTuple):
    """The unknown that is the multiplier of a row, in the proof of the floor or of the rate."""

    of_floor: bool
    row: Row

    def diagonal(self, k: int) -> Weight:
        return self._replace(row=Row(self.row.block, k, k))


class Conditions:
    """The unknowns are V's coefficients, by their indices, and the `Weight`s."""

    def __init__(self, template: Template) -> None:
        self.template = template
        statement, recurrence = template.statement, template.recurrence
        self.own = [k for k, index in enumerate(template.axes) if index in recurrence.vectors]
        # What each unknown adds to P and to S.
        self.rows: dict[Any, tuple[Form, Form]] = {
            k: (term, -term.renamed(recurrence.vectors, recurrence.scalars)) for k, term in enumerate(template.terms)
        }
        for block in constraints(statement, every_key(statement)):
            self._add(block)
        self.grams = np.array([[template.gram(form) for form in pair] for pair in self.rows.values()])
        norms = np.abs(self.grams).max(axis=(1, 2, 3))
        self.units = 1 / np.where(norms > 0, norms, np.median(norms[norms > 0]))

    def _add(self, block: Block) -> None:
        recurrence, matrix = self.template.recurrence, block.matrix
        if not all(is_zero(form.constant) for row in matrix for form in row):
            return  # a linear rate does not depend on scale, so a bound on a norm cannot help it
        if not all(isinstance(key, int) for row in matrix for form in row for key in form.scalars):
            return  # rules with auxiliary variables are many, and can leave the pencil without interior

        def is_known(form: Form) -> bool:
            vectors = {index for _, u, v in form.products for index in (*u.terms, *v.terms)}
            return vectors <= recurrence.vectors.keys() and form.scalars.keys() <= recurrence.scalars.keys()

        used = [i for i in range(len(matrix)) if matrix[i][i].scalars or self.template.gram(matrix[i][i]).any()]
        known = [i for i in used if is_known(matrix[i][i])]
        for row in (Row(block, i, j) for i, j in combinations_with_replacement(used, 2)):
            form = -row.copies * ONE * row.form
            self.rows[Weight(False, row)] = Form(), form
            if row.i in known and row.j in known:
                self.rows[Weight(True, row)] = form, Form()

    def _equations(self, rate: Number) -> list[Terms]:
        """The function values cancel in both proofs."""
        found: dict[Any, Terms] = {}
        for unknown, (floor, decrease) in self.rows.items():
            shifted = add_into(dict(decrease.scalars), floor.scalars, rate if isinstance(unknown, int) else ZERO)
            for side, scalars in enumerate((floor.scalars, shifted)):
                for key, c in scalars.items():
                    found.setdefault((side, key), {})[unknown] = c
        return list(found.values())

    def pencil(self) -> tuple[Array, Array, Array]:
        """A and B, and the matrix that maps their variables to the unknowns."""
        signed = [w for w in self.rows if isinstance(w, Weight) and w.row.is_signed]
        own, n = len(self.own), len(self.own) + len(self.template.axes)
        place = {w: n + k for k, w in enumerate(signed)}
        A, B = np.zeros((2, len(self.rows), n + len(place), n + len(place)))
        A[:, :own, :own] = self.grams[:, 0][:, self.own][:, :, self.own]
        A[:, own:n, own:n], B[:, own:n, own:n] = self.grams[:, 1], self.grams[:, 0]
        unit = dict(zip(self.rows, self.units))
        for k, w in enumerate(self.rows):
            if isinstance(w, Weight) and not w.row.block.equality:
                ends = w.diagonal(w.row.i), w.diagonal(w.row.j)
                entry = 1 / math.sqrt(unit[ends[0]] * unit[ends[1]])
                for stack, side in ((A, True), (B, False)) if w.of_floor else ((A, False),):
                    i, j = (place[end._replace(of_floor=side)] for end in ends)
                    stack[k, i, j] = stack[k, j, i] = entry
        rows = [DOUBLES.numbers(row.get(key, ZERO) for key in self.rows) for row in self._equations(ZERO)]
        matrix = np.array([*rows, np.zeros(len(self.rows))]) * self.units
        matrix /= np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-300)
        _, spread, right = np.linalg.svd(matrix)
        unknowns = self.units[:, None] * right[np.count_nonzero(spread > 1e-12) :].T
        return np.tensordot(unknowns.T, A, 1), np.tensordot(unknowns.T, B, 1), unknowns

    def rounded(self, x: Array, rate: fmpq) -> Content:
        """The proofs from unknowns that are strictly feasible at this rate, with as few digits as will do."""
        floor = self.template.gram(self.template.recurrence.floor or Form())[np.ix_(self.own, self.own)]
        squares = np.tensordot(x, self.grams[:, 0], 1)[np.ix_(self.own, self.own)]
        values = dict(zip(self.rows, x * 1.25 * np.trace(np.linalg.solve(squares, floor))))
        for w in self.rows:
            if isinstance(w, Weight) and w.of_floor:
                values[w._replace(of_floor=False)] += float(rate) * values[w]
        weights = sorted((w for w in values if isinstance(w, Weight)), key=lambda w: -abs(values[w]))
        equations = Equations(self._equations(rate), [*weights, *range(len(self.template.terms))])
        return first_found(lambda x: self._content(equations.complete(x), rate), self._roundings(values), "")

    def _roundings(self, values: dict[Any, float]) -> Iterator[dict[Any, Number]]:
        scale = np.max(np.abs(list(values.values())) / self.units)
        powers = [math.ceil(math.log10(scale * unit)) for unit in self.units]
        for digits in range(1, 19):
            steps = (fmpq(10) ** (power - digits) for power in powers)
            yield {key: (rational(x) / step).round() * step for (key, x), step in zip(values.items(), steps)}

    def _content(self, values: dict[Any, Number], rate: fmpq) -> Content:
        x = DOUBLES.numbers(values[key] for key in self.rows)
        of_potential = np.arange(len(x)) < len(self.template.terms)
        squares = np.tensordot(x, self.grams[:, 1], 1) + float(rate) * np.tensordot(
            x * of_potential, self.grams[:, 0], 1
        )
        if np.linalg.eigvalsh(squares)[0] < -1e-14 * np.abs(x / self.units).max():
            raise NotFound("the rounded squares are indefinite")  # much cheaper than hearing it from the kernel
        template = self.template
        potential = sum((values[k] * term for k, term in enumerate(template.terms)), Form())
        statement, null = template.with_potential(potential), template.translation
        of_rate, of_floor = (
            Weights.of({w.row: x for w, x in values.items() if isinstance(w, Weight) and w.of_floor == side})
            for side in (False, True)
        )
        unseen: dict[int, Terms] = {axis: {} for k, axis in enumerate(template.axes) if k not in self.own}
        goal = (template.recurrence.floor or Form()) - potential
        floor = proof_of(statement, goal, of_floor, Proof([], [], null | unseen))
        of_rate = of_rate.plus(Weights({(METRIC, (0,)): {(0, 0): ONE}}, rate))
        return Content(statement, (), upper_of(replace(program_of(statement, []), null=null), of_rate), floor)
