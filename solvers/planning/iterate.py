"""The iterations. Each takes a process in which every state can finish, and not finishing loses."""

from collections.abc import Callable
from itertools import count
from math import log
from typing import Any

import numpy as np

from solvers.numbers import Floats, Ints
from solvers.planning.backups import improve, survey, sweep, wave_size
from solvers.planning.chains import evaluate, evaluate_partly
from solvers.planning.process import Numbers, Process
from solvers.planning.searches import FAR, approach, distances, links
from solvers.progress import report

Goal = Callable[[Numbers], Any]
"""Gives the change in one backup that is small enough for these values."""


def no_picks(process: Process) -> Ints:
    """Return −1 for each state."""
    return np.full(len(process), -1, np.int32)


def greedy(process: Process, values: Numbers) -> Ints:
    """Return each state's first best choice."""
    picks = no_picks(process)
    survey(process, values, picks=picks)
    return picks


def finishing(process: Process, picks: Ints | None = None, spare: Ints | None = None) -> Ints:
    """Return a policy that finishes: `picks` where they can, else `spare`, else the nearest way."""
    if picks is not None:
        if process.leak:
            return picks
        stuck = distances(links(process, process.pairs(picks)), process.terminal) == FAR
        if stuck.any():
            picks = np.where(stuck, finishing(process) if spare is None else spare, picks)
        return picks
    picks = np.where(process.terminal, np.int32(-1), np.int32(0))
    if process.most_choices > 1:
        approach(process, process.pairs(), process.terminal, picks)
    return picks


def first_guess(process: Process, distance: Ints) -> Floats:
    """Guess the values from the distances, with room for `sweep` after them.

    The guess is exact for sure moves of one cost. Otherwise it errs low, since a sweep carries
    good news all the way out from the goal, but bad news only one step.
    """
    values = np.zeros(len(process) + wave_size(process))
    graph = process.graph
    first, last = graph.first_choice[graph.rule[-1] : graph.rule[-1] + 2]
    if first < last and (cost := process.reward[first:last].mean()) < 0:
        likeliest = process.probability[
            graph.first_outcome[first] : graph.first_outcome[last]
        ].max()
        steps = np.arange(np.max(distance, where=distance < FAR, initial=0) + 2) / likeliest**2
        steps[-1] = np.inf
        if process.leak:
            steps = (1 - process.discount**steps) / process.leak
        np.take(cost * steps, distance, out=values[: len(process)], mode="clip")
    return values


def iterate_values(process: Process, values: Floats, goal: Goal, sweeps: int, delay: int) -> bool:
    """Improve `values` in place, `sweeps` times for each improvement; say if they met `goal`.

    Gives up where it would be slow, which it begins to judge after `delay` rounds.
    """
    own, changes = values[: len(process)], []
    enough = np.inf
    while True:
        changes.append(change := sweep(process, values))
        report("Sweeping", len(changes))
        if change <= 4 * enough or len(changes) > delay:
            enough = max(goal(own), process.noise(own) / 4)
        if change <= enough:
            return True
        if len(changes) > delay + 3:
            fall = log(changes[-4] / change) / 3
            if not enough or not fall * (delay + 60) > log(change / enough):
                return False
        if sweeps > 1:
            evaluate_partly(process, greedy(process, own), own, sweeps - 1)


def iterate_policies(
    process: Process, picks: Ints, values: Numbers, goal: Goal, accuracy: float = 0
) -> Numbers:
    """Improve `picks` in place until no switch gains more than the goal; return their values.

    The picks must finish. Early policies are evaluated only to `accuracy`. A minimiser switches
    only when the maximiser has no gain left (Hoffman and Karp, 1966), which cannot cycle.
    """
    seen, setbacks, total = set(), 0, -np.inf
    for rounds in count(1):
        report("Improving the policy", rounds)
        values = evaluate(process, picks, values, max(accuracy, goal(values) / 2))
        if not process.exact and not np.isfinite(values).all():
            break
        margin = 0 if process.exact else max(goal(values) / 2, process.noise(values))
        better, ahead = picks.copy(), values.copy()
        gain = process.most_choices > 1 and improve(
            process, ahead, better, margin, 1, rounds % 2 == 0
        )
        if not gain and process.contested and accuracy <= margin:
            gain, total = improve(process, ahead, better, margin, -1), -np.inf
        elif accuracy <= margin and not process.exact:
            # Rounding can make a loss look like a gain. The certificate will judge what is left.
            setbacks += values.sum() <= total
            total = max(total, values.sum())
        if accuracy <= margin:
            if not gain or setbacks > 10 or (key := hash(picks.tobytes())) in seen:
                break
            seen.add(key)
        if gain:
            picks[:] = finishing(process, better, picks)
        values, accuracy = ahead, min(accuracy / 2, float(gain) / 30)
    return values
