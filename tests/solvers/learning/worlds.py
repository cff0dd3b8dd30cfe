"""Small worlds for the learners' tests, with answers that can be worked out by hand."""

import gymnasium
import networkx as nx
import numpy as np


def graph(*edges, discount=1):
    """Return a graph that starts at its first edge and finishes at "end".

    An edge is source, action, target, probability and reward.
    """
    result = nx.MultiDiGraph(discount=discount)
    for source, action, target, probability, reward in edges:
        result.add_edge(source, target, action=action, probability=probability, reward=reward)
    result.nodes[edges[0][0]]["start"] = 1
    if "end" in result:
        result.nodes["end"]["terminal"] = True
    return result


def geometric():
    """Return a state that pays 1 a visit, and is left with probability 1/4. It is worth 4."""
    return graph(("s", "go", "s", 0.75, 1), ("s", "go", "end", 0.25, 1))


def annuity(discount):
    """Return a state that pays 1 a step for ever."""
    return graph(("s", "go", "s", 1, 1), discount=discount)


def corridor(length, forward=1.0, discount=0.99):
    """Return a corridor with 1 to be had behind the start, and 100 at its far end."""
    edges = [(0, "back", "end", 1, 1)]
    for cell in range(length):
        last = cell == length - 1
        edges.append((cell, "on", "end" if last else cell + 1, forward, 100 * last))
        if forward < 1:
            edges.append((cell, "on", cell, 1 - forward, 0))
        if cell:
            edges.append((cell, "back", cell - 1, 1, 0))
    return graph(*edges, discount=discount)


class Noisy(gymnasium.Env):
    """Five states and three actions, with random moves and rewards. It logs each step."""

    observation_space = gymnasium.spaces.Discrete(5)
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self):
        self.random = np.random.default_rng(1)
        self.log = []

    def reset(self, *, seed=None, options=None):
        self.state = int(self.random.integers(2))
        return self.state, {}

    def step(self, action):
        self.log.append((self.state, action))
        reward = self.random.normal(action * (self.state - 1.5) / 3)
        self.state = int(self.state + action + self.random.integers(2)) % 5
        return self.state, reward, self.state == 4 or self.random.random() < 0.05, False, {}


class Scripted(gymnasium.Env):
    """Episodes of one step, which pay these rewards in turn."""

    action_space = gymnasium.spaces.Discrete(1)

    def __init__(self, rewards, space=None):
        self.rewards = iter(rewards)
        self.observation_space = space or gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return int(self.observation_space.start), {}

    def step(self, action):
        return int(self.observation_space.start) + 1, next(self.rewards), True, False, {}
