"""Irrational and symbolic numbers."""

from .numbers import FIELD_DEGREE, Atom, Real, alias, atoms_of, coefficients, is_algebraic, polynomial, times

__all__ = ["FIELD_DEGREE", "Atom", "Real", "alias", "atoms_of", "coefficients", "is_algebraic", "polynomial", "times"]
