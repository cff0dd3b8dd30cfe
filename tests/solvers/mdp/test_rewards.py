from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import solvers
from solvers.mdp.rewards import RewardDistribution


def test_independent_rewards_add():
    coin = RewardDistribution.read({0: 0.5, "1/3": 0.5})
    total = 1 + coin + coin
    assert total.table == {1: 0.25, Fraction(4, 3): 0.5, Fraction(5, 3): 0.25}
    assert total.mean == Fraction(4, 3)


def test_draws_have_the_mean_and_variance_of_the_sum():
    total = RewardDistribution.read({0: 0.75, 4: 0.25}) + RewardDistribution.read(stats.poisson(2))
    draws = total.draw(np.random.default_rng(0), 100_000)
    assert total.mean == 3
    assert (draws.mean(), draws.var()) == pytest.approx((3, 3 + 2), rel=0.02)


@pytest.mark.parametrize(
    ("given", "message"),
    [({1: 0.5}, "add to 0.5"), (stats.cauchy(), "no finite mean"), (stats.poisson, "frozen")],
)
def test_what_is_no_distribution(given, message):
    with pytest.raises(solvers.InputError, match=message):
        RewardDistribution.read(given)
