"""One step of a method as a map from a state to the next, with one potential V for both."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .certificate import Content
from .classes import Kind
from .errors import require
from .forms import Form, Hypothesis, Vec, constant, vector
from .numbers import ONE, is_nonnegative
from .rules import Sample
from .schema import Vocabulary, optional, record
from .statement import FIRST_HYPOTHESIS, Statement


@dataclass(frozen=True)
class Recurrence:
    """The keys of `vectors` and `scalars` make up the state, and their values the next state. `floor` is below V."""

    vectors: Mapping[int, int]
    scalars: Mapping[int, int]
    potential: Form
    floor: Form | None = None

    def problem(self) -> tuple[list[Hypothesis], list[Form]]:
        """The hypothesis V <= 1, and the metric: V in the next state."""
        for form in (self.potential, self.floor or Form()):
            vectors = {index for _, u, v in form.products for index in (*u.terms, *v.terms)}
            inside = vectors <= self.vectors.keys() and form.scalars.keys() <= self.scalars.keys()
            require(inside, "the potential or its floor looks outside the state")
        return [Hypothesis([[constant(ONE) - self.potential]])], [self.potential.renamed(self.vectors, self.scalars)]

    def check_rate(self, content: Content) -> None:
        """Returns only if the proofs of this content, if they hold, give a rate along every run."""
        self.validate(content.statement)
        for rate in (part.bound for part in (content.upper, content.short_proof) if part):
            require(rate is None or is_nonnegative(rate), "a rate must be nonnegative")
        cited = {multiplier.rule for part in content.obligations() for multiplier in part.proof.multipliers}
        require(FIRST_HYPOTHESIS not in cited, "a rate must be proved without the hypothesis V <= 1")

    def validate(self, statement: Statement) -> None:
        """The next state is again a state, and the step asks nothing of a state but to call oracles on it."""
        require(all(step.kind != "line search" for step in statement.steps), "a recurrence has no line search")
        for index, image in self.vectors.items():
            if index in statement.definitions:
                definition = statement.definitions[index]
                require(definition.keys() <= self.vectors.keys(), "a vector of the state is defined outside it")
                moved = sum((c * vector(self.vectors[k]) for k, c in definition.items()), Vec({}))
                require(statement.vanishes(moved - vector(image)), "the next state breaks a definition")
        new_vectors = set(statement.free) - self.vectors.keys()
        new_scalars = set(range(len(statement.scalars))) - self.scalars.keys()
        values: dict[int | None, int | None] = {None: None}
        values.update(self.scalars.items())
        for function in statement.functions:
            for _, kind, index in function.kind.arguments():
                fixed = kind is not Kind.VECTOR or index is None or self.vectors.get(index) == index
                require(fixed, "a vector that defines a class is not fixed in the state")
            samples = set(function.samples)
            for sample in function.samples:
                if all(index in self.vectors for index in sample.vectors) and sample.value in values:
                    image_sample = Sample(tuple(self.vectors[index] for index in sample.vectors), values[sample.value])
                    require(image_sample in samples, "the next state lacks a sample that the state has")
                    continue
                answer = sample.vectors[1]
                fresh = answer in new_vectors and (sample.value is None or sample.value in new_scalars)
                asked = statement.in_free_vectors(sample.x).keys() - self.vectors.keys()
                causal = sample.vectors[0] != answer and all(index <= answer for index in asked)
                require(fresh and causal, "a sample of the step is a hypothesis on the state, not an oracle call")
                new_vectors.remove(answer)
                new_scalars.discard(sample.value)
        require(not new_vectors, "the step uses a vector that comes neither from the state nor from an oracle")


def read_recurrence(value: Any, words: Vocabulary) -> Recurrence:
    vectors, scalars = words.vectors.to(words.vectors), words.scalars.to(words.scalars)
    return record(Recurrence, vectors=vectors, scalars=scalars, potential=words.form, floor=optional(words.form))(value)
