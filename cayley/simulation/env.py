"""A task as a Gymnasium environment."""

from bisect import bisect
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike, NDArray

import solvers
from cayley.graph.cayley_graph import CayleyGraph
from cayley.graph.expand import expand
from cayley.groups.base import State
from cayley.orbits.query import reachable
from cayley.simulation.graph_simulator import GraphSimulator
from cayley.simulation.observations import (
    ElementObserver,
    Observer,
    OneHotObserver,
    VertexObserver,
    VertexOneHotObserver,
)
from cayley.simulation.options import METADATA, TIME_LIMIT, EnvOptions
from cayley.simulation.simulator import REMEMBERED, TaskSimulator
from cayley.tasks.memo import Memo, Numbering
from cayley.tasks.specification import Specification
from solvers.learning.estimate import Estimate
from solvers.learning.simulator import LONGEST_WAIT, SimulatorMenu, no_opponent, stalled
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, TERMINAL, Model
from solvers.mdp.result import Result
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, LimitError, check_keywords, shorten, unknown
from solvers.support.numbers import Floats, whole

if TYPE_CHECKING:
    from cayley.simulation.frames import Camera

__all__ = ["TaskEnv", "make_env"]

OBSERVATIONS = ("vertex", "element", "one-hot")
EXAMPLES = 100
"""Without a graph, this many states near the start stand as examples of observations."""
PROBED = 5000
"""How many are searched for actions instead, where those vary from state to state."""


def make_env(task: Specification, **options: Unpack[EnvOptions]) -> "TaskEnv":
    """Return the environment that `Task.env` promises."""
    check_keywords(options, EnvOptions)
    return TaskEnv(_graph_for(task, options) or task, **options)


class _Layout(NamedTuple):
    """A menu, ready to draw from."""

    menu: SimulatorMenu
    mask: NDArray[np.int8]
    places: dict[int, int]
    """The place on the menu of each open action's number."""
    rows: list[tuple[list[int], list[float]]]
    """By place: the slots, and the cumulative probabilities that part them."""


