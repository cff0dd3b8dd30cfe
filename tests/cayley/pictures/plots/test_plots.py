import math
from fractions import Fraction

import numpy as np
import pytest

import cayley
import solvers
from cayley import gallery
from tests.drawn import captions, texts


@pytest.fixture(scope="module")
def walk():
    return gallery.random_walk().expand()


def table(figure):
    return {text.get_position(): text.get_text() for text in figure.axes[0].texts}


def test_rounds_show_the_blogs_steps(walk):
    solution = solvers.policy_iteration(walk, "uniform", trace=True, exact=True)
    cells = table(cayley.plot_rounds(solution))
    assert [cells[k, 0] for k in range(5)] == [f"{Fraction(k, 6)}\nuniform" for k in range(1, 6)]
    assert [cells[k, 1] for k in range(5)] == ["1\nright"] * 5


def test_the_gridworlds_tables_are_the_textbooks():
    graph = gallery.gridworld().expand()
    options = {"place": lambda cell: (cell[1], -cell[0])}
    # Sutton and Barto, figure 4.1.
    values = table(cayley.plot_values(solvers.policy_evaluation(graph), **options))
    assert [values[x, 0] for x in range(4)] == ["0", "−14", "−20", "−22"]
    policy = table(cayley.plot_policy(solvers.solve(graph), **options))
    assert [policy[x, 0] for x in range(1, 4)] == ["←", "←", "←↓"]


def test_values_as_bars_a_curve_and_a_surface(walk):
    bars = cayley.plot_values(solvers.policy_evaluation(walk)).axes[0].patches
    assert np.allclose([bar.get_height() for bar in bars], np.array([1, 2, 3, 4, 5, 0]) / 6)
    fair = solvers.solve(gallery.gambler(10, heads=0.5).expand())
    capital, chance = cayley.plot_values(fair).axes[0].lines[0].get_data()
    assert np.allclose(chance[:-1], capital[:-1] / 10, atol=1e-5)
    grid = solvers.solve(gallery.gridworld().expand())
    assert cayley.plot_values(grid, surface=True, limits=(-5, 0)).axes[0].get_zlim() == (-5, 0)


def test_learning_curves_are_medians_of_errors_in_bands(walk):
    runs = solvers.repeat(solvers.mc_prediction, walk, runs=5, episodes=200, checkpoints=4)
    ax = cayley.plot_learning({"_MC": runs}, solvers.policy_evaluation(walk)).axes[0]
    errors = [
        math.dist([run.value(state) for state in "ABCDE"], np.arange(1, 6) / 6) / math.sqrt(5)
        for run in runs
    ]
    assert ax.lines[0].get_xydata()[-1] == pytest.approx([200, np.median(errors)], abs=1e-5)
    assert captions(ax) == ["_MC", "middle 80% of runs"]


def test_the_mixing_time_is_marked_only_if_it_is_reached():
    curves = {"quick": [1, 0.5, 0.25, 0.1], "periodic": [1, 0.5, 0.5, 0.5]}
    assert captions(cayley.plot_mixing(curves).axes[0]) == ["quick, mixed at step 2", "periodic"]
    assert texts(cayley.plot_mixing(curves["quick"]).axes[0]) == ["step 2"]


def test_bad_arguments_are_named(walk):
    solution = solvers.solve(walk)
    for message, call in {
        "trace=True": lambda: cayley.plot_rounds(solution),
        "learners' results": lambda: cayley.plot_learning(solution),
        "are both at": lambda: cayley.plot_values(solution, place=lambda _: 0),
        "A surface needs": lambda: cayley.plot_values(solution, surface=True),
        "one number for each step": lambda: cayley.plot_mixing([]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_unvisited_states_count_in_the_error():
    graph = gallery.maze("S" + "." * 30 + "G").expand()
    run = solvers.q_learning(graph, episodes=1, max_steps=2, checkpoints=1, initial_value=0)
    errors = np.nan_to_num(run.values)[:-1] + np.arange(31, 0, -1)
    [(_, error)] = cayley.plot_learning(run, solvers.solve(graph)).axes[0].lines[0].get_xydata()
    assert np.isnan(run.values).sum() > 25
    assert error == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_returns_need_no_checkpoints():
    graph = gallery.maze("S..G").replace(actions={"right": "c"}).expand()
    run = solvers.q_learning(graph, episodes=1000)
    episodes, returns = cayley.plot_learning(run, show="returns").axes[0].lines[0].get_data()
    assert (episodes[-1], set(returns)) == (1000, {-3})


def test_a_route_is_a_strip_of_its_states():
    painted = []
    task = gallery.pancake(4).replace(picture=lambda stack, ax: painted.append(stack))
    route = task.search((2, 1, 0, 3))
    ax = cayley.draw(route).axes[0]
    assert painted == [(2, 1, 0, 3), (0, 1, 2, 3)]
    assert [text for text in texts(ax) if text] == ["F₃"]
    with pytest.raises(ValueError, match="cannot show layout"):
        cayley.draw(route, layout="solid")


def test_what_is_no_curve_of_distances_is_refused(walk):
    for wrong in walk, solvers.solve(walk), "abc", [], [[0.5]], np.array(0.5), {"walk": walk}:
        with pytest.raises(solvers.InputError, match="one number for each step"):
            cayley.plot_mixing(wrong)
    assert list(table(cayley.plot_mixing([0.9, 0.5, 0.1], distance="1/2")).values()) == ["step 1"]


def test_a_place_may_be_an_array_and_must_be_finite():
    solution = solvers.solve(gallery.gridworld().expand())
    assert table(cayley.plot_values(solution, place=np.array))[1, 2] == "−3"
    with pytest.raises(solvers.InputError, match="no place"):
        cayley.plot_values(solution, place=lambda cell: (math.nan, 4 * cell[0] + cell[1]))
    with pytest.raises(solvers.InputError, match="function of the element"):
        cayley.plot_values(solution, place={(0, 0): (0, 0)})


def test_a_learning_curve_refuses_the_solution_of_another_task(walk):
    run = solvers.q_learning(gallery.gridworld().expand(), episodes=4, checkpoints=2)
    with pytest.raises(solvers.InputError, match="another task"):
        cayley.plot_learning(run, solvers.solve(walk))
