"""Old names, until solvers.markov has switched."""

from solvers.planning.process.rewrites import pair_table

listed = pair_table
