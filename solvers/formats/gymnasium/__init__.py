"""Models from the tables of Gymnasium environments."""

from typing import Any

from solvers.formats.assembly import discounted, started
from solvers.formats.flags import start_weights
from solvers.formats.gymnasium.comparison import compare_with_steps, sampled_start
from solvers.formats.gymnasium.table import TransitionTable
from solvers.formats.gymnasium.wrappers import WrapperStack, own_attribute, seeded_globally
from solvers.mdp.model import Model
from solvers.mdp.states import Listed
from solvers.support.errors import InputError

__all__ = ["from_gymnasium"]


def from_gymnasium(env: Any, *, start: Any = None, check: bool = True) -> Model:
    """Return the model in a Gymnasium environment's table `P`, as seen through its wrappers.

    Wrappers that map rewards, actions or observations are applied to the table. It is then
    compared with seeded steps on a copy of the environment, which seek out its outcomes. An
    outcome marked done ends the episode, whichever state it names. The time limit is left out:
    give it to a planner as `horizon`.

    Parameters
    ----------
    env
        An environment, or any object, with `P[state][action]`: a list of
        (probability, next state, reward, done). The outermost table counts.
    start
        As in `from_arrays`. By default `initial_state_distrib`, or what `reset` is seen to do.
    check
        False takes the table at its word.

    Returns
    -------
    Model
        Its states and actions are those that the outermost wrapper shows.

    Raises
    ------
    InputError
        If there is no table, or `step` or `reset` does something else than it says.

    Examples
    --------
    >>> import gymnasium, solvers
    >>> lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    >>> costly = gymnasium.wrappers.TransformReward(lake, lambda paid: 20 if paid else -1)
    >>> solvers.solve(from_gymnasium(costly)).start_value
    15.0
    """
    layers = WrapperStack.of(env)
    own_model = own_attribute(layers.core, "model")
    if layers.owner is None and not isinstance(own_model, Model):
        raise InputError(
            f"{layers.core} has no table P of transitions. The learners need none, and a task's "
            "environment has one with expand=True."
        )
    if layers.owner is None and not layers.changing and start is None:
        return own_model  # type: ignore[no-any-return]

    if layers.owner is None:
        table = TransitionTable.of_model(own_model)
    else:
        table = TransitionTable.read(layers.owner.P, layers.initial_distribution)
    with seeded_globally():
        table = layers.applied_to(table)
        model = table.model
        weights = table.start
        if check and layers.can_be_compared:
            copy = layers.copy()
            compare_with_steps(copy, table)
            if start is None:
                weights = sampled_start(copy.outermost, table)
    if start is not None:
        weights = start_weights(start, Listed(table.states))
    return discounted(started(model, weights), None if layers.owner else own_model.discount)
