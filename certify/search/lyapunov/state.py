"""The statement of one step of a method, and the terms that a Lyapunov function on its state may have."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from ...kernel.errors import InputError
from ...kernel.forms import Form, Terms, Vec
from ...kernel.numbers import ONE, Number
from ...kernel.precision import cached
from ...kernel.reals import Real
from ...kernel.recurrence import Recurrence
from ...kernel.statement import Statement
from ...methods.iteration import Iteration, State
from ...model.algebra import Point
from ...model.build import Model
from ...model.function import Member
from ...model.problem import PEP
from ...numbers.convert import to_float
from ...sdp.arithmetic import DOUBLES, Array
from ...sdp.sdp import coordinates


@dataclass(frozen=True)
class Template:
    """V is a combination of `terms`. Moving x_* and the state together, along `translation`, changes nothing."""

    statement: Statement
    recurrence: Recurrence
    terms: list[Form]
    translation: dict[int, Terms]

    @cached
    def axes(self) -> list[int]:
        return [index for index in self.statement.free if index not in self.translation]

    @cached
    def _coordinates(self) -> Array:
        """Of each vector, with x_* at the origin and the gradients in units of the class's curvature or of a step."""
        statement, (function, *_), (points,) = self.statement, self.statement.functions, self.translation.values()
        rows = coordinates(DOUBLES, statement, np.equal.outer(statement.free, self.axes) * 1.0)
        reach = np.abs(rows[[self.recurrence.vectors[point] for point in points]]).max(axis=0)
        steps = [length for axis, length in zip(self.axes, reach) if axis not in points and length]
        slopes = [abs(to_float(slope)) for slope in function.kind.curvature() if slope is not None]
        slope = max(slopes) if len(slopes) == 2 and any(slopes) else 1 / max(steps, default=1.0)
        return rows * [1.0 if axis in points else slope for axis in self.axes]

    def gram(self, form: Form) -> Array:
        """The form's matrix on the axes, in floating point."""
        matrix = np.zeros((len(self.axes),) * 2)
        for c, u, v in form.products:
            left = self._line(u)
            matrix += _float(c) / 2 * left[:, None] * (left if u is v else self._line(v))
        return matrix + matrix.T

    def _line(self, u: Vec) -> Array:
        return np.array([*map(_float, u.terms.values())]) @ self._coordinates[list(u.terms)]

    def rate_on_quadratics(self) -> float:
        """The rate at the ends of the class's curvature. If the class has those quadratics, no V can do better."""
        (function, *_), (points,), rates = self.statement.functions, self.translation.values(), [0.0]
        for slope in (slope for slope in function.kind.curvature() if slope is not None):
            answers = [self._line(a.g) - _float(slope) * self._line(a.x) for a in function.samples]
            before, after = (self._coordinates[ks] for ks in ([*points], [self.recurrence.vectors[k] for k in points]))
            step = after @ np.linalg.pinv(np.vstack([before, answers]))[:, : len(points)]
            rates.append(float(np.abs(np.linalg.eigvals(step)).max()) ** 2)
        return max(rates)

    def with_potential(self, potential: Form) -> Statement:
        recurrence = replace(self.recurrence, potential=potential)
        hypotheses, metrics = recurrence.problem()
        return replace(self.statement, hypotheses=hypotheses, metrics=metrics, recurrence=recurrence)


def template(method: Iteration, depth: int) -> Template:
    """V looks at the state's points, and at what the oracle answers in the `depth` steps that start there."""
    problem = PEP()
    f = method.declare(problem)
    xs = f.stationary_point()
    points = tuple(problem.set_initial_point(f"x_{_time(k + 1 - method.size)}") for k in range(method.size))
    states, marks = [points], [len(f.calls)]
    for k in range(depth + 1):
        states.append(_step(method, f, states[-1], k))
        marks.append(len(f.calls))
    known, following = f.calls[marks[0] : marks[-2]], f.calls[marks[1] :]
    # An implicit step needs its answers paired. Where steps share answers, the model pairs them by their points.
    pairs = [*zip(points, states[1])]
    pairs += [
        pair for a, b in zip(known, following) for pair in zip(a.points, b.points) if len(known) == len(following)
    ]
    gradients = [call.points[1] for call in known]
    vectors = [*(x - xs for x in points), *gradients]
    terms = [u**2 if u is v else u * v for u, v in combinations_with_replacement(vectors, 2)]
    terms += [call.value - f(xs) for call in known if f.kind.has_values]
    before, after = zip(*pairs)
    problem.set_lyapunov_function(sum(terms[1:], terms[0]), before, after, (points[-1] - xs) ** 2)
    model = Model(problem)
    recurrence = model.statement.recurrence or Recurrence({}, {}, Form())
    translation = {model.index(xs): {model.index(x): ONE for x in points}}
    return Template(model.statement, recurrence, [*map(model.form, terms)], translation)


def _float(x: Number) -> float:
    return to_float(x) if isinstance(x, Real) else float(x)


def _time(offset: int) -> str:
    return f"{{k{offset:+}}}" if offset else "k"


def _step(method: Iteration, f: Member, state: State, k: int) -> State:
    """The next state, with conventional names for what the user has not named."""
    before = len(f.calls)
    following = method.step(f, state)
    following = (following,) if isinstance(following, Point) else following
    is_state = isinstance(following, (tuple, list)) and all(isinstance(x, Point) for x in following)
    if not is_state or len(following) != method.size:
        raise InputError(f"the step of this Iteration must return a tuple of {method.size} points, like its state")
    following[-1].set_name(following[-1].name or f"x_{_time(k + 1)}")
    calls = f.calls[before:]
    for j, call in enumerate(calls, 1):
        for item, letter in zip((*call.points, call.value), "ygf"):
            item.set_name(item.name or f"{letter}_{_time(k)}" + (f"^({j})" if len(calls) > 1 else ""))
    return tuple(following)
