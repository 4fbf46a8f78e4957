"""Proofs for people: few inequalities, and the squares written out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from ..kernel.forms import Form, Vec, add_into
from ..kernel.linalg import squares_of
from ..kernel.numbers import ONE, ZERO, Number
from ..kernel.printer import Printer
from ..kernel.proof import Proof, along, remainder
from ..kernel.statement import Statement
from ..numbers.linear import complement
from ..sdp import interior
from ..sdp.effort import Effort
from ..sdp.newton import step_cost
from ..sdp.program import Key, solutions
from ..sdp.sdp import Sdp

_LONGEST = 20_000  # characters of squares, past which they are left implicit


def with_squares(statement: Statement, goal: Form, proof: Proof) -> Proof:
    """The same proof with its rest as weighted squares, in the order of elimination that gives the shortest numbers."""
    if proof.null is None:
        return proof
    vectors = complement(proof.null, statement.free)
    matrix = along(statement, remainder(statement, goal, proof), {axis: {} for axis in vectors})
    best, shortest = proof, _LONGEST
    for axes in (list(vectors), list(vectors)[::-1]):
        squares: list[tuple[Number, Vec]] = []
        for _, weight, line in squares_of([[matrix.get(a, {}).get(b, ZERO) for b in axes] for a in axes]) or ():
            terms: dict[int, Number] = {}
            for k, c in line.items():
                add_into(terms, {axes[k]: ONE, **vectors[axes[k]]}, c)
            squares.append((weight, Vec(terms)))
        text = Printer()
        length = sum(len(text(x)) for weight, u in squares for x in (weight, *u.terms.values()))
        if len(squares) == len(axes) and length < shortest:
            best, shortest = replace(proof, squares=[*proof.squares, *squares], null=None), length
    return best


def fewest_rows(sdp: Sdp, used: Collection[Key], value: float, effort: Effort) -> list[Key]:
    """Drops rows for as long as the optimal value stays: whole kinds of them first, then one at a time."""
    statement = sdp.program.statement
    blocks = [block for block in sdp.program.blocks if block.key in used or block.key[0] not in statement.families]
    optional = [block.key for block in blocks if block.key[1] and block.key in used]
    kinds: dict[tuple[float, str], list[Key]] = {}
    for key in dict.fromkeys(optional):
        kinds.setdefault((_remoteness(statement, key), key[0]), []).append(key)
    groups = [kinds[kind] for kind in sorted(kinds, reverse=True)]
    dropped: set[Key] = set()
    for group in (*groups, *([key] for kind in groups if len(kind) > 1 for key in kind)):
        if not dropped.issuperset(group) and effort.affords(20 * step_cost(sdp, 53)):
            smaller = sdp.changed(blocks=[block for block in blocks if block.key not in dropped.union(group)])
            if _reaches(smaller, value, effort):
                dropped.update(group)
    return [key for key in dict.fromkeys(block.key for block in blocks) if key in used and key not in dropped]


def _remoteness(statement: Statement, key: Key) -> float:
    """Proofs by hand compare a point with the solution and with the next point. Other pairs are tried first."""
    rule, at = key
    if len(at) != 2:
        return 0.0
    points = solutions(statement)
    first, second = (over[k].vectors[0] in points for over, k in zip(statement.families[rule].over, at))
    if first or second:
        return 0.0 if first else 1.8
    return min(abs(at[0] - at[1]), 3) + 0.5 * (at[0] > at[1])


def _reaches(sdp: Sdp, value: float, effort: Effort) -> bool:
    goal = value / sdp.objective_size
    slack = 1e-7 * (abs(goal) or 1e-2)
    for point in islice(interior.iterates(interior.start(sdp, 1.0), balanced=True), 30):
        effort.spent += step_cost(sdp, 53)
        if point.error < slack:
            return abs(point.value - goal) < 2 * slack
        if point.mu > 1e4 or (point.mu < 1e-3 and point.value - goal > 20 * point.error):
            break
    return False


def keys_of(proofs: Sequence[Proof]) -> set[Key]:
    return {(multiplier.rule, multiplier.at) for proof in proofs for multiplier in proof.multipliers}
