"""The learners. Section numbers are those of Sutton and Barto's second edition.

Each takes a model, an unexpanded task or a Gymnasium environment, and these keywords:

episodes
    How many to play. By default enough for a small task, within a few seconds' work.
max_steps
    How many actions an episode may take before it is cut. A cut is not a finish.
seed
    Fixes the result, whatever the threads or the executor. 0 by default; None is unpredictable.
discount
    In place of the task's own.
checkpoints
    How many times to record the values, or after which numbers of episodes.
max_states
    How many states may be met without a model.
executor
    A `concurrent.futures.Executor` to do the work.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from threading import Event
from typing import Any, Unpack

from solvers.learning import tables
from solvers.learning.estimate import Estimate
from solvers.learning.running import Options, Seed, learn, seeds
from solvers.readers import as_model
from solvers.support.errors import InputError
from solvers.support.numbers import number, proportion, whole
from solvers.support.progress import listener, report
from solvers.support.threads import thread_count

__all__ = [
    "expected_sarsa",
    "mc_control",
    "mc_exploring_starts",
    "mc_off_policy_control",
    "mc_prediction",
    "q_learning",
    "repeat",
    "sarsa",
    "td_prediction",
]

FIRST_EPSILON = 0.1
COOLING = 12
"""SARSA's default ε falls this steeply, to leave time for unlearning what exploration cost."""


def mc_prediction(
    model: Any,
    policy: Any = "uniform",
    every_visit: bool = False,
    behaviour: Any = None,
    weighted: bool = True,
    **options: Unpack[Options],
) -> Estimate:
    """Estimate a policy's state and action values by averaging returns (5.1, 5.5).

    Given a `behaviour`, plays that instead, and corrects by `weighted` or ordinary importance
    sampling. Standard errors treat each episode as one sample. Raises `LimitError` where cut
    episodes would bias the estimate.

    Examples
    --------
    >>> import cayley
    >>> estimate = mc_prediction(cayley.gallery.random_walk().expand())
    >>> abs(estimate.value("B") - 1 / 3) < 4 * estimate.standard_error("B")
    True
    """
    policies = [policy] if behaviour is None else [policy, behaviour]
    settings: Any = {"every_visit": bool(every_visit), "weighted": bool(weighted)}
    return learn(model, tables.MC_PREDICTION, options, policies, **settings)


def mc_exploring_starts(model: Any, **options: Unpack[Options]) -> Estimate:
    """Learn an optimal policy from greedy episodes that begin at a random state and action (5.3).

    Without a model they begin among the states met so far, and in a Gymnasium environment, after
    a few random actions.

    Examples
    --------
    >>> import cayley
    >>> mc_exploring_starts(cayley.gallery.random_walk().expand()).path("C")
    ['right', 'right', 'right']
    """
    return learn(model, tables.MC_STARTS, options)


def mc_control(model: Any, epsilon: float = 0.1, **options: Unpack[Options]) -> Estimate:
    """Learn the best ε-soft policy, and its values, by on-policy first-visit Monte Carlo (5.4).

    Each action has probability ε/|A(s)|, and the greedy one 1 − ε more.

    Examples
    --------
    >>> import cayley
    >>> round(mc_control(cayley.gallery.random_walk().expand(), epsilon=0.1).value("C"), 2)
    1.0
    """
    soft = proportion(epsilon, "epsilon")
    return learn(model, tables.MC_CONTROL, options, soft=soft, epsilon=soft)


def mc_off_policy_control(
    model: Any, epsilon: float | None = None, **options: Unpack[Options]
) -> Estimate:
    """Learn an optimal policy from ε-greedy episodes, by weighted importance sampling (5.7).

    Only the greedy tail of an episode teaches anything, so long tasks are slow to learn. By
    default each episode draws its own ε, from 0.01 to 0.51.

    Examples
    --------
    >>> import cayley
    >>> mc_off_policy_control(cayley.gallery.random_walk().expand()).action("A")
    'right'
    """
    return learn(model, tables.MC_OFF_POLICY, options, every_visit=True, **_exploration(epsilon))


def td_prediction(
    model: Any,
    policy: Any = "uniform",
    lam: float = 0,
    *,
    step_size: float | None = None,
    **options: Unpack[Options],
) -> Estimate:
    """Estimate a policy's state and action values by TD(0), or by TD(λ) with `lam` (6.1, 12.1).

    By default the step size falls with each state's visits, so that the estimates converge.

    Examples
    --------
    >>> import cayley
    >>> round(td_prediction(cayley.gallery.random_walk().expand(), lam=0.5).value("C"), 1)
    0.5
    """
    settings: Any = {"lam": proportion(lam, "lam"), "step_size": _step_size(step_size)}
    return learn(model, tables.TD, options, [policy], **settings)


