"""The features that the suite `growth` times. Their files go to the current folder."""

import io
import json
import pickle
import shlex
from collections.abc import Callable
from contextlib import redirect_stdout
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

import cayley
import solvers
from benchmarks.functions import car_rental
from cayley import Reward, Task, gallery


class Feature(NamedTuple):
    sizes: tuple[int, int]
    given: Callable[[int], Any]
    """Makes the input of a size. This is not timed."""
    work: Callable[[Any], Any]
    growth: float = 10
    """How many times larger the second job is than the first: its edges, or its output."""


def strip(n: int, **keywords: Any) -> Task:
    """A torus of 100 n states, with a goal."""
    group = cayley.abelian({"x": n, "y": 100})
    return Task(group, **{"terminal": "e", "step_reward": -1, "discount": 0.95} | keywords)


def slippery(n: int) -> Any:
    return strip(n, slip=0.2).expand()


def solved(n: int) -> Any:
    return solvers.solve(slippery(n))


def paying(reward: Any, **conditions: Any) -> Callable[[int], Task]:
    return lambda n: strip(n, rewards=[Reward(reward, **conditions)])


def modelled(task: Task) -> Any:
    return task.expand().model


def planned(task: Task) -> Any:
    return solvers.solve(task.expand()).start_value


def sticky_actions(place: tuple[int, int]) -> dict[str, Any]:
    chance = 1 / (2 + place[0] + place[1] / 100)
    return {"x": "x", "y": {"y": chance, "e": 1 - chance}}


def prizes_everywhere(n: int) -> Task:
    return strip(n, rewards=[Reward(x / 7, entering=divmod(x, 100)) for x in range(100 * n)])


def ring_of_functions(n: int) -> Task:
    moves = {"a": lambda x: (x + 1) % n}
    return Task(cayley.functions(moves, 0, inverses={"a": lambda x: (x - 1) % n}))


def stacks(count: int) -> list[Any]:
    random = np.random.default_rng(0)
    return [tuple(random.permutation(12).tolist()) for _ in range(count)]


def laps(n: int) -> Any:
    return strip(n, terminal=None, discount=1, slip=0.2, rewards=Reward(9, entering="e")).expand()


def path_within(horizon: int) -> Any:
    ring = Task("<a | a^3001>", terminal="e", step_reward=-1)
    return solvers.solve(ring, horizon=horizon).path(f"a^{horizon - 1}")


def with_best_policy(n: int) -> tuple[Any, Any]:
    model = solvers.from_networkx(random_graph(n, reward=lambda random: random.random()))
    return model, solvers.solve(model).policy


def jumps(n: int) -> Task:
    """A ring of 2 n states with n jumps that slip, and a prize."""
    actions = [f"a^{length}" for length in range(1, n + 1)]
    prize = Reward(5, entering="a")
    return Task(f"<a | a^{2 * n}>", actions=actions, slip=0.1, rewards=[prize], discount=0.9)


def random_graph(n: int, **edge: Any) -> nx.DiGraph:
    """A ring with chords. Each keyword is a function that draws an attribute of an edge."""
    random = np.random.default_rng(n)
    graph = nx.DiGraph(discount=0.9)
    for node, targets in enumerate(random.integers(n, size=(n, 3)).tolist()):
        for target in (node + 1) % n, *targets:
            graph.add_edge(node, target, **{name: draw(random) for name, draw in edge.items()})
    return graph


def game(n: int) -> nx.DiGraph:
    """Two players move a token, and one state in fifty ends the game with a win or a loss."""
    graph = random_graph(n)
    graph.graph.clear()
    for node, data in graph.nodes(data=True):
        data.update(turn="opponent" if node % 2 else "agent", terminal=node % 50 == 7)
    for _, target, data in graph.edges(data=True):
        data["reward"] = {7: 1, 57: -1}.get(target % 100, 0)
    return graph


def by_outcome(n: int) -> tuple[Any, Any]:
    moves = solvers.to_arrays(slippery(n)).P
    return moves, [sparse.csr_array((np.sin(P.indices), P.indices, P.indptr)) for P in moves]


def to_file(model: Any) -> str:
    solvers.to_umb(model, "model.umb")
    return "model.umb"


