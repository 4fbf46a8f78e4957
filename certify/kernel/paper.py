"""The outline of a program's theorem, in the program's own symbols, and its plain text."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .check import Theorem
from .decimals import enclosure, rounded
from .describe import PlainText, range_heading
from .narration import ASSUME, LET, SUPPOSE, Narration, Passage
from .numbers import Number, Symbolic, is_parametric, is_zero
from .outline import Bound, Outline, Sentence
from .parser import parse
from .precision import cached
from .spelling import ATOM, SUM, Part, Spelling
from .syntax import parse_program
from .text import WIDTH, wrapped

_SHORT, _LONG_METRIC = 32, 70  # characters: of a number that is shown exactly, and of a metric that gets a name
_SHORT_BITS, _SMALL_BITS = 32, 16  # of a fraction that is shown at all, and of one that is shown beside its formula
_MOST_ROWS = 8  # of a loop, on a line each
_PROVED = ("tight", "holds", "loose")


@dataclass(frozen=True)
class ProgramOutline(Outline):
    """`inexact` collects what has to be said of the numbers that were too long to show."""

    spelling: Spelling
    inexact: list[str] = field(default_factory=list)

    @cached
    def narration(self) -> Narration:
        return Narration(self, self.spelling)

    def passages(self) -> Iterator[Passage]:
        """All that is assumed, and a recurrence's potential."""
        yield from self.narration.passages()
        for potential in self.narration.formulas("potential"):
            if potential != self.notation.V:
                yield Passage(LET, [f"{self.notation.V} = {potential}"])

    def state(self) -> Iterator[tuple[str, str]]:
        return self.narration.state()

    def metric(self) -> str:
        if self.content.statement.recurrence:
            return self.notation.next_V
        first, *others = self.narration.formulas("metric")
        return self.notation.smallest([first, *others]) if others else first

    def floor(self) -> str:
        return next(self.narration.formulas("floor"))

    def claim(self) -> str:
        """The claim with its value, whether or not it is proved."""
        claim, formula = self.content.claim, self.spelling.program.claim
        if claim is None:
            return ""
        if formula:
            return self._with_value(self.spelling(formula[0]), claim)
        return self._with_value(
            self.notation.number(claim) if is_parametric(claim) else str(self._short(claim) or ""), claim
        )

    def remarks(self) -> list[str]:
        """What the rest leaves unsaid. Ask for it last."""
        return [*dict.fromkeys(self.inexact), *self.narration.conventions()]

    def bounds(self, bound: Number) -> Iterator[Bound]:
        """The claim if it is proved, and the certificate's own bound if that is another number."""
        if self.content.statement.recurrence:
            yield self._rate(bound)
            return
        claim = self.spelling.program.claim
        is_weaker = claim and self.theorem.verdict in _PROVED and not is_zero(claim[1] - bound)
        for x in [claim[1], bound] if claim and is_weaker else [bound]:
            exact = self._exactly(x)
            yield Bound(self._with_value(str(exact), x) if exact else str(self._outwards(x, up=True)))

    def _rate(self, rate: Number) -> Bound:
        """Only the exact rate is stated: where the potential is negative, a larger one need not hold."""
        spell, now, (V, k) = self.spelling, self.notation.V, self.spelling.potential
        part = (exact := self._exactly(rate)) or Part(spell.fresh("rq"))
        step = now if str(part) == "1" else str(spell.product(part, Part(now)))
        power = Part(spell.power(spell.within(part, ATOM).text, ast.Name(k)))
        first = Part(spell.indexed(spell.name(V), ["0"]))
        run = first if str(part) == "1" else spell.product(power, first)
        value = self._with_value(str(part), rate)
        self.inexact.extend([] if exact else ["The file has the exact rate."])
        return Bound(step, f"{now} {self.notation.at_most} {run}", value if value != str(part) else "")

    def reached(self, x: Number) -> str:
        return str(self._exactly(x) or self._outwards(x, up=False))

    def is_shown_exactly(self, x: Number) -> bool:
        return self._exactly(x) is not None

    def _exactly(self, x: Number) -> Part | None:
        """x as the claim's formula, but only if the claim is proved, or else as a number that is not too long."""
        claim = self.spelling.program.claim
        if claim and self.theorem.verdict in _PROVED and is_zero(claim[1] - x):
            return self.spelling.part(claim[0])
        return Part(self.notation.number(x), SUM) if is_parametric(x) else self._short(x)

    def _short(self, x: Number) -> Part | None:
        if isinstance(x, Symbolic):
            from .printer import Printer

            printer = Printer()
            text = "" if any(atom.parents for atom in x.atoms) else printer(x)
            text = "" if printer.constants else text
        else:
            text = str(x) if x.height_bits() <= _SHORT_BITS else ""
        match parse_program([text]) if 0 < len(text) <= _SHORT else []:
            case [ast.Expr(formula)]:
                return self.spelling.part(formula)
        return None

    def _outwards(self, x: Number, up: bool) -> Part:
        self.inexact.append(
            "A bound given only as a decimal is rounded to the safe side; the file has its exact value."
        )
        return self.spelling.decimal(*rounded(enclosure(x)[up], up), is_cut=False)

    def _with_value(self, formula: str, x: Number) -> str:
        """The formula, then x as a fraction if that is short, and then its first digits."""
        if is_parametric(x):
            return formula
        fraction = None if isinstance(x, Symbolic) or x.height_bits() > _SMALL_BITS else self._short(x)
        if formula == str(fraction) and (claim := self.content.claim) is not None and is_zero(claim - x):
            return formula  # the user's own fraction
        low, high = enclosure(x)
        digits, power = rounded(low, up=False) if low >= 0 else rounded(high, up=True)
        is_cut = isinstance(x, Symbolic) or parse(f"{digits}e{power}") != x
        decimal = (
            self.spelling.decimal(digits, power, is_cut) if (low > 0 or high < 0) and (is_cut or low.q != 1) else None
        )
        return " = ".join(dict.fromkeys(map(str, filter(None, (formula, fraction, decimal)))))


