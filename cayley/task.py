"""A task: a group, with where you start, where you stop and what pays."""

import copy
import inspect
import pickle
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import cayley
from cayley.groups.base import Group
from cayley.limits import LIMITS
from cayley.tasks.actions import read_actions, spelled
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.places import check_arguments, is_function
from cayley.tasks.rewards import Reward
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import number, proportion, whole

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph

__all__ = ["Task"]


class Task:
    """A decision problem on a group.

    A *state* is a name from `names`, else a word applied to the origin, else an element. A *set
    of states* is one state, a list of them, or a predicate on the element.

    Parameters
    ----------
    group
        A presentation in text, a SymPy group, {name: permutation}, or a group from
        `presentation`, `abelian`, `permutations`, `matrices`, `monoid` or `functions`.
    names
        {name: state}.
    actions
        {name: word}, {name: {word: probability}}, a list of words, or a function of the element
        that returns one of those. By default, the generators and their inverses.
    slip
        The chance that the agent's action is replaced by one drawn uniformly from those open.
    start
        A state, a list, {state: probability} or "any". By default the origin, or "any" where the
        origin is terminal.
    terminal, blocked
        The sets of states that end the episode, and that are walls.
    step_reward, rewards
        What each of the agent's actions pays, and a list of `Reward`s.
    turn
        A function of the element: "agent", "chance" or "opponent".
    discount
        Applied once for each step, which runs from one turn of the agent to its next.
    symmetries
        Maps from generators to words, for a task whose functions hide its symmetry.
    colors, picture, render
        {action: colour}; a function that draws a vertex; a function from an element to text.

    Examples
    --------
    >>> task = Task("<a | a^3 = a^-3>", terminal="a^3", rewards=[Reward(1, entering="a^3")])
    >>> task.expand().growth()
    [1, 2, 2, 1]
    """

    def __init__(
        self,
        group: Any = None,
        *,
        names: Mapping[str, Any] | None = None,
        actions: Any = None,
        slip: object = 0,
        start: Any = None,
        terminal: Any = None,
        blocked: Any = None,
        step_reward: object = 0,
        rewards: Reward | Sequence[Reward | Mapping[str, Any]] = (),
        turn: Callable[[Any], str] | None = None,
        discount: object = 1,
        symmetries: Sequence[Mapping[str, Any]] | None = None,
        colors: Mapping[Hashable, str] | None = None,
        picture: Callable[..., Any] | None = None,
        render: Callable[[Any], str] | None = None,
        **strangers: Any,
    ) -> None:
        for key in strangers:
            raise unknown("key", key, KEYWORDS, "the task")
        self.group = _read_group(group)
        self.names = _table(names, "names")
        self.actions, self.start = spelled(_snapshot(actions), self.group), _snapshot(start)
        self.terminal, self.blocked = _snapshot(terminal), _snapshot(blocked)
        self.slip = proportion(slip, "slip")
        self.step_reward = number(step_reward, "step_reward")
        self.rewards = _read_rewards(_snapshot(rewards), self.group)
        self.discount = proportion(discount, "discount")
        self.symmetries = _snapshot(symmetries)
        self.colors = _table(spelled(colors, self.group), "colors")
        self.turn, self.picture, self.render = turn, picture, render
        for key in ("turn", "picture", "render"):
            if not (getattr(self, key) is None or callable(getattr(self, key))):
                raise InputError(f"{key} must be a Python function of the element.")
        for key in ("actions", "terminal", "blocked", "turn", "render"):
            if is_function(getattr(self, key)):
                check_arguments(getattr(self, key), f"The function for {key}", "element")
        for name in self.names:
            if not isinstance(name, str) or not name:
                raise InputError(f"A state's name must be text, not {name!r}.")
        if actions is not None and not is_function(actions):
            # Read now, so that a slip in typing is found before any long work.
            read_actions(self.actions, self.group.alphabet.read, self.group.alphabet)

    def __repr__(self) -> str:
        return f"<Task on {shorten(self.group)}>"

    def __getstate__(self) -> bytes:
        import cloudpickle  # Plain pickle refuses the lambdas that many tasks hold.

        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    def replace(self, **changes: Any) -> "Task":
        """Return this task with some keywords changed."""
        return Task(**({key: getattr(self, key) for key in KEYWORDS} | changes))

    def expand(
        self, radius: int | None = None, max_states: int | None = None, symmetry: bool = False
    ) -> "CayleyGraph":
        """Return the graph of the states that can be reached from the start.

        `radius` stops at that many moves. `max_states` is 10 million unless given, or 1 million
        where Python code runs for each state; past it, `LimitError` is raised. With `symmetry`,
        each vertex stands for a class of states that the task cannot tell apart.
        """
        from cayley.graph.expand import expand

        radius = None if radius is None else whole(radius, "radius")
        max_states = None if max_states is None else whole(max_states, "max_states", 1)
        return expand(self, radius, max_states, symmetry)

    def env(self, **options: Any) -> Any:
        """Return the task as a Gymnasium environment; `cayley.env.make_env` has the options."""
        from cayley.simulation.env import make_env

        return make_env(self, **options)

    def simulator(self) -> Any:
        """Return what a learner plays on when it is given the task without its graph."""
        from cayley.simulation.simulator import simulator

        return simulator(self)

    def dynamics(self, max_states: int | None = None, *, partial: bool = True) -> Dynamics:
        """Return the task bound to the elements of its group."""
        return Dynamics(self, self.group.space(max_states or self.state_limit, partial=partial))

    @property
    def searches_in_python(self) -> bool:
        """Whether a function of the user's decides where the task can go."""
        return any(map(is_function, (self.actions, self.terminal, self.blocked, self.turn)))

    @property
    def cheap_limit(self) -> int:
        """How many states are worth expanding where the graph is a help but is not needed."""
        return LIMITS.cheap_python_states if self.searches_in_python else LIMITS.cheap_states

    @property
    def state_limit(self) -> int:
        """The default for `max_states`."""
        parts = [part for reward in self.rewards for part in vars(reward).values()]
        slow = self.searches_in_python or any(map(is_function, parts))
        return LIMITS.python_states if slow else LIMITS.states


