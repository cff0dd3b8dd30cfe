"""An environment's wrappers: what they do to its table, and a copy of them that is safe to step."""

import copy
import inspect
import pickle
import random
from collections import UserDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from solvers.formats.gymnasium.table import TransitionTable, observation_key
from solvers.mdp.columns import objects
from solvers.mdp.protocols import EnvironmentLike
from solvers.support.errors import InputError

LARGEST_STATE = 4096
"""A larger array is taken for a map or a table, and not for the state of an environment."""
ADVICE = (
    "Correct the table, use a learner, or trust the table with from_gymnasium(env, check=False)."
)


@dataclass(frozen=True)
class WrapperStack:
    """An environment and its wrappers, without those that only watch, draw or limit the time."""

    layers: list[Any]
    """From the outermost in."""
    owner: Any
    """The outermost layer that has a table, or None."""

    @classmethod
    def of(cls, env: Any) -> "WrapperStack":
        """Return the layers of an environment, or of any object that may have a table."""
        layers = [env]
        while isinstance(layers[-1], EnvironmentLike) and layers[-1].unwrapped is not layers[-1]:
            inner = own_attribute(layers[-1], "env")
            layers.append(layers[-1].unwrapped if inner is None else inner)
        owner = next((each for each in layers if own_attribute(each, "P") is not None), None)
        kept = [each for each in layers[:-1] if each is owner or not _only_watches(each)]
        return cls([*kept, layers[-1]], owner)

    @property
    def outermost(self) -> Any:
        """The environment as its user steps it."""
        return self.layers[0]

    @property
    def core(self) -> Any:
        """The environment inside all wrappers."""
        return self.layers[-1]

    @property
    def changing(self) -> list[Any]:
        """The wrappers outside the table's owner, which may change what it says."""
        inner = self.core if self.owner is None else self.owner
        return self.layers[: [each is inner for each in self.layers].index(True)]

    @property
    def initial_distribution(self) -> Any:
        """The start given with the table, or else within it for as many states; or None."""
        own = own_attribute(self.owner, "initial_state_distrib")
        inner = own_attribute(self.core, "initial_state_distrib")
        if own is None and inner is not None and len(inner) == len(self.owner.P):
            return inner
        return own

    @property
    def opaque_wrapper(self) -> str | None:
        """The name of a wrapper whose effect on a step can only be seen by taking it."""
        names = (type(each).__name__ for each in self.changing if _is_opaque(each))
        return next(names, None)

    @property
    def can_be_compared(self) -> bool:
        """Whether there are steps that the table claims to describe.

        A wrapper that does nothing but bring a table puts that in place of the environment.
        """
        import gymnasium

        if not isinstance(self.core, EnvironmentLike) or _inherits(
            self.core, gymnasium.Env, "step"
        ):
            return False
        is_wrapper = self.owner is not None and self.owner is not self.core
        return bool(self.changing) or not (is_wrapper and _only_watches(self.owner))

    def applied_to(self, table: TransitionTable) -> TransitionTable:
        """Return the table as it looks through the wrappers that map one thing to another."""
        if not self.changing:
            return table
        import gymnasium

        for wrapper in reversed(self.copy().changing):
            with running(f"The wrapper {type(wrapper).__name__}"):
                if isinstance(wrapper, gymnasium.RewardWrapper):
                    table = _with_rewards(table, wrapper)
                if isinstance(wrapper, gymnasium.ActionWrapper):
                    table = _with_actions(table, wrapper)
                if isinstance(wrapper, gymnasium.ObservationWrapper):
                    table = _with_observations(table, wrapper)
        return table

    def copy(self) -> "WrapperStack":
        """Return a copy of the environment that shares no state with it, and shows nothing."""
        return self._copy(lambda attributes: attributes)

    def snapshot(self) -> "WrapperStack":
        """Return a copy to go on from later. It shares what is bulky, and its luck runs on."""
        return self._copy(_changed_by_steps)

    def _copy(self, own: Callable[[dict[str, Any]], Iterable[str]]) -> "WrapperStack":
        """`own` picks, among a layer's attributes, those that its copy must not share."""
        # Attribute by attribute, since environments that pickle as a recipe forget their changes.
        copies = [object.__new__(type(layer)) for layer in self.layers]
        memo = {id(layer): each for layer, each in zip(self.layers, copies, strict=True)}
        for place, layer in enumerate(self.layers):
            fixed = {"render_mode": None} if layer is self.core else {"env": copies[place + 1]}
            given = vars(layer)
            copied = {
                name: _copied(name, given[name], memo) for name in own(given) if name not in fixed
            }
            vars(copies[place]).update(given | copied | fixed)
        return WrapperStack(copies, None if self.owner is None else memo[id(self.owner)])


class _CopiedOnUse(UserDict[Any, Any]):
    """A table whose rows are copied as they are read, since a sample reads few of a large one."""

    def __init__(self, table: dict[Any, Any]) -> None:
        self.data = dict(table)
        self._copied: set[Any] = set()

    def __getitem__(self, state: Any) -> Any:
        if state not in self._copied:
            self.data[state] = _deep_copy(self.data[state])
            self._copied.add(state)
        return self.data[state]


