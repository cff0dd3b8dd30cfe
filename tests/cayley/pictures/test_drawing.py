import subprocess
import sys
from collections import Counter
from pathlib import Path

import matplotlib as mpl
import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import cayley
import solvers
from cayley import Task, gallery
from tests.drawn import captions, faults, inside, journeys, shapes, texts

D6, A5 = "<r, s | r^6, s^2, (rs)^2>", "<a, b | a^2, b^3, (ab)^5>"
PLAIN, PASSED, TIED, CHOSEN = (f"lines-{level}" for level in range(4))
AWKWARD = ["$\\frac{1}{$", "_under", "back\\slash", "a^2", "two\nlines", "x" * 30]


def drawn(graph, *solution, **options):
    return cayley.draw(graph, *solution, **options).axes[0]


def named(graph, ax, kind):
    """Return the lines of one kind, each as the labels at its ends."""
    lines = journeys(ax, cayley.layout(graph), kind)
    return sorted(graph.nodes[u]["label"] + graph.nodes[v]["label"] for u, v, _ in lines)


@pytest.fixture(scope="module")
def walk():
    return gallery.random_walk().expand()


def test_default_actions_follow_the_textbooks():
    graph = Task(D6).expand()
    ax = drawn(graph)
    lines = journeys(ax, cayley.layout(graph), "lines")
    assert sorted(Counter(color for *_, color in lines).values()) == [6, 12]
    assert {(u, v) for u, v, move in graph.edges(data="move") if move == "r"} < {
        line[:2] for line in lines
    }
    assert len(shapes(ax, "heads")) == 12
    assert captions(ax) == ["r", "s", "start"]
    assert {"e", "r⁻¹", "r²s"} < set(texts(ax))


def test_the_random_walk_is_red_to_the_right_and_blue_to_the_left(walk):
    ax = drawn(walk)
    for u, v, color in journeys(ax, cayley.layout(walk), "lines"):
        red, _, blue = mpl.colors.to_rgb(color)
        assert walk.edges[u, v, 0]["action"] == ("right" if red > blue else "left")
    assert len(shapes(ax, "heads")) == 10
    assert sorted(texts(ax)) == ["+1", *"ABCDEF"]
    assert captions(ax) == ["left (a⁻¹)", "right (a)", "start", "terminal"]
    [(ring, _)] = shapes(ax, "starts")
    assert inside(ring, [complex(*cayley.layout(walk)[walk.vertex("C")])])


def test_a_solution_shows_its_policy_ties_and_route(walk):
    ax = drawn(walk, solvers.solve(walk), route="D")
    assert named(walk, ax, CHOSEN) == ["AB", "BC", "CD", "DE", "EF"]
    assert named(walk, ax, TIED) == ["BA", "CB", "DC", "ED"]
    assert named(walk, ax, PASSED) == ["AF"]
    assert named(walk, ax, "route") == ["DE", "EF"]


def test_the_policy_on_two_way_edges_leads_to_the_goal():
    graph = Task(A5, terminal="e", step_reward=-1).expand()
    ax = drawn(graph, solvers.solve(graph))
    distance = nx.shortest_path_length(graph, target=graph.vertex("e"))
    bold = journeys(ax, cayley.layout(graph), CHOSEN)
    assert sorted(u for u, *_ in bold) == sorted(set(graph) - {graph.vertex("e")})
    assert all(distance[v] == distance[u] - 1 for u, v, _ in bold)
    assert len(shapes(ax, "heads-3")) == 59


def test_values_are_written_exactly_and_brighter_is_better(walk):
    ax = drawn(walk, solvers.policy_evaluation(walk, exact=True), policy=False)
    assert {"A\n1/6", "C\n1/2", "E\n5/6", "F\n0"} < set(texts(ax))
    fills = [sum(mpl.colors.to_rgb(color)[:2]) for _, color in shapes(ax, "vertices")]
    assert "".join(map(walk.label, np.argsort(fills))) == "FABCDE"
    assert not shapes(ax, CHOSEN)


