"""The result of one reduced task, read as a policy for another."""

import pytest

import cayley
import solvers
from cayley import gallery


def circling(prize):
    """Return a cycle that is reduced by the reflection in its prize."""
    rewards = [cayley.Reward(1, entering=prize)]
    task = cayley.Task("<a | a^7>", rewards=rewards, slip=0.2, discount=0.9)
    return task.expand(symmetry=True)


@pytest.mark.parametrize("asks_every_state", [True, False])
def test_as_many_classes_need_not_be_the_same_classes(asks_every_state, monkeypatch):
    if not asks_every_state:
        monkeypatch.setattr("solvers.mdp.policy.MOST_STATES_ASKED", 0)
    with pytest.raises(solvers.InputError, match="not symmetric"):
        solvers.policy_evaluation(circling("e"), solvers.solve(circling("a^5")))


def test_the_same_classes_may_have_too_many_members_to_list():
    sure = gallery.hypercube(24)
    slipping = sure.replace(slip=0.1).expand(symmetry=True)
    earned = solvers.policy_evaluation(slipping, solvers.solve(sure.expand(symmetry=True)))
    assert earned.values == pytest.approx(solvers.solve(slipping).values)
