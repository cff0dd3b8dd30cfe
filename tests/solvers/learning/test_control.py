"""Control against the exact planner, with default settings."""

import math
from functools import cache, partial

import gymnasium
import networkx as nx
import pytest

import cayley
import solvers
from cayley import gallery
from solvers import LimitError, expected_sarsa, mc_control, q_learning, sarsa
from tests.known import cases

TEXTBOOK = cases("textbook")
MONTE_CARLO = [solvers.mc_exploring_starts, mc_control, solvers.mc_off_policy_control]
LEARNERS = [*MONTE_CARLO, sarsa, expected_sarsa, q_learning]

TASKS = {  # With how far the start's value, and that of the learned policy, may be off.
    "random walk": (gallery.random_walk, 0.001),
    "gridworld": (gallery.gridworld, 0.02),
    "blackjack": (gallery.blackjack, 0.005),
    "pancake": (gallery.pancake, 0.02),
    "slippery torus": (partial(gallery.torus, 4, slip=0.2), 0.04),
    "cliff": (gallery.cliff, 0.2),
    "gambler": (gallery.gambler, 0.02),
    "tic-tac-toe": (gallery.tic_tac_toe, 0.005),
    "tic-tac-toe, second": (partial(gallery.tic_tac_toe, first=False), 0.01),
    "five pancakes": (partial(gallery.pancake, 5, slip=0.2), 0.04),
}
NAMES = [*list(TASKS)[:6], *(pytest.param(n, marks=pytest.mark.slow) for n in list(TASKS)[6:])]


@cache
def graph_of(name):
    return TASKS[name][0]().expand()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("learner", LEARNERS)
def test_defaults_converge(learner, name):
    graph, allowed = graph_of(name), TASKS[name][1]
    estimate = learner(graph)
    best = solvers.solve(graph, epsilon=estimate.epsilon).start_value
    assert estimate.start_value == pytest.approx(best, abs=allowed)
    assert solvers.policy_evaluation(graph, estimate).start_value > best - allowed


@pytest.mark.parametrize("learner", MONTE_CARLO)
def test_blackjack_actions_are_right_where_samples_can_tell(learner):
    estimate = learner(graph_of("blackjack"), episodes=3_000_000)
    exact = solvers.solve(graph_of("blackjack"), epsilon=estimate.epsilon)
    decided = 0
    for key in TEXTBOOK["blackjack"]["states"]:
        total, shown, usable = map(int, key.split(","))
        hand = total, shown, bool(usable)
        hit, stick = (exact.action_values(hand)[action] for action in ("hit", "stick"))
        if abs(hit - stick) > 5 * math.hypot(*estimate.action_errors(hand).values()):
            assert estimate.action(hand) == exact.action(hand)
            decided += 1
    assert decided > 80


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("expand", [True, False])
def test_goes_right_although_left_ties(learner, expand):
    task = gallery.random_walk()
    estimate = learner(task.expand() if expand else task, episodes=50_000)
    assert [estimate.action(state) for state in "ABCDE"] == ["right"] * 5
    assert estimate.path("C") == ["right"] * 3 and estimate.action("F") is None


def test_on_policy_and_off_policy_part_ways_on_the_cliff():
    graph, soft = graph_of("cliff"), TEXTBOOK["cliff"]["best_eps_soft_start"]
    for learner in sarsa, expected_sarsa, mc_control:
        estimate = learner(graph, epsilon=0.1, episodes=200_000)
        assert estimate.start_value == pytest.approx(soft, abs=1.2)
        assert len(estimate.path("start")) > 13
    bold = q_learning(graph, epsilon=0.1, episodes=2000)
    assert bold.start_value == -13 and len(bold.path("start")) == 13


def test_q_learning_step_by_hand():
    graph = nx.DiGraph([(0, 1, {"reward": 2}), (1, 2, {"reward": 4})], discount=0.5)
    graph.nodes[0]["start"], graph.nodes[2]["terminal"] = 1, True
    estimate = q_learning(graph, step_size=0.5, episodes=2)
    # The first episode leaves 1 and 2; the second moves them halfway to 2 + ½ × 2 and to 4.
    assert estimate.values.tolist() == [2, 3, 0]


@pytest.mark.parametrize("learner", MONTE_CARLO)
def test_control_with_many_cuts_is_an_error(learner):
    with pytest.raises(LimitError, match=r"of 1,000 episodes were cut at 5 steps"):
        learner(graph_of("cliff"), episodes=1000, max_steps=5)


def game(*edges, discount=1):
    """Return a game whose turns follow from the first letters of its states."""
    graph = nx.DiGraph(discount=discount)
    graph.add_weighted_edges_from(edges, weight="reward")
    for state, data in graph.nodes(data=True):
        data.update(terminal=state == "end", start=float(state == edges[0][0]))
        data["turn"] = "opponent" if state[0] == "o" else "agent"
    return graph


@pytest.mark.parametrize("learner", [*LEARNERS[1:], solvers.mc_prediction, solvers.td_prediction])
def test_the_opponent_makes_every_best_reply_and_no_other(learner):
    replies = [("o", state, 0) for state in ("a1", "a2", "a3")]
    ends = [("a1", "end", 1), ("a2", "end", 1), ("a3", "end", 9)]
    estimate = learner(game(("a0", "o", 0), *replies, *ends), episodes=2000)
    assert estimate.start_value == pytest.approx(1, abs=0.01)
    assert min(estimate.visits("a1"), estimate.visits("a2")) > 800 and estimate.visits("a3") == 0
    assert estimate.action("o") in ("a1", "a2")


