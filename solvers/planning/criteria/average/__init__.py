"""The long-run reward a step, or *gain*, for periodic and multichain models too.

Every policy ends up inside an end component, or at a terminal state, where the gain is 0. So the
work has two parts: the best gain within each maximal end component (`communicating`), and the best
component to settle in from each state (`gain`). The *bias* then tells apart the policies that have
the best gain (`bias`).

Within a component, `value_iteration` goes first and `policy_iteration` takes over if that is slow.
`renewal` evaluates a policy for it, and `bounds` proves what either finds.

References
----------
M. L. Puterman, Markov Decision Processes, 1994, chapters 8 to 10.
P. Ashok, K. Chatterjee, P. Daca, J. Křetínský and T. Meggendorfer, Value iteration for long-run
average reward in Markov decision processes, CAV 2017.
"""

from solvers.planning.criteria.average.solution import best_average_policy, solve_average

__all__ = ["best_average_policy", "solve_average"]
