"""What the odds of every action may be.

An action that follows a pattern gets imagined tries with the pattern's odds, and a Dirichlet
distribution on those and its real ones. So its own tries always have the last word.
"""

import math
from typing import NamedTuple

import numpy as np

from solvers.learning.counting.counts import Counts, Groups
from solvers.learning.counting.patterns import (
    COIN,
    FIRST_DIE,
    FREE,
    SLIP,
    fit_patterns,
    slip_shares,
)
from solvers.support.numbers import Flags, Floats, Ints

UNSEEN_TRIES = 0.5
"""A free action is imagined to have had an outcome that it has not shown, this many times."""
RAREST_UNSEEN = 1e-3
"""A smaller chance of that is dropped. Or waiting for it would seem to pay, where that is free."""
MISTAKEN_PAIRS = 0.1
"""How many usual outcomes may be expected to be wrong in all. A plan would make for any that is."""
AGREEMENT = 3.0
"""Odds that look equal most often are, so they are trusted this many times as far as is shown."""


class Odds(NamedTuple):
    """The chance of each outcome."""

    seen: Floats
    """By transition."""
    other: Floats
    """By pair: the chance of a slip, or of an outcome that has not been seen."""
    slips: Flags
    """By pair, whether that other outcome is drawn afresh each time from the state's moves."""


class Posterior:
    """What is believed about the odds of every pair.

    Attributes
    ----------
    slip_shares
        By move, the chance that a slip takes it.
    """

    def __init__(self, counts: Counts) -> None:
        self._counts = counts
        self.slip_shares = slip_shares(counts)
        self._kinds, self._noisy = fit_patterns(counts, self.slip_shares)
        self._imagined_tries = np.array([_worth(each, counts.tries) for each in self._kinds])
        self._imagined_tries[FREE] = UNSEEN_TRIES
        self._face_chances = 1 / np.arange(1, len(self._kinds) - FIRST_DIE + 1)

    def mean(self) -> Odds:
        """Return the expected odds."""
        counts = self._counts
        weights = self._kinds / (counts.tries + self._imagined_tries[:, None])
        imagined = weights * self._imagined_tries[:, None]
        noises = [each.noise() for each in self._noisy]
        seen = self._shared_out(imagined, noises, [each.is_usual for each in self._noisy])
        other = imagined.sum(axis=0) - counts.of_pair.sum(seen)
        other *= other > np.where(self._kinds[SLIP] > 1 / 2, 0, RAREST_UNSEEN)
        seen += counts.of_pair.spread(weights.sum(axis=0)) * counts.count
        return self._normalised(seen, other, np.ones(len(other), bool))

    def draw(self, random: np.random.Generator) -> Odds:
        """Return odds that are drawn from the posterior."""
        counts = self._counts
        of_pair = counts.of_pair
        thresholds = np.cumsum(self._kinds[:-1], axis=0)
        kinds = np.sum(random.random(len(of_pair)) >= thresholds, axis=0)
        tries = self._imagined_tries[kinds]
        imagined = tries * (kinds == np.arange(len(self._kinds))[:, None])
        noises = [each.noise(random) for each in self._noisy]
        usual = [_draw_members(of_pair, each.is_usual, random) for each in self._noisy]
        seen = self._shared_out(imagined, noises, usual)
        other = np.maximum(tries - of_pair.sum(seen), 0)
        slips = kinds == SLIP
        other *= slips | (other > RAREST_UNSEEN * (tries + counts.tries))
        seen += counts.count
        return self._normalised(random.standard_gamma(seen), random.standard_gamma(other), slips)

    def ambiguous_cells(self) -> Ints:
        """Return the pairs that have a usual outcome, if it is not yet clear which that is."""
        of_pair = self._counts.of_pair
        allowed = MISTAKEN_PAIRS / len(of_pair)
        flags = np.zeros(len(of_pair), bool)
        for kind in SLIP, COIN:
            is_unclear = of_pair.max(self._noisy[kind].is_usual) < 1 - allowed
            flags |= is_unclear & (self._kinds[kind] > 1 / 2)
        return self._counts.pair_cells[flags]

    def is_luck_slip(self) -> bool:
        """Return whether slip explains most of the pairs that have shown luck."""
        return bool(self._kinds[SLIP, self._counts.of_pair.sizes > 1].mean() > 1 / 2)

    def misplaced_chance(self) -> float:
        """Return the mean chance put on the wrong outcome, in a pattern that most pairs follow."""
        for kind in SLIP, COIN:
            if self._kinds[kind].mean() > 1 / 2:
                noisy = self._noisy[kind]
                mistakes = self._kinds[kind] * (1 - self._counts.of_pair.max(noisy.is_usual))
                return float(mistakes.mean() * (1 - noisy.noise()))
        return 0.0

    def _shared_out(self, imagined: Floats, noises: list[float], usual: list[Floats]) -> Floats:
        """Return by transition its part of the imagined tries, which are by kind and pair."""
        spread = self._counts.of_pair.spread
        each_face = self._face_chances @ imagined[FIRST_DIE:] + imagined[COIN] * noises[COIN] / 2
        tries = spread(each_face)
        for kind in SLIP, COIN:
            tries += spread(imagined[kind] * (1 - noises[kind])) * usual[kind]
        return tries

    def _normalised(self, seen: Floats, other: Floats, slips: Flags) -> Odds:
        of_pair = self._counts.of_pair
        totals = of_pair.sum(seen) + other
        return Odds(seen / of_pair.spread(totals), other / totals, slips)


def _worth(is_of_kind: Floats, tries: Floats) -> float:
    """Return how many tries a pattern is worth to each pair that follows it.

    M pairs with n tries each would show it if their odds differed by more than the error of about
    n√M tries. So that is how far they are taken to agree. A few pairs out of many may agree by
    chance, so n is a mean over all pairs, in which those of other kinds count as untried.
    """
    pairs = max(is_of_kind.sum(), 1)
    mean_tries = is_of_kind @ tries / len(tries)
    return float(AGREEMENT * mean_tries * (math.sqrt(pairs) - 1))


def _draw_members(groups: Groups, chances: Floats, random: np.random.Generator) -> Floats:
    """Return 1 for one member of each group, or for none with what is left of its chances."""
    running = np.append(0, np.cumsum(chances))
    points = groups.spread(running[groups.firsts] + random.random(len(groups)))
    return ((running[:-1] <= points) & (points < running[1:])).astype(float)
