"""`cayley learn`."""

import json

import pytest


@pytest.fixture
def answer(command):
    def answer(line):
        run = command(f"cayley learn {line} --json")
        assert not run.failed, run.err
        return json.loads(run.out)

    return answer


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ("", "learn"),
        ("--epsilon 0.5", "q-learning"),
        ("--method dyna-q --planning-steps 3", "dyna-q"),
        ("--method double-q-learning --initial-value 1", "double-q-learning"),
        ("--method sarsa --n-steps 2 --epsilon 0.2", "sarsa"),
    ],
)
def test_a_policy(answer, options, method):
    found = answer(f"random-walk discount=0.9 {options}")
    assert found["method"] == method
    assert found["policy"] == dict.fromkeys("ABCDE", "right")
    assert found["converged"] is True


@pytest.mark.parametrize(
    ("options", "converged"),
    [("mc-prediction --every-visit", True), ("td-prediction --no-graph", None)],
)
def test_values(answer, options, converged):
    found = answer(f"random-walk --episodes 1e5 --method {options}")
    assert found["values"]["B"] == pytest.approx(1 / 3, abs=0.02)
    assert found["converged"] is converged


def test_a_short_run_says_that_it_has_not_converged(command):
    run = command("cayley learn torus n=30 --method td-prediction --episodes 3")
    assert not run.failed
    assert "Not converged" in run.out


def test_a_default_run_that_is_wrong_fails(command):
    run = command("cayley learn tic-tac-toe opponent=perfect --method q-learning")
    assert run.failed
    assert "its policy earns -1, and the best earns 0" in run.err


def test_max_states_limits_a_learner_that_has_no_graph(command):
    run = command("cayley learn pancake n=6 max_states=50 --no-graph --method q-learning")
    assert run.failed
    assert "met more than 50 states" in run.err


def test_a_radius_is_not_dropped_with_the_graph(command):
    run = command("cayley learn pancake radius=2 --no-graph")
    assert run.failed
    assert "cannot go with --no-graph" in run.err


def test_an_option_of_another_learner(command):
    assert "It goes with td-prediction" in command("cayley learn pancake --lam 0.5").err
