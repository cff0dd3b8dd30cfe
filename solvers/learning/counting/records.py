"""What the counting learner keeps. Its memory lists the distinct transitions that it has seen.

The first transition from one state to another also stands for the *edge* between them. Where
actions slip into one another there are far fewer edges than transitions, so ways are found on them.
"""

import numpy as np

from solvers.learning.engine.records import record

EXPLORE, REFINE, TEST = range(3)
NO_LINK = 0
"""Ends a linked list. A link to a transition is its place in the memory plus 1."""


class _CountingCell:
    value: float  # A state's value by the last plan, or NaN.
    visits: int
    link: np.int32  # The first transition out of a pair, or edge out of a state.
    # For a pair:
    quota: np.float32  # Refining tries it until it has had this many visits.
    # For a state:
    actions: np.int32  # How many are open, or 0 if it has not been met.
    best: np.int32  # The place of the plan's action.
    doubt: np.float32  # The expected gain, if the truth were known, from another action.
    missing: np.int32  # How many more tries its actions are due.
    nearness: np.int32  # Falls by 1 with each move to a state that is due some, and 0 is no way.
    link_in: np.int32  # The first edge into it.
    next_reached: np.int32  # The next in the list of states that have such an edge.
    queued: np.int32  # The next state in a breadth-first search.
    in_scope: np.int8
    is_start: np.int8


class _CountedTransition:
    source: np.int32  # These three are cells. The target of any finish is `NO_CELL`.
    pair: np.int32
    target: np.int32
    next_out: np.int32
    count: np.int32
    reward: float  # The mean,
    squares: float  # and the sum of squared deviations from it.
    edge: np.int32  # A link to the transition that stands for its edge, which has these:
    next_edge_out: np.int32
    next_edge_in: np.int32
    likeliest: np.int32  # A link to the transition that is likeliest to cross it.


class _Counting:
    # Set for each phase.
    mode: int
    deadline: int  # In steps and episodes together.
    longest: int  # Where a refining or testing episode is cut.
    tries: int  # How many each action in scope is due.
    room: int  # How many more states may come into scope.
    jumps: int  # Whether exploring episodes begin anywhere.
    # What exploring has found.
    missing: int  # The total of the states'.
    met: int
    pairs_tried: int
    new_starts: int  # Starts that had not been in scope.
    quiet_until: int  # The episode by which any other start would probably have been drawn.
    lucky: int  # Whether any action has had two different results.
    edges: int
    first_reached: int
    stale: int  # Steps that were misled by `nearness`, since it was measured.
    # The test in progress.
    promised: float  # The return that the plan expects of the episode in play.
    tested: int
    surplus: float  # The total of returns less promises,
    surplus_squares: float
    doubt: float  # of the discounted doubts along the way,
    unfinished: float  # of the discounts at cuts,
    lost: float  # and of the discounts at states for which there is no plan.


COUNTING_CELL = record(_CountingCell)
COUNTED_TRANSITION = record(_CountedTransition)
COUNTING = record(_Counting)
