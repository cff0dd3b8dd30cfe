"""The planners on the gallery's tasks, against answers that were computed elsewhere."""

from fractions import Fraction
from math import inf

import numpy as np
import pytest

import cayley
import solvers
from cayley import gallery
from solvers.planning.criteria import horizon
from tests.known import cases, floats
from tests.solvers.planning.models import arrays, assert_certified, improved, random_arrays

PLANNERS = [solvers.solve, solvers.policy_iteration, solvers.value_iteration]
every_planner = pytest.mark.parametrize("planner", PLANNERS)


def close(expected):
    return pytest.approx(expected, rel=1e-13, abs=1e-15)


BOOK = cases("textbook")


@every_planner
@pytest.mark.parametrize("discount", ["1", "0.9"])
@pytest.mark.parametrize("name", BOOK["random_walk"])
def test_random_walk(name, discount, planner):
    known = BOOK["random_walk"][name]
    count = len(known["uniform_gamma1"])
    states, task = "ABCDEFGHIJKLMNOPQRS"[:count], gallery.random_walk(count)
    if name.endswith("minus1"):
        task = task.replace(rewards=[*task.rewards, {"value": -1, "move": "a^-1", "leaving": "A"}])
    graph = task.replace(discount=discount).expand()
    best = planner(graph)
    found = {
        "uniform": solvers.policy_evaluation(graph),
        "optimal": best,
        "eps_soft": planner(graph, epsilon=0.1),
    }
    for kind, solution in found.items():
        assert [*map(solution.value, states)] == close(floats(known[f"{kind}_gamma{discount}"]))
    assert {best.action(state) for state in states} == {"right"}
    ties = [{action[0] for action in best.best_actions(state)} for state in states]
    assert ties == [set(each) for each in known[f"greedy_actions_gamma{discount}"]]


def test_exact_soft_walk():
    solution = solvers.solve(gallery.random_walk().expand(), epsilon=0.1, discount=0.9, exact=True)
    known = BOOK["random_walk"]["walk5"]["eps_soft_gamma0.9"]
    assert [str(solution.value(state)) for state in "ABCDE"] == known
    assert solution.error_bound == 0


@every_planner
def test_gridworld(planner):
    known, graph = BOOK["gridworld_4x4"], gallery.gridworld().expand()
    uniform, best = solvers.policy_evaluation(graph, exact=True), planner(graph)
    for row, column in np.ndindex(4, 4):
        assert uniform.value((row, column)) == Fraction(known["uniform"][row][column])
        assert best.value((row, column)) == float(known["optimal"][row][column])
        ties = {action[0].upper() for action in best.best_actions((row, column))}
        assert ties == set(known["optimal_actions"][row][column])


@every_planner
def test_gambler(planner):
    known, solution = BOOK["gambler"], planner(gallery.gambler().expand())
    assert [*map(solution.value, known["optimal"])] == close(floats(known["optimal"].values()))
    for capital, stakes in known["all_optimal_stakes"].items():
        assert [*map(int, solution.best_actions(capital))] == stakes


@every_planner
def test_cliff(planner):
    known, graph = BOOK["cliff"], gallery.cliff().expand()
    best, soft = planner(graph), planner(graph, epsilon=0.1)
    assert best.path("start") == ["up", *["right"] * 11, "down"]
    assert soft.start_value == close(known["best_eps_soft_start"])
    assert planner(graph, discount=0.9).start_value == close(known["optimal_start_gamma0.9"])
    assert solvers.policy_evaluation(graph).start_value == close(known["uniform_start"])
    for row, column in [*np.ndindex(3, 12), (3, 0)]:
        assert best.value((row, column)) == float(known["optimal"][row][column])
        assert soft.action((row, column))[0].upper() == known["best_eps_soft_actions"][row][column]
    split = {
        cell: dict.fromkeys(ties, Fraction(1, len(ties)))
        for cell in map(graph.element, graph)
        if (ties := best.best_actions(cell))
    }
    explored = solvers.policy_evaluation(graph, split, epsilon=0.1).start_value
    assert explored == close(known["eps_greedy_on_Qstar_ties_split_start"])