def sarsa(
    model: Any,
    epsilon: float | None = None,
    *,
    step_size: float | None = None,
    **options: Unpack[Options],
) -> Estimate:
    """Learn by on-policy temporal differences, toward the next action's value (6.4).

    With a fixed `epsilon`, the aim is the best ε-soft policy. By default it is an optimal one: ε
    fades to nothing, and exploring starts in mid-episode keep every action tried.

    Examples
    --------
    >>> import cayley
    >>> sarsa(cayley.gallery.random_walk().expand()).action("C")
    'right'
    """
    return _on_policy(model, tables.SARSA, epsilon, step_size, options)


def expected_sarsa(
    model: Any,
    epsilon: float | None = None,
    *,
    step_size: float | None = None,
    **options: Unpack[Options],
) -> Estimate:
    """Learn as `sarsa` does, but toward the mean over the next action, which is less noisy (6.6).

    Examples
    --------
    >>> import cayley
    >>> round(expected_sarsa(cayley.gallery.cliff().expand(), epsilon=0.1).start_value, 2)
    -20.71
    """
    return _on_policy(model, tables.EXPECTED_SARSA, epsilon, step_size, options)


def q_learning(
    model: Any,
    epsilon: float | None = None,
    *,
    step_size: float | None = None,
    initial_value: float | None = None,
    **options: Unpack[Options],
) -> Estimate:
    """Learn an optimal policy by temporal differences, toward the best next action's value (6.5).

    By default it takes the least tried action now and then, and mostly while a state is new;
    `epsilon` makes it plainly ε-greedy. Untried actions have `initial_value`: 0, but on an
    unexpanded task where steps cost, the cost of a long way round.

    Examples
    --------
    >>> import cayley
    >>> q_learning(cayley.gallery.cliff(), episodes=1000).start_value
    -13.0
    """
    settings = {"step_size": _step_size(step_size), **_exploration(epsilon)}
    if initial_value is not None:
        settings["initial"] = number(initial_value, "initial_value")
    return learn(model, tables.Q, options, **settings)


def repeat(
    learner: Callable[..., Estimate],
    model: Any,
    *,
    runs: int = 10,
    seed: Seed = 0,
    executor: Executor | None = None,
    **keywords: Any,
) -> list[Estimate]:
    """Return independent runs of `learner(model, **keywords)`, the same with any `executor`.

    Examples
    --------
    >>> import cayley
    >>> walk = cayley.gallery.random_walk().expand()
    >>> [run.action("C") for run in repeat(q_learning, walk, runs=3, episodes=1000)]
    ['right', 'right', 'right']
    """
    runs = whole(runs, "runs", 1)
    compiled = not (hasattr(model, "observation_space") or hasattr(model, "simulator"))
    model = as_model(model) if compiled else model

    if executor is None and not compiled:
        return [learner(model, seed=each, **keywords) for each in seeds(seed, runs)]
    abandoned = Event()

    def give_up(*_: object) -> None:
        if abandoned.is_set():
            raise CancelledError

    def run(seed: int) -> Estimate:
        listener.set(give_up)  # So that after Ctrl-C or an error, no thread plays on.
        return learner(model, seed=seed, executor=executor, **keywords)

    # Each thread plays a run, or waits for the executor to. Graphs and results never travel.
    pool, estimates = ThreadPoolExecutor(thread_count() if executor is None else 256), []
    try:
        for estimate in pool.map(run, seeds(seed, runs)):
            estimates.append(estimate)
            report("Repeating", len(estimates), runs)
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
    return estimates


def _on_policy(
    model: Any, rule: int, epsilon: float | None, step_size: float | None, options: Options
) -> Estimate:
    size = _step_size(step_size)
    if epsilon is None:
        fading: Any = {"epsilon": FIRST_EPSILON, "cooling": COOLING, "varied": True}
        return learn(model, rule, options, step_size=size, **fading)
    soft = proportion(epsilon, "epsilon")
    return learn(model, rule, options, soft=soft, epsilon=soft, step_size=size)


def _exploration(epsilon: float | None) -> dict[str, Any]:
    """Return the settings for a fixed ε or, without one, for each episode to draw its own."""
    return {"varied": True} if epsilon is None else {"epsilon": proportion(epsilon, "epsilon")}


def _step_size(step_size: float | None) -> float:
    """Return the loop's form of a step size, in which 0 stands for the default."""
    if step_size is None:
        return 0.0
    if (size := proportion(step_size, "step_size")) == 0:
        raise InputError("step_size must be above 0, or nothing is learned.")
    return float(size)
