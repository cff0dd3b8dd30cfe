"""Random small models, against the reference that tries every policy."""

import os
from fractions import Fraction
from functools import partial
from math import inf
from random import Random

import networkx as nx
import pytest

import solvers
from solvers.numerics import linear
from solvers.planning import turns
from solvers.planning.criteria import stopping, total
from solvers.planning.methods import shape
from solvers.planning.process import ties
from tests import reference

ROUNDS = int(os.environ.get("PLANNING_ROUNDS", 12))
FREE_LOOPS, COSTS, PRIZES = [0, 0, 0, 0, -1, 1], [0, -1, -2], [0, 0, 0, 0, 0, 0, 1]
BOTH_SIGNS, TENTHS = [-2, -1, -1, 0, 1], [Fraction(n, 10) for n in (-3, -2, -1, 0, 1, 3)]
REWARDS = [FREE_LOOPS, COSTS, PRIZES, BOTH_SIGNS, TENTHS, [-1]]
TEXTBOOK = [
    solvers.policy_iteration,
    solvers.value_iteration,
    partial(solvers.policy_iteration, initial_policy="a", sweeps=3),
]
DISCOUNTS = [0, Fraction(1, 2), Fraction(9, 10), Fraction(999_999, 1_000_000)]


def models(name, **options):
    for seed in range(ROUNDS):
        random = Random(f"{name} {seed}")
        yield (
            random,
            reference.random_model(random, **{"rewards": random.choice(REWARDS)} | options),
        )


def planners_for(model):
    """Return `solve` and one of the textbook's iterations, which take turns as they are slow."""
    return [solvers.solve, Random(str(model)).choice(TEXTBOOK)]


def assert_within_bound(solution, truth, context):
    scale = max((abs(value) for value in truth.values() if abs(value) < inf), default=0)
    assert solution.error_bound <= 1e-6 * max(scale, 1e-3), context
    for state, value in truth.items():
        found = solution.value(state)
        if abs(value) == inf or abs(found) == inf:
            assert found == value, context
        else:
            assert abs(Fraction(found) - value) <= solution.error_bound, context


def check(model, discount=1, epsilon=0):
    graph, context = reference.graph_of(model, discount), (model, discount, epsilon)
    planners = [*planners_for(model), partial(solvers.solve, exact=True)]
    try:
        truth = reference.optimal_values(model, discount, epsilon)
    except reference.Undefined:
        for planner in planners:
            with pytest.raises(ValueError, match="undefined"):
                planner(graph, epsilon=epsilon)
        return
    ties = solvers.solve(graph, epsilon=epsilon, exact=True).best_actions
    for planner in planners:
        solution = planner(graph, epsilon=epsilon)
        assert_within_bound(solution, truth, context)
        picks = {s: solution.action(s) for s in model if model[s][0] == "agent" and model[s][1]}
        earned = reference.against_best_replies(model, picks, discount, epsilon)
        assert_within_bound(solution, earned, context)
        for state, pick in picks.items():
            assert {pick, *ties(state)} <= set(solution.best_actions(state)), context


@pytest.mark.parametrize("rewards", REWARDS, ids=str)
def test_discount_one(rewards):
    for _, model in models(rewards, rewards=rewards):
        check(model)


def test_discounted():
    for random, model in models("discounted"):
        check(model, random.choice(DISCOUNTS))


def test_best_soft_policy():
    for random, model in models("soft", turns=["agent", "agent", "chance"], most=4):
        check(model, random.choice([1, 1, Fraction(9, 10)]), Fraction(random.choice([1, 10]), 10))


def test_chance_turns():
    for random, model in models("chance", turns=["agent", "chance"], most=4):
        check(model, random.choice([1, 1, *DISCOUNTS]))


def test_acyclic_games():
    for random, model in models("game", turns=["agent", "chance", "opponent"], acyclic=True):
        check(model, random.choice([1, 1, 0]))


def others_can_stall(model):
    others = {s: actions for s, (turn, actions) in model.items() if turn != "agent"}
    moves = {
        s: [to for row in actions.values() for to, _, _ in row] for s, actions in others.items()
    }
    return not nx.is_directed_acyclic_graph(nx.DiGraph(moves))


