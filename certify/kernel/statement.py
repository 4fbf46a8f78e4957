"""What a theorem is about: vectors, scalars, functions with their samples, steps, hypotheses and metrics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import limits
from .classes import Family, Function, Sample
from .forms import Form, Hypothesis, Terms, Vec, add_into, combine
from .numbers import ONE, is_zero
from .precision import cached
from .steps import Step

if TYPE_CHECKING:
    from .recurrence import Recurrence

__all__ = ["Family", "Function", "Hypothesis", "Sample", "Statement"]


@dataclass(frozen=True, eq=False)
class Statement:
    """The problem of making the smallest metric as large as the classes, steps and hypotheses allow.

    `definitions` gives each vector that is not free as a combination of vectors that are free or defined before it.
    With a `recurrence`, the one hypothesis is V <= 1 and the one metric is V after the step.
    """

    vectors: Sequence[str]
    definitions: Mapping[int, Terms]
    scalars: Sequence[str]
    functions: Sequence[Function]
    steps: Sequence[Step]
    hypotheses: Sequence[Hypothesis]
    metrics: Sequence[Form]
    recurrence: Recurrence | None = None

    @cached
    def free(self) -> list[int]:
        return [index for index in range(len(self.vectors)) if index not in self.definitions]

    @cached
    def families(self) -> dict[str, Family]:
        """Every constraint, under the name by which a proof cites it."""
        found = {}
        for function in self.functions:
            for family in function.kind.families(dict(enumerate(function.samples)), self):
                limits.spend(1000 + len(function.samples) + len(self.functions))
                found[f"{family.name} of {function.name}"] = family
        stated = {f"hypothesis {k}": hypothesis for k, hypothesis in enumerate(self.hypotheses)}
        for k, step in enumerate(self.steps):
            stated |= {f"step {k} condition {j}": Hypothesis([[f]], True) for j, f in enumerate(step.equalities(self))}
        for name, hypothesis in stated.items():
            found[name] = Family(name, hypothesis.matrix.copy, equality=hypothesis.equality)
        return found

    def forward(self, free: Mapping[int, Terms]) -> dict[int, Terms]:
        """The coordinates of all vectors, from those of the free ones. Missing ones are zero."""
        limits.spend(8 * len(self.vectors))
        values, entries = {index: free.get(index, {}) for index in self.free}, 0
        for index, definition in self.definitions.items():
            values[index] = combine(definition, values)
            limits.hold(entries := entries + len(values[index]))
        return values

    def backward(self, rows: Mapping[int, Terms]) -> dict[int, Terms]:
        """The transpose of `forward`: moves what multiplies each defined vector onto the free ones."""
        limits.spend(20 + len(self.definitions))
        values: dict[int, Terms] = {index: dict(row) for index, row in rows.items()}
        entries = 0
        for index in reversed(list(self.definitions)):
            if row := values.pop(index, None):
                for source, weight in self.definitions[index].items():
                    target = values.setdefault(source, {})
                    limits.hold(entries := entries - len(target) + len(add_into(target, row, weight)))
        return values

    def in_free_vectors(self, u: Vec) -> Terms:
        rows: dict[int, Any] = {index: {0: weight} for index, weight in u.terms.items()}
        return {index: row[0] for index, row in self.backward(rows).items() if row and not is_zero(row[0])}

    def vanishes(self, u: Vec) -> bool:
        return not self.in_free_vectors(u)

    def basis(self) -> dict[int, Terms]:
        """The coordinates of all vectors in the free ones."""
        return self.forward({index: {index: ONE} for index in self.free})
