"""Whether a certificate's statement is the problem that a target solves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..kernel.certificate import Content
from ..kernel.classes import Kind
from ..kernel.errors import InputError
from ..kernel.numbers import ONE, Number, is_nonnegative, is_positive
from ..kernel.parser import parse
from ..kernel.ranges import Condition, Range
from ..kernel.rules import Sample
from ..kernel.statement import Statement
from ..methods.iteration import Iteration
from ..model.build import Model
from ..model.problem import PEP
from ..numbers import values
from ..numbers.conditions import comparisons
from ..numbers.recognise import NotFound
from ..proof.matching import match
from ..result import Result
from ..search import policy
from ..search.outcome import Options
from . import proving
from .attempt import Request, solve
from .runner import Execution
from .targets import CatalogueMethod, target_of


def first_difference(content: Content, request: Request) -> str | None:
    """None if the statement is one of the target's problems, whatever its parts are called."""
    span, differences = content.range, []
    try:
        if proving.is_over_range(request):
            statements = _over_range(span, request)
        elif span and not span.only_at_point:
            raise NotFound(f"the certificate is for a range of {', '.join(_parameters(span))}: give it with --for")
        else:
            statements = _at_point(content.statement, request)
    except NotFound as difference:
        return str(difference)
    stated = _without_idle_samples(content.statement)
    # The difference that is told is from the problem that is nearest in size.
    for statement in sorted(statements, key=lambda other: -abs(len(other.free) - len(content.statement.free))):
        try:
            match(stated, _without_idle_samples(statement), in_any_order=True)
            return None
        except NotFound as difference:
            differences.append(str(difference))
    return differences[-1]


def _without_idle_samples(statement: Statement) -> Statement:
    """A second subgradient at a point, if nothing uses it, may be taken to be the first. The problem stays the same."""
    forms = [*statement.metrics, *(form for h in statement.hypotheses for row in h.matrix for form in row)]
    used = {index for form in forms for _, u, v in form.products for index in (*u.terms, *v.terms)}
    used |= {index for pivot, terms in statement.definitions.items() for index in (pivot, *terms)}
    used |= {index for step in statement.steps for u in (step.start, *step.directions) if u for index in u.terms}
    used |= {x for f in statement.functions for _, kind, x in f.kind.arguments() if kind is Kind.VECTOR}
    mentions = Counter(index for f in statement.functions for sample in f.samples for index in sample.vectors)
    cited = {(k, place) for step in statement.steps for _, k, place in step.terms}
    definitions, functions, places = dict(statement.definitions), [], {}
    for k, function in enumerate(statement.functions):
        kept: list[Sample] = []
        for place, sample in enumerate(function.samples):
            point, *answers = sample.vectors
            first = next((a for a in kept if (a.vectors[0], a.value) == (point, sample.value)), None)
            is_idle = len(answers) == mentions[answers[0]] == 1 and answers[0] not in used and (k, place) not in cited
            if first and is_idle and first.vectors[1] < answers[0] and not statement.recurrence:
                definitions[answers[0]] = {first.vectors[1]: ONE}
            else:
                places[k, place] = len(kept)
                kept.append(sample)
        functions.append(replace(function, samples=kept))
    steps = [replace(step, terms=[(c, k, places[k, j]) for c, k, j in step.terms]) for step in statement.steps]
    return replace(statement, definitions=dict(sorted(definitions.items())), functions=functions, steps=steps)


def _at_point(stated: Statement, request: Request) -> list[Statement]:
    """A rate for a method of the catalogue may have come from `prove` or from `lyapunov`."""
    target = request.target
    if not (stated.recurrence and isinstance(target, CatalogueMethod)):
        return _solved(stated, request)
    statements, errors = [], []
    for part in ("iteration", "problem"):
        try:
            statements += _solved(stated, replace(request, target=target_of(target.label, part=part)))
        except InputError as error:
            errors.append(error)
    if not statements:
        raise errors[-1]
    return statements


def _solved(stated: Statement, request: Request) -> list[Statement]:
    """Each problem is solved, since the code may use the answer."""
    statements: list[Statement] = []

    def answer(problem: PEP) -> float | None:
        if isinstance(problem, Iteration):
            statements.extend(_steps_with_potential(problem, stated))
            return None
        statements.append(Model(problem).statement)
        floats = solve(problem, None, Options(upper_only=True)).floats
        return float(floats.value) if floats else None

    def prove_inside(inner: Request) -> list[Result]:
        with run.callers_work():
            results = proving.prove(replace(inner, listener=None))
        run.solved.append(None)
        statements.extend(result.theorem.content.statement for result in results if result.theorem)
        return results

    run = Execution(request.target, values.resolve(request.target.completed(request.parameters)), answer, prove_inside)
    run.execute()
    if not statements:
        raise NotFound("nothing was proved about the problems that the target gave to certify.prove")
    return statements


def _steps_with_potential(method: Iteration, stated: Statement) -> Iterator[Statement]:
    """The statements among which `lyapunov` chooses. The potential is its finding, so it is taken as it is stated."""
    from ..search.lyapunov.state import template

    for depth in range(policy.MOST_STEPS_IN_POTENTIAL + 1):
        candidate = template(method, depth)
        statement, own = candidate.statement, candidate.recurrence
        if (rate := stated.recurrence) and (rate.vectors, rate.scalars) == (own.vectors, own.scalars):
            recurrence = replace(own, potential=rate.potential)
            hypotheses, metrics = recurrence.problem()
            statement = replace(statement, hypotheses=hypotheses, metrics=metrics, recurrence=recurrence)
        yield statement


def _over_range(span: Range | None, request: Request) -> list[Statement]:
    from ..search.ranges.domain import Domain
    from .symbolic import RangeProblems

    if span is None:
        raise NotFound("the certificate is for one value of each parameter, and the target has a range")
    problems = RangeProblems(request, {})
    if set(problems.names) != set(names := _parameters(span)):
        raise NotFound(f"the range is of {', '.join(names)} against {', '.join(problems.names)}")
    asked = comparisons(problems.conditions)
    if span.only_at_point:
        point = {name: parse(value) for name, value in span.point.items()}
        _require_all(asked, point, "the certificate's point does not satisfy {}")
        return [problems.build(point)[0] for _ in problems.one_by_one()]
    proved = [Condition(*condition) for condition in span.conditions()]
    ours, theirs = Domain(problems.build, names, proved, span.roots), Domain(problems.build, names, asked, ())
    proved += [Condition("0", True, f"{name}/({factor})") for name, factor, _ in span.roots]
    _require_all(proved, theirs.names, "the certificate assumes {}, which the target's range is not known to imply")
    _require_all(asked, ours.names, "the target assumes {}, which the certificate's range is not known to imply")
    return [ours.symbolic()[0] for _ in problems.one_by_one()]


def _parameters(span: Range) -> list[str]:
    roots = {root for _, _, root in span.roots}
    return [name for name in span.names() if name not in roots]


def _require_all(conditions: Sequence[Condition], names: dict[str, Number], difference: str) -> None:
    for condition in conditions:
        is_about_them = set(values.mentioned([condition.left, condition.right])) <= names.keys()
        holds = is_positive if condition.strict else is_nonnegative
        if not (is_about_them and holds(parse(condition.right, names) - parse(condition.left, names))):
            raise NotFound(difference.format(f"{condition.left} {'<' if condition.strict else '<='} {condition.right}"))