def test_replies_take_the_discount_into_account():
    # Paying 3 now beats leaving 4 to the agent, unless that 4 is halved.
    edges = [("o", "end", 3), ("o", "a1", 0), ("a1", "end", 4)]
    assert q_learning(game(*edges, discount=0.5), episodes=100).start_value == 3
    assert q_learning(game(("a0", "o", 0), *edges, discount=0.5), episodes=100).start_value == 2


def test_tic_tac_toe_against_a_perfect_opponent():
    task = gallery.tic_tac_toe(opponent="perfect")
    graph = task.expand()
    assert q_learning(graph, episodes=100_000).start_value == pytest.approx(0, abs=1e-3)
    everywhere = solvers.mc_exploring_starts(graph, episodes=1_000_000)
    assert solvers.policy_evaluation(graph, everywhere).start_value == 0
    with pytest.raises(ValueError, match="without the graph"):
        q_learning(task)


def test_rubiks_cube_without_the_graph():
    task = gallery.rubiks_cube(scramble=3)
    estimate, ball = q_learning(task), gallery.rubiks_cube().expand(radius=3)
    assert ball.growth() == [1, 18, 243, 3240]
    movers = {move.name: move.apply for move in task.dynamics().moves}
    names = dict(zip(task.actions, movers.values(), strict=True))
    for vertex in range(1, len(ball)):
        cube = ball.element(vertex)
        for _ in range(3):
            cube = cube if cube == ball.element(0) else names[estimate.action(cube)](cube)
        assert cube == ball.element(0)
    assert estimate.start_value == pytest.approx(-(18 + 2 * 243 + 3 * 3240) / 3501)
    assert math.isnan(estimate.value("R U F D L B R U F"))


@pytest.mark.parametrize("learner", [sarsa, expected_sarsa, q_learning])
def test_infinite_groups(learner):
    plane = cayley.Task(cayley.abelian({"x": 0, "y": 0}), terminal=(3, -2), step_reward=-1)
    assert sorted(learner(plane, episodes=20_000).path("e")) == ["x"] * 3 + ["y^-1"] * 2
    tree = cayley.Task("<a, b | >", terminal="a b^-1 a", step_reward=-1)
    assert learner(tree, episodes=20_000).path("e") == ["a", "b^-1", "a"]


def test_only_the_states_met_are_stored():
    line = cayley.Task(cayley.abelian({"a": 0}), step_reward=-1, discount=0.5)
    estimate = q_learning(line, episodes=20_000, max_steps=4)
    assert len(estimate.values) == 9 and math.isnan(estimate.value((50,)))
    with pytest.raises(LimitError, match="more than 1,000 states"):
        q_learning(gallery.rubiks_cube(), max_steps=20, max_states=1000)


@pytest.mark.parametrize("name", ["CliffWalking-v1", "Taxi-v4", "FrozenLake-v1"])
def test_gymnasium_environments(name):
    env = gymnasium.make(name)
    [known] = [c for c in cases("gymnasium") if c["id"] == name and not c["kwargs"]]
    estimate = q_learning(env, discount=0.99, episodes={"CliffWalking-v1": 300}.get(name, 3000))
    earned = solvers.policy_evaluation(solvers.from_gymnasium(env), estimate, discount=0.99)
    assert earned.start_value == pytest.approx(known["start_value"]["0.99"], rel=0.05)


class Corridor(gymnasium.Env):
    """Three cells, whose mask forbids stepping off the left end."""

    observation_space = gymnasium.spaces.MultiDiscrete([4])
    action_space = gymnasium.spaces.Discrete(2, start=-1)

    def reset(self, *, seed=None, options=None):
        self.cell = 0
        return [0], {"action_mask": [0, 1]}

    def step(self, action):
        self.cell += action or 1
        assert self.cell >= 0
        return [self.cell], -1, self.cell == 3, False, {"action_mask": [self.cell > 0, 1]}


@pytest.mark.parametrize("learner", LEARNERS)
def test_masks_and_array_observations(learner):
    estimate = learner(Corridor(), episodes=500)
    assert estimate.path([0]) == [0, 0, 0] and list(estimate.action_values([0])) == [0]


def test_a_time_limit_is_a_cut():
    env = gymnasium.wrappers.TimeLimit(Corridor(), 3)
    assert q_learning(env, episodes=2000).value([0]) == pytest.approx(-3, abs=0.01)
    with pytest.raises(LimitError, match="of 100 episodes were cut"):
        solvers.mc_prediction(env, episodes=100)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"episodes": 0}, "episodes must be"),
        ({"max_steps": 1.5}, "max_steps must be"),
        ({"epsilon": 2}, "epsilon must be"),
        ({"step_size": 0}, "step_size must be"),
        ({"seed": -1}, "seed must be"),
        ({"discount": math.nan}, "discount must be"),
        ({"episode": 5}, "Did you mean 'episodes'"),
        ({"episodes": 5, "checkpoints": [6]}, "beyond"),
        ({"executor": 4}, "Executor"),
    ],
)
def test_bad_keywords(keywords, message):
    with pytest.raises(solvers.InputError, match=message):
        q_learning(graph_of("random walk"), **keywords)


def test_continuous_observations_are_refused():
    with pytest.raises(solvers.InputError, match="discrete observations"):
        q_learning(gymnasium.make("CartPole-v1"))
