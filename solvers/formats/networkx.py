"""Models from NetworkX graphs."""

from collections.abc import Collection, Hashable, Mapping
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, compress
from operator import methodcaller
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.formats.assembly import as_floats, discounted, started
from solvers.formats.flags import flag, is_blank, truth
from solvers.formats.outcomes import Outcomes, assemble_outcomes
from solvers.mdp.columns import numbered, objects
from solvers.mdp.model import AGENT, TERMINAL, TURNS, Model
from solvers.mdp.protocols import GraphLike
from solvers.mdp.rewards import RewardDistribution
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import SUM_TOLERANCE, Flags, Ints, number

__all__ = ["from_networkx"]

STEP = "step"
"""The one action of a state in a Markov chain."""

PLACES = {
    "action": "edge",
    "probability": "edge",
    "reward": "edge",
    "terminal": "node",
    "start": "node",
    "turn": "node",
    "discount": "graph",
}
"""The attributes that decide a model, and what each belongs to."""
HOLDERS = {"edge": "an edge", "node": "a node", "graph": "the graph"}
SYNONYMS = {
    "action": {"act", "input"},
    "probability": {"p", "pr", "prob", "proba", "probs", "chance", "rate"},
    "reward": {"r", "cost", "payoff", "utility"},
    "terminal": {"done", "final", "goal", "absorbing", "terminated"},
    "start": {"init", "initial"},
    "turn": {"player", "owner"},
    "discount": {"gamma"},
}
"""Other names for them. Passing over one of these would solve another model than was meant."""
OWN_MEANINGS = {"cost": "cost", "rate": "weight"}
"""The synonyms whose numbers do not serve as they are."""
MEANINGS = (*PLACES, "weight", "cost", "label")
LIKENESS = 0.85
"""How alike two names are when one is a misspelling of the other, as `difflib` measures it."""


Attributes: TypeAlias = Mapping[str, Any]
Meanings: TypeAlias = Mapping[str, str | None]


def from_networkx(graph: GraphLike, attributes: Mapping[str, str | None] | None = None) -> Model:
    """Return the model of a directed NetworkX graph. Planners call this on any that they are given.

    Edges have `action`, `probability` (by default 1) and `reward` (0; it may be a distribution).
    Nodes have `terminal`, `start`, `turn` and `label`, and the graph has `discount`. An edge with
    no action is an action of its own, named after its target. But if such edges have
    probabilities, or weights that add to 1, they are the one action "step" of a Markov chain.

    Parameters
    ----------
    graph
        A `DiGraph` or a `MultiDiGraph`.
    attributes
        What the graph's own attributes mean: one of the names above, "cost" for a negative
        reward, "weight" for a chance in proportion to it, or None to pass one over.

    Returns
    -------
    Model
        Its states are the graph's nodes, in their order.

    Raises
    ------
    InputError
        If an attribute such as `prob`, `cost` or `weight` seems to matter and is not explained, or
        if `attributes` explains one that the graph does not have.

    Examples
    --------
    >>> import networkx as nx, solvers
    >>> roads = nx.DiGraph([("a", "b", {"km": 2}), ("b", "c", {"km": 3}), ("a", "c", {"km": 9})])
    >>> roads.nodes["c"]["terminal"] = True
    >>> solvers.solve(from_networkx(roads, {"km": "cost"})).path("a")
    ['b', 'c']
    """
    source: Any = graph
    if not isinstance(graph, GraphLike):
        raise InputError(f"from_networkx needs a graph, not {shorten(repr(graph))}.")
    if not isinstance(attributes, Mapping | None):
        raise InputError("attributes must map names to meanings, such as {'km': 'cost'}.")
    if not graph.is_directed():
        raise InputError("The graph must be directed; graph.to_directed() makes it so.")
    if not len(source):
        raise InputError("The graph has no states.")
    meanings = dict(attributes or {})
    _check_meanings(source, meanings)

    nodes = {node: _renamed(data, meanings) for node, data in source.nodes(data=True)}
    settings = _renamed(graph.graph, meanings)
    turn = np.fromiter(map(_turn, nodes, nodes.values()), np.int8)
    edges = _Edges(source, list(nodes), turn != TERMINAL, meanings)
    node_names = set().union(*nodes.values())
    _refuse_lookalikes({"edge": edges.names, "node": node_names, "graph": set(settings)})

    weighted = "weight" in meanings.values() or _weights_are_probabilities(edges)
    outcomes = _by_weight(edges) if weighted else _by_probability(edges)
    states = Listed(list(nodes), list(map(_label, nodes, nodes.values())))
    model = assemble_outcomes(outcomes, turn, states, weighted=weighted)
    start = {
        index: _share(data["start"]) for index, data in enumerate(nodes.values()) if "start" in data
    }
    discount = settings.get("discount")
    return discounted(started(model, start, edited=True), None if is_blank(discount) else discount)


