"""Old names, until solvers.markov has switched."""

from solvers.planning.process.reading import process_of

move_by_move = process_of
