"""From arrows to the lines that are drawn, and what the legend says of them."""

from collections import Counter
from typing import Any, NamedTuple

from cayley.pictures.canvas import INK
from cayley.pictures.diagram import Diagram, Use
from cayley.pictures.overlay import PLAIN, TIED
from cayley.pictures.text import fitted
from solvers.mdp.model import AGENT, TERMINAL

NO_HEAD, FILLED, HOLLOW = range(3)
"""An involution has no head, and an arrow that goes against its generator has a hollow one."""
SILVER = "#858585"
MOST_NOTES = 150
MOST_CHANCES = 24
"""Probabilities are written only in pictures with at most this many arrows."""


class Link(NamedTuple):
    """One line of the picture."""

    source: int
    target: int
    move: str
    color: Any
    head: int
    emphasis: int
    note: str
    on_route: bool


class Links:
    """The lines of a picture, with the keys and remarks that explain them."""

    def __init__(self, diagram: Diagram, emphases: list[int] | None, route: set[int]) -> None:
        self.diagram = diagram
        uses = [diagram.uses[use] for use in diagram.use.tolist()]
        self.arrows = [*zip(diagram.sources.tolist(), diagram.targets.tolist(), uses, strict=True)]
        self.inverses, self.involutions = self._inverses(), self._involutions()
        self.remarks: list[str] = []
        self.costs: dict[str, float] = {}
        """The usual reward of each action, where that differs from one action to another."""
        notes, emphases = self._notes(), emphases or [PLAIN] * len(uses)
        groups: dict[tuple[int, int, str], list[Link]] = {}
        for number, (source, target, use) in enumerate(self.arrows):
            head = HOLLOW if use.move in self.inverses else FILLED
            style = emphases[number], notes[number], number in route
            link = Link(source, target, use.kind, use.color, head, *style)
            if diagram.sizes:  # The moves are those of one member of the class, so leave them out.
                color = INK if link.emphasis >= TIED else SILVER
                link = link._replace(move="", color=color, head=FILLED)
            groups.setdefault(self._key(link), []).append(link)
        self.lines = [line for key, group in groups.items() for line in self._joined(key, group)]

    def _inverses(self) -> dict[str, str]:
        """Map each inverse that has its generator's colour to that generator."""
        colors = {use.move: str(use.color) for use in self.diagram.uses if use.move == use.action}
        return {f"{m}^-1": m for m, color in colors.items() if colors.get(f"{m}^-1") == color}

    def _involutions(self) -> set[str]:
        """Return the moves that undo themselves."""
        made = {(source, target, use.kind) for source, target, use in self.arrows}
        ends = (self.diagram.turns == TERMINAL).tolist()
        undone = {move for one, other, move in made if one != other and (other, one, move) in made}
        one_way = {m for one, other, m in made if not (ends[other] or (other, one, m) in made)}
        return undone - one_way

    def _key(self, link: Link) -> tuple[int, int, str]:
        source, target, move = link[:3]
        if move in self.inverses:
            source, target, move = target, source, self.inverses[move]
        if move in self.involutions or self.diagram.sizes:
            source, target = sorted((source, target))
        return source, target, move

    def _joined(self, key: tuple[int, int, str], group: list[Link]) -> list[Link]:
        """Return one line for the arrows along an edge, unless a direction has more to say."""
        marked = [link for link in group if link.emphasis >= TIED or link.on_route]
        noted = any(link.note for link in group)
        if self.diagram.sizes or marked or noted:
            kept = sorted(group if noted else marked or group, key=lambda link: link.emphasis)
            lines = list({(link.source, link.note): link for link in kept}.values())
            if marked or noted or len(lines) == 1:
                return lines
        head = NO_HEAD if key[2] in self.involutions or self.diagram.sizes else FILLED
        emphasis = max(link.emphasis for link in group)
        move = group[0].move if key[0] == key[1] else key[2]
        return [Link(*key[:2], move, group[0].color, head, emphasis, "", False)]

    def _notes(self) -> list[str]:
        """Return what to write on each arrow, leaving the usual rewards to the legend."""
        agents = (self.diagram.turns == AGENT).tolist()
        tallies: dict[str, Counter[float]] = {}
        for source, _, use in self.arrows:
            for action, reward in use.rewards.items() if agents[source] else ():
                tallies.setdefault(use.action and action, Counter())[reward] += 1
        usual = {action: _usual(tally) for action, tally in tallies.items()}
        common = 0.0
        if len(set(usual.values())) > 1 and len(usual) <= 12 and not self.diagram.sizes:
            self.costs = usual
        else:
            common = _usual(sum(tallies.values(), Counter()))
            usual = dict.fromkeys(usual, common)
        outcomes = Counter((source, use.action) for source, _, use in self.arrows)
        notes = []
        for source, _, use in self.arrows:
            paid = [
                _signed(reward)
                for action, reward in use.rewards.items()
                if reward != (usual[use.action and action] if agents[source] else 0)
            ]
            parts = [" or ".join(dict.fromkeys(paid))] if paid else []
            several = outcomes[source, use.action] > 1 and use.probability < 1
            if several and len(self.arrows) <= MOST_CHANCES:
                parts.insert(0, f"p = {use.probability:.3g}")
            notes.append(", ".join(parts))
        if sum(map(bool, notes)) > (MOST_NOTES if len(notes) < 1000 else MOST_NOTES / 10):
            self.remarks.append("rewards not shown")
            return [""] * len(notes)
        if common:
            but = " unless marked" if any(notes) else ""
            self.remarks.append(f"each step pays {_signed(common)}{but}")
        return notes

    def keys(self) -> list[tuple[str, Any, int]]:
        """Return the caption, colour and head of each action that the legend explains."""
        by_action: dict[str, list[Use]] = {}
        for use in self.diagram.uses if not self.diagram.sizes else ():
            by_action.setdefault(use.action, []).append(use)
        hollow = {line.move for line in self.lines if line.head == HOLLOW}
        keys = []
        for action, uses in by_action.items():
            move, typeset = uses[0].move, self.diagram.notation.typeset
            caption = fitted(typeset(action), lines=1)
            if move not in ("", action.replace("*", "")) and all(use.move == move for use in uses):
                caption += f" ({typeset(move)})"
            cost = self.costs.get(action, 0)
            unseen = move in self.inverses and move not in hollow
            if unseen and cost == self.costs.get(self.inverses[move], 0):
                continue
            head = HOLLOW if move in self.inverses else FILLED
            caption = fitted(caption, 48, 1) + (f" pays {_signed(cost)}" if cost else "")
            if action:
                head = NO_HEAD if uses[0].kind in self.involutions else head
                keys.append((caption, uses[0].color, head))
        return keys


def _usual(tally: Counter[float]) -> float:
    """Return the reward that most arrows have, or 0 if there is none or it is a lone one."""
    return next((x for x, times in tally.items() if times > max(1, tally.total() / 2)), 0)


def _signed(reward: float) -> str:
    return f"{reward:+.4g}".replace("-", "−") if reward else "0"
