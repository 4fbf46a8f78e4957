"""Formulas as people type them, such as `L/(4n+2)`, `μ²` or `√2`, in the spelling that the kernel's parser reads."""

import re
import unicodedata
from collections.abc import Collection
from keyword import iskeyword

from ..kernel.errors import InputError
from ..kernel.numbers import RESERVED
from ..kernel.parser import NAME

FUNCTIONS = {*RESERVED, "max", "min", "abs", "Max", "Min", "Abs"} - {"pi", "inf"}
_SIGNS = {"-": "−–", "*": "×·⋅∙∗", "/": "÷∕", "<=": "≤⩽≦", ">=": "≥⩾≧", "inf": "∞"}
_ASCII = {ord(sign): plain for plain, signs in _SIGNS.items() for sign in signs}
_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ][⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ⁺⁻]*")
_OPERAND = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|π|[^\W\dπ][^\Wπ]*")
_TOKEN = re.compile(rf"(\s*)({_OPERAND.pattern}|\*\*|\S)")
_SHORT_NAMES = {"lamda": ["lambda", "lambda_", "lam", "lamb", "lmbda", "lbd"], "epsilon": ["eps"]}


def matching_name(typed: str, known: Collection[str]) -> str:
    """The one known name that a typed name stands for, as μ does for mu and mu for μ. Else the typed name."""
    matches = [name for name in known if name in _spellings(typed) or typed in _spellings(name)]
    return matches[0] if len(matches) == 1 and typed not in known else typed


def _spellings(name: str) -> list[str]:
    """The name as Python reads it, and with a Greek first letter spelt out."""
    name = unicodedata.normalize("NFKC", name)
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(name[:1] or " ", ""))
    if not greek:
        return [name]
    words = [greek[2].lower(), *_SHORT_NAMES.get(greek[2].lower(), ())]
    words = words if greek[1] == "SMALL" else [word.capitalize() for word in words]
    return [name, *(word + joint + name[1:] for word in words for joint in ("", "_") if name[1:] or not joint)]


def tokens(text: str) -> list[tuple[str, str]]:
    """Each number, name and sign, with the space before it. A raised exponent becomes one after `^`."""
    text = _RAISED.sub(lambda raised: f"^({unicodedata.normalize('NFKC', raised[0])})", text)
    return [(space, token.replace("π", "pi")) for space, token in _TOKEN.findall(text.translate(_ASCII).strip())]


def normalised(text: str, known: Collection[str] = ()) -> str:
    """The formula with every product and root written out, and with the known names for Greek letters."""
    written, before, previous = "", "", ""
    divides = [False]  # for each open bracket, whether its latest operator is a division
    for space, token in tokens(text):
        if _ends_factor(previous) and _starts_factor(token, previous):
            if divides[-1] or (before in ("^", "**", "√") and not space):
                raise InputError(
                    f"{text[:80]!r} is ambiguous before {token[:40]!r}: add brackets or *, as in 1/(2L) or (1/2)*L"
                )
            space = "*"
        elif token in ("*", "/", "+", "-", ",") and _ends_factor(previous):
            divides[-1] = token == "/"
        if token == "(":
            divides.append(False)
        elif token == ")" and len(divides) > 1:
            divides.pop()
        name = matching_name(token, known) if NAME.fullmatch(token) and token not in RESERVED else token
        written += " " * len(space) if space.isspace() else space
        written += f"({name})" if previous == "√" and token != "(" else "sqrt" if token == "√" else name
        is_sign = previous in ("+", "-") and before in ("^", "**") and _is_operand(token)  # as in 2^-2n
        before, previous = before if is_sign else previous, token
    return written


def _is_operand(token: str) -> bool:
    return bool(_OPERAND.fullmatch(token)) and (token == "lambda" or not iskeyword(token))


def _ends_factor(token: str) -> bool:
    return token == ")" or (_is_operand(token) and token not in FUNCTIONS)


def _starts_factor(token: str, previous: str) -> bool:
    """A number does so only after a bracket: `1 000` and `x 2` are no products."""
    return token in ("(", "√") or (_is_operand(token) and (previous == ")" or bool(NAME.fullmatch(token))))
