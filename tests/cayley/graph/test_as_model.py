"""Cayley graphs and their environments, as the solvers read and write them."""

from collections import defaultdict

import gymnasium
import pytest

import solvers
from cayley import gallery


def test_a_path_sorts_the_stack():
    stack = [3, 0, 4, 1, 2]
    for flip in solvers.solve(gallery.pancake(5, slip=0.3).expand()).path(tuple(stack)):
        stack[: int(flip[1:])] = reversed(stack[: int(flip[1:])])
    assert stack == sorted(stack)


def test_fractions_do_not_become_dates(tmp_path):
    solvers.policy_evaluation(gallery.random_walk().expand(), exact=True).to_csv(tmp_path / "a.csv")
    assert "C,'1/2,right" in (tmp_path / "a.csv").read_text("utf-8-sig")


def test_an_edited_copy_goes_back_in():
    graph = gallery.random_walk().expand()
    edited = graph.copy()
    edited.remove_edge(graph.vertex("D"), graph.vertex("E"))
    assert [solvers.solve(edited).value(state) for state in "DE"] == [0, 1]
    assert solvers.policy_evaluation(graph.copy(), solvers.solve(graph)).start_value == 1


def test_an_environment_is_a_model():
    assert solvers.solve(gallery.random_walk().env()).start_value == 1


def test_a_graph_that_was_cut_short_is_no_model():
    with pytest.raises(solvers.InputError, match="cut short at radius 2"):
        solvers.solve(gallery.torus(9).expand(radius=2))


def test_a_wrapper_on_a_tasks_environment_counts():
    doubled = gymnasium.wrappers.TransformReward(gallery.random_walk().env(), lambda paid: 2 * paid)
    assert solvers.policy_evaluation(doubled).start_value == pytest.approx(1)


@pytest.mark.parametrize(
    "task", [gallery.pancake(4, slip=0.2), gallery.tic_tac_toe()], ids=range(2)
)
def test_a_task_survives_umb_with_its_names(task, tmp_path):
    graph = task.expand()
    solvers.to_umb(graph, tmp_path / "task.umb")
    before, after = solvers.solve(graph), solvers.solve(solvers.from_umb(tmp_path / "task.umb"))
    assert after.values == pytest.approx(before.values)
    assert after.start_value == pytest.approx(before.start_value)
    assert after.value(graph.label(7)) == pytest.approx(before.values[7])


@pytest.mark.parametrize("expand", [False, True])
def test_a_learner_takes_a_default_action(expand):
    world = gallery.random_walk().expand() if expand else gallery.random_walk()
    # Going right always collects 1, and turning left at C keeps to the left end, which pays 0.
    assert solvers.mc_prediction(world, defaultdict(lambda: "right"), episodes=9).start_value == 1
    policy = defaultdict(lambda: "right", dict.fromkeys("ABC", "left"))
    assert solvers.mc_prediction(world, policy, episodes=9).start_value == 0
