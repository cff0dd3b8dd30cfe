"""Many copies of an environment that step together."""

import copy
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from cayley.simulation.env import TaskEnv, make_env, unnumbered
from cayley.simulation.graph_simulator import GraphSimulator
from cayley.simulation.observations import VertexOneHotObserver
from cayley.simulation.options import EnvOptions
from cayley.simulation.stepping import (
    CLOSED,
    STALLED,
    SURE,
    Copies,
    PlayTables,
    StepResults,
    advance,
)
from cayley.tasks.specification import Specification
from solvers.learning.simulator import LONGEST_WAIT, stalled
from solvers.mdp.model import AGENT, OPPONENT
from solvers.support import jit
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Flags, Floats, Ints, whole

__all__ = ["TaskVectorEnv", "make_vector_env"]

NO_TIME_LIMIT = np.iinfo(np.int64).max

AnyVectorEnv = VectorEnv[Any, Any, Any]


def make_vector_env(
    task: Specification, num_envs: int, **options: Unpack[EnvOptions]
) -> AnyVectorEnv:
    """Return the vector environment that `Task.vector_env` promises."""
    num_envs = whole(num_envs, "num_envs", 1)
    env = make_env(task, **options)
    if isinstance(env.simulator, GraphSimulator) and env.render_mode is None:
        return TaskVectorEnv(env, num_envs)
    return SyncVectorEnv([partial(copy.deepcopy, env)] * num_envs)


class TaskVectorEnv(AnyVectorEnv):
    """Copies of an expanded task's environment, stepped in compiled code.

    As is Gymnasium's default, a copy whose episode has ended ignores its next action, and begins
    another episode instead. All copies draw from one stream of random numbers.

    Attributes
    ----------
    single_env : TaskEnv
        The environment that is copied, with its `actions`, `optimal_values` and `regret`.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 (as Gymnasium has it)

    def __init__(self, single_env: TaskEnv, num_envs: int) -> None:
        self.single_env = single_env
        self.num_envs = num_envs
        self.single_observation_space = single_env.observation_space
        self.single_action_space = single_env.action_space
        self.observation_space = batch_space(single_env.observation_space, num_envs)
        self.action_space = batch_space(single_env.action_space, num_envs)
        self._all = np.arange(num_envs, dtype=np.uint32)
        self._copies = Copies(
            state=np.zeros(num_envs, np.uint32),
            steps_left=np.zeros(num_envs, np.int64),
            owed=np.zeros(num_envs),
            restarts=np.ones(num_envs, bool),
            max_steps=min(single_env.max_steps or NO_TIME_LIMIT, NO_TIME_LIMIT),
        )
        self._has_begun = False
        self._kernel: Callable[..., tuple[int, int]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"_kernel": None}
        return {name: value for name, value in state.items() if name not in ("_tables", "_undrawn")}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode in every copy, or in those flagged in `options["reset_mask"]`.

        With `options["start"]`, they begin at that state.
        """
        super().reset(seed=seed)
        options = options or {}
        moving = self._all
        if self._has_begun and "reset_mask" in options:
            mask = np.asarray(options["reset_mask"], bool)
            if mask.shape != (self.num_envs,):
                raise InputError(f"reset_mask needs a flag for each of {self.num_envs:,} copies.")
            moving = self._all[mask]
        tables = self._tables
        if "start" in options:
            start = self.single_env.graph.vertex(options["start"])
            tables = tables._replace(starts=np.array([start], np.uint32))
        self._copies.restarts[moving] = True
        self._advance(tables, moving, np.zeros(self.num_envs, np.int64))
        self._has_begun = True
        return self._observations(), self._info()

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Flags, Flags, dict[str, Any]]:
        """Take an action in each copy."""
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("No episode is in play: call reset first.")
        results = self._advance(self._tables, self._all, self._checked(actions))
        return self._observations(), *results, self._info()

    def action_masks(self) -> Flags:
        """Return for each copy whether each action is open."""
        return self._masks().astype(bool)

    @cached_property
    def _tables(self) -> PlayTables:
        return _play_tables(self.single_env)

    @cached_property
    def _undrawn(self) -> Ints:
        """Room for random rewards. Pages that are never written cost no memory."""
        return np.empty((2 * LONGEST_WAIT, 2), np.int32)

    def _checked(self, actions: ArrayLike) -> Ints:
        given = np.asarray(actions)
        count = len(self.single_env.actions)
        if given.shape == (self.num_envs,) and given.dtype.kind in "iu":
            numbers = given.astype(np.int64)
            if numbers.view(np.uint64).max() < count:  # A negative number is huge as unsigned.
                return numbers
        raise InputError(
            f"A step needs {self.num_envs:,} actions, each a whole number from 0 to {count - 1},"
            f" not {shorten(repr(actions))}."
        )

    def _advance(self, tables: PlayTables, moving: Ints, actions: Ints) -> StepResults:
        results = StepResults(
            reward=np.zeros(self.num_envs),
            terminated=np.zeros(self.num_envs, bool),
            truncated=np.zeros(self.num_envs, bool),
        )
        while len(moving):
            arguments = (
                tables,
                self._copies,
                moving,
                actions,
                results,
                self._undrawn,
                self.np_random,
            )
            self._kernel = self._kernel or jit.specialise(advance, *arguments)
            done, rows = self._kernel(*arguments)
            if done == STALLED:
                raise stalled()
            if rows:
                self._draw_rewards(self._undrawn[:rows, 0], self._undrawn[:rows, 1], results)
            moving = moving[done:]
        return results

    def _draw_rewards(self, copies: Ints, distributions: Ints, results: StepResults) -> None:
        random_rewards = self.single_env.model.random_rewards
        assert random_rewards is not None
        drawn = np.zeros(self.num_envs)
        for number in np.unique(distributions).tolist():
            paid = copies[distributions == number]
            rewards = random_rewards.distributions[number].draw(self.np_random, len(paid))
            np.add.at(drawn, paid, rewards)
        has_acted = self._copies.steps_left < self._copies.max_steps
        results.reward[has_acted] += drawn[has_acted]
        self._copies.owed[~has_acted] += drawn[~has_acted]

    def _observations(self) -> Any:
        observer = self.single_env.observer
        if isinstance(observer, VertexOneHotObserver):
            return observer.observe_all(self._copies.state)
        return self._copies.state.astype(np.int64)

    def _masks(self) -> Ints:
        by_rule = self._mask_by_rule
        if by_rule is None:
            return np.ones((self.num_envs, len(self.single_env.actions)), np.int8)
        return by_rule.take(self._tables.rule.take(self._copies.state), axis=0)

    @cached_property
    def _mask_by_rule(self) -> Ints | None:
        """None where every action is always open."""
        is_shown = (self._tables.choice_of != CLOSED) | (self._tables.turn != AGENT)[:, None]
        return None if is_shown.all() else is_shown.astype(np.int8)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._masks(), "_action_mask": np.ones(self.num_envs, bool)}


