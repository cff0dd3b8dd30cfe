"""Examples from Sutton and Barto, "Reinforcement Learning: An Introduction", second edition."""

from fractions import Fraction
from string import ascii_uppercase

import cayley
from cayley.task import Task
from cayley.tasks.rewards import Reward
from solvers.support.numbers import fraction, proportion, whole


def random_walk(n: int = 5) -> Task:
    """Walk along n states in a row, and earn 1 by leaving at the right-hand end.

    Both ends are one terminal state, so the group is cyclic. Up to 26 states are lettered.

    Parameters
    ----------
    n
        The number of states between the ends.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.policy_evaluation(random_walk().expand(), exact=True).value("A")
    Fraction(1, 6)

    References
    ----------
    R. S. Sutton and A. G. Barto, Reinforcement Learning, second edition, example 6.2.
    """
    n = whole(n, "n", 1)
    left = (n + 1) // 2
    right = n // 2 + 1
    lettered = range(1 - left, right + 1) if n < len(ascii_uppercase) else []
    words = [f"a^{place}" for place in lettered]
    return Task(
        f"<a | a^{right} = a^-{left}>",
        names=dict(zip(ascii_uppercase, words, strict=False)),
        actions={"left": "a^-1", "right": "a"},
        terminal=f"a^{right}",
        rewards=[Reward(1, move="a", entering=f"a^{right}")],
    )


def gambler(goal: int = 100, heads: float = 0.4) -> Task:
    """Stake whole sums on a biased coin, to reach the goal before ruin.

    Parameters
    ----------
    goal
        The capital that wins.
    heads
        The chance of winning a stake.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> round(solvers.solve(gambler().expand()).value("50"), 6)
    0.4

    References
    ----------
    R. S. Sutton and A. G. Barto, Reinforcement Learning, second edition, example 4.3.
    """
    goal = whole(goal, "goal", 2, most=2_000)
    win = fraction(proportion(heads, "heads"))

    def stakes(element: tuple[int]) -> dict[str, dict[str, Fraction]]:
        most = min(element[0], goal - element[0])
        return {str(s): {f"a^{s}": win, f"a^-{s}": 1 - win} for s in range(1, most + 1)}

    return Task(
        cayley.abelian({"a": 0}),
        names={str(capital): (capital,) for capital in range(goal + 1)},
        actions=stakes,
        start=[(capital,) for capital in range(1, goal)],
        terminal=[(0,), (goal,)],
        rewards=[Reward(1, entering=(goal,))],
    )
