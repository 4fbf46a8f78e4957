"""Reads the CVXPY status and solve time from problem.wrapper.prob after a solve."""

from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

problem = PEP()
f = problem.declare_function(SmoothConvexFunction, L=1)
best = f.stationary_point()
start = problem.set_initial_point()
problem.set_initial_condition((start - best) ** 2 <= 1)
problem.set_performance_metric(f(start - f.gradient(start)) - f(best))
value = problem.solve(verbose=0)
assert problem.wrapper.prob.status.startswith("optimal")
print(value, problem.wrapper.prob.solver_stats.solve_time)
