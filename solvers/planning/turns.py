"""From a model to its solution for the total reward, where the discount waits for the agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from solvers.mdp.model import AGENT, Model
from solvers.numerics.searches import topological_order
from solvers.numerics.vectors import ROUNDING, Margin, largest
from solvers.planning.criteria.games import optimise_game
from solvers.planning.criteria.total import Optimum, optimise
from solvers.planning.process import Process
from solvers.planning.process.reading import discounted_by_turns, discounting, has_turns, process_of
from solvers.planning.process.rewrites import with_fixed_values
from solvers.planning.process.searches import links
from solvers.planning.settings import LARGEST_RESCUE, NotCertified, Settings
from solvers.planning.solution import ExtendedValues, Solution, chosen_by_players, has_own_choices
from solvers.support.errors import LimitError


@contextmanager
def explaining_failure(settings: Settings) -> Iterator[None]:
    """Turn a failure of floats into an error for the user."""
    try:
        with np.errstate(all="ignore"):  # Whatever overflows on the way fails the certificate.
            yield
    except (NotCertified, OverflowError) as failure:
        reached = failure.args[0] if isinstance(failure, NotCertified) else 1
        advice = f"{reached:.1g}. Raise tolerance"
        if not reached < 1:
            advice = "no bound, as when episodes last too long. Give a discount or a horizon"
        raise LimitError(
            f"Floats cannot certify a tolerance of {settings.tolerance:g} on this model: they "
            f"reached {advice}, or on up to a few thousand states use exact=True."
        ) from None


def plan(model: Model, played: Model, settings: Settings, exact: bool) -> Solution:
    """Return the solution of `played`, which is `model` with its agent's choices mixed or fixed.

    A start in `settings` has the agent's values, and the others' as they are in the midst of play.
    """
    with explaining_failure(settings):
        try:
            return _plan(model, played, settings, exact)
        except NotCertified:
            if len(model) > LARGEST_RESCUE or settings.tolerance < ROUNDING:
                raise
        found = replace(_plan(model, played, settings, exact=True), _fractions=False)
        finite = found.values[np.isfinite(found.values)]
        found.error_bound = float(np.nextafter(ROUNDING * largest(finite), 1))
        return found


def _plan(model: Model, played: Model, settings: Settings, exact: bool) -> Solution:
    if exact:
        settings = settings._replace(start=None)
    if model.discount < 1 and has_turns(model):
        return _plan_in_two_parts(model, played, settings, exact)
    process = process_of(played, exact)
    if _is_game_with_cycles(process):
        found = optimise_game(process, settings._replace(start=None))
    else:
        found = optimise(process, settings)
    values = ExtendedValues(found.values, found.infinite)
    choices = chosen_by_players(model, found.policy) if has_own_choices(model, played) else None
    bound = max(found.error, found.loss)
    errors = found.errors or found.error
    return Solution(model, found.method, bound, values, values, errors, choices)


def _plan_in_two_parts(model: Model, played: Model, settings: Settings, exact: bool) -> Solution:
    """First solve the game in full swing; then its opening, where reaching the agent is free."""
    count = len(model)
    agents = model.turn == AGENT
    half = Settings(settings.tolerance / 2, settings.label)
    start = None if settings.start is None else np.append(settings.start, 0)
    found = optimise(discounted_by_turns(played, exact), half._replace(start=start))
    values, infinite = _first(count, found)
    opening = optimise(with_fixed_values(process_of(played, exact), agents, values, infinite), half)

    discount, _ = discounting(model.discount, exact)
    ahead = ExtendedValues(
        np.where(agents, values * discount, values), infinite if discount else infinite * ~agents
    )
    bound = max(found.error + opening.error, found.loss + opening.loss)
    errors = Margin(0, found.errors_by_state()[:count] + opening.errors_by_state()[:count])
    solution = Solution(model, found.method, bound, _first(count, opening), ahead, errors)
    if has_own_choices(model, played):
        replies = chosen_by_players(model, found.policy)
        solution._replies = replies
        solution._choices = np.where(agents, replies, chosen_by_players(model, opening.policy))
    return solution


def _is_game_with_cycles(process: Process) -> bool:
    return process.has_opponent and topological_order(links(process)) is None


def _first(count: int, found: Optimum) -> ExtendedValues:
    return ExtendedValues(found.values[:count], found.infinite[:count])