def twsearch_file(n: int) -> str:
    def move(name: str, pieces: list[int]) -> str:
        return f"{name}\nBEAD\n{' '.join(map(str, pieces))}\nEnd\n"

    solved = list(range(1, n + 1))
    moves = [move(f"Move F{k}x", solved[k::-1] + solved[k + 1 :]) for k in range(n - 5, n)]
    Path("ring.tws").write_text("".join([f"Set BEAD {n} 2\n", move("Solved", solved), *moves]))
    return "ring.tws"


def kpuzzle_file(n: int) -> str:
    flat = [0] * n
    turn = {"BEAD": {"permutation": [1, 2, 0, *range(3, n)], "orientationDelta": flat}}
    puzzle = {
        "orbits": [{"orbitName": "BEAD", "numPieces": n, "numOrientations": 2}],
        "defaultPattern": {"BEAD": {"pieces": list(range(n)), "orientation": flat}},
        "moves": {"T": turn},
    }
    Path("ring.json").write_text(json.dumps(puzzle))
    return "ring.json"


def gap_file(n: int) -> str:
    Path("ring.gap").write_text(gap_session(n).replace("gap> ", ""))
    return "ring.gap"


def slippery_route(distance: int) -> Any:
    plane = Task(cayley.abelian({"x": 0, "y": 0}), terminal="e", step_reward=-1, slip=0.2)
    return plane.search((distance, 0))


def gap_session(n: int) -> str:
    cycle = ",".join(map(str, range(1, n + 1)))
    return f"gap> a := ({cycle});;\ngap> b := (1,2);;\ngap> G := Group(a, b);;"


def maze_text(n: int) -> str:
    """Forty rows of n cells, with one wall in six."""
    cells = np.where(np.random.default_rng(n).random((40, n)) < 1 / 6, "#", ".")
    cells[0] = cells[:, -1] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return "\n".join(map("".join, cells))


def special_linear(prime: int, **keywords: Any) -> Any:
    return cayley.matrices({"s": [[0, -1], [1, 0]], "t": [[1, 1], [0, 1]]}, prime, **keywords)


def lazy_walk(group: Any, *moves: str) -> Any:
    return Task(group, actions=["e", *moves]).expand()


def refused(work: Callable[[Any], Any]) -> Callable[[Any], None]:
    def attempt(given: Any) -> None:
        try:
            work(given)
        except (solvers.InputError, solvers.LimitError):
            return
        raise AssertionError("It was not refused.")

    return attempt


def command(line: str) -> None:
    from cayley.cli.app import app

    with redirect_stdout(io.StringIO()):
        app(shlex.split(line), standalone_mode=False)


def typed(line: str, sizes: tuple[int, int], growth: float = 10) -> dict[str, Feature]:
    return {f"`cayley {line.format('…')}`": Feature(sizes, line.format, command, growth)}


def drawn(sizes: tuple[int, int], given: Any, path: str = "a.png", **options: Any) -> Feature:
    return Feature(sizes, given, lambda graph: cayley.draw(graph, path=path, **options))


def labels(graph: Any) -> Any:
    return list(graph.nodes(data="label"))


def expanded(make: Callable[[int], Task]) -> Callable[[int], Any]:
    return lambda n: make(n).expand()


def ball(group: str) -> Callable[[int], Any]:
    return lambda radius: Task(group).expand(radius=radius)


STRIP = (50, 500)
LONG_STRIP = (300, 3000)
NODES = (3000, 30_000)
PRIMES = (19, 41)
SIDES = (100, 316)
HEPTAGONS = "<a, b | a^2, b^3, (ab)^7>"
COXETER = "<a, b, c, d | a^2, b^2, c^2, d^2, (ab)^5, (bc)^5, (cd)^5, (ad)^5, (ac)^3, (bd)^3>"
BRAIDS = "<a, b, c | aba = bab, bcb = cbc, ac = ca>"
KNOT = "<a, b | a^-1 b a b^-1 a b = b a^-1 b a>"

