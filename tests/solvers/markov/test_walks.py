from fractions import Fraction
from math import comb, inf

import gymnasium
import networkx as nx
import numpy as np
import pytest

import cayley
import solvers
from cayley import gallery
from tests.known import cases
from tests.reference import graph_of

BOOK = cases("textbook")
TIMES, SHUFFLES = BOOK["hitting_times"], BOOK["shuffles"]


def cycle(length, actions=("a", "a^-1"), **keywords):
    return cayley.Task(cayley.abelian({"a": length}), actions=list(actions), **keywords).expand()


@pytest.mark.parametrize("length", [6, 7, 12])
def test_hitting_times_on_a_cycle(length):
    ending = solvers.hitting_times(cycle(length, terminal="e", step_reward=5, discount=0.5))
    aimed = solvers.hitting_times(cycle(length), target="e", exact=True, discount=0.9)
    for times in ending, aimed:
        found = [times.value((place,)) for place in range(1, length)]
        assert found == pytest.approx(TIMES[f"cycle_{length}"]["values"], rel=1e-14)
        assert times.action("a") == "a^-1"
        assert times.action_values("a")["a^-1"] == 1


@pytest.mark.parametrize("symmetry", [False, True])
@pytest.mark.parametrize("bits", [3, 4, 5, 6, 10])
def test_hitting_times_on_a_hypercube(bits, symmetry):
    exact = symmetry or bits < 10
    times = solvers.hitting_times(gallery.hypercube(bits).expand(symmetry=symmetry), exact=exact)
    for weight, known in enumerate(TIMES[f"hypercube_{bits}"]["values"], 1):
        found = times.value((1,) * weight + (0,) * (bits - weight))
        assert abs(Fraction(found) - Fraction(known)) <= times.error_bound


def test_other_hitting_times():
    complete = cycle(8, [f"a^{power}" for power in range(1, 8)], terminal="e")
    assert solvers.hitting_times(complete, exact=True).start_value == TIMES["complete_8"]["value"]
    swaps = cayley.Task({"a": "(0 1)", "b": "(1 2)", "c": "(2 3)"}, terminal="e").expand()
    reversal = solvers.hitting_times(swaps, exact=True).value((3, 2, 1, 0))
    assert reversal == Fraction(TIMES["S4_adjacent"]["value"])
    times = solvers.hitting_times(gallery.random_swaps(4).expand(), target="e", exact=True)
    assert times.values.mean() == Fraction(SHUFFLES["transpositions_4_hit_mean"])
    times = solvers.hitting_times(gallery.random_walk().expand(), exact=True)
    known = BOOK["random_walk"]["walk5"]["uniform_expected_steps"]
    assert [times.value(state) for state in "ABCDE"] == [Fraction(each) for each in known]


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
        solvers.hitting_times(cycle(5))


def test_an_opponent_makes_its_best_replies():
    model = {
        "a": ("agent", {"go": [("them", 1, 0)]}),
        "them": ("opponent", {"resign": [("end", 1, 1)], "fight": [("b", 1, 0)]}),
        "b": ("agent", {"go": [("end", 1, -1)]}),
        "end": ("agent", {}),
    }
    assert solvers.hitting_times(graph_of(model)).value("a") == 2
    assert solvers.total_variation(graph_of(model), start="a").tolist() == [1, 1, 0]


@pytest.mark.parametrize("cards", [4, 5, 7])
def test_top_to_random(cards):
    known, graph = SHUFFLES[f"top_to_random_{cards}"], gallery.top_to_random(cards).expand()
    assert solvers.total_variation(graph, steps=24) == pytest.approx(known["tv"], abs=1e-14)
    assert solvers.mixing_time(graph) == known["t_mix"]
    assert solvers.hitting_times(graph, target="e").values.mean() == pytest.approx(
        known["hit_mean"]
    )
    assert solvers.total_variation(graph)[-1] <= 1e-3 < solvers.total_variation(graph)[-2]


