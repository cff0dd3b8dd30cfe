"""Checking a list of edges, and making a model of it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from solvers.mdp.model import TERMINAL, Model, Rules, offsets
from solvers.mdp.states import Listed
from solvers.support.errors import InputError
from solvers.support.numbers import SUM_TOLERANCE, Floats, Ints, distribution, proportion


def assemble(
    turns: Ints,
    choices_by_state: Ints,
    action: Ints,
    outcomes_by_choice: Ints,
    target: Ints,
    probability: Floats,
    reward: Floats,
    actions: Sequence[Hashable],
    states: Listed,
) -> Model:
    """Check the edges, which are in order of state and choice, and give each state its own rule."""
    first_choice, first_outcome = offsets(choices_by_state), offsets(outcomes_by_choice)

    def choice_of(outcome: Any) -> int:
        return int(np.searchsorted(first_outcome, outcome, "right")) - 1

    def place(choice: int) -> str:
        state = int(np.searchsorted(first_choice, choice, "right")) - 1
        return f"state {states.label(state)}, action {actions[action[choice]]}"

    for stuck in np.flatnonzero((choices_by_state == 0) & (turns != TERMINAL)):
        raise InputError(f"State {states.label(int(stuck))} is not terminal, but has no actions.")
    for bad in np.flatnonzero(~np.isfinite(reward)):
        amount = "NaN" if np.isnan(reward[bad]) else reward[bad]
        raise InputError(f"The reward is {amount} at {place(choice_of(bad))}; it must be finite.")
    for bad in np.flatnonzero(~(probability > 0)):
        raise InputError(f"A probability of {place(choice_of(bad))} is {probability[bad]}.")
    totals, some = np.zeros(len(action)), outcomes_by_choice > 0
    totals[some] = np.add.reduceat(probability, first_outcome[:-1][some])
    for bad in np.flatnonzero(abs(totals - 1) > SUM_TOLERANCE):
        raise InputError(
            f"The probabilities of {place(int(bad))} add to {totals[bad]:.12g}, not 1."
        )

    first_slot = first_outcome[first_choice]
    widths = np.diff(first_slot)
    slot = np.arange(len(target), dtype=np.int32)
    slot -= np.repeat(first_slot[:-1].astype(np.int32), widths)
    if abs(totals - 1).max(initial=0) > 2**-51:
        probability = probability / np.repeat(totals, outcomes_by_choice)
    rules = Rules(
        turns,
        first_choice,
        action.astype(np.int32),
        first_outcome,
        slot,
        probability,
        reward,
    )
    playing = np.flatnonzero(turns != TERMINAL)
    return Model(
        first_slot=first_slot,
        neighbours=target.astype(np.int32, copy=False),
        width=int(widths[0]) if (widths == widths[0]).all() else 0,
        rule=np.arange(len(turns), dtype=np.int32),
        rules=rules,
        actions=actions,
        states=states,
        direct=True,
        starts=playing if len(playing) else np.arange(len(turns)),
    )


def started(model: Model, start: Mapping[int, Any], *, edited: bool = False) -> Model:
    """Return the model with this start, if any. An `edited` graph may have lost some states."""
    if not start:
        return model
    weights = {state: weight for state, weight in start.items() if weight != 0}
    given = list(weights.values())
    shares = None if _is_uniform(given, edited) else distribution(given, "the start")
    return replace(model, starts=np.array(list(weights)), start_weights=shares)


def _is_uniform(weights: list[Any], edited: bool) -> bool:
    """Return whether these are flags, or what cutting states out leaves of a uniform start."""
    if not weights or weights.count(weights[0]) < len(weights):
        return False
    if weights[0] == 1:
        return True
    share = proportion(weights[0], "A probability of the start")
    states_before = round(1 / share) if share > 1e-300 else 0
    fits = len(weights) <= states_before if edited else len(weights) == states_before
    return len(weights) > 1 and fits and share == 1 / states_before
