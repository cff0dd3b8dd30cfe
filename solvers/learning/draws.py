"""Drawing outcomes and actions at random, in compiled code."""

import numpy as np

from solvers.learning.tables import MIX, Record, Records
from solvers.support.jit import Function, kernel
from solvers.support.numbers import Floats, Ints

HALF = 26
ONE = 1 << 2 * HALF
"""Draws are made in whole numbers, which is quicker. This one stands for probability 1."""


def mixes(counts: Ints, target: Floats, behaviour: Floats) -> Records:
    """Return the `MIX` of policies that are given as rows of `counts` probabilities."""
    rows = np.zeros(len(target), MIX)
    total, last = np.cumsum(behaviour), np.cumsum(counts[counts > 0]) - 1
    upto = total - np.repeat(np.append(0, total[last])[:-1], counts[counts > 0])
    # A row must end on exactly 1, or rounding could draw an action that has no chance.
    rows["upto"] = upto / np.repeat(upto[last], counts[counts > 0]) * ONE
    rows["ratio"] = target / np.where(behaviour > 0, behaviour, 1)
    return rows


def entry(function: Function) -> Function:
    """Compile a kernel that allocates nothing, and so need not count references."""
    return kernel(function, _nrt=False)


def bare(function: Function) -> Function:
    """Compile a part of such a kernel. Python cannot call it, which saves much compiling."""
    return kernel(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


@bare
def scramble(number: int) -> int:
    """Return 64 well-mixed bits: the output function of SplitMix64."""
    bits = np.uint64(number)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@bare
def random_bits(run: Record) -> int:
    """Return the run's next random number in [0, `ONE`)."""
    run.random = np.uint64(run.random) + np.uint64(0x9E3779B97F4A7C15)
    return scramble(run.random) & (ONE - 1)


@bare
def uniform(run: Record) -> float:
    """Return the run's next random number in [0, 1)."""
    return random_bits(run) / ONE


@bare
def at(table: Records, index: int) -> Record:
    """Return `table[index]` without the test for a negative index, which slows a chain of loads."""
    return table[np.uint64(index)]


@bare
def unless_below(number: int, bound: int, amount: int) -> int:
    """Return `amount`, or 0 if `number` < `bound`. A branch on luck would be mispredicted."""
    return (bound - 1 - number) >> 63 & amount


@bare
def draw_outcome(outcomes: Records, choice: Record, run: Record) -> Record:
    """Return one of a choice's outcomes, in constant time."""
    if choice.count == 1:
        return at(outcomes, choice.first)
    # Of count × bits / ONE, worked out in halves, the whole part picks a column of the table.
    bits, count = random_bits(run), choice.count
    high, low = bits >> HALF, bits & (2**HALF - 1)
    column = choice.first + ((high * count + (low * count >> HALF)) >> HALF)
    alias, height = at(outcomes, column), bits * count & (ONE - 1)
    return at(outcomes, column + unless_below(height, alias.keep, alias.skip))


@bare
def draw_action(mixes: Records, node: Record, run: Record) -> int:
    """Return the place of an action drawn from the node's mix, by bisection."""
    bits, place, left = random_bits(run), 0, node.count
    while left > 1:
        half = left >> 1
        place += unless_below(bits, at(mixes, node.mix + place + half - 1).upto, half)
        left -= half
    return place


@entry
def fill_aliases(choices: Records, outcomes: Records) -> None:
    """Scale each choice's chances to add to 1, and overwrite its `keep` and `skip`."""
    for number in range(len(choices)):
        first, count, total = choices[number].first, choices[number].count, 0.0
        for place in range(first, first + count):
            total += outcomes[place].chance
        for place in range(first, first + count):
            column = outcomes[place]
            column.chance /= total
            column.keep, column.skip = column.chance * count * ONE, 0
        tall = first
        for place in range(first, first + count):
            # A tall column that gave too much is short, and is filled now if it lies behind.
            short = place
            while short <= place and outcomes[short].keep < ONE:
                while tall < first + count and outcomes[tall].keep <= ONE:
                    tall += 1
                if tall == first + count:
                    break
                outcomes[short].skip = tall - short
                outcomes[tall].keep -= ONE - outcomes[short].keep
                short = tall
