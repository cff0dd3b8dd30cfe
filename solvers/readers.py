"""The one way in for every solver, which picks the reader for what it is given; and ways out."""

from os import PathLike
from typing import cast

from solvers.formats.arrays import Arrays, arrays_of
from solvers.formats.assembly import discounted
from solvers.mdp.model import Model
from solvers.mdp.protocols import (
    EnvironmentLike,
    Expandable,
    Exportable,
    GraphLike,
    HasModel,
    HasPlanningModel,
    ModelLike,
)
from solvers.support.errors import InputError
from solvers.support.numbers import Number

__all__ = ["as_model", "to_arrays", "to_umb"]


def as_model(
    source: ModelLike, discount: Number | str | None = None, *, for_planning: bool = False
) -> Model:
    """Return the checked model of anything that a planner takes.

    Parameters
    ----------
    source
        A model, a Cayley graph, a task, a directed NetworkX graph or a Gymnasium environment.
    discount
        In place of the source's own.
    for_planning
        Whether another form with the same optimum will do, if the source has a cheaper one.

    Returns
    -------
    Model
        To be given to several solvers, so that the source is read only once.

    Examples
    --------
    >>> import networkx as nx
    >>> as_model(nx.cycle_graph(5).to_directed())
    <Model of 5 states and 5 actions>
    """
    return discounted(_read(source, for_planning), discount)


def to_arrays(model: ModelLike) -> Arrays:
    """Return a model as arrays, for `from_arrays` or for other tools.

    States are in node order. A terminal state stays put for nothing under every action, and a
    closed action stays put with a reward of −inf, so every row of `P` adds to 1. A Gymnasium table
    gains a last state, to which the outcomes marked done lead.

    Parameters
    ----------
    model
        Anything that `solve` takes.

    Returns
    -------
    Arrays
        A named tuple of `P` (a sparse matrix for each action), `R` (states × actions, expected),
        `terminal` (a mask), `start` (probabilities), `discount` and `actions`.

    Raises
    ------
    InputError
        If there is an opponent, or chance has turns and there is a discount.

    Examples
    --------
    >>> import networkx as nx
    >>> arrays = to_arrays(nx.DiGraph([(0, 1, {"reward": 5}), (1, 1)]))
    >>> arrays.P[0].toarray().tolist(), arrays.R.tolist()
    ([[0.0, 1.0], [0.0, 1.0]], [[5.0], [0.0]])
    """
    return arrays_of(as_model(model))


def to_umb(model: ModelLike, path: str | PathLike[str]) -> None:
    """Write a model as a UMB file, which the model checkers Storm and PRISM read.

    States are in node order. Terminal ones have the label "terminal", and stay put for nothing.
    Each choice has its expected reward, in the structure "reward". The format has no place for a
    discount, a start's probabilities or states' names: they are noted for `from_umb` alone.
    In a large task with dozens of actions that slip, state n + v draws the move that slips from v.

    Parameters
    ----------
    model
        Anything that `solve` takes.
    path
        The file to write. If writing fails, an older file there is left as it was.

    Examples
    --------
    >>> import networkx as nx, solvers, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     to_umb(nx.cycle_graph(5).to_directed(), f"{folder}/ring.umb")
    ...     solvers.from_umb(f"{folder}/ring.umb")
    <Model of 5 states and 5 actions>
    """
    from solvers.formats.umb.writing import write_umb

    source = model.expand() if isinstance(model, Expandable) else model
    if isinstance(source, GraphLike) and isinstance(source, Exportable):
        _check_whole(source)
        source = source.exported_model()
    write_umb(as_model(cast(ModelLike, source)), path)


def _read(source: object, for_planning: bool) -> Model:
    """Each reader is imported only when it is needed, to keep start-up short."""
    if isinstance(source, Model):
        return source
    if isinstance(source, GraphLike):
        return _read_graph(source, for_planning)
    if isinstance(source, Expandable):
        return _read(source.expand(), for_planning)
    if isinstance(source, EnvironmentLike):
        from solvers.formats.gymnasium import from_gymnasium

        return from_gymnasium(source)
    raise InputError(
        "A model is a directed graph, or comes from from_gymnasium, from_arrays or from_umb; "
        f"this is a {type(source).__name__}."
    )


def _check_whole(graph: GraphLike) -> None:
    if "radius" in graph.graph:
        raise InputError(
            f"This graph was cut short at radius {graph.graph['radius']}, and its rim is not a "
            "wall, so it cannot be solved. Expand it with no radius, or bound the task with "
            "terminal or blocked states."
        )


def _read_graph(graph: GraphLike, for_planning: bool) -> Model:
    _check_whole(graph)
    if for_planning and isinstance(graph, HasPlanningModel):
        return graph.planning_model
    if isinstance(graph, HasModel):
        return graph.model
    from solvers.formats.networkx import from_networkx

    return from_networkx(graph)
