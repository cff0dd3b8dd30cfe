"""A Gymnasium environment as a simulator."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from solvers.learning.simulator import FINISHED, Menu, Simulator
from solvers.mdp.model import AGENT, CHANCE
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints


@dataclass(frozen=True)
class Finish:
    """An observation that ended an episode. At another time the same one may not."""

    observation: Hashable


class Observed(Simulator):
    """Takes observations for states.

    The open actions are those of `info["action_mask"]`, or of an `action_masks()` method. But an
    environment with a table `P` defines every action, so its mask is only a hint and is ignored.
    """

    forgetful = True

    def __init__(self, env: Any) -> None:
        self.env, self.space = env, env.observation_space
        if not isinstance(env.action_space, spaces.Discrete):
            raise InputError(f"The learners need Discrete actions, not {env.action_space}.")
        if not _is_discrete(self.space):
            raise InputError(
                f"The learners need discrete observations, not {shorten(self.space)}. "
                "Wrap the environment so that it rounds them."
            )
        first = int(env.action_space.start)
        self.actions = range(first, first + int(env.action_space.n))
        self.masked = not hasattr(env.unwrapped, "P")
        self.info: Mapping[str, Any] = {}
        self.discount = float(getattr(env.unwrapped, "discount", 1))
        self.time_limit = env.spec and env.spec.max_episode_steps
        self.start = Menu(CHANCE, ["reset"], [[(0, 1.0)]], self._reset)
        self.menus: dict[tuple[int, ...], Menu] = {}
        self.next_seed: int | None = None

    def seed(self, seed: int) -> None:
        self.next_seed = seed

    def menu(self, state: Any) -> Menu:
        if isinstance(state, Finish):
            return FINISHED
        # The loop asks about a state just after the step that reached it.
        mask = self.info.get("action_mask")
        if mask is None and self.env.has_wrapper_attr("action_masks"):
            mask = self.env.get_wrapper_attr("action_masks")()
        if mask is None or not self.masked:
            return self.unmet(state)
        return self._menu_of(tuple(np.flatnonzero(mask).tolist()))

    def unmet(self, state: Any) -> Menu:
        return self._menu_of(tuple(range(len(self.actions))))

    def resolve(self, written: Any) -> Hashable:
        state = _hashable(written)
        if isinstance(self.space, spaces.Discrete) and state not in self._observations():
            raise InputError(f"{shorten(repr(written))} is not an observation of {self.space}.")
        return state

    def listing(self, met: Sequence[Any]) -> tuple[Sequence[Any], Ints]:
        places = {s.observation: i for i, s in enumerate(met) if isinstance(s, Finish)}
        places |= {state: i for i, state in enumerate(met) if not isinstance(state, Finish)}
        states = self._observations() if isinstance(self.space, spaces.Discrete) else list(places)
        return states, np.array([places.get(state, -1) for state in states])

    def _observations(self) -> range:
        return range(self.space.start, self.space.start + self.space.n)

    def _menu_of(self, opened: tuple[int, ...]) -> Menu:
        if not opened:
            raise InputError("The environment's episode goes on, but it masks every action.")
        if opened not in self.menus:
            actions = [self.actions[place] for place in opened]
            certain = [[(place, 1.0)] for place in range(len(opened))]
            self.menus[opened] = Menu(AGENT, actions, certain, partial(self._step, actions))
        return self.menus[opened]

    def _reset(self, state: None, slot: int) -> tuple[Hashable, float]:
        observation, self.info = self.env.reset(seed=self.next_seed)
        self.next_seed, self.halted = None, False
        return _hashable(observation), 0.0

    def _step(self, actions: list[int], state: Hashable, slot: int) -> tuple[Hashable, float]:
        observation, reward, terminated, truncated, self.info = self.env.step(actions[slot])
        if reward - reward:
            raise InputError(f"The environment paid {reward} in {state}; a reward must be finite.")
        state = observation if type(observation) is int else _hashable(observation)
        self.halted = bool(truncated)
        return Finish(state) if terminated else state, float(reward)


class _Fields(dict[str, Hashable]):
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
        return _Fields({name: _hashable(part) for name, part in observation.items()})
    return observation  # type: ignore[no-any-return]


def _is_discrete(space: Any) -> bool:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return all(map(_is_discrete, space.values() if isinstance(space, Mapping) else space))
    return not (isinstance(space, spaces.Box) and space.dtype.kind == "f")
