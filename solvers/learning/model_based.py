"""`learn`: the best learner that we have."""

import math
from typing import Unpack

from solvers.learning.counting.rounds import CountingTrainer
from solvers.learning.counting.rule import COUNTING_LEARNER
from solvers.learning.estimate import Estimate
from solvers.learning.options import Learnable, LearnerOptions, with_shared_text
from solvers.learning.readings import Aim
from solvers.learning.running import Request, run_learner

__all__ = ["learn"]

MAX_STEPS = 1_000_000
"""It cuts an episode itself once there is nothing more to learn from it, nearly always sooner."""
BUDGET = 400_000_000
"""In compiled steps: some minutes, and a thousand tries for each of 400,000 actions with luck."""


@with_shared_text
def learn(model: Learnable, **options: Unpack[LearnerOptions]) -> Estimate:
    """Learn an optimal policy and its values from samples alone, with nothing to tune.

    It counts where each action leads and what it pays, and plans on the counts. It heads for
    whatever it has tried least, so a near prize does not hide a far one, and in a huge world it
    keeps to the states nearest the start. It stops once the plan, played for real, earns what it
    promised. The value and the regret are then within about 2% of the optimum, or of the largest
    reward if that is more.

    It cuts an episode that has nothing more to teach, so `returns` is no measure of its policy.

    Parameters
    ----------
    {model}
    {options}

    {returns}

    References
    ----------
    Brafman and Tennenholtz, "R-max: a general polynomial time algorithm for near-optimal
    reinforcement learning", JMLR 3, 2002, for exploring by heading for what has been tried least.

    Examples
    --------
    >>> import cayley
    >>> estimate = learn(cayley.gallery.cliff().expand())
    >>> estimate.start_value, estimate.action("start"), estimate.converged
    (-13.0, 'up', True)
    >>> learn(cayley.gallery.rubiks_cube(scramble=2)).path("R U'")
    ['U', "R'"]
    """
    request = Request(
        COUNTING_LEARNER,
        Aim.BEST_POLICY,
        MAX_STEPS,
        initial_value=math.nan,
        trainer=CountingTrainer,
        budget=BUDGET,
    )
    return run_learner(model, request, options)
