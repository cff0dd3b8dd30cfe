"""How long the book's learners play. This is decided from samples alone."""

import math
from typing import NamedTuple

import numpy as np

from solvers.learning.engine.records import NEVER
from solvers.learning.readings import Aim, Readings
from solvers.learning.training import Trainer
from solvers.support.numbers import Floats, Ints

TOLERANCE = 0.02
"""An answer has converged if it is within this share of its scale."""
SETTLED = TOLERANCE / 8
"""A run ends once doubling it moves the answer less than this, since the error may be several
times the movement."""
STILL_MOVING = 5 * TOLERANCE
"""If the last quarter of a run moved its answer this far, the samples show it to be unsettled."""
STATE_ALLOWANCE = 2.5
"""The value of a typical state may be this many times as far off as that of the start, which has
many more samples."""
LEAST_WORK = 250_000
"""No run settles in fewer steps and episodes, since until a rare reward is met, nothing moves."""
FEWEST_EPISODES = 256
"""Nor with fewer episodes than this, which may all have begun alike."""
PATIENCE = 100_000_000
"""At discount 1, a run in which no episode has finished ends after this much effort."""
MOST_TRUNCATED = 0.001
"""The share of its latest episodes that Monte Carlo control may cut, and still have settled."""


class Snapshot(NamedTuple):
    """What is kept of a run's readings, to see how far they move."""

    values: Floats
    visits: Ints
    start_value: float
    largest_reward: float
    episodes: int
    truncated: int

    @classmethod
    def of(cls, readings: Readings) -> "Snapshot":
        """Return a snapshot of readings."""
        run = readings.run
        return cls(
            values=readings.values,
            visits=readings.visits,
            start_value=readings.start_value,
            largest_reward=float(run["largest_reward"]),
            episodes=int(run["episodes"]),
            truncated=int(run["truncated"]),
        )

    def distance_from(self, values: Floats, start_value: float) -> float:
        """Return how far these other values are from ours, as a share of their scale.

        The start's scale is its value, or the largest reward that the policy earns if that is
        more. States count by their visits.
        """
        count = min(len(values), len(self.values))
        ours = self.values[:count]
        theirs = values[:count]
        weights = np.where(np.isnan(ours) | np.isnan(theirs), 0, self.visits[:count])
        with np.errstate(invalid="ignore"):
            gaps = np.where(ours == theirs, 0, ours - theirs)
        scale = self.scale(start_value)
        typical_value = _root_mean_square(np.nan_to_num(theirs, posinf=0, neginf=0), weights)
        state_scale = max(scale, typical_value)
        at_start = 0.0 if self.start_value == start_value else abs(self.start_value - start_value)
        at_states = _root_mean_square(gaps, weights) / STATE_ALLOWANCE
        return max(share(at_start, scale), share(at_states, state_scale))

    def scale(self, start_value: float) -> float:
        """Return what errors are measured against, if the start has this value."""
        return max(self.largest_reward, abs(start_value) if math.isfinite(start_value) else 0)


def share(error: float, scale: float) -> float:
    """Return `error` as a share of `scale`, and inf where that cannot be told."""
    if error == 0:
        return 0.0
    return error / scale if scale > 0 and not math.isnan(error) else math.inf


def _root_mean_square(values: Floats, weights: Ints) -> float:
    counted = weights > 0
    if not counted.any():
        return 0.0
    with np.errstate(over="ignore"):
        return math.sqrt(np.average(values[counted] ** 2, weights=weights[counted]))


class BookTrainer(Trainer):
    """Plays the episodes that were asked for, or doubles the run until the answer stays put."""

    def train(self) -> str | None:
        if self.job.episodes is None:
            return self._until_settled()
        return self._fixed_length(self.job.episodes)

    def _fixed_length(self, episodes: int) -> str | None:
        # The last quarter of the run shows whether its answer is still moving.
        earlier = self._play_stage(episodes - episodes // 4, self.job.budget * 3 // 4)
        latest = self._play_stage(episodes)
        if latest.episodes == earlier.episodes:
            return self._bias_from_cuts(None, latest)
        return self._bias_from_cuts(earlier, latest) or _moving(earlier, latest, STILL_MOVING)

    def _until_settled(self) -> str | None:
        snapshots = [self._play_stage(1)]
        while self.may_go_on and not self._is_endless():
            snapshots = [*snapshots[-2:], self._play_stage(2 * self.session.episodes)]
            if len(snapshots) == 3 and self._has_settled(*snapshots):
                return None
        # With the budget spent, an answer that is nearly still will do.
        latest = snapshots[-1]
        halfway = [each for each in snapshots if 2 * each.episodes <= latest.episodes]
        if not halfway:
            return self._bias_from_cuts(None, latest) or "its first episodes took all of its budget"
        earlier = halfway[-1]
        return self._bias_from_cuts(earlier, latest) or _moving(earlier, latest, TOLERANCE)

    def _has_settled(self, quarter: Snapshot, half: Snapshot, whole: Snapshot) -> bool:
        return (
            self.session.work >= LEAST_WORK
            and whole.episodes >= FEWEST_EPISODES
            and self._has_met_a_reward(whole)
            and not self._bias_from_cuts(half, whole)
            and not _moving(half, whole, SETTLED)
            and not _moving(quarter, half, 2 * SETTLED)
        )

    def _has_met_a_reward(self, latest: Snapshot) -> bool:
        cells = self.estimates()[0]
        return latest.largest_reward > 0 or bool(cells["value"][cells["visits"] > 0].any())

    def _play_stage(self, until: int, budget: int = NEVER) -> Snapshot:
        """Play up to an episode, and return a snapshot of how the run then stands."""
        if self.session.episodes < until and self.may_go_on:
            # The scale is what the latest policy earns, not what an early one blundered into.
            self.session.run["largest_reward"] = 0
        if self.job.may_give_up:
            self.play(until, min(budget, PATIENCE))
        if not self._is_endless():
            self.play(until, budget)
        return Snapshot.of(self.read())

    def _is_endless(self) -> bool:
        session = self.session
        none_finished = session.run["cuts"] == session.episodes
        return bool(self.job.may_give_up and none_finished and session.effort >= PATIENCE)

    def _bias_from_cuts(self, earlier: Snapshot | None, latest: Snapshot) -> str | None:
        """Return how cut episodes make the answer wrong, if they do."""
        run = self.session.run
        truncated = latest.truncated
        episodes = latest.episodes
        allowed = 0.0
        if self.job.aim is not Aim.GIVEN_POLICY and earlier is not None:
            # Early policies may loop.
            truncated -= earlier.truncated
            episodes -= earlier.episodes
            allowed = MOST_TRUNCATED * episodes
        if truncated > allowed:
            return (
                f"{latest.truncated:,} of {latest.episodes:,} episodes were cut before they "
                "finished, which biases a Monte Carlo estimate"
            )
        if run["discount"] == 1 and run["cuts"] == latest.episodes and latest.largest_reward > 0:
            return f"none of {latest.episodes:,} episodes finished, and there is no discount"
        return None


def _moving(earlier: Snapshot, latest: Snapshot, allowed: float) -> str | None:
    """Return how the answer moved between two snapshots, if that is more than `allowed`."""
    if math.isnan(latest.start_value):
        return "the start has no value yet"
    if latest.distance_from(earlier.values, earlier.start_value) <= allowed:
        return None
    return (
        f"its values were still moving: the start's went from {earlier.start_value:.4g} to "
        f"{latest.start_value:.4g} in the last {latest.episodes - earlier.episodes:,} episodes"
    )
