"""A program's names and formulas in LaTeX."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from ..kernel.certificate import Content
from ..kernel.spelling import POWER, PRODUCT, QUOTIENT, SUM, Part, Spelling
from .layout import width
from .numerals import grouped
from .symbols import Symbols, as_maths, in_letters, with_indices

_WIDEST, _WIDEST_CASES = 230, 190  # of what cannot be broken: a fraction, a root or a matrix, and cases
_MOST_COLUMNS = 6
_NO_NUMBER = re.compile(r"\\nabla|\\lVert|\\langle|\\sum")
_MEMBER = re.compile(r"(.+)_(?:([0-9]+)|\{(.*)\})")
_ANSWER = re.compile(r"([^(']+)('?)\((.*)\)(?:#([0-9]+))?")


class Typesetting(Spelling):
    """Call it with a formula of the program. `symbol` takes a name of the unrolled statement, such as x_3."""

    FORMS = {
        "pi": r"\pi",
        "gradient": r"\nabla {}({})",
        "one subgradient": r"\tilde{{\nabla}} {}({})",
        "one image": r"\tilde{{{}}}({})",
        "<": "{} < {}",
        "<=": r"{} \le {}",
        "=": "{} = {}",
        ">=": r"{} \ge {}",
        ">": "{} > {}",
        "!=": r"{} \ne {}",
        "dots": r"\dots",
        "for": r"{} \quad {{\text{{for }} {}}}",
        "if": r"{} \quad {{\text{{if }} {}}}",
        "and": r" \text{{ and }} ",
        "assumed": r"{} \quad \text{{(assumed)}}",
        "least": r"\min_{{{}}} {}",
        "subgradient": r"{} \in \partial {}({})",
        "answer": r"{} \in \operatorname{{oracle}}_{{{}}}({})",
        "image": r"{} \in {}({})",
        "finite": r"{}({}) < \infty",
        "defined": r"{1} \in \operatorname{{dom}} {0}",
        "prox": r"{} = \operatorname{{prox}}_{{{}}}{}",
        "resolvent": r"{} \in (\mathrm{{Id}} + {})^{{-1}}{}",
        "argmin": r"{} \in \operatorname{{argmin}} {}",
        "dot": r"{{\cdot}}",
        "search": r"{0} \in \operatorname{{argmin}}_{{{2} + \operatorname{{span}}({3})}} {1}",
        "wide search": r"{} \in \operatorname{{argmin}}({} \text{{ on }} {} + \operatorname{{span}}({}))",
        "orthogonal": r"{} \perp {}",
        "digits": r"{}\ldots",
        "exponent": r"{} \times 10^{{{}}}",
    }

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        names, self._is_small = self.names, False
        members = {name: found for name in self.program.values if (found := self._member(name))}
        own = [name for name in names.all if name not in (*self.parameters, *members)]
        # A sequence and its members choose first, so that another name such as x0 cannot take the symbol of x[0].
        self.symbols = Symbols(self.parameters, ())
        stems = [name for name in own if name in names.sequences]
        self.symbols.offer(own, self._accented)
        self.symbols.offer(stems)
        self.symbols.offer(stems, in_letters)
        for stem, indices in members.values():
            if stem in names.all:
                self.symbols.take(self.indexed(self.name(stem), indices))
        self.symbols.sequences.update(map(self.name, sorted(names.sequences)))
        self.symbols.offer(own)
        self.symbols.offer(own, in_letters)
        self.symbols.offer_parameters(content.parameters())

    def _member(self, name: str) -> tuple[str, list[str]] | None:
        """The stem and the indices, if the name is that of a member of a sequence."""
        if (found := _MEMBER.fullmatch(name)) and found[1] in self.names.sequences:
            return (found[1], (found[2] or found[3]).split(", ")) if not re.match("0.", found[2] or "") else None
        return None

    def _accented(self, name: str) -> str | None:
        """x_bar or thetatilde. A tilde on a function would mean one of its images."""
        found = re.fullmatch(r"([A-Za-z]+?)_?(tilde|bar|hat)", name)
        if not found or any(function.name == found[1] for function in self.functions):
            return None
        letter = as_maths(found[1]) or ""
        return f"\\{found[2]}{{{letter}}}" if letter and "{" not in letter else None

    def name(self, name: str) -> str:
        if member := self._member(name):
            return self.indexed(self.name(member[0]), member[1])
        return self.symbols.parameter(name) if name in self.parameters else self.symbols.of(name, "x")

    def symbol(self, name: str) -> str:
        """A vector, a scalar or a function of the statement: x_{-1}, f'(x_3), f(x_3) or A(x_3)."""
        found = _ANSWER.fullmatch(name)
        asked = [k for k, function in enumerate(self.functions) if found and function.name == found[1]]
        if not (found and asked):
            return self.name(name)
        function, several = self.name(found[1]), self.has_several(asked[0])
        point = self.symbol(found[3])
        if found[2]:
            text = self.fill("one subgradient" if several else "gradient", function, point)
        else:
            is_choice = several and not self.functions[asked[0]].kind.has_values
            text = self.fill("one image", function, point) if is_choice else f"{function}({point})"
        return text + (f"_{{{found[4]}}}" if found[4] else "")

    def fill(self, form: str, *parts: str) -> str:
        is_wide = form == "search" and width(" ".join(parts)) > _WIDEST
        return super().fill("wide search" if is_wide else form, *parts)

    def fresh(self, letters: str) -> str:
        return self.symbols.fresh(*letters)

    def quotient(self, a: Part, b: Part) -> Part:
        top, bottom = str(a), str(b)
        if self._is_small or width(bottom) > _WIDEST:
            return super().quotient(a, b)
        if _NO_NUMBER.search(top) or width(top) > _WIDEST:
            return self.product(self.quotient(Part("1"), b), a)
        return Part(rf"\{'tfrac' if (top + bottom).isdigit() else 'frac'}{{{top}}}{{{bottom}}}", POWER)

    def times(self, left: str, right: str) -> str:
        is_mixed_number = left[-1].isdigit() and right.startswith((r"\frac", r"\tfrac"))
        if right[0].isdigit() or is_mixed_number:
            return r" \cdot "
        return r" \, " if r"\mathrm" in right[:8] or re.search(r"\\mathrm\{\w+\}$", left) else " "

    def bracketed(self, formula: str, left: str = "(", right: str = ")") -> str:
        gap = " " if len(left) > 1 else ""
        size = r"\Big" if r"\frac" in formula or r"\sum" in formula else r"\big" if r"\sqrt" in formula else ""
        return f"{size}l{left}{gap}{formula} {size}r{right}" if size else f"{left}{gap}{formula}{gap}{right}"

    def numeral(self, text: str) -> Part:
        digits, _, power = text.partition("e")
        digits = grouped(digits) if digits.isdigit() else digits
        return Part(self.fill("exponent", digits, power), QUOTIENT) if power else Part(digits)

    def script(self, node: ast.expr) -> str:
        before, self._is_small = self._is_small, True
        text, self._is_small = self(node), before
        return text

    def indexed(self, stem: str, indices: Sequence[str]) -> str:
        return with_indices(stem, ",".join(indices))

    def power(self, base: str, exponent: ast.expr) -> str:
        is_raised = "^" in base and not base.endswith(")")
        return f"{self.bracketed(base) if is_raised else base}^{{{self.script(exponent)}}}"

    def total(self, counter: str, first: ast.expr, last: ast.expr, term: ast.expr) -> Part:
        return Part(rf"\sum_{{{counter} = {self.script(first)}}}^{{{self.script(last)}}} {self(term, QUOTIENT)}", SUM)

    def applied(self, word: str, arguments: Sequence[str]) -> Part:
        inner = ", ".join(arguments)
        if word == "norm2":
            return Part(self.bracketed(inner, r"\lVert", r"\rVert") + "^{2}", POWER)
        if word == "sqrt":
            is_wide = width(inner) > _WIDEST
            return Part(self.bracketed(inner) + "^{1/2}" if is_wide else rf"\sqrt{{{inner}}}", POWER)
        if word == "mod":
            return Part(rf"\operatorname{{mod}}{self.bracketed(inner)}", PRODUCT)
        if word in ("inner", "abs"):
            return Part(
                self.bracketed(inner, *((r"\langle", r"\rangle") if word == "inner" else (r"\lvert", r"\rvert")))
            )
        return Part(f"\\{word}{self.bracketed(inner)}", PRODUCT)

    def cases(self, first: str, condition: str, second: str) -> str:
        if max(width(first), width(second)) + width(condition) > _WIDEST_CASES:
            return ""
        if r"\frac" in first + second:  # full size, with room between the two
            first, second = rf"\displaystyle {first} \rule[-2.5ex]{{0pt}}{{0pt}}", rf"\displaystyle {second}"
        rows = rf"{first} & \text{{if }} {condition} \\ {second} & \text{{otherwise}}"
        return rf"{{\begin{{cases}} {rows} \end{{cases}}}}"

    def matrix(self, lower: Sequence[Sequence[str]]) -> list[str]:
        size = range(len(lower))
        body = r" \\ ".join(" & ".join(lower[max(i, j)][min(i, j)] for j in size) for i in size)
        if len(lower) <= _MOST_COLUMNS and width(matrix := rf"{{\begin{{pmatrix}} {body} \end{{pmatrix}}}}") <= _WIDEST:
            return [rf"{matrix} \succeq 0"]
        name = self.symbols.numbered("S")
        entries = (f"{name}[{i},{j}] = {entry}" for i, row in enumerate(lower, 1) for j, entry in enumerate(row, 1))
        return [rf"{name} = {name}^{{\top}} \succeq 0", *entries]
