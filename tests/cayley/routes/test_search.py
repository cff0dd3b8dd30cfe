import copy
import math
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import product
from multiprocessing import get_context

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cayley
from cayley import Reward, Task, gallery
from solvers import InputError, LimitError

PLANE = cayley.abelian({"x": 0, "y": 0})
STEPS = {"x": (1, 0), "x^-1": (-1, 0), "y": (0, 1), "y^-1": (0, -1)}
CELLS = st.tuples(st.integers(-4, 4), st.integers(-4, 4))


def plane(**keywords):
    return Task(PLANE, **{"terminal": "e", "step_reward": -1, **keywords})


def manhattan(place):
    return abs(place[0]) + abs(place[1])


def best_total(start, goals, walls, cost_of):
    """Return the optimum by NetworkX, in a box that no best route need leave."""
    graph = nx.DiGraph()
    box = [(x, y) for x in range(-6, 7) for y in range(-6, 7) if (x, y) not in walls]
    for x, y in set(box) - set(goals):
        for action, (right, up) in STEPS.items():
            after = (x + right, y + up)
            if after not in walls:
                graph.add_edge((x, y), after, weight=cost_of(action, after))
    costs = nx.single_source_dijkstra_path_length(graph, start) if start in graph else {}
    return max(
        (prize - costs[goal] for goal, prize in goals.items() if goal in costs), default=None
    )


@settings(max_examples=60)
@given(
    st.lists(CELLS, min_size=3, max_size=14, unique=True),
    st.integers(0, 3),
    st.integers(-3, 5),
    st.booleans(),
    st.sampled_from([None, manhattan, lambda place: 9 * abs(place[0])]),
)
def test_routes_on_the_plane_are_the_best(cells, toll, prize, muddy, heuristic):
    start, goal, other, *walls = cells
    mud = [(0, y) for y in range(-4, 5) if muddy]
    rewards = [Reward(-toll, action="x"), Reward(prize, entering=other)]
    rewards += [Reward(-2, entering=mud)] * muddy
    task = plane(terminal=[goal, other], blocked=walls or None, rewards=rewards, start=start)
    expected = best_total(
        start,
        {goal: 0, other: prize},
        walls,
        lambda action, after: 1 + toll * (action == "x") + 2 * (after in mud),
    )
    if expected is None:
        return
    route = task.search(heuristic=heuristic)
    assert (route.value, route.bound, route.optimal) == (expected, expected, True)
    assert route.states[0] == start
    assert route.states[-1] in (goal, other)
    assert not set(route.states) & set(walls)


def test_a_heuristic_proves_nothing_unless_vouched_for():
    task = plane(terminal=lambda place: place == (0, 0), blocked=[(1, 0)])
    far = (400, 0)
    route = task.search(far, heuristic=manhattan, effort=0.02)
    assert route.value == -402 < route.bound
    assert not route.optimal
    assert task.search(far, heuristic=manhattan, admissible=True).optimal
    with pytest.raises(LimitError, match="admissible=True"):
        task.search(far, heuristic=manhattan, optimal=True, effort=0.02)
    with pytest.raises(LimitError, match="heuristic"):
        task.search(far, effort=0.02)


def test_far_out_in_infinite_groups():
    assert plane().search((3000, -2000)).value == -5000
    free = Task("<a, b | >", terminal="e", step_reward=-1)
    assert free.search("(a b^-1)^20").actions == ["b", "a^-1"] * 20


def test_a_discounted_prize():
    cube = gallery.rubiks_cube()
    task = cube.replace(step_reward=0, rewards=[Reward(1, entering="e")], discount=0.5)
    route = task.search("R U F")
    assert (route.actions, route.value, route.optimal) == (["F'", "U'", "R'"], 0.25, True)


def test_costs_by_move_in_a_puzzle():
    task = gallery.rubiks_cube().replace(rewards=[Reward(-2, action="U2")])
    route = task.search("U2 R")
    assert (len(route.actions), route.value, route.optimal) == (3, -3, True)


def test_walls_in_a_puzzle():
    route = gallery.pancake(12).replace(blocked="F5").search("F5 F9")
    assert route.states[-1] == tuple(range(12))
    assert (4, 3, 2, 1, 0, *range(5, 12)) not in route.states
    assert route.value == -len(route.actions) < -2


def test_a_free_move_is_no_reason_to_stay():
    task = gallery.pancake(12).replace(rewards=[Reward(1, action="F2")])
    route = task.search("F5 F2")
    assert (route.actions, route.value) == (["F2", "F5"], -1)
    assert route.bound == 0  # Flipping two for ever costs nothing.


def test_rewards_that_are_functions_have_no_bound():
    task = plane(step_reward=0, rewards=[Reward(lambda here, action, after: -1 - abs(after[1]))])
    route = task.search((3, 1))
    assert (route.value, route.bound, route.action) == (-4, math.inf, "y^-1")


