"""A task: a group, with where you start, where you stop and what pays."""

from typing import TYPE_CHECKING, Unpack

from cayley.simulation.options import EnvOptions
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification

# Each method imports what it needs, so that defining a task loads no NetworkX or Gymnasium.
if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph
    from cayley.simulation.env import TaskEnv
    from cayley.simulation.simulator import TaskSimulator

__all__ = ["Task"]


class Task(Specification):
    """A decision problem on a group.

    A *state* is a name from `names`, else a word applied to the origin, else an element. A *set
    of states* is one state, a list of them, or a predicate on the element. A task is frozen, and
    its keywords read back as attributes.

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
    >>> from cayley import Reward
    >>> task = Task("<a | a^3 = a^-3>", terminal="a^3", rewards=[Reward(1, entering="a^3")])
    >>> task.expand().growth()
    [1, 2, 2, 1]
    """

    def expand(
        self, radius: int | None = None, max_states: int | None = None, symmetry: bool = False
    ) -> "CayleyGraph":
        """Return the graph of the states that can be reached from the start.

        Parameters
        ----------
        radius
            Stop at this many moves from the start.
        max_states
            Past this many states, raise `LimitError`. It is 10 million unless given, or 1 million
            where Python code runs for each state.
        symmetry
            Whether each vertex stands for a class of states that the task cannot tell apart.

        Returns
        -------
        CayleyGraph
            A read-only NetworkX graph, which the solvers and `draw` take.

        Examples
        --------
        >>> len(Task("<a, b | a^2, b^3, (ab)^5>").expand())
        60
        >>> Task("<a, b | >").expand(radius=2).growth()
        [1, 4, 12]
        """
        from cayley.graph.expand import expand

        return expand(self, radius, max_states, symmetry)

    def env(self, **options: Unpack[EnvOptions]) -> "TaskEnv":
        """Return the task as a Gymnasium environment.

        Parameters
        ----------
        expand : bool, optional
            Whether to build the graph, as is done for a small task by default. With it, the
            environment observes the vertex and knows its optimal values. Without it, it observes
            the element and needs no list of states.
        max_steps : int or None, optional
            Episodes are truncated after this many steps.
        render_mode : {"ansi", "rgb_array"}, optional
        actions : sequence, optional
            The agent's actions, in the order of their numbers.

        Returns
        -------
        gymnasium.Env

        Examples
        --------
        >>> env = Task("<a | a^6>", terminal="a^3", step_reward=-1).env()
        >>> observation, info = env.reset(seed=0)
        >>> env.actions, float(env.optimal_values[observation])
        (['a', 'a^-1'], -3.0)
        """
        from cayley.simulation.env import make_env

        return make_env(self, **options)

    def simulator(self) -> "TaskSimulator":
        """Return what a learner plays on when it is given the task without its graph."""
        from cayley.simulation.simulator import TaskSimulator

        return TaskSimulator(self)

    def dynamics(self) -> Dynamics:
        """Return the task bound to the elements of its group, one state at a time."""
        return Dynamics.of(self)
