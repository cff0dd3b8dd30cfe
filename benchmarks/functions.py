"""Tasks with many rewards or with Python functions, and reading every state of a graph.

Each is timed beside the plain Python that one would write instead.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np

import cayley
import solvers
from benchmarks.harness import Row, best_time
from cayley import Reward, Task, gallery

PANCAKES = 8
MOST_CARS = 20
MOST_MOVED = 5

Stack = tuple[int, ...]
Cars = tuple[int, int]


def stack_values() -> dict[Stack, float]:
    stacks = itertools.permutations(range(PANCAKES))
    values = np.random.default_rng(0).random(math.factorial(PANCAKES))
    return dict(zip(stacks, values.tolist(), strict=True))


def pancakes_by_hand(values: dict[Stack, float]) -> int:
    graph = nx.MultiDiGraph()
    for stack in values:
        for count in range(2, PANCAKES + 1):
            after = stack[:count][::-1] + stack[count:]
            graph.add_edge(stack, after, action=count, reward=values[after] - 1)
    return len(graph)


def rental_day(requests: float, returns: float, most: int) -> tuple[list[list[float]], list[float]]:
    """By the cars at one site in the morning: the chances of each number at night, and the rent."""
    chances = np.zeros((most + 1, most + 1))
    rent = np.zeros(most + 1)
    for cars in range(most + 1):
        for rented, chance in enumerate(capped_poisson(requests, cars)):
            left = cars - rented
            chances[cars, left:] += chance * capped_poisson(returns, most - left)
            rent[cars] += 10 * rented * chance
    return chances.tolist(), rent.tolist()


def capped_poisson(mean: float, most: int) -> Any:
    from scipy.stats import poisson

    return np.append(poisson.pmf(np.arange(most), mean), poisson.sf(most - 1, mean))


def car_rental(most: int = MOST_CARS) -> Task:
    """Jack's car rental (Sutton and Barto, example 4.2), with two million outcomes."""
    first_chances, first_rent = rental_day(3, 3, most)
    second_chances, second_rent = rental_day(4, 2, most)

    def morning(cars: Cars, moved: int) -> Cars:
        return min(cars[0] - moved, most), min(cars[1] + moved, most)

    def outcomes(cars: Cars, moved: int) -> dict[str, float]:
        first, second = morning(cars, moved)
        return {
            f"x^{x - cars[0]} y^{y - cars[1]}": p * q
            for x, p in enumerate(first_chances[first])
            for y, q in enumerate(second_chances[second])
        }

    def actions(cars: Cars) -> dict[int, dict[str, float]]:
        moves = range(-min(MOST_MOVED, cars[1]), min(MOST_MOVED, cars[0]) + 1)
        return {moved: outcomes(cars, moved) for moved in moves}

    def profit(cars: Cars, moved: int, after: Cars) -> float:
        first, second = morning(cars, moved)
        return first_rent[first] + second_rent[second] - 2 * abs(moved)

    plane = cayley.abelian({"x": 0, "y": 0})
    return Task(plane, actions=actions, rewards=[Reward(profit)], discount=0.9)


def calls_alone(task: Task) -> int:
    """Call the task's functions as often as any expansion must, and keep nothing."""
    profit: Any = task.rewards[0].value
    states = list(itertools.product(range(MOST_CARS + 1), repeat=2))
    for cars in states:
        for moved, outcomes in task.actions(cars).items():
            for _ in outcomes:
                profit(cars, moved, cars)
    return len(states)


def contests() -> Iterator[tuple[str, Callable[[], int], str, Callable[[], int]]]:
    task = gallery.pancake(PANCAKES)
    values = stack_values()

    def expanded(*rewards: Reward) -> int:
        return len(task.replace(rewards=rewards).expand().model)

    def listed() -> int:
        return expanded(*(Reward(value, entering=stack) for stack, value in values.items()))

    def in_place(stacks: Any, action: str, after: Any) -> Any:
        return (after == np.arange(PANCAKES)).sum(axis=1)

    by_hand = "a loop into NetworkX", lambda: pancakes_by_hand(values)
    yield "A Reward for each of 40,320 states", listed, *by_hand
    yield "A reward function on them", lambda: expanded(Reward(lambda x, a, y: values[y])), *by_hand
    yield "A vectorized one", lambda: expanded(Reward(in_place, vectorized=True)), *by_hand

    rental = car_rental()
    yield (
        "Jack's car rental, expanded and solved",
        lambda: len(solvers.solve(rental.expand()).values),
        "only calling its functions",
        lambda: calls_alone(rental),
    )

    graph = gallery.pancake(PANCAKES + 1).expand()
    yield (
        "All 362,880 labels",
        lambda: len([label for _, label in graph.nodes(data="label")]),
        "one vertex at a time",
        lambda: len([graph.label(vertex) for vertex in graph]),
    )


def run(only: str) -> Iterator[Row]:
    for name, ours, peer, theirs in contests():
        if only.casefold() in name.casefold():
            seconds, count = best_time(ours, repeats=2)
            peer_seconds, expected = best_time(theirs, repeats=1)
            assert count == expected, name
            yield Row(name, seconds, peer, peer_seconds)