def own_attribute(layer: Any, name: str) -> Any:
    """Return an attribute that `layer` has itself, and does not fetch from within; else None."""
    if inspect.getattr_static(layer, name, None) is None:
        return None
    return getattr(layer, name, None)


@contextmanager
def running(what: str) -> Iterator[None]:
    """Turn a failure of the environment's own code into an error that says why it was run."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{what} raised {error!r} on a copy, so its table cannot be checked. {ADVICE}"
        ) from error


@contextmanager
def seeded_globally() -> Iterator[None]:
    """Seed the global generators, which home-made environments draw from, and then restore them."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _changed_by_steps(attributes: dict[str, Any]) -> list[str]:
    """Return the names of the attributes that may hold the state of an episode."""
    return [
        name
        for name, value in attributes.items()
        if not _outlasts_a_step(value.__class__)
        and name != "P"
        and not (type(value) is np.ndarray and value.size > LARGEST_STATE)
    ]


@cache
def _outlasts_a_step(kind: type) -> bool:
    from gymnasium import Space
    from gymnasium.envs.registration import EnvSpec

    generators = np.random.Generator, np.random.RandomState, random.Random
    return issubclass(kind, (int, float, str, type(None), np.generic, Space, EnvSpec, *generators))


def _copied(name: str, value: Any, memo: dict[int, Any]) -> Any:
    """Return a deep copy, or None for what cannot be copied, such as a window or an open file."""
    try:
        if name == "P":
            return _CopiedOnUse(value) if type(value) is dict else _deep_copy(value)
        return copy.deepcopy(value, memo)
    except Exception:
        return None


def _deep_copy(table: Any) -> Any:
    with suppress(Exception):  # Many times faster, where it works.
        return pickle.loads(pickle.dumps(table))
    return copy.deepcopy(table)


def _inherits(layer: Any, base: type, method: str) -> bool:
    return inspect.getattr_static(layer, method) is inspect.getattr_static(base, method)


def _only_watches(wrapper: Any) -> bool:
    from gymnasium import Wrapper, wrappers

    watchers = (
        Wrapper,
        wrappers.Autoreset,
        wrappers.HumanRendering,
        wrappers.OrderEnforcing,
        wrappers.PassiveEnvChecker,
        wrappers.RecordEpisodeStatistics,
        wrappers.RecordVideo,
        wrappers.RenderCollection,
        wrappers.TimeLimit,
    )
    return any(
        _inherits(wrapper, watcher, "step") and _inherits(wrapper, watcher, "reset")
        for watcher in watchers
    )


def _is_opaque(wrapper: Any) -> bool:
    from gymnasium import ActionWrapper, ObservationWrapper, RewardWrapper, Wrapper

    known = ActionWrapper, ObservationWrapper, RewardWrapper, Wrapper
    return not any(_inherits(wrapper, base, "step") for base in known)


def _with_rewards(table: TransitionTable, wrapper: Any) -> TransitionTable:
    reward = objects(list(map(cache(wrapper.reward), table.outcomes.reward)))
    return replace(table, outcomes=table.outcomes._replace(reward=reward))


def _with_actions(table: TransitionTable, wrapper: Any) -> TransitionTable:
    from gymnasium.spaces import Discrete

    space = wrapper.action_space
    if not isinstance(space, Discrete):
        raise InputError(
            f"The wrapper {type(wrapper).__name__} takes actions from {space}, and a table needs "
            "Discrete ones. Give env.unwrapped to leave the wrappers out."
        )
    outer = range(int(space.start), int(space.start + space.n))
    outcomes = table.outcomes
    numbers = {action: number for number, action in enumerate(outcomes.actions)}
    inner = [numbers.get(observation_key(wrapper.action(action)), -1) for action in outer]
    places = [np.flatnonzero(outcomes.action == number) for number in inner]
    action = np.repeat(np.arange(len(outer)), list(map(len, places)))
    outcomes = outcomes.at(np.concatenate(places))._replace(action=action, actions=outer)
    return replace(table, outcomes=outcomes)


def _with_observations(table: TransitionTable, wrapper: Any) -> TransitionTable:
    observations = [wrapper.observation(each) for each in table.observations]
    keys = [observation_key(each) for each in observations]
    if len(set(keys)) < len(keys):
        raise InputError(
            f"The wrapper {type(wrapper).__name__} makes different states look alike, so a policy "
            "could not tell them apart. Give env.unwrapped to plan with the true states."
        )
    if all(map(_can_be_a_name, observations)):
        return table.renamed(keys)
    return replace(table, observations=observations)


def _can_be_a_name(observation: Any) -> bool:
    if isinstance(observation, tuple):
        return all(map(_can_be_a_name, observation))
    if isinstance(observation, np.ndarray):
        return observation.ndim == 0
    return isinstance(observation, Hashable)
