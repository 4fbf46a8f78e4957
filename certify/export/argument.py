"""The proof of a theorem: the inequalities that it uses, and an identity for each conclusion."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf

from flint import fmpq

from ..kernel import limits
from ..kernel.certificate import Content, Obligation, Upper
from ..kernel.errors import CertifyError
from ..kernel.forms import constant
from ..kernel.numbers import ONE, is_positive, is_zero, total
from ..kernel.parser import parse
from ..kernel.printer import Printer
from ..kernel.proof import remainder
from ..kernel.ranges import Condition, Facts, Range, enter
from ..kernel.reals import Real
from ..kernel.spelling import PRODUCT
from ..numbers.recognise import NotFound
from . import rest
from .document import Display, Paragraph, Verbatim, counted, listed
from .inequalities import Inequalities, nonzero_rows, owners, unlisted
from .layout import width
from .named import NamedNumbers
from .notation import Notation, named_metrics
from .squares import explicit
from .sums import Sums, Term, square_term

# A proof with so few constraints and free vectors is printed however long its numbers are.
FEW_CONSTRAINTS, FEW_VECTORS = 40, 16
# A larger one is printed if its formulas are at most this wide, which is about two pages.
MOST_FORMULAS = 26_000
MOST_FORMULAS_IN_FULL = 260_000  # with exact squares. Past it, those are shown as decimals.
# Past these, even sums over k will not make it so, and the squares are not worked out to find that out.
MOST_CONSTRAINTS, MOST_CHARACTERS = 250, 4000
MOST_WORK, MOST_WORK_IN_FULL = 20_000_000, 100_000_000  # on exact squares: about 3 and 15 seconds
_LONGEST = 100  # bits, or 30 digits: a square with longer numbers says more as decimals
_MOST_SIGNS = 400  # characters of a range's evidence
_EXPANDING = "Expanding both sides shows that"


def versions(content: Content, full: bool) -> Iterator[tuple[list[Obligation], float]]:
    """The ways to print a proof, the best first, each with the width that its formulas may have."""
    parts, printer = list(content.obligations()), Printer()
    multipliers = [multiplier for part in parts for multiplier in part.proof.multipliers]
    always = full or (len(multipliers) <= FEW_CONSTRAINTS and len(content.statement.free) <= FEW_VECTORS)
    characters = (len(printer(x)) for m in multipliers for row in m.weight for x in row)
    if not always and (len(multipliers) > MOST_CONSTRAINTS or sum(characters) > MOST_CHARACTERS):
        return
    has_rest = any(part.proof.null is not None for part in parts) and not content.range  # decimals need numbers
    exact = _with_squares(parts, MOST_WORK_IN_FULL if full else MOST_WORK)
    if exact is not None and (full or not (always and has_rest and _has_long_squares(exact))):
        yield exact, inf if always and not has_rest else MOST_FORMULAS_IN_FULL if full else MOST_FORMULAS
    if always and (has_rest or all(part.proof.null is None for part in parts)):
        yield parts, inf
    elif full:
        yield [part._replace(proof=explicit(*part)) for part in parts], inf


def _with_squares(parts: Sequence[Obligation], work: int) -> list[Obligation] | None:
    try:
        with limits.budget(work):
            return [part._replace(proof=explicit(*part)) for part in parts]
    except (CertifyError, NotFound):
        return None


def _has_long_squares(parts: Sequence[Obligation]) -> bool:
    numbers = [x for part in parts for weight, u in part.proof.squares for x in (weight, *u.terms.values())]
    return any(isinstance(x, fmpq) and x.height_bits() > _LONGEST for x in numbers)


def size(paragraph: Paragraph) -> float:
    return sum(width(row) for piece in paragraph if isinstance(piece, Display) for row in piece.rows)


def summary(content: Content, notation: Notation) -> Paragraph:
    statement, indices = content.statement, owners(content.statement)
    multipliers = [multiplier for part in content.obligations() for multiplier in part.proof.multipliers]
    sources = Counter(indices.get(multiplier.rule.owner) for multiplier in multipliers)
    shares = [
        f"{count} from the " + ("hypotheses" if k is None else f"class of ${notation.functions[k]}$")
        for k, count in sources.items()
    ]
    lemmas = f" It first proves {counted(sum(len(x.vanishing) for x in content.lemmas), 'equation')} between vectors."
    text = (
        f"The proof is too large to print. It adds up {counted(len(multipliers), 'weighted constraint')}"
        f"{f' ({listed(shares)})' if shares else ''} and a sum of squares in {counted(len(statement.free), 'vector')}."
        f"{lemmas if content.lemmas else ''} The certificate holds every weight, and its identities and signs were"
        " checked in exact arithmetic. It is printed by"
    )
    return [text, Verbatim("certify export --full", ".")]


class Argument:
    """With `full`, the evidence for the signs over a range is printed however long it is."""

    def __init__(self, content: Content, notation: Notation, parts: Sequence[Obligation], full: bool) -> None:
        self.content, self.notation, self.parts, self.full = content, notation, parts, full
        self.statement, self.named = content.statement, NamedNumbers(content, notation)
        self.inequalities = Inequalities(notation, self.named)

    def paragraph(self) -> Paragraph:
        number, plain = self.notation.number, self.notation.number.in_names
        number.in_names = self.named.formula
        found = self._steps()
        number.in_names = plain  # the columns of a table are easier to compare as plain numbers
        return found

    def _steps(self) -> Paragraph:
        content, notation, parts = self.content, self.notation, iter(self.parts)
        found = self.inequalities.stated([multiplier for part in self.parts for multiplier in part.proof.multipliers])
        for lemma, part in zip(content.lemmas, parts):
            found += self._identity(notation.form(-part.goal), part)
            rows = [f"{notation.vectors[k]} = {notation.combination(terms)}" for k, terms in lemma.vanishing.items()]
            found += ["So each square on the left vanishes, and from here on", Display(rows)] if rows else []
        if content.upper:
            found += self._bound(content.upper, next(parts), _EXPANDING)
        if content.floor and (recurrence := self.statement.recurrence) and (floor := recurrence.floor):
            left = f"{notation.V} + {notation.form(-floor)}".replace("+ -", "- ")
            found += self._identity(left, next(parts), "Likewise," if content.upper else _EXPANDING)
            found.append(f"This proves the lower bound on ${notation.V}$.")
        if content.short_proof:
            opening = f"The claim also has a shorter proof of its own. {_EXPANDING}"
            found += self._bound(content.short_proof, next(parts), opening)
        if content.range and not content.range.only_at_point:
            found += self._signs(content.range)
        return found

    def _bound(self, upper: Upper, part: Obligation, opening: str) -> Paragraph:
        notation, ending = self.notation, "The bound follows."
        if upper.bound is None:
            left, ending = "-1", "The left side is negative, which is a contradiction."
        elif self.statement.recurrence:
            left = notation.number.weighted([(upper.bound, notation.V), (-ONE, notation.next_V)])
            ending = "This proves the inequality for one step, and induction gives the bound along a run."
        else:
            named, typeset = named_metrics(self.content), notation.typeset
            metrics = [
                Term(-w, [typeset(named[k], PRODUCT) if typeset and k in named else notation.factor(metric)])
                for k, (w, metric) in enumerate(zip(upper.weights, self.statement.metrics))
                if not is_zero(w)
            ]
            # Below an irrational claim, a short proof is of a fraction.
            bound, room = upper.bound, remainder(*part).constant
            if isinstance(room, Real) and is_positive(room) and isinstance(less := bound - room, fmpq):
                bound, part = less, part._replace(goal=part.goal + constant(room))
            left = Sums(notation, self.named, part.statement).written([Term(bound, [""]), *metrics])
            if len(upper.weights) > 1:
                ending = "As the least of the metrics is at most this average of them, the bound follows."
            if bound is not upper.bound:
                ending = ending.removesuffix(".") + f", as it exceeds ${notation.number(bound)}$."
        return [*self._identity(left, part, opening), ending]

    def _identity(self, left: str, part: Obligation, opening: str = _EXPANDING) -> Paragraph:
        notation, terms, matrices = self.notation, [], []
        for multiplier in part.proof.multipliers:
            if (uses := self.inequalities.uses(multiplier)) is not None:
                terms += [Term(weight, [label]) for weight, label in uses]
            else:
                name, label = notation.symbols.numbered(r"\Lambda"), self.inequalities.label(multiplier)
                matrices += nonzero_rows(
                    name, [[*map(notation.number, row)] for row in self.inequalities.weight(multiplier)]
                )
                terms.append(Term(ONE, [rf"\operatorname{{tr}}({name} {label})"]))
        terms += [square_term(notation, weight, u) for weight, u in part.proof.squares if u.terms]
        has_rest = part.proof.null is not None and len(part.proof.null) < len(part.statement.free)
        left_over = notation.symbols.fresh("R", "S", "T") if has_rest else ""
        terms += [Term(ONE, [left_over])] if has_rest else []
        terms.append(Term(remainder(part.statement, part.goal, part.proof).constant, [""]))
        identity = f"{left} = {Sums(notation, self.named, part.statement).written(terms)}"
        identity = self.named.with_last_indices(identity) if r"\sum" in identity else identity
        opening = opening.replace(_EXPANDING, f"Define ${left_over}$ by") if has_rest else opening
        found: Paragraph = [opening, Display([identity], "," if matrices or notation.number.pending else ".")]
        if matrices:
            found += ["with the symmetric positive semidefinite weights", Display(matrices), *unlisted(matrices)]
        found += notation.number.definitions("Here" if matrices else "where")
        found += rest.explained(notation, left_over, part) if has_rest else []
        has_equality = any(self.statement.families[m.rule].equality for m in part.proof.multipliers)
        return [*found, "No term on the right is negative" + ", as those from equalities vanish" * has_equality + "."]

    def _signs(self, span: Range) -> Paragraph:
        number, names = self.notation.number, enter(span, Facts())
        sums = [fact for fact in span.facts if not isinstance(fact, Condition)]
        opening = (
            "The sign of each weight and each divisor follows from those of its factors, and these follow from the"
        )
        if not self.full and sum(len(term) for terms in sums for term in terms) > _MOST_SIGNS:
            more = counted(len(sums), "sum of nonnegative terms", "sums of nonnegative terms")
            return [f"{opening} conditions on the parameters and from {more} in the certificate."]
        rows = []
        for terms in ([parse(term, names) for term in terms] for terms in sums):
            left, right = number(total(terms)), [*map(number.factor, terms)]
            if right and sorted(left.split(" + ")) != sorted(right):  # else there is nothing to show
                rows.append(f"{left} = {' + '.join(right)}")
        if not rows:
            return [f"{opening} conditions on the parameters."]
        opening += " conditions on the parameters and, in turn, from these sums of nonnegative terms:"
        return [opening, Display(rows), *number.definitions()]
