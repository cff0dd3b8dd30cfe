"""The gain and relative values of one policy, from the cycles between its returns to one state.

With R and T the expected reward and time until the next arrival at a *home* in each closed class,
the gain is R(home) / T(home), and R − gain · T are relative values that are 0 at home.
"""

from dataclasses import replace

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.linear import solve_matrix
from solvers.numerics.recurrence import closed_classes, heaviest
from solvers.numerics.searches import (
    UNREACHABLE,
    NeighbourTable,
    distances,
    nearest_first,
)
from solvers.numerics.vectors import Numbers
from solvers.planning.criteria.average.components import Components, with_rewards
from solvers.planning.process import Process
from solvers.planning.process.evaluation import evaluate
from solvers.planning.process.renumbering import renumbered
from solvers.planning.process.rewrites import PairTable, from_pair_table, pair_table
from solvers.planning.process.searches import approach, links
from solvers.support.numbers import Floats, Ints

LONGEST_RETURN = 1e12
"""Floats resolve expected times up to about this. Longer ones are cut to it by a discount."""
SETTLING_STEPS = 16
"""The steps for which a chain is followed to see where it gathers: enough to feel a drift."""


def evaluate_unichain(
    components: Components, policy: Ints, gain: Numbers, values: Numbers
) -> tuple[Numbers, Numbers]:
    """Return the gain and relative values of `policy`, starting from a guess at them.

    Where it has several closed classes in one component, it is first changed in place to lead to
    the best of them (Haviv and Puterman, 1991).
    """
    process = components.process
    rows = pair_table(process, process.pairs(policy))
    ways = _links(rows, len(process))
    closed_class = closed_classes(ways)
    rewards = rows.reward - components.charge(gain)[rows.owner]
    homes, excess, times = _cycles(components, rows._replace(reward=rewards), closed_class, values)

    extra_gain = excess[homes] / times[homes]
    best_first = np.argsort(-extra_gain, kind="stable")
    _, places = np.unique(components.label[homes[best_first]], return_index=True)
    best = best_first[places]
    if len(homes) == len(components):
        relative = excess - components.by_state(extra_gain[best]) * times
        return gain + extra_gain[best], relative

    is_worse = np.zeros(len(process), bool)
    is_worse[np.delete(homes, best)] = True
    is_safe = distances(ways, is_worse) == UNREACHABLE
    approach(process, process.pairs(), is_safe, policy)
    return evaluate_unichain(components, policy, gain, values)


def _links(rows: PairTable, count: int) -> NeighbourTable:
    first_slot = offsets(np.bincount(rows.owner[rows.pair], minlength=count))
    return NeighbourTable(first_slot, rows.target, np.ones(len(rows.target), bool))


def _cycles(
    components: Components, rows: PairTable, closed_class: Ints, guess: Numbers
) -> tuple[Ints, Numbers, Numbers]:
    """Return the homes, and from each state the reward and the time until it next reaches one."""
    process = components.process
    duration = components.clock.duration[rows.owner]
    homes = heaviest(closed_class, _mass_after_a_while(rows, closed_class))
    chain = _ChainToHomes(process, rows, homes)
    times = chain.totals(duration, process.zeros())
    if not process.exact and not 0 <= times.min() <= times.max() < LONGEST_RETURN:
        homes = heaviest(closed_class, _discounted_visits(rows, len(process)))
        chain = _ChainToHomes(process, rows, homes)
        chain.cut_short()
        times = chain.totals(duration, process.zeros())
    at_home = process.zeros(len(components))
    at_home[components.label[homes]] = guess[homes]
    return homes, chain.totals(rows.reward, guess - components.by_state(at_home)), times


def _mass_after_a_while(rows: PairTable, closed_class: Ints) -> Floats:
    """Return where the lazy chain is after a few steps from everywhere in the closed classes."""
    mass = (closed_class >= 0).astype(float)
    if len(rows.target) == len(rows.owner):  # A cycle of sure moves is evenly spread already.
        return mass
    source = rows.owner[rows.pair]
    recurrent = closed_class[source] >= 0
    source = source[recurrent]
    target = rows.target[recurrent].astype(np.intp)
    probability = rows.probability[recurrent].astype(float)
    for _ in range(SETTLING_STEPS):
        mass += np.bincount(target, probability * mass[source], len(mass))
    return mass


def _discounted_visits(rows: PairTable, count: int) -> Floats:
    """Return the visits to each state in a very long walk from everywhere."""
    from scipy import sparse

    arrivals = (rows.probability, (rows.target, rows.owner[rows.pair]))
    diagonal = np.full(count, 1 + 1 / LONGEST_RETURN)
    return solve_matrix(diagonal, sparse.csr_array(arrivals, (count, count)), np.ones(count))


class _ChainToHomes:
    """A policy's chain, made to end on arrival at a home."""

    def __init__(self, process: Process, rows: PairTable, homes: Ints) -> None:
        end = len(process)
        is_home = np.zeros(end, bool)
        is_home[homes] = True
        target = np.where(is_home[rows.target], end, rows.target)
        self.chain = from_pair_table(process, rows._replace(target=target))
        self.order: Ints = np.arange(end + 1, dtype=np.int32)
        if not self.chain.deterministic:  # Krylov methods want the states nearest the end first.
            self.order = nearest_first(distances(links(self.chain), self.chain.terminal))
        moving = self.order[~self.chain.terminal[self.order]]
        self.rows = self.chain.graph.first_pair[moving]
        self.chain = renumbered(self.chain, self.order)

    def cut_short(self) -> None:
        """Discount the chain, so that it ends within about `LONGEST_RETURN` moves."""
        stop = 1 / LONGEST_RETURN
        self.chain = replace(self.chain, discount=1 - stop, stop_probability=stop)

    def totals(self, rewards: Numbers, guess: Numbers) -> Numbers:
        """Return each state's expected total of `rewards`, which has one for each row."""
        paid = with_rewards(self.chain, rewards[self.rows])
        only_choice = np.where(paid.terminal, np.int32(-1), np.int32(0))
        totals = np.append(guess, paid.zeros(1))
        totals[self.order] = evaluate(paid, only_choice, totals[self.order], 0)
        return totals[:-1]
