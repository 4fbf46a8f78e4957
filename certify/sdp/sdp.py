"""A program in numbers, scaled. Row k is  sum over its terms of u' G v  +  B[k] . F  +  b[k]."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ..kernel.forms import Terms
from ..kernel.numbers import ONE
from ..kernel.precision import cached
from ..kernel.statement import Statement
from .arithmetic import Array, Doubles, floats, independent, powers_of_two, symmetric, unit_columns
from .program import Cross, Program, solutions

_LEAST_SHIFT = 1e-9  # a scalar that moves the objective by less is taken not to move it


def combinations(la: Doubles, weights: Sequence[Terms], rows: Array) -> Array:
    """The matrix whose row k is the sum of weights[k][i] * rows[i]."""
    counts = np.array([len(terms) for terms in weights], dtype=int)
    sources = np.array([index for terms in weights for index in terms], dtype=int)
    values = la.numbers(c for terms in weights for c in terms.values())
    total, starts = la.zeros(len(weights), rows.shape[1]), np.cumsum(counts) - counts
    sizes, magnitudes = np.zeros(total.shape), np.abs(floats(rows))
    for k in range(counts.max(initial=0)):  # the k-th term of each row that has one
        longer = np.flatnonzero(counts > k)
        factors, at = values[starts[longer] + k, None], sources[starts[longer] + k]
        total[longer] += factors * rows[at]
        sizes[longer] += np.abs(floats(factors)) * magnitudes[at]
    return _without_noise(la, total, sizes)


def coordinates(la: Doubles, statement: Statement, free: Array) -> Array:
    """A row for each vector, from a row for each free one."""
    rows = la.zeros(len(statement.vectors), free.shape[1])
    rows[statement.free] = free
    values = la.numbers(c for terms in statement.definitions.values() for c in terms.values())
    start = 0
    for index, terms in statement.definitions.items():
        if terms:
            parts = rows[list(terms)] * values[start : (start := start + len(terms)), None]
            rows[index] = _without_noise(la, parts.sum(axis=0), np.abs(floats(parts)).sum(axis=0))
    return rows


def _without_noise(la: Doubles, sums: Array, sizes: Array) -> Array:
    """What has cancelled must be exactly zero, or scaling would blow it up into a constraint."""
    sums = la.cast(sums)
    sums[np.abs(floats(sums)) <= sizes * 2.0 ** (7 - la.bits)] = la.zeros(1)[0]
    return sums


class Sdp:
    """The rows are the upper triangles of the blocks in turn, with off-diagonal entries doubled.

    G = D^-1 (the Gram matrix) D^-1 for D = diag(axis_sizes); F = scalars / column_sizes; y = multipliers * row_sizes /
    objective_size. With `like`, the scales are that Sdp's, so that its iterates carry over to a higher precision.
    """

    row_sizes: Array
    columns: list[Any]
    column_sizes: Array
    has_free_objective = False  # whether the scalars alone can raise the objective, and change no row

    def __init__(self, program: Program, sizes: Mapping[Any, float], la: Doubles, like: Sdp | None = None) -> None:
        self.program, self.sizes, self.la = program, sizes, la
        statement = program.statement
        self.free_sizes = np.array([sizes.get(("vector", index), 1.0) for index in statement.free])
        self.on_axes = np.array([index not in program.null for index in statement.free], dtype=bool)
        self.axis_sizes, self.n = self.free_sizes[self.on_axes], len(program.axes)
        self.points = coordinates(la, statement, la.cast(np.diag(self.free_sizes)))
        self.rows = rows = program.rows()
        self.m = len(rows)
        self.starts = np.cumsum([0, *(len(block.rows()) for block in program.blocks)])
        self.forms = forms = [row.form for row in rows]
        self.equality = np.array([block.equality for block, _, _ in rows], dtype=bool)
        self.single = np.array([len(block.matrix) == 1 for block, _, _ in rows], dtype=bool) & ~self.equality

        self.factors: list[Terms] = []
        counts, weights = [], []
        for form in forms:
            for c, u, v in form.products:
                self.factors += [u.terms, v.terms]
                weights.append(c)
            if not form.products:
                self.factors += [{}, {}]
                weights.append(ONE)
            counts.append(max(1, len(form.products)))
        self.row_of, self.first_terms = np.repeat(np.arange(self.m), counts), np.cumsum([0, *counts[:-1]])
        both = combinations(la, self.factors, self.points)
        U, V = both[::2] * la.numbers(weights)[:, None], both[1::2]

        column = {key: k for k, key in enumerate(dict.fromkeys(key for form in forms for key in form.scalars))}
        B = la.zeros(self.m, len(column))
        places = [(k, column[key]) for k, form in enumerate(forms) for key in form.scalars]
        B[tuple(np.array(places, dtype=int).reshape(-1, 2).T)] = la.numbers(
            c for f in forms for c in f.scalars.values()
        )
        b = la.numbers(form.constant for form in forms)
        if like is None:
            self._choose_scales(list(column), floats(U), floats(V), floats(B), floats(b))
        else:
            self.row_sizes, self.columns, self.column_sizes = like.row_sizes, like.columns, like.column_sizes
        factor = la.cast(np.array([row.copies for row in rows]) / self.row_sizes)
        self.U, self.V = (la.cast(part[:, self.on_axes]) for part in (U * factor[self.row_of, None], V))
        self.B = B[:, [column[key] for key in self.columns]] * la.cast(self.column_sizes) * factor[:, None]
        self.b = b * factor
        c = la.numbers(program.objective.get(key, 0 * ONE) for key in self.columns) * la.cast(self.column_sizes)
        self.objective_size = float(powers_of_two(np.abs(floats(c)).max(initial=0.0)))
        self.c = c / self.objective_size
        self.idle: Array = self._idle_rows() if like is None else like.idle

    def _choose_scales(self, keys: list[Any], U: Array, V: Array, B: Array, b: Array) -> None:
        sized = np.array([not isinstance(key, tuple) for key in keys], dtype=bool)
        columns = np.array([self.sizes.get(key, 1.0) for key in keys])
        norms = self.sum_terms(np.linalg.norm(U, axis=1) * np.linalg.norm(V, axis=1))
        norms = np.maximum(np.maximum(norms, np.abs(b)), np.abs(B * columns)[:, sized].max(axis=1, initial=0.0))
        self.row_sizes = powers_of_two(norms)
        for size, rows in self.stacks.items():
            i, j = np.triu_indices(size)
            diagonal = norms[rows[:, i == j]]
            roots = powers_of_two(np.sqrt(np.where(diagonal > 0, diagonal, diagonal.max(axis=1, keepdims=True))))
            self.row_sizes[rows] = roots[:, i] * roots[:, j]
        B = B / self.row_sizes[:, None]
        sized[[k for k, key in enumerate(keys) if key in self.program.objective]] = False
        columns[~sized] = 1 / powers_of_two(np.abs(B[:, ~sized]).max(axis=0, initial=0.0))
        # Shifting all of a function's values changes nothing, so some scalars are held at zero: those at a solution
        # if possible, since the others can then be as small as their differences.
        # Those that are kept are the dual's equations, and the plain ones are the simplest to solve exactly.
        unit, chosen = unit_columns(B), list[int]()
        statement = self.program.statement
        points = solutions(statement)
        special = dict.fromkeys((a.value for f in statement.functions for a in f.samples if a.vectors[0] in points), 2)
        special |= dict.fromkeys(self.program.objective, 0)
        ranks = np.array([3 if isinstance(key, Cross) else special.get(key, 1) for key in keys])
        for group in (np.flatnonzero(ranks == rank) for rank in range(4)):
            chosen += group[independent(unit[:, group], unit[:, chosen])].tolist()
        # But if such a shift raises the objective, the scalar that makes it must stay, for the proof of unboundedness.
        objective = np.array([[float(key in self.program.objective) for key in keys]])
        with_objective = np.concatenate([unit, objective])
        shifts = independent(with_objective, with_objective[:, chosen], _LEAST_SHIFT) if len(chosen) < len(keys) else []
        self.has_free_objective = bool(shifts)
        chosen = sorted(chosen + shifts[:1])
        self.columns, self.column_sizes = [keys[k] for k in chosen], columns[chosen]

    def _idle_rows(self) -> Array:
        """Rows that say nothing: 0 >= 0, and equalities that follow from the others."""
        random = np.random.default_rng(0)
        U, V, B, b = map(floats, (self.U, self.V, self.B, self.b))

        def prints(count: int) -> Array:
            left, right = random.normal(size=(2, self.n, count)) / max(1, self.n) ** 0.5
            return np.column_stack([self.sum_terms((U @ left) * (V @ right) + (U @ right) * (V @ left)), B, b])

        idle = self.single & (np.abs(prints(3)).max(axis=1) < 1e-14)
        if (rows := np.flatnonzero(self.equality)).size:
            idle[rows] = True
            idle[rows[independent(prints(min(rows.size, self.n**2) + 5)[rows].T, tolerance=1e-11)]] = False
        return idle

    @cached
    def stacks(self) -> dict[int, Array]:
        """For each size above 1, the rows of each block of that size."""
        found: dict[int, list[range]] = {}
        for block, start, stop in zip(self.program.blocks, self.starts, self.starts[1:]):
            if len(block.matrix) > 1:
                found.setdefault(len(block.matrix), []).append(range(start, stop))
        return {size: np.array(rows) for size, rows in found.items()}

    def at(self, la: Doubles) -> Sdp:
        with la.context():
            return self if la.bits == self.la.bits else Sdp(self.program, self.sizes, la, self)

    def on(self, program: Program) -> Sdp:
        """The same rows with more of the free vectors held at zero."""
        sdp = copy(self)
        sdp.program, sdp.n = program, len(program.axes)
        kept = np.isin(self.program.axes, program.axes)
        sdp.on_axes, sdp.axis_sizes = np.isin(program.statement.free, program.axes), self.axis_sizes[kept]
        sdp.U, sdp.V = self.U[:, kept], self.V[:, kept]
        sdp.idle = sdp._idle_rows()
        return sdp

    def changed(self, **changes: Any) -> Sdp:
        return Sdp(replace(self.program, **changes), self.sizes, self.la)

    def sum_terms(self, array: Array, axis: int = 0) -> Array:
        return np.add.reduceat(array, self.first_terms, axis=axis)

    def apply(self, U: Array, V: Array, gram: Array) -> Array:
        products = self.la.matmul(U, gram) * V
        return self.sum_terms(products.sum(axis=1)) if self.n else self.la.zeros(self.m)

    def adjoint(self, U: Array, V: Array, y: Array) -> Array:
        return symmetric(self.la.matmul(U.T, V * y[self.row_of, None]))

    def slacks(self, gram: Array, F: Array) -> Array:
        return self.apply(self.U, self.V, gram) + self.la.matmul(self.B, F) + self.b

    def entries(self, U: Array, V: Array) -> Array:
        """The upper triangle of each row's symmetric matrix."""
        parts = [self.sum_terms(U[:, k, None] * V[:, k:] + V[:, k, None] * U[:, k:]) for k in range(self.n)]
        return np.concatenate([self.la.zeros(self.m, 0), *parts], axis=1) / 2


def unpacked(values: Array, size: int) -> Array:
    """Symmetric matrices from their upper triangles, which lie along the last axis."""
    i, j = np.triu_indices(size)
    matrices = np.empty((*values.shape[:-1], size, size), dtype=values.dtype)
    matrices[..., i, j] = matrices[..., j, i] = values
    return matrices


def packed(matrices: Array) -> Array:
    i, j = np.triu_indices(matrices.shape[-1])
    return matrices[..., i, j]


def doubling(size: int) -> Array:
    return 2 - packed(np.eye(size))
