"""Trying every action often enough that no prize stays hidden."""

from collections.abc import Callable

import numpy as np

from solvers.learning.counting.posterior import Posterior
from solvers.learning.counting.scope import Quotas, Scope
from solvers.learning.engine.session import Session

GROWTH = 1 / 4
"""Each phase may add this share to the run so far."""
MANY_STATES = 100_000
"""Until it has met this many, the learner explores all that it can reach, for any far prize."""
BRANCHING = 0.6
"""Where more than this share of first tries lead to new states, as in a tree, the scope is
explored before it widens. Elsewhere a narrow scope would only lengthen the ways round it."""
SURE_REPEATS = 500
"""The fewest steps that repeat an action. Luck that comes once in 100 moves has then been seen."""
LUCKY_REPEATS = 4_000
"""The fewest once some has."""
PATIENCE = 4
"""Each action gets this many tries for each that has been known to fail before one led deeper."""
LUCKY_TRIES = 32
LUCKY_TRIES_IN_ALL = 16_000
"""Luck other than slip may lead where nothing else does. Each action then gets the first of these,
which finds an outcome with a chance of 1 in 10, or its part of the second if that is less."""
ENDLESS_TRIES = 1024
"""The tries before an infinite value is believed, since no test can confirm one."""
TRAVEL = 4
"""A try takes no more steps than this to get to, or than the deepest state took."""
UNIFORM_SHARE = 1 / 4
AMBIGUOUS_SHARE = 2 / 3
"""The shares of a later round for all actions, and for those whose usual outcome is unclear."""
MOST_RISE = 4
"""No quota grows by more than this factor in a round."""


class Exploration:
    """Sets the quotas of tries, and has them filled by `play`, which is given a growth."""

    def __init__(self, session: Session, scope: Scope, play: Callable[[float], None]) -> None:
        self._session = session
        self._own = session.agent.own[0]
        self._scope = scope
        self._play = play
        self._fewest_tries = 1
        self._uniform_tries = 1
        self.has_tried_all = False

    def go_on(self) -> bool:
        """Play a phase toward the tries that are needed, or return False if all have been had."""
        scope = self._scope
        scope.ask_for(self._tries_needed)
        growth = GROWTH
        if self._own["met"] < MANY_STATES and not scope.is_closed:
            self._widen_if_due()
        elif self._is_done() and self._session.episodes:
            self.has_tried_all = True
            missing = self._ask_for_repeats()
            if not missing:
                return False
            growth = min(growth, missing / self._session.work)
        self._play(growth)
        scope.choose()
        return True

    def needs_more_for(self, posterior: Posterior | None) -> bool:
        """Raise the tries that are needed if this sort of luck calls for it, and say whether."""
        if posterior is None or posterior.is_luck_slip():
            return False
        tries = min(LUCKY_TRIES, LUCKY_TRIES_IN_ALL // int(self._own["pairs_tried"]))
        if tries <= self._tries_needed:
            return False
        self._fewest_tries = tries
        return True

    def needs_more_for_infinity(self) -> bool:
        """Double the tries that are needed unless they are enough, and say whether."""
        if self._tries_needed >= ENDLESS_TRIES:
            return False
        self._fewest_tries = 2 * self._tries_needed
        return True

    def take_share(self, growth: float, posterior: Posterior | None) -> None:
        """Explore for part of a round that is to add this share to the run."""
        work = self._session.work
        ambiguous = np.zeros(0, int) if posterior is None else posterior.ambiguous_cells()
        visits = self._scope.cells["visits"][ambiguous]
        affordable = 1 + int(AMBIGUOUS_SHARE * growth * work / max(len(ambiguous), 1))
        more = np.minimum((MOST_RISE - 1) * visits, affordable)
        self._raise_uniform_tries(growth)
        tries = max(self._uniform_tries, self._tries_needed)
        self._scope.ask_for(tries, Quotas(ambiguous, visits + more))
        # A step is allowed for getting to each of those tries.
        self._play(UNIFORM_SHARE * growth + 2 * more.sum() / work)

    @property
    def _tries_needed(self) -> int:
        return max(self._fewest_tries, PATIENCE * (int(self._own["longest_wait"]) - 1))

    def _widen_if_due(self) -> None:
        """Widen the scope: in a world like a tree once it is explored, and elsewhere at once."""
        is_like_a_tree = self._own["met"] > BRANCHING * self._own["pairs_tried"]
        if self._is_done() or not is_like_a_tree:
            self._scope.widen()
            self._scope.ask_for(self._tries_needed)

    def _ask_for_repeats(self) -> int:
        """Return how many more steps must repeat an action, and if any must, raise the quotas."""
        pairs = self._own["pairs_tried"]
        repeats = (self._session.steps or self._session.episodes) - pairs
        wanted = LUCKY_REPEATS if self._own["lucky"] else SURE_REPEATS
        if repeats >= wanted:
            return 0
        mean_tries = 1 + repeats // max(pairs, 1)
        self._scope.ask_for(mean_tries + 1)
        return int(wanted - repeats)

    def _raise_uniform_tries(self, growth: float) -> None:
        """They rise only once they have been had, or the nearest states would take them all."""
        tries = self._uniform_tries
        self._scope.ask_for(tries)
        if self._is_done():
            steps = UNIFORM_SHARE * self._session.steps * (1 + growth)
            affordable = int(steps / self._own["pairs_tried"])
            self._uniform_tries = min(max(affordable, tries), MOST_RISE * tries)

    def _is_done(self) -> bool:
        """Return whether the quotas are filled, but for states that are too rarely reached."""
        own = self._own
        if own["short"] == 0 and self._session.episodes >= own["quiet_until"]:
            return True
        # Give up once there has been time to travel to every try, and no deeper state was found.
        steps_per_try = max(TRAVEL, own["deepest"]) * max(own["longest_wait"], 1)
        patience = max(steps_per_try * self._scope.total_quota, LUCKY_REPEATS) + own["quiet_until"]
        return bool(self._session.work - own["deepened"] >= patience)
