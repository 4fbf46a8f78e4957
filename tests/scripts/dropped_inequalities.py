"""With the inequalities that bound f(x1) from above switched off, one gradient step has no finite bound."""

from PEPit import PEP
from PEPit.functions import SmoothStronglyConvexFunction

problem = PEP()
f = problem.declare_function(SmoothStronglyConvexFunction, mu=0.2, L=1)
best = f.stationary_point(name="best")
start = problem.set_initial_point(name="start")
problem.set_initial_condition(f(start) - f(best) <= 1)
end = start - f.gradient(start)
end.set_name("end")
problem.set_performance_metric(f(end) - f(best))
problem._prepare_constraints(verbose=0)
for c in f.list_of_class_constraints:
    if "(best, " in c.get_name() or "(start, " in c.get_name():
        c.deactivate()
print(problem.solve(verbose=0))
