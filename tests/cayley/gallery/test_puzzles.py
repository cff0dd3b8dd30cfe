"""The gallery's puzzles and games, against published counts and classical formulas."""

import itertools
import math
import pickle
from functools import reduce
from operator import xor

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import solvers
from cayley import gallery

f = math.factorial


@pytest.mark.parametrize("n", range(2, 9))
def test_cubes_have_the_classical_number_of_positions(n):
    corners = f(7) * 3**6
    middle_edges = (24 * f(12) * 2**10) ** (n % 2)
    wings = f(24) ** ((n - 2) // 2)
    centres = (f(24) // f(4) ** 6) ** ((n - 2) ** 2 // 4)
    assert gallery.cube(n).group.size() == corners * middle_edges * wings * centres


def test_quarter_turns_of_rubiks_cube():
    growth = gallery.rubiks_cube(metric="quarter").expand(radius=3).growth()
    assert growth == [1, 12, 114, 1068]  # OEIS A080602


def test_all_the_layers_of_an_axis_turn_alike():
    graph = gallery.cube(4).expand(radius=3)
    front = graph.element(graph.vertex("U 2U' 3U2"))[32:48]
    assert "".join(front) == "RRRRLLLLBBBBFFFF"


@pytest.mark.parametrize(
    ("task", "growth", "size"),  # Jaap Scherphuis's tables.
    [
        (gallery.pyraminx, [1, 8, 48, 288, 1728, 9896], 933_120),
        (gallery.skewb, [1, 8, 48, 288, 1728, 10248], 3_149_280),
    ],
)
def test_corner_turners(task, growth, size):
    assert (task().expand(radius=5).growth(), task().group.size()) == (growth, size)


def test_the_pyraminx_turns_clockwise():
    graph = gallery.pyraminx().expand(radius=1)
    assert "".join(graph.element(graph.vertex("U"))[:9]) == "RRRRFFFFF"


def test_topspin():
    assert gallery.topspin().group.size() == f(20)
    assert gallery.topspin(9, 4).group.size() == f(9) // 2  # Both moves are even.
    graph = gallery.topspin(6).expand(radius=2)
    assert graph.element(graph.vertex("L X")) == (5, 4, 3, 2, 6, 1)


def test_the_sliding_puzzle_reaches_exactly_the_boards_that_it_accepts():
    task = gallery.sliding_puzzle(2, 3)
    graph = task.expand()
    best = solvers.solve(graph)
    boards = set(map(graph.element, graph))
    assert (len(boards), task.group.size(), min(best.values)) == (360, 360, -21)  # OEIS A151944
    for board in itertools.permutations(range(6)):
        if board in boards:
            assert task.group.separation(board, task.group.origin) <= -best.value(board)
        else:
            with pytest.raises(solvers.InputError, match="cannot be solved"):
                task.group.state(board)


def test_the_fifteen_puzzle():
    task = gallery.sliding_puzzle(4)
    assert task.expand(radius=7).growth() == [1, 2, 4, 10, 24, 54, 107, 212]  # OEIS A089473
    assert task.group.state(np.reshape(task.group.origin, (4, 4))) == task.group.origin
    with pytest.raises(solvers.InputError, match="cannot be solved"):
        task.group.state([*range(1, 14), 15, 14, 0])


@pytest.mark.parametrize(("n", "pegs", "moves"), [(1, 3, 1), (5, 3, 31), (4, 4, 9), (5, 4, 13)])
def test_hanoi(n, pegs, moves):
    graph = gallery.hanoi(n, pegs).expand()
    assert (len(graph), solvers.solve(graph).start_value) == (pegs**n, -moves)


@pytest.mark.parametrize("misere", [False, True])
def test_nim_follows_boutons_theorem(misere):
    graph = gallery.nim("2,3,4", "perfect", misere).expand()
    best = solvers.solve(graph)
    deciding = [graph.element(v) for v, turn in graph.nodes(data="turn") if turn == "agent"]
    assert len(deciding) > 40
    for position in deciding:
        wins = bool(reduce(xor, position)) != (misere and max(position) == 1)
        assert best.value(position) == (1 if wins else -1)


def test_the_windy_gridworld():
    # Sutton and Barto, example 6.5; with king's moves, 7 columns are 7 steps.
    assert solvers.solve(gallery.windy_gridworld().expand()).start_value == -15
    assert solvers.solve(gallery.windy_gridworld(kings_moves=True).expand()).start_value == -7
    graph = gallery.windy_gridworld(gusty=True).expand()
    edges = graph.out_edges(graph.vertex((2, 6)), data=True)
    found = {graph.element(v): e["probability"] for _, v, e in edges if e["action"] == "left"}
    assert found == pytest.approx({(0, 5): 2 / 3, (1, 5): 1 / 3})


def test_riffles_mix_as_bayer_and_diaconis_found():
    eulerian = [1, 26, 66, 26, 1]  # Decks of 5 with 1, 2, … rising sequences.
    distances = solvers.total_variation(gallery.riffle_shuffle(5).expand(), steps=6)
    for shuffles, distance in enumerate(distances):
        chances = [math.comb(2**shuffles + 4 - k, 5) / 32**shuffles for k in range(5)]
        assert distance == pytest.approx(np.abs(np.subtract(chances, 1 / 120)) @ eulerian / 2)
    graph = gallery.riffle_shuffle(4).expand()
    assert graph.element(graph.vertex("R1010")) == (2, 0, 3, 1)


@pytest.mark.parametrize(
    "name", ["rubiks-cube", "skewb", "pyraminx", "topspin", "hanoi", "sliding-puzzle"]
)
def test_pictures_tell_states_apart(name):
    task = pickle.loads(pickle.dumps(gallery.TASKS[name]()))
    graph, images = task.expand(radius=1), set()
    for vertex in range(3):
        canvas = FigureCanvasAgg(Figure(figsize=(1, 1)))
        task.picture(graph.element(vertex), canvas.figure.add_axes((0, 0, 1, 1)))
        canvas.draw()
        images.add(bytes(canvas.buffer_rgba()))
    assert len(images) == 3


@pytest.mark.parametrize(("heaps", "value"), [([1], 1), ([1, 0, 1], -1), ([1, 1, 1], 1)])
def test_nim_with_single_counters(heaps, value):
    assert solvers.solve(gallery.nim(heaps).expand()).start_value == value
    assert solvers.solve(gallery.nim(heaps, misere=True).expand()).start_value == -value
