from collections import defaultdict
from fractions import Fraction

import pytest

import solvers
from cayley import gallery

WALK = gallery.random_walk().expand()
BIASED = {"left": "1/3", "right": "2/3"}


@pytest.mark.parametrize(
    ("policy", "epsilon"),
    [
        (dict.fromkeys("ABCDE", BIASED), None),
        (lambda _: BIASED, None),
        (defaultdict(lambda: BIASED), None),
        ("right", "2/3"),
        (lambda _: {"left": "1/6", "right": "5/6"}, 0.5),
        (solvers.solve(WALK), "2/3"),
        (solvers.solve(WALK, epsilon="2/3"), None),
    ],
)
def test_every_form_of_one_policy(policy, epsilon):
    # The gambler's ruin at odds of two to one, from the middle of six steps.
    ruin = (1 - Fraction(1, 2) ** 3) / (1 - Fraction(1, 2) ** 6)
    assert solvers.policy_evaluation(WALK, policy, epsilon=epsilon, exact=True).start_value == ruin
    rounded = solvers.policy_evaluation(WALK, policy, epsilon=epsilon).start_value
    assert rounded == pytest.approx(ruin, rel=1e-15)


@pytest.mark.parametrize("world", [WALK, gallery.random_walk()], ids=["graph", "task"])
def test_a_learner_takes_a_default_action(world):
    # Going right always collects 1, and turning left at C keeps to the left end, which pays 0.
    assert solvers.mc_prediction(world, defaultdict(lambda: "right"), episodes=9).start_value == 1
    policy = defaultdict(lambda: "right", dict.fromkeys("ABC", "left"))
    assert solvers.mc_prediction(world, policy, episodes=9).start_value == 0


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (dict.fromkeys("ABCD", "left"), "no action for E"),
        (dict.fromkeys("ABCDE", "lfet"), "Did you mean 'left'"),
        (dict.fromkeys("ABCDE", "left") | {"e": "right"}, "names state C twice"),
        (lambda _: {"left": 0.5, "right": 0.4}, "add to 0.9"),
        (lambda _: None, "no action for"),
        (3, "A policy is"),
    ],
)
def test_bad_policies(policy, message):
    with pytest.raises(ValueError, match=message):
        solvers.policy_evaluation(WALK, policy)
