import matplotlib as mpl
import numpy as np
import pytest

import cayley
import solvers
from cayley import Task, gallery
from tests.drawn import captions, inside, shapes, texts

MAZE = """
S..#.
.#.#.
.#..G
"""
KING = {
    f"{upward}{across}": f"r^{row} c^{column}"
    for upward, row in {"N": -1, "": 0, "S": 1}.items()
    for across, column in {"W": -1, "": 0, "E": 1}.items()
    if row or column
}


def arrows(ax):
    """Return the step, as (down, right), of the bold arrow in each (row, column)."""
    found = {}
    for line, _ in shapes(ax, "lines-3"):
        middle, step = line.mean(), np.round((line[-1] - line[0]) / abs(line[-1] - line[0]))
        found[round(-middle.imag), round(middle.real)] = (-step.imag, step.real)
    return found


def test_a_maze_has_walls_a_start_and_a_goal():
    ax = cayley.draw(gallery.maze(MAZE).expand()).axes[0]
    for row, line in enumerate(MAZE.split()):
        for column, sign in enumerate(line):
            centre = [complex(column, -row)]
            assert any(inside(wall, centre) for wall, _ in shapes(ax, "walls")) == (sign == "#")
    letters = {text.get_text(): text.get_position() for text in ax.texts}
    assert (letters["S"], letters["G"]) == ((0, 0), (4, -2))
    assert set(texts(ax)) == {*"SG01234"}
    assert {"start", "terminal", "wall"} <= set(captions(ax))


def test_the_arrows_lead_to_the_goal_and_nearer_is_brighter():
    graph = gallery.maze(MAZE).expand()
    ax = cayley.draw(graph, solvers.solve(graph)).axes[0]
    steps, here, way = arrows(ax), (0, 0), []
    while here in steps and len(way) < 20:
        way.append(here)
        here = tuple(np.add(here, steps[here]))
    assert (here, len(way)) == ((2, 4), 6)
    greens = [mpl.colors.to_rgb(color)[1] for _, color in shapes(ax, "vertices")]
    along = [greens[graph.vertex(cell)] for cell in way]
    assert along == sorted(set(along))
    assert "−6" in texts(ax)


def test_in_the_wind_an_arrow_points_as_its_action_does():
    graph = gallery.windy_gridworld().expand()
    solution = solvers.solve(graph)
    ax = cayley.draw(graph, solution).axes[0]
    ways = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
    assert len(arrows(ax)) == len(graph) - 1
    assert all(step == ways[solution.action(cell)] for cell, step in arrows(ax).items())
    # Sutton and Barto, example 6.5.
    winds = {round(t.get_position()[0]): t.get_text() for t in ax.texts if t.get_text() == "↑2"}
    assert set(winds) == {6, 7}


def test_diagonal_moves_get_diagonal_arrows():
    room = gallery.maze("S..\n...\n..G")
    graph = room.replace(actions=KING, blocked=lambda cell: not {*cell} <= {0, 1, 2}).expand()
    assert arrows(cayley.draw(graph, solvers.solve(graph)).axes[0])[0, 0] == (1, 1)


def test_pairs_are_x_and_y_if_the_actions_say_so():
    actions = {"east": "x", "west": "x^-1", "north": "y", "south": "y^-1"}
    task = Task(
        cayley.abelian({"x": 0, "y": 0}),
        actions=actions,
        blocked=lambda cell: not (0 <= cell[0] < 4 and 0 <= cell[1] < 2),
    )
    graph = task.expand()
    assert cayley.layout(graph) == {vertex: graph.element(vertex) for vertex in graph}


def test_a_cliff_says_what_it_costs():
    assert texts(cayley.draw(gallery.cliff().expand()).axes[0]).count("−100") == 10


def test_a_large_maze_is_still_cells():
    graph = gallery.gridworld(80).expand()
    assert len(shapes(cayley.draw(graph).axes[0], "vertices")) == 6400


def test_cells_need_a_grid():
    with pytest.raises(ValueError, match="pairs of whole numbers"):
        cayley.draw(Task("A4").expand(), layout="cells")
