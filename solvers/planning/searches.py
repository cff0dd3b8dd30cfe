"""Old names, until solvers.markov has switched."""

from solvers.numerics.searches import UNREACHABLE
from solvers.numerics.searches import distances as distances
from solvers.planning.process.searches import links as links

FAR = UNREACHABLE
