import os
import subprocess
import sys
from functools import cache
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import cayley
from cayley import Task, gallery
from solvers import InputError
from tests.drawn import clearance, crossings, keeps, segments, spacing

# Each with the order of the rotation of its polyhedron about the largest face.
PLANAR = {
    "<r, s | r^6, s^2, (rs)^2>": 6,
    "<a, b | a^3, b^2, (ab)^3>": 3,
    "<a, b | a^4, b^2, (ab)^3>": 3,
    "<a, b | a^3, b^4, (ab)^2>": 4,
    "<a, b, c | a^2, b^3, c^4, abc>": 4,
    "<a, b, c | a^2, b^2, c^2, (ab)^4, (bc)^3, (ac)^2>": 4,
    "<a, b | a^2, b^3, (ab)^5>": 5,
    "<a, b | a^5, b^2, (ab)^3>": 3,
    "<a, b | a^5, b^2, [a, b]>": 5,
    "<a, b, c | a^2, b^2, c^2, (ab)^5, (bc)^3, (ac)^2>": 5,
}
OTHERS = [
    "<i, j | i^4, i^2 = j^2, iji = j>",
    "<a, b | a^8, b^2, bab = a^3>",
    "<a, b | a^7, b^3, b^-1ab = a^2>",
    "<a, b | a^5, b^4, b^-1ab = a^2>",
    "<a, b | a^3 = b^3 = (ab)^2>",
    "<a, b | a^2, b^3, (ab)^7, [a, b]^4>",
]


@cache
def placed(presentation, radius=None):
    graph = Task(presentation).expand(radius)
    return graph, cayley.layout(graph)


def steps(graph, places, move):
    """Return the distinct displacements that a move makes."""
    lines = [(u, v) for u, v, made in graph.edges(data="move") if made == move and u != v]
    return {tuple(np.subtract(places[v], places[u]).round(6)) for u, v in lines}


@pytest.mark.parametrize(("presentation", "order"), PLANAR.items())
def test_planar_groups_are_flat_roomy_and_symmetric(presentation, order):
    graph, places = placed(presentation)
    assert crossings(graph, places) == 0
    assert spacing(places) > 0.33
    assert clearance(graph, places) > 0.12
    assert keeps(places, lambda z: z * np.exp(2j * np.pi / order))
    chiral = "abc>" in presentation  # The snub cube.
    assert keeps(places, lambda z: -z.conj()) != chiral


@pytest.mark.parametrize("presentation", OTHERS)
def test_other_groups_turn_onto_themselves_with_edges_clear_of_vertices(presentation):
    graph, places = placed(presentation)
    assert any(keeps(places, lambda z, k=k: z * np.exp(2j * np.pi / k)) for k in (3, 4, 5, 7))
    assert spacing(places) > 0.33
    assert clearance(graph, places) > 0.04


@pytest.mark.parametrize("presentation", [OTHERS[0], OTHERS[2]])
def test_rings_cross_less_than_springs(presentation):
    graph = Task(presentation).expand()
    places = cayley.layout(graph, "rings")
    springs = [nx.spring_layout(nx.Graph(graph), seed=seed) for seed in range(5)]
    assert crossings(graph, places) <= np.median([crossings(graph, each) for each in springs])


def test_a_terminal_state_does_not_spoil_the_layout():
    graph = Task("<a, b | a^2, b^3, (ab)^5>", terminal="e").expand()
    places = cayley.layout(graph)
    assert crossings(graph, places) == 0
    assert keeps(places, lambda z: z * np.exp(2j * np.pi / 5))


def test_a_path_is_a_line_and_a_cycle_a_circle():
    assert steps(*placed("<a | >", 4), "a") == {(1, 0)}
    graph, places = placed("<a | a^9>")
    assert np.allclose([np.hypot(*place) for place in places.values()], 1)
    assert places[graph.vertex("e")] == (0, 1)
    assert crossings(graph, places) == 0


def test_a_torus_is_a_grid_from_its_origin():
    graph = Task(cayley.abelian({"x": 8, "y": 5}), start=(3, 2)).expand()
    assert cayley.layout(graph) == {vertex: graph.element(vertex) for vertex in graph}


def test_a_twisted_torus_is_a_grid_and_says_how_it_joins():
    graph, places = placed("<a, b | [a, b], a^6 = b^2, b^6>")
    assert steps(graph, places, "b") == {(0, 1), (0, -5)}
    assert steps(graph, places, "a") == {(1, 0), (-5, 2), (-5, -4)}
    remark = cayley.draw(graph).axes[0].get_legend().get_title().get_text()
    assert remark == "what leaves at the right comes back 2 higher"


def test_actions_named_for_directions_point_that_way():
    graph = gallery.gridworld().expand()
    places = cayley.layout(graph)
    assert (steps(graph, places, "r"), steps(graph, places, "c")) == ({(0, -1)}, {(1, 0)})


def test_three_commuting_moves_make_a_block():
    graph = Task(cayley.abelian({"x": 0, "y": 0, "z": 0})).expand(radius=2)
    places = cayley.layout(graph)
    assert all(len(steps(graph, places, move)) == 1 for move in "xyz")
    assert clearance(graph, places) > 0.1


def test_a_game_runs_downward():
    graph = gallery.tic_tac_toe().expand(radius=3)
    places = cayley.layout(graph)
    assert all(places[v][1] < places[u][1] for u, v in graph.edges())


