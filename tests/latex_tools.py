"""Compiles exported LaTeX, and reads its formulas back. Nothing here uses the exporter."""

import os
import random
import re
import shutil
import subprocess

import pytest
from flint import fmpq, fmpz

from certify.kernel import constants
from certify.kernel.numbers import is_zero
from certify.numbers.convert import to_float

ALLOWED = "amsmath,amssymb,amsthm,booktabs,longtable,geometry"


def compiled(text, directory):
    """The number of pages, once the document has compiled with no line more than 5 pt over the margin."""
    if shutil.which("pdflatex") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pdflatex is not installed")
    (directory / "proof.tex").write_text(text, encoding="ascii")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "proof.tex"]
    ended = subprocess.run(command, cwd=directory, capture_output=True)
    log = (directory / "proof.log").read_text(encoding="latin-1")
    assert ended.returncode == 0, log[-1500:]
    assert "Missing character" not in log
    assert [over for over in re.findall(r"Overfull \\hbox \(([\d.]+)pt", log) if float(over) > 5] == []
    return int(re.search(r"\((\d+) pages?", log.replace("\n", ""))[1])


def in_article(fragment, size="12pt"):
    packages = ALLOWED.removesuffix(",geometry")
    return (
        f"\\documentclass[{size}]{{article}}\\usepackage{{{packages}}}\\begin{{document}}\n{fragment}\\end{{document}}"
    )


