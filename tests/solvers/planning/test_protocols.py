"""Large models as model checkers build them, against plain sweeps from zero in SciPy.

Where rewards have one sign, those sweeps tend to the optimum, whatever loops there are.
"""

import os

import numpy as np
import pytest
from scipy import sparse

import solvers
from tests.reference import graph_of
from tests.solvers.planning.models import ended, swept

COUNT = 6000
ENDS = 30
SWEEPS = 2000
SEEDS = range(int(os.environ.get("PLANNING_ROUNDS", 12)) // 12)


def protocol(generator, loops, dead_ends):
    """Return matrices that mostly lead to earlier states, of which the first few are terminal.

    With chance `loops` a choice surely stays put or steps back. A dead end has only the former.
    """
    states = np.arange(COUNT)
    is_dead = generator.random(COUNT) < dead_ends
    P = []
    for _ in range(3):
        onward = np.maximum(states - generator.integers(1, 200, COUNT), 0)
        astray = (states + generator.integers(-60, 20, COUNT)).clip(0, COUNT - 1)
        chance = generator.choice([1, 0.5, 0.9], COUNT)
        is_loop = generator.random(COUNT) < loops
        onward[is_loop] = (states ^ generator.integers(2, size=COUNT))[is_loop]
        onward[is_dead] = states[is_dead]
        chance[is_loop | is_dead] = 1
        places = np.tile(states, 2), np.append(onward, astray)
        P.append(sparse.csr_array((np.append(chance, 1 - chance), places), (COUNT, COUNT)))
    return P, is_dead


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("numbering", ["from the end", "from the start", "shuffled"])
@pytest.mark.parametrize(
    ("question", "loops", "dead_ends"),
    [
        ("most chance", 0, 0.3),
        ("most chance", 0.3, 0.3),
        ("least chance", 0, 0.001),
        ("least chance", 0.005, 0),
        ("most reward", 0, 0.01),
        ("least cost", 0.02, 0.01),
    ],
)
def test_values_and_policy(seed, numbering, question, loops, dead_ends):
    generator = np.random.default_rng([seed, len(numbering), len(question)])
    P, is_dead = protocol(generator, loops, dead_ends)
    if question.endswith("chance"):
        goals = (np.arange(COUNT) < ENDS) & (np.arange(COUNT) % 3 != 1)
        R = np.column_stack([each @ goals for each in P])
    else:
        R = generator.integers(3, size=(COUNT, 3)) * ~is_dead[:, None]
    R = R * (1.0 if question.startswith("most") else -1.0)
    order = {
        "from the end": np.arange(COUNT),
        "from the start": np.arange(COUNT)[::-1],
        "shuffled": generator.permutation(COUNT),
    }[numbering]
    P = [each[order][:, order] for each in P]
    model, P, R = ended(P, R[order], np.flatnonzero(order < ENDS).tolist())

    solution = solvers.solve(model)
    truth = swept(P, R, 1, SWEEPS)
    rounding = 1e-13 * abs(truth).max()
    assert len(np.unique(truth)) > 10
    assert abs(solution.values - truth).max() <= solution.error_bound + rounding
    assert solution.values == pytest.approx(truth, rel=1e-6, abs=1e-18)
    taken = [sparse.diags_array(1.0 * (solution.policy == a)) @ each for a, each in enumerate(P)]
    earned = swept([sum(taken)], R[np.arange(COUNT), solution.policy, None], 1, SWEEPS)
    assert abs(earned - solution.values).max() <= solution.error_bound + rounding


@pytest.mark.parametrize(
    ("idling", "cost"), [("stay put", 0), ("swap", 0), ("dead end", 0), ("dead end", 1)]
)
def test_a_finish_is_preferred_to_idling_that_ties(idling, cost):
    """Action 1 walks down to the end, and action 0 earns just as much without ever finishing."""
    states = np.arange(COUNT)
    idle = {"stay put": states, "swap": states ^ 1, "dead end": np.ones(COUNT, int)}[idling].copy()
    onward = np.where(states > 2, states - 1, 0)
    idle[1] = onward[1] = 1
    R = np.zeros((COUNT, 2))
    R[2:, 0] = R[2, 1] = -cost
    P = [sparse.eye_array(COUNT, format="csr")[targets] for targets in (idle, onward)]
    solution = solvers.solve(solvers.from_arrays(P, R, terminal=[0]))
    assert (np.where(solution.policy == 0, idle, onward)[2:] == onward[2:]).all()


def test_a_pit_does_not_hide_the_finish_that_ties():
    """From the last state, resting and finishing both cost 5, and the pit is free to enter."""
    rest, pit, start = COUNT - 3, COUNT - 2, COUNT - 1
    onward = np.maximum(np.arange(COUNT) - 1, 0)
    onward[[rest, pit]] = rest, pit
    moves = sparse.eye_array(COUNT, format="csr")
    P = [moves[np.append(onward[:-1], first)] for first in (rest, pit, rest - 1)]
    R = np.zeros((COUNT, 3))
    R[pit] = -1
    R[start] = -5, 0, -5
    solution = solvers.solve(solvers.from_arrays(P, R, terminal=[0]))
    assert (solution.value(start), solution.action(start)) == (-5, 2)


def test_an_error_names_a_state_by_its_own_number():
    generator = np.random.default_rng(0)
    P, _ = protocol(generator, loops=0, dead_ends=0)
    R = -np.ones((COUNT, 3))
    P = [each.tolil() for each in P]
    for each in P:
        each[4000], each[4001] = np.eye(1, COUNT, 4001), np.eye(1, COUNT, 4000)
    R[4000] = 1
    model, _, _ = ended([each.tocsr() for each in P], R, range(ENDS))
    with pytest.raises(solvers.InputError, match=r"undefined at 4000(,| and) 4001"):
        solvers.solve(model)


@pytest.mark.parametrize("rooms", [60, 100])
def test_a_free_way_out_is_preferred_to_resting(rooms):
    """The way out is a cycle, whose values only tend to 0, from the cost of a side exit."""
    model = {"end": ("agent", {})}
    for room in range(rooms):
        rest, hall, door = (f"{name} {room}" for name in ("rest", "hall", "door"))
        model[rest] = "agent", {"stay": [(rest, 1, 0)], "go": [(hall, 1, 0)]}
        model[hall] = "agent", {"go": [(door, 1, 0)], "side": [("end", 1, -1)]}
        model[door] = "agent", {"go": [(hall, 0.3, 0), (f"yard {room}", 0.7, 0)]}
        model[f"yard {room}"] = "agent", {"go": [(hall, 0.3, 0), ("end", 0.7, 0)]}
    solution = solvers.solve(graph_of(model))
    assert abs(solution.values).max() <= solution.error_bound
    assert {solution.action(f"rest {room}") for room in range(rooms)} == {"go"}
