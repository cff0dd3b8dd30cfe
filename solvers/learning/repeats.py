"""Independent runs of a learner."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from threading import Event
from typing import Any

from solvers.learning.estimate import Estimate
from solvers.learning.options import Learnable, Seed, seeds
from solvers.learning.simulator import Simulable
from solvers.mdp.protocols import EnvironmentLike
from solvers.readers import as_model
from solvers.support.errors import InputError
from solvers.support.numbers import whole
from solvers.support.progress import listener, report
from solvers.support.threads import thread_count

__all__ = ["repeat"]

WAITING_THREADS = 256
"""How many runs an executor is given at once. Each has a thread here that only waits."""


def repeat(
    learner: Callable[..., Estimate],
    model: Learnable,
    *,
    runs: int = 10,
    seed: Seed = 0,
    executor: Executor | None = None,
    **keywords: Any,
) -> list[Estimate]:
    """Return independent runs of `learner(model, **keywords)`.

    Parameters
    ----------
    learner : function
        Such as `q_learning`.
    model : graph, Model, Task or Gymnasium environment
        What to learn in. Runs on a graph or a model share the machine's threads.
    runs : int, default 10
        How many.
    seed : int, numpy.random.Generator or None, default 0
        The seed of each run follows from it.
    executor : concurrent.futures.Executor, optional
        Where to do the work. The numbers are the same with any.
    **keywords
        For the learner.

    Returns
    -------
    list of Estimate

    Examples
    --------
    >>> import cayley, solvers
    >>> walk = cayley.gallery.random_walk().expand()
    >>> [run.action("C") for run in repeat(solvers.q_learning, walk, runs=3, episodes=1000)]
    ['right', 'right', 'right']
    """
    if not callable(learner):
        raise InputError(f"repeat takes a learner such as solvers.q_learning, not {learner!r}.")
    run_seeds = seeds(seed, whole(runs, "runs", 1))
    if not isinstance(model, EnvironmentLike | Simulable):
        model = as_model(model)
    elif executor is None:  # Its moves are made in Python, where threads would gain nothing.
        return [learner(model, seed=each, **keywords) for each in run_seeds]
    abandoned = Event()

    def give_up(*_: object) -> None:
        if abandoned.is_set():
            raise CancelledError

    def run(seed: int) -> Estimate:
        listener.set(give_up)  # So that after Ctrl-C or an error, no thread plays on.
        return learner(model, seed=seed, executor=executor, **keywords)

    # Each thread plays a run, or waits for the executor to. Graphs and results never travel.
    pool = ThreadPoolExecutor(thread_count() if executor is None else WAITING_THREADS)
    estimates = []
    try:
        for estimate in pool.map(run, run_seeds):
            estimates.append(estimate)
            report("Repeating", len(estimates), len(run_seeds))
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
    return estimates
