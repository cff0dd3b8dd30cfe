"""A Gymnasium environment as a simulator."""

import copy
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from solvers.learning.simulator import FINISHED, Simulator, SimulatorMenu
from solvers.mdp.model import AGENT, CHANCE
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints


@dataclass(frozen=True)
class Finish:
    """An observation that ended an episode. At another time the same one may not."""

    observation: Hashable


class EnvironmentSimulator(Simulator):
    """Takes observations for states.

    The open actions are those of `info["action_mask"]`, or of an `action_masks()` method. But an
    environment with a table `P` defines every action, so its mask is only a hint and is ignored.
    """

    is_environment = True

    def __init__(self, env: Any) -> None:
        _check_spaces(env)
        self._env = env
        self._space = env.observation_space
        self._actions = _members(env.action_space)
        self._obeys_masks = getattr(env.unwrapped, "P", None) is None
        self._info: Mapping[str, Any] = {}
        self._next_seed: int | None = None
        self.discount = float(getattr(env.unwrapped, "discount", 1))
        self.time_limit = env.spec and env.spec.max_episode_steps
        self._make_menus()

    def seed(self, seed: int) -> None:
        self._next_seed = seed

    def menu(self, state: Any) -> SimulatorMenu:
        if isinstance(state, Finish):
            return FINISHED
        # The loop asks about a state just after the step that reached it.
        mask = self._info.get("action_mask")
        if mask is None and self._env.has_wrapper_attr("action_masks"):
            mask = self._env.get_wrapper_attr("action_masks")()
        if mask is None or not self._obeys_masks:
            return self.unmet(state)
        return self._menu_of(tuple(np.flatnonzero(mask).tolist()))

    def unmet(self, state: Any) -> SimulatorMenu:
        return self._menu_of(tuple(range(len(self._actions))))

    def resolve(self, written: Any) -> Hashable:
        state = _hashable(written)
        if isinstance(self._space, spaces.Discrete) and state not in _members(self._space):
            raise InputError(f"{shorten(repr(written))} is not an observation of {self._space}.")
        return state

    def listing(self, met: Sequence[Any]) -> tuple[Sequence[Any], Ints]:
        places = {each.observation: i for i, each in enumerate(met) if isinstance(each, Finish)}
        places |= {each: i for i, each in enumerate(met) if not isinstance(each, Finish)}
        states: Sequence[Any] = list(places)
        if isinstance(self._space, spaces.Discrete):
            states = _members(self._space)
        return states, np.array([places.get(state, -1) for state in states])

    def numbered_actions(self) -> Sequence[Hashable]:
        return self._actions

    def detached(self) -> Simulator:
        twin = copy.copy(self)
        twin._env = None
        twin._info = {}
        twin._make_menus()
        return twin

    def _make_menus(self) -> None:
        self.start = SimulatorMenu(CHANCE, ["reset"], [[(0, 1.0)]], self._reset)
        self._menus: dict[tuple[int, ...], SimulatorMenu] = {}

    def _menu_of(self, opened: tuple[int, ...]) -> SimulatorMenu:
        if not opened:
            raise InputError("The environment's episode goes on, but it masks every action.")
        if opened not in self._menus:
            actions = [self._actions[place] for place in opened]
            certain = [[(place, 1.0)] for place in range(len(opened))]
            step = partial(self._step, actions)
            self._menus[opened] = SimulatorMenu(AGENT, actions, certain, step)
        return self._menus[opened]

    def _reset(self, state: None, slot: int) -> tuple[Hashable, float]:
        try:
            reply = self._env.reset(seed=self._next_seed)
        except TypeError as error:
            if "keyword argument" in str(error):
                raise _old_interface("reset does not take a seed") from error
            raise
        if not (isinstance(reply, tuple) and len(reply) == 2 and isinstance(reply[1], Mapping)):
            raise _old_interface("reset does not return (observation, info)")
        observation, self._info = reply
        self._next_seed = None
        self.halted = False
        return _hashable(observation), 0.0

    def _step(self, actions: list[int], state: Hashable, slot: int) -> tuple[Hashable, float]:
        reply = self._env.step(actions[slot])
        if len(reply) != 5:
            raise _old_interface("step does not tell terminated from truncated")
        observation, paid, terminated, truncated, self._info = reply
        try:
            reward = float(paid)
        except (TypeError, ValueError):
            reward = _sole_number(paid)
        if not math.isfinite(reward):
            raise InputError(
                f"The environment paid {shorten(paid)} in {state}; a reward must be finite."
            )
        if type(observation) is not int:
            observation = _hashable(observation)
        self.halted = bool(truncated)
        if terminated:
            return Finish(observation), reward
        return observation, reward


class _DictObservation(dict[str, Hashable]):
    """An observation of a Dict space."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _hashable(observation: Any) -> Hashable:
    if type(observation) is int:
        return observation
    if isinstance(observation, np.ndarray | np.generic):
        return _hashable(observation.tolist())
    if type(observation) in (tuple, list):
        return tuple(map(_hashable, observation))
    if isinstance(observation, Mapping):
        return _DictObservation({name: _hashable(part) for name, part in observation.items()})
    return observation  # type: ignore[no-any-return]


def _sole_number(reward: object) -> float:
    """Return the one entry of an array, or NaN for anything else."""
    if isinstance(reward, np.ndarray) and reward.size == 1:
        return float(reward.item())
    return math.nan


def _members(space: spaces.Discrete[Any]) -> range:
    # In Python's integers, since the end may not fit the space's own type.
    return range(int(space.start), int(space.start) + int(space.n))


def _check_spaces(env: Any) -> None:
    if not isinstance(env.action_space, spaces.Space):
        raise _old_interface("spaces are not Gymnasium's")
    if not isinstance(env.action_space, spaces.Discrete):
        raise InputError(f"The learners need Discrete actions, not {env.action_space}.")
    if not _is_discrete(env.observation_space):
        raise InputError(
            f"The learners need discrete observations, not {shorten(env.observation_space)}. "
            "Wrap the environment so that it rounds them."
        )


def _is_discrete(space: Any) -> bool:
    if isinstance(space, spaces.Dict):
        return all(map(_is_discrete, space.values()))
    if isinstance(space, spaces.Tuple):
        return all(map(_is_discrete, space))
    return not (isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating))


def _old_interface(sign: str) -> InputError:
    return InputError(
        f"This environment's {sign}, as in the old Gym. The learners need Gymnasium's interface: "
        "wrap it with Shimmy, or update it."
    )
