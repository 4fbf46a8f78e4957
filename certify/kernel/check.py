"""The one way to a `Theorem`."""

from dataclasses import InitVar, dataclass

from . import layers, limits
from .certificate import Content
from .errors import Rejected, TooLarge, Undecided, require
from .numbers import Number, is_nonnegative, is_positive, is_zero, total
from .precision import cached
from .proof import check_proof
from .reader import read

_CHECKED = object()


@dataclass(frozen=True, repr=False, eq=False)
class Theorem:
    """lower <= worst case <= upper, where they are given. `str` prints the whole theorem.

    `layers` names the parts of the kernel that checked it.
    """

    content: Content
    realisable: bool
    layers: tuple[str, ...] = ()
    seal: InitVar[object] = None

    def __post_init__(self, seal: object) -> None:
        require(seal is _CHECKED, "a Theorem comes only from check")

    @property
    def upper(self) -> Number | None:
        return self.content.upper.bound if self.content.upper else None

    @property
    def reached(self) -> Number | None:
        """The witness's value, whether or not it is realisable."""
        witness = self.content.witness
        return witness.bound if witness and not witness.growing else None

    @property
    def lower(self) -> Number | None:
        return self.reached if self.realisable else None

    @property
    def relaxation_lower(self) -> Number | None:
        if self.content.relaxation:
            return self.content.relaxation.bound
        return None if self.realisable else self.reached

    @property
    def relaxation_is_unbounded(self) -> bool:
        """Whether the rules allow any value, by a witness that is not known to be realisable."""
        return bool(self.content.witness and self.content.witness.growing and not self.realisable)

    @cached
    def status(self) -> str:
        if self.upper is not None:
            return "tight" if self.lower is not None and is_zero(self.upper - self.lower) else "bounded"
        if self.content.upper:
            return "infeasible"
        return "unbounded" if self.realisable and self.reached is None else "unknown"

    @cached
    def verdict(self) -> str | None:
        claim, span = self.content.claim, self.content.range
        if claim is None:
            return None
        exceeded = self.lower is not None and is_positive(self.lower - claim)
        if exceeded or self.content.counterexample or self.status == "unbounded":
            return "false"
        if self.upper is None or (span and span.only_at_point) or not is_nonnegative(claim - self.upper):
            return "undecided"
        if is_positive(claim - self.upper):
            return "loose"
        return "tight" if self.status == "tight" and is_zero(claim - self.upper) else "holds"

    @cached
    def is_trivially_tight(self) -> bool:
        """Whether the bound is 0 and is attained when everything is zero, so that "tight" would say nothing."""
        if self.status != "tight" or self.upper is None or not is_zero(self.upper):
            return False
        statement = self.content.statement
        return all(is_nonnegative(metric.constant) for metric in statement.metrics) and all(
            is_zero(form.constant) or (i == j and not hypothesis.equality and is_nonnegative(form.constant))
            for hypothesis in statement.hypotheses
            for i, row in enumerate(hypothesis.matrix)
            for j, form in enumerate(row)
        )

    @property
    def verdict_in_words(self) -> str | None:
        return "holds" if self.verdict == "tight" and self.is_trivially_tight else self.verdict

    def __str__(self) -> str:
        if self.content.program:
            from .paper import describe
        else:
            from .describe import describe

        with limits.budget(timed=True):
            return "\n".join(describe(self))

    def __repr__(self) -> str:
        return f"<Theorem: {self.status}>"


def check(data: bytes | str) -> Theorem:
    """The theorem that a certificate proves. Raises `InputError` if it is malformed, `Rejected` if it is no proof."""
    with limits.budget(timed=True), layers.recording() as used:
        try:
            content = read(data)
            theorem = Theorem(content, check_content(content), tuple(sorted(used, key=layers.LAYERS.index)), _CHECKED)
        except Undecided as error:
            raise Rejected(str(error)) from None
        except RecursionError:
            raise TooLarge("the file is nested too deeply") from None
        theorem.status, theorem.verdict  # noqa: B018 - their signs, too, must fit in the budget
        return theorem


def check_content(content: Content) -> bool:
    """Returns only if all the evidence holds; says whether there is a realisable witness."""
    statement, upper, witness = content.statement, content.upper, content.witness
    require(bool(statement.metrics), "the statement has no metric")
    require(bool(upper or witness or content.counterexample), "the certificate holds neither a proof nor a witness")
    statement.families  # noqa: B018 - building the constraints checks the steps and the classes' own conditions
    if statement.recurrence:
        statement.recurrence.check_rate(content)
    for weights in (part.weights for part in (upper, content.short_proof) if part and part.bound is not None):
        average = all(map(is_nonnegative, weights)) and is_zero(total(weights) - 1)
        require(average and len(weights) == len(statement.metrics), "the metrics' weights are no average")
    if short := content.short_proof:
        meets = content.claim is not None and short.bound is not None and is_nonnegative(content.claim - short.bound)
        require(meets and upper is not None, "a short proof stands beside an upper bound, and proves the claim")
    for obligation in content.obligations():
        check_proof(*obligation)
    if not (witness or content.counterexample or content.relaxation):
        return False
    from .witness import check_instances

    return check_instances(content)
