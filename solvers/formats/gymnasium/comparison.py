"""Comparing a table with what an environment does. A sample can refute a table, never prove it."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from solvers.formats.assembly import SINGLE_PRECISION, OutcomeTriple
from solvers.formats.gymnasium.table import DONE, TransitionTable
from solvers.formats.gymnasium.wrappers import ADVICE, observation_key, running
from solvers.support.errors import InputError, listing, shorten
from solvers.support.numbers import number

FEWEST_STEPS = 4000
"""Enough to notice a probability of 0.8 that is really 0.75, in under a tenth of a second."""
MOST_STEPS = 20_000
"""The search for untried outcomes stops here, where only the environment's own step is in doubt."""
MOST_STEPS_IF_OPAQUE = 400_000
"""The same under a wrapper with a step of its own, which must be seen on every outcome."""
VISITS_PER_STEP = 5
"""A search for a route visits about this many states in the time that a step takes."""
MOST_TRIES = 40
"""An outcome that has not come up in this many tries of its action is too rare to wait for."""
LONGEST_EPISODE = 1000
"""Or the number of states, if that is more. Some states that never end cannot be left either."""
RESETS = 2000
"""As `FEWEST_STEPS`, for the probabilities of the start."""
SEVERAL = 8
"""When the rarest of equally likely starts has come up this often, none is likely to be unseen."""
LOG_ODDS = 25
"""The evidence that refutes a table. A true table meets it with probability under e⁻²⁵ a test."""


@dataclass
class _Tally:
    """The distinct outcomes of one action in one state, and how often each has come up."""

    outcomes: list[tuple[int, float]]
    """The next state and the reward."""
    probabilities: tuple[float, ...]
    counts: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.counts = [0] * len(self.outcomes)

    @classmethod
    def of(cls, listed: list[OutcomeTriple]) -> "_Tally":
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


class _Explorer:
    """Chooses actions that lead, by the table, to outcomes that have not been seen yet."""

    def __init__(self, table: TransitionTable) -> None:
        self.rows = table.rows
        self.random = Random(0)
        self.tallies: dict[int, dict[Hashable, _Tally]] = {}
        self.route: dict[int, Hashable] = {}
        """The action to take in each state on the way to one with something unseen."""
        self.exhausted: set[int] = set()
        """States that lead to nothing unseen."""
        self.searched = 0
        """How many states the searches for routes have visited."""

    def tallies_at(self, state: int) -> dict[Hashable, _Tally]:
        if state not in self.tallies:
            row = self.rows[state]
            self.tallies[state] = {action: _Tally.of(listed) for action, listed in row.items()}
        return self.tallies[state]

    def unsettled(self, state: int) -> list[Hashable]:
        return [action for action, tally in self.tallies_at(state).items() if not tally.is_settled]

    def action(self, state: int) -> Hashable:
        if state not in self.exhausted and (unsettled := self.unsettled(state)):
            self.route.clear()
            return self.random.choice(unsettled)
        if state not in self.exhausted and state not in self.route:
            self._find_route(state)
        if state in self.route:
            return self.route[state]
        return self.random.choice(list(self.rows[state]))

    def _find_route(self, source: int) -> None:
        """Search breadth first, as far as something unseen or the route that is already known."""
        arrival: dict[int, tuple[int, Hashable]] = {source: (source, None)}
        queue = deque([source])
        while queue:
            state = queue.popleft()
            self.searched += 1
            if state in self.route or self.unsettled(state):
                while state != source:
                    state, action = arrival[state]
                    self.route[state] = action
                return
            for action, tally in sorted(self.tallies_at(state).items(), key=_risk_of_ending):
                for target, _ in tally.outcomes:
                    if target != DONE and target not in arrival and target not in self.exhausted:
                        arrival[target] = state, action
                        queue.append(target)
        self.exhausted.update(arrival)


