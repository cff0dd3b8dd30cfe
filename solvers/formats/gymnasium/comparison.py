"""Comparing a table with what an environment does. A sample can refute a table, never prove it."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from solvers.formats.assembly import OutcomeTriple
from solvers.formats.gymnasium.table import DONE, TransitionTable
from solvers.formats.gymnasium.wrappers import ADVICE, WrapperStack, observation_key, running
from solvers.mdp.model import SINGLE_PRECISION
from solvers.support.errors import InputError, listing, shorten
from solvers.support.numbers import number

SAMPLED_STEPS = 4000
"""Enough to notice a probability of 0.8 that is really 0.75, in under a tenth of a second."""
LONGEST_EPISODE = 250
"""Episodes are cut here, so that a sample holds many, whatever an environment draws at a reset."""
MOST_SEARCHED = 5000
"""The steps spent seeking out outcomes, where only the environment's own step is in doubt."""
MOST_SEARCHED_IF_OPAQUE = 400_000
"""The same under a wrapper with a step of its own, which must be seen on every outcome."""
MOST_TRIES = 40
"""An outcome that has not come up in this many tries of its action is too rare to wait for."""
MOST_RESETS = 400_000
"""Enough to list some tens of thousands of starts, in a few seconds."""
RESETS = 2000
"""As `SAMPLED_STEPS`, for the probabilities of the start."""
SEVERAL = 8
"""When the rarest of equally likely starts has come up this often, none is likely to be unseen."""
LOG_ODDS = 25
"""The evidence that refutes a table. A true table meets it with probability under e⁻²⁵ a test."""


@dataclass
class _OutcomeCounts:
    """The distinct outcomes of one action in one state, and how often each has come up."""

    outcomes: list[tuple[int, float]]
    """The next state and the reward."""
    probabilities: tuple[float, ...]
    counts: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.counts = [0] * len(self.outcomes)

    @classmethod
    def of(cls, listed: list[OutcomeTriple]) -> "_OutcomeCounts":
        merged = defaultdict[tuple[int, float], float](float)
        for target, probability, reward in listed:
            if probability:
                merged[target, _float(reward)] += _float(probability)
        return cls(list(merged), tuple(merged.values()))

    @property
    def is_settled(self) -> bool:
        return all(self.counts) or sum(self.counts) >= MOST_TRIES

    def record(self, target: int | None, reward: float) -> bool:
        """Count an outcome, and return whether it is one of those listed."""
        for place, (listed_target, listed_reward) in enumerate(self.outcomes):
            is_same = math.isclose(reward, listed_reward, rel_tol=SINGLE_PRECISION)
            if target == listed_target and is_same:
                self.counts[place] += 1
                return True
        return False


class _TableCheck:
    """Steps an environment, and checks and counts what comes of each step."""

    def __init__(self, table: TransitionTable) -> None:
        self.table = table
        self.numbers = _numbers(table)
        self.tallies: dict[int, dict[Hashable, _OutcomeCounts]] = {}
        self.steps = 0

    def tallies_at(self, state: int) -> dict[Hashable, _OutcomeCounts]:
        if state not in self.tallies:
            row = {} if state == DONE else self.table.rows[state]
            self.tallies[state] = {
                action: _OutcomeCounts.of(listed) for action, listed in row.items()
            }
        return self.tallies[state]

    def unsettled(self, state: int) -> list[Hashable]:
        return [action for action, tally in self.tallies_at(state).items() if not tally.is_settled]

    def step(self, env: Any, state: int, action: Hashable) -> int:
        """Return the next state, or `DONE`."""
        observation, reward, terminated, truncated, _ = env.step(action)
        self.steps += 1
        target = DONE if terminated else self.numbers.get(observation_key(observation))
        if target is None or not self.tallies_at(state)[action].record(target, float(reward)):
            outcome = "ended the episode" if terminated else f"led to {shorten(observation)}"
            raise InputError(
                "The table P is not what the environment does. In state "
                f"{self.table.states[state]}, action {action} {outcome} with reward {reward}, "
                f"which it does not list. {ADVICE}"
            )
        return DONE if truncated else target


def compare_with_steps(layers: WrapperStack, table: TransitionTable) -> None:
    """Raise if the environment, which this steps, does anything that `table` does not say."""
    with running("The environment"):
        layers.outermost.reset(seed=0)
        _check_frequencies(_sample_episodes(layers.outermost, table))
        wrapper = layers.opaque_wrapper
        most_steps = MOST_SEARCHED if wrapper is None else MOST_SEARCHED_IF_OPAQUE
        is_complete = _seek_every_outcome(layers, table, most_steps)
    if wrapper is not None and not is_complete:
        raise InputError(
            f"The wrapper {wrapper} has a step of its own, and the table P is too large to see "
            "that it changes nothing. If it does not, use from_gymnasium(env, check=False)."
        )


