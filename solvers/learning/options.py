"""The keywords that every learner takes, and the checks on a learner's own."""

import textwrap
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, TypeAlias, TypedDict, TypeVar

import numpy as np

from solvers.learning.engine.records import NEVER
from solvers.learning.engine.session import Schedule
from solvers.learning.simulator import Simulable
from solvers.mdp.protocols import ModelLike
from solvers.support.errors import InputError
from solvers.support.numbers import Number, proportion, whole

Learnable: TypeAlias = ModelLike | Simulable
"""Anything that a learner takes."""
Seed: TypeAlias = int | np.random.Generator | None

Function = TypeVar("Function", bound=Callable[..., Any])


class LearnerOptions(TypedDict, total=False):
    """The keywords of every learner."""

    episodes: int | float | None
    max_steps: int | None
    seed: Seed
    discount: Number | str | None
    checkpoints: int | Iterable[int] | None
    max_states: int | None
    executor: Executor | None


_SHARED_TEXT = {
    "model": """
        model : graph, Model, Task or Gymnasium environment
            What to learn in. A task is not expanded: only the states met are stored. An
            environment needs discrete observations and actions.
        """,
    "policy": """
        policy : default "uniform"
            The policy to evaluate: the name of an action, a result, a mapping from states to an
            action or to {action: probability}, or a function of the element that returns either.
        """,
    "on_policy_epsilon": """
        epsilon : float or function, default 0.1
            The chance of an action drawn uniformly, in place of a greedy one. A function is given
            the number of the episode, from 1, and the result keeps its last value.
        """,
    "off_policy_epsilon": """
        epsilon : float or function, default 0.3
            The chance of an action drawn uniformly, in place of a greedy one. A function is given
            the number of the episode, from 1.
        """,
    "step_size": """
        step_size : float or function, optional
            α. A function is given the number of the update to that estimate, from 1, so
            `lambda n: 1 / n` averages. By default α is about H / (H + n), where H is twice the
            mean length of an episode.
        initial_value : float, default 0
            The estimate of everything at first.
        """,
    "options": """
        episodes : int, optional
            How many to play. Without this or a `step_size`, play goes on until the answer has
            settled.
        max_steps : int, optional
            How many actions an episode may take before it is cut. A cut is not a finish. The
            default is 1,000 to a million by the learner, and up to 10 million at a discount near 1.
        seed : int, numpy.random.Generator or None, default 0
            Fixes the result, whatever the threads or the executor. None is unpredictable.
        discount : float, optional
            In place of the task's own.
        checkpoints : int or list of int, optional
            How many times to record the values, or after which numbers of episodes.
        max_states : int, optional
            How many states may be met without a model: a million for Monte Carlo, else 5 million.
        executor : concurrent.futures.Executor, optional
            Where to do the work.
        """,
    "returns": """
        Returns
        -------
        Estimate
            The values and the policy, with each episode's return and length, and `converged`.

        Raises
        ------
        LimitError
            If a run that was left to settle does not, or settles on what the model shows to be
            wrong, or if `max_states` is reached. The error's `estimate` is the one so far.
        """,
    "book": """
        Sutton and Barto, *Reinforcement Learning: An Introduction*, second edition, 2018,
        """,
}


def with_shared_text(learner: Function) -> Function:
    """Fill in each line such as `{options}` of a docstring, so that `help` shows the whole."""
    lines = []
    for line in (learner.__doc__ or "").splitlines():
        name = line.strip().removeprefix("{").removesuffix("}")
        if line.strip().startswith("{") and name in _SHARED_TEXT:
            text = textwrap.dedent(_SHARED_TEXT[name]).strip()
            lines.append(textwrap.indent(text, line[: line.index("{")]))
        else:
            lines.append(line)
    learner.__doc__ = "\n".join(lines)
    return learner


def seeds(seed: Seed, count: int) -> list[int]:
    """Return unrelated seeds that follow from `seed`; None gives new ones each time."""
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(NEVER))
    entropy = None if seed is None else whole(seed, "seed")
    return list((np.random.SeedSequence(entropy).generate_state(count, np.uint64) >> 1).tolist())


def read_epsilon(epsilon: Schedule | None, default: float) -> Schedule:
    """Return ε checked. A function's values are checked as they are needed."""
    if epsilon is None:
        return default
    return epsilon if callable(epsilon) else proportion(epsilon, "epsilon")


def read_step_size(step_size: Schedule | None) -> Schedule | None:
    """Return α checked. A function's values are checked as they are needed."""
    if step_size is None or callable(step_size):
        return step_size
    size = proportion(step_size, "step_size")
    if size == 0:
        raise InputError("step_size must be above 0, or nothing is learned.")
    return size


def read_count(given: object, name: str) -> int | None:
    """Return a positive whole number, or None if none was given."""
    return None if given is None else min(whole(given, name, 1), NEVER)


def read_length(options: LearnerOptions) -> tuple[int | None, int | list[int]]:
    """Return the episodes to play if they are fixed, and the checkpoints."""
    episodes = read_count(options.get("episodes"), "episodes")
    marks = options.get("checkpoints")
    if marks is None:
        return episodes, 0
    if isinstance(marks, str) or not isinstance(marks, Iterable):
        return episodes, whole(marks, "checkpoints")
    listed = [whole(mark, "A checkpoint", 1) for mark in marks]
    last = max(listed, default=None)
    if episodes and last and last > episodes:
        raise InputError(f"The checkpoint {last:,} lies beyond the {episodes:,} episodes.")
    return episodes or last, listed
