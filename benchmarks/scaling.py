"""The features that no other suite times, each beside a baseline and again at ten times the size.

A feature is a function of the scale, 1 or 10. It returns our work, the baseline's name and the
baseline's work; each piece of work returns a number, and the two must agree.
"""

import csv
import gc
import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import bicgstab

import cayley
import solvers
from benchmarks.harness import Row, added_megabytes, best_time
from cayley import Reward, Task

Contest = tuple[Callable[[], Any], str, Callable[[], Any]]
PRIME = {1: 19, 10: 41}
"""SL(2, p) has 6,840 and 68,880 elements."""
STEPS = {"s": (0, -1, 1, 0), "S": (0, 1, -1, 0), "t": (1, 1, 0, 1), "T": (1, -1, 0, 1)}
SEARCH = "a search in Python, into NetworkX"


def times(step: tuple[int, ...], modulus: int, matrix: tuple[int, ...]) -> tuple[int, ...]:
    (a, b, c, d), (e, f, g, h) = matrix, step
    entries = a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h
    return tuple([entry % modulus for entry in entries])


def searched(origin: Any, moves: list[Callable[[Any], Any]], pay: Any = None) -> int:
    graph, queue = nx.MultiDiGraph(), [origin]
    graph.add_node(origin)
    for state in queue:
        for action, move in enumerate(moves):
            if (after := move(state)) not in graph:
                queue.append(after)
            reward = pay(state, action, after) if pay else 0
            graph.add_edge(state, after, action=action, reward=reward)
    return len(graph)


def special_linear(scale: int, **keywords: Any) -> Task:
    generators = {name: np.reshape(STEPS[name], (2, 2)).tolist() for name in "st"}
    return Task(cayley.matrices(generators, PRIME[scale]), **keywords)


def matrices(scale: int) -> Contest:
    moves = [partial(times, step, PRIME[scale]) for step in STEPS.values()]
    return (
        lambda: len(special_linear(scale).expand()),
        SEARCH,
        lambda: searched((1, 0, 0, 1), moves),
    )


def python_functions(scale: int, pay: Any = None) -> Contest:
    moves = {name: partial(times, step, PRIME[scale]) for name, step in STEPS.items()}
    task = Task(cayley.functions(moves, (1, 0, 0, 1)), rewards=[Reward(pay)] if pay else [])
    return (
        lambda: len(task.expand()),
        SEARCH,
        lambda: searched((1, 0, 0, 1), [*moves.values()], pay),
    )


def reward_function(scale: int) -> Contest:
    return python_functions(scale, lambda before, _, after: (before[0] - after[1]) / 7)


def walls(scale: int, listed: bool = True) -> Contest:
    side = 70 * scale
    wall = {(x, y) for x in range(1, side, 3) for y in range(1, 90, 2)}

    def step(right: int, up: int, at: tuple[int, int]) -> tuple[int, int]:
        after = (at[0] + right) % side, (at[1] + up) % 90
        return at if after in wall else after

    moves = [partial(step, *each) for each in [(1, 0), (-1, 0), (0, 1), (0, -1)]]
    task = Task(cayley.abelian({"x": side, "y": 90}), blocked=wall if listed else wall.__contains__)
    return lambda: len(task.expand()), SEARCH, lambda: searched((0, 0), moves)


@cache
def slippery(scale: int) -> Any:
    return special_linear(scale, terminal="e", step_reward=-1, slip=0.1, discount=0.97).expand()


@cache
def ordinary(scale: int) -> nx.MultiDiGraph:
    return slippery(scale).copy()


def tables(graph: nx.MultiDiGraph) -> tuple[list[Any], Any]:
    """Return a sparse matrix for each action, and the rewards. The terminal state is vertex 0."""
    entries: dict[str, list[tuple[float, int, int]]] = {}
    rewards: dict[str, Any] = {}
    for source, target, edge in graph.edges(data=True):
        if (action := edge["action"]) not in entries:
            entries[action], rewards[action] = [(1.0, 0, 0)], [0.0] * len(graph)
        entries[action].append((edge["probability"], source, target))
        rewards[action][source] += edge["probability"] * edge["reward"]
    columns = (zip(*each, strict=True) for each in entries.values())
    chances = [sparse.csr_matrix((p, (i, j)), (len(graph),) * 2) for p, i, j in columns]
    return chances, np.array([*rewards.values()]).T


