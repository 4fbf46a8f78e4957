"""The inequalities that a proof uses: each is stated once, and gets a label for the identity."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..kernel.classes import Class, Function, UserDefined
from ..kernel.errors import CertifyError
from ..kernel.forms import Form, Matrix, Terms, Vec, combine
from ..kernel.functions import SmoothStronglyConvexQuadraticFunction, minimisers
from ..kernel.numbers import ONE, Number, is_nonnegative
from ..kernel.operators import Transpose
from ..kernel.proof import Multiplier
from ..kernel.rules import Family, Sample
from ..kernel.statement import Key, Rule, Statement
from ..numbers.recognise import NotFound
from ..proof.squares import rank_one_terms
from .document import Display, Paragraph, inline
from .layout import width
from .named import NamedNumbers
from .notation import Notation, matrix_rows
from .squares import scaled

_INLINE = 130  # the width of a hypothesis that needs no label
_LINEAR = ("norm", "spectrum")  # the rules whose matrix, between two copies of a vector, is the rule at a combination


def owners(statement: Statement) -> dict[str | int, int]:
    """The index of each function, by the name that owns its rules."""
    return {function.name: k for k, function in enumerate(statement.functions)}


@dataclass(frozen=True)
class _Linear:
    """A rule that holds at every vector. `points` has the vector for each row of its matrix."""

    label: str
    points: Sequence[Terms]


class Inequalities:
    def __init__(self, notation: Notation, named: NamedNumbers) -> None:
        self.notation, self.named, self.statement = notation, named, notation.statement
        self.owners = owners(self.statement)
        self._labels: dict[Key, str] = {}
        self._linear: dict[Rule, _Linear] = {}
        self._letters: list[str] = []
        self._unused = len(self.statement.vectors) + len(self.statement.scalars)  # the first index for general samples

    def label(self, multiplier: Multiplier) -> str:
        return self._labels[multiplier.rule, multiplier.at]

    def uses(self, multiplier: Multiplier) -> list[tuple[Number, str]] | None:
        """The weighted scalar inequalities that a multiplier stands for. None if it has to stay a matrix."""
        if linear := self._linear.get(multiplier.rule):
            terms = (scaled(c, combine(row, linear.points)) for c, row in rank_one_terms(multiplier.weight))
            return [(c, f"{linear.label}({self._direction(v)})") for c, v in terms]
        return None if multiplier.weight[1:] else [(multiplier.weight[0][0], self.label(multiplier))]

    def _direction(self, v: Vec) -> str:
        """The vector or its negative, with the latest point in front."""
        sign = -ONE if is_nonnegative(-v.terms[max(v.terms)]) else ONE
        return self.notation.combination(dict(sorted((sign * v).terms.items(), reverse=True)))

    def stated(self, multipliers: Sequence[Multiplier]) -> Paragraph:
        notation, used = self.notation, dict[Rule, list[Multiplier]]()
        for multiplier in multipliers:
            used.setdefault(multiplier.rule, []).append(multiplier)
        found, hypotheses = Paragraph(), list[str]()
        for rule, own in used.items():
            choices = list(dict.fromkeys(multiplier.at for multiplier in own))
            if rule.source == "class":
                general = self._at_any_vector(rule, own) if rule.name in _LINEAR else self._in_general(rule, choices)
                found += general or self._one_by_one(rule, choices)
            elif rule in notation.matrices:
                self._labels[rule, ()] = notation.matrices[rule]
            else:
                form = self.statement.families[rule].matrix(())[0][0]
                if width(formula := notation.form(form)) <= _INLINE:
                    self._labels[rule, ()] = notation.factor(form)
                else:
                    self._labels[rule, ()] = label = notation.symbols.numbered("H")
                    hypotheses.append(f"{label} := {formula} {self._relation(rule)}")
        found += ["By the hypotheses,", Display(hypotheses)] if hypotheses else []
        return found + notation.number.definitions()

    def _relation(self, rule: Rule) -> str:
        return "= 0" if self.statement.families[rule].equality else r"\ge 0"

    def _source(self, rule: Rule, is_named: bool = False) -> str:
        """`is_named` says that the sentence has named the function already."""
        name = rule.name.replace("lipschitz", "Lipschitz").replace("loj", "Loj")
        owner = self.notation.functions[self.owners[rule.owner]]
        if name.startswith("block"):
            return f"the condition of ${owner}$ on {name}"
        return f"its {name} condition" if is_named else f"the {name} condition of ${owner}$"

    def _general(self, count: int) -> tuple[list[str], list[Sample]]:
        """Letters for points, and samples at those which the statement does not have."""
        while len(self._letters) < count:
            self._letters.append(self.notation.symbols.fresh(*"uvwpqab"))
        indices = range(self._unused, self._unused + 2 * count, 2)
        return self._letters[:count], [Sample((index, index + 1), index) for index in indices]

    def _family(self, kind: Class, rule: Rule, samples: Mapping[int, Sample]) -> Family | None:
        return next((family for family in kind.families(samples, self.statement) if family.name == rule.name), None)

    def _versions(self, function: Function, rule: Rule, samples: Mapping[int, Sample]) -> Iterator[Family]:
        """The rule on these samples with its numbers, and then, if it can be had, with the program's symbols."""
        if isinstance(function.kind, Transpose) and rule.name in _LINEAR:
            function = self.statement.functions[function.kind.of]  # whose bound on the norm it shares
        for kind in (function.kind, self.named.in_symbols(function)):
            with suppress(CertifyError):  # the rule may divide by a number whose sign the symbols leave open
                if kind and (family := self._family(kind, rule, samples)):
                    yield family

    def _preferred(self, forms: Sequence[Form]) -> Form:
        """Of a form with numbers and one with symbols, the second if it is the same."""
        return forms[-1] if self.named.agrees(forms[-1], forms[0]) else forms[0]

    def _in_general(self, rule: Rule, choices: Sequence[tuple[int, ...]]) -> Paragraph:
        """The rule for any samples, if their points tell them apart."""
        notation, family, k = self.notation, self.statement.families[rule], self.owners[rule.owner]
        function, arity = self.statement.functions[k], len(family.over)
        samples = dict(enumerate(function.samples))
        own = arity > 0 and all(over.items() <= samples.items() for over in family.over)
        if not (own and _has_distinct_points(function) and function.kind.sample_size() == 2):
            return []
        if isinstance(function.kind, UserDefined) or len(family.matrix(choices[0])) > 1:
            return []
        if any(over != samples for over in family.over) and not _is_quadratic(function):
            return []  # the rule holds only if one of the samples is a minimiser
        (letters, generic), name = self._general(arity), notation.functions[k]
        vectors, scalars = dict(notation.vectors), dict(notation.scalars)
        chosen = rf"\tilde{{\nabla}} {name}" if function.kind.has_values else rf"\tilde{{{name}}}"
        for letter, sample in zip(letters, generic):
            point, answer = sample.vectors
            vectors[point], vectors[answer] = letter, (notation.answers(k, letter) or [f"{chosen}({letter})"])[0]
            scalars[point] = f"{name}({letter})"
        forms = [version.rule(*generic) for version in self._versions(function, rule, samples)]
        if not isinstance(forms[0], Form):
            return []
        label = notation.symbols.fresh(*"IJKQRS")
        for at in choices:
            self._labels[rule, at] = f"{label}({', '.join(notation.point(samples[j]) for j in at)})"
        formula = notation.form(self._preferred([form for form in forms if isinstance(form, Form)]), vectors, scalars)
        row = f"{label}({', '.join(letters)}) := {formula} {self._relation(rule)}"
        points = f"{'all points' if arity > 1 else 'each point'} {inline(letters)} at which ${name}$ is sampled"
        opening = f"For {points}, {self._source(rule, is_named=True)} reads"
        if chosen not in row or not notation.symbols.take(chosen):  # it is explained once
            return [opening, Display([row])]
        noun = "subgradient" if function.kind.has_values else "image"
        meaning = f"where ${chosen}({letters[0]})$ is the {noun} taken at ${letters[0]}$."
        return [opening, Display([row], ","), meaning]

    def _at_any_vector(self, rule: Rule, multipliers: Sequence[Multiplier]) -> Paragraph:
        """A rule of a linear map, such as |K v| <= L |v|. By linearity, it holds at each combination of the samples."""
        notation, k = self.notation, self.owners[rule.owner]
        function, name = self.statement.functions[k], notation.functions[k]
        if not (_has_distinct_points(function) and all(map(_splits, multipliers))):
            return []
        samples, ((letter,), (general,)) = dict(enumerate(function.samples)), self._general(1)
        centre: dict[int, Sample] = {}  # the minimiser of a quadratic, which the rule takes as its origin
        if _is_quadratic(function):
            first = next(iter(minimisers(samples, self.statement)))
            centre = {first: samples.pop(first)}
        origin = sum((sample.x for sample in centre.values()), Vec({}))
        versions = self._versions(function, rule, {**centre, len(function.samples): general})
        form = self._preferred([_without(version.matrix(())[0][0], origin) for version in versions])
        linear = notation.symbols.fresh("Q", "H", "S") if centre else name
        vectors = {**notation.vectors, general.vectors[0]: letter, general.vectors[1]: f"{linear}({letter})"}
        label = notation.symbols.fresh(*"NJRS")
        self._linear[rule] = _Linear(label, [(sample.x - origin).terms for sample in samples.values()])
        row = rf"{label}({letter}) := {notation.form(form, vectors)} \ge 0"
        if not centre:
            return [
                f"As ${name}$ is linear, its {rule.name} condition holds at every vector ${letter}$:",
                Display([row]),
            ]
        gradient = rf"\nabla {name}({letter}) = {linear}({letter} - {notation.combination(origin.terms)})"
        hessian = f"Let ${linear}$ be the Hessian of ${name}$, so that ${gradient}$."
        return [hessian, f"The bounds on its eigenvalues give, for every vector ${letter}$,", Display([row])]

    def _one_by_one(self, rule: Rule, choices: Sequence[tuple[int, ...]]) -> Paragraph:
        notation, family = self.notation, self.statement.families[rule]
        rows, names, unknowns = [], [], list[str]()
        for at in choices:
            matrix = family.matrix(at)
            self._labels[rule, at] = label = notation.symbols.numbered("M" if matrix[1:] else "C")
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


def _is_quadratic(function: Function) -> bool:
    return isinstance(function.kind, SmoothStronglyConvexQuadraticFunction)


def _has_distinct_points(function: Function) -> bool:
    return len({sample.vectors[0] for sample in function.samples}) == len(function.samples)


def _splits(multiplier: Multiplier) -> bool:
    """Over a range, the sign of a pivot may be unknown."""
    with suppress(NotFound, CertifyError):
        return bool(rank_one_terms(multiplier.weight))
    return False


def _without(form: Form, origin: Vec) -> Form:
    """A form of inner products, with the origin at zero."""

    def moved(u: Vec) -> Vec:
        return Vec({k: x for k, x in u.terms.items() if k not in origin.terms})

    return Form(tuple((c, moved(u), moved(v)) for c, u, v in form.products))


def _auxiliary(matrix: Matrix) -> list[int]:
    return sorted({key for row in matrix for form in row for key in form.scalars if key < 0}, reverse=True)