@pytest.mark.parametrize("exact", [False, True])
def test_blackjack(exact):
    known, graph = BOOK["blackjack"], gallery.blackjack().expand()
    best = solvers.solve(graph, exact=exact)
    timid = solvers.policy_evaluation(
        graph, lambda hand: "stick" if hand[0] >= 20 else "hit", exact=exact
    )
    for key, row in known["states"].items():
        total, shown, usable = map(int, key.split(","))
        hand = total, shown, bool(usable)
        worth = best.action_values(hand)
        found = [timid.value(hand), best.value(hand), worth["hit"], worth["stick"]]
        assert found == close(floats(row[k] for k in ("v_stick20", "v_opt", "q_hit", "q_stick")))
        assert best.best_actions(hand) == [row["action"]]
    soft = solvers.solve(graph, epsilon=0.1, exact=exact)
    found = [timid.start_value, best.start_value, soft.start_value]
    assert found == close(list(known["deal"]["sab"].values()))


@pytest.mark.slow
def test_tic_tac_toe():
    known = BOOK["tic_tac_toe"]
    for first, key in (True, "first_vs_random"), (False, "second_vs_random"):
        graph = gallery.tic_tac_toe(first=first).expand()
        assert solvers.solve(graph, exact=True).start_value == Fraction(known[key])
        assert solvers.value_iteration(graph).start_value == close(float(Fraction(known[key])))
    perfect = gallery.tic_tac_toe(opponent="perfect").expand()
    for discount in 1, 0.9:
        assert solvers.policy_iteration(perfect, discount=discount).start_value == known["minimax"]


@every_planner
@pytest.mark.parametrize("n", ["4", "5", "6", "8"])
def test_slippery_pancakes(n, planner):
    known, graph = BOOK["slippery_pancakes"][n], gallery.pancake(int(n), slip=0.2).expand()
    solution = planner(graph)
    bound = solution.error_bound + 1e-10
    assert -solution.values.mean() == pytest.approx(known["slippery_mean"], abs=bound)
    assert -solution.values.min() == pytest.approx(known["slippery_max"], abs=bound)
    sure = planner(gallery.pancake(int(n)).expand())
    assert -sure.values.mean() == close(known["mean_distance"])
    assert -sure.values.min() == known["diameter"]


def test_steps_that_were_not_kept_are_worked_out_again(monkeypatch):
    graph = gallery.torus(5, slip=0.5).expand()
    kept = solvers.solve(graph, horizon=30)
    monkeypatch.setattr(horizon, "MOST_KEPT", 100)
    again = solvers.solve(graph, horizon=30)
    for left in 29, 3, 17, 0, 25:
        assert (again.at(left).values == kept.at(left).values).all()


def test_traced_sweeps_match_the_books_figure():
    graph = gallery.gridworld().expand()
    rounds = solvers.policy_evaluation(graph, trace=True).trace
    assert [rounds[k].value((0, 1)) for k in (0, 1, 2, 3, 10)] == pytest.approx(
        [0, -1, -1.7, -2.4, -6.1], abs=0.051
    )
    assert rounds[-1].value((0, 1)) == pytest.approx(-14, rel=1e-6)
    swept = solvers.value_iteration(graph, trace=True).trace
    assert [each.value((0, 3)) for each in swept] == [0, -1, -2, -3]
    partly = solvers.policy_iteration(graph, sweeps=3, trace=True).trace
    assert [each.value((0, 1)) for each in partly[:2]] == [0, -2.4375]


@pytest.mark.parametrize(
    "keywords", [{}, {"exact": True}, {"epsilon": 0.2}, {"horizon": 3}, {"trace": True}], ids=str
)
def test_every_planner_on_a_reduced_model(keywords):
    task = gallery.torus(5, slip=0.2)
    full, reduced = task.expand(), task.expand(symmetry=True)
    for planner in solvers.solve, solvers.value_iteration, solvers.policy_evaluation:
        expected, found = planner(full, **keywords), planner(reduced, **keywords)
        assert found.start_value == pytest.approx(expected.start_value)
        for cell in np.ndindex(5, 5):
            assert found.action_values(cell) == pytest.approx(expected.action_values(cell))
            assert found.best_actions(cell) == expected.best_actions(cell)


