"""Games with cycles at discount 1. Endless play is a draw, worth what was earned before it.

Three kinds are solved:

- where only the opponent still has choices, as a decision problem of its own;
- where all play finishes, like a discounted game (Shapley, 1953);
- where endless play earns nothing more, as when only finishing pays. With sure moves that is
  retrograde analysis. With chance, strategies that are best at a discount near enough to 1 are
  best at 1 too (Liggett and Lippman, 1969), and each is proved so against its best reply.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.vectors import Margin, largest
from solvers.planning.certificate.tolerance import negligible_value
from solvers.planning.criteria.total import Optimum, optimise
from solvers.planning.process import Process
from solvers.planning.process.quotient import with_fixed_choices
from solvers.planning.process.reading import discounting
from solvers.planning.process.rewrites import PairTable, all_maximising, mirrored, pair_table
from solvers.planning.process.searches import approach, end_components
from solvers.planning.settings import NotCertified, Settings
from solvers.support.errors import InputError, LimitError
from solvers.support.jit import adaptive
from solvers.support.numbers import Ints

__all__ = ["optimise_game"]

FLOAT_HORIZONS = (10**2, 10**4, 10**6, 10**8, 10**10)
"""The values of 1 / (1 − discount) to try. Beyond them, floats cannot solve the discounted game."""
EXACT_HORIZONS = tuple(10**2**doublings for doublings in range(1, 9))
"""The same for fractions, whose cost grows only with the digits."""
SHARES_OF_TOLERANCE = 8
"""The gap between two best replies takes half the tolerance, and their errors count twice."""


def optimise_game(process: Process, settings: Settings) -> Optimum:
    """Return the value of a game with no discount, and strategies that guarantee it.

    Raises
    ------
    InputError
        If both sides have choices, and play can go on for ever while rewards add up.
    """
    if not _agent_has_choices(process):
        return _best_reply(process, settings)
    if process.deterministic:
        rows = pair_table(process)
        if (np.asarray(rows.reward == 0) | process.terminal[rows.target]).all():
            return _retrograde_analysis(process, rows)
    _, is_repeatable = end_components(process, process.pairs())
    if not is_repeatable.any():
        return optimise(process, settings)
    paying = process.states_with(is_repeatable & ~process.reward_free[process.choices()])
    if paying.any():
        raise InputError(
            f"Play can go round a cycle through {settings.label(int(paying.argmax()))} for ever "
            "while rewards add up. At discount 1, a game with cycles is solved where only "
            "finishing pays, or where all play finishes. Give a discount below 1 or a horizon."
        )
    return _by_vanishing_discount(process, settings)


def _agent_has_choices(process: Process) -> bool:
    return bool((np.diff(process.graph.first_choice)[process.sense > 0] > 1).any())


def _best_reply(process: Process, settings: Settings) -> Optimum:
    """Return the optimum of a process in which at most one side has choices."""
    if not process.has_opponent:
        return optimise(all_maximising(process), settings)
    return optimise(mirrored(process), settings).negated()


def _retrograde_analysis(process: Process, rows: PairTable) -> Optimum:
    """Work back from the finishes: first the agent's wins from the best down, then its losses.

    What neither side can force is a draw. The winner takes the shortest way, and the loser the
    longest.
    """
    graph = process.graph
    first_arrival = offsets(np.bincount(rows.target, minlength=len(process)))
    arrivals = np.argsort(rows.target, kind="stable")
    side = process.sense[graph.rule]
    choice_counts = np.diff(graph.first_pair)
    values = process.zeros()
    policy = process.no_policy()

    for winner in (1, -1):
        prizes = np.flatnonzero(winner * rows.reward > 0)
        prizes = prizes[np.argsort(-winner * rows.reward[prizes], kind="stable")]
        amounts = rows.reward[prizes]
        is_new_amount = np.append(True, np.asarray(amounts[1:] != amounts[:-1]))
        first_prize = np.append(np.flatnonzero(is_new_amount), len(prizes))
        undecided = np.where(side == winner, 1, choice_counts).astype(np.int32)
        decider, rank = np.full((2, len(process)), -1, np.int64)
        queue = np.empty(len(rows.owner), np.int64)
        _attract(
            rows.owner,
            first_arrival,
            arrivals,
            prizes,
            first_prize,
            undecided,
            queue,
            decider,
            rank,
        )
        won = np.flatnonzero(decider >= 0)
        values[won] = amounts[rank[won]]
        policy[won] = decider[won] - graph.first_pair[won]

    is_drawn = (policy < 0) & ~process.terminal
    keeps_draw = process.by_pair(is_drawn) & np.asarray(rows.reward + values[rows.target] == 0)
    policy[is_drawn] = process.first_of(keeps_draw)[is_drawn]
    approach(process, keeps_draw, process.terminal, policy)
    error = 0 if process.exact else process.precision * largest(values)
    return Optimum(values, np.zeros(len(process), np.int8), policy, "retrograde analysis", error, 0)


@adaptive
def _attract(
    owner: Ints,
    first_arrival: Ints,
    arrivals: Ints,
    prizes: Ints,
    first_prize: Ints,
    undecided: Ints,
    queue: Ints,
    decider: Ints,
    rank: Ints,
) -> None:
    """Find the states from which each group of equal `prizes` can be forced, best group first.

    A state is won once `undecided` of its pairs are: one for the winner, and all for the loser.
    Write the last of them to `decider`, and the place of a prize of that group to `rank`.
    """
    head = 0
    tail = 0
    for group in range(len(first_prize) - 1):
        for place in range(first_prize[group], first_prize[group + 1]):
            queue[tail] = prizes[place]
            tail += 1
        while head < tail:
            pair = queue[head]
            head += 1
            state = owner[pair]
            undecided[state] -= 1
            if undecided[state] == 0:
                decider[state] = pair
                rank[state] = first_prize[group]
                for place in range(first_arrival[state], first_arrival[state + 1]):
                    queue[tail] = arrivals[place]
                    tail += 1


def _by_vanishing_discount(process: Process, settings: Settings) -> Optimum:
    """Try the strategies of discounted games, until neither side can do better against them.

    Where floats cannot give each state its own digits, the largest value sets the scale.
    """
    finer = Settings(settings.tolerance / SHARES_OF_TOLERANCE, settings.label)
    acceptable = None
    relative_gap = 1.0
    for horizon in EXACT_HORIZONS if process.exact else FLOAT_HORIZONS:
        try:
            policy, lower, upper = _with_best_replies(process, horizon, finer)
        except NotCertified:
            break
        values = lower.values[:-1]
        gap = upper.values[:-1] - values
        error = largest(gap) + lower.error + upper.error
        method = "vanishing discount, with best replies"
        optimum = Optimum(values, lower.infinite[:-1], policy, method, error, error)
        if process.exact:
            if not gap.any():
                return optimum
            continue
        doubt = (lower.errors_by_state() + upper.errors_by_state())[:-1]
        scale = np.maximum(np.abs(values), negligible_value(process))
        if (gap <= settings.tolerance / 2 * scale + doubt).all():
            return optimum._replace(errors=Margin(0, np.abs(gap) + doubt))
        relative_gap = largest(gap) / max(largest(values), process.least_reward)
        if relative_gap <= settings.tolerance / 2:
            acceptable = optimum
    if acceptable is not None:
        return acceptable
    if process.exact:
        raise LimitError("The game's probabilities are too extreme. Give a discount below 1.")
    raise NotCertified(relative_gap)


def _with_best_replies(
    process: Process, horizon: int, settings: Settings
) -> tuple[Ints, Optimum, Optimum]:
    """Return the strategies of a discounted game, and the best replies to each with no discount."""
    is_agent = process.sense[process.graph.rule] > 0
    discount, stop = discounting(1 - Fraction(1, horizon), process.exact)
    policy = optimise(replace(process, discount=discount, stop_probability=stop), settings).policy
    lower = _best_reply(with_fixed_choices(process, policy, is_agent), settings)
    upper = _best_reply(with_fixed_choices(process, policy, ~is_agent), settings)
    return policy, lower, upper
