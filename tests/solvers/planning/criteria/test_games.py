"""Games with cycles at discount 1, against every pair of strategies in fractions."""

from fractions import Fraction
from random import Random

import pytest

import solvers
from tests.reference import (
    against_best_replies,
    graph_of,
    optimal_values,
    policies,
    policy_values,
    random_model,
)


def only_finishing_pays(random, sure):
    turns = ("agent", "opponent") if sure else ("agent", "opponent", "agent", "opponent", "chance")
    model = random_model(random, (-2, -1, 0, 1, 3), turns)
    for _, actions in model.values():
        for action, outcomes in actions.items():
            kept = [(outcomes[0][0], 1, outcomes[0][2])] if sure else outcomes
            actions[action] = [(to, p, 0 if model[to][1] else r) for to, p, r in kept]
    return model


def all_play_finishes(random):
    model = random_model(random, (-2, -1, 0, 1, 3), ("agent", "opponent"), most=4)
    for _, actions in model.values():
        for action, outcomes in actions.items():
            going_on = [(to, p * Fraction(9, 10), r) for to, p, r in outcomes]
            actions[action] = [*going_on, ("end", Fraction(1, 10), 0)]
    return model | {"end": ("agent", {})}


GAMES = {
    "sure moves": lambda random: only_finishing_pays(random, sure=True),
    "chance": lambda random: only_finishing_pays(random, sure=False),
    "all play finishes": all_play_finishes,
}


@pytest.mark.parametrize("kind", GAMES)
def test_both_strategies_guarantee_the_value(kind):
    random = Random(kind)
    for _ in range(40):
        model = GAMES[kind](random)
        expected = optimal_values(model)
        exact = solvers.solve(graph_of(model), exact=True)
        assert {s: exact.value(s) for s in model} == expected
        floats = solvers.solve(graph_of(model))
        assert floats.error_bound <= 1e-4
        assert all(
            abs(Fraction(floats.value(s)) - expected[s]) <= floats.error_bound for s in model
        )
        for solution in exact, floats:
            own = {s: solution.action(s) for s, (turn, _) in model.items() if turn == "agent"}
            replies = {s: solution.action(s) for s in model if s not in own}
            assert against_best_replies(model, own) == expected
            tried = [policy_values(model, each | replies)[0] for each in policies(model, "agent")]
            assert {s: max(values[s] for values in tried) for s in model} == expected


def test_a_policy_faces_its_best_replies():
    random = Random(1)
    for _ in range(30):
        model = only_finishing_pays(random, sure=True)
        own = random.choice(list(policies(model, "agent")))
        found = solvers.policy_evaluation(graph_of(model), own, exact=True)
        assert {s: found.value(s) for s in model} == against_best_replies(model, own)


def test_the_winner_hurries_and_the_loser_delays():
    def moves(**targets):
        return {name: [(to, 1, int(to == "won"))] for name, to in targets.items()}

    model = {
        "start": ("agent", moves(wait="start", slow="cornered", fast="won")),
        "cornered": ("opponent", moves(resign="won", run="start")),
        "won": ("agent", {}),
    }
    found = solvers.solve(graph_of(model))
    assert [found.action("start"), found.action("cornered")] == ["fast", "run"]


def test_a_cycle_that_pays_is_refused():
    model = {
        0: ("agent", {"on": [(1, 1, -1)], "off": [(2, 1, 0)]}),
        1: ("opponent", {"back": [(0, 1, 0)], "off": [(2, 1, 5)]}),
        2: ("agent", {}),
    }
    with pytest.raises(solvers.InputError, match="cycle through 0"):
        solvers.solve(graph_of(model))


def test_a_small_chance_of_winning_has_its_digits():
    """A discount of 0.99 prefers the quick way, which wins half as often."""
    rare = Fraction(1, 10**9)

    def toss(chance, share):
        return [("end", share * chance, 1), ("end", share * (1 - chance), 0)]

    slow = [*toss(2 * rare, Fraction(1, 1000)), ("mine", Fraction(999, 1000), 0)]
    model = {
        "mine": ("agent", {"quick": toss(rare, 1), "slow": slow, "wait": [("mine", 1, 0)]}),
        "yours": ("opponent", {"resign": [("end", 1, 1)], "play": [("mine", 1, 0)]}),
        "end": ("agent", {}),
    }
    solution = solvers.solve(graph_of(model))
    assert solution.value("yours") == pytest.approx(2e-9, rel=1e-6, abs=0)
    assert solution.action("mine") == "slow"
