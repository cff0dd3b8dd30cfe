"""The learners on the gallery, against exact answers."""

import math
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction
from multiprocessing import get_context

import gymnasium
import numpy as np
import pytest

import cayley
import solvers
from cayley import gallery
from solvers import LimitError, learn, mc_prediction, q_learning, sarsa, td_prediction
from tests.known import cases, floats

TEXTBOOK = cases("textbook")
slow = pytest.mark.slow


def stick_on_20(hand):
    return "stick" if hand[0] >= 20 else "hit"


def scores(estimate, exact):
    """Return each error, measured in its own standard error."""
    return np.array(
        [(estimate.value(s) - value) / estimate.standard_error(s) for s, value in exact.items()]
    )


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("random_walk", {}),
        ("gridworld", {"n": 60}),
        ("cliff", {}),
        ("cliff", {"slip": 0.1}),
        ("blackjack", {}),
        ("tic_tac_toe", {"opponent": "perfect"}),
        ("pancake", {"n": 7}),
        ("torus", {"n": 12, "slip": 0.2}),
        ("maze", {"slip": 0.2}),
        ("windy_gridworld", {"gusty": True}),
        ("windy_gridworld", {"gusty": True, "kings_moves": True}),
        ("gambler", {"goal": 30, "heads": 0.25}),
        ("nim", {"heaps": (5, 7, 9)}),
        ("nim", {"opponent": "perfect", "misere": True}),
        ("topspin", {"n": 6}),
        ("sliding_puzzle", {"n": 2, "columns": 3}),
        pytest.param("gambler", {}, marks=slow),
        pytest.param("gambler", {"goal": 50, "heads": 0.55}, marks=slow),
        pytest.param("dihedral", {"n": 2_000, "slip": 0.2}, marks=slow),
        pytest.param("tic_tac_toe", {"first": False}, marks=slow),
        pytest.param("dihedral", {"n": 25_000}, marks=slow),
        pytest.param("lrx", {"n": 8}, marks=slow),
        pytest.param("hanoi", {"n": 9}, marks=slow),
        pytest.param("hanoi", {"n": 7, "pegs": 4, "slip": 0.1}, marks=slow),
        pytest.param("burnt_pancake", {"n": 6, "slip": 0.1}, marks=slow),
        pytest.param("hypercube", {"n": 10, "slip": 0.3}, marks=slow),
    ],
)
def test_learn_is_within_2_percent(name, parameters):
    graph = getattr(gallery, name)(**parameters).expand()
    best = solvers.solve(graph).start_value
    allowed = 0.02 * max(abs(best), abs(graph.model.rules.reward).max())
    estimate = learn(graph)
    assert estimate.start_value == pytest.approx(best, abs=allowed)
    assert solvers.regret(graph, estimate) <= allowed


@pytest.mark.parametrize(
    ("scramble", "growth"), [(2, [18, 243]), pytest.param(3, [18, 243, 3240], marks=slow)]
)
def test_learn_solves_short_scrambles_without_the_graph(scramble, growth):
    estimate = learn(gallery.rubiks_cube(scramble=scramble))
    ball = gallery.rubiks_cube().expand(radius=scramble)
    lengths = [len(estimate.path(ball.element(vertex))) for vertex in range(1, len(ball))]
    assert np.bincount(lengths)[1:].tolist() == growth
    assert estimate.start_value == pytest.approx(-np.mean(lengths))
    assert math.isnan(estimate.value("R U F D L B R U F"))


def test_learn_pools_what_slip_shows_of_itself():
    # Alone, each of the 10,000 actions would need hundreds of tries to tell its value to 2%.
    assert learn(gallery.torus(50, slip=0.2).expand()).steps < 40 * 10_000