def _play_tables(env: TaskEnv) -> PlayTables:
    model = env.model
    rules = model.rules
    distribution: Ints = np.full(len(rules.slot), SURE, np.int32)
    if model.random_rewards:
        distribution = model.random_rewards.by_outcome
    reply = np.zeros(0, np.int32)
    if (rules.turn == OPPONENT).any():
        reply = env.solution.local_choices().astype(np.int32)
    start_cumulative = np.zeros(0)
    if model.start_weights is not None:
        start_cumulative = np.cumsum(model.start_probabilities())
    return PlayTables(
        first_slot=model.first_slot,
        width=model.width,
        neighbours=model.neighbours.view(np.uint32),
        rule=model.rule.view(np.uint32),
        turn=rules.turn,
        first_choice=rules.first_choice,
        first_outcome=rules.first_outcome,
        slot=rules.slot.view(np.uint32),
        cumulative=_cumulative(rules.probability, rules.first_outcome),
        reward=np.where(distribution == SURE, rules.reward, 0),
        distribution=distribution,
        choice_of=_choices_by_action(env),
        reply=reply,
        starts=model.starts.astype(np.uint32),
        start_cumulative=start_cumulative,
    )


def _choices_by_action(env: TaskEnv) -> Ints:
    rules = env.model.rules
    rule = np.repeat(np.arange(len(rules.turn)), np.diff(rules.first_choice))
    choices = np.flatnonzero(rules.turn[rule] == AGENT)
    last = int(rules.action[choices].max(initial=0))
    if last >= len(env.actions):
        raise unnumbered(env.model.actions[last])
    table = np.full((len(rules.turn), len(env.actions)), CLOSED, np.int64)
    table[rule[choices], rules.action[choices]] = choices
    return table


def _cumulative(probability: Floats, first_outcome: Ints) -> Floats:
    """Return running sums that begin afresh with each choice."""
    # Taking 1 off at the end of each choice keeps the sums, and so their rounding errors, small.
    steps = probability.copy()
    steps[first_outcome[1:] - 1] -= 1
    sums = np.cumsum(steps)
    before = np.append(0, sums)[first_outcome[:-1]]
    sums -= np.repeat(before, np.diff(first_outcome))
    return sums
