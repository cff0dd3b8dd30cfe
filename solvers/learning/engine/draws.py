"""Drawing outcomes and actions at random, in compiled code."""

import numpy as np

from solvers.learning.engine.records import CHOICE, POLICY_ENTRY, Record, Records
from solvers.mdp.model import offsets
from solvers.support.jit import Tiered, helper
from solvers.support.numbers import Floats, Ints

HALF_BITS = 26
"""A draw has twice this many bits, which a float holds exactly. Half of one, times a count of
outcomes, fits a 64-bit integer."""
ONE = 1 << (2 * HALF_BITS)
"""Draws are made in whole numbers, which is quicker. This one stands for probability 1."""
GOLDEN_GAMMA = 0x9E3779B97F4A7C15
"""The increment of SplitMix64."""


@helper
def scramble(number: int) -> int:
    """Return 64 well-mixed bits: the output function of SplitMix64."""
    bits = np.uint64(number)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@helper
def agent_bits(run: Record) -> int:
    """Return the agent's next random number in [0, `ONE`)."""
    run.agent_random = np.uint64(run.agent_random) + np.uint64(GOLDEN_GAMMA)
    return scramble(run.agent_random) & (ONE - 1)


@helper
def world_bits(run: Record) -> int:
    """Return the world's next random number in [0, `ONE`)."""
    run.world_random = np.uint64(run.world_random) + np.uint64(GOLDEN_GAMMA)
    return scramble(run.world_random) & (ONE - 1)


@helper
def uniform(run: Record) -> float:
    """Return the agent's next random number in [0, 1)."""
    return agent_bits(run) / ONE


@helper
def random_below(run: Record, count: int) -> int:
    """Return one of 0 … count − 1, for the agent."""
    return int(uniform(run) * count)


@helper
def at(table: Records, index: int) -> Record:
    """Return `table[index]` without the test for a negative index, which slows a chain of loads."""
    return table[np.uint64(index)]


@helper
def unless_below(number: int, bound: int, amount: int) -> int:
    """Return `amount`, or 0 if `number` < `bound`. A branch on luck would be mispredicted."""
    return (bound - 1 - number) >> 63 & amount


@helper
def draw_outcome(outcomes: Records, choice: Record, run: Record) -> Record:
    """Return one of a choice's outcomes, in constant time."""
    if choice.count == 1:
        return at(outcomes, choice.first)
    # Of count × bits / ONE, worked out in halves, the whole part picks a column of the table.
    bits = world_bits(run)
    high = (bits >> HALF_BITS) * choice.count
    low = (bits & (2**HALF_BITS - 1)) * choice.count
    column = choice.first + ((high + (low >> HALF_BITS)) >> HALF_BITS)
    height = bits * choice.count & (ONE - 1)
    alias = at(outcomes, column)
    return at(outcomes, column + unless_below(height, alias.keep, alias.skip))


@helper
def draw_action(policy: Records, node: Record, run: Record) -> int:
    """Return the place of an action drawn from the node's policy, by bisection."""
    bits = agent_bits(run)
    place = 0
    left = node.count
    while left > 1:
        half = left >> 1
        place += unless_below(bits, at(policy, node.policy + place + half - 1).cumulative, half)
        left -= half
    return place


def policy_entries(counts: Ints, target: Floats, behaviour: Floats) -> Records:
    """Return the entries of two policies that are given as rows of `counts` probabilities."""
    ends = offsets(counts)
    running_total = np.append(0, np.cumsum(behaviour))
    within_row = running_total[1:] - np.repeat(running_total[ends[:-1]], counts)
    # A row must end on exactly 1, or rounding could draw an action that has no chance.
    row_totals = np.repeat(within_row[ends[1:] - 1], counts)
    entries = np.zeros(len(target), POLICY_ENTRY)
    entries["cumulative"] = within_row / row_totals * ONE
    entries["ratio"] = target / np.where(behaviour > 0, behaviour, 1)
    return entries


def choices_over(outcomes: Records, sizes: Ints) -> Records:
    """Return choices that take `sizes` of the outcomes in turn, and fill in their alias tables."""
    choices = np.zeros(len(sizes), CHOICE)
    choices["count"] = sizes
    choices["first"] = offsets(sizes)[:-1]
    fill_aliases(choices, outcomes)
    return choices


def fill_aliases(choices: Records, outcomes: Records) -> None:
    """Scale each choice's chances to add to 1, and overwrite its `keep` and `skip`."""
    # Python is slow at records, and the loop that is to draw from them needs the compiler anyway.
    _fill_aliases.compiled(choices, outcomes)


@Tiered
def _fill_aliases(choices: Records, outcomes: Records) -> None:
    for number in range(len(choices)):
        first = choices[number]["first"]
        count = choices[number]["count"]
        total = 0.0
        for place in range(first, first + count):
            total += outcomes[place]["chance"]
        for place in range(first, first + count):
            column = outcomes[place]
            column["chance"] /= total
            column["keep"] = int(column["chance"] * count * ONE)
            column["skip"] = 0
        _level_columns(outcomes, first, first + count)


@helper
def _level_columns(outcomes: Records, first: int, end: int) -> None:
    """Top up each short column from a tall one, until all have the height `ONE`."""
    tall = first
    for place in range(first, end):
        # A tall column that gave too much is short, and is filled now if it lies behind.
        short = place
        while short <= place and outcomes[short]["keep"] < ONE:
            while tall < end and outcomes[tall]["keep"] <= ONE:
                tall += 1
            if tall == end:
                return
            outcomes[short]["skip"] = tall - short
            outcomes[tall]["keep"] -= ONE - outcomes[short]["keep"]
            short = tall
