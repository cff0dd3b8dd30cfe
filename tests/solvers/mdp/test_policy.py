from collections import defaultdict
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import solvers
from solvers.mdp.numbered import NumberedPolicy
from solvers.mdp.policy import PolicyReader


def random_walk():
    """Sutton and Barto's example 6.2, with the states by number and by letter."""
    graph = nx.DiGraph()
    for place, letter in enumerate("LABCDER"):
        graph.add_node(place, label=letter, terminal=letter in "LR", start=letter == "C")
    for place in range(1, 6):
        graph.add_edge(place, place - 1, action="left")
        graph.add_edge(place, place + 1, action="right", reward=int(place == 5))
    return solvers.from_networkx(graph)


class Letters:
    resolve = staticmethod(str.upper)
    element = label = action = staticmethod(lambda given: given)


WALK = random_walk()
BIASED = {"left": "1/3", "right": "2/3"}


@pytest.mark.parametrize(
    ("policy", "epsilon"),
    [
        (dict.fromkeys("ABCDE", BIASED), None),
        (lambda _: BIASED, None),
        (defaultdict(lambda: BIASED), None),
        ("right", "2/3"),
        (np.array([-1, 1, 1, 1, 1, 1, -1]), "2/3"),
        (np.tile([0.125, 0.875], (7, 1)), "5/9"),
        (
            NumberedPolicy(
                lambda batch: batch[:, 0], ["right", "left"], np.zeros((7, 3)).__getitem__
            ),
            "2/3",
        ),
        (lambda _: {"left": "1/6", "right": "5/6"}, 0.5),
        (solvers.solve(WALK), "2/3"),
        (solvers.solve(WALK, epsilon="2/3"), None),
    ],
)
def test_every_form_of_one_policy(policy, epsilon):
    # The gambler's ruin at odds of two to one, from the middle of six steps.
    ruin = (1 - Fraction(1, 2) ** 3) / (1 - Fraction(1, 2) ** 6)
    assert solvers.policy_evaluation(WALK, policy, epsilon=epsilon, exact=True).start_value == ruin
    rounded = solvers.policy_evaluation(WALK, policy, epsilon=epsilon).start_value
    assert rounded == pytest.approx(ruin, rel=1e-15)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (dict.fromkeys("ABCD", "left"), "no action for E"),
        (dict.fromkeys("ABCDE", "lfet"), "Did you mean 'left'"),
        (dict.fromkeys("ABCDE", "left") | {3: "right"}, "names state C twice"),
        (lambda _: {"left": 0.5, "right": 0.4}, "add to 0.9"),
        (lambda _: None, "no action for"),
        (3, "A policy is"),
        (np.zeros(5), "shape is .5,., for 7 states"),
        (np.full(7, 2), "neither for A"),
        (NumberedPolicy(lambda _: 1, ["left", "up"]), "up in state A, where it is not open"),
    ],
)
def test_bad_policies(policy, message):
    with pytest.raises(ValueError, match=message):
        solvers.policy_evaluation(WALK, policy)


def test_an_environment_replaces_a_closed_action_by_a_random_one():
    policy = NumberedPolicy(lambda _: 2, ["left", "right", "up"], replaces_closed=True)
    assert solvers.policy_evaluation(WALK, policy, exact=True).value("A") == Fraction(1, 6)


def test_state_by_state():
    reader = PolicyReader(
        defaultdict(lambda: "left", a=BIASED, b="left", B="right"), Letters(), 0.5
    )
    assert reader.weights("A", ["right", "left"]) == pytest.approx([7 / 12, 5 / 12])
    assert reader.weights("Z", ["right", "left"]) == (0.25, 0.75)
    with pytest.raises(solvers.InputError, match="names state B twice"):
        reader.weights("B", ["right", "left"])


def test_an_array_of_actions_needs_no_table_of_states_by_actions():
    ring = nx.cycle_graph(60_000).to_directed()  # Each action is named after its target.
    nx.set_edge_attributes(ring, -1, "reward")
    ring.nodes[0]["terminal"] = True
    model = solvers.from_networkx(ring)
    downwards = np.arange(len(ring)) - 1
    assert solvers.policy_evaluation(model, downwards).value(700) == pytest.approx(-700)
    with pytest.raises(solvers.InputError, match="action 7 in state 1, where it is not open"):
        solvers.policy_evaluation(model, np.full(len(ring), 7))
