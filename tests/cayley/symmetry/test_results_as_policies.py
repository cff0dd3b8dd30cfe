"""The result of one reduced task, read as a policy for another."""

from itertools import product

import pytest

import cayley
import solvers
from cayley import gallery


def circling(prize):
    """Return a cycle that is reduced by the reflection in its prize."""
    rewards = [cayley.Reward(1, entering=prize)]
    task = cayley.Task(cayley.abelian({"a": 7}), rewards=rewards, slip=0.2, discount=0.9)
    return task.expand(symmetry=True)


@pytest.fixture(params=["from the graph", "from the definition"])
def either_search(request, monkeypatch):
    if request.param == "from the definition":
        monkeypatch.setattr("cayley.symmetry.reduction.SMALL_GRAPH", 4)


def test_as_many_classes_need_not_be_the_same_classes(either_search):
    with pytest.raises(solvers.InputError, match="not symmetric"):
        solvers.policy_evaluation(circling("e"), solvers.solve(circling("a^5")))


def varied_tasks():
    """Yield tasks on one torus, whose symmetries and alike actions differ in every way."""
    torus = cayley.abelian({"a": 4, "b": 4})
    for prize, dear in product(["e", "a^2b^2", "ab"], [None, "a", ["a", "a^-1"], ["a", "b"]]):
        rewards = [cayley.Reward(1, entering=prize)]
        if dear:
            rewards.append(cayley.Reward(-0.1, action=dear))
        yield cayley.Task(torus, rewards=rewards, slip=0.2, discount=0.9)


def test_the_value_is_the_full_graphs_or_is_refused(either_search):
    tasks = list(varied_tasks())
    results = [solvers.solve(task.expand(symmetry=True)) for task in tasks]
    answered = 0
    for task in tasks:
        full = task.expand()
        reduced = task.expand(symmetry=True)
        for result in results:
            try:
                earned = solvers.policy_evaluation(reduced, result)
            except solvers.InputError as error:
                assert "not symmetric" in str(error)
                continue
            answered += 1
            truth = solvers.policy_evaluation(full, result)
            for label in truth.states.labels_at(range(len(full))):
                assert earned.value(label) == pytest.approx(truth.value(label))
    assert answered >= len(tasks)


def test_the_same_classes_may_have_too_many_members_to_list():
    sure = gallery.hypercube(24)
    slipping = gallery.hypercube(24).replace(slip=0.1).expand(symmetry=True)
    earned = solvers.policy_evaluation(slipping, solvers.solve(sure.expand(symmetry=True)))
    assert earned.values == pytest.approx(solvers.solve(slipping).values)


def test_the_same_symmetries_need_not_leave_the_same_actions_alike(either_search):
    # From a^2, both a and a^2 win. Its mirror image lists their counterparts the other way round.
    prize = cayley.Reward(1, entering=["a^3", "a^4"])
    toll = cayley.Reward(-0.5, action=["a", "a^-1"])
    actions = ["a", "a^2", "a^-2", "a^-1"]
    free = cayley.Task({"a": "(0 1 2 3 4 5 6)"}, actions=actions, rewards=[prize], discount=0.5)
    result = solvers.solve(free.expand(symmetry=True))
    tolled = free.replace(rewards=[prize, toll])
    truth = solvers.policy_evaluation(tolled.expand(), result)
    assert truth.value("a^2") != pytest.approx(truth.value("a^-2"))
    with pytest.raises(solvers.InputError, match="not symmetric"):
        solvers.policy_evaluation(tolled.expand(symmetry=True), result)
