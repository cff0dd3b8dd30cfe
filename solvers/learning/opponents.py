"""An opponent as part of the world: it draws among its best replies."""

from dataclasses import replace

import numpy as np

from solvers.mdp.model import AGENT, CHANCE, OPPONENT, Model, Rules, offsets, spans
from solvers.planning.solution import Solution
from solvers.support.numbers import Flags, Ints


def against_best_replies(model: Model, solution: Solution) -> Model:
    """Return the model in which the opponent's turns are chance's, among its best replies."""
    rules = model.rules
    states = np.flatnonzero(model.turn == OPPONENT)
    replies = _best_replies(model, solution, states.tolist())
    choices = np.concatenate([np.arange(len(rules.action)), *replies])
    sizes = np.diff(rules.first_outcome)[choices]
    outcomes = spans(rules.first_outcome[choices], sizes)
    extended = Rules(
        turn=np.append(rules.turn, np.full(len(states), CHANCE, np.int8)),
        first_choice=offsets([*np.diff(rules.first_choice), *map(len, replies)]),
        action=rules.action[choices],
        first_outcome=offsets(sizes),
        slot=rules.slot[outcomes],
        probability=rules.probability[outcomes],
        reward=rules.reward[outcomes],
    )
    rule = model.rule.copy()
    rule[states] = len(rules.turn) + np.arange(len(states))
    random_rewards = model.random_rewards
    if random_rewards is not None:
        random_rewards = random_rewards._replace(by_outcome=random_rewards.by_outcome[outcomes])
    return replace(model, rule=rule, rules=extended, direct=False, random_rewards=random_rewards)


def _best_replies(model: Model, solution: Solution, states: list[int]) -> list[list[int]]:
    """Return the choices that the opponent draws among in each of `states`."""
    # Replies are weighed differently once the discount applies, and no ties are known for that.
    discounted = _after_the_agent(model) & (model.discount < 1)
    later_reply = solution.replies()
    replies = []
    for state in states:
        choices = model.choices(state)
        if discounted[state]:
            replies.append([choices[later_reply[state]]])
        else:
            best = solution.best_actions_at(state)
            replies.append([choice for choice in choices if model.action(choice) in best])
    return replies


def _after_the_agent(model: Model) -> Flags:
    """Flag the states that can follow a turn of the agent."""
    reached: Flags = model.turn == AGENT
    widths = np.diff(model.first_slot)
    frontier: Ints = np.flatnonzero(reached)
    while len(frontier):
        following = np.unique(model.neighbours[spans(model.first_slot[frontier], widths[frontier])])
        frontier = following[~reached[following]]
        reached[frontier] = True
    return reached