def test_a_distance_that_is_met_exactly():
    assert solvers.mixing_time(gallery.top_to_random(4).expand(), distance="5/16") == 3


@pytest.mark.parametrize(
    ("graph", "period"), [(cycle(1000), 2), (cycle(5, ["a"]), 5), (cycle(6, ["a", "a^4"]), 3)]
)
def test_a_periodic_walk_is_said_to_be(graph, period):
    assert solvers.period(graph) == period
    with pytest.raises(ValueError, match=f"periodic, with period {period}"):
        solvers.mixing_time(graph)
    if len(graph) < 10:
        assert solvers.total_variation(graph)[-1] == pytest.approx(1 - 1 / period, abs=1e-3)


def test_a_periodic_walk_from_an_even_start_does_mix():
    assert solvers.mixing_time(cycle(6, start=["e", "a"])) == 2
    assert solvers.period(cycle(7)) == 1


def test_a_slow_cycle_against_its_fourier_series():
    length = 401
    steps = solvers.mixing_time(cycle(length))
    waves = np.cos(2 * np.pi * np.arange(length) / length)
    before, at = (abs(np.fft.ifft(waves**t) - 1 / length).sum() / 2 for t in (steps - 1, steps))
    assert before > 1 / 4 >= at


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


def test_a_policy_sets_the_walk():
    graph = cycle(5, ["a", "e"])
    biased = solvers.total_variation(graph, lambda _: {"a": 0.9, "e": 0.1}, steps=1)
    assert biased == pytest.approx([0.8, 0.7])
    assert solvers.total_variation(graph, "e", steps=1).tolist() == [0, 0]


def test_a_reduced_walk_has_the_same_curve():
    task = gallery.random_swaps(6, lazy=True)
    reduced = task.expand(symmetry=True)
    assert len(reduced) == 11
    assert solvers.total_variation(reduced) == pytest.approx(solvers.total_variation(task.expand()))
    with pytest.raises(ValueError, match="not symmetric"):
        solvers.mixing_time(reduced, start="S0_1")
    with pytest.raises(ValueError, match="does not survive"):
        solvers.hitting_times(reduced, target="S0_1")
    found = solvers.hitting_times(reduced, target="e").value("S0_1")
    assert found == pytest.approx(719 * 6 / 5)  # Kac's return time, for a walk that fails 1 in 6.


def test_a_reduced_hypercube_against_the_ehrenfest_urn():
    bits = 40
    task = gallery.hypercube(bits).replace(terminal=None)
    graph = task.replace(actions=["e", *(f"b{bit + 1}" for bit in range(bits))]).expand(
        symmetry=True
    )
    ones = np.arange(bits + 1)
    urn = (np.diag(ones[1:], -1) + np.eye(bits + 1) + np.diag(bits - ones[:-1], 1)) / (bits + 1)
    limit = np.array([comb(bits, count) / 2**bits for count in range(bits + 1)])
    curve = [abs(np.linalg.matrix_power(urn, t)[0] - limit).sum() / 2 for t in range(80)]
    assert solvers.total_variation(graph, steps=79) == pytest.approx(curve)
    assert solvers.mixing_time(graph) == np.argmax(np.array(curve) <= 1 / 4)


def test_the_worst_of_too_many_starts_is_refused():
    graph = nx.cycle_graph(3001).to_directed()
    with pytest.raises(RuntimeError, match="Give start="):
        solvers.mixing_time(graph)
    assert solvers.total_variation(graph, steps=0, start=0) == pytest.approx([3000 / 3001])


def test_a_leak_too_slow_for_rounding_still_decides_the_limit():
    leaking = solvers.from_arrays([[[1 - 1e-14, 1e-14], [0, 1]]], [[0], [0]], start=0)
    assert solvers.total_variation(leaking, steps=0).tolist() == [1]
