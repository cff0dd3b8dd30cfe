"""Comparing a table with what an environment does. A sample can refute a table, never prove it."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from random import Random
from typing import Any

import numpy as np

from solvers.formats.gymnasium.table import DONE, TransitionTable, observation_key
from solvers.formats.gymnasium.wrappers import ADVICE, WrapperStack, running
from solvers.mdp.model import SINGLE_PRECISION, Model
from solvers.numerics.searches import NeighbourTable, distances
from solvers.support.errors import InputError, listing, shorten
from solvers.support.jit import sealed
from solvers.support.numbers import Ints, number

SAMPLED_STEPS = (1000, 2000, 4000, 8000, 16_000)
"""A sample grows through these sizes while it casts doubt on the table. The first is enough to
doubt a probability of 0.8 that is really 0.75, and the last to refute it."""
FEWEST_EPISODES = 16
"""A sample holds this many, since an environment may draw at a reset how it will behave."""
LONGEST_EPISODE = 250
"""Episodes are cut here, so that those take a few hundredths of a second."""
MOST_SEARCHED = 10_000
"""Every outcome is sought, for up to this many steps, which take about a tenth of a second."""
LONGEST_RUN = 8
"""The steps that a search takes before it goes back to the most promising state."""
MOST_SEARCHED_IF_OPAQUE = 400_000
"""The steps under a wrapper with a step of its own, which must be seen on every outcome."""
MOST_TRIES = 40
"""An outcome that has not come up in this many tries of its action is too rare to wait for."""
MOST_RESETS = 400_000
"""Enough to list some tens of thousands of starts, in a few seconds."""
RESETS = 2000
"""Enough to notice that the probability of a start is off by a tenth."""
RESETS_IF_SURE = 200
"""Where the table has one start, any other refutes it, and fewer will do."""
SEVERAL = 8
"""When the rarest of equally likely starts has come up this often, none is likely to be unseen."""
LOG_ODDS = 25
"""The evidence that refutes a table. A true table meets it with probability under e⁻²⁵ a test."""


class _Frequencies:
    """The distinct outcomes of one action in one state, and how often each has come up."""

    def __init__(self, probabilities: Mapping[tuple[int, float], float]) -> None:
        """Outcomes are known by their next state and their reward."""
        self.probabilities = probabilities
        self.counts = dict.fromkeys(probabilities, 0)
        self.tries = 0
        self.is_settled = False
        """Whether every outcome has come up, or those left are too rare to wait for."""

    def mean(self, by_state: Sequence[int]) -> float:
        """Return the expected entry of the next state."""
        return sum([by_state[to] * share for (to, _), share in self.probabilities.items()])

    def record(self, target: int, reward: float) -> bool:
        """Count an outcome, and return whether it is one of those listed."""
        counts = self.counts
        outcome = target, reward
        if outcome not in counts:
            for listed_target, listed_reward in counts:
                is_same = math.isclose(reward, listed_reward, rel_tol=SINGLE_PRECISION)
                if target == listed_target and is_same:
                    return self.record(target, listed_reward)
            return False
        counts[outcome] += 1
        self.tries += 1
        self.is_settled = self.tries >= MOST_TRIES or all(counts.values())
        return True


class _Probe:
    """Steps an environment, and checks and counts what comes of each step."""

    def __init__(self, table: TransitionTable) -> None:
        self.table = table
        self.frequencies: dict[int, dict[Hashable, _Frequencies]] = {DONE: {}}
        self.steps = 0

    def frequencies_at(self, state: int) -> dict[Hashable, _Frequencies]:
        if state not in self.frequencies:
            self.frequencies[state] = dict(self._new_frequencies(state))
        return self.frequencies[state]

    def unsettled(self, state: int) -> list[Hashable]:
        return [
            action for action, seen in self.frequencies_at(state).items() if not seen.is_settled
        ]

    def step(self, env: Any, state: int, action: Hashable) -> int:
        """Return the next state, or `DONE`."""
        observation, reward, terminated, truncated, _ = env.step(action)
        self.steps += 1
        target = DONE if terminated else self.table.numbers.get(observation_key(observation))
        if target is None or not self.frequencies[state][action].record(target, float(reward)):
            outcome = "ended the episode" if terminated else f"led to {shorten(observation)}"
            raise InputError(
                "The table P is not what the environment does. In state "
                f"{self.table.states[state]}, action {action} {outcome} with reward {reward}, "
                f"which it does not list. {ADVICE}"
            )
        return DONE if truncated else target

    def _new_frequencies(self, state: int) -> Iterator[tuple[Hashable, _Frequencies]]:
        model = self.table.model
        rules = model.rules
        row = slice(*model.first_slot[state : state + 2].tolist())
        targets = [DONE if to == model.listed else to for to in model.neighbours[row].tolist()]
        outcomes = list(zip(targets, rules.reward[row].tolist(), strict=True))
        probabilities = rules.probability[row].tolist()
        for choice in model.choices(state):
            merged = defaultdict[tuple[int, float], float](float)
            for outcome in model.outcomes(choice):
                merged[outcomes[outcome - row.start]] += probabilities[outcome - row.start]
            yield model.action(choice), _Frequencies(merged)


def compare_with_steps(layers: WrapperStack, table: TransitionTable) -> None:
    """Raise if the environment, which this steps, does anything that `table` does not say."""
    wrapper = layers.opaque_wrapper
    most_steps = MOST_SEARCHED if wrapper is None else MOST_SEARCHED_IF_OPAQUE
    with running("The environment"):
        layers.outermost.reset(seed=0)
        _sample_episodes(layers.outermost, table)
        is_complete = _seek_every_outcome(layers, table, most_steps)
    if wrapper is not None and not is_complete:
        raise InputError(
            f"The wrapper {wrapper} has a step of its own, and the table P is too large to see "
            "that it changes nothing. If it does not, use from_gymnasium(env, check=False)."
        )


def _sample_episodes(env: Any, table: TransitionTable) -> None:
    """Play at random, which shows how often outcomes come, and whether the past matters."""
    probe = _Probe(table)
    random = Random(0)
    episodes = 0
    for steps in SAMPLED_STEPS:
        while episodes < FEWEST_EPISODES or max(probe.steps, episodes) < steps:
            state = _reset(env, table)
            episodes += 1
            for _ in range(LONGEST_EPISODE):
                if not (actions := list(probe.frequencies_at(state))):
                    break
                state = probe.step(env, state, random.choice(actions))
        if not _check_frequencies(probe):
            return


def _seek_every_outcome(layers: WrapperStack, table: TransitionTable, most_steps: int) -> bool:
    """Search, going back to a state by a snapshot. Return whether the search ended.

    It makes first for the rarest reward, such as a goal's, which random play seldom earns.
    """
    probe = _Probe(table)
    distance = _distances_to_rarest_reward(table.model).tolist()

    def most_promising(state: int, actions: list[Hashable]) -> Hashable:
        by_action = probe.frequencies[state]
        return min(actions, key=lambda action: by_action[action].mean(distance))

    for _ in range(_resets(table)):
        start = _reset(layers.outermost, table)
        if start in probe.frequencies:
            continue
        nearest_first = [(distance[start], start, layers.snapshot())]
        while nearest_first:
            _, state, snapshot = nearest_first[0]
            if not (actions := probe.unsettled(state)):
                heapq.heappop(nearest_first)
                continue
            if probe.steps >= most_steps:
                return False
            playing = snapshot.snapshot()
            for _ in range(LONGEST_RUN):
                state = probe.step(playing.outermost, state, most_promising(state, actions))
                if state not in probe.frequencies:
                    heapq.heappush(nearest_first, (distance[state], state, playing.snapshot()))
                if not (actions := probe.unsettled(state)):
                    break
    return True


def _distances_to_rarest_reward(model: Model) -> Ints:
    reward = model.rules.reward
    is_source = np.zeros(len(model), bool)
    if len(reward):
        values, counts = np.unique(reward, return_counts=True)
        outcomes = np.flatnonzero(reward == values[counts.argmin()])
        is_source[np.searchsorted(model.first_slot, outcomes, "right") - 1] = True
    rows = sealed(model.first_slot), sealed(model.neighbours)
    return distances(NeighbourTable(*rows, np.ones(len(reward), bool)), is_source)


def _resets(table: TransitionTable) -> int:
    return RESETS_IF_SURE if len(table.start) == 1 else RESETS


def sampled_start(env: Any, table: TransitionTable) -> dict[int, Any]:
    """Return the start that the table gives if `reset` agrees, or else an even one that it does."""
    with running("The environment"):
        counts = Counter(_reset(env, table) for _ in range(_resets(table)))
    declared = {state: _start_weight(weight) for state, weight in table.start.items() if weight}
    if _fits(counts, declared):
        return table.start
    # Once each start has come up several times, there are hardly any others.
    with running("The environment"):
        counts.update(_reset(env, table) for _ in range(RESETS - counts.total()))
        while min(counts.values()) < SEVERAL and counts.total() < MOST_RESETS:
            counts.update(_reset(env, table) for _ in range(counts.total()))
    even = dict.fromkeys(sorted(counts), 1)
    if min(counts.values()) >= SEVERAL and _fits(counts, even):
        return even
    raise InputError(
        "reset() starts in states whose probabilities cannot be told: "
        f"{listing(table.states[state] for state, _ in counts.most_common())}. Give them as the "
        "environment's initial_state_distrib, or with from_gymnasium(env, start=...)."
    )


def _check_frequencies(probe: _Probe) -> bool:
    """Raise if the counts refute the table. Otherwise return whether they cast doubt on it."""
    samples = list(_samples(probe))
    is_in_doubt = False
    for where, counts, probabilities in samples:
        # By luck alone a surprise is about half the number of outcomes, and the greatest among
        # many samples is more by the logarithm of their number.
        if _surprise(counts, probabilities) <= len(counts) + math.log(len(samples)):
            continue
        is_in_doubt = True
        if _refutes(counts, probabilities):
            raise InputError(
                f"The table P is not what the environment does. At {where}, outcomes with "
                f"probabilities {listing(f'{each:.3g}' for each in probabilities)} came up "
                f"{listing(counts)} times. {ADVICE}"
            )
    return is_in_doubt


def _samples(probe: _Probe) -> Iterator[tuple[str, list[int], tuple[float, ...]]]:
    """Yield the counts of each action in each state, then of all with the same probabilities."""
    pooled = defaultdict[tuple[float, ...], list[tuple[str, list[int]]]](list)
    for state, by_action in probe.frequencies.items():
        for action, seen in by_action.items():
            if seen.tries and len(seen.counts) > 1:
                where = f"state {probe.table.states[state]}, action {action}"
                counts = list(seen.counts.values())
                probabilities = tuple(seen.probabilities.values())
                pooled[probabilities].append((where, counts))
                yield where, counts, probabilities
    for probabilities, alike in pooled.items():
        if len(alike) > 1:
            places, rows = zip(*alike, strict=True)
            yield f"{places[0]} and others like it", np.sum(rows, 0).tolist(), probabilities


def _surprise(counts: Sequence[int], probabilities: Sequence[float]) -> float:
    """Return the logarithm of how much likelier the counts are under their own frequencies."""
    total = sum(counts)
    pairs = zip(counts, probabilities, strict=True)
    return sum(times * math.log(times / (total * each)) for times, each in pairs if times)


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


def _reset(env: Any, table: TransitionTable) -> int:
    observation, _ = env.reset()
    state = table.numbers.get(observation_key(observation))
    if state is None:
        raise InputError(
            f"reset() gave the observation {shorten(observation)}, which is no state of the table "
            f"P. {ADVICE}"
        )
    return state


def _start_weight(given: Any) -> float:
    if isinstance(given, str):
        return float(number(given, "A probability of the start"))
    return float(given)
