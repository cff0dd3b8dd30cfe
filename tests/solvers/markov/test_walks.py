from math import inf

import gymnasium
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import solvers
from tests.reference import graph_of


def test_a_target_behind_done_is_refused_rather_than_never_reached():
    cliff = solvers.from_gymnasium(gymnasium.make("CliffWalking-v1"))
    best = solvers.solve(cliff)  # One step up, eleven along and one down.
    assert solvers.hitting_times(cliff, best, exact=True).value(36) == 13
    assert solvers.hitting_times(cliff, best, target=35, exact=True).value(36) == 12
    with pytest.raises(solvers.InputError, match="No step arrives at 47"):
        solvers.hitting_times(cliff, best, target=47)


def test_a_walk_that_may_not_arrive_takes_for_ever():
    model = {
        "a": ("agent", {"go": [("end", 0.5, 0), ("idle", 0.5, 0)]}),
        "b": ("agent", {"go": [("coin", 1, 0)]}),
        "coin": ("chance", {"heads": [("end", 1, 0)], "tails": [("b", 1, 0)]}),
        "idle": ("chance", {"wait": [("idle", 1, 0)]}),
        "end": ("agent", {}),
    }
    assert solvers.hitting_times(graph_of(model)).values.tolist() == [inf, 2, 1, inf, 0]
    assert solvers.hitting_times(graph_of(model), target="coin").values.tolist() == [
        *(inf, 1, 0, inf, inf)
    ]
    with pytest.raises(ValueError, match="no terminal state"):
        solvers.hitting_times(nx.cycle_graph(5).to_directed())


def test_an_opponent_makes_its_best_replies():
    model = {
        "a": ("agent", {"go": [("them", 1, 0)]}),
        "them": ("opponent", {"resign": [("end", 1, 1)], "fight": [("b", 1, 0)]}),
        "b": ("agent", {"go": [("end", 1, -1)]}),
        "end": ("agent", {}),
    }
    assert solvers.hitting_times(graph_of(model)).value("a") == 2
    assert solvers.total_variation(graph_of(model), start="a").tolist() == [1, 1, 0]


def test_two_sticky_states():
    chance = 1e-9
    model = solvers.from_arrays([[[1 - chance, chance], [chance, 1 - chance]]], [[0], [0]])
    assert solvers.mixing_time(model) == pytest.approx(np.log(2) / 2 / chance, rel=1e-6)


@pytest.mark.parametrize(("size", "density"), [(8, 0.2), (8, 0.5), (30, 0.06), (150, 0.015)])
@pytest.mark.parametrize("seed", range(4))
def test_any_chain_against_matrix_powers(size, density, seed):
    random = np.random.default_rng(seed)
    moves = (0.2 + random.random((size, size))) * (random.random((size, size)) < density)
    moves += np.diag(moves.sum(axis=1) == 0)
    moves /= moves.sum(axis=1, keepdims=True)
    limit = (moves + np.eye(size)) / 2
    for _ in range(40):
        limit = limit @ limit
        limit /= limit.sum(axis=1, keepdims=True)
    table = np.array(
        [abs(np.linalg.matrix_power(moves, t) - limit).sum(axis=1) / 2 for t in range(9)]
    )
    model = solvers.from_arrays([moves], np.zeros((size, 1)))
    assert solvers.total_variation(model, steps=8, start=3) == pytest.approx(table[:, 3], abs=1e-9)
    assert solvers.total_variation(model, steps=8) == pytest.approx(table.max(axis=1), abs=1e-9)


def test_the_worst_of_too_many_starts_is_refused():
    graph = nx.cycle_graph(3001).to_directed()
    with pytest.raises(RuntimeError, match="Give start="):
        solvers.mixing_time(graph)
    assert solvers.total_variation(graph, steps=0, start=0) == pytest.approx([3000 / 3001])


def test_a_leak_too_slow_for_rounding_still_decides_the_limit():
    leaking = solvers.from_arrays([[[1 - 1e-14, 1e-14], [0, 1]]], [[0], [0]], start=0)
    assert solvers.total_variation(leaking, steps=0).tolist() == [1]


def chain(moves, **keywords):
    return solvers.from_arrays([moves], np.zeros((moves.shape[0], 1)), **keywords)


def ring(length, forward, back):
    shift = sparse.csr_array(
        (np.ones(length), np.roll(np.arange(length), -1), np.arange(length + 1))
    )
    return forward * shift + back * shift.T + (1 - forward - back) * sparse.eye_array(length)


@pytest.mark.parametrize("seed", range(12))
def test_the_gap_of_any_chain_against_all_its_eigenvalues(seed):
    random = np.random.default_rng(seed)
    size = 700 if seed == 0 else 12
    moves = random.random((size, size)) * (random.random((size, size)) < 3 / size)
    moves += np.diag(moves.sum(axis=1) == 0)[:, ::-1] + (seed % 3 == 1) * moves.T
    moves /= moves.sum(axis=1, keepdims=True)
    expected = 1 - np.sort(abs(np.linalg.eigvals(moves)))[-2]
    assert solvers.spectral_gap(chain(moves)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("length", "forward", "back"),
    [(9, 0.5, 0.5), (8, 0.5, 0.5), (5001, 0.5, 0.5), (3001, 0.7, 0.2)],
)
def test_the_gap_of_a_ring_against_its_characters(length, forward, back):
    roots = np.exp(2j * np.pi * np.arange(1, length) / length)
    expected = 1 - abs(forward * roots + back / roots + 1 - forward - back).max()
    found = solvers.spectral_gap(chain(ring(length, forward, back)))
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-15)


def test_the_gap_of_a_queue_with_drift():
    size, up, down = 400, 0.1, 0.6
    moves = np.diag([up] * (size - 1), 1) + np.diag([down] * (size - 1), -1)
    moves += np.diag(1 - moves.sum(axis=1))
    expected = up + down - 2 * np.sqrt(up * down) * np.cos(np.pi / size)
    assert solvers.spectral_gap(chain(moves)) == pytest.approx(expected, rel=1e-10)


def test_a_shift_register_forgets_everything():
    states = np.arange(64)
    moves = np.zeros((64, 64))
    moves[states, 2 * states % 64], moves[states, (2 * states + 1) % 64] = 0.7, 0.3
    assert solvers.spectral_gap(chain(moves)) == pytest.approx(1)


def test_one_walk_answers_in_any_order():
    walk = solvers.random_walk(chain(ring(11, 0.5, 0.5)), start=0)
    waves = np.cos(2 * np.pi * np.arange(11) / 11)
    curve = np.array([abs(np.fft.ifft(waves**t) - 1 / 11).sum() / 2 for t in range(60)])
    assert walk.mixing_time(0.1) == np.argmax(curve <= 0.1)
    assert walk.total_variation(5) == pytest.approx(curve[:6])
    assert walk.total_variation(59) == pytest.approx(curve)
    assert (walk.mixing_time(), walk.period()) == (np.argmax(curve <= 0.25), 1)
