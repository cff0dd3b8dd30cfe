"""Prediction against exact answers, within bounds that follow from the standard errors."""

import math
from fractions import Fraction

import gymnasium
import networkx as nx
import numpy as np
import pytest

import cayley
import solvers
from cayley import gallery
from solvers import LimitError, mc_prediction, td_prediction
from tests.known import cases, floats

TEXTBOOK = cases("textbook")
WALK = TEXTBOOK["random_walk"]["walk5"]


def stick_on_20(hand):
    return "stick" if hand[0] >= 20 else "hit"


def chain(*edges, terminal="end", discount=1):
    """Return a graph that starts at its first edge: source, action, target, probability, reward."""
    graph = nx.MultiDiGraph(discount=discount)
    for source, action, target, probability, reward in edges:
        graph.add_edge(source, target, action=action, probability=probability, reward=reward)
    graph.nodes[edges[0][0]]["start"] = 1
    if terminal in graph:
        graph.nodes[terminal]["terminal"] = True
    return graph


def geometric():
    """Return a state that pays 1 for each visit, and is left with probability 1/4."""
    return chain(("s", "go", "s", 0.75, 1), ("s", "go", "end", 0.25, 1))


def scores(estimate, exact):
    """Return each error, measured in its own standard error."""
    return np.array(
        [(estimate.value(s) - value) / estimate.standard_error(s) for s, value in exact.items()]
    )


@pytest.mark.parametrize("expand", [True, False])
@pytest.mark.parametrize("every_visit", [False, True])
@pytest.mark.parametrize("discount", [1, 0.9])
def test_random_walk(expand, every_visit, discount):
    task = gallery.random_walk()
    model = task.expand() if expand else task
    estimate = mc_prediction(model, every_visit=every_visit, discount=discount, episodes=50_000)
    exact = dict(zip("ABCDE", floats(WALK[f"uniform_gamma{discount}"]), strict=True))
    assert abs(scores(estimate, exact)).max() < 4
    assert estimate.standard_error("C") < 0.003
    assert abs(estimate.start_value - exact["C"]) < 4 * estimate.standard_error()
    error = estimate.action_errors("C")["right"]
    assert abs(estimate.action_values("C")["right"] - discount * exact["D"]) < 4 * error
    assert estimate.value("F") == 0


@pytest.mark.parametrize("keywords", [{}, {"behaviour": "uniform"}])
def test_blackjack_values(keywords):
    graph = gallery.blackjack().expand()
    estimate = mc_prediction(graph, stick_on_20, episodes=2_000_000, **keywords)
    exact = {}
    for key, row in TEXTBOOK["blackjack"]["states"].items():
        total, shown, usable = map(int, key.split(","))
        exact[total, shown, bool(usable)] = float(Fraction(row["v_stick20"]))
    errors = scores(estimate, exact)
    assert len(errors) == 200 and abs(errors).max() < 5 and 0.8 < errors.std() < 1.25
    deal = TEXTBOOK["blackjack"]["deal"]["sab"]["stick20"]
    assert abs(estimate.start_value - deal) < 4 * estimate.standard_error() < 0.01


def test_blackjack_agrees_with_gymnasium():
    env = gymnasium.make("Blackjack-v1", sab=True)
    theirs = mc_prediction(env, lambda hand: int(hand[0] < 20), episodes=20_000)
    ours = mc_prediction(gallery.blackjack().expand(), stick_on_20, episodes=2_000_000)
    assert abs(theirs.start_value - ours.start_value) < 4 * theirs.standard_error() < 0.03
    # Gymnasium asks the player what to do with a natural, so its soft 21 is another state.
    hands = [(total, shown, False) for total in range(12, 22) for shown in range(1, 11)]
    errors = scores(theirs, {hand: ours.value(hand) for hand in hands if hand[0] < 21})
    assert abs(errors.mean()) < 0.4 and 0.7 < errors.std() < 1.4


def test_first_and_every_visit_differ_on_one_episode():
    for seed in range(5):
        first = mc_prediction(geometric(), episodes=1, seed=seed)
        every = mc_prediction(geometric(), every_visit=True, episodes=1, seed=seed)
        length = first.steps
        assert (first.value("s"), first.visits("s")) == (length, 1)
        assert (every.value("s"), every.visits("s")) == ((length + 1) / 2, length)
        assert first.standard_error("s") == math.inf
    assert mc_prediction(geometric(), every_visit=True, episodes=100).visits("s") > 200


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"every_visit": True},
        {"behaviour": "uniform"},
        {"behaviour": "uniform", "weighted": False},
    ],
)
def test_standard_errors_match_the_spread_between_runs(keywords):
    graph = chain(
        ("s", "go", "s", 0.6, 1), ("s", "go", "end", 0.4, 0), ("s", "stop", "end", 1, 0.5)
    )
    policy = {"s": {"go": 0.6, "stop": 0.4}}
    exact = (0.6 * 0.6 + 0.4 * 0.5) / (1 - 0.6 * 0.6)
    runs = solvers.repeat(mc_prediction, graph, runs=150, policy=policy, episodes=2000, **keywords)
    errors = np.concatenate([scores(run, {"s": exact}) for run in runs])
    assert abs(errors.mean()) < 0.35 and 0.8 < errors.std() < 1.2


