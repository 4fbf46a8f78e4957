"""Reads PEPit's lists, as the script has left them, into the model's members and conditions."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from ...kernel import functions, operators
from ...kernel.classes import Class, UserDefined
from ...kernel.errors import InputError
from ...kernel.numbers import ONE, is_zero
from ...model.algebra import Assumption, Constraint, Expression, Point, null_point, with_sources
from ...model.build import NEED_MINIMISER
from ...model.function import Call, Member
from .function import PEPitFunction
from .stock import is_unpatched, stock_class
from .written import are_same

if TYPE_CHECKING:
    from .facade import PEPitProblem

_UNSOUND = ("LipschitzStronglyMonotoneOperatorExpensive", "CocoerciveStronglyMonotoneOperatorExpensive")
_READ_STATIONARY_POINTS = (*NEED_MINIMISER, functions.SmoothStronglyConvexQuadraticFunction)


def complete(declared: list[Any]) -> None:
    """Adds the samples and blocks that PEPit's classes add when they write their inequalities."""
    for function in declared:
        kind = stock_class(function) or UserDefined
        if issubclass(kind, NEED_MINIMISER) and not function.list_of_stationary_points:
            function.stationary_point()
        if issubclass(kind, functions.BlockSmoothConvexFunctionCheap):
            for _, gradient, _ in function.list_of_points:
                function.partition.get_block(gradient, 0)


def translate(problem: PEPitProblem) -> tuple[dict[Any, Member], list[Assumption]]:
    """The member that stands for each function and unedited partition, and the conditions beside their classes."""
    leaves = [function for function in problem._functions if function.get_is_leaf()]
    partitions = [partition for partition in problem._partitions if partition._is_stock()]
    kinds = {function: _kind(function, leaves, partitions) for function in leaves}
    transposes = {vars(f)["T"]: f for f, kind in kinds.items() if kind is operators.LinearOperator}
    kinds |= dict.fromkeys(transposes, operators.Transpose)
    for function in [function for function in leaves if kinds[function] is UserDefined]:
        function._write_out()  # first, since a user's class may write to any of the lists
    conditions: list[Assumption] = [*problem.list_of_constraints, *problem.list_of_psd]
    for function in problem._functions:
        conditions += [*function.list_of_psd, *function.list_of_constraints]
        if function in kinds:
            conditions += function._hypotheses(kinds[function] is not UserDefined)
    for partition in problem._partitions:
        conditions += partition._hypotheses(partition in partitions)
    conditions = problem._as_prepared(conditions)

    members: dict[Any, Member] = {partition: partition._as_member() for partition in partitions}
    members |= {function: Member(UserDefined, {}, name=function.name) for function in leaves}
    for function, kind in kinds.items():
        member = members[function]
        member.kind, member.reuse_gradient = kind, bool(function.reuse_gradient)
        for name, _, _ in kind.parameters():
            value = transposes[function] if name == "of" else getattr(function, name)
            setattr(member, name, members[value] if name in ("of", "partition") else value)
        for point, gradient, value in function.list_of_points:
            number = _free_number(value, problem, conditions) if kind.has_values else value
            member.calls.append(Call((point, gradient), number))
    _drop_unused_subgradients(problem, [members[function] for function in leaves], conditions)
    assumed = dict.fromkeys(conditions)
    for step in (step for function in problem._functions for step in function._steps):
        if move := step.remaining(members, assumed):
            move.terms[0][1].moves.append(move)
            for condition in step.conditions:
                del assumed[condition]  # the kernel's step states it
    return {f: member for f, member in members.items() if member.calls or f not in transposes}, list(assumed)


def _kind(function: Any, leaves: list[PEPitFunction], partitions: list[Any]) -> type[Class]:
    """The kernel's class, if this is one of PEPit's and the script has changed nothing that it stands for."""
    kind = stock_class(function)
    if kind is not None and not function._edited() and _is_whole(function, kind, leaves, partitions):
        return kind
    for base in type(function).__mro__:
        if base.__name__ in _UNSOUND and "_as_loaded" in vars(base):
            if base is type(function):
                raise InputError(f"PEPit's inequalities for {base.__name__} exclude members, so they cannot be edited")
            warnings.warn(f"the hypotheses that come from PEPit's {base.__name__} exclude members", stacklevel=1)
    return UserDefined


def _is_whole(function: Any, kind: type[Class], leaves: list[PEPitFunction], partitions: list[Any]) -> bool:
    """Whether all else that the class's inequalities read is as the kernel takes it to be."""
    if issubclass(kind, _READ_STATIONARY_POINTS):
        stationary = [triplet for triplet in function.list_of_points if triplet[1].coincides(null_point)]
        return bool(stationary) and are_same(stationary, function.list_of_stationary_points)
    if kind is operators.LinearOperator:
        transpose = function.T
        is_own = transpose in leaves and sum(getattr(f, "T", None) is transpose for f in leaves) == 1
        writer = getattr(vars(transpose).get("add_class_constraints"), "__qualname__", "")
        is_silent = writer.startswith("LinearOperator.__init__.") and is_unpatched(transpose, "add_class_constraints")
        return is_own and is_silent
    return not issubclass(kind, functions.BlockSmoothConvexFunctionCheap) or function.partition in partitions


def _free_number(value: Expression, problem: PEPitProblem, conditions: list[Assumption]) -> Expression:
    """The statement's sample takes a free number as its value. A condition ties that to any other expression."""
    form = value.resolved()
    if [*form.scalars.values()] == [ONE] and not form.products and is_zero(form.constant):
        number: Any = next(iter(form.scalars.keys()))
        return number.named(number.name or value.name)  # type: ignore[no-any-return]
    if value not in problem._ties:
        tied = Expression(value.name, is_counted=False)
        problem._ties[value] = tied, Constraint(value - tied, equality=True)
    conditions.append(problem._ties[value][1])
    return problem._ties[value][0]


def _drop_unused_subgradients(problem: PEPitProblem, members: list[Member], conditions: list[Assumption]) -> None:
    """Asked for the value of a sum, PEPit draws another subgradient of each term. If nothing uses it, it may as well
    be the first one. That changes no value, and spares the solver a direction in which nothing is bounded.
    """
    repeats: dict[Call, Call] = {}
    for member in members:
        first: dict[Expression, Call] = {}
        for call in member.calls if member.kind is not UserDefined and member.kind.has_values else ():
            earlier = first.setdefault(call.value, call)
            if earlier is not call and call.points[1].stated is None and call.points[0].coincides(earlier.points[0]):
                repeats[call] = earlier
    if not repeats:
        return
    expressions = [*problem.metrics, *(entry for condition in conditions for entry in condition.entries())]
    roots = [point for expression in expressions for point in expression.points()]
    roots += [point for m in members for call in m.calls for point in call.points[: 1 if call in repeats else 2]]
    roots += [x for member in members for x in vars(member).values() if isinstance(x, Point)]
    roots += [point for partition in problem._partitions for point in partition.blocks_dict]
    used, drawn = set(with_sources(roots)), [call.points[1] for call in repeats]
    unused = {call for call in repeats if call.points[1] not in used and drawn.count(call.points[1]) == 1}
    for call in unused:
        problem._equate(call.points[1], repeats[call].points[1])
    for member in members:
        member.calls = [call for call in member.calls if call not in unused]
