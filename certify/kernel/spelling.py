"""A program's formulas as they are printed. This is the plain text; the export overrides it for LaTeX.

Brackets come from the tree, never from the file's lines. A quotient is bracketed inside a product, and a product
below a stroke, so that nothing is printed that can be read in two ways, as a/b c can.
"""

import ast
from collections.abc import Iterable, Sequence
from itertools import count
from typing import ClassVar, NamedTuple

from .certificate import Content
from .classes import Class
from .errors import InputError
from .text import charged, quoted
from .unroll import WORDS, Program

SUM, QUOTIENT, PRODUCT, POWER, ATOM = range(5)  # how tightly a formula holds together


class Part(NamedTuple):
    """A formula. A minus in front is kept apart, so that a product can move it outside."""

    text: str
    level: int = ATOM
    negative: bool = False

    def __str__(self) -> str:
        return "-" * self.negative + self.text


class Names:
    """The names of a program. `sequences` are the stems that take indices."""

    def __init__(self, program: Program, parameters: Iterable[str]) -> None:
        trees: list[ast.AST] = [*program.body, *(program.claim[:1] if program.claim else ())]
        self.all, self.sequences = dict.fromkeys(parameters), set[str]()
        for node in (node for tree in trees for node in ast.walk(tree)):
            match node:
                case ast.Name(name):
                    self.all[name] = None
                case ast.Subscript(ast.Name(stem)) | ast.Assign([ast.Name(stem)], ast.List()):
                    self.sequences.add(stem)

    def fresh(self, letters: str) -> str:
        """A name that is neither the program's nor the stem of one of those. From now on it is taken."""
        stems = {name.partition("_")[0] for name in self.all}
        name = next(letter * n for n in count(1) for letter in letters if letter * n not in stems)
        self.all[name] = None
        return name


