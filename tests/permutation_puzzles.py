"""Permutation puzzles as arrays, and their exact costs by an independent search."""

import heapq
from itertools import product
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    moves: np.ndarray
    costs: np.ndarray
    goals: np.ndarray

    def play(self, arrangement, route):
        for move in route:
            arrangement = arrangement[self.moves[move]]
        return arrangement

    def solves(self, arrangement, route):
        return self.play(arrangement, route).tolist() in self.goals.tolist()

    def scrambled(self, length, seed=0):
        route = np.random.default_rng(seed).integers(len(self.moves), size=length)
        return self.play(self.goals[-1], route)

    def least_costs(self):
        """Return the least cost from every arrangement that can reach a goal."""
        undoing = np.argsort(self.moves, axis=1).tolist()
        waiting = sorted((0.0, tuple(goal)) for goal in self.goals.tolist())
        least = {}
        while waiting:
            cost, state = heapq.heappop(waiting)
            if state in least:
                continue
            least[state] = cost
            for move, move_cost in zip(undoing, self.costs.tolist(), strict=True):
                parent = tuple(state[place] for place in move)
                if parent not in least:
                    heapq.heappush(waiting, (cost + move_cost, parent))
        return least


def case(moves, goals=None, costs=None):
    moves = np.array(moves)
    if goals is None:
        goals = [range(moves.shape[1])]
    if costs is None:
        costs = np.ones(len(moves))
    return Case(moves, np.array(costs, dtype=float), np.array(goals))


def with_inverses(moves):
    both = [tuple(each) for move in moves for each in (move, np.argsort(move).tolist())]
    return list(dict.fromkeys(both))


def cycle(size, *places):
    move = list(range(size))
    for place, source in zip(places, places[1:] + places[:1], strict=True):
        move[place] = source
    return move


def flips(size, sides=1):
    places = list(range(size * sides))
    return [places[:top][::-1] + places[top:] for top in range(2, size * sides + 1, sides)]


def ring(size, window=2):
    """Return the moves of LRX, or with a wider window those of TopSpin."""
    places = list(range(size))
    return with_inverses([places[1:] + places[:1], places[:window][::-1] + places[window:]])


def cube(size):
    """Return the cube with a quarter turn of each layer but the middle, and six colours."""
    layers = range(1 - size, size, 2)
    stickers = [
        (*spot[:axis], side, *spot[axis:])
        for axis, side in product(range(3), (-size, size))
        for spot in product(layers, repeat=2)
    ]

    def turned(sticker, axis, layer):
        if np.clip(sticker[axis], 1 - size, size - 1) != layer:
            return sticker
        along, right, up = np.roll(sticker, -axis)
        return tuple(np.roll((along, -up, right), axis).tolist())

    turns = [
        [stickers.index(turned(sticker, axis, layer)) for sticker in stickers]
        for axis, layer in product(range(3), layers)
        if layer
    ]
    return case(with_inverses(turns), [np.arange(len(stickers)) // size**2])


def random_case(seed):
    """Return a puzzle of at most 8 places, with any mix of costs, alike pieces and goals."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(5, 9))
    moves = []
    for _ in range(rng.integers(2, 5)):
        if seed % 3:
            moves.append(cycle(size, *rng.permutation(size)[: rng.integers(2, size)].tolist()))
        else:  # Pieces with two sides.
            sides = rng.integers(2, size=(size // 2, 1)) ^ np.arange(2)
            moves.append((2 * rng.permutation(size // 2)[:, None] + sides).ravel().tolist())
    if rng.random() < 0.5:
        moves = with_inverses(moves)
    size = len(moves[0])
    colours = np.arange(size) % rng.choice([2, 3, 5, min(size, 7)])
    goals = [rng.permutation(colours) for _ in range(rng.choice([1, 1, 3]))]
    prices = [[1], [1], [1, 2, 3], [0.3, 1, 2**0.5], [1, 40]][rng.integers(5)]
    return case(moves, goals, rng.choice(prices, size=len(moves)))


SMALL = {
    "pancakes": case(flips(7)),
    "burnt pancakes": case(flips(4, sides=2)),
    "burnt pancakes of one size": case(flips(7, sides=2), [[0, 1] * 7]),
    "dear flips": case(flips(6), costs=range(2, 7)),
    "LRX": case(ring(7)),
    "LX": case([ring(7)[0], ring(7)[2]]),
    "beads": case(ring(10), [[0, 0, 0, 1, 1, 1, 2, 2, 2, 2]]),
    "few beads": case(ring(14), [[1, 2, 3] + [0] * 11]),
    "ring in any turn": case(ring(7, 4), [np.roll(range(7), turn) for turn in range(7)]),
    "3-cycles": case([cycle(7, 0, 1, place) for place in range(2, 7)]),
}
