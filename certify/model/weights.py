"""Reads rounded weights so that their sum is kept.

In y = a x + b z, the floats a and b may add up to 1 while the decimals that they stand for miss it by 1e-16. Then y
depends on where the origin is, and the exact problem is unbounded. Call the *total* of a point the multiple of u by
which it moves when the origin moves by u: 1 for an iterate, 0 for a gradient or a difference. Where a total misses 0
or 1 by no more than the error of its rounded weights, one of them is read so that it does not. Likewise the weights
of the function values in an expression must add up to 0.
"""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from flint import fmpq

from ..kernel.forms import Form, add_into
from ..kernel.numbers import ONE, ZERO, Number
from ..numbers.convert import exact, note_rounded

if TYPE_CHECKING:
    from .algebra import Expression, Point

PRINTED = range(13, 21)  # significant digits of a printed float; fewer make a short decimal, which is meant as typed
PRINTED_SINGLE = 6  # the same limit for a float32
DOUBLE_ERROR, SINGLE_ERROR = 2.0**-50, 2.0**-22  # a few units in the last place, as a short computation leaves
MOST_ERROR = 1e-6  # relative to the weight, so that a tiny weight is never read as zero


class RoundedWeight(NamedTuple):
    value: float
    number: fmpq
    error: float


def rounded_weight(value: Any, number: Number) -> RoundedWeight | None:
    """The weight, if this value, which was read as that number, is rounded."""
    if not isinstance(number, fmpq) or number.q == 1 or not (isinstance(value, float) or hasattr(value, "dtype")):
        return None
    error = _error(value, number)
    return RoundedWeight(float(value), number, min(error, MOST_ERROR * abs(float(value)))) if error else None


def _error(value: Any, number: fmpq) -> float:
    size = abs(float(value))
    if recipe := getattr(value, "recipe", None):  # arithmetic on rounded floats passes their errors on
        operands = [rounded_weight(x, exact(x)) for x in recipe[1] if hasattr(x, "recipe")]
        return DOUBLE_ERROR * size + sum(weight.error for weight in operands if weight)
    shifted, rest = divmod(abs(int(number.p)) * 10**40, int(number.q))
    is_exact = hasattr(value, "number")
    if is_exact and rest:
        return 0
    digits = 17 if rest else len(str(shifted).rstrip("0"))
    if not isinstance(value, float):
        return SINGLE_ERROR * size if digits >= PRINTED_SINGLE else 0
    if digits not in PRINTED or (is_exact and digits <= 15 and f"{size:.6e}" == f"{size:.10e}".replace("0000e", "e")):
        return 0  # the second kind is a small change to a short decimal, such as 1 - 1e-14
    if not is_exact and size < 1e38 and struct.unpack("f", struct.pack("f", size))[0] == size:
        return SINGLE_ERROR * size
    return (5 * 10.0**-digits + DOUBLE_ERROR) * max(1, size)


class _Readings(dict[RoundedWeight, fmpq]):
    """The weights that are read otherwise than as their decimals. Each is changed at most once."""

    def __init__(self, weights: Iterable[RoundedWeight]) -> None:
        self.uses = Counter(weights)

    def mend(self, miss: fmpq, slopes: dict[RoundedWeight, Any]) -> RoundedWeight | None:
        """Changes one weight so that a sum, which has these derivatives, no longer misses by that much."""
        if not miss or abs(float(miss)) > sum(weight.error * abs(float(slope)) for weight, slope in slopes.items()):
            return None
        able = [w for w in slopes if w not in self and abs(float(miss / slopes[w])) <= w.error * len(slopes)]
        # A weight that few other sums use is the least likely to upset them.
        weight = min(able, key=lambda w: (self.uses[w], -abs(w.value)), default=None)
        if weight is not None:
            self[weight] = weight.number - miss / slopes[weight]
            note_rounded(weight.value, self[weight])
        return weight


def keep_sums(points: list[Point], positions: Collection[Point], expressions: Iterable[Expression]) -> None:
    """Settles how the statement weighs these points, which come sources first, and the values in these expressions."""
    readings = _Readings(point.weight for point in points if point.weight)
    totals: dict[Point, tuple[Any, dict[RoundedWeight, Any]]] = {}
    # A sum that is divided by its own total, as in a weighted average, needs no mending.
    divided = {(source, 1 / c) for p in points for source, c in (p.terms or {}).items() if isinstance(c, fmpq) and c}
    place = 0
    while place < len(points):
        point, place = points[place], place + 1
        total, slopes = _total(point, totals, readings)
        is_open = slopes and (point, total) not in divided
        if is_open and (weight := readings.mend(total - (total > fmpq(1, 2)), slopes)):
            place = next(k for k, user in enumerate(points) if user.weight == weight)
        elif point in positions:
            totals[point] = ONE, {}
        else:
            totals[point] = total, {} if total in (ZERO, ONE) else slopes
    for expression in expressions:
        slopes = {}
        for weight, form in expression.weights:
            add_into(slopes, {weight: sum(form.scalars.values(), ZERO)})
        total = sum(expression.form.scalars.values(), ZERO)
        if all(isinstance(x, fmpq) for x in (total, *slopes.values())):
            readings.mend(total + sum((readings.get(w, w.number) - w.number) * c for w, c in slopes.items()), slopes)
            changes = ((readings[w] - w.number) * form for w, form in expression.weights if w in readings)
            expression.correction = sum(changes, Form())


def _total(point: Point, totals: dict[Point, Any], readings: _Readings) -> tuple[Any, dict[RoundedWeight, Any]]:
    """The total, and its derivative in each rounded weight that no finished sum has used up."""
    terms, total, slopes = point.terms or {}, ZERO, dict[RoundedWeight, Any]()
    if weight := point.weight:
        (source,) = terms
        if totals[source][0] != 0:  # a step length is no part of a sum
            terms, slopes = {source: readings.get(weight, weight.number)}, {weight: totals[source][0]}
        point.stated = terms
    for source, c in terms.items():
        if totals[source] != (ZERO, {}):
            total += c * totals[source][0]
            add_into(slopes, totals[source][1], c)
    return total, slopes if all(isinstance(x, fmpq) for x in (total, *slopes.values())) else {}
