"""The expected total reward: settle what graph search can, solve the rest, and choose a policy."""

from math import inf
from typing import NamedTuple

import numpy as np

from solvers.numerics.searches import UNREACHABLE
from solvers.numerics.vectors import TINY, Margin, Numbers, largest
from solvers.planning.certificate.residual import TIES
from solvers.planning.certificate.tolerance import allowance, negligible_value
from solvers.planning.criteria.stopping import Certified, solve_stopping
from solvers.planning.methods.policy_iteration import exact_policy_iteration
from solvers.planning.methods.shape import SMALL, Shape
from solvers.planning.methods.sweeps import one_pass
from solvers.planning.process import Process
from solvers.planning.process.collapse import Collapse, collapse, refuse_cancelling
from solvers.planning.process.payoffs import EQUAL_PRIZES, surely_best
from solvers.planning.process.quotient import with_fixed_choices
from solvers.planning.process.renumbering import restored, restored_margin
from solvers.planning.process.rewrites import (
    all_maximising,
    mirrored,
    with_fixed_values,
    without_idling,
)
from solvers.planning.process.searches import approach, end_components, nearest_policy
from solvers.planning.process.ties import LARGE, break_ties, misses_a_finish, values_show_the_way
from solvers.planning.settings import NotCertified, Settings
from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Ints

LARGE_WITHOUT_CYCLES = 10 * LARGE
"""With no cycles, the policy that a search for ties finds is quick to check."""
NEGLIGIBLE_LOSS = 1e-10
"""What breaking ties may cost on a small model, whose values are as exact as floats allow."""
SHARE_OF_TOLERANCE = 1 / 4
"""For evaluating a policy, so that its loss and that error together are within the whole."""


class Optimum(NamedTuple):
    """The optimal values of a process, and a policy that earns them."""

    values: Numbers
    """0 where they are infinite."""
    infinite: Ints
    """int8: 1 or −1 where the value is +inf or −inf, else 0."""
    policy: Ints
    method: str
    error: float
    """The most that a value can be from the truth."""
    loss: float
    """The most that the policy can earn less than the values."""
    errors: Margin | None = None
    """The error of each value, where more is known than `error`."""
    may_rest: bool = False
    """Whether the policy might loop for free, with no search made for a tie that finishes."""

    def errors_by_state(self) -> Floats:
        """Return the most that each value can be from the truth."""
        if self.errors is None:
            return np.full(len(self.values), float(self.error))
        return self.errors.at(self.values)

    def negated(self) -> "Optimum":
        """Return the optimum as the other side sees it. Subtracting from 0 gives no −0."""
        return self._replace(values=0 - self.values, infinite=-self.infinite)


def optimise(process: Process, settings: Settings) -> Optimum:
    """Return the optimum to within the tolerance, or raise `NotCertified`.

    In a game with cycles and no discount, only the opponent may be able to go round for ever.
    """
    if process.terminal.all():
        nothing = np.zeros(len(process), np.int8)
        return Optimum(process.zeros(), nothing, process.no_policy(), "one pass", 0, 0)
    if len(process) < LARGE or process.stop_probability:
        return _optimise_either_side(process, settings)
    # Resting for ever is first taken to be as good as finishing, which it seldom ties with.
    finishing = without_idling(process)
    found = _optimise_either_side(finishing, settings)
    if finishing is process and not found.may_rest:
        return found
    slack = 0 if process.exact else 2 * found.errors_by_state()
    if not misses_a_finish(process, found.values, found.policy, slack, found.infinite):
        return found
    start = None if process.exact else found.values
    return _optimise_either_side(process, settings._replace(start=start, searches_ties=True))


def _optimise_either_side(process: Process, settings: Settings) -> Optimum:
    shape = Shape(process, always_finishes=bool(process.stop_probability))
    if shape.is_acyclic:
        shape.always_finishes = True
    elif process.has_opponent:  # Take the side that can go round.
        start = None if settings.start is None else -settings.start
        shape = Shape(mirrored(process), shape.always_finishes)
        return _optimise(shape, settings._replace(start=start)).negated()
    return _optimise(shape, settings)


def _optimise(shape: Shape, settings: Settings) -> Optimum:
    if not shape.wants_component_order:
        return _collapse_and_solve(shape, settings)
    shape, order = shape.in_component_order()
    found = _collapse_and_solve(shape, settings.renumbered(order))
    return found._replace(
        values=restored(found.values, order),
        infinite=restored(found.infinite, order),
        policy=restored(found.policy, order),
        errors=None if found.errors is None else restored_margin(found.errors, order),
    )


