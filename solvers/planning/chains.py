"""Old names, until solvers.markov has switched."""

from solvers.numerics.linear import solve_matrix as solve_matrix
