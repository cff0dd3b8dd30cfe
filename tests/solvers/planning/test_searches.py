"""End components and sure reachability, against their definitions in NetworkX."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import solvers
from solvers.planning.process import searches
from solvers.planning.process.reading import process_of


def process_and_pairs(targets):
    """Return the process whose action a leads from s to `targets[a][s]`, and its pairs' targets."""
    _, count, outcomes = targets.shape
    sources = np.repeat(np.arange(count), outcomes)
    chances = np.full(len(sources), 1 / outcomes)
    P = [sparse.csr_array((chances, (sources, each.ravel())), (count, count)) for each in targets]
    model = solvers.from_arrays(P, np.zeros((count, len(P))))
    pairs = [(state, set(each[state].tolist())) for state in range(count) for each in targets]
    return process_of(model, exact=False), pairs


def kept_within(pairs, parts_of):
    """Drop the pairs that can leave their part of the graph, until none does."""
    kept = [True] * len(pairs)
    while True:
        graph = nx.empty_graph(pairs[-1][0] + 1, nx.DiGraph)
        for (state, targets), is_kept in zip(pairs, kept, strict=True):
            graph.add_edges_from((state, target) for target in targets if is_kept)
        part = {state: each for each in parts_of(graph) for state in each}
        stays = [targets <= part.get(state, set()) for state, targets in pairs]
        if all(stays[pair] for pair in np.flatnonzero(kept)):
            return kept
        kept = (np.array(kept) & stays).tolist()


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("usual_rounds", [-2, searches.USUAL_ROUNDS])
def test_with_and_without_a_search_for_traps(seed, usual_rounds, monkeypatch):
    monkeypatch.setattr(searches, "USUAL_ROUNDS", usual_rounds)
    generator, count = np.random.default_rng(seed), 80
    steps = generator.integers(-2, 3, (2, count, 2))
    process, pairs = process_and_pairs(np.clip(np.arange(count)[:, None] + steps, 0, count - 1))
    _, inside = searches.end_components(process, process.pairs())
    assert inside.tolist() == kept_within(pairs, nx.strongly_connected_components)

    goals = generator.choice(count, 8).tolist()

    def reaching(graph):
        return [set(goals).union(*(nx.ancestors(graph, goal) for goal in goals))]

    _, safe = searches.almost_surely_reaching(process, np.isin(range(count), goals))
    assert safe.tolist() == kept_within(pairs, reaching)


def test_a_strip_is_not_peeled_one_ring_at_a_time(monkeypatch):
    """One action turns round a ring, and the other slips to the ring on either side."""
    rings, size = 2000, 5
    states = np.arange(rings * size)
    turned = states - states % size + (states + 1) % size
    sides = np.clip([states - size, states + size], 0, states[-1])
    sides[:, :size] = turned[:size]
    process, _ = process_and_pairs(np.array([[turned, turned], sides]).transpose(0, 2, 1))
    real, calls = searches.links, []
    monkeypatch.setattr(searches, "links", lambda *given: calls.append(1) or real(*given))

    label, _ = searches.end_components(process, process.pairs())
    assert len(set(label)) == rings
    assert (label.reshape(rings, size) == label[::size, None]).all()
    sure, _ = searches.almost_surely_reaching(process, states == states[-1])
    assert (sure == (states >= len(states) - size)).all()
    assert len(calls) < 100
