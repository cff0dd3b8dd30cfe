"""The average criterion, against every policy in fractions, a linear program and closed forms."""

import pickle
from fractions import Fraction
from random import Random

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import solvers
from solvers.planning.criteria.average import communicating
from tests.reference import graph_of, mixed, policies, random_model, solve_linear, totals
from tests.solvers.planning.models import swept


def average(model, **keywords):
    return solvers.solve(model, criterion="average", **keywords)


def long_run_mean(chain, closed_sets, amounts, duration):
    """From each state, the long-run total of `amounts` for each unit of `duration`."""
    means = {}
    for closed in map(list, closed_sets):
        rows = [
            [sum(p for to, p, _ in chain[s] if to == t) - (s == t) for s in closed] + [0]
            for t in closed[1:]
        ]
        shares = dict(zip(closed, solve_linear([*rows, [1] * (len(closed) + 1)]), strict=True))
        time = sum(shares[s] * duration[s] for s in closed)
        total = sum(shares[s] * amounts[s] for s in closed)
        means |= dict.fromkeys(closed, total / time if time else 0)
    paid = {s: [(to, p, means.get(to, 0)) for to, p, _ in row] for s, row in chain.items()}
    return means | totals(paid, [s for s in chain if s not in means])


def gain_and_bias(model, choices, epsilon=0):
    """Those of one policy, from its stationary distributions."""
    any_agent = any(turn == "agent" and actions for turn, actions in model.values())
    chain, duration = {}, {}
    for state, (turn, actions) in model.items():
        share = Fraction(epsilon if turn == "agent" else 1)
        chain[state] = mixed(actions, choices.get(state), share) or [(state, 1, 0)]
        duration[state] = int(turn == "agent" or not any_agent)
    graph = nx.DiGraph({s: [to for to, _, _ in row] for s, row in chain.items()})
    closed_sets = list(nx.attracting_components(graph))
    rewards = {s: sum(p * r for _, p, r in row) for s, row in chain.items()}
    gain = long_run_mean(chain, closed_sets, rewards, duration)
    homes = {min(closed) for closed in closed_sets}
    net = {s: [(to, p, r - gain[s] * duration[s]) for to, p, r in chain[s]] for s in chain}
    relative = totals(net, [s for s in chain if s not in homes]) | dict.fromkeys(homes, 0)
    timed = {s: relative[s] * duration[s] for s in chain}
    offset = long_run_mean(chain, closed_sets, timed, duration)
    return [gain[s] for s in model], [relative[s] - offset[s] for s in model]


def best_gain_and_bias(model, epsilon=0):
    tried = [gain_and_bias(model, each, epsilon) for each in policies(model, "agent")]
    gain = [max(column) for column in zip(*(gain for gain, _ in tried), strict=True)]
    biases = [bias for each, bias in tried if each == gain]
    return gain, [max(column) for column in zip(*biases, strict=True)]


def assert_close(found, expected, bound):
    assert max(abs(Fraction(a) - b) for a, b in zip(found, expected, strict=True)) <= bound


@pytest.mark.parametrize("by_sweeps", [False, True])
@pytest.mark.parametrize("turns", [("agent",), ("agent", "agent", "chance")])
@pytest.mark.parametrize("rewards", [(0, 0, 1), (-2, -1, 0, 1, 3)])
def test_gain_and_bias_are_the_best_of_all_policies(turns, rewards, by_sweeps, monkeypatch):
    if by_sweeps:
        monkeypatch.setattr(communicating, "is_small", lambda edges: False)
    random, solved = Random(len(turns) + len(rewards) + 10 * by_sweeps), 0
    for _ in range(40):
        model, epsilon = random_model(random, rewards, turns), random.choice([0, 0, Fraction(1, 4)])
        try:
            exact = average(graph_of(model), exact=True, epsilon=epsilon)
        except solvers.InputError as error:
            assert "without a turn of the agent" in str(error)
            continue
        solved += 1
        gain, bias = best_gain_and_bias(model, epsilon)
        assert (list(exact.values), [exact.bias(s) for s in model]) == (gain, bias)
        floats = average(graph_of(model), epsilon=epsilon)
        assert floats.error_bound <= 1e-6
        assert_close(floats.values, gain, floats.error_bound)
        assert_close(floats.biases, bias, 1e-6)
        for solution in exact, floats:
            assert gain_and_bias(model, {s: solution.action(s) for s in model}, epsilon) == (
                gain,
                bias,
            )
    assert solved >= 30