def test_long_fractions_are_stacked_and_longer_ones_said_to_be_rounded():
    def shown(reward):
        graph = Task("<a | a^2>", terminal="a", step_reward=reward).expand()
        ax = drawn(graph, solvers.solve(graph, exact=True))
        return texts(ax)[0], len(shapes(ax, "bar")), ax.get_legend().get_title().get_text()

    assert shown("12345/54322") == ("e\n12345\n54322", 1, "")
    assert shown("100000001/300000000") == ("e\n0.333", 0, "values rounded")


def test_slip_does_not_add_arrows():
    firm, slippery = (drawn(gallery.torus(4, slip=slip).expand()) for slip in (0, 0.3))
    # Each of the 32 edges once, and the 8 that wrap round in two halves.
    assert len(shapes(firm, "lines")) == len(shapes(slippery, "lines")) == 40
    assert max(abs(line[-1] - line[0]) for line, _ in shapes(firm, "lines")) < 1


@pytest.mark.parametrize(
    "task",
    [Task(A5), Task("<a, b | a^7, b^3, b^-1ab = a^2>"), gallery.lrx(4), gallery.gambler(8)],
)
def test_lines_stay_out_of_vertices_and_heads_reach_them(task):
    ax = drawn(task.expand())
    outlines = [outline for outline, _ in shapes(ax, "vertices")]
    ink = np.concatenate([shape for kind in ("lines", "heads") for shape, _ in shapes(ax, kind)])
    assert not any(inside(outline, ink).any() for outline in outlines)
    rims = np.concatenate([np.linspace(each[:-1], each[1:], 10).ravel() for each in outlines])
    size = np.ptp(outlines[0].imag)
    assert all(abs(rims - head[0]).min() < size / 2 for head, _ in shapes(ax, "heads"))