@cache
def arrays(scale: int) -> tuple[list[Any], Any]:
    return tables(ordinary(scale))


def quantecon(chances: list[Any], rewards: Any) -> Any:
    from quantecon.markov import DiscreteDP

    state, action = np.divmod(np.arange(rewards.size), len(chances))
    pairs = sparse.vstack(chances, format="csr")[action * len(rewards) + state]
    return DiscreteDP(rewards.ravel(), pairs, 0.97, state, action)


def solved(problem: Any) -> float:
    return float(problem.solve("modified_policy_iteration", epsilon=1e-5).v.mean())


def horizon(scale: int) -> Contest:
    from quantecon.markov import backward_induction

    graph, problem = slippery(scale), quantecon(*arrays(scale))
    return (
        lambda: solvers.solve(graph, horizon=40).values.mean(),
        "QuantEcon",
        lambda: backward_induction(problem, 40)[0][0].mean(),
    )


def soft(scale: int) -> Contest:
    graph, (chances, rewards) = slippery(scale), arrays(scale)
    problem = quantecon([0.9 * each + 0.1 * sum(chances) / 4 for each in chances], rewards)
    return (
        lambda: solvers.solve(graph, epsilon=0.1).values.mean(),
        "QuantEcon",
        partial(solved, problem),
    )


def evaluated(scale: int) -> float:
    chances, rewards = arrays(scale)
    system = sparse.eye(len(rewards), format="csr") - 0.97 / 4 * sum(chances)
    return float(bicgstab(system, rewards.mean(axis=1), rtol=1e-8)[0].mean())


def regret(scale: int) -> Contest:
    graph, problem = slippery(scale), quantecon(*arrays(scale))
    return (
        lambda: solvers.regret(graph) * (1 - 1 / len(graph)),
        "QuantEcon and SciPy",
        lambda: solved(problem) - evaluated(scale),
    )


def exact(scale: int) -> Contest:
    from sympy import QQ
    from sympy.polys.matrices import DomainMatrix

    graph = Task(cayley.abelian({"x": 5 * scale, "y": 6}), terminal="e", step_reward=-1).expand()

    def by_sympy() -> float:
        rows = {v: {v: QQ(1), len(graph): QQ(-(v > 0))} for v in graph}
        for source, target in graph.edges():
            rows[source][target] = rows[source].get(target, 0) - QQ(1, 4)
        del rows[0][len(graph)]
        reduced = DomainMatrix(rows, (len(graph), len(graph) + 1), QQ).rref()[0]
        return float(reduced.to_Matrix()[1, -1])

    return lambda: float(solvers.policy_evaluation(graph, exact=True).values[1]), "SymPy", by_sympy


def total_variation(scale: int) -> Contest:
    graph = special_linear(scale).expand()
    step = sparse.csr_array(nx.to_scipy_sparse_array(graph, weight=None).T / 4)

    def by_scipy() -> float:
        chances, curve = np.eye(1, len(graph))[0], []
        for _ in range(60):
            chances = step @ chances
            curve.append(abs(chances - 1 / len(graph)).sum() / 2)
        return curve[-1]

    return lambda: solvers.total_variation(graph, steps=60)[-1], "a loop on SciPy", by_scipy


def from_networkx(scale: int) -> Contest:
    graph = ordinary(scale)
    return (
        lambda: solvers.solve(graph).values.mean(),
        "a loop into QuantEcon",
        lambda: solved(quantecon(*tables(graph))),
    )


def from_arrays(scale: int) -> Contest:
    given = arrays(scale)
    return (
        lambda: solvers.solve(solvers.from_arrays(*given), discount=0.97).values.mean(),
        "QuantEcon",
        lambda: solved(quantecon(*given)),
    )


