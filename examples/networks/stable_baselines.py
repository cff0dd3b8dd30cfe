"""Train a Stable-Baselines3 agent, and plot its exact regret from starts that it never trained on.

It needs `pip install stable-baselines3`, and takes under a minute.
"""

import numpy as np
from matplotlib.figure import Figure
from stable_baselines3 import DQN

import cayley

ROUNDS = 12
STEPS_A_ROUND = 2500

# Under a discount, a policy that goes round in circles still has a finite regret.
task = cayley.gallery.pancake(5).replace(discount=0.9)
unsorted = task.expand().elements()[1:]
stacks = np.random.default_rng(0).permutation(unsorted)
half = len(stacks) // 2

# A one-hot observation depends on the stack alone, so one network serves both environments.
environments = {
    "training starts": task.replace(start=stacks[:half]).env(observation="one-hot", max_steps=20),
    "held-out starts": task.replace(start=stacks[half:]).env(observation="one-hot"),
}
agent = DQN(
    "MlpPolicy",
    environments["training starts"],
    gamma=task.discount,
    learning_rate=2e-3,
    batch_size=64,
    target_update_interval=500,
    exploration_final_eps=0.2,
    seed=0,
)


def greedy(observations):
    """Return the agent's action for each row."""
    actions, _ = agent.predict(observations, deterministic=True)
    return actions


steps = []
regrets = {name: [] for name in environments}
for _ in range(ROUNDS):
    agent.learn(STEPS_A_ROUND, reset_num_timesteps=False)
    steps.append(agent.num_timesteps)
    for name, env in environments.items():
        regrets[name].append(env.regret(greedy))

figure = Figure(layout="constrained")
ax = figure.subplots()
for name, curve in regrets.items():
    ax.plot(steps, curve, marker="o", label=name)
    print(f"Regret from {name}: {curve[0]:.3f} at first, and {curve[-1]:.3f} at last")
ax.set(xlabel="steps of training", ylabel="regret of the greedy policy", title="5 pancakes")
ax.legend()
figure.savefig("stable_baselines.png")
