"""An environment's observations: their space, and policies that are given in terms of them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from cayley.groups.abelian import Lattice
from cayley.groups.base import Space, State
from cayley.groups.permutation.group import Permutations
from cayley.orbits.query import reachable
from cayley.simulation.simulator import TaskSimulator
from solvers.learning.observed import Observed
from solvers.learning.simulator import Met
from solvers.mdp.model import AGENT, CHANCE, Model, offsets, spans
from solvers.mdp.policy import Policy
from solvers.mdp.result import Result
from solvers.support.errors import InputError
from solvers.support.numbers import Floats

PROBED = 5000
"""How many states are searched for actions, where those vary from state to state."""
ROUNDING = 1e-5
"""How far probabilities may add up from 1: a network gives them in single precision."""


def nearby(world: TaskSimulator) -> list[State]:
    """Return some states that the task can reach: enough to meet its actions, where they vary."""
    enough = 100 if world.dynamics.fixed_menu else PROBED
    slots = [0] * 100 if world.draws_starts else range(min(world.start.width, enough))

    def following(state: State) -> list[State]:
        menu = world.menu(state)
        return [menu.step(state, slot)[0] for slot in range(menu.width)]

    return reachable((world.start.step(None, slot)[0] for slot in slots), following, enough)


def element_space(space: Space, examples: Sequence[State]) -> spaces.Space[Any]:
    """Return a space that holds the elements: a standard one, which wrappers know, if any fits."""
    elements = [space.element(state) for state in examples]
    sizes: Sequence[int] = ()
    if isinstance(space, Permutations) and all(type(p) is int and p >= 0 for p in space.origin):
        sizes = [1 + max(space.origin)] * len(space.origin)
    elif isinstance(space, Lattice) and elements[0] is examples[0] and all(space.orders):
        sizes = space.orders
    if sizes and max(sizes) < 2**62:
        return spaces.Tuple([spaces.Discrete(size) for size in sizes])
    return Elements(space, elements)


class Elements(spaces.Space[Any]):
    """The elements of a group, as they stand. `sample` draws from a few near the start."""

    def __init__(self, space: Space, examples: Sequence[Any]) -> None:
        super().__init__()
        self.space, self.examples = space, examples

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return self.examples[int(self.np_random.integers(len(self.examples)))]

    def contains(self, x: Any) -> bool:
        try:
            return not isinstance(x, np.ndarray) and self.space.element(self.space.state(x)) == x
        except InputError:
            return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Elements) and self.examples == other.examples

    def __repr__(self) -> str:
        return f"Elements({', '.join(self.space.alphabet.names)})"


def is_by_observation(result: Result) -> bool:
    """Return whether `result` was learned in an environment, and so numbers states and actions."""
    return isinstance(result.states, Met) and isinstance(result.states.simulator, Observed)


def by_observation(model: Model, actions: list[Hashable], policy: Any, epsilon: float) -> Policy:
    """Return `policy` as the environment would play it, with a share `epsilon` of random play."""
    own, rules = model.turn == AGENT, model.rules
    table = np.zeros((len(model), len(actions)))
    table[own] = (1 - epsilon) * _rows(policy, np.flatnonzero(own).tolist(), len(actions))
    counts = np.diff(rules.first_choice)[model.rule] * (own | (model.turn == CHANCE))
    choice = spans(rules.first_choice[model.rule], counts)
    state = np.repeat(np.arange(len(model)), counts)
    numbers = {action: number for number, action in enumerate(actions)}
    column = np.array([numbers.get(action, 0) for action in model.actions])
    weight = table[state, column[rules.action[choice]]]
    # What was given to masked actions is spread over the open ones, as is all of chance's weight.
    spare = 1 - np.bincount(state, weight, len(model))
    weight += (spare * (spare > 1e-12))[state] / counts[state]
    kept = weight > 0
    first = offsets(np.bincount(state[kept], minlength=len(model)))
    mixture = np.arange(len(model), dtype=np.int32)
    return Policy(mixture, model.rule, first, choice[kept], weight[kept], None)


def _rows(policy: Any, observations: list[int], count: int) -> Floats:
    """Return the probability of each of `count` actions at each of `observations`."""
    refusal = InputError(
        "A policy needs, for each observation where the agent chooses, an action from 0 to "
        f"{count - 1} or a row of {count} probabilities that add to 1."
    )
    if callable(policy):
        policy = {observation: policy(observation) for observation in observations}
    try:
        if isinstance(policy, Mapping):
            rows = np.array([policy[observation] for observation in observations], float)
        else:
            rows = np.asarray(policy, float)[observations]
    except (LookupError, TypeError, ValueError):
        raise refusal from None
    if rows.ndim == 1:
        rows = (rows[:, None] == np.arange(count)).astype(float)
    totals = rows.sum(axis=-1, keepdims=True)
    if rows.shape[1:] != (count,) or not ((rows >= 0) & (abs(totals - 1) < ROUNDING)).all():
        raise refusal
    return rows / totals  # type: ignore[no-any-return]
