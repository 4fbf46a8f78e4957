"""The proof of a theorem: the inequalities that it uses, and an identity for each conclusion."""

from collections import Counter
from collections.abc import Sequence

from ..kernel import limits
from ..kernel.certificate import Content, Obligation
from ..kernel.classes import UserDefined
from ..kernel.errors import CertifyError
from ..kernel.forms import Form, Matrix
from ..kernel.numbers import ONE, Number, is_zero, total
from ..kernel.parser import parse
from ..kernel.printer import Printer
from ..kernel.proof import Multiplier, remainder
from ..kernel.ranges import Condition, Facts, Range, enter
from ..kernel.rules import Sample
from ..kernel.statement import Key, Rule, Statement
from .document import Display, Paragraph, counted, inline, listed
from .layout import width
from .notation import Notation, matrix_rows
from .squares import explicit

# A proof past any of these is summarised. The last is a width: about two pages of formulas.
MOST_CONSTRAINTS, MOST_VECTORS, MOST_CHARACTERS, MOST_WORK, MOST_FORMULAS = 80, 30, 4000, 20_000_000, 26_000
_INLINE = 130
_EXPANDING = "Expanding both sides shows that"


def readable_parts(content: Content) -> list[Obligation] | None:
    """The parts with explicit squares, if they are small enough to try printing."""
    parts, printer = list(content.obligations()), Printer()
    multipliers = [multiplier for part in parts for multiplier in part.proof.multipliers]
    if len(multipliers) > MOST_CONSTRAINTS or len(content.statement.free) > MOST_VECTORS:
        return None
    if sum(len(printer(x)) for m in multipliers for row in m.weight for x in row) > MOST_CHARACTERS:
        return None
    try:
        with limits.budget(MOST_WORK):
            return [part._replace(proof=explicit(*part)) for part in parts]
    except CertifyError:
        return None


def size(paragraph: Paragraph) -> float:
    return sum(width(row) for piece in paragraph if isinstance(piece, Display) for row in piece.rows)


def _owners(statement: Statement) -> dict[str | int, int]:
    """The index of each function, by the name that owns its rules."""
    return {function.name: k for k, function in enumerate(statement.functions)}


def summary(content: Content, notation: Notation) -> Paragraph:
    statement, owners = content.statement, _owners(content.statement)
    multipliers = [multiplier for part in content.obligations() for multiplier in part.proof.multipliers]
    sources = Counter(owners.get(multiplier.rule.owner) for multiplier in multipliers)
    shares = [
        f"{count} from the " + ("hypotheses" if k is None else f"class of ${notation.functions[k]}$")
        for k, count in sources.items()
    ]
    lemmas = f" It first proves {counted(sum(len(x.vanishing) for x in content.lemmas), 'equation')} between vectors."
    text = (
        f"The proof is too large to print. It adds up {counted(len(multipliers), 'weighted constraint')}"
        f"{f' ({listed(shares)})' if shares else ''} and a sum of squares in {counted(len(statement.free), 'vector')}."
        f"{lemmas if content.lemmas else ''} The certificate holds every weight, and its identities and signs were"
        " checked in exact arithmetic."
    )
    return [text]


