"""Values, claims and conditions are read as people type them."""

import pytest

from certify.numbers import values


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
