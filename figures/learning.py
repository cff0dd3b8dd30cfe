"""Four figures of Sutton and Barto's second edition: `python figures/learning.py`.

Name some, such as `cliff`, to draw only those.
"""

import sys
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

import cayley
import solvers
from cayley import Reward, Task, gallery

FOLDER = Path(__file__).parent


def cliff(ax: Axes) -> None:
    """Example 6.6: Q-learning learns the edge and falls off it, while SARSA goes round."""
    graph = gallery.cliff().expand()
    for name, learner in {"SARSA": solvers.sarsa, "Q-learning": solvers.q_learning}.items():
        runs = solvers.repeat(learner, graph, runs=300, episodes=500, epsilon=0.1, step_size=0.5)
        ax.plot(range(1, 501), np.mean([run.returns for run in runs], axis=0), label=name)
    ax.set(title="Cliff walking", xlabel="episode", ylabel="sum of rewards", ylim=(-100, 0))
    ax.legend(loc="lower right")


def random_walk(ax: Axes) -> None:
    """Figure 7.2: n-step TD does best at a middling n."""
    walk = nx.MultiDiGraph()
    for state in range(1, 20):
        walk.add_edge(state, state - 1, action="left", reward=-int(state == 1))
        walk.add_edge(state, state + 1, action="right", reward=int(state == 19))
    walk.nodes[10]["start"] = 1
    walk.nodes[0]["terminal"] = walk.nodes[20]["terminal"] = True
    exact = solvers.policy_evaluation(walk)
    step_sizes = np.linspace(0.14, 1, 13) ** 2
    for n in 1, 2, 4, 8, 16, 32, 64:
        errors = []
        for step_size in step_sizes:
            settings = {"n_steps": n, "step_size": step_size, "episodes": 10, "checkpoints": 10}
            runs = solvers.repeat(solvers.td_prediction, walk, runs=50, **settings)
            values = [np.nan_to_num(each.values) for run in runs for each in run.checkpoints]
            errors.append(np.sqrt(((values - exact.values) ** 2).sum(axis=1) / 19).mean())
        ax.plot(step_sizes, errors, label=f"n = {n}")
    ax.set(title="The 19-state random walk", xlabel="step size α", ylim=(0.2, 0.55))
    ax.set_ylabel("RMS error over the first 10 episodes")
    ax.legend(loc="lower left", ncols=4, fontsize="small", columnspacing=1)


def maximisation_bias(ax: Axes) -> None:
    """Figure 6.5: left leads to ten noisy actions that all lose 0.1, and one always looks good."""
    noisy = {f"b{number}": "a^-1" for number in range(10)}
    task = Task(
        cayley.abelian({"a": 0}),
        actions=lambda state: noisy if state == (-1,) else {"left": "a^-1", "right": "a"},
        terminal=[(-2,), (1,)],
        rewards=[Reward(stats.norm(-0.1, 1), entering=(-2,))],
    )
    graph = task.expand()
    learners = {"Q-learning": solvers.q_learning, "Double Q-learning": solvers.double_q_learning}
    for name, learner in learners.items():
        runs = solvers.repeat(learner, graph, runs=1000, episodes=300, epsilon=0.1, step_size=0.1)
        went_left = [run.lengths == 2 for run in runs]
        ax.plot(range(1, 301), 100 * np.mean(went_left, axis=0), label=name)
    ax.axhline(5, color="grey", linestyle="--", label="optimal")
    ax.set(title="Maximisation bias", xlabel="episode", ylabel="% left from A", ylim=(0, 100))
    ax.legend()


def dyna_maze(ax: Axes) -> None:
    """Figure 8.2: planning finds the short way in a few episodes."""
    maze = gallery.maze()
    goal = [Reward(1, entering=maze.terminal)]
    graph = maze.replace(step_reward=0, rewards=goal, discount=0.95).expand()
    for steps in 0, 5, 50:
        settings = {"planning_steps": steps, "epsilon": 0.1, "step_size": 0.1}
        runs = solvers.repeat(solvers.dyna_q, graph, runs=30, episodes=50, **settings)
        lengths = np.mean([run.lengths for run in runs], axis=0)
        ax.plot(range(2, 51), lengths[1:], label=f"{steps} planning steps")
    ax.axhline(14, color="grey", linestyle="--", label="shortest")
    ax.set(title="The Dyna maze", xlabel="episode", ylabel="steps per episode", ylim=(0, 850))
    ax.legend()


def main(names: list[str]) -> None:
    for draw in cliff, random_walk, maximisation_bias, dyna_maze:
        if names and draw.__name__ not in names:
            continue
        figure = Figure((5.5, 3.8), dpi=130, layout="constrained")
        ax = figure.subplots()
        ax.spines[["top", "right"]].set_visible(False)
        draw(ax)
        figure.savefig(FOLDER / f"learning-{draw.__name__.replace('_', '-')}.png")


if __name__ == "__main__":
    main(sys.argv[1:])
