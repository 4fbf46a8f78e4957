"""A certificate's content: a statement, and the evidence about it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from .errors import Rejected
from .forms import Form, constant, weighted_sum
from .numbers import ONE, Number
from .proof import Lemma, Proof
from .statement import Statement

if TYPE_CHECKING:
    from .ranges import Range
    from .unroll import Program
    from .witness import Witness

FORMAT, VERSION = "pep-certify", 2


@dataclass(frozen=True)
class Upper:
    """The metrics, averaged with `weights`, are at most `bound`. With no bound, nothing is feasible."""

    bound: Number | None
    weights: Sequence[Number]
    proof: Proof

    def goal(self, statement: Statement) -> Form:
        if self.bound is None:
            return constant(ONE)
        level = statement.recurrence.potential if statement.recurrence else constant(ONE)
        return weighted_sum([*zip(self.weights, statement.metrics), (-self.bound, level)])


class Obligation(NamedTuple):
    """The proof is to show that goal <= 0, in a statement to which the earlier lemmas are applied."""

    statement: Statement
    goal: Form
    proof: Proof


@dataclass(frozen=True)
class Content:
    """`floor` proves that a recurrence's potential is at least its floor.

    `counterexample` is a realisable witness above the claim. It is chosen to be easy to read, not to be the worst.
    `short_proof` proves the claim a second time, with less. `program` is what the statement was unrolled from.
    `relaxation` is a second witness, which need not be realisable: it shows how far the classes' inequalities go.
    """

    statement: Statement
    lemmas: Sequence[Lemma] = ()
    upper: Upper | None = None
    floor: Proof | None = None
    witness: Witness | None = None
    claim: Number | None = None
    range: Range | None = None
    counterexample: Witness | None = None
    short_proof: Upper | None = None
    program: Program | None = None
    relaxation: Witness | None = None

    def parameters(self) -> list[str]:
        """The names that numbers may hold."""
        return (self.range.names() if self.range else []) + ["t"] * bool(self.witness and self.witness.growing)

    def obligations(self) -> Iterator[Obligation]:
        """The lemmas, the bound, the floor and the short proof, in this order."""
        reduced, recurrence = self.statement, self.statement.recurrence
        for lemma in self.lemmas:
            yield Obligation(reduced, lemma.goal(), lemma.proof)
            reduced = lemma.applied(reduced)
        if self.upper:
            yield Obligation(reduced, self.upper.goal(self.statement), self.upper.proof)
        if self.floor:
            if not recurrence or not recurrence.floor:
                raise Rejected("there is a proof of a floor, but no floor")
            yield Obligation(reduced, recurrence.floor - recurrence.potential, self.floor)
        if self.short_proof:
            yield Obligation(reduced, self.short_proof.goal(self.statement), self.short_proof.proof)