def _collapse_and_solve(shape: Shape, settings: Settings) -> Optimum:
    process = shape.process
    collapsed = None if _finishing_is_best(shape) else _collapse(shape, settings)
    if collapsed is None:
        return _with_policy(shape, _solve(shape, settings), None, settings)
    if process.has_opponent and collapsed.infinite.any():
        raise InputError(
            "The opponent or chance can keep the agent from its turn for ever while rewards "
            "add up, and games with such loops are not solved. Give the agent a turn there."
        )
    start = None
    if settings.start is not None:
        start = np.zeros(len(collapsed.process))
        start[collapsed.node] = settings.start - collapsed.potential
    smaller = Shape(collapsed.process, collapsed.always_finishes)
    smaller.components = collapsed.components
    certified = _solve(smaller, settings._replace(start=start))
    lifted = _lifted(process, certified, collapsed, settings)
    return _with_policy(shape, lifted, collapsed, settings)


def _finishing_is_best(shape: Shape) -> bool:
    """Return whether it is plain that every state can finish, and gains nothing by not doing so."""
    if shape.always_finishes:
        return True
    payoffs = shape.payoffs
    if not (payoffs.cost > 0 or (payoffs.even and payoffs.ceiling >= 0)):
        return False
    return bool(shape.distance_to_finish.max() < UNREACHABLE)


def _collapse(shape: Shape, settings: Settings) -> Collapse | None:
    process = shape.process
    component, inside = end_components(process, process.pairs(), shape.components)
    shape.always_finishes = not inside.any()
    if shape.always_finishes:
        return None
    return collapse(process, shape.components, component, inside, settings.label)


def _solve(shape: Shape, settings: Settings) -> Certified:
    """Solve a process in which every state can finish, and not finishing loses."""
    process = shape.process
    if process.terminal.all():
        return _by_graph_search(process, process.zeros(), 0)
    if shape.is_acyclic:
        return _solve_exactly(shape) if process.exact else solve_stopping(shape, settings)
    payoffs = shape.payoffs
    if payoffs.even:
        values = np.where(process.terminal, process.zeros(), payoffs.ceiling)
        return _by_graph_search(process, values, payoffs.spread)
    if process.exact:
        return _solve_exactly(shape)
    if payoffs.cost != 0 or process.has_opponent:
        return solve_stopping(shape, settings)
    # Only finishing pays. A search finds the states that are sure of the best prize, but where
    # the process decomposes, it takes longer than solving for them usually does.
    if not shape.is_small and shape.decomposes:
        try:
            return solve_stopping(shape, settings)
        except NotCertified:
            pass
    return _solve_unsure_states(shape, settings)


def _by_graph_search(process: Process, values: Numbers, error: float) -> Certified:
    """Return `values`, which every policy that finishes earns."""
    slack = Margin() if process.exact else Margin(0, 2 * (error + process.rounding_error(values)))
    return Certified(
        values, nearest_policy(process), Margin(0, error), slack, method="graph search"
    )


def _solve_exactly(shape: Shape) -> Certified:
    process = shape.process
    if shape.is_acyclic:
        values = process.zeros()
        one_pass(process, values, shape.components.order)
        method = "one pass"
    else:
        values = exact_policy_iteration(process)
        method = "exact policy iteration" if process.most_choices > 1 else "exact"
    return Certified(values, process.no_policy(), Margin(), Margin(), method=method)


def _solve_unsure_states(shape: Shape, settings: Settings) -> Certified:
    """Fix the states that can be sure of the best prize, however long it takes; solve the rest."""
    process = shape.process
    sure, safe = surely_best(process, shape.payoffs)
    if not sure.any():
        return solve_stopping(shape, settings)
    ceiling = shape.payoffs.ceiling
    rest = with_fixed_values(process, sure, np.full(len(process), ceiling))
    start = None if settings.start is None else np.append(settings.start, 0)
    certified = solve_stopping(Shape(rest, shape.always_finishes), settings._replace(start=start))
    policy = certified.policy[:-1]
    approach(process, safe, process.terminal, policy)
    errors = _without_end(certified.errors).plus(Margin(2 * EQUAL_PRIZES * process.precision))
    if process.has_both_signs:
        errors = errors.plus(Margin(0, errors.relative * abs(ceiling)))
    return Certified(
        certified.values[:-1], policy, errors, certified.slack, method=certified.method
    )


def _without_end(margin: Margin) -> Margin:
    """Return `margin` without the terminal state that a rewrite added."""
    if np.ndim(margin.absolute):
        return Margin(margin.relative, margin.absolute[:-1])
    return margin


def _lifted(
    process: Process, certified: Certified, collapsed: Collapse, settings: Settings
) -> Certified:
    """Return the solution of the process as it was before its collapse."""
    values = certified.values[collapsed.node] + collapsed.potential
    if process.exact:
        refuse_cancelling(collapsed.merged & (values < 0), settings.label)
        return certified._replace(values=values)
    errors = certified.errors.at(certified.values)[collapsed.node]
    slack = certified.slack.plus(process.rounding_margin(values))
    if collapsed.potential.any():
        # The certificate has charged each step for the shift. Adding it back errs only once.
        rounding = process.rounding_error(collapsed.potential) + process.rounding_error(values)
        errors += collapsed.process.reward_error + rounding
        slack = slack.plus(Margin(0, 2 * (collapsed.process.reward_error + rounding)))
    doubt = errors + slack.at(values)
    refuse_cancelling(collapsed.merged & (values < -doubt), settings.label)
    may_rest = (collapsed.resting >= 0) & (values <= doubt)
    policy = collapsed.lifted_policy(process, certified.policy, may_rest)
    return Certified(values, policy, Margin(0, errors), slack, method=certified.method)