def test_ordinary_and_weighted_sampling_on_a_bandit():
    graph = chain(("s", "good", "end", 1, 3), ("s", "bad", "end", 1, -7))
    keywords = {"behaviour": {"s": {"good": 0.25, "bad": 0.75}}, "episodes": 1000}
    assert mc_prediction(graph, "good", **keywords).value("s") == 3
    ordinary = mc_prediction(graph, "good", weighted=False, **keywords)
    taken = ordinary.value("s") * 1000 / (3 * 4)
    assert taken == pytest.approx(round(taken)) and 200 < taken < 300
    assert ordinary.standard_error("s") == pytest.approx(12 * math.sqrt(3 / 16 / 1000), rel=0.1)


@pytest.mark.parametrize("expand", [True, False])
def test_behaviour_must_cover_the_policy(expand):
    task = gallery.random_walk()
    with pytest.raises(ValueError, match="never takes 'right'"):
        mc_prediction(task.expand() if expand else task, "right", behaviour="left")


def test_large_rewards_keep_their_standard_error():
    graph = chain(("s", "go", "end", 0.5, 1e12), ("s", "go", "end", 0.5, 1e12 + 2))
    assert mc_prediction(graph, episodes=10**6).standard_error("s") == pytest.approx(1e-3, rel=0.01)


def test_outcomes_are_drawn_with_their_probabilities():
    chances = [Fraction(weight, 1000) for weight in (1, 400, 9, 90, 250, 250)]
    edges = [("s", "go", place, chance, 0) for place, chance in enumerate(chances)]
    graph = chain(*edges, *((place, "go", "end", 1, 0) for place in range(len(chances))))
    estimate = mc_prediction(graph, episodes=10**6)
    for place, chance in enumerate(chances):
        assert abs(estimate.visits(place) - 1e6 * chance) < 4 * math.sqrt(1e6 * chance)


@pytest.mark.parametrize("learner", [mc_prediction, td_prediction])
@pytest.mark.parametrize("expand", [True, False])
def test_unvisited_is_unknown(learner, expand):
    task = gallery.random_walk()
    estimate = learner(task.expand() if expand else task, "right", episodes=100)
    assert math.isnan(estimate.value("A")) and estimate.visits("A") == 0
    assert math.isnan(estimate.standard_error("A"))
    assert math.isnan(estimate.action_values("C")["left"])
    assert estimate.value("E") == 1 and estimate.visits("C") == 100


@pytest.mark.parametrize("lam", [0, 0.8, 1])
@pytest.mark.parametrize("expand", [True, False])
def test_temporal_differences(lam, expand):
    task, keywords = gallery.gridworld(), {"episodes": 50_000}
    estimate = td_prediction(task.expand() if expand else task, lam=lam, **keywords)
    noise = mc_prediction(task.expand(), **keywords)
    for row, values in enumerate(TEXTBOOK["gridworld_4x4"]["uniform"]):
        for column, value in enumerate(floats(values)):
            cell = row, column
            assert abs(estimate.value(cell) - value) <= 8 * noise.standard_error(cell)


@pytest.mark.parametrize(("lam", "first"), [(0, 0.5), (0.5, 1), (1, 2)])
def test_one_episode_of_td_lambda_by_hand(lam, first):
    graph = chain(("a", "go", "b", 1, 1), ("b", "go", "c", 1, 2), ("c", "go", "end", 1, 8))
    estimate = td_prediction(graph, lam=lam, step_size=0.5, discount=0.5, episodes=1)
    # The λ-return from a is 1 + ½λ(2 + ½λ × 8), since all values start at 0.
    assert estimate.value("a") == first and estimate.value("c") == 4


def test_cuts_that_bias_are_an_error_with_the_count():
    with pytest.raises(LimitError, match=r"of 10,000 episodes were cut at 2 steps") as caught:
        mc_prediction(geometric(), episodes=10_000, max_steps=2)
    cut = int(str(caught.value).split()[0].replace(",", ""))
    assert abs(cut - 10_000 * 0.75**2) < 200


def test_an_episode_that_ends_on_its_last_step_is_not_cut():
    estimate = mc_prediction(gallery.random_walk().expand(), "right", max_steps=3, episodes=10)
    assert (estimate.start_value, estimate.cuts) == (1, 0)


@pytest.mark.parametrize("learner", [mc_prediction, td_prediction, solvers.mc_control])
def test_endless_episodes_at_discount_1_are_refused(learner):
    with pytest.raises(LimitError, match="episodes"):
        learner(chain(("s", "go", "s", 1, 1)), episodes=20)


def test_a_cut_is_not_a_finish():
    loop = chain(("s", "go", "s", 1, 1), discount=0.9)
    for learner in td_prediction, solvers.sarsa, solvers.expected_sarsa, solvers.q_learning:
        estimate = learner(loop, episodes=20_000, max_steps=3)
        assert estimate.value("s") == pytest.approx(10, rel=0.05) and estimate.cuts == 20_000
    assert td_prediction(loop, lam=0.9, max_steps=3).value("s") == pytest.approx(10, rel=0.01)
    for every_visit in False, True:
        estimate = mc_prediction(loop, every_visit=every_visit, episodes=10)
        assert estimate.value("s") == pytest.approx(10, rel=1e-6)
    with pytest.raises(LimitError, match="10 of 10"):
        mc_prediction(loop, episodes=10, max_steps=20)


