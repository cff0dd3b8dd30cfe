"""From arrows to the lines that are drawn, and what the legend says of them."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from cayley.pictures.notation import signed
from cayley.pictures.reading.diagram import Diagram, Usage
from cayley.pictures.reading.overlay import Emphasis
from cayley.pictures.text import fitted
from solvers.mdp.model import AGENT, TERMINAL

MOST_NOTES, MOST_NOTES_IN_A_CROWD, CROWD = 150, 15, 1000
"""How many rewards may be written on arrows; and how many, among a crowd of so many arrows."""
MOST_CHANCES = 24
"""Probabilities are written only in pictures with at most this many arrows."""
MOST_PRICED = 12
"""Up to this many actions, the legend gives the usual reward of each."""
LONGEST_CAPTION = 48


class Head(IntEnum):
    """An involution has no head, and an arrow that goes against its generator has a hollow one."""

    NONE = 0
    FILLED = 1
    HOLLOW = 2


class Link(NamedTuple):
    """One line of the picture."""

    source: int
    target: int
    move: str
    color: Any
    """None in a reduced graph, where the moves are those of just one member of each class."""
    head: Head
    emphasis: Emphasis
    note: str
    on_route: bool


class ActionKey(NamedTuple):
    """What the legend says of an action."""

    caption: str
    color: Any
    head: Head


class Links:
    """The arrows of a diagram, gathered by the edge that they run along."""

    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        usages = [diagram.usages[usage] for usage in diagram.usage.tolist()]
        self.arrows = [
            *zip(diagram.sources.tolist(), diagram.targets.tolist(), usages, strict=True)
        ]
        colors = {use.move: str(use.color) for use in diagram.usages if use.move == use.action}
        self.inverses = {
            back: forth
            for back, forth in diagram.inverses.items()
            if back in colors and colors[back] == colors.get(forth)
        }
        """The inverses that share a line with their generator, since they have its colour."""
        self.involutions = self._involutions()
        self.rewards = RewardNotes(diagram)
        self.edges: dict[tuple[int, int, str], list[int]] = {}
        for number, (source, target, usage) in enumerate(self.arrows):
            self.edges.setdefault(self._edge(source, target, usage.kind), []).append(number)

    def lines(self, emphases: Sequence[Emphasis] | None, route: Collection[int]) -> list[Link]:
        """Return one line for the arrows along each edge, unless a direction has more to say."""
        emphases = emphases or [Emphasis.PLAIN] * len(self.arrows)
        notes = self.rewards.notes
        reduced = bool(self.diagram.class_sizes)
        lines: list[Link] = []
        for (source, target, move), arrows in self.edges.items():
            if any(notes[arrow] for arrow in arrows):
                shown = arrows
            else:
                shown = [
                    each for each in arrows if emphases[each] >= Emphasis.TIED or each in route
                ]
            if reduced and not shown and len({self.arrows[each][0] for each in arrows}) == 1:
                shown = arrows
            if shown:
                weakest_first = sorted(shown, key=lambda each: (each in route, emphases[each]))
                links = [self._link(each, emphases[each], each in route) for each in weakest_first]
                lines += {(link.source, link.note): link for link in links}.values()
                continue
            usage = self.arrows[arrows[0]][2]
            head = Head.NONE if reduced or move in self.involutions else Head.FILLED
            emphasis = max([emphases[arrow] for arrow in arrows])
            color = None if reduced else usage.color
            lines.append(Link(source, target, move, color, head, emphasis, "", False))
        return lines

    def keys(self, lines: Sequence[Link]) -> list[ActionKey]:
        """Return the actions that the legend must explain."""
        by_action: dict[str, list[Usage]] = {}
        for usage in self.diagram.usages:
            if usage.action and not self.diagram.class_sizes:
                by_action.setdefault(usage.action, []).append(usage)
        hollow = {line.move for line in lines if line.head == Head.HOLLOW}
        prices = self.rewards.prices
        keys = []
        for action, usages in by_action.items():
            move = usages[0].move
            price = prices.get(action, 0)
            is_unseen = move in self.inverses and move not in hollow
            if is_unseen and price == prices.get(self.inverses[move], 0):
                continue
            caption = self._caption(action, {usage.move for usage in usages})
            if price:
                caption += f" pays {signed(price)}"
            head = Head.NONE if usages[0].kind in self.involutions else self._head(move)
            keys.append(ActionKey(caption, usages[0].color, head))
        return keys

    def _caption(self, action: str, moves: set[str]) -> str:
        typeset = self.diagram.typeset_move
        caption = fitted(typeset(action), lines=1)
        if len(moves) == 1 and moves.isdisjoint({"", action.replace("*", "")}):
            caption += f" ({typeset(moves.pop())})"
        return fitted(caption, LONGEST_CAPTION, 1)

    def _head(self, move: str) -> Head:
        return Head.HOLLOW if move in self.inverses else Head.FILLED

    def _link(self, arrow: int, emphasis: Emphasis, on_route: bool) -> Link:
        source, target, usage = self.arrows[arrow]
        note = self.rewards.notes[arrow]
        if self.diagram.class_sizes:
            return Link(source, target, "", None, Head.FILLED, emphasis, note, on_route)
        head = self._head(usage.move)
        return Link(source, target, usage.kind, usage.color, head, emphasis, note, on_route)

    def _involutions(self) -> set[str]:
        """Return the moves that undo themselves."""
        made = {(source, target, usage.kind) for source, target, usage in self.arrows}
        is_terminal = (self.diagram.turns == TERMINAL).tolist()
        undone = set()
        one_way = set()
        for source, target, move in made:
            if (target, source, move) not in made:
                if not is_terminal[target]:
                    one_way.add(move)
            elif source != target:
                undone.add(move)
        return undone - one_way

    def _edge(self, source: int, target: int, move: str) -> tuple[int, int, str]:
        if self.diagram.class_sizes:
            return min(source, target), max(source, target), ""
        if move in self.inverses:
            return self._edge(target, source, self.inverses[move])
        if move in self.involutions:
            return min(source, target), max(source, target), move
        return source, target, move


class RewardNotes:
    """What to write on each arrow, leaving the usual rewards to the legend."""

    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        self.by_agent = np.zeros(len(diagram.usages), bool)
        self.by_agent[diagram.usage] = diagram.turns[diagram.sources] == AGENT
        tallies = self._tallies()
        usual = {action: _usual(tally) for action, tally in tallies.items()}
        differ = len(set(usual.values())) > 1 and not diagram.class_sizes
        self.prices = usual if differ and len(usual) <= MOST_PRICED else {}
        """The usual reward of each action, where that differs from one action to another."""
        self.common = 0 if self.prices else _usual(sum(tallies.values(), Counter()))
        self.unusual = [self._unusual(usage) for usage in range(len(diagram.usages))]
        """By usage: its rewards, unless they are the usual ones."""
        self.notes = self._notes()
        self.remarks = []
        most = MOST_NOTES if len(self.notes) < CROWD else MOST_NOTES_IN_A_CROWD
        if sum(map(bool, self.notes)) > most:
            self.notes = [""] * len(self.notes)
            self.remarks.append("rewards not shown")
        elif self.common:
            exception = " unless marked" if any(self.notes) else ""
            self.remarks.append(f"each step pays {signed(self.common)}{exception}")

    def _tallies(self) -> dict[str, Counter[float]]:
        """Count each action's rewards. Actions that have no name are counted together."""
        diagram = self.diagram
        counts = np.bincount(diagram.usage, minlength=len(diagram.usages)).tolist()
        tallies: dict[str, Counter[float]] = {}
        for number in np.flatnonzero(self.by_agent):
            usage = diagram.usages[number]
            for action, reward in usage.rewards.items():
                tallies.setdefault(usage.action and action, Counter())[reward] += counts[number]
        return tallies

    def _unusual(self, number: int) -> str:
        usage = self.diagram.usages[number]
        paid = []
        for action, reward in usage.rewards.items():
            usual = self.prices.get(usage.action and action, self.common) * self.by_agent[number]
            if reward != usual:
                paid.append(signed(reward))
        return " or ".join(dict.fromkeys(paid))

    def _notes(self) -> list[str]:
        diagram = self.diagram
        notes = [self.unusual[usage] for usage in diagram.usage.tolist()]
        if len(notes) > MOST_CHANCES:
            return notes
        usages = [diagram.usages[usage] for usage in diagram.usage]
        choices = [(v, usage.action) for v, usage in zip(diagram.sources, usages, strict=True)]
        for arrow, usage in enumerate(usages):
            chance = max(usage.probabilities[action] for action in usage.rewards)
            if chance < 1 and choices.count(choices[arrow]) > 1:
                notes[arrow] = ", ".join(filter(None, [f"p = {chance:.3g}", notes[arrow]]))
        return notes


def _usual(tally: Counter[float]) -> float:
    """Return the reward that most arrows have, or 0 if there is none or it is a lone one."""
    return next((x for x, times in tally.items() if times > max(1, tally.total() / 2)), 0)
