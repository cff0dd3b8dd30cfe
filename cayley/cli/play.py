"""`cayley play`: one episode at the terminal, against the solved policy or with its advice."""

from __future__ import annotations

import random
from collections.abc import Hashable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, Literal

import solvers
from cayley.cli.job import Job, plain, running
from cayley.cli.options import (
    Json,
    Png,
    Settings,
    Source,
    option,
)
from cayley.cli.terminal import count, show, table
from cayley.groups.base import State
from solvers.mdp.model import AGENT, CHANCE, OPPONENT
from solvers.support.errors import InputError, LimitError, unknown
from solvers.support.numbers import fraction

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph


def play(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    start: Annotated[str | None, option("--from", "Begin in this state.", "STATE")] = None,
    side: Annotated[
        Literal["agent", "opponent"] | None,
        option("--side", "Whose choices you make; the opponent's, if there is one."),
    ] = None,
    seed: Annotated[int | None, option("--seed", "Fixes the chance events.")] = None,
) -> None:
    """Play against the solved policy, or step through a task."""
    with running(task, settings, as_json) as job:
        picture, episode = job.picture(png), Episode(job, side, seed)
        if picture:
            job.draw(picture, episode.graph or job.expand(), episode.solution)
        job.end_progress()
        episode.play(start)


class Episode:
    """A person makes the agent's choices, or else the choices of all its rivals."""

    def __init__(self, job: Job, side: str | None, seed: int | None) -> None:
        self.job, self.random = job, random.Random(seed)
        self.graph: CayleyGraph | None = None
        self.solution: solvers.Result | None = None
        with suppress(LimitError):  # A task too large to solve can still be stepped through.
            self.graph = job.graph(False)
        task, graph = job.task, self.graph
        self.dynamics = task.dynamics() if graph is None else graph.dynamics
        if graph is not None and not graph.cut_short and (task.rewards or task.step_reward):
            self.solution = solvers.solve(graph)
        menus = filter(None, graph.menus) if graph and self.solution else ()
        rivals = any(menu.turn != AGENT and len(menu.actions) > 1 for menu in menus)
        if side == "opponent" and not rivals:
            raise InputError("There is no solved game here in which an opponent has a choice.")
        self.is_agent = side == "agent" or not rivals

    def play(self, start: str | None) -> None:
        state = self._start() if start is None else self.dynamics.resolve(start, "--from")
        dynamics, total, moves = self.dynamics, Fraction(0), []
        print(f"You play {'the agent' if self.is_agent else 'against the solved policy'}.")
        while choices := dynamics.choices(state):
            turn = dynamics.menu(state).turn
            yours = turn == AGENT if self.is_agent else turn != AGENT and len(choices) > 1
            action = self._ask(state, choices) if yours else self._choose(state, turn, choices)
            if action is None:
                break
            outcomes = choices[action]
            move, _, state, reward = self.random.choices(outcomes, [p for _, p, *_ in outcomes])[0]
            who = "You" if yours else "Chance" if turn == CHANCE else "The policy"
            made = f" → {show(dynamics.moves[move].name)}" if len(outcomes) > 1 else ""
            print(f"{who}: {show(action)}{made}" + f", reward {float(reward):g}" * bool(reward))
            total += fraction(reward)
            moves.append(action)
        else:
            print(f"\n{self._render(state)}")
        verdict = "You win. " if total < 0 else "You lose. " if total > 0 else "A draw. "
        self.job.lines = []
        self.job.say(
            f"{'Stopped' if choices else 'Finished'} after {count(len(moves), 'move')}. "
            f"{'' if choices or self.is_agent else verdict}The agent's total is {float(total):g}.",
            finished=not choices,
            actions=[*map(plain, moves)],
            total_reward=float(total),
            states=self.job.fields.get("states"),
        )

    def _start(self) -> State:
        if starts := self.dynamics.starts:
            return self.random.choices([*starts], [*starts.values()])[0]
        if self.graph is None:
            raise InputError("This task has too many starts to list. Choose one with --from.")
        starts_at = self.graph.model.starts
        return self.graph.orbit.state(int(starts_at[self.random.randrange(len(starts_at))]))

    def _render(self, state: State) -> str:
        if render := self.job.task.render:
            return "\n".join(map(show, str(render(self.dynamics.space.element(state))).split("\n")))
        return f"State {show(self.dynamics.label(state))}"

    def _vertex(self, state: State) -> int:
        assert self.graph is not None
        return self.graph.vertex({"element": self.dynamics.space.element(state)})

    def _choose(self, state: State, turn: int, choices: Mapping[Hashable, Any]) -> Hashable:
        if self.solution and turn in (AGENT, OPPONENT):
            return self.solution.action_at(self._vertex(state))
        return self.random.choice(list(choices))

    def _ask(self, state: State, choices: Mapping[Hashable, Any]) -> Hashable | None:
        """Return the person's action, or None if they stop."""
        print(f"\n{self._render(state)}\n")
        names, best = {str(action): action for action in choices}, None
        if self.solution and self.is_agent:
            best = self.solution.action_at(self._vertex(state))
            values = self.solution.action_values_at(self._vertex(state))
            print(table(["action", "value"], ((str(a), value) for a, value in values.items())))
        offer = " ".join(map(show, names)) if best is None else f"Enter for {show(best)}"
        while True:
            print(f"Your move ({offer}; quit to stop): ", end="", flush=True)
            try:
                typed = input().strip()
            except EOFError:
                print()
                return None
            if typed in names or (not typed and best is not None):
                return names.get(typed, best)
            if typed in ("q", "quit"):
                return None
            print(show(unknown("action", typed, names)))