def _check_meanings(graph: Any, meanings: Meanings) -> None:
    """Raise for an unknown meaning, or for one that is given to an attribute that nothing has."""
    if not meanings:
        return
    names = set(graph.graph)
    for *_, data in chain(graph.nodes(data=True), graph.edges(data=True)):
        names.update(data)
    for name, meaning in meanings.items():
        if meaning is None:
            continue
        if meaning not in MEANINGS:
            raise unknown("meaning", meaning, MEANINGS, "attributes")
        if name not in names and name != "weight":  # In NetworkX a missing weight is 1.
            raise unknown("attribute", name, sorted(map(str, names)), "the graph")


def _renamed(data: Attributes, meanings: Meanings) -> Attributes:
    if not meanings:
        return data
    renamed = {name: value for name, value in data.items() if name not in meanings}
    for name, meaning in meanings.items():
        if name not in data or meaning is None:
            continue
        value = data[name]
        if meaning == "cost":
            meaning = "reward"
            value = -number(value, f"The cost {name!r}")
        if meaning in renamed:
            raise InputError(
                f"{name!r} and another attribute both give the {meaning}. Combine them, or pass "
                "one over by giving it the meaning None."
            )
        renamed[meaning] = value
    return renamed


class _Edges:
    """The edges that leave some nodes of a graph, by column, with their attributes renamed."""

    def __init__(
        self, graph: Any, nodes: list[Hashable], is_left: Flags, meanings: Meanings
    ) -> None:
        self.nodes = nodes
        adjacency = dict(graph.adjacency())
        rows = [adjacency[node] for node in compress(nodes, is_left)]
        numbers = {node: index for index, node in enumerate(nodes)}
        self.source = np.repeat(np.flatnonzero(is_left), list(map(len, rows)))
        self.target = np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), np.int64)
        self.data: list[Attributes] = _all_values(rows)
        self._bundles: list[Any] = []
        """In a multigraph, the edges between two nodes, by key."""
        if graph.is_multigraph():
            self._bundles = self.data
            sizes = np.fromiter(map(len, self._bundles), np.int64)
            self.source = np.repeat(self.source, sizes)
            self.target = np.repeat(self.target, sizes)
            self.data = _all_values(self._bundles)
        if meanings:
            self.data = [_renamed(data, meanings) for data in self.data]
        self.names: set[Any] = set().union(*self.data)
        """Of the attributes that any edge has."""

    def column(self, name: str, default: Any = None) -> list[Any]:
        """Return one attribute of every edge."""
        if name not in self.names:
            return [default] * len(self.data)
        return [data.get(name, default) for data in self.data]

    def own_names(self, which: Flags) -> list[Hashable]:
        """Return the names that some edges have as actions: their targets, with any keys."""
        targets = [self.nodes[index] for index in self.target[which].tolist()]
        if not self._bundles:
            return targets
        keys = compress(chain.from_iterable(self._bundles), which)
        return [(to, key) if key else to for to, key in zip(targets, keys, strict=True)]

    @cached_property
    def weights(self) -> NDArray[np.object_]:
        """The number that each edge's `weight` gives."""
        weights = self.column("weight", 1)
        for place, weight in enumerate(weights):
            if type(weight) not in (int, float) or not abs(weight) < np.inf:
                target = self.nodes[self.target[place]]
                weights[place] = number(weight, f"The weight of an edge to {target}")
        return objects(weights)

    @cached_property
    def outcomes(self) -> Outcomes:
        """The edges as they stand. Those that have no action have one that is blank."""
        given = self.column("action")
        try:
            action, actions = numbered(given)
        except TypeError:
            place = next(place for place, name in enumerate(given) if not _has_hash(name))
            node = self.nodes[self.source[place]]
            raise InputError(f"{given[place]!r} at state {node} is no action's name.") from None
        probability = objects(self.column("probability", 1))
        is_random = "reward_distribution" in self.names
        reward = objects(list(map(_reward, self.data)) if is_random else self.column("reward", 0))
        return Outcomes(self.source, action, self.target, probability, reward, actions)

    @cached_property
    def is_unnamed(self) -> Flags:
        """By edge: whether it has no action."""
        is_missing: Flags = np.array(list(map(is_blank, self.outcomes.actions)), bool)
        return is_missing[self.outcomes.action]

    def named(self, names: list[Hashable]) -> Outcomes:
        """Return the outcomes, with these actions for the edges that have none."""
        outcomes = self.outcomes
        numbers, actions = numbered([*outcomes.actions, *names])
        action = outcomes.action.copy()
        action[self.is_unnamed] = numbers[len(outcomes.actions) :]
        return outcomes._replace(action=action, actions=actions)

    @cached_property
    def in_one_step(self) -> Outcomes:
        """The outcomes, where those of a state that have no action are all one."""
        return self.named([STEP] * np.count_nonzero(self.is_unnamed))

    def total_weights(self) -> NDArray[Any]:
        """Return for each edge the total weight of its action, as `in_one_step` has them."""
        choice = self.in_one_step.choices()
        return np.bincount(choice, as_floats(self.weights))[choice]


