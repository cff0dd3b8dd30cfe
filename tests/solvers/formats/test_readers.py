from fractions import Fraction
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import solvers
from cayley import gallery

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


def test_done_ends_the_episode_whichever_state_it_names():
    table = {0: {0: [(1.0, 1, 5, True)], 1: [(1.0, 1, 0, False)]}, 1: {0: [(1.0, 0, 1, True)]}}
    solution = solvers.solve(solvers.from_gymnasium(SimpleNamespace(P=table)))
    assert (solution.values.tolist(), solution.path(0)) == ([5, 1], [0])
    with pytest.raises(ValueError, match="Unknown state"):
        solution.value("done")
    with pytest.raises(ValueError, match="no table P"):
        solvers.from_gymnasium(object())


def test_a_plain_digraph_names_its_actions_after_their_targets():
    graph = nx.DiGraph([("a", "b", {"reward": "1/3"}), ("a", "c"), ("b", "c", {"reward": 1})])
    graph.nodes["c"]["terminal"] = True
    solution = solvers.solve(graph, exact=True)
    assert (solution.path("a"), solution.start_value) == (["b", "c"], Fraction(7, 6))


def test_an_edited_copy_goes_back_in():
    graph = gallery.random_walk().expand()
    edited = graph.copy()
    edited.remove_edge(graph.vertex("D"), graph.vertex("E"))
    assert [solvers.solve(edited).value(state) for state in "DE"] == [0, 1]
    assert solvers.policy_evaluation(graph.copy(), solvers.solve(graph)).start_value == 1


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nx.path_graph(2), "must be directed"),
        (nx.DiGraph(), "no states"),
        (gallery.torus(9).expand(radius=2), "cut short at radius 2"),
        (nx.DiGraph([(0, 0, {"probability": None})]), "probability of state 0"),
        ([1, 2], "this is a list"),
    ],
    ids=range(5),
)
def test_what_is_no_model(model, message):
    with pytest.raises(ValueError, match=message):
        solvers.solve(model)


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


def test_an_environment_is_a_model():
    assert solvers.solve(gallery.random_walk().env()).start_value == 1


def test_equal_start_weights_must_still_add_to_one():
    with pytest.raises(ValueError, match=r"add to 0\.5"):
        solvers.from_arrays([[[0, 1], [1, 0]]], [[0], [0]], start=[0.25, 0.25])
