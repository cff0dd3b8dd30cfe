"""Examples from Sutton and Barto, "Reinforcement Learning: An Introduction", second edition."""

from string import ascii_uppercase

import cayley
from cayley import Reward, Task
from solvers.support.numbers import fraction, proportion, whole

COMPASS = {"up": "r^-1", "down": "r", "left": "c^-1", "right": "c"}


def random_walk(n: int = 5) -> Task:
    """Walk along n states in a row, and earn 1 by leaving at the right-hand end.

    Both ends are one terminal state, so the group is cyclic. Up to 26 states are lettered.
    """
    n = whole(n, "n", 1)
    left, right = (n + 1) // 2, n // 2 + 1
    words = [f"a^{place}" for place in range(1 - left, right + 1)] if n < 26 else []
    return Task(
        f"<a | a^{right} = a^-{left}>",
        names=dict(zip(ascii_uppercase, words, strict=False)),
        actions={"left": "a^-1", "right": "a"},
        terminal=f"a^{right}",
        rewards=[Reward(1, move="a", entering=f"a^{right}")],
    )


def gridworld(n: int = 4, slip: float = 0) -> Task:
    """Reach either of two opposite corners of a walled grid. A state is (row, column)."""
    n = whole(n, "n", 2, most=100_000)
    return Task(
        cayley.abelian({"r": 0, "c": 0}),
        actions=COMPASS,
        slip=slip,
        blocked=_fence(n, n),
        terminal=[(0, 0), (n - 1, n - 1)],
        step_reward=-1,
    )


def cliff(slip: float = 0) -> Task:
    """Cross a grid beside a cliff, where a fall costs 100 and leads back to the start."""
    edge = [(3, column) for column in range(1, 11)]
    return Task(
        cayley.abelian({"r": 0, "c": 0}),
        names={"start": (3, 0), "goal": (3, 11)},
        turn=lambda cell: "chance" if cell in edge else "agent",
        actions=lambda cell: {"fall": f"c^-{cell[1]}"} if cell in edge else COMPASS,
        slip=slip,
        start="start",
        terminal="goal",
        blocked=_fence(4, 12),
        step_reward=-1,
        rewards=[Reward(-99, entering=edge)],
    )


def gambler(goal: int = 100, heads: float = 0.4) -> Task:
    """Stake whole sums on a biased coin, to reach the goal before ruin."""
    goal, win = whole(goal, "goal", 2, most=2_000), fraction(proportion(heads, "heads"))

    def stakes(element: tuple[int]) -> dict[str, object]:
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


def _fence(rows: int, columns: int) -> list[tuple[int, int]]:
    sides = [(row, column) for row in range(rows) for column in (-1, columns)]
    return sides + [(row, column) for row in (-1, rows) for column in range(columns)]
