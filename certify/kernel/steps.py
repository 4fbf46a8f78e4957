"""Steps that define a point by a condition on a weighted sum of functions there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .classes import Context
from .errors import require
from .forms import Form, Vec, vector
from .numbers import ZERO, Number


@dataclass(frozen=True)
class Step:
    """Let g be the weighted sum of the gradients in `terms`, (weight, function, sample), which are all taken at x.

    stationary:  g = 0.
    argmin:      g + pull (x - start) = the sum of `directions`; so x minimises F + pull/2 |. - start|^2 - <that, .>.
    line search: g is orthogonal to x - start and to each of `directions`.
    """

    kind: Literal["stationary", "argmin", "line search"]
    terms: Sequence[tuple[Number, int, int]]
    start: Vec | None = None
    directions: Sequence[Vec] = ()
    pull: Number = ZERO

    def point(self, statement: Context) -> int:
        points = {statement.functions[function].samples[k].vectors[0] for _, function, k in self.terms}
        require(len(points) == 1, "the terms of a step are not sampled at one point")
        return points.pop()

    def move(self, statement: Context) -> Vec:
        return vector(self.point(statement)) - (self.start or Vec({}))

    def equalities(self, statement: Context) -> list[Form]:
        """The constraints that the step adds. The other kinds must already hold by the vectors' definitions."""
        samples = [statement.functions[function].samples[k] for _, function, k in self.terms]
        require(all(len(a.vectors) == 2 for a in samples), "a step needs functions or operators")
        gradient, move = sum((term[0] * a.g for term, a in zip(self.terms, samples)), Vec({})), self.move(statement)
        if self.kind == "line search":
            return [gradient @ direction for direction in (move, *self.directions)]
        if self.kind == "argmin":
            gradient += self.pull * move - sum(self.directions, Vec({}))
        require(statement.vanishes(gradient), "a step's optimality condition does not hold")
        return []
