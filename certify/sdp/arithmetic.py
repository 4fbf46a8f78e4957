"""Dense linear algebra on NumPy arrays of doubles, or of Arb midpoints, behind one interface."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
import scipy
from flint import arb, arb_mat
from threadpoolctl import ThreadpoolController

from ..kernel.errors import TooLarge
from ..kernel.numbers import Number
from ..kernel.precision import working_precision
from ..kernel.reals import Real
from ..numbers.convert import enclosure

Array: TypeAlias = Any
LARGEST = 1e150  # its square is still a double


class Doubles:
    bits = 53
    is_multi = False  # whether the precision is higher than that of doubles

    def context(self) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def numbers(self, values: Iterable[Number]) -> Array:
        array = np.array([float(enclosure(x) if isinstance(x, Real) else arb(x)) for x in values], dtype=float)
        if not np.all(np.abs(array) < LARGEST):
            raise TooLarge("a coefficient of the problem is past the limit of 1e150")
        return array

    def cast(self, array: Array) -> Array:
        return np.asarray(array, dtype=float)

    def zeros(self, *shape: int) -> Array:
        return np.zeros(shape)

    def matmul(self, a: Array, b: Array) -> Array:
        return a @ b

    def inverse(self, a: Array) -> Array:
        return np.linalg.inv(a)

    def solver(self, matrix: Array) -> Callable[[Array], Array]:
        if not matrix.size:  # which LAPACK refuses
            return np.copy
        # On small matrices, the checks of `lu_factor` and `lu_solve` take longer than these calls.
        lapack = scipy.linalg.lapack
        factors, pivots, _ = lapack.dgetrf(matrix, overwrite_a=True)
        return lambda b: lapack.dgetrs(factors, pivots, b)[0]


class Multi(Doubles):
    """Arb's midpoints as floats of `bits` bits. Radii mean nothing here, and are dropped before they can grow."""

    is_multi = True

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def context(self) -> AbstractContextManager[Any]:
        return working_precision(self.bits)

    def numbers(self, values: Iterable[Number]) -> Array:
        return self.cast(np.array([enclosure(x, self.bits) if isinstance(x, Real) else arb(x) for x in values], object))

    def cast(self, array: Array) -> Array:
        array = np.asarray(array)
        return _midpoints(array) if array.dtype == object else _arbs(array.astype(float))

    def zeros(self, *shape: int) -> Array:
        return np.full(shape, arb(), dtype=object)

    def matmul(self, a: Array, b: Array) -> Array:
        if a.ndim == 3:
            return np.array([self.matmul(left, right) for left, right in zip(a, b)])
        if b.ndim == 1:
            return self.cast(a @ b) if b.size else self.zeros(len(a))
        return _array(_matrix(a) * _matrix(b))

    def inverse(self, a: Array) -> Array:
        if a.ndim == 3:
            return np.array([self.inverse(matrix) for matrix in a])
        return self.divide(a, np.eye(len(a), dtype=int))

    def divide(self, a: Array, b: Array) -> Array:
        """The matrix x with a x = b."""
        return _array(_solved(_matrix(a), _matrix(b)))

    def solver(self, matrix: Array) -> Callable[[Array], Array]:
        # Arb keeps no factors between solves. Two corrections make its inverse as good as they would be.
        left = _matrix(matrix)
        inverse = _solved(left, _matrix(np.eye(len(matrix), dtype=int))).mid()

        def solve(b: Array) -> Array:
            right = _matrix(b[:, None])
            x = (inverse * right).mid()
            for _ in range(2):
                x = (x + inverse * (right - left * x).mid()).mid()
            return _array(x)[:, 0]

        return solve


DOUBLES = Doubles()
_midpoints = np.frompyfunc(arb.mid, 1, 1)
_arbs = np.frompyfunc(arb, 1, 1)


def _matrix(array: Array) -> arb_mat:
    return arb_mat(*array.shape, array.ravel().tolist()).mid()


def _solved(a: arb_mat, b: arb_mat) -> arb_mat:
    try:
        return a.solve(b, algorithm="approx")
    except ZeroDivisionError:  # Arb's word for a singular matrix
        raise np.linalg.LinAlgError from None


def _array(matrix: arb_mat) -> Array:
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.mid().entries(), object, shape[0] * shape[1]).reshape(shape)


@contextmanager
def repeatably() -> Iterator[None]:
    """Several threads of linear algebra are slower at these sizes, and the rounding would depend on their number."""
    with working_precision(53), _threads().limit(limits=1), np.errstate(all="ignore"):
        yield


@cache
def _threads() -> Any:
    import_module("scipy.linalg")  # the controller sees only the libraries that are loaded
    return ThreadpoolController()


def floats(array: Array) -> Array:
    return np.asarray(array, dtype=float)


def transposed(array: Array) -> Array:
    return array.swapaxes(-1, -2)


def symmetric(array: Array) -> Array:
    return (array + array.swapaxes(-1, -2)) / 2


def powers_of_two(sizes: Array) -> Array:
    """Scales near these sizes by which one can divide without rounding."""
    return np.exp2(np.rint(np.log2(np.where(sizes > 0, sizes, 1.0))))


def independent(columns: Array, given: Array | None = None, tolerance: float = 1e-10) -> list[int]:
    """Indices of columns that span the rest, together with `given`, best conditioned first."""
    if not columns.size:
        return []
    if given is not None and given.size:
        basis = np.linalg.qr(given)[0]
        columns = columns - basis @ (basis.T @ columns)
    triangle, order = scipy.linalg.qr(columns, mode="raw", pivoting=True, check_finite=False)[1:]
    return list(order[: np.count_nonzero(np.abs(np.diag(triangle)) > tolerance)].tolist())


def unit_columns(matrix: Array) -> Array:
    sizes = np.linalg.norm(matrix, axis=0)
    return matrix / np.where(sizes > 0, sizes, 1.0)


def first_basis(matrix: Array, order: Array, tolerance: float = 1e-7) -> list[int]:
    """The rows, taken in that order, that add to the span of those before them."""
    chosen: list[int] = []
    basis = np.zeros((0, matrix.shape[1]))
    for row in order.tolist():
        rest = matrix[row] - (basis @ matrix[row]) @ basis
        if (length := np.linalg.norm(rest)) > tolerance * np.linalg.norm(matrix[row]):
            chosen.append(row)
            basis = np.vstack([basis, rest / length])
    return chosen
