from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

problem = PEP()
f = problem.declare_function(SmoothConvexFunction, L=1)
xs = f.stationary_point()
x = problem.set_initial_point()
problem.set_initial_condition((x - xs) ** 2 <= 1)
for _ in range(2):
    x = x - f.gradient(x)
problem.set_performance_metric(f(x) - f(xs))
del f.list_of_points[2]  # is the sample at x1 needed?
print("PEPit:", problem.solve(verbose=0, solver="CLARABEL"))