def from_gymnasium(scale: int) -> Contest:
    from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

    env = FrozenLakeEnv(desc=generate_random_map(round(30 * scale**0.5), p=0.95, seed=1))

    def by_quantecon() -> float:
        rewards, entries = np.zeros((len(env.P), 4)), [[], [], [], []]
        for state, actions in env.P.items():
            for action, outcomes in actions.items():
                entries[action] += [(chance, state, after) for chance, after, _, _ in outcomes]
                rewards[state, action] = sum(each[0] * each[2] for each in outcomes)
        columns = (zip(*each, strict=True) for each in entries)
        return solved(quantecon([sparse.csr_matrix((p, (i, j))) for p, i, j in columns], rewards))

    return (
        lambda: solvers.solve(solvers.from_gymnasium(env), discount=0.97).values.mean(),
        "a loop into QuantEcon",
        by_quantecon,
    )


def to_csv(scale: int, folder: Path) -> Contest:
    graph, file = slippery(scale), folder / "table.csv"
    solution = solvers.solve(graph)

    def by_hand() -> None:
        with file.open("w", newline="") as sheet:
            elements = map(graph.element, graph)
            csv.writer(sheet).writerows(
                zip(elements, solution.values, solution.policy, strict=True)
            )

    return lambda: solution.to_csv(file), "csv.writer on the elements", by_hand


def in_networkx(algorithm: Callable[[Any], Any], scale: int) -> Contest:
    # A new graph each time, since a graph keeps the rows that it has served.
    fresh, plain = [slippery(scale).task.expand() for _ in range(4)], ordinary(scale)
    return lambda: algorithm(fresh.pop()), "an ordinary graph", lambda: algorithm(plain)


def features(folder: Path) -> Iterator[tuple[str, Callable[[int], Contest], float]]:
    for name, feature in {
        "Matrices": matrices,
        "Python functions": python_functions,
        "Python functions, with a reward function": reward_function,
        "Abelian, with listed walls": walls,
        "Abelian, with walls by a predicate": partial(walls, listed=False),
        "A horizon of 40": horizon,
        "The best ε-soft policy": soft,
        "Regret": regret,
        "Exact evaluation": exact,
        "Total variation": total_variation,
        "Reading and solving a NetworkX graph": from_networkx,
        "Reading and solving arrays": from_arrays,
        "Reading and solving Gymnasium's table": from_gymnasium,
        "Writing CSV": partial(to_csv, folder=folder),
    }.items():
        yield name, feature, 1
    for name, algorithm in {
        "shortest paths": lambda g: max(nx.single_source_shortest_path_length(g, 1).values()),
        "Dijkstra": lambda g: nx.dijkstra_path_length(g, len(g) - 1, 0, "probability"),
        "paths to a target": lambda g: len(nx.ancestors(g, 0)),
        "strong components": nx.number_strongly_connected_components,
        "PageRank": lambda g: nx.pagerank(g, weight="probability")[0],
        "all edges": lambda g: sum(reward for _, _, reward in g.edges(data="reward")),
        "writing an edge list": lambda g: nx.write_edgelist(g, folder / "edges", data=["action"]),
    }.items():
        yield f"NetworkX, {name}", partial(in_networkx, algorithm), 1 / 2.5


def run(only: str) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for name, feature, target in features(Path(folder)):
            for scale in (1, 10) if only.casefold() in name.casefold() else ():
                ours, baseline, theirs = feature(scale)
                gc.freeze()  # Or else every collection walks the ordinary graphs that are kept.
                megabytes = added_megabytes(ours)
                seconds, answer = best_time(ours, budget=2)
                peer_seconds, expected = best_time(theirs, budget=2)
                assert answer == expected or math.isclose(
                    answer, expected, rel_tol=1e-4, abs_tol=1e-5
                )
                work = f"{name}{', ten times the size' * (scale > 1)}"
                yield Row(work, seconds, baseline, peer_seconds, target, megabytes)
