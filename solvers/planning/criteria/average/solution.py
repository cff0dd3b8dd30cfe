"""From a model to its solution under the average criterion."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from solvers.mdp.model import AGENT, CHANCE, Model
from solvers.numerics.searches import UNREACHABLE, distances
from solvers.numerics.vectors import ROUNDING, Numbers, largest
from solvers.planning.criteria.average.bias import FINE_TOLERANCE, Biases, optimal_biases
from solvers.planning.criteria.average.components import Clock, expectations, with_rewards
from solvers.planning.criteria.average.gain import Gains, optimal_gains
from solvers.planning.criteria.total import optimise
from solvers.planning.methods.shape import SMALL
from solvers.planning.process import Process
from solvers.planning.process.backups import action_values, bellman_residual
from solvers.planning.process.reading import process_of
from solvers.planning.process.rewrites import all_maximising, pair_table, with_fixed_values
from solvers.planning.process.searches import end_components, links
from solvers.planning.settings import LARGEST_RESCUE, NotCertified, Settings
from solvers.planning.solution import ExtendedValues, Solution, has_own_choices
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Flags, Ints

HEADROOM = 4
"""`error_bound` is this many times what is proved of the gains. The policy with the best bias is
found only when asked for, and has to be proved to earn them within the same bound."""


def solve_average(model: Model, played: Model, settings: Settings, exact: bool) -> Solution:
    """Return the best gains of `played`, which is `model` with the agent's choices mixed or fixed.

    Raises
    ------
    InputError
        If an opponent has a choice, or chance can pay for ever without a step going by.
    LimitError
        If floats cannot certify the tolerance.
    """
    return AverageSolution(model, played, settings, exact)


def best_average_policy(model: Model, played: Model, settings: Settings, exact: bool) -> Ints:
    """Return a choice for each state of `played` that earns the best gain."""
    _, _, gains = _solve(played, settings, exact)
    return gains.policy


class AverageSolution(Solution):
    """Each state's long-run reward a step, within `error_bound` of the truth, and its `bias`.

    The actions earn that gain and, among those that do, the greatest bias. An action's value is
    the gain after it, so `action_biases` is what tells most actions apart.
    """

    def __init__(self, model: Model, played: Model, settings: Settings, exact: bool) -> None:
        self._played, self._clock, self._gains = _solve(played, settings, exact)
        self._settings = settings
        self._is_optimal = has_own_choices(model, played)
        gains = ExtendedValues.of(self._gains.values)
        bound = self._bound(exact)
        method = self._gains.within.method or "graph search"
        super().__init__(model, method, bound, gains, gains, self._gains.error, _fractions=exact)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, of the average reward>"

    def bias(self, state: Any) -> Any:
        """Return the head start of `state`: the expected total of reward less gain.

        Where that total swings for ever, as on a periodic chain, this is its mean over time.
        """
        return self.biases.item(self.states.index(state))

    @cached_property
    def biases(self) -> Numbers:
        """The `bias` of each state, in the order of `values`."""
        biases = self._public(self._biases.values)[: len(self.values)]
        biases.flags.writeable = False
        return biases

    def action_biases(self, state: Any) -> dict[Hashable, Any]:
        """Return the bias of taking each open action in `state`, and the policy after it."""
        index = self.states.index(state)
        return self._owned(state, self._by_action(index, self._action_biases(index)))

    def action_values_at(self, index: int) -> dict[Hashable, Any]:
        return self._by_action(index, action_values(self._unpaid, self._gains.values, index))

    def pair_values(self) -> Numbers:
        return self._public(expectations(pair_table(self._unpaid), self._gains.values))

    def best_actions_at(self, index: int) -> list[Hashable]:
        chosen = self.local_choices()[index]
        if chosen < 0:
            return []
        gains = action_values(self._unpaid, self._gains.values, index)
        is_best = np.asarray(gains >= gains.max() - self._gain_slack)
        biases = self._action_biases(index)
        is_best &= np.asarray(biases >= biases[is_best].max() - self._bias_slack)
        is_best[chosen] = True
        choices = self.model.choices(index)
        return [self.model.action(choices[place]) for place in np.flatnonzero(is_best)]

    def local_choices(self) -> Ints:
        return self._policy

    def _bound(self, exact: bool) -> float:
        """Return the error of the gains, with room to prove the policy that has the best bias."""
        if exact:
            return 0
        scale = largest(self._gains.values)
        if self._played.exact:
            return ROUNDING * scale
        bound = HEADROOM * self._gains.error
        if len(self._played) <= SMALL or self._played.most_choices == 1:
            return bound
        # The first proof may have come out far tighter than was asked, and the second need not.
        return max(bound, min(self._settings.tolerance, FINE_TOLERANCE) * scale)

    @cached_property
    def _policy(self) -> Ints:
        policy = self._biases.policy if self._is_optimal else self._improved_policy()
        return np.where(self.model.turn == CHANCE, np.int32(-1), policy)

    def _improved_policy(self) -> Ints:
        """Return the choices with the best gain after them and, among those, the best bias."""
        ties = self._unpaid.pairs()
        policy = self._unpaid.no_policy()
        bellman_residual(self._unpaid, self._gains.values, ties=ties, slack=self._gain_slack)
        bellman_residual(self._paid, self._biases.values, ties=ties, policy=policy)
        return policy

    @cached_property
    def _biases(self) -> Biases:
        problem = self._played, self._clock, self._gains, self._settings
        try:
            with np.errstate(all="ignore"):
                return optimal_biases(*problem, self.error_bound)
        except NotCertified:
            if self._is_optimal:  # The actions are sound without it.
                return Biases(np.full(len(self.model), np.nan), self._gains.policy, 0.0)
            raise LimitError(
                "Floats cannot find the bias on this model. On up to a few thousand states, use "
                "exact=True."
            ) from None

    @cached_property
    def _paid(self) -> Process:
        return process_of(replace(self.model, discount=1), self._played.exact, merge_chance=False)

    @cached_property
    def _unpaid(self) -> Process:
        return _with_even_reward(self._paid, 0)

    @property
    def _gain_slack(self) -> Any:
        if self._played.exact:
            return 0
        return 2 * (self._gains.error + self._unpaid.precision * largest(self._gains.values))

    @property
    def _bias_slack(self) -> Any:
        return 0 if self._played.exact else self._biases.slack

    def _action_biases(self, index: int) -> Numbers:
        charge = self._gains.values[index] * self._clock.duration[index]
        return np.asarray(action_values(self._paid, self._biases.values, index) - charge)

    def _by_action(self, index: int, numbers: Numbers) -> dict[Hashable, Any]:
        names = map(self.model.action, self.model.choices(index))
        return dict(zip(names, self._public(numbers).tolist(), strict=True))

    def _public(self, numbers: Numbers) -> Numbers:
        return ExtendedValues.of(numbers).public(self._fractions)


def _solve(played: Model, settings: Settings, exact: bool) -> tuple[Process, Clock, Gains]:
    """Return the gains of `played`, in fractions if asked or if floats give out on few states."""
    process = process_of(replace(played, discount=1), exact)
    if process.has_opponent:
        raise InputError(
            "The average reward of a game is not solved. Make the opponent's turns chance's, or "
            "leave out criterion."
        )
    process = all_maximising(process)
    try:
        with np.errstate(all="ignore"):  # Whatever overflows on the way fails the certificate.
            clock = _clock(played, process, settings)
            tighter = Settings(settings.tolerance / HEADROOM, settings.label)
            return process, clock, optimal_gains(process, clock, tighter)
    except NotCertified:
        if not exact and len(played) <= LARGEST_RESCUE and settings.tolerance >= ROUNDING:
            return _solve(played, settings, exact=True)
        raise LimitError(
            f"Floats cannot certify the average reward to a tolerance of {settings.tolerance:g} "
            "on this model. Raise tolerance, or on up to a few thousand states use exact=True."
        ) from None


def _clock(played: Model, process: Process, settings: Settings) -> Clock:
    """Return which moves are steps: the agent's or, where it never has a turn, all of them."""
    is_step = played.turn == AGENT
    if (is_step | process.terminal).all() or not is_step.any():
        return Clock(process.zeros() + 1, 1)
    is_step |= _timeless_loops(process, is_step, settings)
    duration = np.where(is_step, process.zeros() + 1, process.zeros())
    if process.exact:
        return Clock(duration, 1)
    counter = with_fixed_values(_with_even_reward(process, 1), is_step, process.zeros())
    waits = optimise(counter, Settings(settings.tolerance, settings.label))
    return Clock(duration, 1 + largest(waits.values) + waits.error)


def _timeless_loops(process: Process, is_step: Flags, settings: Settings) -> Flags:
    """Return the states that chance never leaves again. They must be as good as terminal."""
    if distances(links(process), is_step | process.terminal).max() < UNREACHABLE:
        return np.zeros(len(process), bool)
    label, inside = end_components(process, process.by_pair(~is_step))
    paying = np.flatnonzero(process.states_with(inside & ~process.reward_free[process.choices()]))
    if len(paying):
        raise InputError(
            f"From {settings.label(int(paying[0]))}, rewards add up for ever without a turn of "
            "the agent, so there is no reward a step. Give the agent a turn there."
        )
    return label >= 0


def _with_even_reward(process: Process, reward: int) -> Process:
    rewards = process.zeros(len(process.reward)) + reward
    return replace(with_rewards(process, rewards), reward_error=0)
