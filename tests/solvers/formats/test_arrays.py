from fractions import Fraction
from random import Random

import numpy as np
import pytest
from scipy import sparse

import solvers
from tests.reference import graph_of, optimal_values, random_model

# Puterman's example 6.2.1, whose values have a closed form.
P = [[[0.5, 0.5], [0, 1]], [[0, 1], [0.5, 0.5]]]
R = [[5, 10], [-1, -np.inf]]


@pytest.mark.parametrize("form", [list, np.array, sparse.csr_matrix, sparse.coo_array])
def test_arrays_in_any_form(form):
    solution = solvers.solve(solvers.from_arrays([*map(form, P)], R), discount=0.95)
    assert solution.values == pytest.approx([(5 - 5.5 * 0.95) / (1 - 0.475) / 0.05, -20])
    assert (solution.action(0), solution.action_values(1).keys()) == (0, {0})


def test_arrays_with_names_and_fractions():
    third = Fraction(1, 3)
    model = solvers.from_arrays(
        [[[third, 1 - third], [0, 1]]],
        [[third], [0]],
        states=["here", "gone"],
        actions=["try"],
        terminal=["gone"],
        start={"here": 0.25, "gone": 0.75},
    )
    solution = solvers.solve(model, exact=True)
    assert (solution.start_value, solution.action("here")) == (Fraction(1, 8), "try")


def test_sparse_stays_sparse_and_is_left_as_it_was():
    count = 300_000
    places = np.arange(count)
    onward = sparse.csr_array((np.ones(count), (places, np.maximum(places - 1, 0))), (count, count))
    model = solvers.from_arrays([onward], -np.ones((count, 1)), terminal=[0])
    assert (solvers.solve(model).values == -places).all() and onward.nnz == count


@pytest.mark.parametrize(
    ("chances", "rewards", "message"),
    [
        (P, [[1, 2, 3], [4, 5, 6]], "R is \\(2, 3\\)"),
        ([[[0.5, 0.4], [0, 1]]], [[0], [0]], "state 0, action 0 add to 0.9"),
        ([[[1.5, -0.5], [0, 1]]], [[0], [0]], "state 0, action 0 is -0.5"),
        ([[[1, 0], [0, 0]]], [[0], [0]], "state 1, action 0 add to 0,"),
        ([[[1, 0], [0, 1]]], [[0], [np.inf]], "inf at state 1, action 0"),
        ([[[1, 0], [0, 1]]], [[0], [-np.inf]], "State 1 is not terminal, but has no actions"),
        ([[["a"]]], [[0]], "arrays of numbers"),
    ],
)
def test_bad_arrays(chances, rewards, message):
    with pytest.raises(ValueError, match=message):
        solvers.from_arrays(chances, rewards)


@pytest.mark.parametrize("terminal", [1, [1], {1}, np.array([False, True])], ids=str)
@pytest.mark.parametrize(("start", "value"), [(0, 3), (1, 0), ([0, 1], 1.5), ([0.25, 0.75], 0.75)])
def test_every_way_to_give_states(terminal, start, value):
    model = solvers.from_arrays(
        [[["1/3", "2/3"], [0, 1]]], [[2], [9]], terminal=terminal, start=start
    )
    assert solvers.solve(model, exact=True).start_value == value


@pytest.mark.parametrize("form", [list, np.array])
def test_a_mask_of_zeros_and_ones_is_not_a_list_of_states(form):
    stay, pay = [np.eye(3)], [[1], [2], [3]]  # At discount 1/2, staying is worth twice the pay.
    model = solvers.from_arrays(
        stay, pay, discount=0.5, terminal=form([1, 0, 0]), start=form([0, 0, 1])
    )
    solution = solvers.solve(model, exact=True)
    assert (solution.values.tolist(), solution.start_value) == ([0, 4, 6], 6)


@pytest.mark.parametrize(
    ("start", "message"),
    [({0: "0", 1: "0"}, "add to 0,"), ({0: 1e-320, 1: 1e-320}, "not 1"), ({0: [1]}, "number")],
)
def test_bad_starts(start, message):
    with pytest.raises(solvers.InputError, match=message):
        solvers.from_arrays([np.eye(2)], [[1], [2]], start=start)


def test_short_floats_add_to_one_as_well_as_they_can():
    model = solvers.from_arrays(np.full((2, 3, 3), 1 / 3, np.float32), np.ones((3, 2)))
    assert solvers.solve(model, discount=0.999).values == pytest.approx([1000] * 3, rel=1e-12)


