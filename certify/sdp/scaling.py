"""The natural size of each vector and scalar, so that the user's units never reach the solver."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy

from ..kernel.errors import TooLarge
from ..kernel.forms import Form, Terms
from ..kernel.numbers import Number
from ..kernel.reals import Real
from ..numbers.convert import enclosure
from .arithmetic import LARGEST, Array, floats, powers_of_two
from .interior import Iterate
from .program import Program

_RIDGE = 1e-11  # draws a size that nothing determines to 1
_DENSE_WORK = 1e7  # multiplications; fewer take less time than the overhead of sparse matrices
Monomial = tuple[float, tuple[Any, ...]]  # log2 of a coefficient, and the unknowns that it multiplies


def natural_sizes(program: Program) -> dict[Any, float]:
    """Powers of two, by ("vector", index) or scalar key, that make things which are added about equally large."""
    unknowns: dict[Any, int] = {}
    entries: list[tuple[int, int, int]] = []
    targets: list[float] = []
    for first, *others in _sums(program):
        for other in others:
            for side, monomial in ((1, other), (-1, first)):
                entries += [(len(targets), unknowns.setdefault(key, len(unknowns)), side) for key in monomial[1]]
            targets.append(first[0] - other[0])
    if not entries:
        return {}
    rows, columns, signs = np.array(entries).T
    matrix, solve = _least_squares(rows, columns, signs, (len(targets), len(unknowns)))
    # A coefficient far from 1 is a unit where nothing contradicts it, and otherwise just a tiny term.
    weights = trust = 1 / (1 + np.abs(targets)) ** 2
    for _ in range(5):
        weighted = matrix.T * weights
        logs = solve(weighted @ matrix, weighted @ targets)
        errors = np.abs(matrix @ logs - targets)
        if errors.max() < 4:
            break
        weights = trust / np.maximum(errors, 1)
    if np.abs(logs).max() > math.log2(LARGEST):
        raise TooLarge("the size of a vector or a value is past the limit of 1e150 either way: rescale the problem")
    return dict(zip(unknowns, np.exp2(np.round(logs)).tolist()))


def _least_squares(
    rows: Array, columns: Array, signs: Array, shape: tuple[int, int]
) -> tuple[Array, Callable[..., Array]]:
    """The matrix with these entries, and a solver for its normal equations."""
    if shape[0] * shape[1] ** 2 < _DENSE_WORK:
        np.add.at(matrix := np.zeros(shape), (rows, columns), signs)
        return matrix, lambda normal, right: np.linalg.solve(normal + _RIDGE * np.eye(shape[1]), right)
    matrix, ridge = (
        scipy.sparse.csr_array((floats(signs), (rows, columns)), shape),
        _RIDGE * scipy.sparse.eye_array(shape[1]),
    )
    return matrix, lambda normal, right: scipy.sparse.linalg.spsolve((normal + ridge).tocsc(), right)


def grown_sizes(point: Iterate) -> dict[Any, float]:
    """The sizes of a program whose solution is far larger than its data, as far as an iterate has grown towards it."""
    sdp = point.sdp
    vectors = sdp.points[:, sdp.on_axes]
    lengths = np.sqrt(np.abs(((vectors @ point.gram) * vectors).sum(axis=1)))
    seen = {("vector", index): length for index, length in enumerate(lengths)} | point.scalars
    grown = {key: float(powers_of_two(abs(x))) for key, x in seen.items() if abs(x) > sdp.sizes.get(key, 1.0)}
    return {**sdp.sizes, **grown}


def _sums(program: Program) -> Iterator[list[Monomial]]:
    for index, definition in program.statement.definitions.items():
        yield [(0.0, (("vector", index),)), *_of_vector(definition)]
    spacing = 1 + len(program.blocks) // (3 * len(program.statement.vectors) + 100)
    for k, block in enumerate(program.blocks):
        if k % spacing == 0 or len(block.key[1]) < 2:
            for i, row in enumerate(block.matrix):
                yield from filter(None, _of_form(row[i]))


def _of_vector(terms: Terms) -> list[Monomial]:
    return [(_log(c), (("vector", index),)) for index, c in terms.items()]


def _of_form(form: Form) -> Iterator[list[Monomial]]:
    parts: list[Monomial] = []
    for c, u, v in form.products:
        left = _of_vector(u.terms)
        right = left if u is v else _of_vector(v.terms)
        yield from (left,) if u is v else (left, right)
        if left and right:
            parts.append((_log(c) + left[0][0] + right[0][0], left[0][1] + right[0][1]))
    parts += [(_log(c), (key,)) for key, c in form.scalars.items() if not isinstance(key, tuple)]
    yield [(_log(form.constant), ()), *parts] if isinstance(form.constant, Real) or form.constant else parts


def _log(x: Number) -> float:
    if isinstance(x, Real):
        return math.log2(abs(float(enclosure(x, 8))) or 1.0)
    return float(math.log2(abs(int(x.p)) or 1) - math.log2(int(x.q)))