def _with_policy(
    shape: Shape, certified: Certified, collapsed: Collapse | None, settings: Settings
) -> Optimum:
    """Return the optimum, with ties broken towards a finish wherever that is proved harmless."""
    process = shape.process
    values = certified.values
    infinite = np.zeros(len(process), np.int8) if collapsed is None else collapsed.infinite
    if process.exact:
        policy = _nearest_among_ties(process, certified, collapsed, 0)
        return Optimum(values, infinite, policy, certified.method, 0, 0)

    error = certified.errors.most(values)
    was_shifted = collapsed is not None and collapsed.potential.any()
    if was_shifted and not error <= allowance(process, values, settings.tolerance):
        raise NotCertified(error / max(largest(values), TINY))
    policy = certified.policy
    optimum = Optimum(values, infinite, policy, certified.method, error, error, certified.errors)
    if not (settings.searches_ties or _ties_are_searched(shape, certified)):
        return optimum._replace(may_rest=collapsed is not None)
    nearest = optimum._replace(
        policy=_nearest_among_ties(process, certified, collapsed, settings.tolerance)
    )
    if certified.covers_ties:
        return nearest._replace(loss=TIES * error)
    if np.array_equal(nearest.policy, policy):
        return optimum
    loss = _loss(process, nearest, certified, settings)
    return nearest._replace(loss=loss) if loss < inf else optimum


def _ties_are_searched(shape: Shape, certified: Certified) -> bool:
    """Return whether to search for the tied choices that lead nearest a finish.

    Without a discount, the certified policy already shuns dawdling, which is enough on a large
    process. With one, values far from a goal may be too flat to show the way.
    """
    process = shape.process
    if process.most_choices == 1:
        return False
    is_large_and_discounted = process.stop_probability and len(process) >= LARGE
    if certified.covers_ties or is_large_and_discounted:
        return not values_show_the_way(process, certified.values, certified.policy, certified.slack)
    if process.stop_probability or process.has_discount_state:
        return True
    return len(process) < (LARGE_WITHOUT_CYCLES if shape.is_acyclic else LARGE)


def _nearest_among_ties(
    process: Process, certified: Certified, collapsed: Collapse | None, tolerance: float
) -> Ints:
    values = certified.values
    if process.most_choices == 1:
        return nearest_policy(process)
    slack = 0 if process.exact else certified.slack.at(values)
    if collapsed is None:
        return break_ties(process, values, slack)
    doubt = 0 if process.exact else certified.errors.at(values) + slack
    resting = np.where(values <= doubt, collapsed.resting, np.int32(-1))
    if not process.exact:  # A way out that is worth 0, as resting is, can seem a trace less.
        slack += (abs(values) <= doubt) * tolerance * negligible_value(process)
    policy = break_ties(process, values, slack, collapsed.infinite, resting)
    return np.where(collapsed.infinite > 0, collapsed.gaining, policy)


def _loss(process: Process, optimum: Optimum, certified: Certified, settings: Settings) -> float:
    """Return how far the policy falls short of the values, or inf if that is too far anywhere."""
    values = optimum.values
    allowed = allowance(process, values, settings.tolerance)
    if len(process) <= SMALL:
        allowed = min(allowed, max(NEGLIGIBLE_LOSS * largest(values), 2 * optimum.error))
    own_allowance = Margin(settings.tolerance / 2).plus(certified.errors.times(2))
    own_allowance = own_allowance.plus(certified.slack)
    loss = 0.0
    for side in (1, -1) if process.has_opponent else (1,):
        shortfall, error = _shortfall(process, optimum, side, settings)
        loss = max(loss, largest(shortfall) + error)
        if not (loss <= allowed and (shortfall <= own_allowance.at(values)).all()):
            return inf
    return loss


def _shortfall(
    process: Process, optimum: Optimum, side: int, settings: Settings
) -> tuple[Floats, float]:
    """Return how much less one side's policy earns against best replies, and the error of that."""
    others = process.has_opponent & (process.sense[process.graph.rule] != side)
    fixed = with_fixed_choices(process, optimum.policy, ~others)
    if not fixed.has_opponent:
        fixed = all_maximising(fixed)
    start = np.append(optimum.values, 0)
    try:
        earned = optimise(
            fixed, Settings(settings.tolerance * SHARE_OF_TOLERANCE, settings.label, start)
        )
    except (InputError, NotCertified):
        return process.zeros(), inf
    if (earned.infinite[:-1] != optimum.infinite).any():
        return process.zeros(), inf
    return np.abs(earned.values[:-1] - optimum.values), earned.error
