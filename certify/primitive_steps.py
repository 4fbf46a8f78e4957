"""The primitive steps, under PEPit's names."""

from .model.steps import bregman_gradient_step as bregman_gradient_step
from .model.steps import bregman_proximal_step as bregman_proximal_step
from .model.steps import epsilon_subgradient_step as epsilon_subgradient_step
from .model.steps import exact_linesearch_step as exact_linesearch_step
from .model.steps import inexact_gradient_step as inexact_gradient_step
from .model.steps import inexact_proximal_step as inexact_proximal_step
from .model.steps import linear_optimization_step as linear_optimization_step
from .model.steps import proximal_step as proximal_step
from .model.steps import shifted_optimization_step as shifted_optimization_step