def test_loops_and_parallel_edges_can_be_told_apart():
    actions = {"p": "a", "q": "b", "stay": "c", "wait": "d"}
    ax = drawn(Task("<a, b, c, d | a^3, a = b, c, d>", actions=actions).expand())
    middles = np.array([line[len(line) // 2] for line, _ in shapes(ax, "lines")])
    radius = np.ptp(shapes(ax, "vertices")[0][0].real) / 2
    assert len(middles) == 12
    assert abs(middles[:, None] - middles)[np.triu_indices(12, 1)].min() > radius / 2


@pytest.mark.parametrize(
    ("task", "expanding"),
    [
        (Task(A5, terminal="e", step_reward=-1), {}),
        (Task("<a, b | a^4, b^2, (ab)^5>"), {"radius": 5}),
        (Task("<a, b | >"), {"radius": 3}),
        (gallery.pancake(4, slip=0.2), {}),
        (gallery.gambler(8), {}),
        (gallery.torus(8), {"symmetry": True}),
        (gallery.tic_tac_toe(), {"radius": 1}),
    ],
)
def test_nothing_collides(task, expanding):
    graph = task.expand(**expanding)
    solution = None if "radius" in expanding else solvers.solve(graph)
    figure = cayley.draw(graph, solution, title="A title")
    assert not faults(figure)
    # A ball's outer vertices are too small for text.
    labelled = sum(graph.growth()[:2]) if graph.cut_short else len(graph)
    assert task.picture or len(figure.axes[0].texts) >= labelled


def test_past_sixty_or_so_vertices_only_names_are_written():
    graph = Task("<r, s | r^40, s^2, (rs)^2>", names={"home": "e", "far": "r^20"}).expand()
    assert sorted(texts(drawn(graph))) == ["far", "home"]
    assert texts(drawn(graph, labels=False)) == []
    assert "r²s" in texts(drawn(graph, labels=True))


def test_a_users_text_stays_text(tmp_path):
    names = {name: f"g^{place}" for place, name in enumerate(AWKWARD)}
    graph = Task("<g | g^6>", names=names, actions={"_$go": "g"}).expand()
    with mpl.rc_context({"text.parse_math": True}):
        figure = cayley.draw(graph, path=tmp_path / "text.png")
    assert sorted(texts(figure.axes[0])) == sorted(AWKWARD)
    assert captions(figure.axes[0])[0] == "_$go (g)"
    assert not faults(figure)


def test_labels_of_a_plain_graph_are_left_alone():
    graph = nx.path_graph(["[a b]", "e^2", (1, 2)])
    assert sorted(texts(drawn(graph))) == ["(1, 2)", "[a b]", "e^2"]


def test_actions_stay_apart_in_a_graph_without_moves():
    graph = nx.MultiDiGraph()
    for source, target, action in ("ab>", "ab+", "ba<"):
        graph.add_edge(source, target, action=action)
    lines = journeys(drawn(graph), cayley.layout(graph), "lines")
    assert sorted(u + v for u, v, _ in lines) == ["ab", "ab", "ba"]
    assert len({color for *_, color in lines}) == 3


def test_an_edited_copy_gets_a_new_colour_for_a_new_action(walk):
    graph = walk.copy()
    graph.add_node("G", terminal=True)
    graph.add_edge(walk.vertex("C"), "G", action="jump", reward=2)
    ax = drawn(graph, solvers.solve(graph), policy=False)
    assert len({color for _, color in shapes(ax, "lines")}) == 3
    assert {"+2", "C\n2", "G\n0"} < set(texts(ax))


def test_infinite_values_are_written_and_stay_off_the_scale():
    graph = nx.MultiDiGraph()
    graph.add_edges_from([("up", "up", {"reward": 1}), ("down", "down", {"reward": -1})])
    graph.add_edge("near", "end", reward=2)
    graph.nodes["end"]["terminal"] = True
    ax = drawn(graph, solvers.solve(graph))
    assert {"up\n∞", "down\n−∞", "near\n2"} < set(texts(ax))
    assert len({color for _, color in shapes(ax, "vertices")}) == 4
    assert ax.child_axes[0].get_ylim() == (0, 2)


def test_a_learner_shows_no_policy_where_it_has_not_been():
    graph = gallery.gridworld(6).expand()
    estimate = solvers.q_learning(graph, episodes=1, max_steps=3)
    ax, unknown = (
        drawn(graph, estimate, layout="grid"),
        set(np.flatnonzero(np.isnan(estimate.values))),
    )
    assert sum(text.endswith("?") for text in texts(ax)) == len(unknown) > 20
    assert unknown.isdisjoint(u for u, *_ in journeys(ax, cayley.layout(graph), CHOSEN))


def test_a_reduced_graph_shows_the_size_of_each_class():
    ax = drawn(gallery.hypercube(5).expand(symmetry=True))
    assert [text.split()[-1] for text in texts(ax)] == ["×1", "×5", "×10", "×10", "×5", "×1"]


def test_a_reduced_solution_is_drawn_on_the_whole_graph():
    task = gallery.hypercube(3)
    graph = task.expand()
    ax = drawn(graph, solvers.solve(task.expand(symmetry=True)), route=(1, 1, 1))
    bold = journeys(ax, cayley.layout(graph), CHOSEN)
    assert [sum(graph.element(u)) - sum(graph.element(v)) for u, v, _ in bold] == [1] * 7
    assert len(shapes(ax, "route")) == 3


def test_a_task_may_paint_its_own_vertices():
    painted = []
    task = Task(cayley.abelian({"a": 3}), picture=lambda element, ax: painted.append(element))
    assert len(drawn(task.expand()).child_axes) == 3
    assert sorted(painted) == [(0,), (1,), (2,)]


@pytest.mark.parametrize(
    "graph",
    [
        Task("<a | a>").expand(),
        nx.empty_graph(1),
        nx.empty_graph(3),
    ],
)
def test_the_smallest_graphs(graph):
    figure = cayley.draw(graph)
    assert len(shapes(figure.axes[0], "vertices")) == len(graph)
    assert not faults(figure)


def test_thousands_of_vertices_keep_every_edge():
    ax = drawn(Task({"turn": "(0 1 2 3 4 5 6)", "swap": "(0 1)"}).expand())
    assert len(shapes(ax, "vertices")) == 5040
    assert len(shapes(ax, "lines")) == 5040 + 2520


def test_beyond_that_the_layers_are_charted_with_their_values():
    graph = gallery.pancake(8).expand()
    values, counts = cayley.draw(graph, solvers.solve(graph)).axes
    # OEIS A092113.
    layers = [1, 7, 42, 251, 1191, 4281, 10561, 15011, 8520, 455]
    assert [bar.get_height() for bar in counts.patches] == layers
    assert np.allclose(values.lines[0].get_ydata(), -np.arange(10))


def test_positions_may_be_given_by_label(walk):
    ax = drawn(walk, layout={name: (place, place**2) for place, name in enumerate("ABCDEF")})
    centres = sorted(outline[:-1].mean().round(6) for outline, _ in shapes(ax, "vertices"))
    assert centres == [complex(place, place**2) for place in range(6)]


def test_drawing_into_given_axes(walk):
    figure = Figure((8, 4))
    left, right = figure.subplots(1, 2)
    assert cayley.draw(walk, solvers.solve(walk), ax=right) is figure
    assert not left.collections and tuple(figure.get_size_inches()) == (8, 4)
    assert not faults(figure)


@pytest.mark.parametrize(("kind", "mark"), [("png", b"PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")])
def test_files_are_the_same_each_time_and_settings_are_untouched(walk, tmp_path, kind, mark):
    before, paths = mpl.rcParams.copy(), [tmp_path / f"{name}.{kind}" for name in "ab"]
    for path in paths:
        cayley.draw(walk, path=path)
    assert mark in paths[0].read_bytes()[:400]
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert dict.items(mpl.rcParams) == dict.items(before)


def test_values_that_are_all_infinite_get_no_scale():
    graph = Task("<a | a^3>", step_reward=1).expand()
    bars = [cayley.draw(graph, solvers.solve(graph, discount=each)).axes[0] for each in (1, 0.5)]
    assert [len(ax.child_axes) for ax in bars] == [0, 1]


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "old.png"
    path.write_text("old")
    broken = Task("<a | a^2>", picture=lambda _, ax: ax.text(0, 0, "$\\no$"))
    with pytest.raises(ValueError, match="Unknown symbol"):
        cayley.draw(broken.expand(), path=path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_notebooks_show_graphs_and_figures(walk):
    assert walk._repr_png_()[1:4] == cayley.draw(walk)._repr_png_()[1:4] == b"PNG"


def test_a_small_picture_needs_no_heavy_library(tmp_path):
    code = (
        "import sys, cayley, networkx\n"
        f"cayley.draw(networkx.petersen_graph(), path={str(tmp_path / 'a.png')!r})\n"
        "print([name for name in ('numba', 'scipy', 'matplotlib.pyplot') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_bad_arguments_are_named(walk, tmp_path):
    other = solvers.solve(gallery.gridworld().expand())
    for message, call in {
        r"expand\(\) first": lambda: cayley.draw(gallery.random_walk()),
        "no vertices": lambda: cayley.draw(nx.DiGraph()),
        "planner or a learner": lambda: cayley.draw(walk, "walk.png"),
        "give path='walk.png'": lambda: cayley.draw(walk, Path("walk.png")),
        "not of this graph": lambda: cayley.draw(walk, other),
        "needs a solution": lambda: cayley.draw(walk, route="C"),
        r"vertex 1 \(B\) it has none": lambda: cayley.draw(walk, layout={"C": (0, 0)}),
        "ends in .png": lambda: cayley.draw(walk, path=tmp_path / "walk.doc"),
        "one matplotlib Axes": lambda: cayley.draw(walk, ax=mpl.figure.Figure().subplots(2)),
        "a file's name": lambda: cayley.draw(walk, path=3),
        "colour": lambda: cayley.draw(Task("<a | a^3>", colors={"a": "rde"}).expand()),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_a_large_graph_counts_no_distance_for_what_cannot_be_reached():
    graph = nx.disjoint_union(nx.star_graph(4000), nx.star_graph(3000)).to_directed()
    graph.nodes[0]["start"] = 1
    ax = cayley.draw(graph).axes[0]
    assert [bar.get_height() for bar in ax.patches] == [1, 4000]
    assert "3,001 cannot be reached" in ax.get_xlabel()
