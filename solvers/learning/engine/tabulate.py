"""The loop's tables for a world whose model is known."""

from typing import NamedTuple

import numpy as np

from solvers.learning.engine.draws import choices_over, fill_aliases, policy_entries
from solvers.learning.engine.records import (
    CHOICE,
    END,
    FIRST_STATE,
    NODE,
    OUTCOME,
    POLICY_ENTRY,
    ROOT,
    Records,
    World,
    empty_world,
    joint_key,
)
from solvers.learning.simulator import uncovered
from solvers.mdp.mixtures import Policy
from solvers.mdp.model import AGENT, CHANCE, TERMINAL, Model, offsets, spans
from solvers.mdp.rewards import RewardDistribution
from solvers.support.numbers import Floats, Ints

MOST_MERGED = 300_000
"""Chance's moves are merged into the agent's only while that takes fewer outcomes than this."""
MOST_MERGED_MOVES = 50
"""Chance may go round in circles. What it does after this many moves is drawn move by move."""


class TabulatedModel(NamedTuple):
    """A model as the loop plays it. It holds no graph, and can be sent to another machine."""

    world: World
    distributions: tuple[RewardDistribution, ...]
    """Those of pools 1, 2, …"""
    policy: Records
    cell_count: int
    starts_are_chances: bool
    """Whether chance may move before the agent's first turn."""
    has_opponent: bool = False
    """Whether some of chance's turns are really an opponent's."""


def tabulate(model: Model, policies: list[Policy]) -> TabulatedModel:
    """Return the tables of a model that has no opponent, with any target and behaviour policies."""
    choices = _choices(model)
    outcomes = _outcomes(model)
    fill_aliases(choices, outcomes)
    neighbours = np.concatenate([model.neighbours, model.starts], dtype=np.int32) + FIRST_STATE
    world = empty_world()._replace(
        nodes=_nodes(model), choices=choices, outcomes=outcomes, neighbours=neighbours
    )
    distributions: tuple[RewardDistribution, ...] = ()
    if model.random_rewards is not None:
        distributions = model.random_rewards.distributions
    elif _chance_has_a_choice(world):
        world = _merge_chance(world)
    policy = np.zeros(0, POLICY_ENTRY)
    if policies:
        policy = _attach_policies(world.nodes[FIRST_STATE:], model, policies[0], policies[-1])
    cell_count = 1 + int(world.nodes["count"].sum() + np.count_nonzero(model.turn == AGENT))
    starts_are_chances = CHANCE in model.turn[model.starts]
    return TabulatedModel(world, distributions, policy, cell_count, starts_are_chances)


def _choices(model: Model) -> Records:
    """Return the model's choices, and then the one that draws the start."""
    rules = model.rules
    choices = np.zeros(len(rules.action) + 1, CHOICE)
    choices["first"] = rules.first_outcome
    choices["count"] = np.append(np.diff(rules.first_outcome), len(model.starts))
    # Chance's choices are equally likely, so the first of them takes the outcomes of all.
    by_chance = rules.turn == CHANCE
    firsts = rules.first_choice[:-1][by_chance]
    choices["count"][spans(firsts, np.diff(rules.first_choice)[by_chance])] = 0
    choices["count"][firsts] = np.diff(rules.first_outcome[rules.first_choice])[by_chance]
    return choices


def _outcomes(model: Model) -> Records:
    """Return the model's outcomes, and then one for each start."""
    rules = model.rules
    count = len(rules.slot)
    outcomes = np.zeros(count + len(model.starts), OUTCOME)
    outcomes["slot"] = np.append(rules.slot, np.arange(len(model.starts)))
    outcomes["chance"] = np.append(rules.probability, model.start_probabilities())
    outcomes["reward"][:count] = rules.reward
    if model.random_rewards is not None:
        outcomes["pool"][:count] = model.random_rewards.by_outcome + 1
    return outcomes


def _nodes(model: Model) -> Records:
    rules = model.rules
    nodes = np.zeros(FIRST_STATE + len(model), NODE)
    nodes["turn"][ROOT] = CHANCE
    nodes["choice"][ROOT] = len(rules.action)
    nodes["row"][ROOT] = len(model.neighbours)
    nodes["turn"][END] = TERMINAL
    states = nodes[FIRST_STATE:]
    is_agents = model.turn == AGENT
    states["turn"] = model.turn
    states["row"] = model.first_slot[:-1]
    states["choice"] = rules.first_choice[model.rule]
    states["count"] = is_agents * np.diff(rules.first_choice)[model.rule]
    states["cell"] = is_agents * (1 + offsets(states["count"] + is_agents)[:-1])
    return nodes


def _chance_has_a_choice(world: World) -> bool:
    states = world.nodes[FIRST_STATE:]
    by_chance = states["choice"][states["turn"] == CHANCE]
    return bool((world.choices["count"][by_chance] > 1).any())


