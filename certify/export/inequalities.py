"""The inequalities that a proof uses: each is stated once, and gets a label for the identity."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..kernel.classes import Class, Function, UserDefined
from ..kernel.errors import CertifyError
from ..kernel.forms import Form, Matrix, Terms, Vec, combine
from ..kernel.functions import SmoothStronglyConvexQuadraticFunction, minimisers
from ..kernel.numbers import ONE, Number, is_nonnegative, is_zero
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
from .symbols import with_indices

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
        self._rows: dict[Key, Sequence[int]] = {}
        self._letters: list[str] = []
        self._explained: set[str] = set()
        self._unused = len(self.statement.vectors) + len(self.statement.scalars)  # the first index for general samples

    def label(self, multiplier: Multiplier) -> str:
        return self._labels[multiplier.rule, multiplier.at]

    def weight(self, multiplier: Multiplier) -> list[list[Number]]:
        """On the rows of its constraint that are printed."""
        rows = self._rows.get((multiplier.rule, multiplier.at), range(len(multiplier.weight)))
        return [[multiplier.weight[i][j] for j in rows] for i in rows]

    def uses(self, multiplier: Multiplier) -> list[tuple[Number, str]] | None:
        """The weighted scalar inequalities that a multiplier stands for. None if it has to stay a matrix."""
        if linear := self._linear.get(multiplier.rule):
            terms = (scaled(c, combine(row, linear.points)) for c, row in rank_one_terms(multiplier.weight))
            return [(c, f"{linear.label}({self._direction(v)})") for c, v in terms]
        weight = self.weight(multiplier)
        return None if weight[1:] else [(weight[0][0], self.label(multiplier))]

    def _direction(self, v: Vec) -> str:
        """The vector or its negative, with the latest point in front."""
        sign = -ONE if is_nonnegative(-v.terms[max(v.terms)]) else ONE
        return self.notation.combination(dict(sorted((sign * v).terms.items(), reverse=True)))

    def stated(self, multipliers: Sequence[Multiplier]) -> Paragraph:
        """Rules of one name are stated together, whichever functions they belong to."""
        used = dict[Rule, list[Multiplier]]()
        for multiplier in multipliers:
            used.setdefault(multiplier.rule, []).append(multiplier)
        groups: dict[object, list[Rule]] = {}
        for rule in (rule for rule in used if rule.source == "class"):
            is_general = self._is_general(rule, used[rule][0])
            groups.setdefault((rule.name, len(used[rule][0].at)) if is_general else rule, []).append(rule)
        found = Paragraph()
        for key, rules in groups.items():
            if not isinstance(key, Rule):
                found += self._in_general({rule: used[rule] for rule in rules})
            else:
                found += (key.name in _LINEAR and self._at_any_vector(key, used[key])) or self._one_by_one(
                    key, used[key]
                )
        rows = [row for rule in used if rule.source != "class" for row in self._hypothesis(rule)]
        found += ["By the hypotheses,", Display(rows)] if rows else []
        for rule in (rule for rule in used if rule in self.notation.matrices and self.notation.typeset):
            found += self.notation.semidefinite("By the hypotheses,", rule)  # a program's theorem gives it no name
        return found + self.notation.number.definitions()

    def _hypothesis(self, rule: Rule) -> Iterator[str]:
        """A short one is its own label, and needs no row."""
        notation, form = self.notation, self.statement.families[rule].matrix(())[0][0]
        if rule in notation.matrices:
            self._labels[rule, ()] = notation.matrices[rule]
        elif width(formula := notation.form(form)) <= _INLINE:
            self._labels[rule, ()] = notation.factor(form)
        else:
            self._labels[rule, ()] = label = notation.symbols.numbered("H")
            yield f"{label} := {formula} {self._relation(rule)}"

    def _relation(self, rule: Rule) -> str:
        return "= 0" if self.statement.families[rule].equality else r"\ge 0"

    def _source(self, rule: Rule) -> str:
        owner = self.notation.functions[self.owners[rule.owner]]
        if rule.name.startswith("block"):
            return f"the condition of ${owner}$ on {rule.name}"
        return f"the {_title(rule)} condition of ${owner}$"

    def _general(self, count: int) -> tuple[list[str], list[Sample]]:
        """Letters for points, and samples at those which the statement does not have."""
        if not self._letters:
            self._letters += next(
                (pair for pair in ("uv", "ab", "pq") if all(map(self.notation.symbols.take, pair))), ""
            )
        while len(self._letters) < count:
            self._letters.append(self.notation.symbols.fresh(*"wcruvab"))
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

    def _is_general(self, rule: Rule, multiplier: Multiplier) -> bool:
        """Whether it is a scalar rule for any samples of one function, and their points tell those apart."""
        family, function = self.statement.families[rule], self.statement.functions[self.owners[rule.owner]]
        samples = dict(enumerate(function.samples))
        # A quadratic's rules leave out its minimiser, where they are trivial. Others hold only at a minimiser.
        is_whole = all(over == samples or _is_quadratic(function) for over in family.over)
        is_plain = function.kind.sample_size() == 2 and not isinstance(function.kind, UserDefined)
        is_scalar = len(multiplier.weight) == 1 and rule.name not in _LINEAR
        return bool(family.over) and is_whole and is_plain and is_scalar and _has_distinct_points(function)

    def _in_general(self, used: Mapping[Rule, Sequence[Multiplier]]) -> Paragraph:
        notation, (first, *others) = self.notation, used
        letters, _ = self._general(len(used[first][0].at))
        stem, rows, names, meanings = notation.symbols.fresh(*"IJKSTUW"), [], [], []
        for rule, multipliers in used.items():
            function, name = self.statement.functions[k := self.owners[rule.owner]], notation.functions[k]
            label = notation.symbols.fresh(with_indices(stem, name)) if others else stem
            for at in (multiplier.at for multiplier in multipliers):
                self._labels[rule, at] = f"{label}({', '.join(notation.point(function.samples[j]) for j in at)})"
            noun, chosen = (
                ("subgradient", rf"\tilde{{\nabla}} {name}")
                if function.kind.has_values
                else ("image", rf"\tilde{{{name}}}")
            )
            rows.append(f"{label}({', '.join(letters)}) := {self._formula(rule, chosen)} {self._relation(rule)}")
            names.append(name)
            if chosen in rows[-1] and noun not in self._explained:
                self._explained.add(noun)
                meanings.append(f"${chosen}({letters[0]})$ is the {noun} taken at ${letters[0]}$")
        points = f"{'all points' if letters[1:] else 'each point'} {inline(letters)}"
        if others:
            opening = f"The {_title(first)} conditions of {inline(names)} read, for {points} at which they are sampled,"
        else:
            opening = f"For {points} at which {inline(names)} is sampled, its {_title(first)} condition reads"
        return [
            opening,
            Display(rows, "," if meanings else "."),
            *[f"where {' and '.join(meanings)}."] * bool(meanings),
        ]

    def _formula(self, rule: Rule, chosen: str) -> str:
        """A rule at general points. `chosen` names the answer there, if the class leaves a choice."""
        notation, k = self.notation, self.owners[rule.owner]
        function, vectors, scalars = self.statement.functions[k], dict(notation.vectors), dict(notation.scalars)
        letters, general = self._general(len(self.statement.families[rule].over))
        for letter, sample in zip(letters, general):
            point, answer = sample.vectors
            vectors[point], vectors[answer] = letter, (notation.answers(k, letter) or [f"{chosen}({letter})"])[0]
            scalars[point] = f"{notation.functions[k]}({letter})"
        forms = (
            version.rule(*general) for version in self._versions(function, rule, dict(enumerate(function.samples)))
        )
        return notation.form(self._preferred([x if isinstance(x, Form) else x[0][0] for x in forms]), vectors, scalars)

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

    def _one_by_one(self, rule: Rule, multipliers: Sequence[Multiplier]) -> Paragraph:
        """Of a matrix, only the rows that have a weight are printed: a principal part of it is semidefinite too."""
        notation, family = self.notation, self.statement.families[rule]
        rows, names, unknowns = [], [], list[str]()
        for at in dict.fromkeys(multiplier.at for multiplier in multipliers):
            weights, whole = [m.weight for m in multipliers if m.at == at], family.matrix(at)
            kept = [i for i in range(len(whole)) if not all(is_zero(w[i][i]) for w in weights)] or [0]
            self._rows[rule, at], matrix = kept, [[whole[i][j] for j in kept] for i in kept]
            self._labels[rule, at] = label = notation.symbols.numbered("M" if matrix[1:] else "C")
            if matrix[1:]:
                own = {key: notation.symbols.numbered("a") for key in _auxiliary(matrix)}
                entries = [[notation.form(form, None, {**notation.scalars, **own}) for form in row] for row in matrix]
                rows += nonzero_rows(label, entries)
                names.append(label)
                unknowns += own.values()
            else:
                rows.append(f"{label} := {notation.form(matrix[0][0])} {self._relation(rule)}")
        if not names:
            return [f"By {self._source(rule)},", Display(rows)]
        some = f"for some real {_range_of(unknowns)} " if unknowns else ""
        which = f"matrices {_range_of(names)} are" if names[1:] else f"matrix {inline(names)} is"
        opening = f"By {self._source(rule)}, {some}the symmetric {which} positive semidefinite, where"
        return [opening, Display(rows), *unlisted(rows)]


def nonzero_rows(name: str, entries: Sequence[Sequence[str]]) -> list[str]:
    return [row for row in matrix_rows(name, entries) if not row.endswith("] := 0")]


def unlisted(rows: Sequence[str]) -> Paragraph:
    return ["The entries on and above the diagonal that are not listed are zero."] * any("] :=" in row for row in rows)


def _range_of(names: Sequence[str]) -> str:
    """Of names that are numbered in turn."""
    return rf"${names[0]}, \dots, {names[-1]}$" if names[4:] else inline(names)


def _title(rule: Rule) -> str:
    return rule.name.replace("lipschitz", "Lipschitz").replace("loj", "Loj")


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
