"""From a learner's arguments to its estimate: checks, defaults, and refusing biased cuts."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import Any, TypedDict

import numpy as np

import solvers
from solvers.learning.estimate import Estimate
from solvers.learning.modelled import against, model_tables, with_policies
from solvers.learning.simulator import Simulator, policy_weights
from solvers.learning.tables import MC_PREDICTION, TD, Record, empty_tables
from solvers.learning.training import NEVER, Job, Learned, train
from solvers.mdp.model import OPPONENT, Model
from solvers.mdp.policy import read_policy
from solvers.readers import as_model
from solvers.support.errors import InputError, LimitError, check_keywords
from solvers.support.numbers import Number, proportion, whole

BUDGET = 100_000_000
"""Without `episodes`, a run stops at about this many compiled steps, which take a few seconds."""
MOST_LATE_CUTS = 0.01
"""The share of its later episodes that Monte Carlo control may have cut, and in a long run,
no more than would be lost in the noise."""
NEW_STATES = 2
"""How many new states an episode of TD control may add to a growing world, by default."""
LONGEST_GUESS = 30
"""Without a model, Q-learning takes what it has not tried to be this many steps from a finish."""

Seed = int | np.random.Generator | None


class Options(TypedDict, total=False):
    """The keywords of every learner."""

    episodes: int | None
    max_steps: int | None
    seed: Seed
    discount: Number | str | None
    checkpoints: int | Iterable[int] | None
    max_states: int | None
    executor: Executor | None


def learn(
    source: Any,
    rule: int,
    options: Options,
    policies: Sequence[Any] = (),
    *,
    cooling: int = 0,
    soft: Number = 0,
    **settings: Any,
) -> Estimate:
    """Run `rule` with these fields of `RUN`. `policies` are the target, and then any behaviour."""
    check_keywords(options, Options)
    executor, replies, weights = options.get("executor"), None, []
    if not (executor is None or hasattr(executor, "submit")):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
    world = _world(source, options.get("discount"))
    if isinstance(world, Model):
        read = [read_policy(world, policy) for policy in policies]
        if OPPONENT in world.turn:
            replies = _best_replies(world, read[:1], soft)
        tables = model_tables(world if replies is None else against(world, replies))
        tables = with_policies(tables, world, read[0], read[-1]) if read else tables
    else:
        tables, weights = empty_tables(), [policy_weights(policy, world) for policy in policies]
        tables.run[["growing", "cells"]] = True, 1
        tables.run[["forgetful", "draws_starts"]] = world.forgetful, world.draws_starts
    run = tables.run[0]
    run["rule"], run["discount"], run["soft"] = rule, float(world.discount), soft
    run["seed"] = seeds(options.get("seed", 0), 1)[0]
    for field, value in ({"weighted": True, "left": 1} | settings).items():
        run[field] = value
    forgiven = _set_limits(run, world, options)
    if isinstance(world, Simulator) and rule > TD and "initial" not in settings:
        # Optimism would have the agent search a huge group to the bottom before it trusted a path.
        steps = np.arange(min(LONGEST_GUESS, run["limit"]))
        run["initial"] = -world.cost() * np.sum(run["discount"] ** steps)
    most = _given(options, "max_states") or (1_000_000 if rule < TD else 5_000_000)
    simulator = world if isinstance(world, Simulator) else None
    limited = options.get("max_steps") is not None
    hasty = MC_PREDICTION < rule < TD and not (limited or forgiven or run["forgetful"])
    job = Job(tables, *_length(run, options), cooling, hasty, simulator, weights, most)
    learned = train(job, executor)
    _check_cuts(learned, forgiven, limited)
    return Estimate(learned, world, None if replies is None else replies.picks(), soft)


def seeds(seed: Seed, count: int) -> list[int]:
    """Return unrelated seeds that follow from `seed`; None gives new ones each time."""
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(NEVER))
    entropy = None if seed is None else whole(seed, "seed")
    return list((np.random.SeedSequence(entropy).generate_state(count, np.uint64) >> 1).tolist())


def _world(source: Any, discount: object) -> Model | Simulator:
    world: Simulator
    if hasattr(source, "observation_space"):
        from solvers.learning.observed import Observed

        world = Observed(source)
    elif hasattr(source, "simulator"):
        world = source.simulator()
    else:
        return as_model(source, discount)
    if discount is not None:
        world.discount = float(proportion(discount, "The discount"))
    return world


def _best_replies(model: Model, policy: Sequence[Any], epsilon: Number) -> "solvers.Solution":
    if policy:
        return solvers.policy_evaluation(model, policy[0])
    return solvers.solve(model, epsilon=epsilon)


def _given(options: Any, key: str) -> int | None:
    return None if options.get(key) is None else min(whole(options[key], key, 1), NEVER)


def _set_limits(run: Record, world: Model | Simulator, options: Options) -> bool:
    """Say where episodes are cut, and return whether the discount makes that harmless."""
    rule, discount, given = run["rule"], run["discount"], _given(options, "max_steps")
    limit = min(max(1000, 10 * run["agents"]), 1_000_000)
    fading = rule < TD and discount < 1
    if fading:
        limit = max(limit, min(2 * _steps_to_fade(discount, 1e-9), 10_000_000))
    elif rule == MC_PREDICTION:
        limit = 200_000 if run["growing"] else 1_000_000
    elif rule < TD or (rule == TD and discount == 1):
        limit = max(limit, 10_000)
    time_limit = isinstance(world, Simulator) and world.time_limit
    run["limit"] = run["counted"] = limit = min(given or time_limit or limit, time_limit or NEVER)
    frontier = rule > TD and (run["varied"] or not given) and not run["forgetful"]
    run["novelty"], run["free_until"] = NEW_STATES if frontier else NEVER, bool(given)
    if fading:
        # Only visits that leave room for nearly all of their return are counted.
        tail = np.clip(limit // 2, _steps_to_fade(discount, 1e-4), _steps_to_fade(discount, 1e-9))
        fading = tail <= 0.75 * limit
        run["counted"] = limit - fading * (tail - 1)
    run["patience"] = NEVER if fading or rule >= TD else 100_000 if run["growing"] else 20_000_000
    return bool(fading)


def _steps_to_fade(discount: float, share: float) -> int:
    return math.ceil(math.log(share) / math.log(discount)) if discount else 1


def _length(run: Record, options: Options) -> tuple[int, int, int | list[int]]:
    """Return the episodes, the budget of steps and the checkpoints."""
    episodes, marks = _given(options, "episodes"), options.get("checkpoints")
    if isinstance(marks, str) or not isinstance(marks, Iterable):
        count = 0 if marks is None else whole(marks, "checkpoints")
        usual = 1_000_000 if run["growing"] else np.clip(3000 * run["cells"], 500_000, 5_000_000)
        return (episodes, NEVER, count) if episodes else (int(usual), BUDGET, count)
    listed = [whole(mark, "A checkpoint", 1) for mark in marks]
    if not listed:
        return _length(run, {"episodes": episodes})
    if episodes and max(listed) > episodes:
        raise InputError(f"The checkpoint {max(listed):,} lies beyond the {episodes:,} episodes.")
    return episodes or max(listed), NEVER, listed


def _check_cuts(learned: Learned, forgiven: bool, asked_for: bool) -> None:
    """Raise if cut episodes would make the numbers wrong."""
    run = learned.tables.run[0]
    late_cuts, late = learned.late_cuts
    all_at_limit = not run["halts"]
    if run["rule"] >= TD:
        # These bootstrap across a cut. But with no discount and no finish, they only drift.
        drifts = run["discount"] == 1 and learned.tables.cells["value"].any()
        if not drifts or run["cuts"] < run["episodes"] or asked_for:
            return
        raise LimitError(
            f"None of {run['episodes']:,} episodes finished, so at discount 1 there is no total to "
            "estimate. Set a discount below 1, start nearer a finish, or set max_steps."
        )
    if run["rule"] == MC_PREDICTION:
        biased, remedy = run["cuts"] > 0, "td_prediction"
    else:
        biased, remedy = late_cuts > min(MOST_LATE_CUTS * late, math.sqrt(late)), "q_learning"
    if biased and not (forgiven and all_at_limit):
        where = f"at {run['limit']:,} steps" if all_at_limit else "by the environment"
        limit = "the time limit and max_steps" if run["forgetful"] else "max_steps"
        raise LimitError(
            f"{run['cuts']:,} of {run['episodes']:,} episodes were cut {where} before they "
            f"finished, which would bias a Monte Carlo estimate. Raise {limit} if the policy does "
            f"finish, or use {remedy}, which a cut does not bias."
        )