def describe(theorem: Theorem) -> Iterator[str]:
    spelling = Spelling(theorem.content)
    text = PlainText(theorem.content, spelling)
    outline = ProgramOutline(theorem, text, spelling)
    yield from wrapped(range_heading(outline))
    dimension, previous = "In any dimension, suppose that", ""
    for verb, rows, loop in outline.passages():
        if loop:
            yield from wrapped(f"{loop}:" * (loop != previous))
            rows = [spelling.fill("assumed", row) for row in rows] if verb == ASSUME else rows
            for group in [[row] for row in rows] if len(rows) <= _MOST_ROWS else [rows]:
                yield from _packed("", group, ";", "", indent="  ")
        elif verb == SUPPOSE:
            yield from _packed(dimension or verb, rows, ";", ".")
            dimension = ""
        else:
            has_words = any(" is " in row for row in rows)
            yield from _packed(SUPPOSE if has_words and verb == LET else verb, rows, ";" if has_words else ",", ".")
        previous = loop
    if theorem.content.statement.recurrence:
        before, after = (", ".join(pair[side] for pair in outline.state()) for side in (0, 1))
        yield from wrapped(
            f"One step takes the state ({before}) to ({after}), and {text.next_V} is {text.V} in the next state."
        )
    if len(metric := outline.metric()) > _LONG_METRIC:
        name = spelling.fresh("EM")
        yield from wrapped(f"Let {name} = {metric}.")
        metric = name
    sentences = [*map(Sentence.plain, outline.conclusions(metric))]
    if claim := outline.claim():
        sentences.append(f"The claim that the worst case is at most {claim}: {theorem.verdict_in_words}.")
    for sentence in [*sentences, " ".join(outline.remarks())]:
        yield from wrapped(sentence)
    if constants := text.number.constants():
        yield from _packed("The constants are", constants, ",", ".")


def _packed(opening: str, rows: Sequence[str], mark: str, end: str, indent: str = "") -> Iterator[str]:
    """As many rows on each line as fit. Only a row that is too long for any line is broken."""
    line = opening
    for k, row in enumerate(rows):
        row += mark if k + 1 < len(rows) else end
        if k and len(indent + line) + 1 + len(row) > WIDTH:
            yield from wrapped(line, indent)
            line, indent = "", "  "
        line = f"{line} {row}".strip()
    yield from wrapped(line, indent)