def test_a_given_policy_has_its_own_gain_bias_and_regret():
    random = Random(5)
    for _ in range(30):
        model = random_model(random, (-2, 0, 1, 3))
        choices = random.choice(list(policies(model, "agent")))
        gain, bias = gain_and_bias(model, choices)
        graph = graph_of(model)
        found = solvers.policy_evaluation(graph, choices, criterion="average", exact=True)
        assert (list(found.values), list(found.biases)) == (gain, bias)
        starts = list(choices)
        best = best_gain_and_bias(model)[0]
        lost = sum(best[s] - gain[s] for s in starts) / len(starts)
        assert solvers.regret(graph, choices, criterion="average", exact=True) == lost
        for state in starts:
            assert found.action_biases(state)[choices[state]] == bias[state]
            assert found.action_values(state)[choices[state]] == gain[state]


def multichain_arrays(seed, count, actions=3):
    """Blocks of states that mostly stay among themselves, and may only move on to later ones."""
    random = np.random.default_rng(seed)
    block = np.arange(count) // (count // 4) * (count // 4)
    matrices = []
    for _ in range(actions):
        targets = block[:, None] + random.integers(count // 4, size=(count, 3))
        leaks = random.random(count) < 0.05
        targets[leaks, 0] = random.integers(block[leaks], count)
        rows = np.repeat(np.arange(count), 3)
        chances = random.dirichlet(np.ones(3), count).ravel()
        matrices.append(sparse.csr_array((chances, (rows, targets.ravel())), (count, count)))
    return matrices, random.normal(size=(count, actions)) + random.normal(size=count)[block, None]


@pytest.mark.parametrize("seed", range(3))
def test_multichain_gains_solve_the_linear_program(seed):
    P, R = multichain_arrays(seed, 80)
    one, zero = sparse.eye_array(80), sparse.csr_array((80, 80))
    # Puterman, 9.3: the least g with g ≥ P g and g + h ≥ r + P h.
    left = sparse.block_array([[p - one, zero] for p in P] + [[-one, p - one] for p in P])
    right = np.append(np.zeros(R.size), -R.T.ravel())
    program = linprog(np.repeat([1, 0], 80), left, right, bounds=(None, None))
    assert average(solvers.from_arrays(P, R)).values == pytest.approx(program.x[:80], abs=1e-6)


def birth_and_death(count, up, down):
    stay = np.full(count, 1.0 - up - down)
    stay[[0, -1]] += down, up
    return sparse.diags_array([[down] * (count - 1), stay, [up] * (count - 1)], offsets=[-1, 0, 1])


def test_a_slow_walk_is_certified():
    count = 3000
    rewards = (np.arange(count) < count // 3)[:, None] * 1.0
    found = average(
        solvers.from_arrays([birth_and_death(count, 0.5, 0.5)], rewards), tolerance=1e-9
    )
    assert abs(found.values - 1 / 3).max() <= found.error_bound <= 1e-9
    assert abs(found.biases.mean()) <= 1e-7 * found.bias(0)


def test_swimming_upstream_beats_the_near_prize():
    count = 800
    rewards = np.zeros((count, 2))
    rewards[0, 0], rewards[-1, 1] = 0.05, 1
    moves = [birth_and_death(count, 0, 1), birth_and_death(count, 0.35, 0.05)]
    found = average(solvers.from_arrays(moves, rewards))
    assert found.values == pytest.approx(6 / 7, rel=1e-6)  # A geometric law of ratio 1/7.
    assert set(found.policy) == {1}


def test_a_far_penalty_does_not_blur_the_gain():
    count = 800
    rewards = np.zeros((count, 2))
    rewards[0], rewards[-1] = 1e-3, -1e12
    moves = [birth_and_death(count, 0, 0.5), birth_and_death(count, 0.3, 0.2)]
    found = average(solvers.from_arrays(moves, rewards))
    assert abs(found.value(0) - 1e-3) <= found.error_bound <= 1e-9


def test_a_periodic_chain_has_the_mean_of_its_swings_for_bias():
    swap = solvers.from_arrays([[[0, 1], [1, 0]]], [[1], [0]], discount=0.5)
    found = pickle.loads(pickle.dumps(average(swap, exact=True)))
    assert list(found.values) == [Fraction(1, 2)] * 2
    assert list(found.biases) == [Fraction(1, 4), Fraction(-1, 4)]
    assert found.q_values.tolist() == [[Fraction(1, 2)]] * 2


def test_games_are_refused():
    moves = {"a": [(0, 1, 1)], "b": [(0, 1, 2)]}
    with pytest.raises(solvers.InputError, match="average reward of a game"):
        average(graph_of({0: ("opponent", moves)}))


def test_sweeps_find_the_gain_of_a_large_periodic_chain():
    random, count = np.random.default_rng(0), 6000
    # Sums of permutations keep the uniform distribution, and these swap the two halves.
    halves = np.arange(count).reshape(2, -1)[::-1]
    shuffles = [
        sparse.eye_array(count, format="csr")[random.permuted(halves, axis=1).ravel()]
        for _ in range(3)
    ]
    rewards = random.random(count) + (np.arange(count) < count // 2)
    found = average(solvers.from_arrays([sum(shuffles) / 3], rewards))
    assert found.method == "relative value iteration"
    assert abs(found.values - rewards.mean()).max() <= found.error_bound <= 1e-6


def torus_arrays(side, slip):
    cells = np.arange(side * side).reshape(side, side)
    one = sparse.eye_array(cells.size, format="csr")
    shifts = [one[np.roll(cells, way, axis).ravel()] for axis in (0, 1) for way in (1, -1)]
    return [(1 - slip) * shift + slip * sum(shifts) / 4 for shift in shifts]


def gain_by_linear_program(P, R):
    """The least g with g + h ≥ r + P h (Puterman, 8.8)."""
    count = len(R)
    left = sparse.vstack(
        [sparse.hstack([-np.ones((count, 1)), p - sparse.eye_array(count)]) for p in P]
    )
    bounds = [(None, None), (0, 0)] + [(None, None)] * (count - 1)
    return linprog(np.eye(1, count + 1)[0], left, -R.T.ravel(), bounds=bounds).fun


@pytest.mark.parametrize("share", [0.01, 1])
def test_sweeps_find_the_best_of_many_prizes_on_a_torus(share):
    random, side = np.random.default_rng(1), 28
    prizes = random.uniform(0.95, 1, side**2) * (random.random(side**2) < share)
    P, R = torus_arrays(side, 0.3), np.tile(prizes[:, None], 4)
    found = average(solvers.from_arrays(P, R))
    assert found.method == "relative value iteration"
    assert found.values == pytest.approx(gain_by_linear_program(P, R), rel=1e-6)
    backed_up = np.max([prizes + p @ found.biases for p in P], axis=0)
    assert backed_up == pytest.approx(found.values + found.biases, abs=1e-6)


def test_sweeps_count_no_time_for_chance():
    random, count = Random(0), 2000
    # Three steps in four pay 1 and lead to chance, which pays 2 more.
    model = {}
    for state in range(count):
        ahead = [(count + (state + shift) % count, Fraction(1, 4), 1) for shift in (1, 7, 101)]
        model[state] = "agent", {"go": [*ahead, ((state * 3) % count, Fraction(1, 4), 0)]}
    for state in range(count):
        back = [(random.randrange(count), Fraction(1, 4), 2) for _ in range(4)]
        model[count + state] = "chance", {"fall": back}
    found = average(graph_of(model))
    assert found.method == "relative value iteration"
    assert found.values == pytest.approx(3 / 4 * (1 + 2), rel=1e-6)


def test_one_slow_component_is_solved_apart_from_many_quick_ones():
    random, size, blocks = np.random.default_rng(0), 20, 200
    # Every block keeps the uniform distribution, so its gain is the mean of its rewards.
    quick = [
        sum(sparse.eye_array(size, format="csr")[random.permutation(size)] for _ in range(4)) / 5
        + sparse.csr_array(np.roll(np.eye(size), 1, axis=1)) / 5
        for _ in range(blocks)
    ]
    moves = sparse.block_diag([*quick, birth_and_death(10 * size, 0.5, 0.5)])
    rewards = random.random(moves.shape[0])
    parts = np.split(rewards, size * np.arange(1, blocks + 1))
    found = average(solvers.from_arrays([moves], rewards))
    expected = np.concatenate([np.full(len(part), part.mean()) for part in parts])
    assert abs(found.values - expected).max() <= found.error_bound <= 1e-6


def even_chances(targets):
    """Return for each action the matrix that picks evenly among each state's `targets`."""
    _, count, outcomes = targets.shape
    entries = np.full(count * outcomes, 1 / outcomes)
    sources = np.repeat(np.arange(count), outcomes)
    return [sparse.csr_array((entries, (sources, to.ravel())), (count, count)) for to in targets]


def tree_walk(random, count, actions):
    states = np.arange(count)[:, None]
    children = 2 * states + random.integers(2, size=(actions, count, 2))
    goes_up = (random.random(children.shape) < 0.6) | (children >= count)
    return even_chances(np.where(goes_up, states // 2, children))


@pytest.mark.parametrize("seed", range(4))
def test_the_bias_is_the_total_where_costs_can_be_escaped(seed):
    """A gain of 0 has to be refined, and many places to rest make its relative values ambiguous."""
    random, count = np.random.default_rng(seed), 3000
    P = tree_walk(random, count, 4)
    R = -1.0 * (random.random((count, 4)) < 0.8)
    found = average(solvers.from_arrays(P, R))
    totals = swept(P, R, 1, 3000)
    is_finite = totals > -100
    assert is_finite.mean() > 1 / 2
    assert found.biases[is_finite] == pytest.approx(totals[is_finite], abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_huge_penalties_on_the_way_are_no_cause_to_refuse(seed):
    random, count = np.random.default_rng(seed), 3000
    P = tree_walk(random, count, 2)
    R = -1 - 1e9 * (random.random((count, 2)) < 0.02)
    found = average(solvers.from_arrays(P, R))
    # Where only finitely many penalties need be paid, a step earns −1 in the long run.
    penalties = 1.0 * (R < -1)
    escapes = swept(P, -penalties, 1, 3000) > -10
    assert escapes.mean() > 0.9
    assert abs(found.values[escapes] + 1).max() <= found.error_bound


def test_a_component_that_is_best_left_does_not_widen_the_bound():
    random, count = np.random.default_rng(0), 5000
    wander = even_chances(random.integers(1, count, size=(1, count, 3)))[0]
    leave = even_chances(np.zeros((1, count, 1), int))[0]
    R = np.column_stack([-1000 * (1 + random.random(count)), np.full(count, -1)])
    found = average(solvers.from_arrays([wander, leave], R, terminal=0))
    assert abs(found.values).max() <= found.error_bound <= 1e-6