class TaskEnv(gymnasium.Env[Any, Any]):
    """An environment in which chance and a perfect opponent move between the agent's steps.

    `Task.env` makes one. An action that is masked is replaced by a random open one, so that no
    policy can beat the optimal values. Whatever is earned before the agent's first turn is paid
    with its first step. If the episode has ended by then, that step does nothing else.

    Attributes
    ----------
    actions : list
        The name of each action, by its number.
    discount : float
        The task's. The rewards that `step` returns are not discounted.
    """

    metadata = METADATA

    def __init__(self, source: CayleyGraph | Specification, **options: Unpack[EnvOptions]) -> None:
        self.render_mode = options.get("render_mode")
        if self.render_mode not in (None, *METADATA["render_modes"]):
            raise unknown("render_mode", self.render_mode, METADATA["render_modes"])
        self.max_steps = options.get("max_steps", TIME_LIMIT)
        if self.max_steps is not None:
            self.max_steps = whole(self.max_steps, "max_steps", 1)
        scramble = options.get("scramble")
        if scramble is not None:
            scramble = whole(scramble, "scramble", 1)
        is_one_hot = options.get("observation") == "one-hot"

        self.simulator: GraphSimulator | TaskSimulator
        self.observer: Observer
        if isinstance(source, CayleyGraph):
            self.task = source.task
            self.simulator = GraphSimulator(source, scramble)
            self.observer = (VertexOneHotObserver if is_one_hot else VertexObserver)(source)
            met = _agents_actions(source.model)
        else:
            self.task = source
            self.simulator = TaskSimulator(source, scramble)
            states = _nearby_states(self.simulator)
            observer = OneHotObserver if is_one_hot else ElementObserver
            self.observer = observer(self.simulator.dynamics, states)
            met = _actions_at(self.simulator, states)

        listed = options.get("actions")
        if isinstance(listed, str):
            raise InputError(f"actions is a list of names, such as [{listed!r}].")
        self.actions: list[Hashable] = list(dict.fromkeys(met if listed is None else listed))
        if not self.actions:
            raise InputError("The agent never has a turn in this task, so it has no actions.")
        self.discount = float(self.task.discount)
        self.observation_space = self.observer.space
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        self.spec = self._spec(options)
        self._state: State = None
        self._steps = 0
        self._owed = 0.0
        self._over = True

    def __getstate__(self) -> dict[str, Any]:
        remade = "_now", "_layouts", "_camera", "model", "solution"
        return {name: value for name, value in vars(self).items() if name not in remade}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, at the state `options["start"]` if that is given."""
        super().reset(seed=seed)
        self.simulator.random = self.np_random
        if options and "start" in options:
            state = self.simulator.resolve(options["start"])
            self._owed = self._play(state, self.simulator.menu(state), None)
        else:
            self._owed = self._play(None, self.simulator.start, None)
        self._steps = 0
        self._over = False
        return self.observer.observe(self._state), {"action_mask": self._now.mask.copy()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take the action with this number, and play on to the agent's next turn or a finish."""
        if self._over:
            raise gymnasium.error.ResetNeeded("No episode is in play: call reset first.")
        reward = self._owed + self._play(self._state, self._now.menu, self._place(action))
        self._owed = 0.0
        self._steps += 1
        self._over = self._now.menu.turn == TERMINAL
        out_of_time = self.max_steps is not None and self._steps >= self.max_steps
        observation = self.observer.observe(self._state)
        info = {"action_mask": self._now.mask.copy()}
        return observation, reward, self._over, out_of_time and not self._over, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return whether each action is open. Once an episode has ended, all are."""
        return self._now.mask.astype(bool)

    def render(self) -> Any:
        """Return the state as text or as pixels, according to `render_mode`."""
        if self.render_mode is None:
            return None
        element = self.simulator.element(self._current)
        text = self.task.render(element) if self.task.render else self.simulator.label(self._state)
        if self.render_mode == "ansi":
            return text
        return self._camera.frame(element, self._state, text)

    @property
    def graph(self) -> CayleyGraph:
        """The graph that is played."""
        return self._on_graph.graph

    @cached_property
    def model(self) -> Model:
        """The model, with vertices for states and numbers for the agent's actions."""
        model = self._on_graph.model
        numbers = Numbering[Hashable]({name: number for number, name in enumerate(self.actions)})
        renumbered = np.array([numbers[name] for name in model.actions], np.int32)
        others = list(numbers)[len(self.actions) :]
        return replace(
            model,
            states=Listed(range(len(model))),
            actions=[*range(len(self.actions)), *others],
            rules=model.rules._replace(action=renumbered[model.rules.action]),
        )

    @cached_property
    def solution(self) -> "solvers.Solution":
        """The planner's solution, which takes no account of the time limit."""
        return solvers.solve(self._on_graph.model)

    @property
    def optimal_values(self) -> Floats:
        """The optimal value of each vertex."""
        return self.solution.values

    def regret(
        self, policy: Result | str | ArrayLike | Mapping[int, Any] | Callable[[Any], Any]
    ) -> float:
        """Return exactly how much less than the optimum a policy earns from the start.

        Parameters
        ----------
        policy
            For each observation, an action's number or a row of the actions' probabilities. It may
            be a function of the observation, or an array or mapping by vertex. Where observations
            are one-hot, a function is called once, on an array with an observation in each row
            (or once for each gigabyte of them), and returns an array. It may also be "uniform",
            or the result of a planner or a learner.

        Returns
        -------
        float
            The expected loss over this environment's starts, with no time limit. At discount 1
            it is infinite for a policy that can pay for ever.

        Examples
        --------
        >>> import cayley
        >>> env = cayley.gallery.random_walk().env()
        >>> round(env.regret(lambda vertex: [0.5, 0.5]), 6)
        0.5
        >>> env = cayley.gallery.random_walk().env(observation="one-hot")
        >>> round(env.regret(lambda batch: np.zeros(len(batch), int)), 6)
        1.0
        """
        model = self._on_graph.model
        played: Any = policy
        epsilon = None
        if not isinstance(policy, Result | str):
            played = self.observer.policy(policy, self.actions)
        elif isinstance(policy, Estimate) and policy.from_environment:
            played = self.observer.policy(policy.action, self.actions)
            epsilon = policy.epsilon
        elif isinstance(policy, Result) and _is_by_number(policy):
            model = self.model
        best = self.solution.start_value
        earned = solvers.policy_evaluation(model, played, epsilon=epsilon).start_value
        return 0.0 if earned >= best else float(best - earned)

    @property
    def _on_graph(self) -> GraphSimulator:
        if not isinstance(self.simulator, GraphSimulator):
            raise AttributeError(
                "This environment has no graph. If the task is small enough to expand, make it"
                " with expand=True."
            )
        return self.simulator

    @property
    def _current(self) -> State:
        if self._np_random is None:
            raise gymnasium.error.ResetNeeded("There is no state yet: call reset first.")
        return self._state

    @cached_property
    def _now(self) -> _Layout:
        """The layout of the present state. Each step sets it, so only a copy works it out."""
        return self._layouts[self.simulator.menu(self._current)]

    @cached_property
    def _layouts(self) -> Memo[SimulatorMenu, _Layout]:
        return Memo(partial(_layout, self.actions), REMEMBERED)

    @cached_property
    def _camera(self) -> "Camera":
        from cayley.simulation.frames import camera_for  # Loads Matplotlib.

        has_graph = isinstance(self.simulator, GraphSimulator)
        return camera_for(self.task, self.graph if has_graph else None)

    def _spec(self, options: EnvOptions) -> EnvSpec:
        """Return the recipe from which `gymnasium.make` builds an environment like this one."""
        source = self.graph if isinstance(self.simulator, GraphSimulator) else self.task
        kept: EnvOptions = {**options, "actions": self.actions}
        entry_point = partial(TaskEnv, source, **kept)
        vars(entry_point)["metadata"] = METADATA
        # The time limit is left to the wrapper that `make` adds, so that it can be changed there.
        keywords = {"max_steps": None, "render_mode": self.render_mode}
        return EnvSpec(
            "cayley/Task-v0", entry_point, max_episode_steps=self.max_steps, kwargs=keywords
        )

    def _place(self, action: Any) -> int:
        """Return the place on the present menu of an action, or of a random one if it is masked."""
        places = self._now.places
        if isinstance(action, int | np.integer) and action in places:
            return places[action]  # type: ignore[index]
        if action not in self.action_space:
            raise InputError(f"{shorten(repr(action))} is not an action of {self.action_space}.")
        if int(action) in places:
            return places[int(action)]
        return int(self.np_random.random() * len(places))

    def _play(self, state: State, menu: SimulatorMenu, place: int | None) -> float:
        """Take the agent's action at `place`, if any, and play on to its next turn or a finish."""
        total = 0.0
        for _ in range(LONGEST_WAIT):
            layout = self._layouts[menu]
            if menu.turn == TERMINAL or (menu.turn == AGENT and place is None):
                self._state = state
                self._now = layout
                return total
            if place is None:
                place = 0 if menu.turn == CHANCE else menu.actions.index(self._reply(state))
            slots, thresholds = layout.rows[place]
            outcome = bisect(thresholds, self.np_random.random()) if thresholds else 0
            state, reward = menu.step(state, slots[outcome])
            total += reward if isinstance(reward, float) else reward.draw(self.np_random, 1).item()
            menu = self.simulator.menu(state)
            place = None
        raise stalled()

    def _reply(self, state: State) -> Hashable:
        if not isinstance(self.simulator, GraphSimulator):
            raise no_opponent(self.simulator.label(state))
        return self.solution.action_at(state)


