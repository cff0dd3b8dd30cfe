"""Checking a list of edges, and making a model of it. Every reader ends here."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.columns import are_float_probabilities
from solvers.mdp.model import SINGLE_PRECISION, TERMINAL, Model, Rules, offsets
from solvers.mdp.states import Listed
from solvers.support.errors import InputError
from solvers.support.numbers import SUM_TOLERANCE, Floats, Ints, Number, distribution, proportion

LAST_DIGIT = 2.0**-51
"""Sums nearer to 1 than this cannot be improved by dividing by them."""


class EdgeList(NamedTuple):
    """Outcomes in order of state and choice, not yet checked."""

    turn: Ints
    """int8, by state."""
    choice_counts: Ints
    """By state."""
    action: Ints
    """By choice."""
    outcome_counts: Ints
    """By choice."""
    target: Ints
    """By outcome, like the two that follow."""
    probability: Floats
    reward: Floats


def assemble(
    edges: EdgeList, actions: Sequence[Hashable], states: Listed, tolerance: float = SUM_TOLERANCE
) -> Model:
    """Check the edges, and give each state a rule of its own."""
    first_choice = offsets(edges.choice_counts)
    first_outcome = offsets(edges.outcome_counts)
    totals = np.zeros(len(edges.action))
    has_outcomes = edges.outcome_counts > 0
    totals[has_outcomes] = np.add.reduceat(edges.probability, first_outcome[:-1][has_outcomes])
    _check(edges, totals, tolerance, actions, states)

    probability = edges.probability
    if abs(totals - 1).max(initial=0) > LAST_DIGIT:
        probability = probability / np.repeat(totals, edges.outcome_counts)
    first_slot = first_outcome[first_choice]
    widths = np.diff(first_slot)
    slot = np.arange(len(edges.target), dtype=np.int32)
    slot -= np.repeat(first_slot[:-1].astype(np.int32), widths)
    playing = np.flatnonzero(edges.turn != TERMINAL)
    return Model(
        first_slot=first_slot,
        neighbours=edges.target.astype(np.int32, copy=False),
        width=int(widths[0]) if (widths == widths[0]).all() else 0,
        rule=np.arange(len(edges.turn), dtype=np.int32),
        rules=Rules(
            turn=edges.turn,
            first_choice=first_choice,
            action=edges.action.astype(np.int32),
            first_outcome=first_outcome,
            slot=slot,
            probability=probability,
            reward=edges.reward,
        ),
        actions=actions,
        states=states,
        direct=True,
        starts=playing if len(playing) else np.arange(len(edges.turn)),
    )


def as_floats(array: Any) -> Any:
    """Return a dense or sparse array of numbers of any kind as one of floats."""
    try:
        return array.astype(float, copy=False)
    except OverflowError:
        raise InputError("A reward or a probability is too large for a float.") from None


def started(model: Model, start: Mapping[int, Any], *, edited: bool = False) -> Model:
    """Return the model with this start, if any. An `edited` graph may have lost some states."""
    if not start:
        return model
    weights = {state: weight for state, weight in start.items() if weight != 0}
    given = list(weights.values())
    if given and type(given[0]) is np.float32 and abs(sum(given) - 1) < SINGLE_PRECISION:
        given = (np.array(given, float) / np.sum(given, dtype=float)).tolist()
    shares: Sequence[Number] | None = None
    if not _is_uniform(given, edited):
        shares = given if are_float_probabilities(given) else distribution(given, "the start")
    return replace(model, starts=np.array(list(weights)), start_weights=shares)


def discounted(model: Model, discount: object) -> Model:
    """Return the model with this discount, if any."""
    if discount is None:
        return model
    return replace(model, discount=proportion(discount, "The discount"))


def _check(
    edges: EdgeList, totals: Floats, tolerance: float, actions: Sequence[Hashable], states: Listed
) -> None:
    """Raise for the first fault, naming its state and action."""

    def place(choice: Any) -> str:
        state = int(np.searchsorted(np.cumsum(edges.choice_counts), choice, "right"))
        return f"state {states.label(state)}, action {actions[edges.action[choice]]}"

    def place_of_outcome(outcome: Any) -> str:
        return place(np.searchsorted(np.cumsum(edges.outcome_counts), outcome, "right"))

    is_stuck = (edges.choice_counts == 0) & (edges.turn != TERMINAL)
    if is_stuck.any():
        label = states.label(int(is_stuck.argmax()))
        raise InputError(
            f"State {label} is not terminal, but has no actions. If episodes end there, mark it as"
            " terminal: in a graph, give its node terminal=True."
        )
    is_finite = np.isfinite(edges.reward)
    if not is_finite.all():
        bad = is_finite.argmin()
        amount = "NaN" if np.isnan(edges.reward[bad]) else edges.reward[bad]
        raise InputError(f"The reward is {amount} at {place_of_outcome(bad)}; it must be finite.")
    is_positive = edges.probability > 0
    if not is_positive.all():
        bad = is_positive.argmin()
        raise InputError(f"A probability of {place_of_outcome(bad)} is {edges.probability[bad]}.")
    is_whole = abs(totals - 1) <= tolerance
    if not is_whole.all():
        bad = is_whole.argmin()
        raise InputError(f"The probabilities of {place(bad)} add to {totals[bad]:.12g}, not 1.")


def _is_uniform(weights: list[Any], edited: bool) -> bool:
    """Return whether these are flags, or what cutting states out leaves of a uniform start."""
    if not weights or weights.count(weights[0]) < len(weights):
        return False
    if weights[0] == 1:
        return True
    share = proportion(weights[0], "A probability of the start")
    if len(weights) == 1 or share < np.finfo(float).tiny:
        return False
    states_before = round(1 / share)
    fits = len(weights) <= states_before if edited else len(weights) == states_before
    return fits and share == 1 / states_before
