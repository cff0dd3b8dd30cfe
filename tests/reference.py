"""A plain exact planner that tries every policy, and random models small enough for it.

A model here is {state: (turn, {action: [(next, probability, reward), …]})}. A state with no
actions is terminal.
"""

from fractions import Fraction
from functools import cache
from itertools import product
from math import inf

import networkx as nx


class Undefined(Exception):
    """Some policy has no total, and its running total can exceed the best that is defined."""


def graph_of(model, discount=1):
    graph = nx.MultiDiGraph(discount=discount)
    for state, (turn, actions) in model.items():
        graph.add_node(state, turn=turn, terminal=not actions)
    for state, (_, actions) in model.items():
        for action, outcomes in actions.items():
            for after, probability, reward in outcomes:
                graph.add_edge(state, after, action=action, probability=probability, reward=reward)
    return graph


def random_model(random, rewards, turns=("agent",), acyclic=False, most=5):
    count, ends = random.randint(1, most), random.choice([0, 1, 1, 2]) or acyclic
    model = {state: ("agent", {}) for state in range(count + ends)}
    for state in range(count):
        targets = range(state + 1 if acyclic else 0, len(model))
        for action in "abc"[: random.choice([1, 2, 2, 3])]:
            weights = [random.randint(1, 3) for _ in range(random.choice([1, 1, 1, 2, 3]))]
            model[state][1][action] = [
                (random.choice(targets), Fraction(weight, sum(weights)), random.choice(rewards))
                for weight in weights
            ]
        model[state] = random.choice(turns), model[state][1]
    return model


def solve_linear(rows):
    """Gauss–Jordan elimination on rows that end in their right-hand side."""
    for column in range(len(rows)):
        found = next(place for place in range(column, len(rows)) if rows[place][column])
        rows[column], rows[found] = rows[found], rows[column]
        pivot = rows[column] = [Fraction(each) / rows[column][column] for each in rows[column]]
        for place, row in enumerate(rows):
            if place != column and row[column]:
                rows[place] = [a - row[column] * b for a, b in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


def totals(chain, states):
    """The expected reward collected until the chain leaves `states`."""
    rows = [
        [(s == t) - sum(p for to, p, _ in chain[s] if to == t) for t in states]
        + [sum(p * r for _, p, r in chain[s])]
        for s in states
    ]
    return dict(zip(states, solve_linear(rows), strict=True))


def chain_values(chain):
    """Return each state's total, None where it has none, and how high the running total gets."""
    graph = nx.DiGraph({s: [to for to, p, _ in row if p] for s, row in chain.items()})
    kinds, peaks = {}, {}
    for closed in nx.attracting_components(graph):
        home, *rest = closed
        kind = 0
        if any(r for s in closed for _, _, r in chain[s]):
            back = totals(chain, rest) | {home: 0}
            lap = sum(p * (r + back[to]) for to, p, r in chain[home])
            kind = inf if lap > 0 else -inf if lap < 0 else None
            peaks |= {s: back[s] - min(back.values()) for s in closed if kind is None}
        kinds |= dict.fromkeys(closed, kind)
    values = totals(chain, [s for s in chain if s not in kinds]) | dict.fromkeys(kinds, 0)
    for state in chain:
        fates = {kinds.get(s, 0) for s in nx.descendants(graph, state) | {state}} - {0}
        if fates:
            values[state] = next(iter(fates)) if len(fates) == 1 else None
        if inf in fates:
            peaks[state] = inf
    return values, peaks


def mixed(actions, pick, epsilon):
    shares = {name: epsilon / len(actions) + (1 - epsilon) * (name == pick) for name in actions}
    return [(to, shares[a] * p, r) for a in actions if shares[a] for to, p, r in actions[a]]


def policy_values(model, picks, discount=1, epsilon=0):
    """The values when the agent and the opponent follow `picks`, as from `chain_values`."""
    # A state is doubled by whether the agent has had a turn yet, which starts the discount.
    chain = {"lapsed": []}
    for (state, (turn, actions)), begun in product(model.items(), {False, discount != 1}):
        share = {"agent": epsilon, "chance": 1, "opponent": 0}[turn]
        row = chain[state, begun] = []
        after = discount != 1 and (begun or turn == "agent")
        for to, p, r in mixed(actions, picks.get(state), Fraction(share)):
            kept = discount if after and model[to][0] == "agent" else 1
            row += [((to, after), p * kept, r), ("lapsed", p * (1 - kept), r)]
        row[:] = [outcome for outcome in row if outcome[1]]
    return [{s: found.get((s, False), -inf) for s in model} for found in chain_values(chain)]


def policies(model, turn):
    states = [s for s, (who, actions) in model.items() if who == turn and actions]
    for picks in product(*(model[s][1] for s in states)):
        yield dict(zip(states, picks, strict=True))


def against_best_replies(model, picks, discount=1, epsilon=0):
    tried = [
        policy_values(model, picks | replies, discount, epsilon)[0]
        for replies in policies(model, "opponent")
    ]
    return {s: min(values[s] for values in tried) for s in model}


def optimal_values(model, discount=1, epsilon=0):
    if any(turn == "opponent" for turn, _ in model.values()):
        tried = [
            against_best_replies(model, p, discount, epsilon) for p in policies(model, "agent")
        ]
        return {s: max(values[s] for values in tried) for s in model}
    tried = [policy_values(model, picks, discount, epsilon) for picks in policies(model, "agent")]
    best = {s: max((v[s] for v, _ in tried if v[s] is not None), default=None) for s in model}
    if None in best.values() or any(peaks[s] > best[s] for _, peaks in tried for s in model):
        raise Undefined
    return best


def horizon_values(model, horizon, discount=1):
    """Expectimax. The others' turns must not form a cycle among themselves."""

    @cache
    def value(state, left, begun):
        turn, actions = model[state]
        agent = turn == "agent"
        if not actions or (agent and not left):
            return 0
        worth = [
            sum(p * (r + value(to, left - agent, begun or agent)) for to, p, r in outcomes)
            for outcomes in actions.values()
        ]
        if agent:
            return max(worth) * (discount if begun else 1)
        return min(worth) if turn == "opponent" else sum(worth) / len(worth)

    return {state: value(state, horizon, False) for state in model}