def unnumbered(action: Hashable) -> InputError:
    """Return the error for an action that is missing from an environment's `actions`."""
    return InputError(
        f"The agent has met the action {action!r}, which has no number. "
        "List all of its actions: task.env(actions=[...])."
    )


def _layout(actions: Sequence[Hashable], menu: SimulatorMenu) -> _Layout:
    numbers = {action: number for number, action in enumerate(actions)}
    places = {}
    for place, action in enumerate(menu.actions if menu.turn == AGENT else ()):
        if action not in numbers:
            raise unnumbered(action)
        places[numbers[action]] = place
    mask = np.array([number in places or not places for number in range(len(actions))], np.int8)
    rows = [
        ([slot for slot, _ in row], list(accumulate(chance for _, chance in row[:-1])))
        for row in menu.choices
    ]
    return _Layout(menu, mask, places, rows)


def _graph_for(task: Specification, options: EnvOptions) -> CayleyGraph | None:
    """Return the graph, if the options ask for it or leave it to a task that is small."""
    observation = options.get("observation")
    if observation not in (None, *OBSERVATIONS):
        raise unknown("observation", observation, OBSERVATIONS)
    wanted = options.get("expand")
    if wanted not in (None, True, False):
        raise InputError(f"expand must be True or False, not {shorten(repr(wanted))}.")
    if observation in ("vertex", "element"):
        needs_graph = observation == "vertex"
        if wanted is not None and wanted != needs_graph:
            raise InputError(f"observation={observation!r} needs expand={needs_graph}.")
        wanted = needs_graph
    if wanted is None:
        with suppress(LimitError):
            return expand(task, max_states=task.cheap_limit)
    return expand(task) if wanted else None


def _is_by_number(result: Result) -> bool:
    """Return whether `result` is for a model such as `TaskEnv.model`, which knows no elements."""
    return isinstance(result.states, Listed) and isinstance(result.states.states, range)


def _agents_actions(model: Model) -> list[Hashable]:
    is_agents = np.repeat(model.rules.turn, np.diff(model.rules.first_choice)) == AGENT
    return [model.actions[number] for number in np.unique(model.rules.action[is_agents])]


def _actions_at(simulator: TaskSimulator, states: list[State]) -> list[Hashable]:
    menus = {simulator.menu(state): state for state in states}
    for menu, state in menus.items():
        if menu.turn == OPPONENT:
            raise no_opponent(simulator.label(state))
    return [action for menu in menus if menu.turn == AGENT for action in menu.actions]


def _nearby_states(simulator: TaskSimulator) -> list[State]:
    """Return some states that the task can reach: enough to meet its actions, where they vary."""
    enough = EXAMPLES if simulator.dynamics.fixed_menu else PROBED
    start = simulator.start
    slots = [0] * EXAMPLES if simulator.draws_starts else range(min(start.width, enough))

    def following(state: State) -> list[State]:
        menu = simulator.menu(state)
        return [menu.step(state, slot)[0] for slot in range(menu.width)]

    return reachable((start.step(None, slot)[0] for slot in slots), following, enough)