KEYWORDS = [name for name in inspect.signature(Task).parameters if name != "strangers"]


def _read_group(group: Any) -> Group:
    if isinstance(group, Group):
        return group
    if isinstance(group, str) or hasattr(group, "relators"):
        return cayley.presentation(group)
    if isinstance(group, Mapping) or hasattr(group, "schreier_sims"):
        return cayley.permutations(group)
    if group is None:
        raise InputError('The task needs a group, such as "<a, b | a^2, b^3, (ab)^5>".')
    raise InputError(
        "group must be a presentation, a SymPy group or named permutations, "
        f"not {shorten(repr(group))}."
    )


def _snapshot(value: Any) -> Any:
    """Return `value` safe from later changes to the user's own list or mapping."""
    if isinstance(value, Iterator):
        return list(value)
    return copy.copy(value) if isinstance(value, list | dict | set) else value


def _table(value: Any, what: str) -> dict[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{what} must be a table of keys and values, not {shorten(repr(value))}.")
    return dict(value or {})


def _read_rewards(rewards: Any, group: Group) -> list[Reward]:
    if not isinstance(rewards, list | tuple):
        rewards = [rewards] if rewards else []
    found = []
    for reward in rewards:
        if not isinstance(reward, Reward | Mapping):
            raise InputError(
                "Each of rewards is a Reward, or in a file a table such as "
                f'{{ value = 1, entering = "e" }}, not {shorten(repr(reward))}.'
            )
        parts = dict(vars(reward) if isinstance(reward, Reward) else reward)
        words = {key: spelled(parts.get(key), group) for key in ("action", "move")}
        found.append(Reward(**parts | words))
    return found