def without_rewards_for_others(model):
    """So that the opponent's best reply does not depend on whether the agent has had a turn."""
    for turn, actions in model.values():
        for name, outcomes in actions.items():
            actions[name] = [(to, p, r if turn == "agent" else 0) for to, p, r in outcomes]
    return model


def test_discounted_games_with_cycles():
    for random, model in models("cycles", turns=["agent", "agent", "opponent", "chance"], most=4):
        check(without_rewards_for_others(model), random.choice(DISCOUNTS))


def test_policy_evaluation():
    for random, model in models("evaluation", turns=["agent", "agent", "chance"]):
        discount, epsilon = random.choice([1, 1, *DISCOUNTS]), random.choice([0, Fraction(1, 3), 1])
        picks = random.choice(list(reference.policies(model, "agent")))
        truth = reference.policy_values(model, picks, discount, epsilon)[0]
        graph = reference.graph_of(model, discount)
        for exact in False, True:
            evaluate = partial(
                solvers.policy_evaluation, graph, picks, epsilon=epsilon, exact=exact
            )
            if None in truth.values():
                with pytest.raises(ValueError, match="undefined"):
                    evaluate()
                continue
            assert_within_bound(solution := evaluate(), truth, (model, picks, discount, epsilon))
            assert all(solution.action(s) in solution.best_actions(s) for s in picks)


def test_horizon():
    for random, model in models("horizon", turns=["agent", "agent", "agent", "chance", "opponent"]):
        if others_can_stall(model):
            continue
        discount, horizon = random.choice([1, 1, *DISCOUNTS]), random.randrange(6)
        graph = reference.graph_of(model, discount)
        for exact in False, True:
            solution = solvers.solve(graph, horizon=horizon, exact=exact)
            earned = solvers.policy_evaluation(
                graph, solution if horizon else None, horizon=horizon
            )
            for left in range(horizon + 1):
                truth = reference.horizon_values(model, left, discount)
                assert_within_bound(solution.at(left), truth, (model, discount, left))
                assert earned.at(left).values == pytest.approx([*map(float, truth.values())])


def test_action_values_satisfy_the_bellman_equation():
    for random, model in models("bellman", turns=["agent", "chance", "opponent"], acyclic=True):
        graph = reference.graph_of(model, random.choice([1, *DISCOUNTS]))
        solution = solvers.solve(graph, exact=True)
        for state, (turn, actions) in model.items():
            worth = solution.action_values(state)
            assert list(worth) == list(graph_actions(graph, state)) and set(worth) == set(actions)
            if actions and turn == "chance":
                assert sum(worth.values()) / len(worth) == solution.value(state)
            elif actions:
                best = (max if turn == "agent" else min)(worth.values())
                assert best == solution.value(state)
                assert solution.best_actions(state) == [a for a in worth if worth[a] == best]


def graph_actions(graph, state):
    return dict.fromkeys(action for _, _, action in graph.edges(state, data="action"))


@pytest.mark.parametrize("rewards", REWARDS, ids=str)
def test_the_methods_for_large_models_agree_with_fractions(rewards, monkeypatch):
    limits = [(shape, "SMALL"), (total, "SMALL"), (stopping, "MODEST"), (linear, "DENSE")]
    limits += [(ties, "LARGE"), (total, "LARGE"), (total, "LARGE_WITHOUT_CYCLES")]
    for module, limit in [*limits, (turns, "LARGEST_RESCUE")]:
        monkeypatch.setattr(module, limit, 0)
    for random, model in models(f"large {rewards}", rewards=rewards, most=30):
        graph = reference.graph_of(model, random.choice([1, 1, *DISCOUNTS]))
        try:
            truth = dict(zip(model, solvers.solve(graph, exact=True).values, strict=True))
        except ValueError:
            with pytest.raises(ValueError, match="undefined"):
                solvers.solve(graph)
            continue
        for planner in planners_for(model):
            assert_within_bound(solution := planner(graph), truth, (model, graph.graph))
            earned = solvers.policy_evaluation(graph, solution, exact=True).values
            assert_within_bound(
                solution, dict(zip(model, earned, strict=True)), (model, graph.graph)
            )
