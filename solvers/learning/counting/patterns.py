"""Which pattern each action's odds follow, in the light of all the others (empirical Bayes).

In most worlds many actions have the same odds, so the counts of one say much about the rest.

    slip   The action has its usual outcome but for some chance, the `noise`, of the usual outcome
           of any of the state's actions.
    coin   The same, where noise gives either of two outcomes of the action's own.
    free   It follows no pattern.
    die    It has k outcomes that are equally likely. With k = 1 there is no luck in it.

The share of actions of each kind, and the two noises, are fitted to the counts by EM.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from solvers.learning.counting.counts import Counts, Groups
from solvers.mdp.model import spans
from solvers.support.numbers import Floats

SLIP, COIN, FREE, FIRST_DIE = range(4)
"""The kinds of action. The dice follow in order of their sides."""
MOST_SIDES = 32
FREE_VARIETIES = (0.5, 2.0, 8.0, 32.0)
"""A free action's counts follow Ewens's formula, with any of these concentrations."""
UNSHARED_ODDS = 0.05
"""How likely a slip is to have an outcome that no other action of the state has shown."""
FITTED_PAIRS = 3000
EM_ROUNDS = 40
EM_TOLERANCE = 1e-4
"""EM looks at about this many pairs, for this many rounds or until it moves less than this."""
LEAST_NOISE = 1e-9
"""Keeps the logarithms finite."""


class Noisy(NamedTuple):
    """What the pairs of one kind, slip or coin, have shown."""

    is_usual: Floats
    """By transition, the chance that it is the usual outcome if its pair is of this kind."""
    usual_tries: float
    other_tries: float
    usual_by_noise: float
    """The chance that noise gives the usual outcome after all."""

    def noise(self, random: np.random.Generator | None = None) -> float:
        """Return the likeliest noise, or draw one that is plausible."""
        if random is None:
            other_share = self.other_tries / (self.usual_tries + self.other_tries)
        else:
            other_share = random.beta(self.other_tries, self.usual_tries)
        noise = other_share / max(1 - self.usual_by_noise, LEAST_NOISE)
        return min(max(noise, LEAST_NOISE), 1 - LEAST_NOISE)


class Patterns(NamedTuple):
    """The fit of every pattern."""

    kinds: Floats
    """By kind and pair, the chance that the pair is of that kind."""
    noisy: list[Noisy]
    """For slip and coin."""


class _Evidence(NamedTuple):
    """What some pairs have shown."""

    of_pair: Groups
    times: Floats
    """By transition, how often it was seen."""
    slip_share: Floats
    """By transition, the chance that a slip has its outcome."""
    fixed_logs: Floats
    """By kind and pair, the part of the log-likelihood that does not depend on the noise."""

    def thinned(self, stride: int) -> "_Evidence":
        """Return the evidence of every so many pairs."""
        sizes = self.of_pair.sizes[::stride]
        kept = spans(self.of_pair.firsts[::stride], sizes)
        of_pair = Groups(np.repeat(np.arange(len(sizes)), sizes))
        logs = self.fixed_logs[:, ::stride].copy()
        return _Evidence(of_pair, self.times[kept], self.slip_share[kept], logs)

    def by_noise(self, kind: int) -> Floats:
        """Return by transition the chance that noise gives it."""
        return self.slip_share if kind == SLIP else np.full(len(self.times), 1 / 2)


def slip_shares(counts: Counts) -> Floats:
    """Return by move the share of its state's actions that most often take it, or at least one."""
    of_pair = counts.of_pair
    moves = counts.moves
    is_commonest = counts.count == of_pair.spread(of_pair.max(counts.count))
    votes = is_commonest / of_pair.spread(of_pair.sum(is_commonest.astype(float)))
    actions = np.maximum(np.bincount(moves.of_transition, votes), 1)
    return actions / moves.of_state.spread(moves.of_state.sum(actions))  # type: ignore[no-any-return]


