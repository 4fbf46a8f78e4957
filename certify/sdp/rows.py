"""Which of the n^2 inequalities between samples go into the program. Any choice gives a valid bound."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from math import prod

import numpy as np

from ..kernel.forms import Expanded, Form
from ..kernel.numbers import ONE
from ..kernel.rules import Family, Sample
from ..kernel.statement import Key, Rule, Statement
from .arithmetic import Array, Doubles, floats
from .program import constraints, solutions
from .sdp import Sdp


class Pool:
    """A statement's constraints: `fixed` ones are always there, and those between two samples can be added."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.lazy = {rule: _Pairs(family, statement) for rule, family in statement.families.items() if _is_lazy(family)}
        self.size = sum(int(pairs.valid.sum()) for pairs in self.lazy.values())

    def fixed_rows(self) -> Iterator[int]:
        """The rows that every program has, by family. A matrix over all samples is counted, not built."""
        sizes: dict[str | int, int] = {function.name: len(function.samples) for function in self.statement.functions}
        for rule, family in self.statement.families.items():
            count = prod(map(len, family.over))
            if not family.over and (size := sizes.get(rule.owner)):
                yield size * (size + 1) // 2
            elif rule not in self.lazy and count:
                blocks = constraints(self.statement, [(rule, tuple(next(iter(over)) for over in family.over))])
                rows = sum(len(block.rows()) for block in blocks)
                yield rows * (count if count > 10**5 else sum(1 for _ in family.choices()))

    def first(self) -> list[Key]:
        """The fixed ones, and those between neighbours or with a solution. Most known proofs need no others."""
        families = self.statement.families
        fixed = [(rule, at) for rule in families if rule not in self.lazy for at in families[rule].choices()]
        points = solutions(self.statement)
        for rule, pairs in self.lazy.items():
            samples = list(pairs.family.over[0].values())
            special = np.array([a.vectors[0] in points or a.vectors[0] == a.vectors[1] for a in samples])
            rank = np.cumsum(~special)
            fixed += pairs.keys(rule, (np.abs(rank[:, None] - rank) <= 1) | special[:, None] | special)
        return fixed

    def rest(self, have: Collection[Key]) -> list[Key]:
        return [key for rule, pairs in self.lazy.items() for key in pairs.keys(rule, pairs.valid) if key not in have]

    def violated(self, sdp: Sdp, gram: Array, F: Array, have: Collection[Key], each: int) -> list[Key]:
        """For each sample, the `each` constraints that the point violates most."""
        la = sdp.la
        if sum(key[0] in self.lazy for key in have) >= self.size:
            return []
        with la.context():
            points = sdp.points[:, sdp.on_axes]
            gram = la.matmul(la.matmul(points, gram), points.T)
            scalars = la.zeros(len(self.statement.scalars))
            for key, value in zip(sdp.columns, F * la.cast(sdp.column_sizes)):
                if isinstance(key, int):
                    scalars[key] = value
            found: list[Key] = []
            for rule, pairs in self.lazy.items():
                slack, size = pairs.values(la, gram, scalars)
                slack = np.where(pairs.valid & (slack < -size * 2.0 ** (8 - la.bits)), slack, 0.0)
                for other, at in have:
                    if other == rule:
                        slack[pairs.place[at[0]], pairs.place[at[1]]] = 0.0
                worst = np.zeros(slack.shape, dtype=bool)
                for axis in (0, 1):
                    np.put_along_axis(
                        worst, np.argsort(slack, axis=axis).take(range(min(each, len(slack))), axis), True, axis
                    )
                found += pairs.keys(rule, worst & (slack < 0))
        return found


def _is_lazy(family: Family) -> bool:
    if family.equality or len(family.over) != 2 or family.over[0] is not family.over[1] or not family.over[0]:
        return False
    return len(family.matrix([next(iter(family.over[0]))] * 2)) == 1


class _Pairs:
    """A family's rule, run once on two symbolic samples and then on whole arrays."""

    def __init__(self, family: Family, statement: Statement) -> None:
        self.family, self.labels = family, list(family.over[0])
        self.place = {label: k for k, label in enumerate(self.labels)}
        samples = list(family.over[0].values())
        everything = ~np.eye(len(samples), dtype=bool)
        self.valid = np.triu(everything) if family.choose == "increasing" else everything
        first, width = len(statement.vectors) + len(statement.scalars), len(samples[0].vectors) + 1
        table = np.array([[*a.vectors, a.value or 0] for a in samples])
        self.slots = {first + k: table[:, k, None] for k in range(width)}
        self.slots |= {first + width + k: table[None, :, k] for k in range(width)}
        keys = list(self.slots)
        form = family.rule(*(Sample(tuple(side[:-1]), side[-1]) for side in (keys[:width], keys[width:])))
        self.template = Expanded([(ONE, form if isinstance(form, Form) else form[0][0])])

    def keys(self, rule: Rule, chosen: Array) -> list[Key]:
        return [(rule, (self.labels[i], self.labels[j])) for i, j in np.argwhere(chosen & self.valid).tolist()]

    def values(self, la: Doubles, gram: Array, scalars: Array) -> tuple[Array, Array]:
        """The slacks, and the sizes of what was added up in them."""
        template = self.template

        def slot(key: int) -> Array:
            return self.slots.get(key, key)

        weights = [c for row in template.gram.values() for c in row.values()] + list(template.scalars.values())
        parts = [gram[slot(i), slot(j)] for i, row in template.gram.items() for j in row]
        parts += [scalars[slot(key)] for key in template.scalars]
        total = la.zeros(*self.valid.shape) + la.numbers([template.constant])
        size = np.abs(floats(total))
        for weight, part in zip(la.numbers(weights), parts):
            total = total + part * weight
            size = size + np.abs(floats(part) * float(weight))
        return floats(total), size
