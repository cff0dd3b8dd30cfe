"""What the rewards alone tell of a process, before any value is known."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import spans
from solvers.numerics.vectors import Numbers
from solvers.planning.process import Coefficients, Process, Transitions
from solvers.planning.process.backups import target_of
from solvers.planning.process.searches import almost_surely_reaching
from solvers.support.jit import adaptive
from solvers.support.numbers import Flags, Ints

EQUAL_PRIZES = 8
"""Prizes that differ by no more than this many backups' rounding were meant to be equal."""


class Payoffs(NamedTuple):
    """For every pair, `ceiling` × its chance of finishing − its reward ≥ `cost`."""

    cost: float = -inf
    ceiling: Any = inf
    even: bool = False
    """Whether every policy that finishes earns the ceiling …"""
    spread: float = 0
    """… to within this."""
    most: float = inf
    """No policy that finishes earns more, even allowing for rounding."""


def payoffs_of(process: Process) -> Payoffs:
    """Find whether going on always costs, and what finishing can pay at most."""
    if (greatest := process.reward.max()) < 0:
        return Payoffs(float(-greatest), 0)
    if process.stop_probability:
        return Payoffs()
    choices, ending, goes_on = _endings(process)
    if not len(choices):
        return Payoffs()
    rewards = process.reward[choices]
    cost = -process.reward[goes_on].max() if goes_on.any() else abs(rewards).max()
    if cost < 0:
        return Payoffs()

    zero = cost * 0
    prizes = (rewards + cost) / ending
    ceiling = prizes.max()
    rounding = error = zero
    if not process.exact:
        rounding = process.precision * abs(ceiling)
        error = 2 * rounding + process.reward_error / ending.min()
    if cost or not process.reward_free[goes_on].all():
        return Payoffs(float(cost), max(ceiling, zero) + error)
    spread = ceiling - prizes.min() + error
    is_even = spread <= EQUAL_PRIZES * rounding
    return Payoffs(0, ceiling, bool(is_even), float(spread), float(ceiling + error))


def surely_best(process: Process, payoffs: Payoffs) -> tuple[Flags, Flags]:
    """Return the states that can be sure of the ceiling, and the pairs that keep them so.

    That is for a process whose steps never pay, and whose finishes pay at most the ceiling.
    """
    every = np.arange(len(process))
    ending = process.zeros(int(process.graph.first_pair[-1]))
    _write_endings(process.graph, process.terms, every, ending)
    choices = process.choices()
    best = payoffs.ceiling * ending
    is_best = process.reward[choices] >= best - EQUAL_PRIZES * process.precision * abs(best)
    is_best &= (ending > 0) | process.reward_free[choices]
    states, pairs = almost_surely_reaching(process, process.terminal, is_best)
    return states & ~process.terminal, pairs


def _endings(process: Process) -> tuple[Ints, Numbers, Flags]:
    """Return the choice and the chance of each pair that can end; and the choices that may not."""
    graph = process.graph
    near = np.flatnonzero(next_to_terminal(process))
    counts = graph.first_pair[near + 1] - graph.first_pair[near]
    choices = spans(graph.first_choice[graph.rule[near]], counts)
    ending = process.zeros(len(choices))
    _write_endings(graph, process.terms, near, ending)
    ends = np.asarray(ending > 0)

    if process.direct:
        goes_on = np.ones(len(process.reward), bool)
        goes_on[choices] = False
    else:  # A choice goes on if any state that is far from the end has it.
        rules = np.zeros(len(process.sense), bool)
        rules[np.delete(graph.rule, near)] = True
        goes_on = np.repeat(rules, np.diff(graph.first_choice))
    goes_on[choices[~ends]] = True
    return choices[ends], ending[ends], goes_on


def next_to_terminal(process: Process) -> Flags:
    """Flag the states that have a terminal one among their neighbours."""
    near = np.zeros(len(process), bool)
    _flag_next_to(process.graph, process.terms.terminal, near)
    return near


@adaptive
def _flag_next_to(graph: Transitions, goals: Flags, near: Flags) -> None:
    state = 0
    for slot in range(len(graph.neighbours)):
        if goals[np.uint32(graph.neighbours[slot])]:
            while graph.first_slot[state + 1] <= slot:
                state += 1
            near[state] = True


@adaptive
def _write_endings(graph: Transitions, terms: Coefficients, states: Ints, ending: Numbers) -> None:
    """Add up the chance of ending for each pair of `states`, one after another."""
    place = 0
    for state in states:
        rule = graph.rule[state]
        for choice in range(graph.first_choice[rule], graph.first_choice[rule + 1]):
            for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                target = target_of(graph, terms, graph.first_slot[state], np.uint64(outcome))
                if terms.terminal[target]:
                    ending[place] += terms.probability[outcome]
            place += 1
