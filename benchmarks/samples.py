"""How many steps `solvers.learn` needs, beside Q-learning tuned for each task.

A run is good once its value and its regret are within 2% of the optimum, or of the largest reward
if that is more. Q-learning is given more and more episodes until two runs in a row are good, and is
charged the steps of the first. It gets the best of a grid of settings on each task. `learn` is left
to stop by itself, and is charged every step. The last row stops it as Q-learning is stopped.

The figures in the columns for seconds are thousands of steps.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import geometric_mean, median
from typing import Any

import solvers
from benchmarks.harness import Row
from cayley import gallery

TASKS = {
    "cliff": gallery.cliff,
    "cliff with slip": partial(gallery.cliff, slip=0.1),
    "maze": gallery.maze,
    "gridworld 20 × 20": partial(gallery.gridworld, 20),
    "torus 10 × 10 with slip": partial(gallery.torus, 10, slip=0.2),
    "6 pancakes": partial(gallery.pancake, 6),
    "5 pancakes with slip": partial(gallery.pancake, 5, slip=0.2),
    "LRX 6": partial(gallery.lrx, 6),
    "blackjack": gallery.blackjack,
    "tic-tac-toe": gallery.tic_tac_toe,
}
PEER = "tuned Q-learning"
EPSILONS = (0.3, 0.1, 0.0)
STEP_SIZES = (None, 0.2, 1.0)
INITIAL_VALUES = (0, 1)
GROWTH = 1.4
"""Each run has this many times the episodes of the last."""
MOST_STEPS = 1_000_000
SEEDS = range(7)


def run(only: str) -> Iterator[Row]:
    rows = []
    stopped_early = []
    for name, make in TASKS.items():
        work = f"Thousands of steps to within 2%, {name}"
        if only.casefold() in work.casefold():
            ours, early, theirs = _compare(make().expand())
            stopped_early.append(early)
            rows.append(Row(f"{work} (stopped once good, {early:.1f})", ours, PEER, theirs))
            yield rows[-1]
    if len(rows) == len(TASKS):
        ours = geometric_mean(row.seconds for row in rows)
        theirs = geometric_mean(row.peer_seconds for row in rows)
        yield Row("Thousands of steps, geometric mean", ours, PEER, theirs, 2)
        work = "The same, where learn too is stopped once it is good"
        yield Row(work, geometric_mean(stopped_early), PEER, theirs, 2)


def _compare(graph: Any) -> tuple[float, float, float]:
    """Return the thousands of steps of `learn` left alone, of `learn` stopped, and of the peer."""
    best = solvers.solve(graph).start_value
    allowed = 0.02 * max(abs(best), abs(graph.model.rules.reward).max())

    def is_good(estimate: solvers.Estimate) -> bool:
        if not abs(estimate.start_value - best) <= allowed:
            return False
        return bool(best - solvers.policy_evaluation(graph, estimate).start_value <= allowed)

    def needed(learner: Callable[..., solvers.Estimate], most: float) -> float:
        counts = []
        for seed in SEEDS:
            counts.append(_steps_needed(partial(learner, graph, seed=seed), is_good, most))
            if counts.count(math.inf) > len(SEEDS) / 2:  # The others cannot move the median.
                return math.inf
        return median(counts)

    theirs: float = MOST_STEPS
    for epsilon, step_size, initial in product(EPSILONS, STEP_SIZES, INITIAL_VALUES):
        settings = {"epsilon": epsilon, "step_size": step_size, "initial_value": initial}
        theirs = min(theirs, needed(partial(solvers.q_learning, **settings), theirs))
    runs = [solvers.learn(graph, seed=seed) for seed in SEEDS]
    ours = median(each.steps if is_good(each) else math.inf for each in runs)
    return ours / 1000, needed(solvers.learn, MOST_STEPS) / 1000, theirs / 1000


def _steps_needed(
    learner: Callable[..., solvers.Estimate],
    is_good: Callable[[solvers.Estimate], bool],
    most: float,
) -> float:
    """Return the steps of the first of two good runs in a row, or inf if that is over `most`."""
    episodes = 1
    first_good = None
    while True:
        estimate = learner(episodes=episodes)
        if first_good is None and estimate.steps > most:
            return math.inf
        if not is_good(estimate):
            first_good = None
        elif first_good is None:
            first_good = estimate.steps
        else:
            return first_good
        episodes = math.ceil(GROWTH * episodes)
