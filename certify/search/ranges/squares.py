"""A semidefinite matrix of functions as a sum of squares whose weights and vectors have no pole on the range."""

from __future__ import annotations

from collections.abc import Mapping

from ...kernel.forms import Terms, add_into
from ...kernel.numbers import Number, is_nonnegative, is_zero
from ...kernel.reals import Real, polynomial
from ...numbers.lowest_terms import length, lowest_terms
from .setting import Setting


def squares(setting: Setting, matrix: Mapping[int, Terms]) -> list[tuple[Number, Terms]] | None:
    """Gaussian elimination. A pivot may vanish on the boundary, so each line is cleared of the poles that it makes."""
    rows = {i: {j: lowest_terms(c) for j, c in row.items() if not is_zero(c)} for i, row in matrix.items()}
    if not any(rows.values()):
        return []
    for pivot in sorted((i for i in rows if i in rows[i]), key=lambda i: length(rows[i][i])):
        line = {key: lowest_terms(c / rows[pivot][pivot]) for key, c in rows[pivot].items()}
        for key in list(line):
            if isinstance(c := line[key], Real) and not is_proved(setting, c):
                line = add_into({}, line, polynomial(c.atoms, c.den))
        line = {key: lowest_terms(c) for key, c in line.items()}
        weight = lowest_terms(rows[pivot][pivot] / line[pivot] ** 2)
        if is_proved(setting, weight, nonnegative=True):
            for i, c in line.items():
                add_into(rows[i], line, -weight * c)
            rest = squares(setting, rows)
            return None if rest is None else [(weight, line), *rest]
    return None


def is_proved(setting: Setting, x: Number, nonnegative: bool = False) -> bool:
    """Whether x is defined, and nonnegative if that is asked, on the whole range."""
    with setting.evidence.guessing(None):
        return setting.evidence.is_defined(x) and (not nonnegative or is_nonnegative(x))
