"""The worst run of a shape, in floating point.

A point holds the shape's parameters and then the chosen unknowns, each in units of its natural size. A linear solve
gives the whole run, and so the metrics and the constraints. The best of some random points start a local search.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import scipy

from ...kernel.forms import Form, Terms, combine
from ...kernel.numbers import ONE, ZERO
from ...numbers.convert import to_float
from ...sdp.arithmetic import Array
from ...sdp.effort import Effort
from .. import policy
from .runs import Runs
from .shapes import Part

_DIFFERENCE = 1e-6  # central differences then have about ten digits
_FEASIBLE = 1e-10
FARTHEST = 1e4  # in natural units; it keeps a search finite where the metric is not
_SECONDS_A_CALL, _SECONDS_AN_ENTRY, _SECONDS_A_FLOP = 3e-4, 1e-8, 5e-11


class Peak(NamedTuple):
    value: float  # -inf if the point breaks a constraint
    point: Array


class Landscape:
    def __init__(self, runs: Runs, sizes: Mapping[Any, float], effort: Effort) -> None:
        self.runs, self.shape, self.effort, statement = runs, runs.shape, effort, runs.statement
        self.count, self.column = len(self.shape.owners), {index: k for k, index in enumerate(statement.free)}
        self.extremes = [part.extremes() for part in self.shape.parts]
        reach = [max(abs(to_float(x)) for x in extremes) for extremes in self.extremes]
        self.reach = [x or max(reach) or 1.0 for x in reach]
        lengths = np.array([sizes.get(("vector", index), 1.0) for index in statement.free])
        level = max((sizes.get(k, 1.0) for k in range(len(statement.scalars))), default=1.0)
        sized = {"vector": lambda k: lengths[self.column[k]], "offset": lambda k: lengths.max() * self.reach[k]}
        units = [sized[what](k) if what in sized else level for what, k, _ in runs.chosen]
        self.units = np.array([*(self.reach[owner] for owner in self.shape.owners), *units])
        self.is_length = np.array([False] * self.count + [what in sized for what, _, _ in runs.chosen])
        self.is_value = ~self.is_length & (np.arange(len(self.units)) >= self.count)
        self._set_equations()
        self._set_forms(lengths, level)
        self.searches = [
            ([runs.chosen.index(("vector", point, axis)) for axis in runs.axes], self._dense([u.terms for u in rest]))
            for point, rest in runs.searches
        ]
        self.noise = _FEASIBLE / 10 * self.scales[self.metrics].max()

    def _dense(self, rows: Sequence[Terms]) -> Array:
        """Combinations of vectors, on the free ones."""
        matrix = np.zeros((len(rows), len(self.column)))
        for line, row in zip(matrix, rows):
            for index, c in combine(row, self.runs.basis).items():
                line[self.column[index]] = to_float(c)
        return matrix

    def _set_equations(self) -> None:
        """`Runs.equations`, as a constant matrix and one for each parameter. So are the parts' `matrices`."""
        runs, size, functions = self.runs, self.shape.dimension, self.runs.statement.functions
        keys = [("vector", index, axis) for index in self.column for axis in runs.axes]
        keys += [("offset", k, axis) for k in range(len(functions)) for axis in runs.axes]
        keys += [key for key in runs.chosen if key[0] in ("constant", "scalar")]
        self.place, eye = {key: k for k, key in enumerate(keys)}, np.eye(size)
        units = [[ONE if j == k else ZERO for j in range(self.count)] for k in range(-1, self.count)]
        self.matrices, blocks = [], []
        for k, (function, part) in enumerate(zip(functions, self.shape.parts)):
            matrices = np.array([[[*map(to_float, row)] for row in part.at(unit)] or 0 * eye for unit in units])
            self.matrices.append(matrices[1:])
            if part.is_free:
                continue
            x, *answers = (
                self._dense([a.v[j].terms for a in function.samples]) for j in range(function.kind.sample_size())
            )
            # An answer is zero outside its block. A function's answer is free on the axis that confines its points.
            for answer, skipped in zip(answers, part.blocks or [[a for a in runs.axes if a == part.confined]]):
                rows = np.zeros((len(units), len(x) * size, len(keys)))
                own = np.diag([axis not in skipped for axis in runs.axes])
                rows[:, :, : x.shape[1] * size] = -np.kron(x[None], matrices)
                rows[0, :, : x.shape[1] * size] = np.kron(answer, own) + np.kron(x, eye - own) * (not part.blocks)
                for axis in part.offsets:
                    rows[0, axis::size, self.place["offset", k, axis]] = -1
                blocks.append(rows)
        self.solved, self.chosen = ([self.place[key] for key in some] for some in (runs.solved, runs.chosen))
        system = np.concatenate([np.zeros((len(units), 0, len(keys))), *blocks], axis=1)
        if system.shape[1] > len(self.solved):
            generic = np.tensordot([1, *np.cos(np.arange(1, len(units))) * self.units[: self.count]], system, 1)
            order = scipy.linalg.qr(generic[:, self.solved].T, mode="r", pivoting=True, check_finite=False)[1]
            system = system[:, np.sort(order[: len(self.solved)])]
        self.system = system[:, :, [*self.solved, *self.chosen]]

    def _set_forms(self, lengths: Array, level: float) -> None:
        """The metrics, then the single conditions, with an equation as two of them, and then the matrices' entries."""
        runs, metrics = self.runs, list(self.runs.statement.metrics)
        single = [(rows[0][0], equality) for rows, equality in runs.conditions if len(rows) == 1]
        single += [(-form, True) for form, equality in single if equality]
        square = [rows for rows, _ in runs.conditions if len(rows) > 1]
        forms: list[Form] = [
            *metrics,
            *(form for form, _ in single),
            *(f for rows in square for row in rows for f in row),
        ]
        self.metrics, self.single = slice(len(metrics)), slice(len(metrics), len(metrics) + len(single))
        self.squares = list(
            zip(accumulate((len(rows) ** 2 for rows in square), initial=self.single.stop), map(len, square))
        )
        self.has_room = np.array([not (equality or form.constant) for form, equality in single], dtype=bool)
        products = [(k, *product) for k, form in enumerate(forms) for product in form.products]
        self.left = self._dense([u.terms for _, _, u, _ in products])
        self.right = self._dense([v.terms for _, _, _, v in products])
        self.weights = scipy.sparse.csr_array(
            ([to_float(p[1]) for p in products], ([p[0] for p in products], range(len(products)))),
            shape=(len(forms), len(products)),
        )
        used = sorted({key for form in forms for key in form.scalars})
        self.scalars = [(key, np.array([to_float(form.scalars.get(key, ZERO)) for form in forms])) for key in used]
        self.points = {key: self._dense([runs.sample_of[key][1].x.terms])[0] for key in used if key in runs.sample_of}
        self.constants = np.array([to_float(form.constant) for form in forms])
        natural = abs(self.weights) @ (np.abs(self.left * lengths).max(1) * np.abs(self.right * lengths).max(1))
        natural += level * sum(np.abs(column) for _, column in self.scalars)
        self.scales = np.where(self.constants != 0, np.abs(self.constants), np.where(natural > 0, natural, 1.0))

    def _slopes(self, points: Array) -> Array:
        """The forms less their constants, for each of these points."""
        real, solved, size = points * self.units, len(self.solved), self.shape.dimension
        parameters, chosen = real[:, : self.count], real[:, self.count :]
        first = np.concatenate([[True], (parameters[1:] != parameters[:-1]).any(axis=1)])  # of a row of equal ones
        system = self.system[0] + np.tensordot(parameters[first], self.system[1:], 1)
        work = _SECONDS_AN_ENTRY * (system.size + len(points) * self.left.size) + _SECONDS_A_FLOP * system.size * solved
        self.effort.spent += _SECONDS_A_CALL + work
        try:
            answers = np.linalg.solve(system[:, :, :solved], -system[:, :, solved:])
        except np.linalg.LinAlgError:  # one of these members leaves a step without a unique answer
            answers = np.linalg.pinv(system[:, :, :solved]) @ -system[:, :, solved:]
        answers = answers[first.cumsum() - 1]

        def run(chosen: Array) -> tuple[Array, Array]:
            values = np.zeros((len(points), len(self.place)))
            values[:, self.chosen], values[:, self.solved] = chosen, (answers @ chosen[..., None])[..., 0]
            return values, values[:, : len(self.column) * size].reshape(len(points), -1, size)

        for places, rows in self.searches:
            chosen = _searched(lambda chosen: run(chosen)[1], chosen, places, rows)
            self.effort.spent += _SECONDS_A_CALL / 2
        values, vectors = run(chosen)
        slopes: Array = (self.weights @ ((self.left @ vectors) * (self.right @ vectors)).sum(axis=2).T).T
        for key, column in self.scalars:
            if key in self.points:
                k = self.runs.sample_of[key][0]
                part, x, at = self.shape.parts[k], self.points[key] @ vectors, self.place["offset", k, 0]
                offset = values[:, at : at + size] * [axis != part.confined for axis in range(size)]
                image = (np.tensordot(parameters, self.matrices[k], 1) @ x[..., None])[..., 0]
                value = (x * (image / 2 + offset)).sum(axis=1)
                value += values[:, self.place["constant", k, 0]] if part.has_constant else 0
            else:
                value = values[:, self.place["scalar", key, 0]]
            slopes += value[:, None] * column
        return slopes

    def _margins(self, k: int, part: Part, points: Array) -> Array:
        """How far inside its class a part is: the eigenvalues of its conditions."""
        M = np.tensordot(points[:, : self.count] * self.units[: self.count], self.matrices[k], 1)
        turned, found = M.swapaxes(1, 2), [np.zeros((len(points), 0))]
        for wanted, axes in part.conditions:
            (p, q, r), reach = map(float, map(to_float, wanted)), self.reach[k]
            matrix = (p * np.eye(M.shape[1]) + q * (M + turned) / 2 + r * turned @ M)[:, axes][:, :, axes]
            found.append(np.linalg.eigvalsh(matrix) / (abs(p) or abs(q) * reach or reach**2))
        return np.hstack(found)

    def _outputs(self, points: Array) -> Array:
        """The metrics, and then all that must be nonnegative."""
        forms = np.nan_to_num(self._slopes(points) + self.constants, nan=-1e100).clip(-1e100, 1e100)
        found = [forms[:, self.metrics], (forms / self.scales)[:, self.single]]
        for start, size in self.squares:
            entries = slice(start, start + size**2)
            found.append(np.linalg.eigvalsh(forms[:, entries].reshape(-1, size, size)) / self.scales[entries].max())
        return np.hstack([*found, *(self._margins(k, part, points) for k, part in enumerate(self.shape.parts))])

    def scaled(self, points: Array, weights: Array) -> Array:
        """The same runs, with their inner products and values multiplied by the weights."""
        scaled: Array = points * weights[..., None] ** (self.is_length / 2 + self.is_value)
        return scaled

    def starts(self) -> list[Array]:
        """Random members, with many extreme entries, and random runs that are scaled to meet the initial condition."""
        chance, count = np.random.default_rng(0), policy.MEMBER_SAMPLES // (1 + len(self.solved) // 40) ** 2 + 4
        points = chance.normal(size=(count, len(self.units))) * ~self.is_value
        for k, part in enumerate(self.shape.parts):
            own, extremes = np.flatnonzero(np.array(self.shape.owners) == k), [*map(to_float, self.extremes[k])]
            many, shape = np.zeros((10 * count, len(self.units))), (10 * count, len(own))
            inside = chance.uniform(-1, 1, shape) * chance.choice([0.1, 1, 1, 5], (len(many), 1))
            many[:, own] = np.where(chance.random(shape) < 0.5, chance.choice(extremes, shape) / self.reach[k], inside)
            outside = -self._margins(k, part, many).min(axis=1, initial=-_FEASIBLE)
            points[:, own] = many[np.argsort(outside, kind="stable")[:count]][:, own]
        slopes = self._slopes(points)
        limits, loads = self.constants[self.single], -slopes[:, self.single]
        weights = np.where((limits > 0) & (loads > 0), limits / loads, np.inf).min(axis=1, initial=np.inf)
        weights[weights > FARTHEST**2] = 1
        values = (slopes * weights[:, None] + self.constants)[:, self.metrics].min(axis=1)
        return list(self.scaled(points, weights)[np.argsort(-values, kind="stable")[: policy.MEMBER_STARTS]])

    def peak_at(self, point: Array) -> Peak:
        outputs = self._outputs(point[None])[0]
        is_feasible = (outputs[self.metrics.stop :] >= -_FEASIBLE).all()
        return Peak(float(outputs[self.metrics].min()) if is_feasible else -np.inf, point)

    def climb(self, start: Array, size: float, fixed: Collection[int] = (), room: float = 0.0) -> Peak:
        """A local maximum of the smallest metric, whose order is `size`, with some coordinates `fixed`.

        The constraints that scaling the run cannot mend are kept `room` away, so that rounding does not break them.
        """
        moving = [k for k in range(len(start)) if k not in fixed]
        steps = _DIFFERENCE * np.eye(len(start))[moving]
        if not moving or not np.isfinite(start).all():
            return self.peak_at(np.nan_to_num(start))

        def at(z: Array) -> Array:
            point = start.copy()
            point[moving] = np.nan_to_num(z[:-1])
            return point

        first = self._outputs(np.vstack([start, start + steps]))
        is_metric = np.arange(first.shape[1]) < self.metrics.stop
        scales = np.where(is_metric, size or abs(first[0, self.metrics].min()) or 1.0, 1.0)
        margins = room * (first != first[0]).any(axis=0) * ~is_metric
        margins[self.single] *= self.has_room
        margins -= _FEASIBLE / 1000 * ~is_metric  # or else rounding errors could leave no feasible point

        passed: list[tuple[float, Array]] = []  # feasible points on the way, for a search that ends outside

        def slacks(z: Array) -> Any:
            outputs = self._outputs(at(z)[None])[0] / scales - margins
            if (outputs[~is_metric] >= -_FEASIBLE / 2).all():
                passed.append((outputs[is_metric].min(), at(z)))
            return outputs - z[-1] * is_metric

        def jacobian(z: Array) -> Array:
            ahead, behind = np.split(self._outputs(at(z) + np.vstack([steps, -steps])) / scales, 2)
            return np.column_stack([(ahead - behind).T / (2 * _DIFFERENCE), -1.0 * is_metric])

        def watch(_: Array) -> None:
            self.effort.spent += _SECONDS_A_FLOP * 40 * len(moving) ** 2 * (len(moving) + len(scales))
            if not self.effort.affords(0):
                raise StopIteration

        z, downhill = np.append(start[moving], (first[0] / scales)[self.metrics].min()), -np.eye(len(moving) + 1)[-1]
        found = scipy.optimize.minimize(
            lambda z: -z[-1],
            z,
            jac=lambda z: downhill,
            method="SLSQP",
            bounds=[(-FARTHEST, FARTHEST)] * len(moving) + [(None, None)],
            constraints={"type": "ineq", "fun": slacks, "jac": jacobian},
            callback=watch,
            options={"maxiter": policy.MEMBER_STEPS, "ftol": 1e-12},
        )
        peak = self.peak_at(at(found.x))
        return self.peak_at(max(passed, key=lambda pair: pair[0])[1]) if passed and peak.value == -np.inf else peak


def _searched(vectors: Callable[[Array], Array], chosen: Array, places: Sequence[int], rows: Array) -> Array:
    """Moves the point at `places` to the end of its line search. `rows` give the gradient, start and directions."""
    ends = rows @ vectors(chosen)
    start, directions = ends[:, 1], ends[:, 2:]

    def moved(point: Array) -> Array:
        changed = chosen.copy()
        changed[:, places] = point
        return changed

    def slopes(point: Array) -> Array:
        found: Array = directions @ (rows[0] @ vectors(moved(point)))[..., None]
        return found

    first = slopes(start)
    curvature = np.concatenate([first, *(slopes(start + d) - first for d in directions.swapaxes(0, 1))], axis=2)[
        ..., 1:
    ]
    lengths = np.linalg.pinv(np.nan_to_num(curvature), _FEASIBLE) @ -first
    return moved(start + (lengths * directions).sum(axis=1))