def fit_patterns(counts: Counts, slip_share: Floats) -> Patterns:
    """Return the patterns that make the counts likeliest, given `slip_shares`."""
    by_transition = slip_share[counts.moves.of_transition]
    evidence = _Evidence(counts.of_pair, counts.count, by_transition, _fixed_logs(counts))
    sample = evidence.thinned(1 + len(counts.tries) // FITTED_PAIRS)
    shares = np.full(len(evidence.fixed_logs), 1 / len(evidence.fixed_logs))
    noises = np.array([0.5, 0.5])
    for _ in range(EM_ROUNDS):
        before = np.append(shares, noises)
        patterns = _expectations(sample, shares, noises)
        # No kind is ruled out: one more pair is shared among them.
        members = patterns.kinds.sum(axis=1) + 1 / len(shares)
        shares = members / members.sum()
        noises = np.array([each.noise() for each in patterns.noisy])
        if np.abs(np.append(shares, noises) - before).max() < EM_TOLERANCE:
            break
    return _expectations(evidence, shares, noises)


def _fixed_logs(counts: Counts) -> Floats:
    of_pair = counts.of_pair
    moves = counts.moves
    shown = of_pair.sizes
    most_sides = min(shown.max(), MOST_SIDES)
    logs = np.empty((FIRST_DIE + most_sides, len(shown)))

    is_unshared = np.bincount(moves.of_transition)[moves.of_transition] == 1
    unshared_slips = np.maximum(of_pair.sum(is_unshared.astype(float)) - 1, 0)
    logs[SLIP] = unshared_slips * math.log(UNSHARED_ODDS)
    logs[COIN] = _log_orderings(2)[np.minimum(shown, 3)]
    ewens = [
        shown * math.log(variety) + gammaln(variety) - gammaln(variety + counts.tries)
        for variety in FREE_VARIETIES
    ]
    logs[FREE] = np.logaddexp.reduce(ewens) - math.log(len(ewens))
    logs[FREE] += of_pair.sum(gammaln(counts.count))
    for sides in range(1, most_sides + 1):
        orderings = _log_orderings(sides)[np.minimum(shown, sides + 1)]
        logs[FIRST_DIE + sides - 1] = orderings - counts.tries * math.log(sides)

    # Only a slip says which moves its outcomes are. The others' may be any of the state's.
    available = np.maximum(counts.of_state.spread(moves.of_state.sizes), shown)
    logs[COIN:] -= gammaln(available + 1) - gammaln(available - shown + 1)
    return logs


def _log_orderings(sides: int) -> Floats:
    """Return the log of the ways to pick 0, 1, … `sides` + 1 different sides in turn."""
    return np.array([0, *np.cumsum(np.log(np.arange(sides, 0, -1))), -np.inf])


def _expectations(evidence: _Evidence, shares: Floats, noises: Floats) -> Patterns:
    """Return what each pair is likely to be, if the kinds have these shares and noises."""
    logs = evidence.fixed_logs + np.log(shares)[:, None]
    usual = []
    for kind in SLIP, COIN:
        log_likelihood, is_usual = _likelihood(evidence, kind, noises[kind])
        logs[kind] += log_likelihood
        usual.append(is_usual)
    logs -= logs.max(axis=0)
    kinds = np.exp(logs, out=logs)
    kinds /= kinds.sum(axis=0)
    return Patterns(
        kinds, [_tally(evidence, kind, kinds[kind], usual[kind]) for kind in (SLIP, COIN)]
    )


def _likelihood(evidence: _Evidence, kind: int, noise: float) -> tuple[Floats, Floats]:
    """Return by pair the log-likelihood of its counts, and `Noisy.is_usual`."""
    of_pair = evidence.of_pair
    by_noise = evidence.by_noise(kind)
    if_none_is_usual = of_pair.sum(evidence.times * np.log(noise * by_noise))
    gains = evidence.times * np.log1p((1 - noise) / (noise * by_noise))
    largest = of_pair.max(gains)
    odds = by_noise * np.exp(gains - of_pair.spread(largest))
    total = of_pair.sum(odds) + np.maximum(1 - of_pair.sum(by_noise), 0) * np.exp(-largest)
    return if_none_is_usual + largest + np.log(total), odds / of_pair.spread(total)


def _tally(evidence: _Evidence, kind: int, is_of_kind: Floats, is_usual: Floats) -> Noisy:
    of_pair = evidence.of_pair
    tries = is_of_kind * of_pair.sum(evidence.times)
    usual_tries = np.sum(is_of_kind * of_pair.sum(is_usual * evidence.times))
    other_tries = max(tries.sum() - usual_tries, 0)
    weights = of_pair.spread(tries) * is_usual
    usual_by_noise = np.sum(weights * evidence.by_noise(kind)) / (weights.sum() or 1)
    # Jeffreys's prior adds half a try of each sort.
    return Noisy(is_usual, usual_tries + 0.5, other_tries + 0.5, usual_by_noise)
