"""The one place where a method is chosen."""

from collections.abc import Callable
from typing import NamedTuple

from solvers.numerics.vectors import Margin
from solvers.planning.methods.accelerated import SHALLOW, accelerated_value_iteration
from solvers.planning.methods.components import solve_by_components
from solvers.planning.methods.graph_search import shortest_paths
from solvers.planning.methods.modified_policy_iteration import modified_policy_iteration
from solvers.planning.methods.policy_iteration import eased_policy_iteration, policy_iteration
from solvers.planning.methods.shape import Shape
from solvers.planning.methods.wavefront import wavefront_value_iteration
from solvers.planning.process.backups import Residual
from solvers.support.numbers import Floats

THIN = 64
"""A graph whose squared depth is this many times its size is more of a path than a grid."""
STRONG_DRIFT = 0.3
"""A chain that nears its goal this fast needs few sweeps, and can stall a Krylov method."""


class Method(NamedTuple):
    name: str
    run: Callable[[Shape, Floats, Margin], Residual | None]


ONE_PASS = Method("one pass", solve_by_components)
BY_COMPONENTS = Method("strong components", solve_by_components)
GRAPH_SEARCH = Method("graph search", shortest_paths)
ACCELERATED = Method("accelerated value iteration", accelerated_value_iteration)
WAVEFRONT = Method("wavefront value iteration", wavefront_value_iteration)
MODIFIED = Method("modified policy iteration", modified_policy_iteration)
POLICY_ITERATION = Method("policy iteration", policy_iteration)
EASED = Method("policy iteration from a discounted start", eased_policy_iteration)
LINEAR_SOLVE = Method("linear solve", policy_iteration)


def choose_methods(shape: Shape) -> list[Method]:
    """Return the methods to try, in order. Each starts from the values of the one before."""
    if shape.is_acyclic:
        return [ONE_PASS]
    methods = [] if shape.is_small else _iterative_methods(shape)
    if shape.process.deterministic and shape.payoffs.cost > 0 and shape.process.terminal.any():
        methods.insert(0, GRAPH_SEARCH)
    if shape.process.most_choices == 1:
        return [*methods, LINEAR_SOLVE]
    if shape.process.stop_probability:
        return [*methods, POLICY_ITERATION]
    return [*methods, POLICY_ITERATION, EASED]


def _iterative_methods(shape: Shape) -> list[Method]:
    """Return what to try before solving linear systems for the whole process."""
    process = shape.process
    has_choices = process.most_choices > 1
    if not shape.has_goals:
        return [MODIFIED, BY_COMPONENTS]
    # States that look alike all lead to each other, as a rule, so searching them is wasted.
    if not process.shares_rules and shape.decomposes:
        return [BY_COMPONENTS]
    is_deep = shape.depth > SHALLOW
    if not has_choices:
        return [WAVEFRONT] if is_deep and shape.drift > STRONG_DRIFT else []
    if not (process.stop_probability or shape.payoffs.cost > 0):
        return [WAVEFRONT]  # Where dawdling is nearly free, values that overshoot never come down.
    # Over-relaxation is stable in a deep graph only if slips go every way alike.
    counts_steps_with_slip = len(process.terms.common) > 0 and shape.payoffs.cost > 0
    if is_deep and (not counts_steps_with_slip or shape.depth**2 > THIN * len(process)):
        return [WAVEFRONT]
    if not process.terminal.any():
        return [ACCELERATED, MODIFIED]
    return [ACCELERATED, WAVEFRONT]


def sweeps_outwards(shape: Shape, methods: list[Method]) -> bool:
    """Return whether these methods want the states nearest a goal first."""
    by_components = ONE_PASS in methods or BY_COMPONENTS in methods
    return not (shape.is_small or by_components)
