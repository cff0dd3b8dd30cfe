"""Models from NetworkX graphs."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain
from typing import Any, TypeAlias

from solvers.formats.assembly import ActionOutcomes, assemble_rows, discounted, started
from solvers.formats.flags import flag, is_blank, truth
from solvers.mdp.model import AGENT, TERMINAL, TURNS, Model
from solvers.mdp.protocols import GraphLike
from solvers.mdp.rewards import RewardDistribution
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import SUM_TOLERANCE, Number, fraction, number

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
MEANINGS = (*PLACES, "weight", "cost", "label")
LIKENESS = 0.85
"""How alike two names are when one is a misspelling of the other, as `difflib` measures it."""


Attributes: TypeAlias = Mapping[str, Any]
Meanings: TypeAlias = Mapping[str, str | None]
Edge: TypeAlias = tuple[Hashable, Hashable, Attributes]
"""The target, the key and the attributes."""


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
    turns = {node: _turn(node, data) for node, data in nodes.items()}
    numbers = {node: index for index, node in enumerate(nodes)}
    edges = _Edges(source, [node for node in nodes if turns[node] != TERMINAL], meanings)
    edge_names = edges.attribute_names()
    node_names = set().union(*nodes.values())
    _refuse_lookalikes({"edge": edge_names, "node": node_names, "graph": set(settings)})
    by_weight = "weight" in meanings.values() or _weights_are_probabilities(edges, edge_names)
    is_chain = "action" not in edge_names and any(_has_luck(row) for _, row in edges.by_state())

    rows: list[ActionOutcomes] = [{} for _ in nodes]
    for node, row in edges.by_state():
        if by_weight:
            row = _normalised(node, row)
        rows[numbers[node]] = _outcomes(node, row, numbers, is_chain)
    labels = [_label(node, data) for node, data in nodes.items()]
    model = assemble_rows(rows, list(turns.values()), Listed(list(nodes), labels))
    start = {
        numbers[node]: _share(data["start"]) for node, data in nodes.items() if "start" in data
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


@dataclass(frozen=True)
class _Edges:
    """The edges that leave some states of a graph, with their attributes renamed."""

    graph: Any
    states: list[Hashable]
    meanings: Meanings

    def by_state(self) -> Iterator[tuple[Hashable, list[Edge]]]:
        adjacency = dict(self.graph.adjacency())
        is_multigraph = self.graph.is_multigraph()
        for node in self.states:
            targets = adjacency[node].items()
            if is_multigraph:
                row = [(to, key, data) for to, bundle in targets for key, data in bundle.items()]
            else:
                row = [(to, 0, data) for to, data in targets]
            if self.meanings:
                row = [(to, key, _renamed(data, self.meanings)) for to, key, data in row]
            yield node, row

    def attribute_names(self) -> set[Any]:
        return {name for _, row in self.by_state() for _, _, data in row for name in data}


def _turn(node: Hashable, data: Attributes) -> int:
    if flag(data.get("terminal", False), f"`terminal` of state {node}"):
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
                    meaning = "cost" if name.casefold() == "cost" else wanted
                    raise InputError(
                        f"No {place} has the attribute {wanted!r}, but one has {name!r}. Say what "
                        f"it means, with solvers.from_networkx(graph, {{{name!r}: {meaning!r}}}), "
                        f"or pass it over with {{{name!r}: None}}."
                    )
                if holder != place and name == wanted:
                    raise InputError(
                        f"{wanted!r} is read from each {place}, but here a {holder} has it. Move "
                        "it, or pass it over with "
                        f"solvers.from_networkx(graph, {{{name!r}: None}})."
                    )


def _resembles(name: str, wanted: str) -> bool:
    plain = name.strip().casefold().replace(" ", "_").replace("-", "_")
    plain = plain.removeprefix("is_").removeprefix("transition_").removesuffix("_state")
    plain = plain.removesuffix("_factor").replace("ies", "y")
    return plain in SYNONYMS[wanted] or bool(get_close_matches(plain, [wanted], 1, LIKENESS))


def _weights_are_probabilities(edges: _Edges, names: set[Any]) -> bool:
    """Return whether `weight` holds the probabilities. Raise if it may mean something else."""
    if "weight" not in names or "probability" in names:
        return False
    if all(data.get("weight", 1) == 1 for _, row in edges.by_state() for _, _, data in row):
        return False
    choices = [each for node, row in edges.by_state() for each in _by_action(node, row).values()]
    totals = [math.fsum(map(_weight, choice)) for choice in choices]
    if all(abs(total - 1) <= SUM_TOLERANCE for total in totals):
        return True
    if {"action", "reward"} <= names and all(len(choice) == 1 for choice in choices):
        return False
    raise InputError(
        "The edges have a `weight`, which does not add to 1 from each state. Say what it means: "
        "solvers.from_networkx(graph, {'weight': 'weight'}) for chances in proportion to it, "
        "{'weight': 'cost'}, {'weight': 'reward'}, or {'weight': None} to pass it over."
    )


def _weight(edge: Edge) -> Number:
    target, _, data = edge
    return number(data.get("weight", 1), f"The weight of an edge to {target}")


def _normalised(node: Hashable, row: list[Edge]) -> list[Edge]:
    """Return the edges with probabilities in proportion to their weights."""
    normalised: list[Edge] = []
    for action, choice in _by_action(node, row).items():
        weights = [fraction(_weight(edge)) for edge in choice]
        if min(weights) < 0 or not any(weights):
            raise InputError(f"The weights from state {node} must be positive.")
        total = sum(weights)
        name = STEP if action is None else action
        for (target, key, data), weight in zip(choice, weights, strict=True):
            normalised.append(
                (target, key, {**data, "action": name, "probability": weight / total})
            )
    return normalised


def _by_action(node: Hashable, row: list[Edge]) -> dict[Hashable, list[Edge]]:
    """Group a state's edges by their action, which is None for those that have none."""
    grouped = defaultdict(list)
    for edge in row:
        action = edge[2].get("action")
        try:
            grouped[action].append(edge)
        except TypeError:
            raise InputError(f"{action!r} at state {node} is no action's name.") from None
    for blank in [action for action in grouped if action is not None and is_blank(action)]:
        grouped[None] += grouped.pop(blank)
    return grouped


def _has_luck(row: list[Edge]) -> bool:
    return any(data.get("probability", 1) not in (1, "1", "1.0") for _, _, data in row)


def _outcomes(
    node: Hashable, row: list[Edge], numbers: Mapping[Hashable, int], is_chain: bool
) -> ActionOutcomes:
    choices = _by_action(node, row)
    unnamed = choices.pop(None, [])
    is_one_step = _has_luck(unnamed) or (is_chain and len(unnamed) == 1)
    for target, key, data in unnamed:
        own_name = (target, key) if key else target
        choices.setdefault(STEP if is_one_step else own_name, []).append((target, key, data))
    return {
        action: [(numbers[to], data.get("probability", 1), _reward(data)) for to, _, data in choice]
        for action, choice in choices.items()
    }


def _reward(data: Attributes) -> Any:
    """Return an edge's reward. A copy of a Cayley graph has its mean, which users may edit."""
    reward = data.get("reward", 0)
    if data.get("reward_distribution") is None:
        return reward
    distribution = RewardDistribution.read(data["reward_distribution"])
    is_unedited = "reward" not in data or reward in (distribution.mean, float(distribution.mean))
    return distribution if is_unedited else reward
