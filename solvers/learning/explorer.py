"""Worlds without a model, whose tables grow as their states are met."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from solvers.learning.draws import fill_aliases, mixes
from solvers.learning.episodes import FULL, play
from solvers.learning.modelled import uncovered
from solvers.learning.simulator import FINISHED, Menu, Simulator, Weights, no_opponent
from solvers.learning.tables import CHOICE, FIRST_STATE, NODE, OUTCOME, TD, Records, Tables
from solvers.mdp.model import AGENT, OPPONENT, offsets
from solvers.support.errors import LimitError
from solvers.support.jit import specialise

Seen = dict[tuple[int, int, int], int]


class Explorer:
    """Answers the loop's questions from a simulator, and grows its tables."""

    def __init__(
        self, simulator: Simulator, tables: Tables, policies: Sequence[Weights], max_states: int
    ) -> None:
        self.simulator, self.policies, self.max_states = simulator, policies, max_states
        self.tables = tables
        self.states: list[Any] = [None] * FIRST_STATE
        self.steps = [simulator.start.step, FINISHED.step]
        self.numbers: dict[Any, int] = {}
        self.kinds: dict[Any, int] = {}
        self.menus: dict[Menu, int] = {}
        self.actions: dict[int, Sequence[Hashable]] = {}
        """The names of the choices that begin at each number."""
        self.used: Counter[str] = Counter()
        self.seen: Seen = defaultdict(int)
        """In a forgetful world, how often each node and slot led to each node."""
        for menu in simulator.start, FINISHED:
            kind = self._add_kind(None, menu, ())
            self._append("nodes", tables.kinds[kind : kind + 1])
        tables.run[["nodes", "slots", "edges"]] = FIRST_STATE, tables.kinds["width"][0], 1
        self._make_room()
        self.play = specialise(play, tables, 0, 0.0, 0, False)

    def advance(self) -> int:
        """Play until the loop has nothing more to ask, and return its status."""
        tables, simulator, play = self.tables, self.simulator, self.play
        states, steps, kinds, number = self.states, self.steps, self.kinds, self.numbers.setdefault
        menu_of, forgetful, policies = simulator.menu, simulator.forgetful, self.policies
        after, reward, kind, halted, count = 0, 0.0, 0, False, len(states)
        while True:
            node, slot = play(tables, after, reward, kind, halted)
            if node < 0:
                if node != FULL:
                    return node
                self._make_room()
                continue
            state, reward = steps[node](states[node], slot)
            after = number(state, count)
            if after == count:
                menu, count = menu_of(state), count + 1
                states.append(state)
                steps.append(menu.step)
                kind = -1 if policies else kinds.get(menu, -1)
                if kind < 0:
                    kind = self._kind(state, menu)
            if forgetful:
                halted = simulator.halted
                self.seen[node, slot, after] += 1

    def _kind(self, state: Any, menu: Menu) -> int:
        rows = [policy(state, menu) for policy in self.policies] if menu.turn == AGENT else []
        key = (menu, *rows) if rows else menu
        if key not in self.kinds:
            self.kinds[key] = self._add_kind(state, menu, rows)
        return self.kinds[key]

    def _add_kind(self, state: Any, menu: Menu, rows: Sequence[tuple[float, ...]]) -> int:
        if menu.turn == OPPONENT:
            raise no_opponent(self.simulator.label(state))
        if menu not in self.menus:
            self.menus[menu] = self._add_choices(menu)
            self.actions[self.menus[menu]] = menu.actions
        kind = np.zeros(1, NODE)
        kind["turn"], kind["choice"] = menu.turn, self.menus[menu]
        kind["count"] = len(menu.actions) if menu.turn == AGENT else 0
        kind["width"] = menu.width
        if rows:
            target, behaviour = np.array(rows[0]), np.array(rows[-1])
            for place in np.flatnonzero((target > 0) & (behaviour == 0)).tolist():
                raise uncovered(self.simulator.label(state), menu.actions[place])
            kind["mix"] = self._append("mixes", mixes(kind["count"], target, behaviour))
        return self._append("kinds", kind)

    def _add_choices(self, menu: Menu) -> int:
        rows = menu.choices
        flat, sizes = [outcome for row in rows for outcome in row], np.array([*map(len, rows)], int)
        choices, outcomes = np.zeros(len(sizes), CHOICE), np.zeros(len(flat), OUTCOME)
        choices["first"], choices["count"] = offsets(sizes)[:-1], sizes
        outcomes["slot"], outcomes["chance"] = [s for s, _ in flat], [p for _, p in flat]
        fill_aliases(choices, outcomes)
        choices["first"] += self._append("outcomes", outcomes)
        return self._append("choices", choices)

    def _append(self, name: str, records: Records) -> int:
        table, first = getattr(self.tables, name), self.used[name]
        self.used[name] += len(records)
        reserve(table, self.used[name])
        table[first : self.used[name]] = records
        return first

    def _make_room(self) -> None:
        tables, run = self.tables, self.tables.run[0]
        if run["nodes"] - FIRST_STATE >= self.max_states and len(self.states) > run["nodes"]:
            raise LimitError(
                f"The learner met more than {self.max_states:,} states in its first "
                f"{run['episodes'] + 1:,} episodes. Lower max_steps, or raise max_states."
            )
        reserve(tables.nodes, run["nodes"] + 1, FIRST_STATE + self.max_states)
        reserve(tables.agents, len(tables.nodes))
        reserve(tables.edges, run["edges"] + 1)
        reserve(tables.neighbours, run["slots"] + tables.kinds["width"][1:].max())
        reserve(tables.cells, run["cells"] + tables.kinds["count"].max() + 1)
        if run["rule"] < TD and len(tables.sums) < len(tables.cells):
            tables.sums.resize(len(tables.cells), refcheck=False)
        reserve(tables.trail, run["step"] + 2)


def reserve(table: Records, size: int, most: int = 2**62) -> None:
    """Lengthen `table` in place with zeros, if it is shorter than `size`. It may have no views."""
    if len(table) < size:
        table.resize(max(size, min(size + size // 4 + 1000, most)), refcheck=False)
