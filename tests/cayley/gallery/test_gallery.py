from fractions import Fraction

import numpy as np
import pytest

import solvers
from cayley import gallery
from tests.known import cases, floats

BOOK = cases("textbook")
GROWTH = {case["name"]: case["growth"] for case in cases("puzzles")}


def close(expected):
    return pytest.approx(floats(expected), abs=1e-9)


@pytest.mark.parametrize("name", gallery.TASKS)
def test_every_label_names_its_own_vertex(name):
    graph = gallery.TASKS[name]().expand(radius=3)
    assert [graph.vertex(graph.label(vertex)) for vertex in graph] == list(graph)


@pytest.mark.parametrize(("n", "case"), [(5, "walk5"), (19, "walk19_left0")])
def test_random_walk(n, case):
    graph, letters = gallery.random_walk(n).expand(), "ABCDEFGHIJKLMNOPQRS"[:n]
    uniform = solvers.policy_evaluation(graph)
    assert [*map(uniform.value, letters)] == close(BOOK["random_walk"][case]["uniform_gamma1"])
    assert uniform.start_value == pytest.approx(1 / 2)
    assert {*map(solvers.solve(graph).action, letters)} == {"right"}


@pytest.mark.parametrize("n", [1, 2, 4, 30])
def test_a_walk_of_any_length_is_the_gamblers_ruin(n):
    uniform = solvers.policy_evaluation(gallery.random_walk(n).expand(), exact=True)
    assert sorted(uniform.values) == [Fraction(k, n + 1) for k in range(n + 1)]


def test_gridworld():
    graph, known = gallery.gridworld().expand(), BOOK["gridworld_4x4"]
    uniform, best = solvers.policy_evaluation(graph), solvers.solve(graph)
    for row, column in np.ndindex(4, 4):
        cell = row, column
        assert uniform.value(cell) == pytest.approx(int(known["uniform"][row][column]))
        assert best.value(cell) == int(known["optimal"][row][column])
        initials = {action[0].upper() for action in best.best_actions(cell)}
        assert initials == set(known["optimal_actions"][row][column])


def test_gambler():
    best, known = solvers.solve(gallery.gambler().expand()), BOOK["gambler"]
    assert [*map(best.value, known["optimal"])] == close(known["optimal"].values())
    for capital, stakes in known["all_optimal_stakes"].items():
        assert sorted(map(int, best.best_actions(capital))) == stakes


def test_cliff():
    graph, known = gallery.cliff().expand(), BOOK["cliff"]
    assert solvers.solve(graph).start_value == -13
    for result, key in (
        (solvers.solve(graph, discount=0.9), "optimal_start_gamma0.9"),
        (solvers.solve(graph, epsilon=0.1), "best_eps_soft_start"),
        (solvers.policy_evaluation(graph), "uniform_start"),
    ):
        assert result.start_value == pytest.approx(known[key])


def test_blackjack():
    graph, known = gallery.blackjack().expand(), BOOK["blackjack"]
    hands = {tuple(map(int, key.split(","))): facts for key, facts in known["states"].items()}
    deciding = [v for v, turn in graph.nodes(data="turn") if turn == "agent"]
    assert {*map(graph.element, deciding)} == hands.keys()
    best = solvers.solve(graph)
    on_20 = solvers.policy_evaluation(graph, lambda hand: "stick" if hand[0] >= 20 else "hit")
    for hand, facts in hands.items():
        assert best.action(hand) == facts["action"]
        found = [on_20.value(hand), *map(best.action_values(hand).get, ("hit", "stick"))]
        assert found == close([facts["v_stick20"], facts["q_hit"], facts["q_stick"]])
    deal = known["deal"]["sab"]
    assert [best.start_value, on_20.start_value] == close([deal["optimal"], deal["stick20"]])


def test_tic_tac_toe_has_the_known_positions():
    graph, known = gallery.tic_tac_toe().expand(), BOOK["tic_tac_toe"]
    assert (graph.growth(), graph.number_of_edges()) == (known["by_ply"], known["edges"])
    assert sum(ending for _, ending in graph.nodes(data="terminal")) == known["terminal"]


@pytest.mark.parametrize(
    ("first", "opponent", "value"),
    [
        (True, "random", Fraction(191, 192)),
        (False, "random", Fraction(874, 945)),
        ("toss", "random", (Fraction(191, 192) + Fraction(874, 945)) / 2),
        (True, "perfect", 0),
        (False, "perfect", 0),
    ],
)
def test_tic_tac_toe_values(first, opponent, value):
    graph = gallery.tic_tac_toe(first, opponent).expand()
    assert solvers.solve(graph, exact=True).start_value == value


@pytest.mark.parametrize("n", [4, 5, 6, 8])
def test_slippery_pancakes(n):
    values = -solvers.solve(gallery.pancake(n, slip=0.2).expand()).values
    known = BOOK["slippery_pancakes"][str(n)]
    expected = known["slippery_mean"], known["slippery_max"]
    assert (values.mean(), values.max()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("pancake 6", gallery.pancake(6)),
        ("burnt pancake 4", gallery.burnt_pancake(4)),
        ("LRX 6", gallery.lrx(6)),
    ],
)
def test_growth_of_puzzles(name, task):
    assert task.expand().growth() == GROWTH[name]


@pytest.mark.parametrize(("metric", "short"), [("half", "HTM"), ("quarter", "QTM")])
@pytest.mark.parametrize("radius", [5, pytest.param(None, marks=pytest.mark.slow)])
def test_growth_of_the_pocket_cube(metric, short, radius):
    known = next(growth for name, growth in GROWTH.items() if short in name)
    found = gallery.pocket_cube(metric=metric).expand(radius=radius).growth()
    assert found == known[: radius and radius + 1]


def test_rubiks_cube():
    graph = gallery.rubiks_cube().expand(radius=3)
    assert graph.growth() == [1, 18, 243, 3240]  # OEIS A080601
    assert graph.dynamics.space.size() == 43_252_003_274_489_856_000
    # The order of RU tells a cube from one with a face that turns the wrong way.
    assert graph.vertex("(RU)^105") == graph.vertex("(RU')^63") == graph.vertex("e")
    # Turned clockwise, the top face brings the right face's top row to the front.
    assert graph.element(graph.vertex("U"))[18:22] == ("R", "R", "R", "F")
    assert len(gallery.rubiks_cube(scramble=2).start) == 18 + 243


def test_shuffles():
    known = BOOK["shuffles"]
    assert solvers.mixing_time(gallery.top_to_random(5).expand()) == 6
    times = solvers.hitting_times(gallery.random_swaps(4).replace(terminal="e").expand())
    assert [times.values.mean()] == close([known["transpositions_4_hit_mean"]])


@pytest.mark.parametrize(
    "make",
    [
        lambda: gallery.pancake(1),
        lambda: gallery.pancake(10**9),
        lambda: gallery.torus(2.5),
        lambda: gallery.pocket_cube(metric="slice"),
        lambda: gallery.tic_tac_toe(first="yes"),
        lambda: gallery.tic_tac_toe(opponent="clever"),
    ],
)
def test_bad_parameters(make):
    with pytest.raises(ValueError, match=r"must be|Unknown"):
        make()