@slow
@pytest.mark.parametrize("seed", range(2))
def test_learn_is_not_misled_by_odds_that_are_nearly_slip(seed):
    moves = ["x", "y", "x^-1", "y^-1"]
    actions = {
        move: {move: 0.8, moves[place - 1]: 0.05, moves[place - 3]: 0.05, moves[place - 2]: 0.1}
        for place, move in enumerate(moves)
    }
    graph = gallery.torus(20).replace(actions=actions).expand()
    best = solvers.solve(graph).start_value
    assert learn(graph, seed=seed).start_value == pytest.approx(best, rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_learn_is_not_misled_by_rain_on_the_taxi(seed):
    model = solvers.from_gymnasium(gymnasium.make("Taxi-v4", is_rainy=True))
    best = solvers.solve(model).start_value
    assert learn(model, seed=seed).start_value == pytest.approx(best, abs=0.02 * 20)


def test_learn_refuses_at_once_where_it_could_never_meet_every_start():
    with pytest.raises(LimitError, match="any of 479,001,600 states") as caught:
        learn(gallery.pancake(12))
    assert caught.value.estimate.steps < 1000
    assert learn(gallery.pancake(12), episodes=5).episodes == 5


@slow
def test_learn_in_infinite_groups():
    plane = cayley.Task(cayley.abelian({"x": 0, "y": 0}), terminal=(30, -20), step_reward=-1)
    assert sorted(learn(plane).path("e")) == ["x"] * 30 + ["y^-1"] * 20
    tree = cayley.Task("<a, b | >", terminal="a b^-1 a^3 b", step_reward=-1)
    assert learn(tree).path("e") == ["a", "b^-1", "a", "a", "a", "b"]


@pytest.mark.parametrize("learner", [q_learning, sarsa, solvers.mc_control, learn])
def test_one_seed_gives_one_run_in_every_form_of_a_world(learner):
    task = gallery.cliff()
    graph = task.expand()
    forms = graph, task, task.env(max_steps=None)
    runs = [learner(form, episodes=30) for form in forms]
    assert runs[0].lengths.tolist() == runs[1].lengths.tolist() == runs[2].lengths.tolist()
    assert runs[0].start_value == pytest.approx(runs[1].start_value)
    assert runs[0].start_value == pytest.approx(runs[2].start_value)


@pytest.mark.parametrize("task", [gallery.cliff(slip=0.2), gallery.pancake(4, slip=0.2)])
def test_and_with_luck_on_a_graph_and_its_task(task):
    runs = [q_learning(form, episodes=50) for form in (task.expand(), task)]
    assert runs[0].returns.tolist() == runs[1].returns.tolist()


def test_on_policy_and_off_policy_part_ways_on_the_cliff():
    graph = gallery.cliff().expand()
    for learner in sarsa, solvers.expected_sarsa:
        estimate = learner(graph)
        assert estimate.start_value == pytest.approx(TEXTBOOK["cliff"]["best_eps_soft_start"], 0.01)
        assert len(estimate.path("start")) > 13
    assert len(q_learning(graph).path("start")) == 13


@pytest.mark.parametrize(
    "name",
    [
        "mc_exploring_starts",
        "mc_control",
        "mc_off_policy_control",
        "sarsa",
        "expected_sarsa",
        "q_learning",
        "double_q_learning",
        "dyna_q",
    ],
)
@pytest.mark.parametrize(
    "make", [gallery.random_walk, gallery.gridworld, pytest.param(gallery.blackjack, marks=slow)]
)
def test_defaults_converge(name, make):
    graph = make().expand()
    estimate = getattr(solvers, name)(graph)
    best = solvers.solve(graph, epsilon=estimate.epsilon).start_value
    assert estimate.start_value == pytest.approx(best, abs=0.02)
    assert solvers.policy_evaluation(graph, estimate).start_value > best - 0.02


@pytest.mark.parametrize("expand", [True, False])
@pytest.mark.parametrize("discount", [1, 0.9])
def test_random_walk_values(expand, discount):
    task = gallery.random_walk()
    estimate = mc_prediction(task.expand() if expand else task, discount=discount, episodes=50_000)
    known = floats(TEXTBOOK["random_walk"]["walk5"][f"uniform_gamma{discount}"])
    exact = dict(zip("ABCDE", known, strict=True))
    assert abs(scores(estimate, exact)).max() < 4
    assert estimate.standard_error("C") < 0.003
    error = estimate.action_errors("C")["right"]
    assert abs(estimate.action_values("C")["right"] - discount * exact["D"]) < 4 * error


@pytest.mark.parametrize(
    ("keywords", "episodes"), [({}, 20_000), ({"behaviour": "uniform"}, 10**6)]
)
def test_blackjack_values(keywords, episodes):
    graph = gallery.blackjack().expand()
    estimate = mc_prediction(graph, stick_on_20, episodes=episodes, **keywords)
    exact = {}
    for key, row in TEXTBOOK["blackjack"]["states"].items():
        total, shown, usable = map(int, key.split(","))
        exact[total, shown, bool(usable)] = float(Fraction(row["v_stick20"]))
    errors = scores(estimate, exact)
    assert np.count_nonzero(errors) >= 100  # Those with too few visits have infinite errors.
    assert 0.9 <= np.mean(abs(errors[errors != 0]) < 1.96) <= 0.995
    deal = TEXTBOOK["blackjack"]["deal"]["sab"]["stick20"]
    assert abs(estimate.value("deal") - deal) < 4 * estimate.standard_error("deal")


def test_a_rare_start_leaves_the_error_of_the_start_finite():
    graph = gallery.blackjack().expand()
    runs = solvers.repeat(solvers.mc_control, graph, runs=20, episodes=20_000)
    spread = np.std([run.start_value for run in runs], ddof=1)
    for run in runs:
        assert spread / 2 < run.standard_error() < 4 * spread


@pytest.mark.parametrize("keywords", [{}, {"lam": 0.8}, {"lam": 1}, {"n_steps": 8}])
def test_temporal_differences(keywords):
    estimate = td_prediction(gallery.gridworld().expand(), **keywords)
    for row, values in enumerate(TEXTBOOK["gridworld_4x4"]["uniform"]):
        learned = [estimate.value((row, column)) for column in range(4)]
        assert learned == pytest.approx(floats(values), rel=0.02)


@pytest.mark.parametrize("expand", [True, False])
@pytest.mark.parametrize("learner", [mc_prediction, td_prediction, q_learning, learn])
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


@pytest.mark.parametrize("expand", [True, False])
def test_random_rewards_are_drawn_afresh(expand):
    bet = cayley.Reward({0: 0.75, 8: 0.25})
    task = cayley.Task(cayley.abelian({"a": 0}), actions=["a"], terminal=(2,), rewards=[bet])
    returns = mc_prediction(task.expand() if expand else task, episodes=16_000).returns
    totals, counts = np.unique(returns, return_counts=True)
    assert totals.tolist() == [0, 8, 16]
    assert counts == pytest.approx([9000, 6000, 1000], abs=250)


def test_limits_without_a_graph():
    line = cayley.Task(cayley.abelian({"a": 0}), step_reward=-1, discount=0.5)
    assert len(q_learning(line, episodes=20_000, max_steps=4).values) == 9
    with pytest.raises(LimitError, match="more than 1,000 states") as caught:
        q_learning(gallery.rubiks_cube(), max_steps=20, max_states=1000)
    assert len(caught.value.estimate.values) == 1000
    with pytest.raises(LimitError, match="no turn for the agent"):
        mc_prediction(cayley.Task("<a | a^3>", turn=lambda _: "chance"), episodes=1)
    with pytest.raises(solvers.InputError, match="without the graph"):
        q_learning(gallery.tic_tac_toe(opponent="perfect"))


def test_a_graph_reduced_by_symmetry():
    estimate = mc_prediction(gallery.tic_tac_toe().expand(symmetry=True), episodes=100_000)
    win, _, loss = floats(TEXTBOOK["tic_tac_toe"]["uniform_vs_uniform_XDO"])
    assert abs(estimate.start_value - (win - loss)) < 4 * estimate.standard_error()
    assert estimate.action("x1 o4 x2 o5") == "3"
    assert estimate.action("x9 o6 x8 o5") == "7"


@pytest.mark.parametrize("expand", [True, False])
def test_estimates_pickle(expand):
    task = gallery.cliff()
    estimate = learn(task.expand() if expand else task)
    assert pickle.loads(pickle.dumps(estimate)).path("start") == ["up", *["right"] * 11, "down"]


def fingerprints(executor=None):
    """Return the numbers of a mixed set of runs."""
    blackjack = gallery.blackjack()
    keywords = {"seed": 7, "executor": executor, "checkpoints": 3}
    runs = [
        mc_prediction(blackjack.expand(), stick_on_20, episodes=400_000, **keywords),
        mc_prediction(blackjack, lambda hand: stick_on_20(hand), episodes=2000, **keywords),
    ]
    for learner, world in [
        (learn, blackjack.expand()),
        (q_learning, blackjack),
        (sarsa, gymnasium.make("FrozenLake-v1")),
    ]:
        runs += solvers.repeat(learner, world, runs=2, episodes=200, **keywords)
    found = [np.concatenate([run.values, run.lengths, run.returns]).tobytes() for run in runs]
    assert len(set(found)) == len(found)
    return found


def test_a_thread_pool_changes_nothing():
    with ThreadPoolExecutor(3) as pool:
        assert fingerprints(pool) == fingerprints()


@slow
def test_a_process_pool_changes_nothing():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert fingerprints(pool) == fingerprints()


@slow
def test_a_dask_cluster_changes_nothing():
    distributed = pytest.importorskip("distributed")
    local = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", **local
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert fingerprints(client.get_executor()) == fingerprints()
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2
    assert min(done.values()) > 0


@pytest.mark.parametrize("seed", range(6))
def test_learn_converges_in_blackjack(seed):
    assert learn(gallery.blackjack().expand(), seed=seed).converged
