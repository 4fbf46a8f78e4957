"""The face on which the optimum lies, as a function of the parameters, from one solve at a generic point.

The point's coordinates are so long that they satisfy no short equation. So a number of the face that equals a short
rational function there is that function, and the face is read as at any point, in the field of such functions.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from flint import fmpq

from ...kernel import limits
from ...kernel.forms import Terms
from ...kernel.numbers import ONE, Number
from ...kernel.precision import cached
from ...kernel.reals import Real
from ...kernel.statement import Statement
from ...numbers.convert import sympy_text
from ...numbers.recognise import Field, NotFound, log2, short_relations
from ...proof.faces import Ending, Ranges, vanishing_vectors
from ...proof.natural import natural_vectors
from ...proof.primal import Entry, linear
from ...proof.reduction import without_symmetries
from ...sdp.arithmetic import DOUBLES
from ...sdp.effort import Effort
from ...sdp.program import Program, every_key, program_of
from ...sdp.run import Aim, start_run
from ...sdp.scaling import natural_sizes
from ...sdp.sdp import Sdp
from ..trace import Stage, Trace
from .points import RangePoint, all_atoms
from .units import Units, powers_of

_MOST_MONOMIALS = 36  # above or below the line of a recognised function
_SHORT_BITS = 100  # a rational this short at a generic point does not depend on the parameters


@dataclass(frozen=True)
class Face:
    """At the optimum, each key of `vanishing` equals its combination of the other axes.

    The multipliers keep to `ranges`. With neither, this is the whole program. `program.null` holds the symmetries.
    """

    program: Program
    vanishing: dict[int, Terms] | None = None
    ranges: Ranges = field(default_factory=dict)

    @cached
    def natural(self) -> list[Terms]:
        """The natural vectors, without those that differ only in sign."""
        unique: dict[Any, Terms] = {}
        for terms in natural_vectors(self.program):
            unique.setdefault(frozenset((k, sympy_text(c * terms[max(terms)])) for k, c in terms.items()), terms)
        return list(unique.values())


class Functions(Field):
    """Rational functions of the parameters, known by their values at a point. The claim suggests factors and roots."""

    def __init__(self, program: Program, point: RangePoint, claim: Number | None) -> None:
        super().__init__([])
        self.program, self.point, self.claim = program, point, claim
        self.hints = [ONE, claim] if isinstance(claim, Real) else [ONE]

    def at_point(self, x: Number) -> Number:
        return self.point(x)

    @cached
    def units(self) -> Units:
        def quantities(key: Any) -> list[Any]:
            return [("axis", key.first), ("axis", key.second)] if isinstance(key, Entry) else [("scalar", key)]

        terms = [
            (c, powers_of(*quantities(key), (row.block, row.i), (row.block, row.j)))
            for row in self.program.rows()
            for key, c in linear(row.form, self.program.basis).items()
        ]
        return Units([*terms, *((atom.value(), powers_of(("claim", atom.key))) for atom in all_atoms(self.claim))])

    def find_or_extend(self, x: fmpq, error: fmpq, unit: Any = None) -> Number | None:
        """A rational function with short integer coefficients that is x at the point."""
        bits, powers = int(log2(abs(x) / error)), powers_of(unit[0], per=[unit[1]])
        for shape in self.units.shapes(powers, min(_MOST_MONOMIALS, (bits - 12) // 4)):
            monomials = [self.point(m) for m in shape.monomials]
            for hint in self.hints:
                # A hint brings its own unit, which is that of the shape or differs from it by a monomial.
                for factor in (hint,) if hint is ONE else (hint, hint / shape.unit):
                    pure = x / self.point(shape.unit * factor)
                    if relation := _quotient([*monomials, *(-pure * m for m in monomials)], bits):
                        found = factor * shape.function(relation[: len(monomials)], relation[len(monomials) :])
                        if isinstance(found, Real) and len(shape.monomials) > 3:
                            self.hints[2:] = [found]
                        return found
        return None


class FaceFinder:
    """`sample` is the symbolic statement at the point."""

    def __init__(self, statement: Statement, sample: Statement, point: RangePoint, claim: Number | None) -> None:
        program, at_point = (program_of(each, every_key(each)) for each in (statement, sample))
        if [block.key for block in at_point.blocks] != [block.key for block in program.blocks]:
            raise NotFound("the problem has other constraints at a point than it has with symbols")
        self.point, self.functions = point, Functions(program, point, claim)
        self.sdp = without_symmetries(Sdp(at_point, natural_sizes(at_point), DOUBLES), Field([]))
        null = {
            pivot: {k: self._symbolic(c, (("axis", k), ("axis", pivot))) for k, c in terms.items()}
            for pivot, terms in self.sdp.program.null.items()
        }
        self.whole = Face(replace(program, null=null))
        self.functions = Functions(self.whole.program, point, claim)

    def _symbolic(self, x: Number, unit: Any) -> Number:
        if (value := self.point(x)).height_bits() < _SHORT_BITS:
            return x
        if (found := self.functions.find_or_extend(value, abs(value) / 2 ** (4 * _SHORT_BITS), unit)) is None:
            raise NotFound("a symmetry of the problem was not recognised as a function of the parameters")
        return found

    def faces(self, effort: Effort, trace: Trace) -> Iterator[Face]:
        """Guesses from ever more digits."""
        run, program = start_run(self.sdp, effort, Aim.BALANCED), self.whole.program
        for goal, la in effort.levels():
            run.advance(goal, la, floor=goal * 1e-3)
            face = None
            with trace.stage(Stage.FACE) as report, la.context():
                ending = Ending(run, self.functions, program)
                idle = (k for k, row in enumerate(self.sdp.starts[:-1]) if self.sdp.idle[row] and self.sdp.single[row])
                ranges: Ranges = ending.ranges(dual=True) | {k: {} for k in idle}
                kernel = ending.squares_kernel(on_first_axes=True)
                face = Face(program, vanishing_vectors(kernel, program.axes), ranges)
                report(f"read from {run}")
            if face:
                yield face
            if run.best.error > goal**0.25:
                return


def _quotient(values: Sequence[fmpq], bits: int) -> list[int] | None:
    """Integers that cancel the values but neither half of them, and are too short for that to be chance."""
    half = len(values) // 2
    limits.spend(len(values) ** 3 * bits // 150)
    scale = 2**bits / max(map(abs, values[half:]))
    first = [int(c) for c in short_relations(values, scale)[0]]
    length = sum(math.log2(1 + 2 * abs(c)) + 1 for c in first[:-1]) + math.log2(1 + abs(first[-1]))
    is_quotient = all(
        abs(sum(c * x for c, x in zip(first[k : k + half], values[k:]))) * scale > 2**12 for k in (0, half)
    )
    return first[:-1] if is_quotient and length < 0.8 * bits - 12 else None
