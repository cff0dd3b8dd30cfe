"""Models for the planning benchmarks. Each is drawn from a seed, so a new seed is a new test."""

from pathlib import Path

import numpy as np
from scipy import sparse

import cayley
import solvers
from cayley import gallery

SL2 = {"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}
HEISENBERG = {"x": [[1, 1, 0], [0, 1, 0], [0, 0, 1]], "y": [[1, 0, 0], [0, 1, 1], [0, 0, 1]]}
COMPASS = ["x", "y", "x^-1", "y^-1"]


def puzzle(name, n, slip=0.2):
    return getattr(gallery, name)(n, slip=slip).expand().model


def homing(generators, modulus, slip):
    group = cayley.matrices(generators, modulus)
    return cayley.Task(group, slip=slip, terminal="e", step_reward=-1).expand().model


def own_probabilities(kind, moves, random):
    """Return actions that go astray in a way that `slip` cannot say."""
    astray = random.randint(15, 30) / 100 if kind != "sticky" else random.randint(30, 60) / 100
    actions = {}
    for place, move in enumerate(moves):
        left = moves[place - 1]
        right = moves[(place + 1) % len(moves)]
        if kind == "sideways":
            others = {left: astray / 2, right: astray / 2}
        elif kind == "veering":
            others = {right: 0.6 * astray, "e": 0.4 * astray}
        elif kind == "sticky":
            others = {"e": astray}
        else:  # Lopsided: each action has chances of its own.
            weights = {other: random.random() ** 2 for other in moves if other != move}
            share = 2 * astray * random.random() / sum(weights.values())
            others = {other: share * weight for other, weight in weights.items()}
        actions[move] = {move: 1 - sum(others.values())} | others
    return actions


def astray(kind, group, random):
    """Return the task of reaching the identity with the user's own probabilities."""
    if group == "torus":
        task = gallery.torus(500)
        moves = random.sample(COMPASS, 4) if kind == "veering" else COMPASS
    elif group == "Heisenberg":
        task = cayley.Task(cayley.matrices(HEISENBERG, 61), terminal="e", step_reward=-1)
        moves = COMPASS
    else:
        task = gallery.pancake(9)
        moves = list(gallery.pancake(9).expand(radius=1).model.actions)
    return task.replace(actions=own_probabilities(kind, moves, random)).expand().model


def holes(side, random):
    """Return the chance of reaching a goal on a slippery torus where one cell in 50 is a hole."""
    goal = side // 2, side // 2
    cells = {(random.randrange(2, side), random.randrange(2, side)) for _ in range(side**2 // 50)}
    task = cayley.Task(
        cayley.abelian({"x": side, "y": side}),
        slip=0.2,
        terminal=lambda cell: cell == goal or cell in cells,
        rewards=[cayley.Reward(1, entering=goal)],
    )
    return task.expand().model


def lake(side, random):
    """Return a frozen lake: a move goes ahead or to either side, and one cell in ten is a hole."""
    goal = side - 1, side - 1
    inland = [(x, y) for x in range(side) for y in range(side) if 2 < x + y < 2 * side - 5]
    cells = {cell for cell in inland if random.random() < 0.1}
    actions = {
        move: dict.fromkeys([move, COMPASS[place - 1], COMPASS[place - 3]], "1/3")
        for place, move in enumerate(COMPASS)
    }
    task = cayley.Task(
        cayley.abelian({"x": 0, "y": 0}),
        actions=actions,
        blocked=lambda cell: min(cell) < 0 or max(cell) >= side,
        terminal=lambda cell: cell == goal or cell in cells,  # Holes may hide others.
        rewards=[cayley.Reward(1, entering=goal)],
    )
    return task.expand().model


def ring(length, random):
    """Return a slippery ring that never ends, with one prize."""
    prize = cayley.Reward(1, entering="e")
    slip = random.randint(10, 40) / 100
    return cayley.Task(cayley.abelian({"x": length}), slip=slip, rewards=[prize]).expand().model


def irregular(count, actions, lengths, random):
    """Return a model whose outcomes and rewards are all drawn at random."""
    generator = np.random.default_rng(random.getrandbits(32))
    chances = []
    for _ in range(actions):
        rows = np.repeat(np.arange(count), generator.choice(lengths, count))
        weights = generator.random(len(rows))
        weights /= np.bincount(rows, weights)[rows]
        targets = generator.integers(0, count, len(rows))
        chances.append(sparse.csr_array((weights, (rows, targets)), (count, count)))
    return solvers.from_arrays(chances, generator.normal(size=(count, actions)))


def from_choices(state, moves, reward, terminal):
    """Return the model in which row i of `moves` is a choice of `state[i]`, in order of state."""
    count = len(terminal)
    place = np.arange(len(state)) - np.searchsorted(state, state)
    rewards = np.full((count, place.max() + 1), -np.inf)
    rewards[state, place] = reward
    chances = []
    for action in range(place.max() + 1):
        rows = np.flatnonzero(place == action)
        owners = sparse.csr_array((np.ones(len(rows)), (state[rows], rows)), (count, len(state)))
        chances.append(owners @ moves)
    return solvers.from_arrays(chances, rewards, terminal=np.flatnonzero(terminal).tolist())


def from_file(path: Path):
    """Return a model that was saved as the compressed rows of its choices."""
    with np.load(path) as saved:
        count = len(saved["terminal"])
        state = np.repeat(np.arange(count), np.diff(saved["first"]))
        rows = saved["data"], saved["indices"], saved["indptr"]
        moves = sparse.csr_array(rows, (len(state), count))
        return from_choices(state, moves, saved["reward"], saved["terminal"])


def published(path: Path):
    """Return a saved model's start, and its published value."""
    with np.load(path) as saved:
        return int(saved["start"]), float(saved["value"])


def protocol(kind, question, random):
    """Return a model like a verified protocol: a counter beside a local state, and a scheduler.

    A "timed" counter runs down, and now and then starts again. A "staged" one runs down too, but
    a step may be retried within its stage. A "shared" one is a fair walk between two ends.
    """
    generator = np.random.default_rng(random.getrandbits(32))
    levels, width = (40, 1000) if kind == "shared" else (1000, 200)
    count = levels * width
    terminal = np.arange(count) < width
    if kind == "shared":
        terminal |= np.arange(count) >= count - width
    state = np.repeat(np.arange(count), generator.choice([1, 1, 2, 3], count))
    level, local = np.divmod(state, width)

    def nearby():
        return (local + generator.integers(-3, 4, len(state))) % width

    if kind == "shared":  # Local steps lead on to a toss of the coin.
        tosses = local % 8 == 0
        chance = np.where(tosses, 0.5, 1)
        onward = (local + generator.integers(1, 9 - local % 8)) % width
        first = np.where(tosses, level - 1, level) * width + onward
        second = (level + 1) * width + onward
    else:
        chance = generator.choice([1, 1, 0.5, 0.9], len(state))
        first = (level - 1) * width + nearby()
        second = (level - (kind == "timed")) * width + nearby()
        if kind == "timed":
            restarts = (generator.random(len(state)) < 0.002) & (chance < 1)
            chance[restarts] = 0.999
            second[restarts] = count - 1
    rows = np.tile(np.arange(len(state)), 2)
    targets = np.append(first, second).clip(0, count - 1)
    moves = sparse.csr_array((np.append(chance, 1 - chance), (rows, targets)), (len(state), count))
    moves.eliminate_zeros()
    if question == "chance":
        reward = moves @ ((np.arange(count) < width) & (generator.random(count) < 0.1))
    else:
        reward = generator.choice([0, 0, 1, 2], len(state)) * (1 if question == "most" else -1)
    return from_choices(state, moves, reward, terminal)