class _Branches(NamedTuple):
    """Ways in which choices may go on, as columns."""

    choice: Ints
    node: Ints
    reward: Floats
    chance: Floats

    def take(self, rows: Ints) -> "_Branches":
        return _Branches(self.choice[rows], self.node[rows], self.reward[rows], self.chance[rows])

    def merged(self) -> "_Branches":
        """Return the branches in order of choice, with the chances of equal ones added."""
        key = joint_key(self.choice, self.node)
        ordered = self.take(np.lexsort((self.reward, key)))
        differs = np.any([np.diff(column) != 0 for column in ordered[:3]], axis=0)
        firsts = np.flatnonzero(np.append(True, differs))
        return ordered.take(firsts)._replace(chance=np.add.reduceat(ordered.chance, firsts))


def _merge_chance(world: World) -> World:
    """Give the start and each action one table for all that chance goes on to do: one draw."""
    nodes = world.nodes
    heads = np.append(ROOT, np.flatnonzero(nodes["turn"] == AGENT))
    counts = np.maximum(nodes["count"][heads], 1)
    total = counts.sum()
    going = _Branches(np.arange(total), np.repeat(heads, counts), np.zeros(total), np.ones(total))
    next_choices = spans(nodes["choice"][heads], counts)
    arrived: list[_Branches] = []
    room = MOST_MERGED
    for _ in range(MOST_MERGED_MOVES):
        if not 0 < world.choices["count"][next_choices].sum() <= room:
            break
        branches = _one_move_on(world, going, next_choices)
        is_chances = nodes["turn"][branches.node] == CHANCE
        arrived.append(branches.take(np.flatnonzero(~is_chances)))
        going = branches.take(np.flatnonzero(is_chances))
        next_choices = nodes["choice"][going.node]
        room -= len(arrived[-1].node)
    if not arrived:
        return world
    branches = _Branches(*map(np.concatenate, zip(*arrived, going, strict=True))).merged()
    nodes["choice"][heads] = len(world.choices) + offsets(counts)[:-1]
    nodes["row"][heads] = len(world.neighbours)
    return _with_choices(world, branches)


def _one_move_on(world: World, branches: _Branches, choices: Ints) -> _Branches:
    """Return the branches that follow from making one of `choices` at the end of each."""
    sizes = world.choices["count"][choices]
    outcomes = world.outcomes[spans(world.choices["first"][choices], sizes)]
    before = branches.take(np.repeat(np.arange(len(sizes)), sizes))
    after = world.neighbours[world.nodes["row"][before.node] + outcomes["slot"]]
    return _Branches(
        choice=before.choice,
        node=np.where(world.nodes["turn"][after] == TERMINAL, END, after),
        reward=before.reward + outcomes["reward"],
        chance=before.chance * outcomes["chance"],
    ).merged()


def _with_choices(world: World, branches: _Branches) -> World:
    """Return the world with more choices, which share one new row of neighbours."""
    outcomes = np.zeros(len(branches.node), OUTCOME)
    outcomes["slot"] = np.arange(len(outcomes))
    outcomes["reward"] = branches.reward
    outcomes["chance"] = branches.chance
    choices = choices_over(outcomes, np.bincount(branches.choice))
    choices["first"] += len(world.outcomes)
    return world._replace(
        choices=np.append(world.choices, choices),
        outcomes=np.append(world.outcomes, outcomes),
        neighbours=np.concatenate([world.neighbours, branches.node], dtype=np.int32),
    )


def _attach_policies(nodes: Records, model: Model, target: Policy, behaviour: Policy) -> Records:
    """Return the entries for following `behaviour` to learn `target`, and point the nodes there."""
    states = np.flatnonzero(model.turn == AGENT)
    mixtures = joint_key(target.mixture[states], behaviour.mixture[states])
    _, first_seen, row_of_state = np.unique(mixtures, return_index=True, return_inverse=True)
    examples = states[first_seen]
    counts = nodes["count"][examples]
    firsts = offsets(counts)[:-1]
    nodes["policy"][states] = firsts[row_of_state]

    def probabilities(policy: Policy) -> Floats:
        mixture = policy.mixture[examples]
        sizes = np.diff(policy.first)[mixture]
        entries = spans(policy.first[mixture], sizes)
        shift = np.repeat(firsts - model.rules.first_choice[policy.rule[mixture]], sizes)
        rows = np.zeros(counts.sum())
        rows[policy.choice[entries] + shift] = policy.weight[entries]
        return rows

    wanted = probabilities(target)
    played = probabilities(behaviour)
    missed = np.flatnonzero((wanted > 0) & (played == 0))
    if len(missed):
        row = np.searchsorted(firsts, missed[0], side="right") - 1
        state = int(examples[row])
        action = model.action(model.choices(state)[missed[0] - firsts[row]])
        raise uncovered(model.states.label(state), action)
    return policy_entries(counts, wanted, played)
