"""Counts of classes that are known from elsewhere, declared symmetries, and limits."""

import math
import pickle
from fractions import Fraction

import pytest
from sympy import partition

import cayley
import solvers
from cayley import Reward, Task, gallery
from solvers import InputError, LimitError
from tests.known import cases

TIC_TAC_TOE = cases("textbook")["tic_tac_toe"]


@pytest.fixture(scope="module")
def boards():
    return gallery.tic_tac_toe().expand(symmetry=True)


def test_tic_tac_toe_by_its_declared_symmetries(boards):
    assert len(boards) == TIC_TAC_TOE["reachable_up_to_symmetry"]
    assert boards.model.states.total == TIC_TAC_TOE["reachable"]
    ends = sum(terminal for _, terminal in boards.nodes(data="terminal"))
    assert ends == TIC_TAC_TOE["terminal_up_to_symmetry"]
    solution = solvers.solve(boards, exact=True)
    assert solution.start_value == Fraction(TIC_TAC_TOE["first_vs_random"])
    # Each of these has one cell that wins at once.
    assert [solution.action(s) for s in ("x1 o4 x2 o5", "x9 o6 x8 o5", "x3 o2 x6 o5")] == [*"379"]


def test_symmetries_that_are_not_declared_are_found_in_the_graph():
    graph = gallery.tic_tac_toe().replace(symmetries=None).expand(symmetry=True)
    assert len(graph) == TIC_TAC_TOE["reachable_up_to_symmetry"]


def test_declared_symmetries_may_move_the_start():
    task = gallery.tic_tac_toe().replace(start="x1 o5")
    full, reduced = task.expand(), task.expand(symmetry=True)
    assert len(reduced) < len(full) == reduced.model.states.total
    assert solvers.solve(reduced).start_value == pytest.approx(solvers.solve(full).start_value)


def test_a_large_torus_is_never_built():
    graph = gallery.torus(1000, slip=0.1).expand(symmetry=True, max_states=130_000)
    assert (len(graph), graph.model.states.total) == (math.comb(502, 2), 10**6)
    assert graph.vertex((3, 999)) == graph.vertex((1, 997)) != graph.vertex((2, 2))


@pytest.mark.parametrize("start", [None, "any", "x^5"])
def test_a_goal_other_than_the_identity(start):
    task = gallery.torus(400).replace(terminal="x^7 y^100", start=start)
    graph = task.expand(symmetry=True)
    assert len(graph) == math.comb(202, 2)
    assert graph.model.states.symmetric_start == (start == "any")
    value = {None: -107, "any": -200 * 160_000 / 159_999, "x^5": -102}[start]
    assert solvers.solve(graph).start_value == pytest.approx(value)


def test_the_hypercube_of_dimension_40():
    graph = gallery.hypercube(40).expand(symmetry=True)
    assert [size for _, size in graph.nodes(data="size")] == [math.comb(40, k) for k in range(41)]
    solution = solvers.solve(graph, exact=True)
    assert solution.start_value == Fraction(-20 * 2**40, 2**40 - 1)
    assert sorted(solution.best_actions("b7 b31")) == ["b31", "b7"]


@pytest.mark.parametrize("n", [6, 10, pytest.param(20, marks=pytest.mark.slow)])
def test_all_swaps_leave_one_class_for_each_cycle_type(n):
    graph = gallery.random_swaps(n).replace(terminal="e", step_reward=-1).expand(symmetry=True)
    assert (len(graph), graph.model.states.total) == (partition(n), math.factorial(n))
    # Sorting takes n swaps less one for each cycle, and the mean number of cycles is harmonic.
    mean = n - sum(Fraction(1, k) for k in range(1, n + 1))
    solution = solvers.solve(graph, exact=True)
    assert solution.start_value == -mean * math.factorial(n) / (math.factorial(n) - 1)
    assert sorted(solution.best_actions("S1_5 S2_3")) == ["S1_5", "S2_3"]


@pytest.mark.slow
def test_the_pocket_cube_has_about_a_sixth():
    known = cases("puzzles")[0]
    graph = gallery.pocket_cube(slip=0.1).expand(symmetry=True)
    assert graph.model.states.total == known["states"] < 6.01 * len(graph) < 1.01 * known["states"]
    sizes = iter(graph.model.states.sizes.tolist())
    assert [sum(next(sizes) for _ in range(count)) for count in graph.growth()] == known["growth"]


@pytest.mark.slow
def test_a_scrambled_goal_has_the_symmetries_of_the_solved_cube():
    solved = gallery.pocket_cube().expand(symmetry=True)
    scrambled = gallery.pocket_cube().replace(terminal="R U").expand(symmetry=True)
    assert len(scrambled) == len(solved)
    assert solvers.solve(scrambled).path("R U F R2") == ["R2", "F'"]


def test_a_hypercube_of_swaps_whose_halves_look_alike():
    swaps = cayley.permutations([f"({2 * i} {2 * i + 1})" for i in range(32)])
    assert len(Task(swaps, terminal="e").expand(symmetry=True)) == 33


