"""Random walks: how long a policy takes to arrive, and to forget where it began.

A step runs from one turn of the agent to its next; where the agent never has a turn, each move is
a step. An opponent makes its best replies, and `discount` matters only to those. Terminal states
keep the walk once it arrives.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from solvers.mdp.model import AGENT, OPPONENT, TERMINAL, Model
from solvers.mdp.policy import follow, from_picks, read_policy
from solvers.mdp.states import Classes
from solvers.planning.planners import policy_evaluation
from solvers.planning.reading import move_by_move
from solvers.planning.searches import FAR, distances, links
from solvers.planning.solution import Solution, Valuation
from solvers.readers import as_model
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Floats, proportion, whole

if TYPE_CHECKING:
    from solvers.markov.mixing import Walk

__all__ = ["hitting_times", "mixing_time", "period", "total_variation"]

LONGEST_CURVE = 1_000_000


def hitting_times(
    model: Any,
    policy: Any = "uniform",
    *,
    target: Any = None,
    discount: object = None,
    tolerance: float = 1e-6,
    exact: bool = False,
) -> Solution:
    """Return the expected number of steps to a terminal state, and inf where that is not certain.

    With `target`, a state or a list of them, count the steps to those instead. Steps are
    never discounted. The result's actions are those that would arrive soonest.

    Examples
    --------
    >>> from cayley import gallery
    >>> hitting_times(gallery.random_walk().expand(), exact=True).value("C")
    Fraction(9, 1)
    """
    model = as_model(model, discount)
    mixtures = read_policy(model, policy)
    goals, timed = _goals(model, target), _timed(model)
    walk = _followed(model, mixtures, timed)
    if goals is not None:
        timed, walk = _ending_at(timed, goals), _ending_at(walk, goals)
    found = policy_evaluation(walk, tolerance=tolerance, exact=exact)
    # A walk can also fail to arrive in few steps: by ending elsewhere, or on others' turns.
    process = move_by_move(walk, exact=False)
    arrived = process.terminal if goals is None else np.isin(np.arange(len(model)), goals)
    ways = links(process)
    cut_off = distances(ways, arrived) == FAR
    lost = distances(ways, cut_off) < FAR
    finite, fate = found._now
    times = Valuation(np.where(lost, finite * 0, finite), np.where(lost, np.int8(-1), fate))
    bound = found.error_bound
    return _Times(timed, found.method, bound, times, times, bound, _fractions=exact)


def total_variation(
    model: Any,
    policy: Any = "uniform",
    steps: int | None = None,
    *,
    start: Any = None,
    discount: object = None,
) -> Floats:
    """Return the walk's distance from its long-run distribution after 0, 1, … `steps` steps.

    On a group with no terminal states that distribution is uniform. By default the curve runs
    until it is within 0.001 of its limit, which is 0 unless the walk is periodic. The walk leaves
    from the state `start`, or the model's own start; where that is "any", from the worst.

    Examples
    --------
    >>> from cayley import gallery
    >>> total_variation(gallery.top_to_random(4).expand(), steps=3).round(4).tolist()
    [0.9583, 0.8333, 0.5, 0.3125]
    """
    count = LONGEST_CURVE if steps is None else whole(steps, "steps")
    walk, curve = _walk(as_model(model, discount), policy, start), []
    for distance, now in islice(walk.curve(), count + 1):
        curve.append(distance)
        if steps is None and distance <= walk.floor(now) + 1e-3:
            return np.array(curve)
    if steps is None:
        raise LimitError(f"The walk has not settled after {count:,} steps. Give steps=.")
    return np.array(curve)


def mixing_time(
    model: Any,
    policy: Any = "uniform",
    distance: object = 1 / 4,
    *,
    start: Any = None,
    discount: object = None,
) -> int:
    """Return the first step at which `total_variation` is at most `distance`.

    Raises
    ------
    InputError
        If the walk is periodic, and so never comes that close.

    Examples
    --------
    >>> from cayley import gallery
    >>> mixing_time(gallery.top_to_random(5).expand())
    6
    """
    if not (within := float(proportion(distance, "distance"))) >= 1e-9:
        raise InputError(f"distance must be at least 1e-9, not {distance}.")
    return _walk(as_model(model, discount), policy, start).first_within(within)


def period(
    model: Any, policy: Any = "uniform", *, start: Any = None, discount: object = None
) -> int:
    """Return the steps after which the walk repeats itself in the long run: 1 if it mixes.

    Examples
    --------
    >>> from cayley import gallery
    >>> period(gallery.random_swaps(4).expand())
    2
    """
    return _walk(as_model(model, discount), policy, start, any_start=True).period


class _Times(Solution):
    """The solution of a model in which each step pays −1, shown as numbers of steps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.values = 0 - self.values

    def action_values_at(self, index: int) -> dict[Hashable, Any]:
        return {action: 0 - value for action, value in super().action_values_at(index).items()}