def test_equal_start_weights_must_still_add_to_one():
    with pytest.raises(ValueError, match=r"add to 0\.5"):
        solvers.from_arrays([[[0, 1], [1, 0]]], [[0], [0]], start=[0.25, 0.25])


@pytest.mark.parametrize("moves", [np.array, sparse.csr_array])
@pytest.mark.parametrize("pay", [list, np.array, sparse.csr_matrix])
def test_rewards_by_outcome(moves, pay):
    by_outcome = [[[4, 6], [99, -1]], [[np.nan, 10], [-np.inf, 0]]]  # Their means are R.
    model = solvers.from_arrays([*map(moves, P)], [*map(pay, by_outcome)], discount=0.95)
    solution = solvers.solve(model)
    assert solution.values == pytest.approx([(5 - 5.5 * 0.95) / (1 - 0.475) / 0.05, -20])
    assert np.isnan(solution.q_values).tolist() == [[False, False], [False, True]]


@pytest.mark.parametrize(
    "terminal",
    [
        (False, False, True),
        [0.0, 0.0, 1.0],
        np.array([0, 0, 1], np.uint8),
        {0: False, 1: "no", 2: "True"},
        iter([2]),
    ],
    ids=range(5),
)
def test_flags_are_not_taken_for_states(terminal):
    model = solvers.from_arrays(np.eye(3), [1, 2, 3], discount=0.5, terminal=terminal)
    assert solvers.solve(model, exact=True).values.tolist() == [2, 4, 0]


class Frame(np.ndarray):
    index = ("a", "b")
    columns = ("b", "a")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"terminal": [True]}, "mask of 1 flags, for 2"),
        ({"terminal": [0, 1]}, "could be a mask"),
        ({"start": [1, 0]}, "could be a mask"),
        ({"states": {"a", "b"}}, "a set has none"),
        ({"P": {"go": np.eye(2)}}, "order names the actions"),
        ({"P": np.eye(2).view(Frame)}, "different orders"),
        ({"P": np.full((2, 3, 2), 0.5), "R": np.ones((2, 3))}, r"transpose\(1, 0, 2\)"),
        ({"R": [[1, 2]]}, "R.T"),
        ({"R": [1j, 2]}, "all real"),
    ],
)
def test_what_could_mean_two_things_is_refused(changes, message):
    with pytest.raises(solvers.InputError, match=message):
        solvers.from_arrays(**{"P": [np.eye(2)], "R": [[1], [2]]} | changes)


def test_arrays_come_back_with_the_same_values():
    random = Random(0)
    for _ in range(25):
        model = random_model(random, (-2, 0, 1, 3))
        arrays = solvers.to_arrays(graph_of(model, Fraction(3, 4)))
        expected = list(map(float, optimal_values(model, Fraction(3, 4)).values()))
        assert solvers.solve(solvers.from_arrays(**arrays._asdict())).values == pytest.approx(
            expected
        )
        assert all(matrix.sum(axis=1) == pytest.approx(1) for matrix in arrays.P)
        backed_up = arrays.R + arrays.discount * np.transpose(
            [each @ expected for each in arrays.P]
        )
        assert backed_up.max(axis=1) == pytest.approx(expected)


def test_arrays_hold_chance_only_without_a_discount_and_never_an_opponent():
    moves = {"heads": [(1, 1, 4)], "tails": [(1, 1, 0)]}
    coin = {0: ("chance", moves), 1: ("agent", {})}
    assert solvers.to_arrays(graph_of(coin)).R.tolist() == [[2, 2], [0, 0]]
    with pytest.raises(solvers.InputError, match="not discounted"):
        solvers.to_arrays(graph_of(coin, 0.5))
    with pytest.raises(solvers.InputError, match="opponent"):
        solvers.to_arrays(graph_of(coin | {0: ("opponent", moves)}))


def test_a_lone_matrix_may_have_rewards_by_outcome():
    chain = solvers.from_arrays([[0.5, 0.5], [0, 1]], [[1, 4], [0, 0]], terminal=1)
    assert solvers.solve(chain, exact=True).value(0) == 5


@pytest.mark.parametrize(
    "keywords", [{"start": []}, {"start": [False, False]}, {"states": 2}, {"states": [[0], [1]]}]
)
def test_an_empty_start_and_unusable_names_are_refused(keywords):
    with pytest.raises(solvers.InputError, match=f"`{next(iter(keywords))}`"):
        solvers.from_arrays([[0.5, 0.5], [0, 1]], [1, 0], **keywords)
