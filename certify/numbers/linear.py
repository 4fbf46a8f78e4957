"""Exact linear algebra on sparse rows, over any of the kernel's numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from flint import fmpq_mat

from ..kernel.forms import Terms, add_into
from ..kernel.numbers import ONE, ZERO, Number, inverse, is_zero
from ..kernel.reals import Real, alias

CONSTANT = "constant"  # the key of an equation's constant term


class Equations:
    """Rows that each add up to zero, in echelon form. The pivots are taken as early in `order` as they can be."""

    is_deep = False

    def __init__(self, rows: Sequence[Terms], order: Sequence[Any]) -> None:
        keys = [*order, CONSTANT]
        place = {key: k for k, key in enumerate(keys)}
        self.pivots: dict[Any, Terms] = {}  # pivot + its terms = 0; those hold no earlier pivot
        filled = sum(map(len, rows))
        if filled * 10 > len(rows) * len(keys) > 400 and not any(isinstance(c, Real) for r in rows for c in r.values()):
            reduced, rank = fmpq_mat([[row.get(key, ZERO) for key in keys] for row in rows]).rref()
            for line in reduced.tolist()[:rank]:
                (pivot, _), *rest = ((key, c) for key, c in zip(keys, line) if c)
                self.pivots[pivot] = dict(rest)
            return
        for row in sorted(rows, key=len):
            row = {key: c for key, c in row.items() if key in place}
            for pivot, terms in self.pivots.items():
                if pivot in row:
                    add_into(row, terms, -row.pop(pivot))
            row = {key: c for key, c in row.items() if not is_zero(c)}
            if row:
                pivot = min(row, key=place.__getitem__)
                scale = inverse(row.pop(pivot))
                self.pivots[pivot] = add_into({}, row, scale)

    @classmethod
    def with_least_fill(cls, rows: Sequence[Terms], sizes: Mapping[Any, float]) -> Equations:
        """Numbers with no normal form grow with each operation, so here sparsity chooses the pivots, and then size."""
        equations = cls([], [])
        equations.is_deep = True
        left = [{key: c for key, c in row.items() if key in sizes or key == CONSTANT} for row in rows]
        while left := [row for row in ({key: c for key, c in row.items() if not is_zero(c)} for row in left) if row]:
            counts = Counter(key for row in left for key in row)

            def cost(choice: tuple[int, Any], counts: Counter[Any] = counts) -> tuple[Any, ...]:
                row, key = left[choice[0]], choice[1]
                # Rational rows go first, so that they hold whatever the irrational unknowns are.
                hard = any(isinstance(c, Real) for c in row.values())
                fill = (counts[key] - 1) * len(row)
                return key == CONSTANT, hard, fill, isinstance(row[key], Real), -sizes.get(key, 0)

            k, pivot = min(((k, key) for k, row in enumerate(left) for key in row), key=cost)
            row = left.pop(k)
            scale = inverse(row.pop(pivot))
            equations.pivots[pivot] = terms = add_into({}, row, scale)
            for other in left:
                if pivot in other:
                    add_into(other, terms, -other.pop(pivot))
        return equations

    @property
    def is_consistent(self) -> bool:
        return CONSTANT not in self.pivots

    def complete(self, values: Mapping[Any, Number]) -> dict[Any, Number]:
        """The values, with those of the pivots replaced so that every equation holds."""
        solution = {**values, CONSTANT: ONE}
        for pivot, terms in reversed(self.pivots.items()):
            value = -sum((c * solution[key] for key, c in terms.items()), ZERO)
            # As one atom, a value cancels against itself wherever the kernel meets it.
            solution[pivot] = alias(value) if self.is_deep and isinstance(value, Real) else value
        del solution[CONSTANT]
        return solution

    def solved(self) -> dict[Any, Terms]:
        """Each pivot as a combination of the unknowns that are not pivots."""
        solved: dict[Any, Terms] = {}
        for pivot, terms in reversed(self.pivots.items()):
            solved[pivot] = {}
            for key, c in terms.items():
                add_into(solved[pivot], solved.get(key, {key: ONE}), -c)
        return solved


def complement(rows: Mapping[Any, Terms], keys: Sequence[Any]) -> dict[Any, Terms]:
    """The orthogonal complement of the span of the vectors "key + its terms", in the same form."""
    others: dict[Any, Terms] = {key: {} for key in keys if key not in rows}
    for pivot, terms in rows.items():
        for key, c in terms.items():
            others[key][pivot] = -c
    return others


def spelt_out(rows: Mapping[Any, Terms]) -> list[Terms]:
    return [{pivot: ONE, **terms} for pivot, terms in rows.items()]