@pytest.mark.slow
def test_a_matrix_group_over_the_limit():
    shears = cayley.matrices({"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}, modulus=251)
    graph = Task(shears, terminal="ab").expand(symmetry=True)
    assert graph.model.states.total == 251 * (251**2 - 1) < 4 * len(graph) < 1.01 * 251**3


def test_an_automorphism_that_no_renumbering_of_places_gives():
    # One mirror of the hexagon fixes two corners and the other none, but they can be exchanged.
    mirrors = cayley.permutations({"a": "(1 5)(2 4)", "b": "(0 1)(2 5)(3 4)"})
    assert len(Task(mirrors, terminal="e").expand(symmetry=True)) == 7


def test_a_large_presentation_is_reduced_by_its_diagram():
    task = Task("<a, b | a^2, b^2, (ab)^5000>", terminal="e", step_reward=-1)
    assert len(task.expand(symmetry=True, max_states=5001)) == 5001


def test_a_walk_from_the_origin_keeps_its_distribution():
    task = gallery.random_swaps(5, lazy=True)
    full, reduced = task.expand(), task.expand(symmetry=True)
    assert len(reduced) == partition(5)
    curves = (solvers.total_variation(graph, steps=8) for graph in (reduced, full))
    assert next(curves) == pytest.approx(next(curves))


def test_a_walk_through_the_goal_is_reduced_about_its_start():
    task = gallery.torus(5).replace(start="x")
    full = solvers.total_variation(task.expand(), steps=6)
    assert solvers.total_variation(task.expand(symmetry=True), steps=6) == pytest.approx(full)


def test_a_distribution_from_a_start_that_is_not_symmetric_is_refused():
    task = gallery.torus(5).replace(start="x", terminal=None, rewards=[Reward(1, entering="e")])
    graph = task.expand(symmetry=True)
    with pytest.raises(InputError, match="symmetr"):
        solvers.total_variation(graph, steps=3)


def test_a_reduced_graph_survives_pickling():
    graph = pickle.loads(pickle.dumps(gallery.torus(6).expand(symmetry=True)))
    assert len(graph) == 10


def ring(**changes):
    keywords = {"terminal": lambda state: state == (0,), "symmetries": [{"a": "a^-1"}]}
    return Task(cayley.abelian({"a": 7}), **keywords | changes)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (ring(rewards=[Reward(3, move="a", entering="a^2")]), "edge a from a to a.2, .* reward 3"),
        (ring(terminal=["e", "a^2"]), r"edge a from a to a\^2 is the agent's turn|is terminal"),
        (ring(blocked="a^3"), r"edge a"),
        (ring(actions={"on": {"a": 0.5, "e": 0.5}, "back": "a^-1"}), "edge .* no counterpart"),
        (ring(turn=lambda state: "chance" if state == (2,) else "agent"), "chance's turn"),
        (ring(symmetries=[{"a": "a^2"}]), "Symmetry 1 does not keep the task: the edge"),
        (ring(symmetries=[{"a": "a^-1"}, {"z": "a"}]), "z.* symmetry 2"),
        (ring(symmetries=[{"a^2": "a"}]), "not a generator"),
        (ring(symmetries=["a"]), "must map generators to words"),
    ],
)
def test_a_false_symmetry_is_refused(task, message):
    with pytest.raises(InputError, match=message):
        task.expand(symmetry=True)


def test_declared_symmetries_of_python_functions():
    steps = {"up": lambda n: min(n + 1, 3), "down": lambda n: max(n - 1, -3)}
    task = Task(cayley.functions(steps, 0), symmetries=[{"up": "down", "down": "up"}])
    assert [size for _, size in task.expand(symmetry=True).nodes(data="size")] == [1, 2, 2, 2]


@pytest.mark.parametrize(
    ("task", "limit", "message"),
    [
        (gallery.rubiks_cube(), None, "even with the symmetries"),
        (gallery.pancake(14), None, "87,178,291,200 states"),
        (gallery.torus(6), 9, "limit of 9"),
        (gallery.hypercube(40), 30, "limit of 30"),
        (Task(cayley.abelian({"a": 0})), None, "infinitely many"),
    ],
)
def test_too_many_classes_are_refused(task, limit, message):
    with pytest.raises(LimitError, match=message):
        task.expand(symmetry=True, max_states=limit)


def test_a_ball_lends_its_own_symmetries_to_no_task():
    assert gallery.pancake(6).expand(radius=2, symmetry=True).growth() == [1, 5, 20]
    assert gallery.hypercube(6).expand(radius=2, symmetry=True).growth() == [1, 1, 1]


def test_max_states_holds_for_a_ball_that_is_not_reduced():
    free, ball = Task("<a, b | >"), 1 + 4 + 4 * 3 + 4 * 3**2
    assert len(free.expand(radius=3, max_states=ball, symmetry=True)) == ball
    with pytest.raises(LimitError, match=f"{ball - 1} states"):
        free.expand(radius=3, max_states=ball - 1, symmetry=True)
