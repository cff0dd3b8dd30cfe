"""The graph searches, against NetworkX."""

import networkx as nx
import numpy as np
import pytest

from solvers.numerics.searches import (
    UNREACHABLE,
    NeighbourTable,
    decompose,
    distances,
    topological_order,
)


@pytest.mark.parametrize("seed", range(20))
def test_searches_agree_with_networkx(seed):
    graph = nx.gnm_random_graph(30, 10 + 3 * seed, seed, directed=True)
    rows = nx.to_scipy_sparse_array(graph, format="csr")
    links = NeighbourTable(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data > 0
    )

    label, order, first = decompose(links)
    found = {frozenset(part.tolist()) for part in np.split(order, first[1:-1])}
    assert found == set(map(frozenset, nx.strongly_connected_components(graph)))
    assert all(label[source] >= label[target] for source, target in graph.edges)
    assert (topological_order(links) is not None) == nx.is_directed_acyclic_graph(graph)

    lengths = nx.shortest_path_length(graph, target=0)
    expected = [lengths.get(state, UNREACHABLE) for state in graph]
    assert distances(links, np.arange(30) == 0).tolist() == expected
