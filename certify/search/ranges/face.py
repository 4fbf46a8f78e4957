"""The face on which the optimum lies, as a function of the parameters, from one solve at a generic point."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from ...kernel import limits
from ...kernel.forms import Terms, add_into, combine
from ...kernel.numbers import ONE, ZERO, Number
from ...kernel.reals import Real
from ...kernel.statement import Statement
from ...numbers.convert import rational, sympy_text
from ...numbers.linear import Equations
from ...numbers.recognise import Field, log2
from ...proof.faces import Ending, Ranges
from ...proof.primal import Entry, linear
from ...proof.reduction import without_symmetries
from ...proof.subspaces import NotFound, Span, limit_range
from ...sdp.arithmetic import DOUBLES, floats
from ...sdp.effort import Effort
from ...sdp.program import Program, program_of
from ...sdp.run import Run
from ...sdp.scaling import natural_sizes
from ...sdp.sdp import Sdp, unpacked
from .points import Point, all_atoms
from .units import Units, powers_of

_MOST_MONOMIALS = 36
_SECONDS = 8.0  # modelled, for one solve in rising precision


def whole_program(statement: Statement) -> Program:
    return program_of(statement, [(name, at) for name, family in statement.families.items() for at in family.choices()])


@dataclass(frozen=True)
class Face:
    """At the optimum, each key of `vanishing` equals its combination of the other axes.

    The multipliers keep to `ranges`. With neither, this is the whole program. `program.null` holds the symmetries.
    """

    program: Program
    vanishing: dict[int, Terms] | None = None
    ranges: Ranges = field(default_factory=dict)
    claim: Number | None = None

    @cached_property
    def basis(self) -> dict[int, Terms]:
        return self.program.statement.forward({axis: {axis: ONE} for axis in self.program.axes})

    @cached_property
    def natural(self) -> list[Terms]:
        """Vectors that a proof is likely to square, and a worst case to make zero."""
        statement = self.program.statement
        found: list[Terms] = []
        for function in statement.functions:
            slopes = [*(slope for slope in function.kind.curvature() if slope is not None), ZERO]
            for slope in slopes:
                found += [(b.g - a.g - slope * (b.x - a.x)).terms for a, b in combinations(function.samples, 2)]
            found += [(b.x - a.x).terms for a, b in combinations(function.samples, 2)]
        forms = (form for block in self.program.blocks for row in block.matrix for form in row)
        found += [w.terms for form in forms for _, u, v in form.products for w in ((u,) if u is v else (u, v))]
        found += [{index: ONE} for index in range(len(statement.vectors))]
        answers = {k for function in statement.functions for a in function.samples for k in a.vectors[1:]}
        points = [index for index in range(len(statement.vectors)) if index not in answers]
        found += [{b: ONE, a: -ONE} for a, b in combinations(points, 2)]
        found = [{k: c for k, c in terms.items() if statement.definitions.get(k) != {}} for terms in found]
        unique: dict[Any, Terms] = {}
        for terms in filter(None, found):
            unique.setdefault(frozenset((k, sympy_text(c * terms[max(terms)])) for k, c in terms.items()), terms)
        return list(unique.values())

    @cached_property
    def units(self) -> Units:
        def quantities(key: Any) -> list[Any]:
            return [("axis", key.first), ("axis", key.second)] if isinstance(key, Entry) else [("scalar", key)]

        terms = [
            (c, powers_of(*quantities(key), (block, i), (block, j)))
            for block, i, j in self.program.rows()
            for key, c in linear(block.matrix[i][j], self.basis).items()
        ]
        return Units([*terms, *((atom.value(), powers_of(("claim", atom.key))) for atom in all_atoms(self.claim))])


class FaceFinder:
    """`sample` is the symbolic statement at the point. The claim suggests factors and roots for the entries."""

    def __init__(self, statement: Statement, sample: Statement, point: Point, claim: Number | None) -> None:
        self.point, self.hints = point, [ONE, claim] if isinstance(claim, Real) else [ONE]
        self.whole, program = Face(whole_program(statement), claim=claim), whole_program(sample)
        if [block.key for block in program.blocks] != [block.key for block in self.whole.program.blocks]:
            raise NotFound
        self.sdp = without_symmetries(Sdp(program, natural_sizes(program), DOUBLES), Field([]))
        null = {
            pivot: {k: self._lifted(c, powers_of(("axis", k), per=[("axis", pivot)])) for k, c in terms.items()}
            for pivot, terms in self.sdp.program.null.items()
        }
        self.whole = Face(replace(self.whole.program, null=null), claim=claim)

    def _lifted(self, x: Number, powers: Terms) -> Number:
        value = self.point(x)
        return x if value.height_bits() < 100 else self._recognised(value, abs(value) / 2**400, powers)

    def faces(self, progress: Any) -> Iterator[Face]:
        """Guesses from ever more digits."""
        effort = Effort(progress, _SECONDS)
        run = Run(self.sdp, effort, balanced=True)
        for goal, la in effort.levels(first=1e-11):
            run.advance(goal, la, floor=goal * 1e-3)
            face = None
            with suppress(NotFound), la.context():
                face = self._face(Ending(run, Field([])))
            if face:
                yield face
            if run.best.error > goal**0.25:
                return

    def _face(self, ending: Ending) -> Face:
        sdp, blocks = ending.sdp, self.whole.program.blocks

        def span(matrices: Sequence[Any]) -> Span:
            fine, middle, coarse = matrices
            found = limit_range(sdp.la, fine, middle, coarse, ending.threshold)
            if found.error > 1e-3:
                raise NotFound
            return found

        ranges: Ranges = {}
        for k, (block, unused) in enumerate(zip(blocks, ending.vanishing(dual=True)[sdp.starts[:-1]])):
            rows, size = slice(sdp.starts[k], sdp.starts[k + 1]), block.size
            if size == 1 and (unused or sdp.idle[rows.start] and not block.equality):
                ranges[k] = {}
            elif size > 1 and len((found := span([unpacked(p.y[rows], size) for p in ending.points])).pivots) < size:
                sizes = np.sqrt(np.diagonal(unpacked(sdp.row_sizes[rows], size)))
                ranges[k] = {
                    i: {
                        j: self._entry(x, found.error, sizes[i] / sizes[j], powers_of((block, j), per=[(block, i)]))
                        for j, x in enumerate(row)
                        if j != i and abs(float(x)) > found.error
                    }
                    for i, row in zip(found.pivots, found.rows)
                }
        return Face(self.whole.program, self._vanishing(span([p.squares for p in ending.points]), ending), ranges)

    def _vanishing(self, squares: Span, ending: Ending) -> dict[int, Terms]:
        """The statement's own vectors say as much as they can, which takes few digits. The rest is recognised."""
        axes, sizes = self.whole.program.axes, self.sdp.axis_sizes
        directions = squares.complement(ending.sdp.la).rows
        approximate = floats(directions)
        kept: list[int] = []
        for tolerance, k in ((tolerance, k) for tolerance in (1e-2, 1e-9) for k in range(len(axes))):
            if len(kept) < len(directions) and k not in kept:
                kept += [k] * bool(np.linalg.svd(approximate[:, [*kept, k]], compute_uv=False)[-1] > tolerance)
        others = [k for k in range(len(axes)) if k not in kept]
        if not kept:
            return {axis: {} for axis in axes}
        rows, seen = list[Terms](), np.zeros((0, len(axes)))
        for u in (combine(terms, self.whole.basis) for terms in self.whole.natural):
            line = DOUBLES.numbers(self.point(u.get(axis, ZERO)) for axis in axes) * sizes
            if np.abs(approximate @ line).max() < 10 * max(squares.error, 1e-13) * np.abs(line).sum():
                more = np.vstack([seen, line / np.abs(line).sum()])
                if len(more) <= len(others) and np.linalg.svd(more, compute_uv=False)[-1] > 1e-7:
                    rows, seen = [*rows, u], more
        exact = fmpq_mat([[rational(x) for x in row] for row in directions])
        echelon = fmpq_mat([[row[k] for k in kept] for row in exact.tolist()]).solve(exact)
        error = squares.error * 10 / np.linalg.svd(approximate[:, kept], compute_uv=False)[-1]
        order = [axes[k] for k in (*reversed(others), *kept)]
        for k in others:
            if axes[k] not in Equations(rows, order).pivots:
                row = {axes[k]: -ONE}
                for i, j in enumerate(kept):
                    powers = powers_of(("axis", axes[k]), per=[("axis", axes[j])])
                    add_into(row, {axes[j]: self._entry(echelon[i, k], error, sizes[k] / sizes[j], powers)})
                rows.append(row)
        solved = Equations(rows, order).solved()
        if solved.keys() != {axes[k] for k in others}:
            raise NotFound
        return dict(sorted(solved.items()))

    def _entry(self, x: Any, error: float, size: float, powers: Terms) -> Number:
        value = x if isinstance(x, fmpq) else rational(x)
        if abs(value) <= rational(error):
            return ZERO
        return self._recognised(value * rational(size), rational(error * size), powers)

    def _recognised(self, x: fmpq, error: fmpq, powers: Terms) -> Number:
        """A rational function with short integer coefficients that is x at the point, by lattice reduction."""
        bits = int(log2(abs(x) / error))
        for shape in self.whole.units.shapes(powers, min(_MOST_MONOMIALS, (bits - 12) // 4)):
            monomials = [self.point(m) for m in shape.monomials]
            for hint in self.hints:
                # A hint brings its own unit, which is that of the shape or differs from it by a monomial.
                for unit in (hint,) if hint is ONE else (hint, hint / shape.unit):
                    pure = x / self.point(shape.unit * unit)
                    if relation := _relation([*monomials, *(-pure * m for m in monomials)], bits):
                        found = unit * shape.function(relation[: len(monomials)], relation[len(monomials) :])
                        if isinstance(found, Real) and len(shape.monomials) > 3:
                            self.hints[2:] = [found]
                        return found
        raise NotFound


def _relation(values: Sequence[fmpq], bits: int) -> list[int] | None:
    """Integers that cancel the values, if they are much shorter than chance would have them."""
    half = len(values) // 2
    limits.spend(len(values) ** 3 * bits // 150)
    scale = 2**bits / max(map(abs, values[half:]))
    rows = [[int(i == k) for i in range(len(values))] + [(x * scale).round()] for k, x in enumerate(values)]
    first = [int(c) for c in fmpz_mat(rows).lll().tolist()[0]]
    length = sum(math.log2(1 + 2 * abs(c)) + 1 for c in first[:-1]) + math.log2(1 + abs(first[-1]))
    is_quotient = all(
        abs(sum(c * x for c, x in zip(first[k : k + half], values[k:]))) * scale > 2**12 for k in (0, half)
    )
    return first[:-1] if is_quotient and length < 0.8 * bits - 12 else None
