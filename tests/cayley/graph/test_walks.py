"""Random walks on Cayley graphs."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

import cayley
import solvers
from cayley import gallery
from tests.known import cases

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


@pytest.mark.parametrize(
    ("length", "powers"), [(401, [1, -1]), (301, [1, 0]), (2601, [1, -1, 10, -10])]
)
def test_a_slow_cycle_against_its_fourier_series(length, powers):
    steps = solvers.mixing_time(cycle(length, [f"a^{power}" for power in powers]))
    waves = np.exp(2j * np.pi * np.outer(powers, np.arange(length)) / length).mean(axis=0)
    before, at = (abs(np.fft.ifft(waves**t) - 1 / length).sum() / 2 for t in (steps - 1, steps))
    assert before > 1 / 4 >= at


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


def test_a_policy_that_only_keeps_values_is_refused_on_a_reduced_walk():
    def first_open(bits):
        return {"e": 0.5, "abc"[bits.index(0) if 0 in bits else 0]: 0.5}

    task = cayley.Task(cayley.abelian(dict.fromkeys("abc", 2)), actions=[*"abce"])
    with pytest.raises(solvers.InputError, match="not symmetric"):
        solvers.mixing_time(task.expand(symmetry=True), first_open)


def test_gaps_of_shuffles():
    # Top to random has the eigenvalues k/n for k up to n − 2 (Diaconis, Fill and Pitman, 1992).
    assert solvers.spectral_gap(gallery.top_to_random(5)) == pytest.approx(2 / 5)
    assert solvers.spectral_gap(gallery.top_to_random(7)) == pytest.approx(2 / 7)
    assert solvers.spectral_gap(gallery.random_swaps(4)) == 0
    with pytest.raises(solvers.InputError, match="lost some eigenvalues"):
        solvers.spectral_gap(gallery.random_swaps(4, lazy=True).expand(symmetry=True))


def test_a_large_walk_against_its_fourier_series():
    side = 240
    task = cayley.Task(cayley.abelian({"x": side, "y": side}), actions=["x", "y", "x^-1", "e"])
    roots = np.exp(2j * np.pi * np.arange(side) / side)
    waves = (roots[:, None] + 1 / roots[:, None] + roots + 1) / 4
    expected = abs(np.fft.ifft2(waves**30) - 1 / side**2).sum() / 2
    assert solvers.total_variation(task, steps=30)[-1] == pytest.approx(expected, rel=1e-10)