class Argument:
    def __init__(self, content: Content, notation: Notation, parts: Sequence[Obligation]) -> None:
        self.content, self.notation, self.parts = content, notation, parts
        self.statement, self.owners = content.statement, _owners(content.statement)
        self.labels: dict[Key, str] = {}
        self.letters: list[str] = []

    def paragraph(self) -> Paragraph:
        content, notation, parts, found = self.content, self.notation, iter(self.parts), self._constraints()
        for lemma, part in zip(content.lemmas, parts):
            rows = [f"{notation.vectors[k]} = {notation.combination(terms)}" for k, terms in lemma.vanishing.items()]
            found += self._identity(notation.form(-part.goal), part)
            found += ["So each square on the left vanishes, and from here on", Display(rows)] if rows else []
        if content.upper:
            left, ending = self._bound(content.upper.bound, content.upper.weights)
            found += [*self._identity(left, next(parts)), ending]
        if content.floor and (recurrence := self.statement.recurrence) and (floor := recurrence.floor):
            left = f"{notation.V} + {notation.form(-floor)}".replace("+ -", "- ")
            found += self._identity(left, next(parts), "Likewise," if content.upper else _EXPANDING)
            found.append(f"This proves the lower bound on ${notation.V}$.")
        if content.range and not content.range.only_at_point:
            found += self._signs(content.range)
        return found

    def _bound(self, bound: Number | None, weights: Sequence[Number]) -> tuple[str, str]:
        """The left side of the main identity, and what follows from it."""
        number = self.notation.number
        if bound is None:
            return "-1", "The left side is negative, which is a contradiction."
        if self.statement.recurrence:
            left = number.weighted([(bound, self.notation.V), (-ONE, self.notation.next_V)])
            return left, "This proves the inequality for one step, and induction gives the bound along a run."
        metrics = [(-w, self.notation.factor(m)) for w, m in zip(weights, self.statement.metrics) if not is_zero(w)]
        average = "As the least of the metrics is at most this average of them, the bound follows."
        return number.weighted([(bound, ""), *metrics]), average if len(weights) > 1 else "The bound follows."

    def _identity(self, left: str, part: Obligation, opening: str = _EXPANDING) -> Paragraph:
        notation, terms, matrices = self.notation, [], []
        for multiplier in part.proof.multipliers:
            label = self.labels[multiplier.rule, multiplier.at]
            if len(multiplier.weight) == 1:
                terms.append((multiplier.weight[0][0], label))
            else:
                name = notation.symbols.numbered(r"\Lambda")
                matrices += matrix_rows(name, [[*map(notation.number, row)] for row in multiplier.weight])
                terms.append((ONE, rf"\operatorname{{tr}}({name} {label})"))
        terms += [(weight, square) for weight, u in part.proof.squares if (square := notation.square(u))]
        terms.append((remainder(part.statement, part.goal, part.proof).constant, ""))
        identity = f"{left} = {notation.number.weighted(terms)}"
        found: Paragraph = [opening, Display([identity], "," if matrices or notation.number.pending else ".")]
        if matrices:
            found += ["with the symmetric positive semidefinite weights", Display(matrices)]
        found += notation.number.definitions("Here" if matrices else "where")
        return [*found, "No term on the right is negative."]

    def _constraints(self) -> Paragraph:
        used: dict[Rule, dict[tuple[int, ...], Multiplier]] = {}
        for multiplier in (multiplier for part in self.parts for multiplier in part.proof.multipliers):
            used.setdefault(multiplier.rule, {})[multiplier.at] = multiplier
        found, stated = Paragraph(), list[str]()
        for rule, choices in used.items():
            if rule.source == "class":
                found += self._in_general(rule, list(choices)) or self._one_by_one(rule, list(choices))
            elif rule in self.notation.matrices:
                self.labels[rule, ()] = self.notation.matrices[rule]
            else:
                form = self.statement.families[rule].matrix(())[0][0]
                if width(formula := self.notation.form(form)) <= _INLINE:
                    self.labels[rule, ()] = self.notation.factor(form)
                else:
                    self.labels[rule, ()] = self.notation.symbols.numbered("H")
                    stated.append(f"{self.labels[rule, ()]} := {formula} {self._relation(rule)}")
        found += ["By the hypotheses,", Display(stated)] if stated else []
        return found + self.notation.number.definitions()

    def _relation(self, rule: Rule) -> str:
        return "= 0" if self.statement.families[rule].equality else r"\ge 0"

    def _source(self, rule: Rule) -> str:
        name = rule.name.replace("lipschitz", "Lipschitz").replace("loj", "Loj")
        owner = self.notation.functions[self.owners[rule.owner]]
        return (
            f"the condition of ${owner}$ on {name}"
            if name.startswith("block")
            else f"the {name} condition of ${owner}$"
        )

    def _in_general(self, rule: Rule, choices: Sequence[tuple[int, ...]]) -> Paragraph:
        """The rule for any samples, if it is about all of them and their points tell them apart."""
        notation, family, k = self.notation, self.statement.families[rule], self.owners[rule.owner]
        function, arity = self.statement.functions[k], len(family.over)
        samples = dict(enumerate(function.samples))
        distinct = len({sample.vectors[0] for sample in samples.values()}) == len(samples)
        whole = arity > 0 and all(over == samples for over in family.over) and function.kind.sample_size() == 2
        if not (distinct and whole) or isinstance(function.kind, UserDefined) or len(family.matrix(choices[0])) > 1:
            return []
        while len(self.letters) < arity:
            self.letters.append(notation.symbols.fresh(*"uvwpqab"))
        letters, start = self.letters[:arity], len(self.statement.vectors) + len(self.statement.scalars)
        vectors, scalars, generic = dict(notation.vectors), dict(notation.scalars), []
        name = notation.functions[k]
        chosen = rf"\tilde{{\nabla}} {name}" if function.kind.has_values else rf"\tilde{{{name}}}"
        for index, letter in zip(range(start, start + 2 * arity, 2), letters):
            vectors[index], vectors[index + 1] = letter, (notation.answers(k, letter) or [f"{chosen}({letter})"])[0]
            scalars[index] = f"{name}({letter})"
            generic.append(Sample((index, index + 1), index))
        form = family.rule(*generic)
        if not isinstance(form, Form):
            return []
        label = notation.symbols.fresh(*"IJKQRS")
        for at in choices:
            self.labels[rule, at] = f"{label}({', '.join(notation.point(samples[j]) for j in at)})"
        row = f"{label}({', '.join(letters)}) := {notation.form(form, vectors, scalars)} {self._relation(rule)}"
        opening = f"For {'all samples' if arity > 1 else 'each sample'} {inline(letters)}, {self._source(rule)} reads"
        if chosen not in row or not notation.symbols.take(chosen):  # it is explained once
            return [opening, Display([row])]
        answer = "subgradient" if function.kind.has_values else "image"
        return [
            opening,
            Display([row], ","),
            f"where ${chosen}({letters[0]})$ is the {answer} taken at ${letters[0]}$.",
        ]

    def _one_by_one(self, rule: Rule, choices: Sequence[tuple[int, ...]]) -> Paragraph:
        notation, family = self.notation, self.statement.families[rule]
        rows, names, unknowns = [], [], list[str]()
        for at in choices:
            matrix = family.matrix(at)
            self.labels[rule, at] = label = notation.symbols.numbered("M" if matrix[1:] else "C")
            if matrix[1:]:
                own = {key: notation.symbols.numbered("a") for key in _auxiliary(matrix)}
                entries = [[notation.form(form, None, {**notation.scalars, **own}) for form in row] for row in matrix]
                rows += matrix_rows(label, entries)
                names.append(label)
                unknowns += own.values()
            else:
                rows.append(f"{label} := {notation.form(matrix[0][0])} {self._relation(rule)}")
        if not names:
            return [f"By {self._source(rule)},", Display(rows)]
        some = f"for some real {inline(unknowns)} " if unknowns else ""
        which = f"matrices {inline(names)} are" if names[1:] else f"matrix {inline(names)} is"
        return [f"By {self._source(rule)}, {some}the symmetric {which} positive semidefinite, where", Display(rows)]

    def _signs(self, span: Range) -> Paragraph:
        number, names = self.notation.number, enter(span, Facts())
        sums = [fact for fact in span.facts if not isinstance(fact, Condition)]
        opening = (
            "The sign of each weight and each divisor follows from those of its factors, and these follow from the"
        )
        if sum(len(term) for terms in sums for term in terms) > 400:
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


def _auxiliary(matrix: Matrix) -> list[int]:
    return sorted({key for row in matrix for form in row for key in form.scalars if key < 0}, reverse=True)
