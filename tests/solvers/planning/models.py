"""Models for the planners' tests, and plain SciPy to check them with."""

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

import solvers
from tests.reference import graph_of


def random_walk():
    """Sutton and Barto's five states, starting from C. The right end pays 1."""
    model = {"F": ("agent", {})}
    for left, state, right in zip("FABCD", "ABCDE", "BCDEF", strict=True):
        model[state] = "agent", {"left": [(left, 1, 0)], "right": [(right, 1, int(state == "E"))]}
    graph = graph_of(model)
    graph.nodes["C"]["start"] = 1
    return graph


def torus(side, chances):
    """Return a matrix for each row of `chances`: of going east, north, west, south or nowhere."""
    cells = np.arange(side * side).reshape(side, side)
    steps = [np.roll(cells, shift, axis).ravel() for shift in (1, -1) for axis in (0, 1)]
    moves = [sparse.eye_array(side * side, format="csr")[step] for step in [*steps, cells.ravel()]]
    return [sum(chance * move for chance, move in zip(row, moves, strict=True)) for row in chances]


def ended(P, R, terminal, discount=1):
    """Return the model, and its arrays with nothing left in the rows of terminal states."""
    playing = np.ones(len(R))
    playing[terminal] = 0
    model = solvers.from_arrays(P, R, terminal=list(terminal), discount=discount)
    return model, [sparse.diags_array(playing) @ each for each in P], R * playing[:, None]


def policy_values(P, R, discount, policy):
    moves = sum(sparse.diags_array(1.0 * (policy == a)) @ each for a, each in enumerate(P))
    system = (sparse.eye_array(len(R)) - discount * moves).tocsc()
    factors = linalg.splu(system, diag_pivot_thresh=0)
    return factors.solve(R[np.arange(len(R)), policy] * (policy >= 0))


def swept(P, R, discount, sweeps):
    """Return the values after so many plain sweeps from zero."""
    values = np.zeros(len(R))
    for _ in range(sweeps):
        values = (R.T + discount * np.array([each @ values for each in P])).max(axis=0)
    return values


def arrays(graph):
    """Return P and R from the graph's edges. A terminal state goes nowhere."""
    actions = {action for _, _, action in graph.edges(data="action")}
    entries, rewards = {action: [] for action in sorted(actions)}, {}
    for source, target, edge in graph.edges(data=True):
        entries[edge["action"]].append((edge["probability"], source, target, edge["reward"]))
    for action, rows in entries.items():
        chance, source, target, reward = map(np.array, zip(*rows, strict=True))
        entries[action] = sparse.csr_array((chance, (source, target)), (len(graph),) * 2)
        rewards[action] = np.bincount(source, chance * reward, len(graph))
    return [*entries.values()], np.transpose([*rewards.values()])


def improved(P, R, discount, values):
    """Return the optimal values, by plain policy iteration from those given."""
    for _ in range(20):
        worth = R.T + discount * np.array([each @ values for each in P])
        picks = worth.argmax(axis=0)
        moves = sum(sparse.diags_array(1.0 * (picks == a)) @ each for a, each in enumerate(P))
        system = (sparse.eye_array(len(R)) - discount * moves).tocsc()
        values, before = linalg.spsolve(system, R[np.arange(len(R)), picks]), values
        if abs(values - before).max() <= 1e-12 * abs(values).max():
            break
    return values


def assert_certified(solution, truth, slack=1e-11):
    scale = abs(truth).max()
    assert abs(solution.values - truth).max() <= solution.error_bound + slack * scale
    assert solution.error_bound <= 1e-6 * scale


def random_arrays(count, seed=0, most=6):
    random, P = np.random.default_rng(seed), []
    for _ in range(3):
        rows = np.repeat(np.arange(count), random.integers(1, most + 1, count))
        weights = random.random(len(rows))
        places = rows, random.integers(0, count, len(rows))
        P.append(
            sparse.csr_array((weights / np.bincount(rows, weights)[rows], places), (count,) * 2)
        )
    return P, random.normal(size=(count, 3))
