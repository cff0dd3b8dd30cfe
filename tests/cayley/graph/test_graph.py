import copy
import gc
import pickle
import weakref

import networkx as nx
import pytest

import cayley
import solvers
from cayley import Reward, Task, gallery

GRAPHS = {
    "walk": lambda: gallery.random_walk().expand(),
    "slip and walls": lambda: gallery.gridworld(3, slip=0.2).expand(),
    "cut short": lambda: Task("<a, b | >", slip=0.1).expand(radius=2),
    "parallel moves": lambda: Task("<a, b | a^2, a = b>", actions=["a", "b", "e"]).expand(),
    "many menus": lambda: gallery.gambler(8).expand(),
    "turns": lambda: gallery.cliff().expand(),
    "compiled": lambda: gallery.lrx(7).expand(),
}


@pytest.fixture(params=GRAPHS, scope="module")
def graph(request):
    return GRAPHS[request.param]()


def built_edge_by_edge(graph):
    """The same graph from the task's dynamics, with none of the tables."""
    plain = nx.MultiDiGraph()
    plain.add_nodes_from(range(len(graph)))
    for vertex in plain:
        for action, outcomes in graph.dynamics.choices(graph.orbit.state(vertex)).items():
            for move, chance, after, reward in outcomes:
                if (target := graph.orbit.vertex(after)) is not None:
                    name = graph.dynamics.moves[move].name
                    edge = dict(action=action, move=name, probability=float(chance))  # noqa: C408
                    plain.add_edge(vertex, target, **edge, reward=float(reward))
    return plain


def edge_list(edges):
    return sorted(
        (u, v, edge["action"], edge["move"], edge["probability"], edge["reward"])
        for u, v, edge in edges
    )


def test_is_the_graph_that_the_dynamics_describe(graph):
    plain = built_edge_by_edge(graph)
    assert isinstance(graph, nx.MultiDiGraph)
    for edges in graph.edges, graph.in_edges, graph.copy().edges, graph.reverse().reverse().edges:
        assert edge_list(edges(data=True)) == edge_list(plain.edges(data=True))
    assert graph.number_of_edges() == graph.size() == len(graph.edges) == plain.number_of_edges()
    assert dict(graph.in_degree) == dict(plain.in_degree)
    assert graph.size("reward") == pytest.approx(plain.size("reward"))
    for u, v, key, edge in graph.edges(keys=True, data=True):
        assert graph.pred[v][u][key] == edge
    for vertex in graph:
        assert list(graph.neighbors(vertex)) == list(graph.adj[vertex])
        assert list(graph.predecessors(vertex)) == sorted(plain.predecessors(vertex))
    with pytest.raises(nx.NetworkXError):
        graph.successors(-1)


def test_networkx_algorithms_agree_with_an_ordinary_graph(graph):
    plain = built_edge_by_edge(graph)
    for algorithm in (
        lambda g: nx.single_source_shortest_path_length(g, 0),
        lambda g: nx.single_target_shortest_path_length(g, 1),
        lambda g: sorted(map(sorted, nx.strongly_connected_components(g))),
        lambda g: sorted(g.subgraph([0, 1, 2]).edges()),
        lambda g: sorted(map(sorted, nx.Graph(g).edges)),
        nx.number_of_selfloops,
    ):
        assert algorithm(graph) == algorithm(plain)
    assert nx.pagerank(graph) == pytest.approx(nx.pagerank(plain))


def test_networkx_writers_take_it(tmp_path):
    graph = gallery.random_walk().expand()
    nx.write_gexf(graph, tmp_path / "walk.gexf")
    nx.write_gml(graph, tmp_path / "walk.gml")
    nx.write_graphml(graph, tmp_path / "walk.graphml")
    assert nx.read_gexf(tmp_path / "walk.gexf").number_of_edges() == 10
    for back in (
        nx.read_graphml(tmp_path / "walk.graphml"),
        nx.node_link_graph(nx.node_link_data(graph, edges="edges"), edges="edges"),
    ):
        assert solvers.policy_evaluation(back).value("B") == pytest.approx(1 / 3)


def test_attributes():
    graph = gallery.random_walk().expand()
    c, e, f = map(graph.vertex, "CEF")
    assert graph.nodes[c] == {"label": "C", "terminal": False, "start": 1.0, "turn": "agent"}
    assert graph.nodes[f] == {"label": "F", "terminal": True, "start": 0.0}
    assert graph.edges[e, f, 0].keys() == {"action", "move", "probability", "reward", "color"}
    assert graph.graph == {"discount": 1.0, "generators": '["a"]'}
    assert str(graph.element(e)) == "a**2"


@pytest.mark.parametrize(
    "write",
    [
        lambda g: g.add_edge(0, 1),
        lambda g: g.remove_node(0),
        lambda g: g.nodes[0].update(label="x"),
        lambda g: g.edges[0, 1, 0].__setitem__("reward", 5),
        lambda g: nx.set_node_attributes(g, 1, "size"),
        lambda g: g.graph.__setitem__("discount", 0.5),
    ],
)
def test_a_write_is_refused_and_not_lost(write):
    with pytest.raises(nx.NetworkXError, match=r"graph\.copy\(\)"):
        write(gallery.random_walk().expand())


def test_an_edited_copy_is_solved_as_edited():
    graph = gallery.random_walk().expand()
    edited = graph.copy()
    edited.edges[graph.vertex("A"), graph.vertex("F"), 0]["reward"] = 3
    assert solvers.solve(edited).action(graph.vertex("C")) == "left"
    assert solvers.solve(graph).start_value == 1


def test_pickling_and_deep_copies(graph):
    for twin in pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph):
        assert edge_list(twin.edges(data=True)) == edge_list(graph.edges(data=True))


def test_arrays_are_freed_without_the_cycle_collector():
    graph = Task(cayley.abelian({"a": 9}), rewards=[Reward(1, entering="a")]).expand()
    table = weakref.ref(graph.model.neighbours)
    gc.disable()
    try:
        del graph
        assert table() is None
    finally:
        gc.enable()


def test_a_graph_cut_short_is_counted_but_not_solved():
    graph = Task("<a, b | >", step_reward=-1).expand(radius=3)
    assert graph.growth() == [1, 4, 12, 36]
    for each in graph, graph.copy():
        with pytest.raises(ValueError, match="radius 3"):
            solvers.solve(each)
