"""The initial condition is an equation. With --solver clarabel or scs, pepit_tau must be 1/6."""

from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

problem = PEP()
f = problem.declare_function(SmoothConvexFunction, L=1)
xs, x = f.stationary_point(), problem.set_initial_point()
problem.set_initial_condition((x - xs) ** 2 == 1)
problem.set_performance_metric(f(x - f.gradient(x)) - f(xs))
problem.solve(verbose=0)
