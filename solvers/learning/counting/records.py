"""What the counting learner keeps. Its memory lists the distinct transitions that it has seen.

An action that pays different rewards on the way to one state has a transition for each of the first
few, and the last of them averages the rest.

The first transition from one state to another also stands for the *edge* between them. Where
actions slip into one another there are far fewer edges than transitions, so ways are found on them.
"""

import numpy as np

from solvers.learning.engine.records import record

EXPLORE, FOLLOW = range(2)
NO_LINK = 0
"""Ends a linked list. A link to a transition is its place in the memory plus 1."""


class _CountingCell:
    value: float  # A state's value by the last plan, or NaN.
    visits: int
    link: np.int32  # The first transition out of a pair, or edge out of a state.
    # For a pair:
    quota: np.int32  # Exploring tries it until it has had this many visits.
    # For a state:
    actions: np.int32  # How many are open, or 0 if it has not been met.
    best: np.int32  # The place of the action to follow.
    short: np.int32  # How many of its actions are short of their quotas.
    cursor: np.int32  # The place of the action that exploring last tried.
    depth: np.int32  # The moves from a start, along the transitions that first met each state.
    nearness: np.int32  # Falls by 1 with each move to a state that is short, and 0 is no way.
    heading: np.int32  # The edge that was found to lead nearer, since nearness was measured.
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
    longest: int  # Where an episode that follows a policy is cut.
    tries: int  # The quota of an action that comes into scope.
    room: int  # How many more states may come into scope.
    jumps: int  # Whether exploring episodes begin anywhere.
    # What exploring has found.
    short: int  # The total of the states'.
    met: int
    pairs_tried: int
    deepest: int
    deepened: int  # The steps and episodes by then.
    longest_wait: int  # The most tries that an action took to lead deeper than any before.
    new_starts: int  # Starts that had not been in scope.
    fruitful_starts: float  # The share of recent starts that were short.
    quiet_until: int  # The episode by which any other start would probably have been drawn.
    lucky: int  # Whether any action has had two different results.
    edges: int
    first_reached: int
    stale: int  # Steps that were misled by `nearness`, since it was measured.
    # The episodes that have followed the plan.
    promised: float  # The return that the plan expects of the episode in play.
    tested: int
    surplus: float  # The total of returns less promises,
    surplus_squares: float
    unfinished: float  # of the discounts at cuts,
    lost: float  # and of the discounts at states for which there is no plan.


COUNTING_CELL = record(_CountingCell)
COUNTED_TRANSITION = record(_CountedTransition)
COUNTING = record(_Counting)
