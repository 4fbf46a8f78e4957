"""Asks for a worst case on a line for the step that balances both ends of the spectrum, and counts its dimensions."""

import numpy as np
from PEPit import PEP
from PEPit.functions import SmoothStronglyConvexFunction

problem = PEP()
f = problem.declare_function(SmoothStronglyConvexFunction, mu=0.25, L=1)
best = f.stationary_point()
x = problem.set_initial_point()
problem.set_initial_condition((x - best) ** 2 <= 1)
for _ in range(2):
    x = x - 1.6 * f.gradient(x)
problem.set_performance_metric((x - best) ** 2)
problem.solve(verbose=0, dimension_reduction_heuristic="trace")
sizes = np.linalg.eigvalsh(problem.G_value)
print("dimensions", int((sizes > 1e-3 * sizes.max()).sum()))
assert (sizes > 1e-3 * sizes.max()).sum() == 1
