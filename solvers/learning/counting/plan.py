"""Planning on the counts, and on other worlds that might have given them."""

from dataclasses import replace

import numpy as np

from solvers.learning.counting.counts import Counts
from solvers.learning.counting.posterior import Odds, Posterior
from solvers.learning.counting.worlds import OutcomeRows, PossibleWorld, Valued
from solvers.planning.planners import solve
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Floats, Ints

FALLBACK_DISCOUNT = 0.9999
"""A few samples can make loops whose total is undefined. They are planned with this discount."""
LEAST_CHANCE = 1e-12
"""A rarer outcome is left out, since a planner could not tell its chance from rounding error."""


class Plan:
    """The best policy for the counts or, where there is luck, for the expected odds.

    Attributes
    ----------
    policy
        With its values.
    q_values
        By pair.
    posterior
        None without luck.
    """

    def __init__(self, counts: Counts, discount: float, has_luck: bool) -> None:
        self.counts = counts
        self._world, self.policy = _solve_as_counted(counts, discount)
        self.posterior = Posterior(counts) if has_luck else None
        if self.posterior is not None:
            self._slip_shares = self._finite_shares(self.posterior.slip_shares)
            outcomes = self._outcomes(self.posterior.mean(), counts.reward)
            self._world = replace(self._world, outcomes=outcomes, slips=self._slips())
            self.policy = self._world.improved(self._earned_in(self._world))
        self.q_values = self._world.q_values(self.policy.values)

    def draw(self, random: np.random.Generator) -> tuple[Valued, Valued]:
        """Draw a world from the posterior, and return the plan's policy there, and the best."""
        assert self.posterior is not None
        counts = self.counts
        errors = np.sqrt(counts.squares) / counts.count
        rewards = counts.reward.copy()
        rewards[errors > 0] += random.normal(0, errors[errors > 0])
        outcomes = self._outcomes(self.posterior.draw(random), rewards, random)
        world = replace(self._world, outcomes=outcomes)
        earned = self._earned_in(world)
        return earned, world.improved(earned)

    def _earned_in(self, world: PossibleWorld) -> Valued:
        return world.evaluated(self.policy.pairs) or self.policy

    def _finite_shares(self, shares: Floats) -> Floats:
        """Return the shares of moves, such that no imagined outcome makes a value infinite."""
        counts = self.counts
        moves = counts.moves
        is_finite = np.isfinite(self.policy.values)
        shares = shares * (is_finite[counts.target] | ~is_finite[counts.source])[moves.example]
        return shares / moves.of_state.spread(moves.of_state.sum(shares))  # type: ignore[no-any-return]

    def _slips(self) -> OutcomeRows:
        counts = self.counts
        moves = counts.moves
        targets = counts.target[moves.example]
        rewards = counts.reward[moves.example]
        slips = OutcomeRows(moves.of_state.sizes, targets, self._slip_shares, rewards)
        return slips.keep(self._slip_shares > 0)

    def _outcomes(
        self, odds: Odds, rewards: Floats, random: np.random.Generator | None = None
    ) -> OutcomeRows:
        """Return the outcomes of the pairs: those seen, and a slip or else one move at random."""
        counts = self.counts
        owners = counts.source[counts.of_pair.firsts]
        other_targets = counts.finish + 1 + owners
        other_rewards = np.zeros(len(owners))
        if random is not None:
            unseen = np.flatnonzero(~odds.slips & (odds.other > 0))
            like = counts.moves.example[self._draw_moves(owners[unseen], random)]
            other_targets[unseen] = counts.target[like]
            other_rewards[unseen] = counts.reward[like]
        firsts = counts.of_pair.firsts
        outcomes = OutcomeRows(
            sizes=counts.of_pair.sizes + 1,
            target=np.insert(counts.target, firsts, other_targets),
            chance=np.insert(odds.seen, firsts, odds.other),
            reward=np.insert(rewards, firsts, other_rewards),
        )
        return outcomes.keep(outcomes.chance > LEAST_CHANCE)

    def _draw_moves(self, states: Ints, random: np.random.Generator) -> Ints:
        """Return a move out of each of `states`. Each state's shares add to 1."""
        running = np.cumsum(self._slip_shares)
        moves = np.searchsorted(running, states + random.random(len(states)))
        return np.minimum(moves, len(running) - 1)


def _solve_as_counted(counts: Counts, discount: float) -> tuple[PossibleWorld, Valued]:
    """Return the world whose odds are the frequencies seen, and its best policy."""
    chances = counts.count / counts.of_pair.spread(counts.tries)
    outcomes = OutcomeRows(counts.of_pair.sizes, counts.target, chances, counts.reward)
    world = PossibleWorld(counts, discount, outcomes)
    try:
        solution = solve(world.model)
    except (InputError, LimitError):
        world = replace(world, discount=min(discount, FALLBACK_DISCOUNT))
        solution = solve(world.model)
    return world, Valued(counts.of_state.firsts + solution.local_choices()[:-1], solution.values)