def test_policies_on_a_reduced_model():
    task = gallery.torus(5, slip=0.2)
    full, reduced = task.expand(), task.expand(symmetry=True)
    assert solvers.regret(full, solvers.solve(reduced)) == pytest.approx(0, abs=1e-12)
    best = solvers.solve(full)

    def split(cell):
        return dict.fromkeys(ties := best.best_actions(cell), Fraction(1, len(ties)))

    assert solvers.regret(reduced, split, exact=True) == 0
    for policy in "x", {(1, 0): "x", (0, 1): "x"}:
        with pytest.raises(ValueError, match="not symmetric"):
            solvers.policy_evaluation(reduced, policy)


@pytest.mark.slow
def test_all_swaps_of_twenty_cards_exactly():
    task = gallery.random_swaps(20).replace(terminal="e", step_reward=-1)
    # Sorting takes 20 swaps less the number of cycles, of which there are H(20) on average.
    mean = 20 - sum(Fraction(1, k) for k in range(1, 21))
    solution = solvers.solve(task.expand(symmetry=True), exact=True)
    assert solution.start_value == -mean / (1 - Fraction(1, solution.states.total))
    slippery = task.replace(slip=0.2).expand(symmetry=True)
    floats, exact = solvers.solve(slippery), solvers.solve(slippery, exact=True)
    assert abs(exact.values - floats.values).max() <= floats.error_bound


PRIZE = {"step_reward": 0, "rewards": [cayley.Reward(1, entering="e")]}


