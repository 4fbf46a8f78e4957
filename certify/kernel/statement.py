"""What a theorem is about: vectors, scalars, functions with their samples, steps, hypotheses and metrics."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from . import limits
from .classes import Function
from .forms import Form, Hypothesis, Terms, Vec, add_into, combine
from .numbers import ONE, is_zero
from .precision import cached
from .rules import Family
from .steps import Step

if TYPE_CHECKING:
    from .recurrence import Recurrence

_NUMBERED = re.compile(r"(hypothesis|step) (0|[1-9][0-9]{0,8})(?: (condition [0-9]+))?")


class Rule(NamedTuple):
    """Identifies a family of constraints. `owner` is a function's name, or the index of a hypothesis or of a step."""

    source: Literal["class", "hypothesis", "step", "search"]
    owner: str | int
    name: str = ""

    @classmethod
    def cited(cls, text: str) -> Rule:
        """The inverse of `str`. The rule need not be one of a statement's."""
        if found := _NUMBERED.fullmatch(text):
            return cls("step" if found[1] == "step" else "hypothesis", int(found[2]), found[3] or "")
        name, _, function = text.partition(" of ")
        return cls("class", function, name)

    def __str__(self) -> str:
        words = (self.name, self.owner and "of", self.owner) if self.source == "class" else self
        return " ".join(filter(None, map(str, words)))


Key: TypeAlias = tuple[Rule, tuple[int, ...]]  # one constraint: its rule, and the indices of its samples
FIRST_HYPOTHESIS = Rule("hypothesis", 0)  # for a recurrence, V <= 1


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
    def families(self) -> dict[Rule, Family]:
        """Every constraint, by its rule."""
        found = {}
        for function in self.functions:
            for family in function.kind.families(dict(enumerate(function.samples)), self):
                limits.spend(1000 + len(function.samples) + len(self.functions))
                found[Rule("class", function.name, family.name)] = family
        stated = {Rule("hypothesis", k): hypothesis for k, hypothesis in enumerate(self.hypotheses)}
        for k, step in enumerate(self.steps):
            for j, form in enumerate(step.equalities(self)):
                stated[Rule("step", k, f"condition {j}")] = Hypothesis([[form]], equality=True)
        for rule, hypothesis in stated.items():
            found[rule] = Family(rule.name, hypothesis.matrix.copy, equality=hypothesis.equality)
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
