"""Worlds without a model, whose tables grow as their states are met."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from solvers.learning.engine.draws import choices_over, policy_entries
from solvers.learning.engine.loop import Loop
from solvers.learning.engine.pools import RewardPools
from solvers.learning.engine.records import (
    FIRST_STATE,
    NODE,
    OUTCOME,
    ROOT,
    Agent,
    Records,
    World,
    reserve,
)
from solvers.learning.simulator import (
    FINISHED,
    Simulator,
    SimulatorMenu,
    no_opponent,
    uncovered,
)
from solvers.mdp.model import AGENT, OPPONENT
from solvers.mdp.policy import PolicyReader
from solvers.mdp.rewards import RewardDistribution
from solvers.support.errors import LimitError


class TooManyStatesMet(LimitError):
    """A learner without a model has met `max_states` states, or would have to."""

    def __init__(self, message: str, advice: str = "") -> None:
        super().__init__(message)
        self.advice = advice


@dataclass
class Discoveries:
    """What the numbers in a growing world's tables stand for."""

    states: list[Any] = field(default_factory=lambda: [None] * FIRST_STATE)
    """By node."""
    actions: dict[int, Sequence[Hashable]] = field(default_factory=dict)
    """The names of the choices that begin at each number."""
    seen: dict[tuple[int, int, int], int] = field(default_factory=lambda: defaultdict(int))
    """In an environment, how often each node and slot led to each node."""


class Explorer:
    """Answers the loop's questions from a simulator, and grows the world's tables."""

    def __init__(
        self,
        simulator: Simulator,
        world: World,
        agent: Agent,
        pools: RewardPools,
        policies: Sequence[PolicyReader],
        max_states: int,
    ) -> None:
        self.found = Discoveries()
        self._simulator = simulator
        self._world = world
        self._agent = agent
        self._pools = pools
        self._policies = policies
        self._max_states = max_states
        self._steps = [simulator.start.step, FINISHED.step]
        self._numbers: dict[Any, int] = {}
        self._kinds: dict[Any, int] = {}
        self._first_choices: dict[SimulatorMenu, int] = {}
        self._used: Counter[str] = Counter()
        self._answer = (0, 0.0, 0, False)
        for menu in simulator.start, FINISHED:
            kind = self._add_kind(None, menu, ())
            self._append("nodes", world.nodes, world.kinds[kind : kind + 1])
        run = agent.run[0]
        run["nodes"] = FIRST_STATE
        run["slots"] = world.nodes["width"][ROOT]
        run["edges"] = 1  # Edge 0 stands for "not yet tried".

    def advance(self, play: Loop) -> int:
        """Play until the loop returns with no question, and return its status."""
        # This runs for each new move, so all that it needs is looked up first.
        world = self._world
        agent = self._agent
        states = self.found.states
        seen = self.found.seen
        steps = self._steps
        number_of = self._numbers.setdefault
        menu_of = self._simulator.menu
        is_environment = self._simulator.is_environment
        # Under a policy, a kind depends on the state as well as on its menu.
        kind_of_menu = ({} if self._policies else self._kinds).get
        count = len(states)
        reward: Any
        target, reward, kind, halted = self._answer
        while True:
            node, slot = play(world, agent, target, reward, kind, halted)
            if node < 0:
                self._answer = (target, reward, kind, halted)
                return node
            state, reward = steps[node](states[node], slot)
            if type(reward) is not float:
                reward = self._sure_part(reward)
            target = number_of(state, count)
            if target == count:
                count += 1
                menu = menu_of(state)
                states.append(state)
                steps.append(menu.step)
                kind = kind_of_menu(menu) or self._kind(state, menu)
            if is_environment:
                halted = self._simulator.halted
                seen[node, slot, target] += 1

    def make_room(self) -> int:
        """Make room for one more node and edge, and return how many cells that may take."""
        world = self._world
        run = self._agent.run[0]
        if len(self.found.states) - FIRST_STATE > self._max_states:
            self.found.states.pop()
            raise TooManyStatesMet(
                f"The learner met more than {self._max_states:,} states in its first "
                f"{run['episodes'] + 1:,} episodes."
            )
        reserve(world.nodes, run["nodes"] + 1, most=FIRST_STATE + self._max_states)
        reserve(world.edges, run["edges"] + 1)
        widest_row = world.kinds["width"][1:].max()  # Kind 0 is the start's, which no other has.
        reserve(world.neighbours, run["slots"] + widest_row)
        return int(run["cells"] + world.kinds["count"].max() + 1)

    def _sure_part(self, reward: float | RewardDistribution) -> float:
        """Return a reward as a float or, if it is random, tell the loop its pool and return 0."""
        if isinstance(reward, RewardDistribution):
            self._agent.run["answer_pool"] = self._pools.number(reward)
            return 0.0
        return float(reward)

    def _kind(self, state: Any, menu: SimulatorMenu) -> int:
        """Return the place in `kinds` of the nodes that have this menu and these policies."""
        rows = []
        if menu.turn == AGENT:
            rows = [policy.weights(state, menu.actions) for policy in self._policies]
        key = (menu, *rows) if rows else menu
        if key not in self._kinds:
            self._kinds[key] = self._add_kind(state, menu, rows)
        return self._kinds[key]

    def _add_kind(self, state: Any, menu: SimulatorMenu, rows: Sequence[Sequence[float]]) -> int:
        if menu.turn == OPPONENT:
            raise no_opponent(self._simulator.label(state))
        if menu not in self._first_choices:
            self._first_choices[menu] = self._add_choices(menu)
        kind = np.zeros(1, NODE)
        kind["turn"] = menu.turn
        kind["choice"] = self._first_choices[menu]
        kind["width"] = menu.width
        if menu.turn == AGENT:
            kind["count"] = len(menu.actions)
        if rows:
            target = np.array(rows[0])
            behaviour = np.array(rows[-1])
            missed = np.flatnonzero((target > 0) & (behaviour == 0))
            if len(missed):
                raise uncovered(self._simulator.label(state), menu.actions[missed[0]])
            entries = policy_entries(kind["count"], target, behaviour)
            kind["policy"] = self._append("policy", self._agent.policy, entries)
        return self._append("kinds", self._world.kinds, kind)

    def _add_choices(self, menu: SimulatorMenu) -> int:
        rows = menu.choices
        sizes = np.array([len(row) for row in rows], np.int64)
        outcomes = np.zeros(sizes.sum(), OUTCOME)
        outcomes["slot"] = [slot for row in rows for slot, _ in row]
        outcomes["chance"] = [chance for row in rows for _, chance in row]
        choices = choices_over(outcomes, sizes)
        choices["first"] += self._append("outcomes", self._world.outcomes, outcomes)
        first = self._append("choices", self._world.choices, choices)
        if rows:
            self.found.actions[first] = menu.actions
        return first

    def _append(self, name: str, table: Records, records: Records) -> int:
        first = self._used[name]
        self._used[name] += len(records)
        reserve(table, self._used[name])
        table[first : self._used[name]] = records
        return first
