"""A trace is the book's iteration, round by round, against a plain version of it."""

import pickle
from math import inf

import numpy as np
import pytest

import solvers
from tests.reference import graph_of
from tests.solvers.planning.models import policy_values, random_arrays, random_walk, swept


@pytest.mark.parametrize("count", [12, 250])
def test_value_iteration_is_the_books(count):
    P, R = random_arrays(count)
    solution = solvers.value_iteration(solvers.from_arrays(P, R, discount=0.6), trace=True)
    assert solution.method == "value iteration"
    assert [each.number for each in solution.trace] == list(range(len(solution.trace)))
    for each in solution.trace:
        assert each.values == pytest.approx(swept(P, R, 0.6, each.number), abs=1e-13)
    assert solution.trace[-1].values == pytest.approx(solution.values, rel=1e-6)
    assert abs(solution.values - swept(P, R, 0.6, 100)).max() <= solution.error_bound + 1e-14


@pytest.mark.parametrize("seed", range(3))
def test_policy_iteration_is_the_books(seed):
    P, R = random_arrays(40, seed)
    policy = np.zeros(40, int)
    solution = solvers.policy_iteration(solvers.from_arrays(P, R, discount=0.9), policy, trace=True)
    assert solution.method == "policy iteration" and len(solution.trace) > 1
    for each in solution.trace:
        values = policy_values(P, R, 0.9, policy)
        assert list(each.policy) == [{action: 1} for action in policy]
        assert each.values == pytest.approx(values)
        policy = np.argmax(R.T + 0.9 * np.array([moves @ values for moves in P]), axis=0)
    assert solution.policy.tolist() == policy.tolist()


def test_a_round_does_not_know_the_final_policy():
    after_one_sweep = solvers.value_iteration(random_walk(), discount=0.5, trace=True).trace[1]
    assert after_one_sweep.actions("A") == {"left": 0.5, "right": 0.5}
    assert after_one_sweep.actions("D") == {"right": 1}


def test_solve_finishes_what_would_take_too_long():
    graph = graph_of({"a": ("agent", {"stay": [("a", 1, 1)]})}, "0.9999999")
    solution = solvers.value_iteration(graph, trace=True)
    assert solution.value("a") == pytest.approx(1e7, rel=1e-12)
    assert solution.method.startswith("value iteration, then ")
    assert solution.trace[-1].value("a") == pytest.approx(solution.trace[-1].number, rel=1e-3)


def test_solve_finishes_where_sweeps_settle_on_wrong_values():
    """Sweeps from zero take the prize on the last step, and never see what it costs."""
    model = {
        "a": ("agent", {"rest": [("a", 1, 0)], "grab": [("b", 1, 1)]}),
        "b": ("agent", {"pay": [("end", 1, -2)]}),
        "end": ("agent", {}),
    }
    solution = solvers.value_iteration(graph_of(model), trace=True)
    assert (solution.trace[-1].value("a"), solution.value("a")) == (1, 0)
    assert solution.method.startswith("value iteration, then ")


@pytest.mark.parametrize("keywords", [{}, {"exact": True}, {"horizon": 3}], ids=str)
@pytest.mark.parametrize("planner", [solvers.value_iteration, solvers.policy_iteration])
def test_a_trace_can_be_pickled(planner, keywords):
    solution = planner(random_walk(), trace=True, **keywords)
    copy = pickle.loads(pickle.dumps(solution))
    assert copy.trace[-1].value("C") == copy.value("C") == 1
    assert copy.trace[0].actions("C") == {"left": 0.5, "right": 0.5}


LOOPS = {"a": ("agent", {"slow": [("a", 1, 1)], "fast": [("a", 1, 3)]})}


def test_where_the_total_is_infinite_the_policy_has_the_best_average():
    solution = solvers.solve(graph_of(LOOPS))
    assert (solution.value("a"), solution.action("a")) == (inf, "fast")
    assert "criterion='average'" in repr(solution)
    assert solvers.regret(graph_of(LOOPS), "slow", criterion="average", exact=True) == 2


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"criterion": "averge"}, "Did you mean 'average'"),
        ({"criterion": "average", "horizon": 3}, "takes no horizon"),
        ({"criterion": "average", "discount": 0.5}, "takes no discount"),
        ({"criterion": "average", "trace": True}, "has no trace"),
    ],
)
def test_keywords_that_do_not_suit_the_criterion(keywords, message):
    with pytest.raises(ValueError, match=message):
        solvers.solve(graph_of(LOOPS), **keywords)
