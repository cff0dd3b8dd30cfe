"""The average reward, games with cycles, walks and UMB. CAYLEY_SEED draws other models."""

import os
import subprocess
import sys
import tempfile
from collections import deque
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import linalg

import cayley
import solvers
from benchmarks.harness import Row, best_time
from cayley import gallery
from solvers.readers import as_model

SEED = int(os.environ.get("CAYLEY_SEED", 0))
TOLERANCE = 1e-6


def scattered(targets, chances):
    """The matrix with a row of `targets` for each state."""
    count, width = targets.shape
    rows = np.repeat(np.arange(count), width)
    entries = np.broadcast_to(chances, targets.shape).ravel()
    return sparse.csr_array((entries, (rows, targets.ravel())), (count, count))


def irregular(count, width=4):
    random = np.random.default_rng(SEED)
    moves = [
        scattered(random.integers(count, size=(count, width)), random.dirichlet([1] * width, count))
        for _ in range(4)
    ]
    return solvers.from_arrays(moves, random.random((count, 4)), start=0)


def multichain(count, block=50):
    """Blocks that can be stayed in, or left for later ones at some risk."""
    random = np.random.default_rng(SEED)
    first = (np.arange(count) // block * block)[:, None]
    staying = [first + random.integers(block, size=(count, 3)) for _ in range(2)]
    leaving = np.minimum(first + random.integers(20 * block, size=(count, 3)), count - 1)
    rewards = random.random((count, 3)) + random.random(count)[first] * (1 - first / count)
    moves = [scattered(targets, 1 / 3) for targets in (*staying, leaving)]
    return solvers.from_arrays(moves, rewards, start=0)


def periodic(layers, size):
    """Each move leads to the next layer, and from the last back to the first, which pays more."""
    random = np.random.default_rng(SEED)
    count = layers * size
    layer = (np.arange(count) // size)[:, None]
    following = (layer + 1) % layers * size
    moves = [scattered(following + random.integers(size, size=(count, 3)), 1 / 3) for _ in range(3)]
    return solvers.from_arrays(moves, random.random((count, 3)) + (layer == 0), start=0)


def queue(count):
    """Serve slowly for little or quickly for more, and pay for each who waits."""
    places = np.arange(count)
    targets = np.clip(places[:, None] + [-1, 0, 1], 0, count - 1)
    rates = np.array([0.2, 0.31, 0.5])
    moves = [scattered(targets, [rate, 0.7 - rate, 0.3]) for rate in rates]
    return solvers.from_arrays(moves, 100 - places[:, None] / 50 - 100 * rates**2, start=0)


def slippery_grid(*sides, share=1e-3):
    """A torus with prizes in a share of its cells, which can be collected again and again."""
    random = np.random.default_rng(SEED)
    cells = np.arange(np.prod(sides)).reshape(sides)
    shifts = [np.roll(cells, way, axis).ravel() for axis in range(cells.ndim) for way in (1, -1)]
    chances = np.eye(len(shifts)) * 0.7 + 0.3 / len(shifts)
    prizes = random.random(cells.size) * (random.random(cells.size) < share)
    prizes[0] = 0.5
    moves = [scattered(np.transpose(shifts), row) for row in chances]
    return solvers.from_arrays(moves, prizes, start=0)


def endless_pancakes(count, slip):
    prize = cayley.Reward(1, entering="e")
    task = gallery.pancake(count, slip=slip).replace(terminal=None, rewards=[prize], step_reward=0)
    return task.replace(start="e").expand().model


AVERAGE = {
    "irregular, 100,000 states": partial(irregular, 100_000),
    "sure moves, 100,000 states": partial(irregular, 100_000, 1),
    "multichain, 50,000 states": partial(multichain, 50_000),
    "period 7, 70,000 states": partial(periodic, 7, 10_000),
    "8 pancakes with slip": partial(endless_pancakes, 8, 0.2),
    "9 pancakes": partial(endless_pancakes, 9, 0),
    "queue of 5,000": partial(queue, 5000),
    "ring of 5,000": partial(slippery_grid, 5000),
    "torus of 150 × 150": partial(slippery_grid, 150, 150),
    "torus of 150 × 150, all prizes": partial(slippery_grid, 150, 150, share=1),
}
ONLY_WHEN_NAMED = {
    "large multichain, 500,000 states": partial(multichain, 500_000),
    "large queue of 200,000": partial(queue, 200_000),
    "large ring of 200,000": partial(slippery_grid, 200_000),
    "large torus of 400 × 400": partial(slippery_grid, 400, 400),
    "large torus of 50 × 50 × 50": partial(slippery_grid, 50, 50, 50),
}
"""These are timed without a peer, and only if `--only` has the word "large"."""


STORM = """
import sys, time, stormpy
model = stormpy.build_model_from_umb(sys.argv[1])
[formula] = stormpy.parse_properties("Rmax=? [LRA]")
start = time.perf_counter()
found = stormpy.model_checking(model, formula)
print(time.perf_counter() - start, float(found[0]))
"""
PATIENCE = 6
"""The seconds that Storm is given, in a process of its own, of which loading takes up to one."""


def average(name, model, folder):
    work = f"Average reward: {name}"
    seconds, ours = best_time(lambda: solvers.solve(model, criterion="average"), budget=1)
    if name in ONLY_WHEN_NAMED:
        return Row(work, seconds)
    solvers.to_umb(model, folder / "model.umb")
    command = [sys.executable, "-c", STORM, folder / "model.umb"]
    try:
        printed = subprocess.check_output(command, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return Row(work, seconds, "Storm, stopped", PATIENCE - 1)
    peer_seconds, found = map(float, printed.split()[-2:])
    np.testing.assert_allclose(found, ours.values[0], rtol=100 * TOLERANCE)
    return Row(work, seconds, "Storm", peer_seconds, 1)


def loopy_game(count):
    """Two moves from each position, and from one in ten a third that ends the game."""
    random = np.random.default_rng(SEED)
    graph = nx.DiGraph()
    graph.add_nodes_from(
        (state, {"turn": ("agent", "opponent")[state % 2]}) for state in range(count)
    )
    for state, targets in enumerate(random.integers(count, size=(count, 2)).tolist()):
        graph.add_edges_from((state, target, {"action": way}) for way, target in enumerate(targets))
    for state in random.choice(count, count // 10, replace=False).tolist():
        graph.add_edge(state, count, action="end", reward=int(random.choice([-1, 1])))
    graph.nodes[count]["terminal"] = True
    return graph


def retrograde_by_hand(graph):
    values = dict.fromkeys(graph, 0)
    for prize, winner in (1, "agent"), (-1, "opponent"):
        left = {s: 1 if turn == winner else graph.out_degree(s) for s, turn in graph.nodes("turn")}
        waiting = deque(s for s, _, reward in graph.edges(data="reward") if reward == prize)
        while waiting:
            state = waiting.popleft()
            left[state] -= 1
            if left[state] == 0:
                values[state] = prize
                waiting.extend(graph.predecessors(state))
    return list(values.values())


def game():
    graph = loopy_game(100_000)
    model = as_model(graph)
    seconds, ours = best_time(lambda: solvers.solve(model).values)
    peer_seconds, theirs = best_time(lambda: retrograde_by_hand(graph), 1)
    np.testing.assert_array_equal(ours, theirs)
    return Row("A game with cycles, 100,000 states", seconds, "a loop on NetworkX", peer_seconds, 2)


def uniform_matrix(graph):
    moves = solvers.to_arrays(graph).P
    return sum(moves) / len(moves)


def mixing():
    graph = gallery.pancake(9).replace(terminal=None, start="e").expand()
    arrivals = uniform_matrix(graph).T.tocsr()

    def by_scipy():
        now, curve = np.eye(1, len(graph))[0], []
        while not curve or curve[-1] > 1e-3:
            curve.append(abs(now - 1 / len(graph)).sum() / 2)
            now = arrivals @ now
        return curve

    seconds, ours = best_time(lambda: solvers.total_variation(graph))
    peer_seconds, theirs = best_time(by_scipy)
    np.testing.assert_allclose(ours, theirs)
    return Row("Total variation, 9 pancakes", seconds, "a loop on SciPy", peer_seconds, 1)


def slow_mixing(length=5001):
    graph = cayley.Task(cayley.abelian({"a": length})).expand()
    seconds, steps = best_time(lambda: solvers.mixing_time(graph), budget=2)
    waves = np.cos(2 * np.pi * np.arange(length) / length)
    before, at = (abs(np.fft.ifft(waves**t) - 1 / length).sum() / 2 for t in (steps - 1, steps))
    assert before > 1 / 4 >= at
    return Row(f"Mixing time of {steps:,} steps, ring of {length:,}", seconds)


def gap(name, task):
    graph = task.replace(terminal=None, start="e").expand()
    matrix = uniform_matrix(graph)
    seconds, ours = best_time(lambda: solvers.spectral_gap(graph), budget=2)
    peer_seconds, theirs = best_time(lambda: linalg.eigsh(matrix, 2, tol=1e-10)[0], 1)
    np.testing.assert_allclose(ours, 1 - abs(theirs).min(), rtol=1e-5)
    return Row(f"Spectral gap, {name}", seconds, "SciPy's eigsh", peer_seconds)


def reading(folder):
    import stormpy

    solvers.to_umb(irregular(100_000), folder / "model.umb")
    seconds, _ = best_time(lambda: solvers.from_umb(folder / "model.umb"))
    peer_seconds, _ = best_time(lambda: stormpy.io.import_umb(folder / "model.umb"))
    return Row("Reading UMB, 1.6 million branches", seconds, "Storm, unpacking", peer_seconds)


def warm_up():
    for model in irregular(20_000), irregular(20_000, 1), multichain(5000), queue(5000):
        solvers.solve(model, criterion="average")


def run(only):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models = AVERAGE | (ONLY_WHEN_NAMED if "large" in only else {})
        chosen = [each for each in models if only.lower() in f"average reward: {each}"]
        if chosen:
            warm_up()
        for each in chosen:
            yield average(each, models[each](), folder)
        others = {
            "a game with cycles": game,
            "total variation": mixing,
            "mixing time": slow_mixing,
            "spectral gap, 8 pancakes": lambda: gap("8 pancakes", gallery.pancake(8)),
            "spectral gap, torus": lambda: gap("torus of 151 × 151", gallery.torus(151)),
            "reading umb": partial(reading, folder),
        }
        yield from (work() for each, work in others.items() if only.lower() in each)