def split(text, separator):
    """The parts between separators that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(rf"({separator})|([({{\[]|\\langle|\\lVert)|([)}}\]]|\\rangle|\\rVert)", text):
        depth += bool(match[2]) - bool(match[3])
        if match[1] and not depth:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def spaced(index):
    return re.sub(" *([+-]) *", r" \1 ", index)


def displays(text):
    """(the words before it, its formulas) for each display, and for a supposition in the text."""
    text = text.replace("\\end{align*}\n\\begin{align*}", "")
    text = re.sub(r"Suppose that \$(.*?)\$", r"Suppose that\n\\[\1\\]", text)
    pieces = re.split(r"\\\[|\\\]|\\(?:begin|end){align\*}", text)
    for words, body in zip(pieces[::2], pieces[1::2]):
        body = re.sub(r"\\begin{pmatrix}.*?\\end{pmatrix}", lambda m: m[0].replace("&", "|").replace("\\\\", ";"), body)
        body = re.sub(r"\\[bB]ig[lr]\(", " (", re.sub(r"\\\\|&|\\q?quad", " ", body))
        body = " ".join(re.sub(r"\\[bB]ig[lr]", "", body).split())
        yield words.strip(), split(re.sub(r" ?\\,", "", body).rstrip(".,"), ",")


class Reading:
    """The values of a document's formulas when its free symbols are random rationals.

    Vectors are read in one dimension, which is enough: a quadratic form that vanishes there has no coefficients.
    """

    def __init__(self, text, given=()):
        self.given, self.random = dict(given), random.Random(0)
        self.definitions, self.rules, self.values, self.decimals = {}, {}, {}, []
        self.steps, self.conclusion = [], None
        # A map that the text calls linear, with the name of its images at the samples.
        self.linear = {name: name for name in re.findall(r"As \$(.*?)\$ is linear", text)}
        self.linear |= {Q: rf"\nabla {f}" for Q, f in re.findall(r"Let \$(\S*?)\$ be the Hessian of \$(.*?)\$", text)}
        for words, rows in displays(text):
            if words.endswith("rounded, they are"):
                self.steps[-1] = "rounded", self.steps[-1][1] + " = " + rows[0]
            elif words.endswith(("shows that", "Likewise,")) or re.search(r"Define \$.*\$ by$", words):
                self.steps.append(("identity", rows[0]))
            elif words.endswith("from here on"):
                self.steps += [("equality", row) for row in rows]
            elif words.endswith("Then"):
                self.conclusion = rows[0]
            else:
                for row in rows:
                    self.learn(row, words.endswith("Suppose that"))

    def learn(self, row, supposed):
        if member := supposed and re.fullmatch(r"(.*) \\in (\\partial )?(\S+)\((.*)\)", row):
            chosen = rf"\tilde{{\nabla}} {member[3]}" if member[2] else rf"\tilde{{{member[3]}}}"
            self.definitions[f"{chosen}({member[4]})"] = member[1]
            return
        name, *rest = split(row, ":=|=" if supposed else ":=")
        if not rest:
            return
        formula, *decimal = split(split(rest[0], r"\\ge|=")[0], r"\\approx")
        self.decimals += [(name, text) for text in decimal]
        if matrix := re.search(r"\\begin{pmatrix}(.*)\\end", formula):
            for i, line in enumerate(matrix[1].split(";"), 1):
                self.definitions |= {f"{name}[{i},{j}]": entry.strip() for j, entry in enumerate(line.split("|"), 1)}
        elif not supposed and (rule := re.fullmatch(r"(.*)\((.*)\)", name)):
            self.rules[rule[1]] = split(rule[2], ","), formula
        else:
            self.definitions[name] = formula

    def identities(self):
        """The two sides of each identity, under the equalities that the text has proved before it."""
        found = []
        for kind, row in self.steps:
            row = (
                re.sub(r"_{(n(?: ?[-+] ?\d+)?)}", lambda m: f"_{{{self(spaced(m[1]))}}}", row)
                if "n" in self.given
                else row
            )
            left, right, *rest = split(row, "=")
            if kind == "rounded":
                name, squares = split(rest[0], r"\\approx")
                self.values, self.definitions[name] = {}, "0"
                exact, self.definitions[name] = self(left) - self(right), squares
                self.values = {}
                is_close = to_float(self(name)) == pytest.approx(to_float(exact), rel=1e-4)
                found.append((exact, exact if is_close else self(name)))
            elif kind == "identity":
                found.append((self(left), self(right)))
            else:
                self.definitions[left], self.values = right, {}
        return found

    def is_true(self):
        identities = self.identities()
        for name, text in self.decimals:
            assert to_float(self(name)) == pytest.approx(float(text.replace(r" \times 10^{", "e").strip("}")), rel=1e-5)
        return bool(identities) and all(is_zero(left - right) for left, right in identities)

    def __call__(self, formula):
        total = fmpq(0)
        for term in split(re.sub(r"(^| )- ?", " + ~", formula.strip()).removeprefix(" +"), r"\+(?= )"):
            total += self.product(term)
        return total

    def product(self, text):
        top, *bottom = split(text, " / ")
        value = fmpq(1)
        while top := top.removeprefix(r"\cdot").strip():
            factor, top = self.primary(top)
            if top.startswith("^"):
                exponent, top = self.enclosed(top[1:])
                factor = constants.power(factor, self(spaced(exponent)))
            value *= factor
            top = top.strip()
        return value / self.product(bottom[0]) if bottom else value

    def enclosed(self, text):
        """What the opening bracket of the text holds, and what follows its partner."""
        depth = 0
        for match in re.finditer(r"([({\[]|\\langle|\\lVert)|[)}\]]|\\rangle|\\rVert", text):
            start = match.end() if not depth else start  # noqa: F821
            depth += 1 if match[1] else -1
            if not depth:
                return text[start : match.start()].strip(), text[match.end() :]
        raise AssertionError(f"a bracket is not closed in {text}")

    def inside(self, text):
        formula, rest = self.enclosed(text)
        return self(formula.replace("+ ~", "- ")), rest

    def primary(self, text):
        if text[0] in "~-":
            return fmpq(-1), text[1:]
        if text.startswith(r"\sum"):
            return self.sum(text), ""
        if decimal := re.match(r"(\d+)(?:\.(\d+))?(?: \\times 10\^{(-?\d+)})?", text):
            whole, digits, power = decimal.groups("")
            return fmpz(whole + digits) * fmpq(10) ** (int(power or 0) - len(digits)), text[decimal.end() :]
        if text.startswith(("(", r"\lVert")):
            return self.inside(text)
        if text.startswith(r"\langle"):
            pair, rest = self.enclosed(text)
            left, right = (self.inside(f"({side})")[0] for side in split(pair, ","))
            return left * right, rest
        if command := re.match(r"\\t?frac", text):
            top, rest = self.inside(text[command.end() :])
            bottom, rest = self.inside(rest)
            return top / bottom, rest
        if command := re.match(r"\\sqrt(?:\[(\d+)\])?", text):
            radicand, rest = self.inside(text[command.end() :])
            return constants.root(radicand, int(command[1] or 2)), rest
        if command := re.match(r"\\(max|min) ?", text):
            arguments, rest = self.enclosed(text[command.end() :])
            return {"max": max, "min": min}[command[1]](self.inside(f"({x})")[0] for x in split(arguments, ",")), rest
        if command := re.match(r"\\(exp|log|cos) ?", text):
            argument, rest = self.inside(text[command.end() :])
            return getattr(constants, command[1])(argument), rest
        if command := re.match(r"\\operatorname{root}_{(\d+)}", text):
            poly, rest = self.enclosed(text[command.end() :])
            return self.root(int(command[1]), poly.replace("+ ~", "- ")), rest
        if text.startswith(r"\operatorname{tr}"):
            pair, rest = self.enclosed(text.removeprefix(r"\operatorname{tr}"))
            return self.trace(*pair.split()), rest
        return self.symbol(text)

    def sum(self, text):
        """Puts each value of the counter into the rest of the term."""
        counter, first, last, body = re.fullmatch(r"\\sum_{(.*?)=(-?\d+)}\^{(.*?)} (.*)", text).groups()
        letter, total = rf"(?<![\\a-zA-Z]){re.escape(counter)}(?![a-zA-Z])", fmpq(0)
        for k in range(int(first), int(self(spaced(last))) + 1):

            def script(match, k=k):
                return f"{match[1]}{{{self(re.sub(letter, f' ({k})', spaced(match[2])))}}}"

            term = re.sub(rf"([_^]){{([-+\d]*{letter}[-+\d]*)}}", script, body)
            total += self.product(re.sub(letter, f"({k})", term))
        return total

    def image(self, name, formula):
        """A linear map at a combination of samples. The last factor of each term is its vector."""
        total = fmpq(0)
        for term in split(re.sub(r"(^| )- ?", " + ~ ", formula.replace("+ ~", "-")).removeprefix(" +"), r"\+(?= )"):
            *factors, vector = split(term, r"(?<!\\nabla) ")
            is_bracket = vector.startswith("(")
            image = self.image(name, vector[1:-1]) if is_bracket else self.value(f"{self.linear[name]}({vector})")
            total += self.product(" ".join(factors)) * image
        return total

    def root(self, rank, poly):
        terms = re.findall(r"(-?) ?(\d*) ?([XYZ]?)(?:\^{(\d+)})?", poly.replace("+ ", ""))
        powers = {int(k or bool(z)): fmpq(int(sign + (c or "1"))) for sign, c, z, k in terms if c or z}
        return constants.root_of(rank - 1, [powers.get(k, fmpq(0)) for k in range(max(powers), -1, -1)])

    def trace(self, first, second):
        places = [key.removeprefix(first) for key in self.definitions if key.startswith(first + "[")]
        upper = [(place, i == j) for place in places for i, j in [map(int, place.strip("[]").split(","))] if i <= j]
        entries = (
            (self(self.definitions[first + p]), self(self.definitions.get(second + p, "0")), same) for p, same in upper
        )
        return sum((a * b * (1 if same else 2) for a, b, same in entries), fmpq(0))

    def symbol(self, text):
        rest = re.sub(r"^(\\nabla |\\tilde{\\nabla} )?(\\[a-zA-Z]+|[a-zA-Z]|(?={))", "", text)
        while script := re.match(r"'|_?(?={)|\^(?={\D)", rest):
            rest = rest[1:] if script[0] == "'" else self.enclosed(rest[script.end() :])[1]
        assert rest != text, f"cannot read {text}"
        head = text.removesuffix(rest)
        if rest.startswith("("):
            arguments, rest = self.enclosed(rest)
            if head in self.rules:
                letters, formula = self.rules[head]
                actual = dict(zip(letters, split(arguments, ","), strict=True))
                pattern = rf"(?<![\\\w{{])({'|'.join(map(re.escape, letters))})(?![\w'])"
                whole = {letter: f"({u})" if re.search("[-+~] ", u) else u for letter, u in actual.items()}
                either = rf"\({pattern}\)|{pattern}"
                return self(re.sub(either, lambda m: f"({actual[m[1]]})" if m[1] else whole[m[2]], formula)), rest
            if head in self.linear and f"{head}({arguments})" not in self.definitions:
                return self.image(head, arguments), rest
        return self.value(text.removesuffix(rest)), rest

    def value(self, name):
        if name in self.definitions and name not in self.values:
            self.values[name] = self(self.definitions[name])
        if name not in self.definitions:
            guess = constants.pi() if name == r"\pi" else fmpq(self.random.randrange(1, 10**6), 1009)
            return self.given.setdefault(name, guess)
        return self.values[name]
