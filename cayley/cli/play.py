"""`cayley play`: one episode at the terminal, against the solved policy or with its advice."""

from __future__ import annotations

import random
import sys
from collections.abc import Hashable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

import solvers
from cayley.cli.job import Job, plain, running
from cayley.cli.options import Json, Png, Settings, Source, option
from cayley.cli.terminal import count, show, table
from cayley.groups.base import State
from cayley.tasks.dynamics import ActionOutcome
from solvers.mdp.model import AGENT, CHANCE, OPPONENT
from solvers.mdp.rewards import RewardDistribution
from solvers.support.errors import InputError, LimitError, unknown
from solvers.support.numbers import Number, fraction

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph

VERDICTS = {-1: "You win.", 0: "A draw.", 1: "You lose."}
"""By the sign of the agent's total."""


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
        picture = job.picture(png)
        episode = Episode(job, side, seed)
        if picture:
            job.draw(picture, episode.graph or job.expand(), episode.solution)
        job.end_progress()
        episode.play(start)


class Episode:
    """A person makes the agent's choices, or else the choices of all its rivals."""

    def __init__(self, job: Job, side: str | None, seed: int | None) -> None:
        self.job = job
        self.random = random.Random(seed)
        self.graph: CayleyGraph | None = None
        self.solution: solvers.Result | None = None
        with suppress(LimitError):  # A task too large to solve can still be stepped through.
            self.graph = job.graph(False)
        self.dynamics = job.task.dynamics() if self.graph is None else self.graph.dynamics
        has_rival = False
        if job.has_rewards and self.graph is not None and not self.graph.cut_short:
            self.solution = solvers.solve(self.graph)
            menus = filter(None, self.graph.menus)
            has_rival = any(menu.turn != AGENT and len(menu.actions) > 1 for menu in menus)
        if side == "opponent" and not has_rival:
            raise InputError("There is no solved game here in which an opponent has a choice.")
        self.is_agent = side == "agent" or not has_rival

    def play(self, start: str | None) -> None:
        """Play until the episode ends or the person stops, and report the total."""
        state = self._start() if start is None else self.dynamics.resolve(start, "--from")
        total = Fraction(0)
        actions = []
        print(f"You play {'the agent' if self.is_agent else 'against the solved policy'}.")
        while choices := self.dynamics.transitions(state):
            who, action = self._decide(state, choices)
            if action is None:
                break
            state, reward = self._take(who, action, choices[action])
            total += fraction(reward)
            actions.append(action)
        else:
            print(f"\n{self._render(state)}")
        self._report(actions, total, finished=not choices)

    def _decide(self, state: State, choices: Mapping[Hashable, Any]) -> tuple[str, Hashable | None]:
        """Return who moves here, and their action."""
        turn = self.dynamics.menu(state).turn
        rival_chooses = turn != AGENT and len(choices) > 1
        is_yours = (turn == AGENT) if self.is_agent else rival_chooses
        if is_yours:
            return "You", self._ask(state, choices)
        who = "Chance" if turn == CHANCE else "The policy"
        return who, self._choose(state, turn, choices)

    def _take(
        self, who: str, action: Hashable, outcomes: list[ActionOutcome]
    ) -> tuple[State, Number]:
        """Draw an outcome and announce it. Return the next state and the reward."""
        chances = [float(outcome.probability) for outcome in outcomes]
        move, _, after, reward = self.random.choices(outcomes, chances)[0]
        if isinstance(reward, RewardDistribution):
            rng = np.random.default_rng(self.random.randrange(sys.maxsize))
            reward = float(reward.draw(rng, 1)[0])
        line = f"{who}: {show(action)}"
        if len(outcomes) > 1:
            line += f" → {show(self.dynamics.moves[move].name)}"
        if reward:
            line += f", reward {float(reward):g}"
        print(line)
        return after, reward

    def _report(self, actions: list[Hashable], total: Fraction, finished: bool) -> None:
        sentences = [
            f"{'Finished' if finished else 'Stopped'} after {count(len(actions), 'move')}."
        ]
        if finished and not self.is_agent:
            sentences.append(VERDICTS[(total > 0) - (total < 0)])
        sentences.append(f"The agent's total is {float(total):g}.")
        self.job.lines.clear()
        self.job.say(
            " ".join(sentences),
            finished=finished,
            actions=[*map(plain, actions)],
            total_reward=float(total),
            states=self.job.fields.get("states"),
        )

    def _start(self) -> State:
        if starts := self.dynamics.starts:
            return self.random.choices([*starts], [*starts.values()])[0]
        if self.graph is None:
            raise InputError("This task has too many starts to list. Choose one with --from.")
        starts_at = self.graph.expansion.starts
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
        names = {str(action): action for action in choices}
        best = None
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
            if typed:
                print(show(unknown("action", typed, names)))