def _goals(model: Model, target: Any) -> list[int] | None:
    if target is None:
        if TERMINAL not in model.turn:
            raise InputError("There is no terminal state to arrive at. Give one, or target=.")
        return None
    goals = [model.states.index(each) for each in (target if type(target) is list else [target])]
    # Gymnasium's outcomes that are marked done lead to a hidden state, and not to the one named.
    if model.hidden and (unreached := np.setdiff1d(goals, model.neighbours)).size:
        raise InputError(
            f"No step arrives at {model.states.label(int(unreached[0]))}, since an outcome marked "
            "done ends the episode instead. Leave out target= to count the steps to the end."
        )
    if isinstance(model.states, Classes) and (model.states.sizes[goals] > 1).any():
        raise InputError(
            "A target that the symmetries move does not survive the reduction. Make it the task's "
            "terminal state, or expand without symmetry."
        )
    return goals


def _timed(model: Model) -> Model:
    """Return `model` with a reward of −1 on each step."""
    rules = model.rules
    counted = rules.turn == AGENT if AGENT in model.turn else rules.turn != TERMINAL
    reward = np.repeat(np.where(counted, -1.0, 0), np.diff(rules.first_outcome[rules.first_choice]))
    return replace(model, rules=rules._replace(reward=reward), given_reward=None, discount=1)


def _ending_at(model: Model, goals: list[int]) -> Model:
    rules, rule = model.rules, model.rule.copy()
    rule[goals] = len(rules.turn)
    return replace(
        model,
        rule=rule,
        direct=False,
        rules=rules._replace(
            turn=np.append(rules.turn, np.int8(TERMINAL)),
            first_choice=np.append(rules.first_choice, rules.first_choice[-1]),
        ),
    )


def _followed(model: Model, policy: Any, timed: Model) -> Model:
    """Return the chain of `policy` and the best replies to it, with the rewards of `timed`."""
    walk = follow(timed, policy)
    if OPPONENT in model.turn:
        replies = policy_evaluation(model, policy).replies()
        turn = np.where(walk.rules.turn == OPPONENT, np.int8(AGENT), walk.rules.turn)
        walk = replace(walk, rules=walk.rules._replace(turn=turn))
        walk = follow(walk, from_picks(walk, np.where(model.turn == OPPONENT, replies, 0)))
    return walk


def _walk(model: Model, policy: Any, start: Any, any_start: bool = False) -> "Walk":
    from solvers.markov.mixing import Walk

    starts, chances = model.starts, model.start_probabilities()
    reduced = model.states if isinstance(model.states, Classes) else None
    everywhere = len(starts) >= max(int(np.count_nonzero(model.turn == AGENT)), 2)
    anywhere = everywhere and (model.start_weights is None or reduced is not None)
    if start is not None:
        starts, chances, anywhere = np.array([model.states.index(start)]), np.ones(1), False
    if reduced is not None:
        alone = (reduced.sizes[starts] == 1).all()
        if not alone and (start is not None or anywhere or not reduced.symmetric_start):
            raise InputError(
                "The walk's start is not symmetric, so its distribution does not survive the "
                "reduction. Start at a state that the symmetries fix, or expand without symmetry."
            )
    chain = _followed(model, read_policy(model, policy), model)
    resting = (model.turn == AGENT) | (model.turn == TERMINAL) | (AGENT not in model.turn)
    return Walk(chain, resting, starts, None if anywhere and not any_start else chances)
