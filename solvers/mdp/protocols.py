"""What solvers take besides a `Model`, told by its methods so that no library need be imported."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias, runtime_checkable

from solvers.mdp.model import Model

__all__ = [
    "EnvironmentLike",
    "Expandable",
    "Exportable",
    "GraphLike",
    "HasModel",
    "HasPlanningModel",
    "ModelLike",
    "Walkable",
]


@runtime_checkable
class GraphLike(Protocol):
    """A NetworkX graph."""

    @property
    def graph(self) -> Mapping[str, Any]:
        """The attributes of the whole graph."""

    def is_directed(self) -> bool:
        """Return whether edges have a direction."""

    def is_multigraph(self) -> bool:
        """Return whether two nodes may have several edges."""


@runtime_checkable
class HasModel(Protocol):
    """Something that already holds its model, such as a Cayley graph."""

    @property
    def model(self) -> Model:
        """The checked model."""


@runtime_checkable
class HasPlanningModel(Protocol):
    """Something with a second form of its model, which is cheaper to optimise."""

    @property
    def planning_model(self) -> Model:
        """A model with the same values and actions, which may have hidden states."""


@runtime_checkable
class Exportable(Protocol):
    """Something with a second form of its model, which makes a smaller file."""

    def exported_model(self) -> Model:
        """Return a model with the same values and actions, which may have hidden states."""


@runtime_checkable
class Expandable(Protocol):
    """The definition of a model whose states have not been listed yet, such as a task."""

    def expand(self) -> HasModel:
        """List the states."""


@runtime_checkable
class EnvironmentLike(Protocol):
    """A Gymnasium environment."""

    @property
    def unwrapped(self) -> Any:
        """The environment inside all wrappers."""

    def reset(self, *, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode."""

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Take an action."""


@runtime_checkable
class Walkable(Protocol):
    """A graph whose moves may also be known beyond its terminal states."""

    def without_terminals(self) -> HasModel:
        """Return the graph in which nothing ends, or raise `InputError` if there is none."""


ModelLike: TypeAlias = Model | GraphLike | Expandable | EnvironmentLike
"""Anything that a planner takes."""
