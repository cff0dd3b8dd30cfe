"""Redraw the figures in this folder: `python figures/draw.py`, or name some to draw only those."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

import cayley
import solvers
from cayley import Reward, Task, gallery

PIXELS, MOST_BYTES = 1300, 250_000
A5 = "<a, b | a^2, b^3, (ab)^5>"
MAZE = """
    S..#....
    .#.#.##.
    .#...#..
    .####.#.
    ...#....
    ##.#.###
    ...#...G
"""
HANDS = {"Usable ace": True, "No usable ace": False}
SURFACE = {"surface": True, "limits": (-1, 1)}
AXES = ("dealer showing (ace = 1)", "player's sum")


def group(presentation: str, radius: int | None = None) -> Figure:
    return cayley.draw(Task(presentation).expand(radius))


def solved(task: Task, symmetry: bool = False, **options: Any) -> Figure:
    graph = task.expand(symmetry=symmetry)
    return cayley.draw(graph, solvers.solve(graph), **options)


def hyperbolic() -> Figure:
    graph = Task("<a, b | a^2, b^3, (ab)^7>").expand(radius=24)
    title = r"$\langle a, b \mid a^2, b^3, (ab)^7 \rangle$"
    return cayley.draw(graph, title=title, width=6)


def three_pictures() -> Figure:
    """A tiling, a solid and a maze, each from one short definition."""
    figure = Figure((15, 5.4))
    places = {"left": 0.01, "right": 0.99, "bottom": 0.01, "top": 0.92, "wspace": 0.04}
    disc, solid, cells = figure.subplots(1, 3, gridspec_kw=places)
    tiling = Task("<a, b | a^2, b^3, (ab)^7>").expand(radius=22)
    cayley.draw(tiling, ax=disc, title=r"$\langle a, b \mid a^2, b^3, (ab)^7 \rangle$")
    cayley.draw(Task("A5").expand(), ax=solid, layout="solid", labels=False, title="$A_5$")
    return solved(gallery.maze(MAZE, slip=0.1), ax=cells, title="A slippery maze, solved")


def sweeps(path: Path) -> None:
    graph = gallery.maze(MAZE).expand()
    solution = solvers.value_iteration(graph, trace=True)
    cayley.animate(graph, solution, path=path, title="Value iteration", seconds=0.5)


def walk_automaton() -> Figure:
    """The walk on the line, before its two ends are made one."""
    task = Task(
        "<a | >",
        names={name: f"a^{place}" for place, name in enumerate("ABCDE", -2)},
        actions={"left": "a^-1", "right": "a"},
        terminal=["a^-3", "a^3"],
        rewards=[Reward(1, entering="a^3")],
    )
    return cayley.draw(task.expand())


def walk_uniform() -> Figure:
    graph = gallery.random_walk().expand()
    return cayley.draw(graph, solvers.policy_evaluation(graph, exact=True), policy=False)


def walk_rounds() -> Figure:
    graph = gallery.random_walk().expand()
    firsts = {"the uniform policy": "uniform", "always going left": lambda _: "left"}
    figure = Figure((13, 4.4), layout="constrained")
    for ax, (name, first) in zip(figure.subplots(1, 2), firsts.items(), strict=True):
        solution = solvers.policy_iteration(graph, first, trace=True, exact=True)
        cayley.plot_rounds(solution, ax=ax, title=f"Policy iteration from {name}")
    return figure


def walk_learning() -> Figure:
    graph = gallery.random_walk().expand()
    exact = solvers.policy_evaluation(graph)
    learners = {"Monte Carlo": solvers.mc_prediction, "TD": solvers.td_prediction}
    marks = [5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000]
    runs = {
        name: solvers.repeat(learner, graph, runs=100, episodes=1000, checkpoints=marks)
        for name, learner in learners.items()
    }
    figure = Figure((11, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    cayley.plot_learning(runs, exact, state="B", ax=left, title="One state")
    return cayley.plot_learning(runs, exact, ax=right, title="All five states")


def on_table(usable: bool, hand: tuple[Any, ...]) -> tuple[int, int] | None:
    """Place the hands in which the player decides, by the dealer's card and the player's sum."""
    return (hand[1], hand[0]) if isinstance(hand[0], int) and hand[2] == usable else None


def blackjack(title: str, plot: Any, results: dict[str, Any], **options: Any) -> Figure:
    """Plot each result in a column, with and without a usable ace."""
    figure = Figure((4.6 * len(results), 7.4), layout="constrained")
    figure.suptitle(f"Blackjack: {title}", size=15)
    kind = {"projection": "3d"} if options.get("surface") else {}
    rows = figure.subplots(2, len(results), subplot_kw=kind)
    for row, (hand, usable) in zip(rows, HANDS.items(), strict=True):
        for ax, (name, result) in zip(row, results.items(), strict=True):
            place = partial(on_table, usable)
            plot(result, place=place, axis_names=AXES, ax=ax, title=f"{hand}, {name}", **options)
    return figure


def cautious_play() -> dict[str, Any]:
    graph = gallery.blackjack().expand()

    def cautious(hand: tuple[Any, ...]) -> str:
        return "stick" if hand[0] >= 20 else "hit"

    return {
        f"{count:,} episodes": solvers.mc_prediction(graph, cautious, episodes=count)
        for count in (10_000, 500_000)
    } | {"exact": solvers.policy_evaluation(graph, cautious)}


def best_play() -> dict[str, Any]:
    graph = gallery.blackjack().expand()
    learned = solvers.mc_exploring_starts(graph, episodes=10_000_000)
    return {"exploring starts": learned, "exact": solvers.solve(graph)}


def tic_tac_toe() -> Figure:
    task = gallery.tic_tac_toe()
    opening, solution = task.expand(radius=2, symmetry=True), solvers.solve(task.expand())
    return cayley.draw(opening, solution, title="The first moves, against a random opponent")


def mixing() -> Figure:
    swaps = gallery.random_swaps(7, lazy=True)
    shuffles = {"top to random": gallery.top_to_random(7), "lazy random swaps": swaps}
    curves = {
        name: solvers.total_variation(task.expand(), steps=30) for name, task in shuffles.items()
    }
    return cayley.plot_mixing(curves, title="Shuffling seven cards")


FIGURES: dict[str, Callable[[], Figure]] = {
    "three-pictures": three_pictures,
    "hyperbolic": hyperbolic,
    "football": lambda: cayley.draw(Task("A5").expand(), layout="solid", labels=False, width=5),
    "wallpaper": lambda: cayley.draw(Task("p6m").expand(radius=11), width=5),
    "dic3": lambda: cayley.draw(Task("Dic3").expand(), cosets=["a"]),
    "f21": lambda: cayley.draw(Task("F21").expand(), cosets=["a"]),
    "hanoi": lambda: cayley.draw(gallery.hanoi(3).expand()),
    "maze": lambda: solved(gallery.maze(MAZE), route=(0, 0)),
    "windy": lambda: solved(gallery.windy_gridworld(), route="start"),
    "route": lambda: cayley.draw(gallery.hanoi(3).search()),
    "random-walk-automaton": walk_automaton,
    "random-walk": lambda: cayley.draw(gallery.random_walk().expand()),
    "random-walk-uniform": walk_uniform,
    "random-walk-solution": lambda: solved(gallery.random_walk()),
    "random-walk-rounds": walk_rounds,
    "random-walk-learning": walk_learning,
    "blackjack-prediction": lambda: blackjack(
        "the value of sticking only on 20 or 21", cayley.plot_values, cautious_play(), **SURFACE
    ),
    "blackjack-policy": lambda: blackjack("the best policy", cayley.plot_policy, best_play()),
    "blackjack-values": lambda: blackjack(
        "the best policy's values", cayley.plot_values, best_play(), **SURFACE
    ),
    "tic-tac-toe": tic_tac_toe,
    "d6": lambda: group("<r, s | r^6, s^2, (rs)^2>"),
    "s4": lambda: group("<a, b, c | a^2, b^2, c^2, (ab)^3, (bc)^3, (ac)^2>"),
    "a5": lambda: group(A5),
    "a5-policy": lambda: solved(
        Task(A5, terminal="e", step_reward=-1), route="abab^-1abab^-1ab", labels=False
    ),
    "psl27": lambda: group("<a, b | a^2, b^3, (ab)^7, [a, b]^4>"),
    "torus": lambda: solved(gallery.torus(5, slip=0.2)),
    "free-group": lambda: group("<a, b | >", radius=3),
    "reduced": lambda: solved(gallery.torus(8), symmetry=True),
    "pancake-7": lambda: solved(gallery.pancake(7)),
    "pancake-9": lambda: solved(gallery.pancake(9, slip=0.2)),
    "mixing": mixing,
}


FILMS = {"sweeps": sweeps}


def main(names: list[str], folder: Path = Path(__file__).parent) -> None:
    for name in names or [*FIGURES, *FILMS]:
        if name in FILMS:
            FILMS[name](folder / f"{name}.gif")
            continue
        path = folder / f"{name}.png"
        figure = FIGURES[name]()
        figure.savefig(path, dpi=min(PIXELS / max(figure.get_size_inches()), 200))
        with Image.open(path) as saved:
            image = saved.convert("RGB")
        # A palette puts bands in the colour bar, so it is only for files that would be large.
        if path.stat().st_size > MOST_BYTES:
            image = image.quantize(256, Image.Quantize.MAXCOVERAGE)
        image.save(path, optimize=True)
        print(path)


if __name__ == "__main__":
    main(sys.argv[1:])