def test_a_tree_that_flows_to_its_root_has_layers_without_crossings():
    graph = nx.gn_graph(25, seed=1)
    places = cayley.layout(graph)
    assert all(places[v][1] < places[u][1] for u, v in graph.edges())
    assert crossings(graph, places) == 0


def test_radial_circles_come_closer_outward():
    graph = Task("<a, b | >").expand(4)
    places = cayley.layout(graph, "radial")
    depths = nx.shortest_path_length(graph, 0)
    circles = sorted({(depths[v], round(np.hypot(*places[v]), 6)) for v in graph})
    assert [depth for depth, _ in circles] == [0, 1, 2, 3, 4]
    gaps = np.diff([radius for _, radius in circles])
    assert (gaps > 0).all() and (np.diff(gaps) < 0).all()
    assert crossings(graph, places) == 0


def test_balls_in_tilings_are_flat_and_the_honeycomb_is_regular():
    assert crossings(*placed("<a, b | a^2, b^3, (ab)^7>", 8)) == 0
    honeycomb = placed("<a, b, c | a^2, b^2, c^2, (ab)^3, (bc)^3, (ac)^3>", 4)
    lengths = [abs(end - start) for start, end in segments(*honeycomb).values()]
    assert max(lengths) < 1.15 * min(lengths)


def test_a_large_group_lies_in_bands_by_distance():
    graph = gallery.pancake(6).expand()
    radii = [np.hypot(*place) for place in cayley.layout(graph).values()]
    bands = np.split(radii, np.cumsum(graph.growth())[:-1])
    assert all(inner.max() < outer.min() for inner, outer in pairwise(bands))


@pytest.mark.parametrize(
    "graph",
    [nx.dodecahedral_graph(), nx.icosahedral_graph(), nx.grid_2d_graph(4, 5), nx.wheel_graph(9)],
)
def test_planar_graphs_without_moves_are_flat(graph):
    assert crossings(graph, cayley.layout(graph)) == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("graph", "method"),
    [
        (nx.cartesian_product(nx.path_graph(10), nx.cycle_graph(3)), None),
        (nx.complete_bipartite_graph(2, 12), "planar"),
        (nx.random_labeled_tree(80, seed=1), None),
        (nx.power(nx.path_graph(9), 2), None),
    ],
)
def test_nested_cycles_and_uneven_trees_are_flat_and_not_crushed(graph, method):
    places = cayley.layout(graph, method)
    assert crossings(graph, places) == 0
    assert spacing(places) > 0.2
    assert clearance(graph, places) > 0.05


@pytest.mark.parametrize(("count", "seed"), [(25, 0), (25, 1), (25, 2), (100, 0), (130, 1)])
def test_a_loosely_joined_planar_graph_is_not_crushed(count, seed):
    graph, random = nx.random_labeled_tree(count, seed=seed), np.random.default_rng(seed)
    for ends in random.choice(count, (count // 3, 2)).tolist():
        graph.add_edge(*ends)
        if not nx.is_planar(graph):
            graph.remove_edge(*ends)
    places = cayley.layout(graph)
    assert crossings(graph, places) == 0
    assert spacing(places) > (0.25 if count < 100 else 0.15)


def test_a_ring_with_a_tail_is_not_cut_open():
    graph = gallery.random_walk().expand().copy()
    graph.add_node("pit", terminal=True)
    graph.add_edge(0, "pit", action="jump")
    assert clearance(graph, cayley.layout(graph)) > 0.3


def test_a_dense_reduced_graph_lies_in_layers_by_distance():
    graph = gallery.random_swaps(16).replace(terminal="e").expand(symmetry=True)
    heights = [y for _, y in cayley.layout(graph).values()]
    bands = np.split(heights, np.cumsum(graph.growth())[:-1])
    assert all(upper.min() > lower.max() for upper, lower in pairwise(bands))


def test_parts_that_are_not_joined_stay_apart():
    graph = nx.disjoint_union_all([nx.cycle_graph(5), nx.empty_graph(3), nx.star_graph(4)])
    places = cayley.layout(graph)
    assert crossings(graph, places) == 0
    assert spacing(places) > 0.3


def test_the_layout_is_the_same_in_another_process():
    code = f"import cayley; print(cayley.layout(cayley.Task({OTHERS[2]!r}).expand()))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str(placed(OTHERS[2])[1])


@pytest.mark.parametrize(
    "method",
    [
        "grid",
        "cells",
        "cosets",
        "symmetric",
        "planar",
        "rings",
        "layers",
        "radial",
        "shells",
        "stress",
    ],
)
def test_each_layout_can_be_named(method):
    graph = Task(cayley.abelian({"a": 5, "b": 2})).expand()
    assert spacing(cayley.layout(graph, method)) > 0.2


@pytest.mark.parametrize(
    ("method", "message"), [("planar", "needs a planar graph"), ("ring", "Did you mean 'rings'")]
)
def test_a_layout_that_does_not_apply_is_refused(method, message):
    with pytest.raises(ValueError, match=message):
        cayley.layout(placed(OTHERS[0])[0], method)


def test_cells_refuses_paths_that_are_not_joined():
    with pytest.raises(InputError, match="connected grid"):
        cayley.layout(nx.disjoint_union(nx.path_graph(3), nx.path_graph(2)), "cells")
