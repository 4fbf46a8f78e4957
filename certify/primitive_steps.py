"""The primitive steps, under PEPit's names."""

from .model.steps import (
    bregman_gradient_step,
    bregman_proximal_step,
    epsilon_subgradient_step,
    exact_linesearch_step,
    inexact_gradient_step,
    inexact_proximal_step,
    linear_optimization_step,
    proximal_step,
    shifted_optimization_step,
)

__all__ = [
    "bregman_gradient_step",
    "bregman_proximal_step",
    "epsilon_subgradient_step",
    "exact_linesearch_step",
    "inexact_gradient_step",
    "inexact_proximal_step",
    "linear_optimization_step",
    "proximal_step",
    "shifted_optimization_step",
]
