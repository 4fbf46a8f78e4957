"""Values, claims and conditions are read as people type them."""

import decimal
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from fractions import Fraction

import pytest
import sympy
from flint import fmpq

import certify
from certify import InputError
from certify.numbers import values
from certify.numbers.conditions import comparisons, separated
from certify.numbers.convert import exact, noting_rounded
from certify.numbers.text import decimal as decimal_text


@pytest.mark.parametrize(
    ("typed", "known", "name"),
    [
        ("μ", "L mu", "mu"),
        ("\N{MICRO SIGN}", "L mu", "mu"),
        ("\N{MICRO SIGN}", "μ mu_1", "μ"),
        ("μ", "μ mu", "μ"),
        ("mu", "L μ", "μ"),
        ("λ", "lam L", "lam"),
        ("λ", "lam lambda_", "λ"),
        ("lam", "lambda_", "lam"),
        ("γ₁", "gamma gamma_1", "gamma_1"),
        ("Γ", "gamma Gamma", "Gamma"),
        ("ϵ", "eps", "eps"),
        ("θ", "L", "θ"),
        ("", "L", ""),
    ],
)
def test_a_greek_letter_stands_for_its_name(typed, known, name):
    assert values.matching_name(typed, known.split()) == name


NAMES = {"L": fmpq(3), "n": fmpq(5), "mu": fmpq(1, 7), "θ": fmpq(2)}
TYPED = {
    "L/(4n+2)": "3/22",
    "2L": "6",
    "2(n+1)": "12",
    "(L)(n)": "15",
    "4 n": "20",
    "L(n + 1)2": "36",
    "mu L": "3/7",
    "2μ + θ": "16/7",
    "L²": "9",
    "L²n/2": "45/2",
    "L^2 n": "45",
    "L⁻¹ + 2ⁿ⁺¹": "64 + 1/3",
    "2√2": "sqrt(8)",
    "1/√(n − 1)": "1/2",
    "√L/2": "sqrt(3)/2",
    "2 × L·n": "30",
    "2πL": "6*pi",
    "1\N{NO-BREAK SPACE}/\N{NARROW NO-BREAK SPACE}L": "1/3",
    "1e3 + 2e-3": "1000.002",
    "1e1L": "30",
    "2max(1,L) sqrt(4)": "12",
    "1/2 * 2L + 1/2 - 2n": "-13/2",
    "1/(2L)": "1/6",
}


@pytest.mark.parametrize("text", TYPED)
def test_a_formula_is_read_as_typed(text):
    assert values.number(text, NAMES) == exact(TYPED[text])
    assert values.resolve({"x": text} | NAMES)["x"] == exact(TYPED[text])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (text, "ambiguous.*1/.2L.")
            for text in ("1/2L", "1/2 n", "1/-2(n+1)", "1/L²n", "1/(2)(L)", "2^2n", "√2L", "√2π", "2^-2n")
        ),
        ("0,1", "write a decimal as 0.1"),
        ("1 000", "unexpected '000'"),
        ("2e", "unexpected 'e'"),
        ("tan(1)", "unexpected 'tan'"),
    ],
)
def test_what_is_ambiguous_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        values.read(text, NAMES)


@pytest.mark.parametrize("text", ["last-2b", "PD_gapII", "max", "log", "étape"])
def test_words_stay_text(text):
    assert values.read(text, NAMES) == text


def test_conditions_are_read_as_typed():
    assert separated("0 < μ ≤ L²/2,\N{NO-BREAK SPACE}−∞ < 2γ < 1/(2L)", ["mu", "gamma"]) == [
        "0 < mu <= L^(2)/2",
        "-inf < 2*gamma < 1/(2*L)",
    ]
    with pytest.raises(InputError, match="as in 0.1"):
        comparisons(["0 < mu < 0,5"])


@pytest.mark.parametrize("digits", [400, 5000, -400, -5000])
def test_numbers_past_the_range_of_floats_stay_exact(digits):
    power = Fraction(10) ** digits
    for given in (power, f"10**{digits}", f"1e{digits}", sympy.Float(f"1e{digits}"), *[10**digits] * (digits > 0)):
        assert exact(values.read(given, {})) == exact(power)
    assert exact(1 / certify.sqrt(power)) == exact(Fraction(10) ** (-digits // 2))


def test_a_number_past_the_range_of_floats_prints_its_size():
    assert decimal.Decimal(str(certify.sqrt("1e700"))) == decimal.Decimal("1e350")
    assert values.read(sympy.sqrt(2) * 10**5000, {}) == exact("sqrt(2)*10^5000")


def test_a_number_past_the_limits_is_refused():
    with pytest.raises(InputError, match="too long"):
        values.number(sympy.Symbol("L") * 10**5000, NAMES)
    for given in (10**100_000, "10**100000", "1e-100000", "9" * 100_000):
        with pytest.raises(InputError, match="past the limit"):
            values.resolve({"L": given})


def test_the_decimal_context_changes_nothing(monkeypatch):
    def readings():
        with noting_rounded() as rounded:
            numbers = [exact(x) for x in (1 / 3, 0.123456789, 1e-30, decimal.Decimal("1.5e40"))]
        return numbers, rounded, [decimal_text(x, 12, up=True) for x in numbers]

    expected = readings()
    hostile = decimal.Context(prec=2, Emax=3, Emin=-3, capitals=0, clamp=1, traps=list(decimal.Context().traps))
    for name in ("prec", "Emax", "Emin", "clamp"):
        monkeypatch.setattr(decimal.DefaultContext, name, getattr(hostile, name))
    monkeypatch.setitem(decimal.DefaultContext.traps, decimal.Inexact, True)
    with decimal.localcontext(hostile):
        assert readings() == expected


def test_a_thread_in_a_copy_of_the_context_adds_to_the_rounded_numbers():
    with noting_rounded() as rounded, ThreadPoolExecutor(1) as pool:
        pool.submit(copy_context().run, exact, 1 / 3).result()
    assert rounded == {1 / 3: fmpq(1, 3)}
