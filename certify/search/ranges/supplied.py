"""Multipliers that the user supplies. Only the squares are computed from them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...kernel.certificate import Upper
from ...kernel.errors import InputError
from ...kernel.forms import Terms
from ...kernel.numbers import ONE, ZERO, Number
from ...kernel.statement import Key, Statement
from ...numbers import values
from ...numbers.linear import CONSTANT
from ...numbers.recognise import NotFound
from ...proof.matching import Match
from ...sdp.program import METRIC, Block, every_key, program_of
from .domain import Domain
from .face import Face
from .upper import Duals

Weights = dict[Key, list[list[Number]]]


@dataclass(frozen=True)
class Supplied:
    """`renaming` gives the names that the theorem will show, for a statement and the range's parameters."""

    multipliers: Any
    renaming: Callable[[Statement, dict[str, Number]], Match | None]


def checked(domain: Domain, statement: Statement, claim: Number | None, supplied: Supplied) -> Upper:
    """The proof with these multipliers. Raises `NotFound` with the reason if they make none.

    A class's constraint that is left out gets zero. A hypothesis that is left out gets what the claim implies.
    """
    face = Face(program_of(statement, every_key(statement)))
    renaming = supplied.renaming(statement, dict(domain.names))
    failures: list[InputError | NotFound] = []
    # The points may have the theorem's names, or those that the model gave them.
    for naming in [renaming, None] if renaming else [None]:
        try:
            return _proof(domain, face, claim, _read(domain, face, supplied.multipliers, naming))
        except (InputError, NotFound) as failure:
            failures.append(failure)
    raise min(failures, key=lambda failure: isinstance(failure, InputError))


def _proof(domain: Domain, face: Face, claim: Number | None, given: Weights) -> Upper:
    statement = face.program.statement
    with domain.evidence.guessing(domain.generic):
        duals = Duals(domain, face, claim)
        rows: list[Terms] = []
        for w in duals.unknowns:
            key = w.block.key
            if key in given or key[0].source in ("class", "step"):
                value = given[key][w.i][w.j] if key in given else ZERO
                if not (domain.evidence.is_weight(value) if w.is_signed else domain.evidence.is_defined(value)):
                    raise NotFound(f"the multiplier of {label(statement, key)!r} is not known to be nonnegative")
                rows.append({w: -ONE, CONSTANT: value})
        choices = duals.choices and duals.choices.cut(rows)
        choices = choices and (choices.cut(duals.excess) if choices.free else choices)
        if not choices:
            raise NotFound("with these multipliers, the function values or the inner products do not cancel")
        if choices.free:
            missing = label(statement, choices.free[0].block.key)
            raise InputError(f"the multiplier of {missing!r} is needed too, or a claim that settles it")
        return duals.upper(choices)


def label(statement: Statement, key: Key) -> str:
    points = _points(statement, key)
    return f"metric {key[1][0]}" if key[0] == METRIC else str(key[0]) + (f" at {', '.join(points)}" if points else "")


def _names(statement: Statement, key: Key) -> list[str]:
    """What a user may call the constraint, without spaces."""
    points = _points(statement, key)
    names = label(statement, key), ",".join(points), ",".join([str(key[0]), *points])
    return ["".join(name.split()) for name in names if name]


def _points(statement: Statement, key: Key) -> tuple[str, ...]:
    over = () if key[0] == METRIC else statement.families[key[0]].over
    return tuple(statement.vectors[samples[k].vectors[0]] for samples, k in zip(over, key[1]))


def _read(domain: Domain, face: Face, multipliers: Any, renaming: Match | None) -> Weights:
    def shown(block: Block) -> tuple[Statement, Key]:
        if renaming is None or block.key[0] == METRIC:
            return face.program.statement, block.key
        return renaming.second, renaming.key(*block.key)

    blocks = face.program.blocks
    if not isinstance(multipliers, Mapping):
        raise InputError('multipliers are a dictionary such as {("x_star", "x_0"): "1/L"}')
    names = {name: domain.names[name] for name in domain.parameters}
    found = {}
    for key, value in multipliers.items():
        wanted = "".join((",".join(map(str, key)) if isinstance(key, tuple) else str(key)).split())
        named = [b for b in blocks if wanted in _names(*shown(b))]
        if len(named) != 1:
            choices = "; ".join(label(*shown(block)) for block in (named or blocks)[:40])
            raise InputError(f"{key!r:.80} names {'several constraints' if named else 'no constraint'}: use {choices}")
        with values.about(f"the multiplier of {key}"):
            found[named[0].key] = _matrix(named[0], value, names)
    return found


def _matrix(block: Block, value: Any, names: Mapping[str, Number]) -> list[list[Number]]:
    rows = value.tolist() if hasattr(value, "rows") else value if isinstance(value, (list, tuple)) else [[value]]
    if len(rows) != block.size or any(not isinstance(row, (list, tuple)) or len(row) != block.size for row in rows):
        raise InputError("expected one number" if block.size == 1 else f"expected {block.size} rows of as many numbers")
    return [[values.number(x, names) for x in row] for row in rows]