def test_a_game():
    route = gallery.tic_tac_toe().search()
    assert route.optimal
    assert route.value == pytest.approx(191 / 192)  # Against random play.


def test_no_way_is_proved():
    with pytest.raises(InputError, match="No terminal state can be reached"):
        plane(blocked=list(STEPS.values())).search((5, 5))
    even = cayley.permutations({f"c{n}": f"({n} {n + 1} {n + 2})" for n in range(18)})
    with pytest.raises(InputError, match="No terminal state can be reached"):
        Task(even, terminal="e", step_reward=-1).search((1, 0, *range(2, 20)))


def test_a_terminal_state_has_an_empty_route():
    route = plane().search("e")
    assert (route.actions, route.action, route.value, route.optimal) == ([], None, 0, True)


def test_a_list_is_several_states_unless_it_can_only_be_one():
    task = gallery.pancake(4)
    assert [route.actions for route in task.search(["F2", (2, 1, 0, 3)])] == [["F2"], ["F3"]]
    assert task.search([2, 1, 0, 3]).actions == ["F3"]
    assert task.search([]) == []


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"state": None}, "no single start"),
        ({"effort": 0}, "effort"),
        ({"optimal": "yes"}, "True or False"),
        ({"heuristic": 3}, "heuristic"),
        ({"heuristic": lambda place: -1}, "0 or more"),
        ({"heuristic": lambda place: None}, "heuristic at"),
        ({"executor": 4}, "executor must"),
        ({"admissible": True}, "none was given"),
        ({"state": "y"}, "blocked"),
    ],
)
def test_bad_input(keywords, cause):
    with pytest.raises(InputError, match=cause):
        plane(blocked="y").search(**{"state": "x^3", **keywords})


@pytest.mark.parametrize("task", [plane(), Task("<x, y | >", terminal="e", step_reward=-1)])
def test_routes_can_be_copied(task):
    route = task.search("x y^2")
    for twin in pickle.loads(pickle.dumps(route)), copy.deepcopy(route):
        assert (twin.actions, twin.states, twin.value) == (route.actions, route.states, -3)


def spread_over(executor):
    places = [(3, 4), (-2, 0), (0, 0)]
    routes = plane().search(places, heuristic=lambda place: abs(place[0]), executor=executor)
    assert [route.value for route in routes] == [-7, -2, 0]
    assert [route.states[0] for route in routes] == places


def test_threads_and_processes():
    with ThreadPoolExecutor(2) as threads:
        spread_over(threads)
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        spread_over(processes)


@pytest.mark.slow
def test_dask():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(n_workers=1, dashboard_address=None, host="127.0.0.1") as client:
        spread_over(client)
        routes = gallery.pancake(20).search(["F3 F17", "F9"], executor=client.get_executor())
    assert [route.actions for route in routes] == [["F17", "F3"], ["F9"]]


def test_a_lesser_goal_is_charged_once():
    line = cayley.abelian({"x": 0})
    far = [(place,) for place in range(100, 200)]
    task = Task(line, terminal=["x^2", "x^-4", *far], step_reward=-1)
    route = task.replace(rewards=[Reward(9, entering=far)]).search("e")
    assert (route.value, route.bound, route.optimal) == (-2, -2, True)


def test_a_heuristic_is_in_units_of_cost():
    walls = [(1, y) for y in range(-1, 3)] + [(2, -1), (3, -1), (4, 2), (3, 2), (2, 2)]
    task = plane(step_reward=-10, blocked=walls)
    for start in product(range(5, 7), range(-3, 5)):
        route = task.search(start, heuristic=lambda place: 10 * manhattan(place), admissible=True)
        assert route.value == best_total(start, {(0, 0): 0}, walls, lambda action, after: 10)


def test_luck_that_a_function_offers_off_the_path():
    def actions(place):
        if place == (-1,):
            return {"leap": {"x^10": 0.4, "e": 0.6}}
        return ["x", "x^-1"]

    task = Task(cayley.abelian({"x": 0}), actions=actions, terminal="x^9", step_reward=-1)
    route = task.search("e")
    assert route.action == "x^-1"
    assert route.value == pytest.approx(-1 - 1 / 0.4)


def test_goals_can_keep_a_task_small():
    line = cayley.abelian({"x": 0})
    route = Task(line, terminal=["x^-2", "x^4"], step_reward=-1, slip=1).search("e")
    assert route.value == pytest.approx(-2 * 4)  # The gambler's ruin.


def test_a_task_with_nothing_to_search_for_is_refused():
    with pytest.raises(InputError, match='terminal="e", step_reward=-1'):
        Task("S4").search("ab")
    assert Task("S4", terminal="e", step_reward=-1).search("ab").actions == ["b^-1", "a"]
