"""Asks for the coefficient matrix of an expression before the solve."""

from PEPit import PEP
from PEPit.operators import CocoerciveOperator
from PEPit.tools.expressions_to_matrices import expression_to_matrices

pep = PEP()
A = pep.declare_function(CocoerciveOperator, beta=1)
zero = A.stationary_point()
z = pep.set_initial_point()
pep.set_initial_condition((z - zero) ** 2 <= 1)
gap = (z - A.gradient(z) / 2 - zero) ** 2
pep.set_performance_metric(gap)
gram, _, _ = expression_to_matrices(gap)
print(gram)
assert gram.shape == (3, 3) and abs(gram[2, 2] - 0.25) < 1e-12 and gram[0, 1] == -1
print(pep.solve(verbose=0))
