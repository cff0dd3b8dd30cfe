import networkx as nx
import pytest

import solvers
from cayley import gallery

CLEAN = "S.#..\n..#.#\n.....\n##.#G"


def values(text, **options):
    graph = gallery.maze(text, **options).expand()
    best = solvers.solve(graph)
    return {graph.element(vertex): best.value(graph.element(vertex)) for vertex in graph}


def test_values_are_distances_in_the_grid():
    grid, rows = nx.grid_2d_graph(4, 5), CLEAN.split()
    grid.remove_nodes_from([(row, column) for row, column in grid if rows[row][column] == "#"])
    distances = nx.single_source_shortest_path_length(grid, (3, 4))
    assert values(CLEAN) == {cell: -distance for cell, distance in distances.items()}
    assert values(CLEAN, slip=0.2)[0, 0] < -7
    assert gallery.maze(CLEAN).expand().label(0) == "(0, 0)"


@pytest.mark.parametrize(
    "text",
    [
        "S #\n  # #\n\n## #G",
        "\n    S.#..\n    ..#.#\n    .....\n    ##.#G\n    ",
        "S.#..\n        ..#.#\n        .....\n        ##.#G",
        "\ufeffS.#..  \r\n..#.#\t\r\n.....\r\n##.#G\r\n\r\n",
        "\ts.#\n\t..#.#\n\t.\n\t##.#g",
        "S . # . .\n. . # . #\n. . . . .\n# # . # G",
        "S\xa0#\n\xa0\xa0#\xa0#\n.\n##\xa0#G",
        CLEAN.split(),
    ],
)
def test_a_maze_as_people_type_it(text):
    assert values(text) == values(CLEAN)


def test_several_starts_or_none():
    assert solvers.solve(gallery.maze("S.G#\nS..G").expand()).start_value == -2.5
    assert gallery.maze("..G#.").start == [(0, 0), (0, 1)]


def test_the_default_is_the_dyna_maze():
    assert solvers.solve(gallery.maze().expand()).start_value == -14  # Sutton and Barto, 8.2.


@pytest.mark.parametrize(
    ("text", "message"),
    [("S..", "no goal"), ("", "no goal"), ("S.\n.X\nG", "'X' at row 1, column 1"), (5, "is text")],
)
def test_bad_mazes(text, message):
    with pytest.raises(solvers.InputError, match=message):
        gallery.maze(text)


@pytest.mark.parametrize("clean", ["S#G.\n.#..\n....", "....\nS#G.", "S.#..\n....G"])
@pytest.mark.parametrize("indent", ["", "    "])
def test_spaces_at_the_edges_are_floor_where_they_fill_a_rectangle(clean, indent):
    rows = [indent + row.replace(".", " ") for row in clean.split()]
    assert values("\n".join(["", *rows, indent])) == values(clean)


def test_floor_on_the_left_is_not_taken_for_indentation():
    assert values("S #\n    G") == values("S.#..\n....G")


@pytest.mark.parametrize(("text", "value"), [("S.GG\n##GG", -2), ("S.G#G", -2), ("..GG", -1.5)])
def test_a_goal_may_lie_behind_another(text, value):
    assert solvers.solve(gallery.maze(text).expand()).start_value == value