class Spelling:
    """`FORMS` has a pattern for each operation and each kind of line. `selected` collects the functions of which a
    formula took one answer where there may be several, and `evaluated` those of which one took a value.
    """

    FORMS: ClassVar[dict[str, str]] = {
        "pi": "pi",
        "norm2": "|{}|^2",
        "inner": "<{}, {}>",
        "sum": "sum({3} for {0} = {1}, ..., {2})",
        "gradient": "grad {}({})",
        "one subgradient": "{}'({})",
        "one image": "{}({})",
        "<": "{} < {}",
        "<=": "{} <= {}",
        "=": "{} = {}",
        ">=": "{} >= {}",
        ">": "{} > {}",
        "!=": "{} != {}",
        "dots": "...",
        "for": "{} for {}",
        "if": "{} if {}",
        "and": " and ",
        "assumed": "assume that {}",
        "least": "min_{{{}}} {}",
        "subgradient": "{} is a subgradient of {} at {}",
        "answer": "{} is a (sub)gradient of {} at {}",
        "image": "{} is in {}({})",
        "finite": "{}({}) is finite",
        "defined": "{1} is in the domain of {0}",
        "prox": "{} = prox_{{{}}}{}",
        "resolvent": "{} is in (Id + {})^(-1){}",
        "argmin": "{} is a minimiser of {}",
        "dot": ".",
        "search": "{} is a minimiser of {} on {} + span({})",
        "orthogonal": "{} is orthogonal to {}",
        "semidefinite": "the symmetric matrix with the lower triangle [{}] is positive semidefinite",
        "digits": "{}...",
        "exponent": "{}e{}",
    }

    def __init__(self, content: Content) -> None:
        if content.program is None:
            raise InputError("this statement is no program")
        self.program, self.functions = content.program, content.statement.functions
        self.parameters = content.range.names() if content.range else []
        self.names = Names(self.program, self.parameters)
        self.selected, self.evaluated = set[int](), set[int]()
        self.potential = self._letters() if content.statement.recurrence else ("", "")

    def _letters(self) -> tuple[str, str]:
        """V and k, for a recurrence's V_k. If the potential has a plain name of its own, that is V."""
        names, V = self.names, ""
        for line in self.program.body:
            match line:
                case ast.Expr(ast.Call(ast.Name("potential"), [ast.Name(name)])) if name.isalpha():
                    is_stem = name in names.sequences or any(other.startswith(f"{name}_") for other in names.all)
                    V = "" if is_stem or name in self.parameters else name
        return V or names.fresh("VWU"), names.fresh("kjm")

    def potentials(self) -> list[str]:
        """V_k and V_{k+1}."""
        V, k = map(ast.Name, self.potential)
        return [self(ast.Subscript(V, index)) for index in (k, ast.BinOp(k, ast.Add(), ast.Constant("1")))]

    def __call__(self, node: ast.expr, least: int = SUM) -> str:
        """In brackets, if it holds together less tightly than `least`."""
        return charged(str(self.within(self.part(node), least)))

    def fill(self, form: str, *parts: str) -> str:
        return self.FORMS[form].format(*parts)

    def asked(self, node: ast.expr) -> list[int]:
        """The indices of the functions that a formula stands for."""
        return sorted({k for total in self.program.sums[node] for k in total.terms})

    def kinds(self, node: ast.expr) -> list[Class]:
        return [self.functions[k].kind for k in self.asked(node)]

    def part(self, node: ast.expr) -> Part:
        match node:
            case ast.Constant(str(text)):
                return self.numeral(text)
            case ast.Name("pi"):
                return Part(self.fill("pi"))
            case ast.Name(name):
                return Part(self.potentials()[0] if name == self.potential[0] else self.name(name))
            case ast.Subscript(ast.Name(stem), index):
                indices = index.elts if isinstance(index, ast.Tuple) else [index]
                return Part(self.indexed(self.name(stem), [*map(self.script, indices)]))
            case ast.UnaryOp(ast.USub(), operand):
                return self.within(self.part(operand), QUOTIENT)._replace(negative=True)
            case ast.BinOp(base, ast.Pow(), exponent):
                return Part(self.power(self.within(self.part(base), ATOM).text, exponent), POWER)
            case ast.BinOp(ast.BinOp(top, ast.Div(), first), ast.Div(), second):  # a/b/c is a/(b c)
                return self.part(ast.BinOp(top, ast.Div(), ast.BinOp(first, ast.Mult(), second)))
            case ast.BinOp(left, operator, right):
                return self._operation(self.part(left), operator, self.part(right))
            case ast.Call(ast.Name(word), arguments) if word in WORDS:
                return self._call(word, arguments)
            case ast.Call(functions, [point]):
                if not all(kind.has_values for kind in self.kinds(functions)):
                    return Part(self.answer(functions, self(point)))
                self.evaluated.update(self.asked(functions))
                return Part(f"{self(functions, ATOM)}({self(point)})")
        raise InputError(f"{ast.unparse(node)[:80]!a} cannot be printed")

    def _operation(self, a: Part, operator: ast.operator, b: Part) -> Part:
        if isinstance(operator, (ast.Add, ast.Sub)):
            return Part(f"{a} {'+' if isinstance(operator, ast.Add) else '-'} {self.within(b, QUOTIENT)}", SUM)
        size = a._replace(negative=False)
        result = self.quotient(size, b) if isinstance(operator, ast.Div) else self.product(size, b)
        return result._replace(negative=a.negative)

    def _call(self, word: str, arguments: Sequence[ast.expr]) -> Part:
        match word, arguments:
            case "grad", [functions, point]:
                return Part(self.answer(functions, self(point)))
            case "sum", [counter, first, last, term] if counter in self.program.reached:
                return self.total(self(counter), first, last, term)
            case "sum", _:  # it never has a term
                return Part("0")
        return self.applied(word, [*map(self, arguments)])

    def answer(self, functions: ast.expr, point: str) -> str:
        """The gradient or the image at a point, or the one that was taken if there may be several."""
        name, several = self(functions, ATOM), [k for k in self.asked(functions) if self.has_several(k)]
        self.selected.update(several)
        if all(kind.has_values for kind in self.kinds(functions)):
            return self.fill("one subgradient" if several else "gradient", name, point)
        return self.fill("one image", name, point) if several else f"{name}({point})"

    def has_several(self, function: int) -> bool:
        """Whether it may have several answers at a point. A transpose is like the operator that it is `of`."""
        return not self.functions[getattr(self.functions[function].kind, "of", function)].kind.is_continuous()

    def within(self, part: Part, least: int) -> Part:
        return Part(self.bracketed(str(part))) if (SUM if part.negative else part.level) < least else part

    def product(self, a: Part, b: Part) -> Part:
        left, right = self.within(a, PRODUCT).text, self.within(b, PRODUCT).text
        return Part(left + self.times(left, right) + right, PRODUCT)

    def decimal(self, digits: str, power: int, is_cut: bool) -> Part:
        """With `is_cut`, dots say that more digits follow."""
        size = digits.lstrip("-")
        size = self.fill("digits", size) if is_cut else size.rstrip("0").rstrip(".") if "." in size else size
        part = Part(self.fill("exponent", size, str(power)), QUOTIENT) if power else Part(size)
        return part._replace(negative=digits[0] == "-")

    # What follows is all that another notation changes, with `FORMS`.

    def fresh(self, letters: str) -> str:
        """A symbol that means nothing yet."""
        return self.names.fresh(letters)

    def quotient(self, a: Part, b: Part) -> Part:
        return Part(f"{self.within(a, PRODUCT)}/{self.within(b, POWER)}", QUOTIENT)

    def times(self, left: str, right: str) -> str:
        return "*" if right[0].isdigit() else " "

    def bracketed(self, formula: str) -> str:
        return f"({formula})"

    def numeral(self, text: str) -> Part:
        return Part(text, PRODUCT if "e" in text else ATOM)

    def name(self, name: str) -> str:
        """In quotes if it could pass for a word of the formulas."""
        is_called = name in ("Id", "span") and any(function.name == name for function in self.functions)
        return quoted(name, [name] if is_called else WORDS)

    def script(self, node: ast.expr) -> str:
        """A formula for a subscript."""
        return self(node).replace(" + ", "+").replace(" - ", "-")

    def indexed(self, stem: str, indices: Sequence[str]) -> str:
        text = ",".join(indices)
        is_bare = text.isalnum() and (text == "0" or text[0] != "0") and (text.isdigit() or text[0].isalpha())
        return f"{stem}_{text}" if is_bare else f"{stem}_{{{text}}}"

    def power(self, base: str, exponent: ast.expr) -> str:
        return f"{base}^{text}" if (text := self(exponent)).isalnum() else f"{base}^({text})"

    def total(self, counter: str, first: ast.expr, last: ast.expr, term: ast.expr) -> Part:
        return Part(self.fill("sum", counter, self(first), self(last), self(term)))

    def applied(self, word: str, arguments: Sequence[str]) -> Part:
        return Part(self.fill(word, *arguments) if word in ("norm2", "inner") else f"{word}({', '.join(arguments)})")

    def cases(self, first: str, condition: str, second: str) -> str:
        """One formula or the other. Nothing, if they are better on a line each."""
        return f"{first} if {condition}, else {second}"

    def matrix(self, lower: Sequence[Sequence[str]]) -> list[str]:
        """That the symmetric matrix with this lower triangle is positive semidefinite."""
        return [self.fill("semidefinite", "; ".join(map(", ".join, lower)))]
