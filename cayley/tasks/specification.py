"""The frozen definition of a task, which is all that the layers below `Task` know of one."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NoReturn, Self, TypedDict, Unpack

from cayley.groups.base import Group
from cayley.groups.definitions import GroupLike, as_group
from cayley.limits import LIMITS
from cayley.tasks.actions import read_actions, spelled
from cayley.tasks.keywords import (
    ActionsLike,
    NumberLike,
    StartLike,
    StateLike,
    StatesLike,
    check_arguments,
    is_function,
    is_word,
    snapshot,
    suggesting_keywords,
)
from cayley.tasks.pickling import CloudPickled
from cayley.tasks.rewards import Reward
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Number, number, proportion

__all__ = ["KEYWORDS", "Specification"]

FOR_EXPAND = {
    key: f"{key} is no part of a task. Give it to expand, as in task.expand({key}={example})."
    for key, example in {"radius": "4", "max_states": "20_000_000", "symmetry": "True"}.items()
}
"""A refusal for size advises these keywords, so they are often tried on the task itself."""


class Changes(TypedDict, total=False):
    """The keywords of `Specification.replace`."""

    group: GroupLike
    names: Mapping[str, StateLike] | None
    actions: ActionsLike | None
    slip: NumberLike
    start: StartLike | None
    terminal: StatesLike | None
    blocked: StatesLike | None
    step_reward: NumberLike
    rewards: Reward | Sequence[Reward | Mapping[str, Any]]
    turn: Callable[[Any], str] | None
    discount: NumberLike
    symmetries: Sequence[Mapping[str, Any]] | None
    colors: Mapping[Any, str] | None
    picture: Callable[[Any, Any], object] | None
    render: Callable[[Any], str] | None


@dataclass(init=False, repr=False, eq=False)
class Specification(CloudPickled):
    """The keywords of `cayley.Task`, checked and frozen. States and words are still as written."""

    group: Group
    names: dict[str, Any]
    actions: Any
    slip: Number
    start: Any
    terminal: Any
    blocked: Any
    step_reward: Number
    rewards: list[Reward]
    turn: Callable[[Any], str] | None
    discount: Number
    symmetries: Sequence[Mapping[str, Any]] | None
    colors: dict[Hashable, str]
    picture: Callable[[Any, Any], object] | None
    render: Callable[[Any], str] | None

    @suggesting_keywords("the task", misplaced=FOR_EXPAND)
    def __init__(
        self,
        group: GroupLike | None = None,
        *,
        names: Mapping[str, StateLike] | None = None,
        actions: ActionsLike | None = None,
        slip: NumberLike = 0,
        start: StartLike | None = None,
        terminal: StatesLike | None = None,
        blocked: StatesLike | None = None,
        step_reward: NumberLike = 0,
        rewards: Reward | Sequence[Reward | Mapping[str, Any]] = (),
        turn: Callable[[Any], str] | None = None,
        discount: NumberLike = 1,
        symmetries: Sequence[Mapping[str, Any]] | None = None,
        colors: Mapping[Any, str] | None = None,
        picture: Callable[[Any, Any], object] | None = None,
        render: Callable[[Any], str] | None = None,
    ) -> None:
        group = as_group(group)
        vars(self).update(
            group=group,
            names=_table(names, "names"),
            actions=spelled(snapshot(actions), group),
            slip=proportion(slip, "slip"),
            start=snapshot(start),
            terminal=snapshot(terminal),
            blocked=snapshot(blocked),
            step_reward=number(step_reward, "step_reward"),
            rewards=_read_rewards(snapshot(rewards), group),
            turn=turn,
            discount=proportion(discount, "discount"),
            symmetries=snapshot(symmetries),
            colors=_table(spelled(colors, group), "colors"),
            picture=picture,
            render=render,
        )
        self._check()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {shorten(self.group)}>"

    def __setattr__(self, key: str, value: NoReturn) -> NoReturn:
        raise AttributeError(f"A task is frozen. task.replace({key}=…) returns a changed copy.")

    def __getstate__(self) -> dict[str, Any]:
        return self._keywords()  # Tables that a search has left on the task are not worth sending.

    def replace(self, **changes: Unpack[Changes]) -> Self:
        """Return a copy of this task with some keywords changed.

        Parameters
        ----------
        **changes
            Any of the keywords of `Task`.

        Returns
        -------
        Task

        Examples
        --------
        >>> import cayley
        >>> cayley.gallery.pancake(4).replace(slip=0.25).slip
        0.25
        """
        keywords: dict[str, Any] = {**self._keywords(), **changes}
        return type(self)(**keywords)

    @property
    def searches_in_python(self) -> bool:
        """Whether a function of the user's decides where the task can go."""
        return any(map(is_function, (self.actions, self.terminal, self.blocked, self.turn)))

    @cached_property
    def runs_python_by_state(self) -> bool:
        """Whether some function of the user's is called for each state."""
        return self.searches_in_python or any(each.runs_python_by_state for each in self.rewards)

    @property
    def cheap_limit(self) -> int:
        """How many states are worth expanding where the graph is a help but is not needed."""
        return LIMITS.cheap_python_states if self.searches_in_python else LIMITS.cheap_states

    @property
    def state_limit(self) -> int:
        """The default for `max_states`."""
        return LIMITS.python_states if self.runs_python_by_state else LIMITS.states

    @property
    def covers_the_group(self) -> bool:
        """Whether the definition alone shows that the task reaches every element."""
        if self.searches_in_python or self.blocked is not None:
            return False
        starts_anywhere = isinstance(self.start, str) and self.start == "any"
        from_origin = self.start is None or starts_anywhere
        if self.terminal is None:
            nothing_in_the_way = from_origin or self._is_origin(self.start)
        else:  # The search leaves the origin even though it is terminal.
            nothing_in_the_way = from_origin and self._is_origin(self.terminal)
        return nothing_in_the_way and self._moves_by_every_generator()

    def _is_origin(self, written: Any) -> bool:
        if isinstance(written, str):
            written = self.names.get(written, written)
        try:
            return is_word(written) and not self.group.alphabet.read(written)
        except InputError:
            return False

    def _moves_by_every_generator(self) -> bool:
        if self.actions is None:
            return True
        alphabet = self.group.alphabet
        actions = read_actions(self.actions, alphabet)
        words = {word for outcomes in actions.values() for word in outcomes}
        letters = range(len(alphabet.names))
        return all(((letter, 1),) in words or ((letter, -1),) in words for letter in letters)

    def _keywords(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in KEYWORDS}

    def _check(self) -> None:
        """Find slips in typing now, before any long work."""
        keywords = self._keywords()
        for key in ("turn", "picture", "render"):
            if keywords[key] is not None and not callable(keywords[key]):
                raise InputError(f"{key} must be a Python function of the element.")
        for key in ("actions", "terminal", "blocked", "turn", "render"):
            if is_function(keywords[key]):
                check_arguments(keywords[key], f"The function for {key}", "element")
        for name in self.names:
            if not isinstance(name, str) or not name:
                raise InputError(f"A state's name must be text, not {name!r}.")
        if self.actions is not None and not is_function(self.actions):
            read_actions(self.actions, self.group.alphabet)


KEYWORDS = [field.name for field in fields(Specification)]


def _table(value: Any, what: str) -> dict[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{what} must be a table of keys and values, not {shorten(repr(value))}.")
    return dict(value or {})


def _read_rewards(rewards: Any, group: Group) -> list[Reward]:
    if not isinstance(rewards, list | tuple):
        rewards = [rewards] if rewards else []
    return [_read_reward(reward, group) for reward in rewards]


def _read_reward(given: object, group: Group) -> Reward:
    if is_function(given):
        raise InputError("A function in rewards goes inside a Reward: cayley.Reward(function).")
    if not isinstance(given, Reward | Mapping):
        raise InputError(
            "Each of rewards is a Reward, or in a file a table such as "
            f'{{ value = 1, entering = "e" }}, not {shorten(repr(given))}.'
            " A number that every step pays is step_reward."
        )
    reward = given if isinstance(given, Reward) else Reward(**given)
    if reward.action is None and reward.move is None:
        return reward
    return replace(reward, action=spelled(reward.action, group), move=spelled(reward.move, group))