LARGER = {
    "torus": (gallery.torus(50, slip=0.3), 1),
    "torus, discounted": (gallery.torus(50, slip=0.7), 0.9999),
    "one-way torus": (gallery.torus(48, slip=0.3).replace(actions=["x", "y"]), 0.999),
    "prize": (gallery.torus(50, slip=0.2).replace(**PRIZE), 0.99),
    "prize for ever": (gallery.torus(50, slip=0.2).replace(terminal=None, **PRIZE), 0.999),
    "ladder": (gallery.dihedral(1500, slip=0.4), 1),
    "hypercube": (gallery.hypercube(9, slip=0.9), 1),
    "walls": (gallery.gridworld(48, slip=0.1), 1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LARGER)
def test_the_bound_holds_and_the_policy_earns_the_values(name):
    task, discount = LARGER[name]
    graph = task.replace(discount=discount).expand()
    solutions = [planner(graph) for planner in PLANNERS]
    solutions.append(solvers.policy_iteration(graph, "uniform", sweeps=4))
    truth = improved(*arrays(graph), discount, solutions[0].values)
    for solution in solutions:
        assert_certified(solution, truth)
        earned = solvers.policy_evaluation(graph, solution, tolerance=1e-9)
        assert (
            abs(earned.values - solution.values).max() <= solution.error_bound + earned.error_bound
        )


@pytest.mark.parametrize("length", [1000, 200_000])
def test_a_slow_walk_is_solved_not_waited_for(length):
    graph = cayley.Task(cayley.abelian({"a": length}), terminal="e", step_reward=-1).expand()
    solution = solvers.policy_evaluation(graph)
    for place in 1, 7, length // 2:
        assert abs(solution.value((place,)) + place * (length - place)) <= solution.error_bound
    assert solution.error_bound <= 1e-6 * length**2 / 4


@every_planner
@pytest.mark.parametrize("slip", [0, 0.2])
@pytest.mark.parametrize("rewards", [{}, PRIZE])
def test_far_from_a_discounted_goal_the_action_leads_towards_it(planner, slip, rewards):
    task = cayley.Task(cayley.abelian({"a": 3001}), terminal="e", step_reward=-1, slip=slip)
    solution = planner(task.replace(discount=0.5, **rewards).expand())
    assert [solution.action((place,)) for place in (1, 1400, 1600)] == ["a^-1", "a^-1", "a"]
    assert solution.best_actions((1400,)) == ["a", "a^-1"]
    assert solution.path((1501,)) == ["a"] * 1500


def test_a_far_prize_is_preferred_to_a_near_end_with_none():
    solution = solvers.solve(gallery.random_walk(2500).expand(), discount=0.5)
    assert {solution.action_at(index) for index in range(2501)} == {"right", None}


@every_planner
def test_a_long_soft_walk(planner):
    solution = planner(gallery.random_walk(999).expand(), epsilon=0.1)
    assert solution.value("a^-499") == pytest.approx(18 / 19, abs=solution.error_bound + 1e-15)
    assert solution.action("e") == "right"


@every_planner
def test_infinities_and_free_loops_on_a_large_graph(planner):
    task = gallery.torus(60, slip=0.1)
    assert set(planner(task.replace(step_reward=1, slip=0).expand()).values) == {0, inf}
    assert set(planner(task.replace(terminal=None).expand()).values) == {-inf}
    toll = task.replace(step_reward=0, slip=0, rewards=[cayley.Reward(-1, entering="e")])
    assert set(planner(toll.expand()).values) == {0}


@every_planner
def test_where_dawdling_is_nearly_free(planner):
    task = gallery.torus(40, slip=0.2).replace(step_reward=0)
    loss = planner(task.replace(rewards=[cayley.Reward(-1, entering="e")]).expand())
    assert loss.values[1:] == pytest.approx(-1)  # Slips bring every policy home in the end.
    rewards = [cayley.Reward(1, entering="e"), cayley.Reward(-1, entering="x")]
    graph = task.replace(rewards=rewards).expand()
    solution, P, R = planner(graph), *arrays(graph)
    backed = (R.T + [each @ solution.values for each in P]).max(axis=0)
    assert backed == pytest.approx(solution.values, abs=solution.error_bound * 2)
    assert solvers.regret(graph, solution) <= 2e-6


@pytest.mark.slow
def test_a_long_fair_walk_in_which_every_action_ties():
    solution = solvers.solve(gallery.random_walk(40_001).replace(slip=1).expand())
    assert abs(solution.start_value - 1 / 2) <= solution.error_bound <= 1e-6


def test_shaping_by_a_potential_shifts_the_values():
    def height(cell):
        return -(min(cell[0], 30 - cell[0]) + min(cell[1], 30 - cell[1])) / 10

    shaping = cayley.Reward(lambda before, _, after: round(height(after) - height(before), 9))
    task = gallery.torus(30).replace(step_reward=0, rewards=[shaping])
    solution = solvers.solve(task.expand())
    assert solution.value((15, 14)) == pytest.approx(2.9)
    assert len(solution.path((15, 14))) == 29


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_rewards_does_not_matter(scale):
    task = gallery.pancake(7, slip=0.7)
    for planner in solvers.solve, solvers.policy_evaluation:
        scaled = planner(task.replace(step_reward=-scale).expand()).values / scale
        assert scaled == pytest.approx(planner(task.expand()).values, rel=2e-6)


@pytest.mark.slow
def test_threads_do_not_change_the_result(monkeypatch):
    graph = gallery.hypercube(17, slip=0.6).expand()
    irregular = solvers.from_arrays(*random_arrays(80_000), discount=0.9)
    found = []
    for threads in "1", "3":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        results = solvers.solve(graph), solvers.policy_evaluation(graph), solvers.solve(irregular)
        found.append([(each.values.tobytes(), each.local_choices().tobytes()) for each in results])
    assert found[0] == found[1]


@pytest.mark.parametrize("astray", ["sideways", "lopsided"])
def test_a_group_with_the_users_own_probabilities(astray):
    moves = ["x", "y", "x^-1", "y^-1"]
    chances = {"sideways": [0.7, 0.15, 0, 0.15], "lopsided": [0.6, 0.25, 0.1, 0.05]}[astray]
    actions = {
        move: {moves[(place + turn) % 4]: chance for turn, chance in enumerate(chances) if chance}
        for place, move in enumerate(moves)
    }
    graph = gallery.torus(56).replace(actions=actions, discount=0.999).expand()
    solution = solvers.solve(graph)
    assert solution.values == pytest.approx(
        improved(*arrays(graph), 0.999, solution.values), rel=1e-6
    )
    assert solution.method == "wavefront value iteration"