FEATURES = {
    # Tasks with Python functions.
    "A reward function": Feature(STRIP, paying(lambda x, a, y: y[0] % 7 / 10), modelled),
    "A reward function, all values different": Feature(
        STRIP, paying(lambda x, a, y: (x[0] + y[1] / 101) ** 0.5), modelled
    ),
    "A vectorized reward, all values different": Feature(
        STRIP, paying(lambda x, a, y: (x[:, 0] + y[:, 1] / 101) ** 0.5, vectorized=True), modelled
    ),
    "A reward function that gives distributions": Feature(
        STRIP, paying(lambda x, a, y: {y[1]: 0.25, -1: 0.75}), modelled
    ),
    "A random reward for entering by a predicate": Feature(
        STRIP, paying({3: 0.5, 0: 0.5}, entering=lambda x: sum(x) % 9 == 0), modelled
    ),
    "A Reward for each state": Feature((20, 200), prizes_everywhere, modelled),
    "Terminal by a predicate": Feature(
        STRIP, lambda n: strip(n, terminal=lambda x: x[1] == 50 and x[0] % 2), modelled
    ),
    "Actions by a function": Feature(
        STRIP, lambda n: strip(n, actions=lambda x: ["x", "y", "xy"][: 2 + x[1] % 2]), modelled
    ),
    "Actions by a function, with slip and own probabilities": Feature(
        (5, 50), lambda n: strip(n, slip=0.1, actions=sticky_actions), modelled
    ),
    "Jack's car rental": Feature((7, 14), car_rental, planned, 15),
    "Functions with inverses": Feature((5000, 50_000), ring_of_functions, modelled),
    "Functions that never close, refused": Feature(
        (10_000, 100_000),
        int,
        refused(lambda n: Task(cayley.functions({"a": lambda x: x + 1}, 0)).expand(max_states=n)),
    ),
    # Groups.
    "A named group": Feature(PRIMES, "SL(2,{})".format, lambda name: Task(name).expand()),
    "A ball in a wallpaper group": Feature((40, 126), int, ball("p6m")),
    "A ball in a Coxeter group": Feature((9, 11), int, ball(COXETER), 8),
    "A ball in a braid group": Feature((7, 9), int, ball(BRAIDS)),
    "A ball in an automatic group": Feature((8, 10), int, ball(KNOT), 8),
    "Cosets of matrices": Feature(
        (19, 61), int, lambda p: Task(special_linear(p, subgroup=["t"])).expand()
    ),
    "Cosets of permutations": Feature(
        (7, 8), "S{}".format, lambda name: Task(cayley.group(name, ["a"])).expand(), 8
    ),
    "A pasted GAP session": Feature((3000, 30_000), gap_session, cayley.group),
    "A twsearch file": Feature((1000, 10_000), twsearch_file, cayley.load),
    "A KPuzzle file": Feature((1000, 10_000), kpuzzle_file, cayley.load),
    "A GAP file": Feature((1000, 10_000), gap_file, cayley.load),
    "Growth without the graph": Feature((9, 10), gallery.lrx, Task.growth),
    "Size without the graph": Feature((20, 200), int, lambda n: gallery.topspin(n).size()),
    "Routes": Feature((5, 50), stacks, gallery.pancake(12).search),
    "A route with luck": Feature((4, 40), int, slippery_route),
    # The gallery.
    "A cube": Feature((6, 13), int, gallery.cube),
    "A maze": Feature((100, 1000), maze_text, lambda text: planned(gallery.maze(text, slip=0.1))),
    "Nim": Feature((5, 12), lambda n: gallery.nim((n, n + 1, n + 2)), planned, 18),
    "Hanoi": Feature((7, 9), gallery.hanoi, planned),
    "The gambler": Feature((100, 316), gallery.gambler, planned),
    "The riffle shuffle": Feature((6, 7), gallery.riffle_shuffle, solvers.mixing_time, 15),
    "The sliding puzzle": Feature(
        (6, 10), int, lambda radius: gallery.sliding_puzzle(4).expand(radius), 20
    ),
    # Planning and walks.
    "Average reward": Feature((10, 100), laps, partial(solvers.solve, criterion="average")),
    "A game with cycles": Feature(NODES, lambda n: solvers.from_networkx(game(n)), solvers.solve),
    "A horizon, and its path": Feature((150, 1500), int, path_within),
    "Q values": Feature(LONG_STRIP, solved, lambda found: copy(found).q_values),
    "A policy as an array, with an action for each state": Feature(
        NODES, with_best_policy, lambda given: solvers.policy_evaluation(*given)
    ),
    "A policy as a function": Feature(
        STRIP, slippery, lambda graph: solvers.policy_evaluation(graph, lambda x: "xy"[x[1] % 2])
    ),
    "Total variation": Feature(
        LONG_STRIP, slippery, lambda graph: solvers.total_variation(graph, steps=50)
    ),
    "Mixing time": Feature(
        PRIMES, lambda p: lazy_walk(special_linear(p), "s", "t"), solvers.mixing_time
    ),
    "Spectral gap, reversible": Feature(
        PRIMES,
        lambda p: lazy_walk(special_linear(p), "s", "t", "s^-1", "t^-1"),
        solvers.spectral_gap,
    ),
    "Spectral gap, not reversible": Feature(
        PRIMES, lambda p: lazy_walk(special_linear(p), "s", "t"), solvers.spectral_gap
    ),
    "Spectral gap of a torus": Feature(
        (50, 158),
        lambda n: lazy_walk(cayley.abelian({"x": n, "y": n}), "x", "y"),
        solvers.spectral_gap,
    ),
    # In and out.
    "Labels of vectors": Feature(LONG_STRIP, slippery, labels),
    "Labels of matrices": Feature(PRIMES, lambda p: Task(special_linear(p)).expand(), labels),
    "Labels of words": Feature((25, 33), ball(HEPTAGONS), labels),
    "CSV": Feature(LONG_STRIP, solved, lambda found: found.to_csv("table.csv")),
    "Pickling a graph": Feature(
        LONG_STRIP, slippery, lambda graph: pickle.loads(pickle.dumps(graph))
    ),
    "Arrays out": Feature(LONG_STRIP, slippery, solvers.to_arrays),
    "Arrays in, with rewards by outcome": Feature(
        LONG_STRIP, by_outcome, lambda given: solvers.from_arrays(*given)
    ),
    "UMB out": Feature((100, 1000), slippery, to_file),
    "UMB in": Feature((100, 1000), lambda n: to_file(slippery(n)), solvers.from_umb),
    "NetworkX in, with weights": Feature(
        NODES,
        lambda n: random_graph(n, weight=lambda random: random.random()),
        lambda graph: solvers.from_networkx(graph, {"weight": "weight"}),
    ),
    "NetworkX in, with random rewards": Feature(
        NODES,
        lambda n: random_graph(n, reward=lambda random: {int(random.integers(50)): 0.5, -1: 0.5}),
        solvers.from_networkx,
    ),
    "Slip with many actions, solved": Feature((100, 316), jumps, planned),
    "Slip with many actions, as arrays": Feature((50, 108), jumps, solvers.to_arrays),
    "Slip with many actions, as UMB": Feature((130, 410), jumps, to_file),
    # The command line.
    **typed("solve torus n={} slip=0.1 --json --csv a.csv", SIDES),
    **typed("solve torus n={} --all", (30, 95)),
    **typed("evaluate burnt-pancake n={} slip=0.1", (5, 6), 14),
    **typed("solve torus n={} terminal=x --criterion average", (30, 95)),
    **typed("export torus n={} slip=0.1 --to a.npz", SIDES),
    **typed("info dihedral n={} --growth", (20_000, 200_000)),
    **typed("walk top-to-random n={} --gap", (7, 8)),
    # Pictures.
    "Picture in the disc": drawn((16, 26), ball(HEPTAGONS), layout="disc"),
    "Picture of a solid": drawn((6, 60), expanded(gallery.dihedral), layout="solid"),
    "Picture of cosets": drawn((20, 200), lambda n: Task(f"D{n}").expand(), cosets=["r^2"]),
    "Picture of a maze": drawn((6, 60), lambda n: gallery.maze(maze_text(n)).expand()),
    "Picture with own colours": drawn((14, 44), expanded(gallery.torus), vertex_colors=sum),
    "Picture in TikZ": drawn((14, 44), expanded(gallery.torus), "a.tex"),
    "Picture in HTML": drawn((14, 44), expanded(gallery.torus), "a.html"),
    "Picture of rounds": Feature(
        (4, 9),
        expanded(gallery.gridworld),
        lambda graph: cayley.animate(
            graph, solvers.value_iteration(graph, trace=True), path="a.gif"
        ),
    ),
}
