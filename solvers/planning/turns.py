"""From a model to its solution, where the discount waits for the agent's turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from solvers.mdp.model import AGENT, Model
from solvers.planning.certify import Uncertain
from solvers.planning.pipeline import Optimum, optimise
from solvers.planning.process import ROUNDING, largest
from solvers.planning.reading import discounting, has_turns, in_play, move_by_move
from solvers.planning.rewrites import settled
from solvers.planning.solution import Solution, Valuation, chosen_by_players
from solvers.planning.stopping import Request
from solvers.support.errors import LimitError

RESCUE = 700
"""Up to this many states, fractions take over where floats give out."""


@contextmanager
def reporting_doubt(request: Request) -> Iterator[None]:
    """Turn a failure of floats into an error for the user."""
    try:
        with np.errstate(all="ignore"):  # Whatever overflows on the way fails the certificate.
            yield
    except (Uncertain, OverflowError) as failure:
        reached = failure.args[0] if isinstance(failure, Uncertain) else 1
        advice = f"{reached:.1g}. Raise tolerance, or use" if reached < 1 else "no bound. Use"
        raise LimitError(
            f"Floats cannot certify a tolerance of {request.tolerance:g} on this model: "
            f"they reached {advice} exact=True."
        ) from None


def plan(model: Model, played: Model, request: Request, exact: bool) -> Solution:
    """Return the solution of `played`, which is `model` with its agent's choices mixed or fixed."""
    with reporting_doubt(request):
        try:
            return _plan(model, played, request, exact)
        except Uncertain:
            if len(model) > RESCUE or request.tolerance < ROUNDING:
                raise
        found = replace(_plan(model, played, request, True), _fractions=False)
        found.error_bound = ROUNDING * largest(found.values[np.isfinite(found.values)]) + 5e-324
        return found


def _plan(model: Model, played: Model, request: Request, exact: bool) -> Solution:
    count, own_choices = len(model), played.rules.first_choice is model.rules.first_choice
    request = request._replace(cyclic_games=model.discount < 1)
    if model.discount == 1 or not has_turns(model):
        found = optimise(move_by_move(played, exact), request)
        now = Valuation(found.values, found.fate)
        picks = chosen_by_players(model, found.picks) if own_choices else None
        bound = max(found.error, found.loss)
        return Solution(model, found.method, bound, now, now, found.error, picks)

    # First the game in full swing. Then its opening, where reaching the agent's turn is free.
    request = request._replace(tolerance=request.tolerance / 2)
    agents, discount = model.turn == AGENT, discounting(model.discount, exact)[0]
    found = optimise(in_play(played, exact), request)
    values, fate = _valuation(found, count)
    opening = optimise(
        settled(move_by_move(played, exact), agents, values, fate), request._replace(picks=None)
    )
    ahead = Valuation(
        np.where(agents, values * discount, values), fate if discount else fate * ~agents
    )
    error = found.error + opening.error
    bound = max(error, found.loss + opening.loss)
    solution = Solution(model, found.method, bound, _valuation(opening, count), ahead, error)
    if own_choices:
        solution._replies = replies = chosen_by_players(model, found.picks)
        solution._picks = np.where(agents, replies, chosen_by_players(model, opening.picks))
    return solution


def _valuation(found: Optimum, count: int) -> Valuation:
    return Valuation(found.values[:count], found.fate[:count])
