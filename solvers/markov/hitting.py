"""How long a random walk takes to arrive."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from solvers.markov.induced import induced_chain
from solvers.mdp.model import AGENT, TERMINAL, Model
from solvers.mdp.policy import PolicyLike, read_policy
from solvers.mdp.protocols import ModelLike
from solvers.numerics.searches import UNREACHABLE, distances
from solvers.numerics.vectors import Numbers
from solvers.planning.planners import policy_evaluation
from solvers.planning.process.reading import process_of
from solvers.planning.process.searches import links
from solvers.planning.solution import ExtendedValues, Solution
from solvers.readers import as_model
from solvers.support.errors import InputError
from solvers.support.numbers import Flags, Number

__all__ = ["hitting_times"]


def hitting_times(
    model: ModelLike,
    policy: PolicyLike = "uniform",
    *,
    target: Any = None,
    discount: Number | str | None = None,
    tolerance: float = 1e-6,
    exact: bool = False,
) -> Solution:
    """Return the expected number of steps to a terminal state, and inf where that is not certain.

    A step runs from one turn of the agent to its next. Where the agent never has a turn, each move
    is a step.

    Parameters
    ----------
    model
        Anything that `solve` takes.
    policy
        As in `policy_evaluation`.
    target
        A state or a list of them, to count the steps to those instead.
    discount
        Steps are never discounted. This matters only to an opponent, who makes its best replies.
    tolerance, exact
        As in `solve`.

    Returns
    -------
    Solution
        Its values are the steps, and its actions are those that would arrive soonest.

    Examples
    --------
    >>> import networkx as nx
    >>> hitting_times(nx.cycle_graph(10).to_directed(), target=0, exact=True).value(3)
    Fraction(21, 1)
    """
    checked = as_model(model, discount)
    timed = _paying_for_steps(checked)
    chain = induced_chain(checked, read_policy(checked, policy), timed)
    if target is None:
        goals = checked.turn == TERMINAL
        if not goals.any():
            raise InputError("There is no terminal state to arrive at. Give one, or target=.")
    else:
        goals = _targets(checked, target)
        timed = _ending_at(timed, goals)
        chain = _ending_at(chain, goals)
    found = policy_evaluation(chain, tolerance=tolerance, exact=exact)

    # A walk can also fail to arrive in few steps: by ending elsewhere, or on others' turns.
    ways = links(process_of(chain, exact=False))
    is_cut_off = distances(ways, goals) == UNREACHABLE
    may_fail = distances(ways, is_cut_off) < UNREACHABLE
    finite, infinite = found._now
    totals = ExtendedValues(
        np.where(may_fail, finite * 0, finite), np.where(may_fail, np.int8(-1), infinite)
    )
    bound = found.error_bound
    return HittingTimes(timed, found.method, bound, totals, totals, bound, _fractions=exact)


class HittingTimes(Solution):
    """The solution of a model in which each step pays −1, shown as numbers of steps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.values = 0 - self.values
        self.values.flags.writeable = False

    def action_values_at(self, index: int) -> dict[Hashable, Any]:
        return {action: 0 - value for action, value in super().action_values_at(index).items()}

    def pair_values(self) -> Numbers:
        return 0 - super().pair_values()


def _targets(model: Model, target: Any) -> Flags:
    named = target if isinstance(target, list | set | frozenset | range) else [target]
    if not named:
        raise InputError("target names no state.")
    goals = np.zeros(len(model), bool)
    goals[[model.states.index(state) for state in named]] = True
    if model.hidden:  # Outcomes marked done lead to a hidden state, and not to the one named.
        unreached = np.setdiff1d(np.flatnonzero(goals), model.neighbours)
        if len(unreached):
            raise InputError(
                f"No step arrives at {model.states.label(int(unreached[0]))}, since an outcome "
                "marked done ends the episode instead. Leave out target= to count the steps to "
                "the end."
            )
    if (model.class_sizes[goals] > 1).any():
        raise InputError(
            "A target that the symmetries move does not survive the reduction. Make it the task's "
            "terminal state, or expand without symmetry."
        )
    return goals


def _paying_for_steps(model: Model) -> Model:
    """Return `model` with a reward of −1 on each step, and no others."""
    rules = model.rules
    is_step = rules.turn == AGENT if AGENT in model.turn else rules.turn != TERMINAL
    outcome_counts = np.diff(rules.first_outcome[rules.first_choice])
    reward = np.repeat(np.where(is_step, -1.0, 0), outcome_counts)
    return replace(
        model,
        rules=rules._replace(reward=reward),
        given_reward=None,
        random_rewards=None,
        discount=1,
    )


def _ending_at(model: Model, goals: Flags) -> Model:
    rules = model.rules
    with_terminal_rule = rules._replace(
        turn=np.append(rules.turn, np.int8(TERMINAL)),
        first_choice=np.append(rules.first_choice, rules.first_choice[-1]),
    )
    rule = np.where(goals, np.int32(len(rules.turn)), model.rule)
    return replace(model, rule=rule, rules=with_terminal_rule, direct=False)
