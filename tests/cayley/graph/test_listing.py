"""Refusals for size, and the walk that nothing stops."""

import math

import pytest

import cayley
import solvers
from cayley import Task, gallery

PLANE = cayley.abelian({"x": 0, "y": 0})


def refusal(task, **bounds):
    with pytest.raises(solvers.LimitError) as caught:
        task.expand(**bounds)
    return str(caught.value)


def test_advice_names_only_what_can_work():
    infinite = refusal(Task(PLANE), symmetry=True)
    assert "radius" in infinite and "task.growth(radius=" in infinite
    assert not any(word in infinite for word in ("symmetr", "max_states", "search", "learn"))
    cube = refusal(gallery.rubiks_cube())
    assert all(way in cube for way in ("task.search", "solvers.learn", "task.growth(radius="))
    assert "max_states" not in cube
    pancakes = refusal(gallery.pancake(11))
    assert "raise max_states" in pancakes and "task.growth()" in pancakes
    assert "Lower radius" in refusal(Task(PLANE), radius=50, max_states=100)


def test_a_lower_limit_is_a_shorter_search():
    calls = []
    task = Task(PLANE, blocked=calls.append)
    assert "within 100 states" in refusal(task, max_states=100)
    assert len(calls) <= 101


def test_without_terminals():
    endless = gallery.pancake(4).expand().without_terminals()
    assert endless.number_of_edges() == 24 * 3 and endless.nodes[0]["start"] == 1
    assert endless.without_terminals() is endless
    assert endless.model.states.transitive
    walled = gallery.gridworld(3).expand().without_terminals()
    assert len(walled) == 9 and not walled.model.states.transitive
    for task in gallery.gambler(6), Task(cayley.abelian({"a": 0}), terminal=["a", "a^-2"]):
        with pytest.raises(solvers.InputError, match="cannot be walked"):
            task.expand().without_terminals()


@pytest.mark.parametrize(
    "task", [Task("SL(2,2003)"), gallery.sliding_puzzle(3, 4)], ids=["matrices", "in Python"]
)
def test_a_whole_count_is_advised_only_where_it_works(task):
    with pytest.raises(solvers.LimitError, match=r"task.growth\(radius="):
        task.expand()


@pytest.mark.parametrize("group", ["Z^2", "F2", "p6m", "<a, b | a^2, b^3>"])
def test_one_goal_in_an_infinite_group_is_not_sent_to_raise_the_limit(group):
    task = Task(group, terminal="ab", step_reward=-1)
    message = refusal(task, max_states=1000)
    assert "infinitely many states" in message and "max_states" not in message
    assert "task.search" in message and "task.growth(radius=" in message
    assert task.search().value == -2
    assert len(task.growth(radius=3)) == 4


def test_a_start_away_from_the_origin_does_not_hide_the_size():
    message = refusal(gallery.pancake(14).replace(start="F3"), max_states=1000)
    assert f"has {math.factorial(14):,} states" in message and "max_states" not in message


def test_a_count_that_would_need_the_graph_is_not_advised():
    task = gallery.pancake(11).replace(start="F3")
    assert "task.growth(radius=" in refusal(task, max_states=1000)


@pytest.mark.parametrize(
    "keywords", [{"step_reward": -1}, {"terminal": "e", "step_reward": 1}], ids=["no goal", "pays"]
)
def test_an_infinite_total_is_not_sent_to_search_or_learn(keywords):
    message = refusal(Task(PLANE, **keywords))
    assert "search" not in message and "learn" not in message


def test_a_discounted_task_with_no_goal_is_sent_to_search():
    task = Task(PLANE, rewards=cayley.Reward(1, entering="x"), discount=0.5)
    assert "task.search" in refusal(task)
    # It enters x on every second step.
    assert task.search().value == pytest.approx(1 / (1 - 0.5**2), rel=1e-4)