def _sample_episodes(env: Any, table: TransitionTable) -> _TableCheck:
    """Play at random, which shows how often outcomes come, and whether the past matters."""
    trial = _TableCheck(table)
    random = Random(0)
    for _ in range(SAMPLED_STEPS):
        state = _reset(env, trial.numbers)
        for _ in range(LONGEST_EPISODE):
            actions = list(trial.tallies_at(state))
            if not actions or trial.steps == SAMPLED_STEPS:
                break
            state = trial.step(env, state, random.choice(actions))
        if trial.steps == SAMPLED_STEPS:
            break
    return trial


def _seek_every_outcome(layers: WrapperStack, table: TransitionTable, most_steps: int) -> bool:
    """Search depth first, going back to a state by a snapshot. Return whether the search ended."""
    trial = _TableCheck(table)
    for _ in range(RESETS):
        start = _reset(layers.outermost, trial.numbers)
        if start in trial.tallies:
            continue
        stack = [(start, layers.snapshot())]
        while stack and trial.steps < most_steps:
            state, snapshot = stack[-1]
            if not trial.unsettled(state):
                stack.pop()
                continue
            playing = snapshot.snapshot()
            while trial.steps < most_steps and (actions := trial.unsettled(state)):
                state = trial.step(playing.outermost, state, actions[0])
                if state not in trial.tallies:
                    stack.append((state, playing.snapshot()))
        if stack:
            return False
    return True


def sampled_start(env: Any, table: TransitionTable) -> dict[int, Any]:
    """Return the start that the table gives if `reset` agrees, or else an even one that it does."""
    numbers = _numbers(table)
    with running("The environment"):
        counts = Counter(_reset(env, numbers) for _ in range(RESETS))
    declared = {state: _float(weight) for state, weight in table.start.items() if weight}
    if _fits(counts, declared):
        return table.start
    # Once each start has come up several times, there are hardly any others.
    with running("The environment"):
        while min(counts.values()) < SEVERAL and counts.total() < MOST_RESETS:
            counts.update(_reset(env, numbers) for _ in range(counts.total()))
    even = dict.fromkeys(sorted(counts), 1)
    if min(counts.values()) >= SEVERAL and _fits(counts, even):
        return even
    raise InputError(
        "reset() starts in states whose probabilities cannot be told: "
        f"{listing(table.states[state] for state, _ in counts.most_common())}. Give them as the "
        "environment's initial_state_distrib, or with from_gymnasium(env, start=...)."
    )


def _check_frequencies(trial: _TableCheck) -> None:
    """Test each action in each state, and then together all those with the same probabilities."""
    samples = []
    pooled: dict[tuple[float, ...], list[int]] = {}
    for state, tallies in trial.tallies.items():
        for action, tally in tallies.items():
            if len(tally.outcomes) > 1 and any(tally.counts):
                where = f"state {trial.table.states[state]}, action {action}"
                samples.append((where, tally.counts, tally.probabilities))
                if tally.probabilities not in pooled:
                    pooled[tally.probabilities] = [0] * len(tally.counts)
                    totals = pooled[tally.probabilities]
                    samples.append((f"{where} and others like it", totals, tally.probabilities))
                for place, times in enumerate(tally.counts):
                    pooled[tally.probabilities][place] += times
    for where, counts, probabilities in samples:
        if _refutes(counts, probabilities):
            raise InputError(
                f"The table P is not what the environment does. At {where}, outcomes with "
                f"probabilities {listing(f'{each:.3g}' for each in probabilities)} came up "
                f"{listing(counts)} times. {ADVICE}"
            )


def _fits(counts: Counter[int], weights: Mapping[int, float]) -> bool:
    if not counts.keys() <= weights.keys():
        return False
    total = sum(weights.values())
    probabilities = [weight / total for weight in weights.values()]
    return not _refutes([counts[state] for state in weights], probabilities)


def _refutes(counts: Sequence[int], probabilities: Sequence[float]) -> bool:
    """Return whether the counts are far likelier under unknown probabilities than under these.

    The ratio is a martingale, so by Ville's inequality the test holds however the sample stopped.
    """
    prior = len(counts) / 2  # Jeffreys's: half a count for each outcome.
    unknown = math.lgamma(prior) - math.lgamma(prior + sum(counts))
    unknown += sum(math.lgamma(times + 0.5) - math.lgamma(0.5) for times in counts)
    claimed = sum(times * math.log(each) for times, each in zip(counts, probabilities, strict=True))
    return unknown - claimed > LOG_ODDS


def _reset(env: Any, numbers: dict[Hashable, int]) -> int:
    observation, _ = env.reset()
    state = numbers.get(observation_key(observation))
    if state is None:
        raise InputError(
            f"reset() gave the observation {shorten(observation)}, which is no state of the table "
            f"P. {ADVICE}"
        )
    return state


def _numbers(table: TransitionTable) -> dict[Hashable, int]:
    return {observation_key(each): state for state, each in enumerate(table.observations)}


def _float(value: Any) -> float:
    return float(number(value, "An entry of P") if isinstance(value, str) else value)
