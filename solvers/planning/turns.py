"""From a model to its solution, where the discount waits for the agent's turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from solvers.mdp.model import AGENT, Model
from solvers.numerics.vectors import ROUNDING, largest
from solvers.planning.certify import NotCertified
from solvers.planning.criteria.total import Optimum, optimise
from solvers.planning.process.reading import discounted_by_turns, discounting, has_turns, process_of
from solvers.planning.process.rewrites import with_fixed_values
from solvers.planning.solution import ExtendedValues, Solution, chosen_by_players
from solvers.planning.stopping import Settings
from solvers.support.errors import LimitError

RESCUE = 700
"""Up to this many states, fractions take over where floats give out."""


@contextmanager
def reporting_doubt(settings: Settings) -> Iterator[None]:
    """Turn a failure of floats into an error for the user."""
    try:
        with np.errstate(all="ignore"):  # Whatever overflows on the way fails the certificate.
            yield
    except (NotCertified, OverflowError) as failure:
        reached = failure.args[0] if isinstance(failure, NotCertified) else 1
        advice = f"{reached:.1g}. Raise tolerance, or use" if reached < 1 else "no bound. Use"
        raise LimitError(
            f"Floats cannot certify a tolerance of {settings.tolerance:g} on this model: "
            f"they reached {advice} exact=True."
        ) from None


def plan(model: Model, played: Model, settings: Settings, exact: bool) -> Solution:
    """Return the solution of `played`, which is `model` with its agent's choices mixed or fixed."""
    with reporting_doubt(settings):
        try:
            return _plan(model, played, settings, exact)
        except NotCertified:
            if len(model) > RESCUE or settings.tolerance < ROUNDING:
                raise
        found = replace(_plan(model, played, settings, True), _fractions=False)
        found.error_bound = ROUNDING * largest(found.values[np.isfinite(found.values)]) + 5e-324
        return found


def _plan(model: Model, played: Model, settings: Settings, exact: bool) -> Solution:
    count, own_choices = len(model), played.rules.first_choice is model.rules.first_choice
    settings = settings._replace(cyclic_games=model.discount < 1)
    if model.discount == 1 or not has_turns(model):
        found = optimise(process_of(played, exact), settings)
        now = ExtendedValues(found.values, found.infinite)
        policy = chosen_by_players(model, found.policy) if own_choices else None
        bound = max(found.error, found.loss)
        return Solution(model, found.method, bound, now, now, found.error, policy)

    # First the game in full swing. Then its opening, where reaching the agent's turn is free.
    settings = settings._replace(tolerance=settings.tolerance / 2)
    agents, discount = model.turn == AGENT, discounting(model.discount, exact)[0]
    found = optimise(discounted_by_turns(played, exact), settings)
    values, infinite = _valuation(found, count)
    opening = optimise(
        with_fixed_values(process_of(played, exact), agents, values, infinite),
        settings._replace(policy=None),
    )
    ahead = ExtendedValues(
        np.where(agents, values * discount, values), infinite if discount else infinite * ~agents
    )
    error = found.error + opening.error
    bound = max(error, found.loss + opening.loss)
    solution = Solution(model, found.method, bound, _valuation(opening, count), ahead, error)
    if own_choices:
        solution._replies = replies = chosen_by_players(model, found.policy)
        solution._picks = np.where(agents, replies, chosen_by_players(model, opening.policy))
    return solution


def _valuation(found: Optimum, count: int) -> ExtendedValues:
    return ExtendedValues(found.values[:count], found.infinite[:count])
