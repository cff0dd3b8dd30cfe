"""Keywords, horizons, traces, regret, games and reduced models."""

import pickle
from fractions import Fraction
from math import inf

import numpy as np
import pytest

import solvers
from tests.reference import graph_of
from tests.solvers.planning.models import random_walk

WALK = random_walk()
END = {"end": ("agent", {})}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"discount": 1.5}, "discount must be from 0 to 1"),
        ({"tolerance": 0}, "exact=True"),
        ({"epsilon": -1}, "epsilon must be from 0 to 1"),
        ({"horizon": 2.5}, "horizon must be a whole number"),
        ({"horizen": 2}, "Did you mean 'horizon'"),
        ({"sweeps": 0}, "sweeps must be a whole number, at least 1"),
        ({"initial_policy": "rihgt"}, "Did you mean 'right'"),
    ],
)
def test_bad_keywords(keywords, message):
    with pytest.raises(ValueError, match=message):
        solvers.policy_iteration(WALK, **keywords)


def test_regret():
    assert solvers.regret(WALK, "right") == 0
    assert solvers.regret(WALK, "left", discount=0.5) == 1 / 4
    assert solvers.regret(WALK, "uniform", horizon=3, exact=True) == Fraction(7, 8)
    assert solvers.regret(WALK, "right", epsilon=0.1, exact=True) == Fraction(1, 6860)
    trap = {"a": ("agent", {"exit": [("end", 1, -1)], "wait": [("a", 1, -1)]})} | END
    assert solvers.regret(graph_of(trap), "wait") == inf
    assert solvers.regret(graph_of({"a": ("agent", {"wait": [("a", 1, -1)]})})) == 0


def test_the_best_action_depends_on_the_steps_left():
    actions = {"cash": [("end", 1, 1)], "wait": [("later", 1, 0)]}
    graph = graph_of(
        {"now": ("agent", actions), "later": ("agent", {"cash": [("end", 1, 5)]})} | END
    )
    solution = solvers.solve(graph, horizon=3)
    assert [solution.action("now", steps_left=left) for left in range(4)] == [
        *(None, "cash", "wait", "wait")
    ]
    assert solution.action_values("now", steps_left=1) == {"cash": 1, "wait": 0}
    assert (solution.path("now"), solution.at(1).path("now")) == (["wait", "cash"], ["cash"])
    with pytest.raises(ValueError, match="the horizon is 3"):
        solution.action("now", steps_left=4)
    with pytest.raises(ValueError, match="horizon="):
        solvers.solve(graph).action("now", steps_left=1)
    with pytest.raises(ValueError, match="does not finish from C within the horizon"):
        solvers.solve(WALK, horizon=2).path("C")


def test_a_long_horizon_stops_once_nothing_changes():
    solution = solvers.solve(WALK, horizon=10**12, discount=0.5)
    assert (solution.value("C"), solution.value("C", steps_left=2)) == (1 / 4, 0)
    assert solvers.solve(WALK, horizon=10**7).path("A") == ["right"] * 5


def test_a_horizon_plays_out_loops_of_chance():
    coin = "chance", {"heads": [("a", 1, 0)], "tails": [("coin", 1, 1)]}
    graph = graph_of({"a": ("agent", {"go": [("coin", 1, 0)]}), "coin": coin})
    assert solvers.solve(graph, horizon=3, exact=True).values.tolist() == [3, 4]


def test_the_blogs_rounds():
    first, last = solvers.policy_iteration(WALK, "uniform", trace=True, exact=True).trace
    assert [first.value(state) for state in "ABCDE"] == [Fraction(k, 6) for k in range(1, 6)]
    assert first.actions("C") == {"left": Fraction(1, 2), "right": Fraction(1, 2)}
    assert [last.actions(state) for state in "AEF"] == [{"right": 1}, {"right": 1}, {}]
    soft = solvers.policy_iteration(WALK, epsilon=0.1, trace=True).trace[-1]
    assert soft.actions("C") == pytest.approx({"left": 0.05, "right": 0.95})
    assert solvers.solve(WALK).trace == ()


def test_a_trace_switches_only_on_a_strict_gain():
    rounds = solvers.policy_iteration(WALK, "left", trace=True).trace
    assert [sum("right" in each.actions(s) for s in "ABCDE") for each in rounds] == [*range(6)]


def test_a_trace_of_a_horizon_has_a_round_for_each_step():
    rounds = solvers.solve(WALK, horizon=4, trace=True).trace
    assert [each.value("C") for each in rounds] == [0, 0, 1, 1]


def test_where_the_textbook_stops_short_its_trace_does_and_solve_finishes():
    model = {"a": ("agent", {"exit": [("end", 1, -1)], "rest": [("a", 1, 0)]})} | END
    solution = solvers.policy_iteration(graph_of(model), "exit", trace=True)
    assert [each.value("a") for each in solution.trace] == [-1]
    assert (solution.value("a"), solution.action("a")) == (0, "rest")
    assert solution.method.startswith("policy iteration, then ")


GAME = {
    "us": ("agent", {"stop": [("end", 1, 1)], "pass": [("them", 1, 2)]}),
    "them": ("opponent", {"stop": [("end", 1, 3)], "pass": [("us", 1, 0)]}),
} | END


def test_a_game_with_cycles_needs_a_discount_or_a_horizon():
    with pytest.raises(ValueError, match="while rewards add up"):
        solvers.solve(graph_of(GAME))
    assert solvers.solve(graph_of(GAME), horizon=2).value("us") == 4
    solution = solvers.solve(graph_of(GAME), discount=0.5, exact=True)
    assert solution.values.tolist() == [4, 3, 0]
    # At the opening nothing is discounted yet, so the opponent's best reply differs.
    assert (solution.action("them"), solution.replies()[1]) == ("stop", 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("exact", [False, True])
def test_an_action_with_no_total_is_passed_over(exact):
    model = {
        "a": ("agent", {"gamble": [("up", 0.5, 0), ("down", 0.5, 0)], "safe": [("up", 1, 0)]}),
        "up": ("agent", {"stay": [("up", 1, 1)]}),
        "down": ("agent", {"stay": [("down", 1, -1)]}),
    }
    solution = solvers.solve(graph_of(model), exact=exact)
    assert (solution.value("a"), solution.best_actions("a")) == (inf, ["safe"])
    assert np.isnan(solution.action_values("a")["gamble"])


def test_a_solution_can_be_pickled():
    for keywords in {}, {"exact": True}, {"horizon": 3}:
        solution = solvers.solve(graph_of(GAME), discount=0.5, **keywords)
        copy = pickle.loads(pickle.dumps(solution))
        assert copy.action_values("us") == solution.action_values("us")


def test_the_values_of_a_schedule_can_be_pickled():
    found = solvers.policy_evaluation(WALK, solvers.solve(WALK, horizon=3), horizon=3)
    copy = pickle.loads(pickle.dumps(found))
    assert [copy.value("D", left) for left in range(4)] == [0, 0, 1, 1]  # Two steps from the prize.
