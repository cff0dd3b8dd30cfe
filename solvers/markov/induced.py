"""The Markov chain that a policy makes of a model, with any opponent's best replies."""

from dataclasses import replace

import numpy as np

from solvers.mdp.induced import follow
from solvers.mdp.mixtures import Policy, deterministic_policy
from solvers.mdp.model import AGENT, OPPONENT, Model
from solvers.planning.planners import policy_evaluation
from solvers.planning.solution import Solution
from solvers.support.errors import InputError


def induced_chain(model: Model, policy: Policy, paid: Model | None = None) -> Model:
    """Return the model in which every state has one choice at most.

    It has the rewards of `paid`, if that is given, but the opponent replies to those of `model`.
    """
    chain = follow(model if paid is None else paid, policy)
    if OPPONENT not in model.turn:
        return chain
    best_replies = policy_evaluation(model, policy)
    if model.states.reduced:
        _refuse_tied_replies(model, best_replies)
    turn = np.where(chain.rules.turn == OPPONENT, np.int8(AGENT), chain.rules.turn)
    chain = replace(chain, rules=chain.rules._replace(turn=turn))
    choices = np.where(model.turn == OPPONENT, best_replies.replies(), 0)
    return follow(chain, deterministic_policy(chain, choices))


def _refuse_tied_replies(model: Model, best_replies: Solution) -> None:
    """Raise if the walk depends on how the opponent breaks ties, which symmetries do not keep."""
    for index in np.flatnonzero(model.turn == OPPONENT).tolist():
        if len(best_replies.best_actions_at(index)) > 1:
            raise InputError(
                f"The opponent has several best replies in {model.states.label(index)}, and its "
                "choice among them does not survive the reduction. Expand without symmetry."
            )
