"""PEPit's `BlockPartition`."""

from __future__ import annotations

from itertools import combinations, product
from typing import Any

from ...kernel.errors import InputError
from ...model import function as model
from ...model.algebra import Constraint, Point, null_expression, null_point
from .written import OfLatest, Owner, are_same


class PEPitPartition(Owner):
    list_of_partitions = OfLatest("_partitions")

    def __init__(self, d: int) -> None:
        super().__init__()
        self.d, self.name = model.BlockPartition(d).size, None
        self.blocks_dict: dict[Point, list[Point]] = {}
        self._made: dict[Point, list[Point]] = {}
        self._constraints: list[Constraint] = []
        if self._problem is not None:
            self.counter = len(self._problem._partitions)
            self._problem._partitions.append(self)

    def get_nb_blocks(self) -> int:
        return self.d

    def get_block(self, point: Point, block_number: int) -> Point:
        if not 0 <= block_number < self.d:
            raise InputError(f"the partition has blocks 0 to {self.d - 1}, and no block {block_number}")
        if point not in self.blocks_dict:
            free = [Point() for _ in range(self.d - 1)]
            self._made[point] = [*free, point - sum(free, null_point)]
            self.blocks_dict[point] = list(self._made[point])
        return self.blocks_dict[point][block_number]

    @property
    def list_of_constraints(self) -> list[Constraint]:
        self._write_out()
        return self._constraints

    @list_of_constraints.setter
    def list_of_constraints(self, constraints: list[Constraint]) -> None:
        self._write_out()
        self._constraints = constraints

    def add_constraint(self, constraint: Constraint, name: str | None = None) -> None:
        self._constraints.append(model.checked(constraint).named(name))

    def add_partition_constraints(self) -> None:
        for these, those in product(self.blocks_dict.values(), repeat=2):
            for low, high in sorted(combinations(range(self.d), 2), key=lambda pair: pair[::-1]):
                self.add_constraint(these[high] * those[low] == 0)

    def _lists(self) -> list[list[Any]]:
        return [self._constraints]

    def _inputs(self) -> tuple[list[Any], list[Any]]:
        return [self.d], [block for blocks in self.blocks_dict.values() for block in blocks]

    def _write(self) -> None:
        self.add_partition_constraints()

    def _is_stock(self) -> bool:
        methods = ("get_nb_blocks", "get_block", "add_constraint", "add_partition_constraints")
        is_patched = any(getattr(getattr(self, m), "__func__", None) is not getattr(PEPitPartition, m) for m in methods)
        made = [(self._made.get(point, []), blocks) for point, blocks in self.blocks_dict.items()]
        return not (is_patched or self._edited()) and all(are_same(a, b) and len(a) == self.d for a, b in made)

    def _as_member(self) -> model.BlockPartition:
        member = model.BlockPartition(self.d)
        for point, blocks in self.blocks_dict.items():
            # Orthogonality gives equal points equal blocks. With that written in, the problem keeps an interior.
            known = member.find(point)
            forced = known.points[1:] if known else [point] * self.d if point.coincides(null_point) else blocks
            for block, same in zip(blocks[:-1], forced):
                self._problem._equate(block, same)
            member.calls.append(model.Call((point, *forced), null_expression))
        return member
