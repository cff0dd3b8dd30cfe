"""The loop's tables for a world whose model is known."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from solvers.learning.draws import fill_aliases, mixes
from solvers.learning.tables import (
    CHOICE,
    END,
    FIRST_STATE,
    NODE,
    OUTCOME,
    ROOT,
    Records,
    Tables,
    empty_tables,
)
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, TERMINAL, Model, Rules, offsets, spans
from solvers.mdp.policy import Policy
from solvers.support.errors import InputError
from solvers.support.numbers import Flags, Floats, Ints

if TYPE_CHECKING:
    from solvers.planning.solution import Solution

MOST_MERGED = 300_000
"""Chance's moves are merged into the agent's only while that takes fewer outcomes than this."""


def against(model: Model, solution: "Solution") -> Model:
    """Return the model in which the opponent's turns are chance's, among its best replies."""
    rules, states = model.rules, np.flatnonzero(model.turn == OPPONENT)
    # Replies are weighed differently once the discount applies, and no ties are known for that.
    discounted = _after_the_agent(model) & (model.discount < 1)
    later, replies = solution.replies(), []
    for state in states.tolist():
        choices, best = model.choices(state), solution.best_actions_at(state)
        tied = [choice for choice in choices if model.action(choice) in best]
        replies.append([choices[later[state]]] if discounted[state] else tied)
    kept = np.concatenate([np.arange(len(rules.action)), *replies])
    sizes = np.diff(rules.first_outcome)[kept]
    outcomes, rule = spans(rules.first_outcome[kept], sizes), model.rule.copy()
    rule[states] = len(rules.turn) + np.arange(len(states))
    rules = Rules(
        np.append(rules.turn, np.full(len(states), CHANCE, np.int8)),
        offsets([*np.diff(rules.first_choice), *map(len, replies)]),
        rules.action[kept],
        offsets(sizes),
        rules.slot[outcomes],
        rules.probability[outcomes],
        rules.reward[outcomes],
    )
    return replace(model, rule=rule, rules=rules, direct=False)


def _after_the_agent(model: Model) -> Flags:
    """Flag the states that can follow a turn of the agent."""
    reached: Flags = model.turn == AGENT
    rim, widths = np.flatnonzero(reached), np.diff(model.first_slot)
    while len(rim):
        rim = np.unique(model.neighbours[spans(model.first_slot[rim], widths[rim])])
        rim = rim[~reached[rim]]
        reached[rim] = True
    return reached


def model_tables(model: Model) -> Tables:
    """Return the tables of a model that has no opponent."""
    rules, starts = model.rules, len(model.starts)
    counts, ends = np.diff(rules.first_choice), rules.first_outcome[rules.first_choice]
    choices = np.zeros(len(rules.action) + 1, CHOICE)
    choices["first"] = rules.first_outcome
    choices["count"] = np.append(np.diff(rules.first_outcome), starts)
    # Chance's choices are equally likely, so the first of them takes the outcomes of all.
    by_chance = rules.turn == CHANCE
    choices["count"][spans(rules.first_choice[:-1][by_chance], counts[by_chance])] = 0
    choices["count"][rules.first_choice[:-1][by_chance]] = np.diff(ends)[by_chance]
    outcomes = np.zeros(len(rules.slot) + starts, OUTCOME)
    outcomes["slot"] = np.append(rules.slot, np.arange(starts))
    outcomes["chance"] = np.append(rules.probability, model.start_probabilities())
    outcomes["reward"][:-starts] = rules.reward
    fill_aliases(choices, outcomes)

    nodes = np.zeros(FIRST_STATE + len(model), NODE)
    nodes["turn"][:FIRST_STATE] = CHANCE, TERMINAL
    nodes["choice"][ROOT], nodes["row"][ROOT] = len(choices) - 1, len(model.neighbours)
    states, own = nodes[FIRST_STATE:], model.turn == AGENT
    states["turn"] = model.turn
    states["row"], states["choice"] = model.first_slot[:-1], rules.first_choice[model.rule]
    states["count"] = own * counts[model.rule]
    cells = states["count"] + own
    states["cell"] = 1 + offsets(cells)[:-1]

    tables = empty_tables()._replace(
        nodes=nodes,
        choices=choices,
        outcomes=outcomes,
        neighbours=np.concatenate([model.neighbours, model.starts], dtype=np.int32) + FIRST_STATE,
        agents=np.flatnonzero(own).astype(np.int32) + FIRST_STATE,
    )
    tables.run[["nodes", "cells", "agents"]] = len(nodes), 1 + cells.sum(), own.sum()
    return _merge_chance(tables) if CHANCE in states["turn"] else tables


def _merge_chance(tables: Tables) -> Tables:
    """Give the start and each action one table for all that chance goes on to do: one draw."""
    nodes, choices, outcomes = tables.nodes, tables.choices, tables.outcomes
    heads = np.append(ROOT, tables.agents)
    counts = np.maximum(nodes["count"][heads], 1)
    owner, pending = np.arange(counts.sum()), spans(nodes["choice"][heads], counts)
    at, chance, reward = np.repeat(heads, counts), np.ones(len(owner)), np.zeros(len(owner))
    turn, row, choice = (nodes[field].copy() for field in ("turn", "row", "choice"))
    found: list[tuple[Ints, Ints, Floats, Floats]] = []
    room = MOST_MERGED
    for _ in range(50):  # Chance may go round in circles; what is left is drawn move by move.
        sizes = choices["count"][pending]
        if not 0 < sizes.sum() <= room:
            break
        drawn, origin = spans(choices["first"][pending], sizes), np.repeat(range(len(at)), sizes)
        at = tables.neighbours[row[at][origin] + outcomes["slot"][drawn]]
        owner, at, reward, chance = _merged(
            owner[origin],
            np.where(turn[at] == TERMINAL, END, at),
            reward[origin] + outcomes["reward"][drawn],
            chance[origin] * outcomes["chance"][drawn],
        )
        going = turn[at] == CHANCE
        found.append((owner[~going], at[~going], reward[~going], chance[~going]))
        owner, at, reward, chance = owner[going], at[going], reward[going], chance[going]
        pending, room = choice[at], room - len(found[-1][0])
    if not found:
        return tables
    columns = zip(*found, (owner, at, reward, chance), strict=True)
    owner, at, reward, chance = _merged(*map(np.concatenate, columns))
    merged, table = np.zeros(counts.sum(), CHOICE), np.zeros(len(at), OUTCOME)
    merged["count"] = np.bincount(owner)
    merged["first"] = offsets(merged["count"])[:-1]
    table["slot"], table["reward"], table["chance"] = np.arange(len(at)), reward, chance
    fill_aliases(merged, table)
    merged["first"] += len(outcomes)
    nodes["choice"][heads] = len(choices) + offsets(counts)[:-1]
    nodes["row"][heads] = len(tables.neighbours)
    return tables._replace(
        choices=np.append(choices, merged),
        outcomes=np.append(outcomes, table),
        neighbours=np.concatenate([tables.neighbours, at], dtype=np.int32),
    )


def _merged(
    owner: Ints, at: Ints, reward: Floats, chance: Floats
) -> tuple[Ints, Ints, Floats, Floats]:
    """Sort outcomes by owner, and add the chances of those that are otherwise the same."""
    key = owner.astype(np.int64) << 32 | at
    order = np.lexsort((reward, key))
    fresh = (np.diff(key[order]) != 0) | (np.diff(reward[order]) != 0)
    firsts = np.flatnonzero(np.append(True, fresh))
    kept = order[firsts]
    return owner[kept], at[kept], reward[kept], np.add.reduceat(chance[order], firsts)


def with_policies(tables: Tables, model: Model, target: Policy, behaviour: Policy) -> Tables:
    """Return the tables for following `behaviour` in order to learn about `target`."""
    states = tables.agents - FIRST_STATE
    pairs = target.mixture[states].astype(np.int64) << 32 | behaviour.mixture[states]
    _, examples, kind = np.unique(pairs, return_index=True, return_inverse=True)
    counts = tables.nodes["count"][tables.agents[examples]]
    firsts = offsets(counts)[:-1]
    tables.nodes["mix"][tables.agents] = firsts[kind]

    def rows(policy: Policy) -> Floats:
        mixture = policy.mixture[states[examples]]
        sizes = np.diff(policy.first)[mixture]
        entries = spans(policy.first[mixture], sizes)
        shift = np.repeat(firsts - model.rules.first_choice[policy.rule[mixture]], sizes)
        weights = np.zeros(counts.sum())
        weights[policy.choice[entries] + shift] = policy.weight[entries]
        return weights

    wanted, played = rows(target), rows(behaviour)
    for place in np.flatnonzero((wanted > 0) & (played == 0))[:1]:
        row = np.searchsorted(firsts, place, side="right") - 1
        state = int(states[examples[row]])
        action = model.action(model.choices(state)[place - firsts[row]])
        raise uncovered(model.states.label(state), action)
    return tables._replace(mixes=mixes(counts, wanted, played))


def uncovered(state: str, action: object) -> InputError:
    """Return the error for a behaviour from which the policy's values cannot be learned."""
    return InputError(
        f"The behaviour never takes {action!r} in {state}, but the policy does. Give it some "
        "chance of each of the policy's actions, as 'uniform' has."
    )


def direct_starts(tables: Tables) -> Records | None:
    """Return the outcomes of the start, with nodes for slots, if all are known and not chance's."""
    root = tables.nodes[ROOT]
    first, count = tables.choices[root["choice"]].item()
    starts = tables.outcomes[first : first + count].copy()
    starts["slot"] = tables.neighbours[root["row"] + starts["slot"]]
    if tables.run["growing"][0]:  # An edge that was never tried leads to ROOT, which is chance's.
        starts["slot"] = tables.edges["target"][starts["slot"]]
    return None if CHANCE in tables.nodes["turn"][starts["slot"]] else starts