def compare_with_steps(env: Any, table: TransitionTable, opaque_wrapper: str | None) -> None:
    """Raise if `env`, which this steps, does anything that `table` does not say."""
    numbers = _numbers(table)
    explorer = _Explorer(table)
    most_steps = MOST_STEPS if opaque_wrapper is None else MOST_STEPS_IF_OPAQUE
    longest = max(LONGEST_EPISODE, len(table.rows))
    steps = 0
    starts = {state for state, weight in table.start.items() if weight}
    with running("The environment"):
        env.reset(seed=0)
        while steps < most_steps and explorer.searched < VISITS_PER_STEP * most_steps:
            state = _reset(env, numbers)
            starts.add(state)
            steps += 1 + _play(env, table, explorer, numbers, state, longest)
            if steps >= FEWEST_STEPS and starts <= explorer.exhausted:
                break
    _check_frequencies(table, explorer)
    if opaque_wrapper is not None and not starts <= explorer.exhausted:
        raise InputError(
            f"The wrapper {opaque_wrapper} has a step of its own, and {steps:,} steps did not "
            "reach every outcome of the table P to see that it changes none. If it does not, use "
            "from_gymnasium(env, check=False)."
        )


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
        while min(counts.values()) < SEVERAL and counts.total() < MOST_STEPS_IF_OPAQUE:
            counts.update(_reset(env, numbers) for _ in range(counts.total()))
    even = dict.fromkeys(sorted(counts), 1)
    if min(counts.values()) >= SEVERAL and _fits(counts, even):
        return even
    raise InputError(
        "reset() starts in states whose probabilities cannot be told: "
        f"{listing(table.states[state] for state, _ in counts.most_common())}. Give them as the "
        "environment's initial_state_distrib, or with from_gymnasium(env, start=...)."
    )


def _play(
    env: Any,
    table: TransitionTable,
    explorer: _Explorer,
    numbers: dict[Hashable, int],
    state: int,
    longest: int,
) -> int:
    """Play an episode from `state`, checking each outcome, and return its steps."""
    steps = 0
    is_over = not table.rows[state]
    if is_over:
        explorer.exhausted.add(state)
    while steps < longest and not is_over:
        action = explorer.action(state)
        observation, reward, terminated, truncated, _ = env.step(action)
        steps += 1
        target = DONE if terminated else numbers.get(observation_key(observation))
        if not explorer.tallies_at(state)[action].record(target, float(reward)):
            outcome = "ended the episode" if terminated else f"led to {shorten(observation)}"
            raise InputError(
                f"The table P is not what the environment does. In state {table.states[state]}, "
                f"action {action} {outcome} with reward {reward}, which it does not list. {ADVICE}"
            )
        is_over = terminated or truncated
        state = DONE if target is None else target
    return steps


def _check_frequencies(table: TransitionTable, explorer: _Explorer) -> None:
    """Test each action in each state, and then together all those with the same probabilities."""
    samples = []
    pooled: dict[tuple[float, ...], list[int]] = {}
    for state, tallies in explorer.tallies.items():
        for action, tally in tallies.items():
            if len(tally.outcomes) > 1 and any(tally.counts):
                where = f"state {table.states[state]}, action {action}"
                samples.append((where, tally.counts, tally.probabilities))
                if tally.probabilities not in pooled:
                    pooled[tally.probabilities] = [0] * len(tally.counts)
                    totals = pooled[tally.probabilities]
                    samples.append((f"{where} and others like it", totals, tally.probabilities))
                for place, count in enumerate(tally.counts):
                    pooled[tally.probabilities][place] += count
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
    unknown += sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in counts)
    claimed = sum(count * math.log(each) for count, each in zip(counts, probabilities, strict=True))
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


def _risk_of_ending(entry: tuple[Hashable, _Tally]) -> float:
    _, tally = entry
    chances = zip(tally.outcomes, tally.probabilities, strict=True)
    return sum(probability for (target, _), probability in chances if target == DONE)


def _float(value: Any) -> float:
    return float(number(value, "An entry of P") if isinstance(value, str) else value)
