"""A task: a group, with where you start, where you stop and what pays."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack, overload

from cayley.simulation.options import EnvOptions
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from solvers.support.numbers import whole

# Each method imports what it needs, so that defining a task loads no NetworkX or Gymnasium.
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gymnasium.vector import VectorEnv
    from numpy.typing import NDArray

    from cayley.graph.cayley_graph import CayleyGraph
    from cayley.routes.route import Route
    from cayley.routes.search import Router, Submitter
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
        A name such as "S4", a presentation in text, a SymPy group, {name: permutation}, or a group
        from `presentation`, `abelian`, `permutations`, `matrices`, `monoid` or `functions`.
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
        What each of the agent's actions pays, and a list of `Reward` objects.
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

    @overload
    def search(
        self,
        state: list[Any],
        *,
        effort: float = ...,
        optimal: bool = ...,
        heuristic: Callable[[Any], float] | None = ...,
        admissible: bool = ...,
        executor: "Submitter | None" = ...,
    ) -> "list[Route]": ...

    @overload
    def search(
        self,
        state: "Hashable | Mapping[str, Any] | NDArray[Any]" = ...,
        *,
        effort: float = ...,
        optimal: bool = ...,
        heuristic: Callable[[Any], float] | None = ...,
        admissible: bool = ...,
    ) -> "Route": ...

    def search(
        self,
        state: object = None,
        *,
        effort: float = 1,
        optimal: bool = False,
        heuristic: Callable[[Any], float] | None = None,
        admissible: bool = False,
        executor: "Submitter | None" = None,
    ) -> "Route | list[Route]":
        """Return a route from one state, and a proof of how good it is, without the graph.

        A permutation puzzle always gets a route, or a proof that there is none. Tables are built
        when first needed, and are kept with the task. Where there is luck, the route begins with
        the action to take, and the optimal value lies between its `value` and its `bound`.

        Parameters
        ----------
        state
            By default the task's start. A list of states gives a list of routes.
        effort
            Scales the work. More gives shorter routes and narrower intervals, and the same
            effort gives the same route on every machine.
        optimal
            Search until the route is proved best.
        heuristic
            Your own estimate of the cost left, as a function of the element, for A*. Permutation
            puzzles do not need one.
        admissible
            Vouch that the heuristic is never too high. Otherwise no proof relies on it.
        executor
            Spreads a list of states over a `concurrent.futures` executor or a Dask client.

        Returns
        -------
        Route or list of Route

        Raises
        ------
        InputError
            If it is proved that no terminal state can be reached.
        LimitError
            If the effort runs out before there is a route or, with `optimal`, a proof; or if
            there is luck and no bound can be proved.

        Examples
        --------
        >>> import cayley
        >>> route = cayley.gallery.rubiks_cube().search("R U F'")
        >>> route.actions, route.optimal
        (['F', "U'", "R'"], True)
        >>> plane = Task(cayley.abelian({"x": 0, "y": 0}), terminal="e", step_reward=-1, slip=0.2)
        >>> route = plane.search((3, 0))
        >>> route.action, route.optimal
        ('x^-1', True)
        """
        from cayley.routes.search import read_options

        options = read_options(effort, optimal, heuristic, admissible)
        return self._router.search(state, options, executor)

    @cached_property
    def _router(self) -> "Router":
        from cayley.routes.search import Router

        return Router(self)

    def size(self, max_states: int | None = None) -> int | float:
        """Return how many states can be reached from the start, without the graph.

        Parameters
        ----------
        max_states
            As for `growth`, where the states have to be counted.

        Returns
        -------
        int or float
            `math.inf` where it is proved that there are infinitely many.

        Examples
        --------
        >>> import cayley
        >>> cayley.gallery.rubiks_cube().size()
        43252003274489856000
        >>> Task("<a, b | a^2, b^3>").size()
        inf
        """
        from cayley.routes.counting import Census

        return Census(self, None, _optional(max_states, "max_states", 1)).size()

    def growth(self, radius: int | None = None, max_states: int | None = None) -> list[int]:
        """Return how many states lie at each distance from the start, without the graph.

        Parameters
        ----------
        radius
            Stop at this distance.
        max_states
            Past this many states, raise `LimitError`. By default that is 20 billion for a
            permutation group, which takes two bits a state, and a billion for other groups whose
            states pack into a few words. Where an automaton counts them there is no limit. A
            task with walls or functions has the limit of `expand`.

        Returns
        -------
        list of int
            The same as `task.expand(radius).growth()`.

        Examples
        --------
        >>> import cayley
        >>> cayley.gallery.pancake(5).growth()
        [1, 4, 12, 35, 48, 20]
        >>> cayley.gallery.rubiks_cube().growth(radius=2)
        [1, 18, 243]
        """
        from cayley.routes.counting import Census

        limit = _optional(max_states, "max_states", 1)
        return Census(self, _optional(radius, "radius", 0), limit).growth()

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
        observation : {"vertex", "element", "one-hot"}, optional
            "one-hot" is a float32 `Box` that depends on the element alone, as networks need.
        scramble : int, optional
            Start from 1 to this many random moves from the goal.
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

    def vector_env(
        self, num_envs: int, **options: Unpack[EnvOptions]
    ) -> "VectorEnv[Any, Any, Any]":
        """Return copies of `env` that step together, in compiled code if the task is expanded.

        Parameters
        ----------
        num_envs
            How many copies.
        **options
            As for `env`.

        Returns
        -------
        gymnasium.vector.VectorEnv

        Examples
        --------
        >>> envs = Task("<a | a^6>", terminal="a^3", step_reward=-1).vector_env(8)
        >>> observations, info = envs.reset(seed=0)
        >>> observations.shape
        (8,)
        """
        from cayley.simulation.vector import make_vector_env

        return make_vector_env(self, num_envs, **options)

    def simulator(self) -> "TaskSimulator":
        """Return what a learner plays on when it is given the task without its graph."""
        from cayley.simulation.simulator import TaskSimulator

        return TaskSimulator(self)

    def dynamics(self) -> Dynamics:
        """Return the task bound to the elements of its group, one state at a time."""
        return Dynamics.of(self)


def _optional(given: int | None, what: str, least: int) -> int | None:
    return None if given is None else whole(given, what, least)
