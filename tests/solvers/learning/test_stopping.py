"""A run goes on until it has settled, or says that it has not."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import solvers
from solvers import LimitError, mc_prediction, q_learning, td_prediction
from tests.solvers.learning.worlds import Noisy, annuity, corridor, geometric, graph


@pytest.mark.parametrize("learner", [mc_prediction, td_prediction, q_learning])
def test_a_default_run_settles(learner):
    estimate = learner(geometric())
    assert estimate.start_value == pytest.approx(4, rel=0.01)
    assert estimate.converged is True
    assert repr(estimate).endswith(", converged>")


def test_short_episodes_under_a_slow_discount():
    assert td_prediction(annuity(0.99), max_steps=10).start_value == pytest.approx(100, rel=0.01)


def test_settling_on_the_wrong_answer_raises_with_the_estimate():
    with pytest.raises(LimitError, match=r"value of 1, and the model 55\.27") as caught:
        q_learning(corridor(60))
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert error.estimate.start_value == pytest.approx(1)
        assert error.estimate.converged is False


@pytest.mark.parametrize("keywords", [{"episodes": 100}, {"step_size": 0.5}])
def test_any_other_run_returns_and_says_so(keywords):
    estimate = q_learning(corridor(60), **keywords)
    assert estimate.converged is False
    assert "not converged" in repr(estimate)


def test_the_true_model_never_changes_the_run():
    def with_prize(prize):
        world = corridor(60)
        world.edges[59, "end", 0]["reward"] = prize
        return world

    content = q_learning(with_prize(0))
    with pytest.raises(LimitError) as caught:
        q_learning(with_prize(100))
    missed = caught.value.estimate
    assert content.converged is True
    assert content.steps == missed.steps
    np.testing.assert_array_equal(content.q_values, missed.q_values)
    np.testing.assert_array_equal(content.policy, missed.policy)


def test_a_right_start_value_is_not_enough():
    world = graph(
        ("s", "go", "up", 0.5, 0),
        ("s", "go", "down", 0.5, 0),
        ("up", "go", "end", 1, 1),
        ("down", "go", "end", 1, -1),
    )
    estimate = td_prediction(world, step_size=1e-9, episodes=100)
    assert estimate.start_value == pytest.approx(0, abs=1e-6)
    assert estimate.converged is False


def test_without_a_model_samples_can_show_only_failure():
    assert mc_prediction(Noisy(), episodes=2000).converged is None
    cut = mc_prediction(gymnasium.wrappers.TimeLimit(Noisy(), 2), episodes=100)
    assert cut.converged is False
    assert "of 100 episodes were cut" in cut.why_not_converged
    assert "unknown" in repr(q_learning(Noisy(), discount=0.5, episodes=3000))


@pytest.mark.parametrize("learner", [mc_prediction, td_prediction, solvers.mc_control])
def test_endless_episodes_at_discount_1(learner):
    assert learner(annuity(1), episodes=3, max_steps=50).converged is False


@pytest.mark.slow
@pytest.mark.parametrize("learner", [mc_prediction, td_prediction])
def test_a_default_run_that_never_finishes_gives_up(learner):
    with pytest.raises(LimitError, match="finished"):
        learner(annuity(1))


@pytest.mark.parametrize("every_visit", [False, True])
def test_a_discount_makes_late_cuts_harmless(every_visit):
    estimate = mc_prediction(annuity(0.9), every_visit=every_visit, episodes=40)
    assert estimate.value("s") == pytest.approx(10, rel=1e-6)
    assert estimate.standard_error("s") < 1
    assert mc_prediction(annuity(0.9), episodes=40, max_steps=20).converged is False


@pytest.mark.parametrize("learner", [mc_prediction, td_prediction, solvers.learn])
def test_checkpoints_are_the_results_of_shorter_runs(learner):
    run = learner(geometric(), episodes=1000, checkpoints=[10, 300, 1000])
    assert [each.episodes for each in run.checkpoints] == [10, 300, 1000]
    shorter = learner(geometric(), episodes=300)
    assert run.checkpoints[1].values == pytest.approx(shorter.values)
    assert run.checkpoints[1].steps == shorter.steps
    assert run.start_value == pytest.approx(learner(geometric(), episodes=1000).start_value)


def test_checkpoints_are_spread_over_the_run_however_it_ends():
    fixed = td_prediction(geometric(), episodes=1000, checkpoints=4)
    assert [each.episodes for each in fixed.checkpoints] == [250, 500, 750, 1000]
    settled = td_prediction(geometric(), checkpoints=5)
    assert settled.steps == td_prediction(geometric()).steps
    expected = [settled.episodes * part // 5 for part in range(1, 6)]
    assert [each.episodes for each in settled.checkpoints] == expected


@pytest.mark.parametrize("learner", [mc_prediction, q_learning])
def test_long_runs_keep_means_of_blocks(learner):
    long = learner(geometric(), episodes=1_000_000)
    short = learner(geometric(), episodes=1000)
    assert (long.block_size, len(long.returns), short.block_size) == (4, 250_000, 1)
    np.testing.assert_array_equal(long.lengths[:250], short.lengths.reshape(-1, 4).mean(axis=1))
    np.testing.assert_array_equal(long.returns, long.lengths)
    assert 4 * long.lengths.sum() == long.steps


@pytest.mark.parametrize("learner", [mc_prediction, q_learning, solvers.learn])
@pytest.mark.parametrize("make", [geometric, Noisy])
def test_estimates_survive_pickling(learner, make):
    world = make()
    world.unpicklable = lambda: None
    estimate = learner(world, discount=0.9, episodes=200)
    for twin in pickle.loads(pickle.dumps(estimate)), copy.deepcopy(estimate):
        assert str(list(twin.rows())) == str(list(estimate.rows()))
        assert twin.converged == estimate.converged
        np.testing.assert_array_equal(twin.returns, estimate.returns)
