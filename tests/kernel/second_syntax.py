"""The second checker's reading of a program's lines, by the grammar in docs/format.md and without Python's parser.

A node is a tuple that starts with its kind, such as ("+", a, b), ("call", function, arguments) or ("word", "x").
"""

import keyword
import re

from second_numbers import Q, need

LETTERS = "A-Za-z_αβγδεζηθκλμξρστφχψω"
WORD = re.compile(f"[{LETTERS}][{LETTERS}0-9]*")
DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?")
TOKEN = re.compile(f"{WORD.pattern}|{DECIMAL.pattern}|<=|==|[^ ]")


def parse(texts):
    words, stems = set(), set()
    lines = [(len(text) - len(text.lstrip(" ")), _Line(text, words, stems).read()) for text in texts]
    need(not any(f"{stem}_{word}" in words for stem in stems for word in words if "_" not in word))
    body = _block(lines, 0)
    need(not lines)
    return body


def _block(lines, margin):
    body = []
    while lines and lines[0][0] == margin and lines[0][1][0] not in ("elif", "else"):
        body.append(_with_blocks(lines, margin))
    return body


def _with_blocks(lines, margin):
    kind, *parts = line = lines.pop(0)[1]
    if kind in ("=", "do"):
        return line
    need(lines and lines[0][0] > margin and (inner := _block(lines, lines[0][0])))
    if kind == "for":
        return *line, inner
    if kind == "else":
        return "if", None, inner, []
    goes_on = lines and lines[0][0] == margin and lines[0][1][0] in ("elif", "else")
    return "if", *parts, inner, [_with_blocks(lines, margin)] if goes_on else []


class _Line:
    def __init__(self, text, words, stems):
        self.tokens, self.words, self.stems = [*TOKEN.findall(text), ""], words, stems

    def take(self, *wanted):
        return self.tokens[0] in wanted and self.tokens.pop(0)

    def read(self):
        match kind := self.take("for", "if", "elif", "else"):
            case "for":
                counter = self.formula()
                need(self.take("in"))
                line = kind, counter, self.formula()
            case "if" | "elif":
                line = kind, self.item()
            case "else":
                line = (kind,)
            case _:
                left = self.formula()
                line = ("=", left, self.item()) if self.take("=") else ("do", left)
        need(self.tokens == [":", ""] if kind else self.tokens == [""])
        return line

    def argument(self):
        if self.tokens[1:2] == ["="]:
            return "setting", self.word(), self.take("=") and self.item()
        return self.item()

    def item(self):
        left = self.formula()
        return (relation, left, self.formula()) if (relation := self.take("<", "<=", "==")) else left

    def formula(self):
        node = self.product()
        while sign := self.take("+", "-"):
            node = sign, node, self.product()
        return node

    def product(self):
        node = self.signed()
        while sign := self.take("*", "/"):
            node = sign, node, self.signed()
        return node

    def signed(self):
        if self.take("-"):
            return "*", ("number", Q(-1)), self.signed()
        base = self.primary()
        return ("^", base, self.signed()) if self.take("^") else base

    def primary(self):
        if DECIMAL.fullmatch(self.tokens[0]):
            return "number", Q(self.tokens.pop(0))
        if self.take("["):
            return "list", self.several(self.formula, "]")
        if self.take("("):
            node = self.item()
            need(self.take(")"))
        else:
            self.words.add(word := self.word())
            node = "word", word
            if self.take("["):
                self.stems.add(word)
                node = "indexed", word, self.several(self.formula, "]")
                need(node[2])
        return ("call", node, self.several(self.argument, ")")) if self.take("(") else node

    def word(self):
        need(WORD.fullmatch(self.tokens[0]) and not keyword.iskeyword(self.tokens[0]))
        return self.tokens.pop(0)

    def several(self, read, closing):
        items = []
        while not self.take(closing):
            need(not items or self.take(","))
            items.append(read())
        return items
