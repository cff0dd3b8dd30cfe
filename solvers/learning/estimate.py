"""What a learner returns."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from solvers.learning.checkpoints import Checkpoint
from solvers.learning.engine.history import block_means
from solvers.learning.engine.records import FIRST_STATE, ROOT
from solvers.learning.finishing import TIE, MoveTable, finishing_places
from solvers.learning.simulator import MetStates, Simulator
from solvers.learning.training import Learned
from solvers.learning.verdict import ConvergenceCheck, judge
from solvers.mdp.mixtures import Policy
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, TERMINAL, Model, spans
from solvers.mdp.result import Result, steps_to_finish
from solvers.mdp.states import Step
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Floats, Ints

__all__ = ["ConvergenceError", "Estimate"]

UNMET = -1
"""In place of the node of a state that no episode reached."""
CLOSE_ERRORS = 2
"""An action within this many standard errors of the best may be as good, at about 95%."""


class Estimate(Result):
    """Values and a policy learned from episodes.

    What was never tried is unknown, and is NaN. So are the values of chance's and the opponent's
    states, except a sole start, since a learner sees only its own turns. Without a model, `values`
    holds the states in the order that they were met, or a Discrete space's observations in order.

    Attributes
    ----------
    episodes, steps : int
        How many episodes were played, and how many actions the agent took in all.
    cuts : int
        How many episodes were cut before they finished.
    returns, lengths : numpy.ndarray
        Each episode's discounted return, and its number of actions. Beyond 262,144 episodes,
        the means of blocks of `block_size` episodes.
    checkpoints : list
        Each has the `episodes`, `steps`, `values` and `start_value` of its time.
    initial_value : float
        What the learner took the value of anything untried to be.

    Examples
    --------
    >>> import cayley, solvers
    >>> estimate = solvers.mc_prediction(cayley.gallery.random_walk().expand(), episodes=10_000)
    >>> estimate.visits("C"), round(estimate.standard_error("C"), 3), estimate.converged
    (10000, 0.005, True)
    """

    def __init__(
        self,
        learned: Learned,
        source: Model | Simulator,
        target: Policy | None,
        replies: Ints | None,
        initial_value: float,
    ) -> None:
        readings = learned.readings
        self._learned = learned
        self._readings = readings
        self._nodes = readings.world.nodes
        self._target = target
        self._replies = replies
        self.initial_value = initial_value
        self.epsilon = readings.epsilon
        self.episodes = int(readings.run["episodes"])
        self.steps = int(readings.run["steps"])
        self.cuts = int(readings.run["cuts"])
        self.block_size = 1 << int(readings.run["block_shift"])
        self._node_of: Ints
        """The node of each state, or `UNMET`."""
        if isinstance(source, Model):
            self.model = source
            self.states = source.states
            self._node_of = np.arange(len(source)) + FIRST_STATE
            self._listed = source.listed
        else:
            states, places = source.listing(learned.found.states[FIRST_STATE:])
            self.model = None
            self.states = MetStates(source.detached(), states)
            self._node_of = np.where(places < 0, UNMET, places + FIRST_STATE)
            self._listed = len(states)
            if (numbered := source.numbered_actions()) is not None:
                self.actions = list(numbered)
        self.start_value = readings.start_value
        self._values = self._with_start(readings.values, readings.start_value)
        self.values = self._by_state(self._values)
        self.checkpoints: list[Checkpoint] = [
            each._replace(values=self._by_state(each.values)) for each in learned.checkpoints
        ]

    def __repr__(self) -> str:
        verdicts = {True: "converged", False: "not converged", None: "convergence unknown"}
        return (
            f"<Estimate for {len(self.values):,} states from {self.episodes:,} episodes, "
            f"{verdicts[self.converged]}>"
        )

    @property
    def converged(self) -> bool | None:
        """Whether the answer is right to within 2%, or None where that cannot be told.

        On a graph or a model, a planner checks the start's value, the values of the states visited
        and, in control, what the policy earns. The 2% is of the start's true value, or of the
        largest reward that the policy was seen to earn if that is more. Samples alone can show
        that a run has not converged, but never that it has.
        """
        return self._verdict.converged

    @property
    def why_not_converged(self) -> str | None:
        """The evidence, where `converged` is False."""
        return self._verdict.reason or None

    @cached_property
    def returns(self) -> Floats:
        """Each episode's discounted return, or the mean of each block of `block_size`."""
        return self._by_episode("returns")

    @cached_property
    def lengths(self) -> Floats:
        """Each episode's number of actions, or the mean of each block of `block_size`."""
        return self._by_episode("lengths")

    @property
    def from_environment(self) -> bool:
        """Whether states are an environment's observations, and actions its numbers."""
        return bool(self._readings.run["is_environment"])

    def value(self, state: Any) -> float:
        """Return the estimated value of an episode that starts in `state`, or NaN."""
        return self._read(self._values, self.states.index(state))

    def visits(self, state: Any) -> int:
        """Return how many samples the state's estimates rest on.

        That is one for each episode that reached it in first-visit Monte Carlo, and otherwise
        one for each action that was learned from there.
        """
        return self._visits_at(self.states.index(state))

    def standard_error(self, state: Any = ...) -> float:
        """Return the standard error of `value(state)`, or with no state, of `start_value`.

        Only Monte Carlo has one: it is NaN otherwise, and where the value is unknown. It is
        infinite while there are too few samples to tell, and where cuts bias a prediction. In
        control it measures the noise in the mean return, and not how far that is from the best.
        """
        if state is ...:
            return self._readings.start_error
        return self._read(self._errors, self.states.index(state))

    def action_errors(self, state: Any) -> dict[Hashable, float]:
        """Return the standard error of each of `action_values(state)`."""
        errors = self._by_action(self._readings.cell_errors, self.states.index(state))
        return self._owned(state, errors)

    def action_values_at(self, index: int) -> dict[Hashable, float]:
        return self._by_action(self._readings.action_values, index)

    def best_actions_at(self, index: int) -> list[Hashable]:
        values = self.action_values_at(index)
        chosen = self.action_at(index)
        if not values:
            return [] if chosen is None else [chosen]
        tried = [action for action, value in values.items() if not math.isnan(value)]
        if not tried:
            return list(values)
        best = max(tried, key=values.__getitem__)
        errors = self._by_action(self._readings.cell_errors, index)

        def is_close(action: Hashable) -> bool:
            gap = values[best] - values[action]
            noise = math.hypot(errors[action], errors[best])
            return gap <= TIE * abs(values[best]) or gap <= CLOSE_ERRORS * noise

        return [action for action in values if action == chosen or is_close(action)]

    def action_at(self, index: int) -> Hashable | None:
        turn = self._turn(index)
        if self.model and self._replies is not None and self.model.turn[index] == OPPONENT:
            return self.model.action(self.model.choices(index)[self._replies[index]])
        if isinstance(self.states, MetStates) and turn == TERMINAL:
            # An observation that ended an episode may still be the agent's in a model.
            return next(iter(self.states.menu(index).actions), None)
        if turn != AGENT:
            return None
        node = self._node(index)
        return self._actions(index)[0 if node == UNMET else self._places[node]]

    def local_choices(self) -> Ints:
        assert self.model is not None
        others = -1 if self._replies is None else self._replies
        return np.where(self.model.turn == AGENT, self._places[FIRST_STATE:], others)

    def pair_values(self) -> Floats:
        assert self.model is not None
        states, _ = self.model.pairs()
        nodes = self._nodes[FIRST_STATE:]
        values = np.full(len(states), np.nan)
        cells = spans(nodes["cell"] + 1, nodes["count"])
        values[self.model.turn[states] == AGENT] = self._readings.action_values[cells]
        return values

    def path(self, state: Any) -> list[Hashable]:
        if self.model is not None:
            return super().path(state)
        index = self.states.index(state)
        if self._turn(index) == TERMINAL:
            return []
        turns = self._nodes["turn"]
        steps = None
        if (start := self._node(index)) != UNMET:
            steps = steps_to_finish(start, lambda node: turns[node] == TERMINAL, self._known_steps)
        if not steps:
            raise InputError(
                f"The learner has not found its way from {self.states.label(index)} to a finish. "
                "Start some episodes there, or use solvers.learn, which tries every action."
            )
        return [step.action for step in steps if turns[step.source] == AGENT]

    def columns(self, indices: range) -> dict[str, list[Any]]:
        columns = super().columns(indices)
        columns["visits"] = [self._visits_at(index) for index in indices]
        if self._readings.averages_returns:
            columns["standard_error"] = [self._read(self._errors, index) for index in indices]
        return columns

    @cached_property
    def _verdict(self) -> ConvergenceCheck:
        doubt = self._learned.doubt
        if self.model is not None:
            verdict = judge(self, self._learned, self.model, self._target)
            if verdict.converged is False and doubt:
                return ConvergenceCheck(False, f"{verdict.reason}; {doubt}")
            if verdict.converged is not None:
                return verdict
        return ConvergenceCheck(False, doubt) if doubt else ConvergenceCheck(None)

    @cached_property
    def _errors(self) -> Floats:
        return self._with_start(self._readings.errors, self._readings.start_error)

    @cached_property
    def _moves(self) -> MoveTable:
        return MoveTable(self._readings, self._learned.found.seen)

    @cached_property
    def _places(self) -> Ints:
        """By node, the place of the action to take."""
        if self._learned.places is not None:
            return self._learned.places
        return finishing_places(self._readings, self._moves)

    def _with_start(self, by_node: Floats, at_start: float) -> Floats:
        """Return a copy with the start's own figure filled in, if it is sole and is chance's."""
        if self.model is not None:
            starts = self.model.starts + FIRST_STATE
        else:
            starts = self._readings.listed_starts()
        filled = by_node.copy()
        if len(starts) == 1 and starts[0] != ROOT and self._nodes["turn"][starts[0]] == CHANCE:
            filled[starts[0]] = at_start
        return filled

    def _known_steps(self, node: int) -> Iterator[Step]:
        """Yield the steps that the policy's action is known to make, the likeliest first."""
        place = self._places[node]
        action = self._learned.found.actions[self._nodes["choice"][node]][place]
        moves = self._moves.of(np.array([node]), np.array([place]))
        for target in moves.target[np.argsort(-moves.chance, kind="stable")].tolist():
            yield Step(node, action, target)

    def _node(self, index: int) -> int:
        return int(self._node_of[index]) if index < len(self._node_of) else UNMET

    def _turn(self, index: int) -> int:
        if (node := self._node(index)) != UNMET:
            return int(self._nodes["turn"][node])
        assert isinstance(self.states, MetStates)
        return self.states.menu(index).turn

    def _actions(self, index: int) -> Sequence[Hashable]:
        """Return the agent's open actions, which are none on anyone else's turn."""
        if self._turn(index) != AGENT:
            return ()
        if self.model is not None:
            return [self.model.action(choice) for choice in self.model.choices(index)]
        if (node := self._node(index)) != UNMET:
            return self._learned.found.actions[self._nodes["choice"][node]]
        assert isinstance(self.states, MetStates)
        return self.states.menu(index).actions

    def _by_action(self, by_cell: Floats, index: int) -> dict[Hashable, float]:
        actions = self._actions(index)
        node = self._node(index)
        if node == UNMET:
            return dict.fromkeys(actions, math.nan)
        first = self._nodes["cell"][node] + 1
        return dict(zip(actions, by_cell[first : first + len(actions)].tolist(), strict=True))

    def _by_state(self, by_node: Floats) -> Floats:
        nodes = self._node_of[: self._listed]
        known = (nodes != UNMET) & (nodes < len(by_node))
        return np.where(known, by_node.take(nodes, mode="clip"), np.nan)

    def _by_episode(self, field: str) -> Floats:
        shift = int(self._readings.run["block_shift"])
        return block_means(self._learned.history[field], shift, self.episodes)

    def _read(self, by_node: Floats, index: int) -> float:
        if (node := self._node(index)) != UNMET:
            return float(by_node[node])
        return 0.0 if self._turn(index) == TERMINAL else math.nan

    def _visits_at(self, index: int) -> int:
        node = self._node(index)
        return 0 if node == UNMET else int(self._readings.visits[node])


class ConvergenceError(LimitError):
    """A learner reached a limit before its answer had settled.

    Attributes
    ----------
    estimate : Estimate
        What it had learned by then.

    Examples
    --------
    >>> import cayley, solvers
    >>> try:
    ...     solvers.q_learning(cayley.gallery.rubiks_cube(), max_states=1000)
    ... except solvers.LimitError as error:
    ...     print(len(error.estimate.values), error.estimate.converged)
    1000 False
    """

    def __init__(self, message: str, estimate: Estimate) -> None:
        super().__init__(message)
        self.estimate = estimate

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.estimate)