def _all_values(mappings: list[Any]) -> list[Any]:
    return list(chain.from_iterable(map(methodcaller("values"), mappings)))


def _has_hash(name: object) -> bool:
    try:
        hash(name)
    except TypeError:
        return False
    return True


def _turn(node: Hashable, data: Attributes) -> int:
    terminal = data.get("terminal", False)
    if terminal is not False and flag(terminal, f"`terminal` of state {node}"):
        return TERMINAL
    given = data.get("turn")
    if is_blank(given):
        return AGENT
    turn = str(given).strip().casefold()
    if turn not in TURNS:
        raise unknown("turn", given, TURNS, f"state {node}")
    return TURNS.index(turn)


def _label(node: Hashable, data: Attributes) -> str:
    return str(node if is_blank(data.get("label")) else data["label"])


def _share(start: Any) -> Any:
    """Return a node's `start` as a flag or a probability."""
    if type(start) is float and 0 <= start <= 1:
        return start
    is_start = truth(start)
    return number(start, "A probability of the start") if is_start is None else int(is_start)


def _refuse_lookalikes(names: Mapping[str, Collection[Any]]) -> None:
    """Raise if an attribute is missing, and another seems to be meant for it."""
    for wanted, place in PLACES.items():
        if wanted in names[place]:
            continue
        for holder, found in names.items():
            for name in sorted(map(str, found)):
                if holder == place and _resembles(name, wanted):
                    meaning = OWN_MEANINGS.get(name.casefold(), wanted)
                    raise InputError(
                        f"No {place} has the attribute {wanted!r}, but one has {name!r}. Say what "
                        f"it means, with solvers.from_networkx(graph, {{{name!r}: {meaning!r}}}), "
                        f"or pass it over with {{{name!r}: None}}."
                    )
                if holder != place and name == wanted:
                    raise InputError(
                        f"{wanted!r} belongs to {HOLDERS[place]}, but here {HOLDERS[holder]} has "
                        "it. Move it, or pass it over with "
                        f"solvers.from_networkx(graph, {{{name!r}: None}})."
                    )


def _resembles(name: str, wanted: str) -> bool:
    plain = name.strip().casefold().replace(" ", "_").replace("-", "_")
    plain = plain.removeprefix("is_").removeprefix("transition_").removesuffix("_state")
    plain = plain.removesuffix("_factor").replace("ies", "y")
    return plain in SYNONYMS[wanted] or bool(get_close_matches(plain, [wanted], 1, LIKENESS))


def _weights_are_probabilities(edges: _Edges) -> bool:
    """Return whether `weight` holds the probabilities. Raise if it may mean something else."""
    if "weight" not in edges.names or "probability" in edges.names:
        return False
    if all(weight == 1 for weight in edges.column("weight", 1)):
        return False
    if (abs(edges.total_weights() - 1) <= SUM_TOLERANCE).all():
        return True
    is_alone = edges.in_one_step.choices() == np.arange(len(edges.data))
    if {"action", "reward"} <= edges.names and is_alone.all():
        return False
    raise InputError(
        "The edges have a `weight`, which does not add to 1 from each state. Say what it means: "
        "solvers.from_networkx(graph, {'weight': 'weight'}) for chances in proportion to it, "
        "{'weight': 'cost'}, {'weight': 'reward'}, or {'weight': None} to pass it over."
    )


def _by_weight(edges: _Edges) -> Outcomes:
    """Return the outcomes, with weights in place of their probabilities."""
    is_wrong = (edges.weights < 0) | (edges.total_weights() == 0)
    if is_wrong.any():
        node = edges.nodes[edges.source[is_wrong.argmax()]]
        raise InputError(f"The weights from state {node} must be positive.")
    return edges.in_one_step._replace(probability=edges.weights)


def _by_probability(edges: _Edges) -> Outcomes:
    """Return the outcomes. An edge with no action is one of its own, unless it is left to luck."""
    is_unnamed = edges.is_unnamed
    if not is_unnamed.any():
        return edges.outcomes
    source: Ints = edges.source[is_unnamed]
    has_luck = [each not in (1, "1", "1.0") for each in edges.outcomes.probability[is_unnamed]]
    is_one_step = np.bincount(source, has_luck) > 0
    if "action" not in edges.names and any(has_luck):  # In a Markov chain, so is a lone edge.
        is_one_step |= np.bincount(source) == 1
    own_names = zip(edges.own_names(is_unnamed), is_one_step[source].tolist(), strict=True)
    return edges.named([STEP if is_step else name for name, is_step in own_names])


def _reward(data: Attributes) -> Any:
    """Return an edge's reward. A copy of a Cayley graph has its mean, which users may edit."""
    reward = data.get("reward", 0)
    if data.get("reward_distribution") is None:
        return reward
    distribution = RewardDistribution.read(data["reward_distribution"])
    is_unedited = "reward" not in data or reward in (distribution.mean, float(distribution.mean))
    return distribution if is_unedited else reward