def test_chance_that_never_hands_over_is_refused():
    task = cayley.Task("<a | a^3>", turn=lambda _: "chance")
    with pytest.raises(LimitError, match="no turn for the agent"):
        mc_prediction(task, episodes=1)


@pytest.mark.parametrize("expand", [True, False])
@pytest.mark.parametrize("learner", [mc_prediction, td_prediction, solvers.q_learning])
def test_discount_applies_once_a_step_and_not_before_the_second(learner, expand):
    task = cayley.Task(
        cayley.abelian({"a": 0}),
        actions=["a"],
        turn=lambda element: "agent" if element[0] in (1, 4) else "chance",
        rewards=[cayley.Reward(1)],
        terminal=(6,),
        discount=0.5,
    )
    estimate = learner(task.expand() if expand else task, episodes=2000)
    assert estimate.start_value == pytest.approx(1 + 3 + 0.5 * 2, rel=1e-4)
    assert math.isnan(estimate.value((2,)))


def test_checkpoints_are_the_results_of_shorter_runs():
    graph = gallery.random_walk().expand()
    for learner in mc_prediction, td_prediction:
        run = learner(graph, episodes=1000, checkpoints=[10, 300, 1000])
        assert [each.episodes for each in run.checkpoints] == [10, 300, 1000]
        shorter = learner(graph, episodes=300)
        assert run.checkpoints[1].values == pytest.approx(shorter.values)
        assert run.checkpoints[1].start_value == pytest.approx(shorter.start_value)
    for count in 4, "4":
        marks = mc_prediction(graph, episodes=1000, checkpoints=count).checkpoints
        assert [each.episodes for each in marks] == [250, 500, 750, 1000]


def test_weights_that_miss_the_important_episodes_give_no_standard_error():
    steps = [(n, a, n + 1, 1, int(a == "pay")) for n in range(60) for a in ("pay", "skip")]
    policy = {n: {"pay": 0.95, "skip": 0.05} for n in range(60)}
    estimate = mc_prediction(chain(*steps, terminal=60), policy, behaviour="uniform", episodes=1000)
    assert estimate.value(0) < 50 and estimate.standard_error(0) == math.inf  # It is worth 57.
    assert abs(estimate.value(57) - 2.85) < 4 * estimate.standard_error(57) < 0.2


def test_a_graph_reduced_by_symmetry():
    graph = gallery.tic_tac_toe().expand(symmetry=True)
    estimate = mc_prediction(graph, episodes=100_000)
    win, _, loss = floats(TEXTBOOK["tic_tac_toe"]["uniform_vs_uniform_XDO"])
    assert abs(estimate.start_value - (win - loss)) < 4 * estimate.standard_error()
    assert estimate.action("x1 o4 x2 o5") == "3" and estimate.action("x9 o6 x8 o5") == "7"


def test_a_policy_may_give_sympy_words():
    task = cayley.Task("<a | a^4>", start="a", terminal="e", step_reward=-1)
    a = task.expand().element(0)
    assert mc_prediction(task, lambda _: a**-1, episodes=5).start_value == -1


@pytest.mark.parametrize("ending", [[("t", "quit", "end", 1, 0)], [("t", "quit", "s", 1, 0)]])
def test_off_policy_under_a_discount_when_the_policy_never_finishes(ending):
    edges = [("s", "go", "t", 0.5, 0), ("s", "go", "end", 0.5, 0), ("t", "stay", "t", 1, 1)]
    graph, exact = chain(*edges, *ending, discount=0.5), {"s": 0.5, "t": 2}
    for weighted in True, False:
        policy = {"s": "go", "t": "stay"}
        estimate = mc_prediction(graph, policy, behaviour="uniform", weighted=weighted)
        assert abs(scores(estimate, exact)).max() < 4 and estimate.standard_error("t") < 0.02
    assert solvers.mc_off_policy_control(graph, episodes=50_000).value("s") == pytest.approx(
        0.5, 0.05
    )


def test_off_policy_with_no_finish_at_all():
    task = cayley.Task("<a | a^5>", rewards=[cayley.Reward(1, action="a")], discount=0.5)
    estimate = mc_prediction(task, "a", behaviour="uniform", episodes=5000)
    assert abs(estimate.start_value - 2) < 4 * estimate.standard_error() < 0.3
    assert solvers.mc_off_policy_control(task, episodes=500).start_value == pytest.approx(2, 0.02)


@pytest.mark.parametrize("expand", [True, False])
def test_a_sole_start_has_a_value_on_chances_turn(expand):
    task = gallery.blackjack()
    estimate = mc_prediction(task.expand() if expand else task, episodes=100)
    assert estimate.value("deal") == estimate.start_value
    assert estimate.standard_error("deal") == estimate.standard_error() > 0
