"""Train an agent of your own on a family of environments, and plot its exact regret."""

import numpy as np
from matplotlib.figure import Figure

import cayley

EPISODES = 1500
SCORED_EVERY = 50
EPSILON = 0.1
STEP_SIZE = 0.2


def play_episode(env, q, random):
    """Play one ε-greedy episode, and update `q` by Q-learning."""
    state, _ = env.reset()
    while True:
        explores = random.random() < EPSILON
        action = random.integers(env.action_space.n) if explores else q[state].argmax()
        after, reward, terminated, truncated, _ = env.step(action)
        target = reward if terminated else reward + env.discount * q[after].max()
        q[state, action] += STEP_SIZE * (target - q[state, action])
        if terminated or truncated:
            return
        state = after


def greedy_policies(env, seed=0):
    """Train, and yield the greedy policy every so often."""
    random = np.random.default_rng(seed)
    q = np.zeros((env.observation_space.n, env.action_space.n))
    env.reset(seed=seed)
    for episode in range(EPISODES + 1):
        if episode % SCORED_EVERY == 0:
            yield q.argmax(axis=1)
        play_episode(env, q, random)


curves = {}
for n in 4, 6, 8:
    env = cayley.gallery.torus(n, slip=0.1).replace(discount=0.95).env()
    curves[n] = [env.regret(policy) for policy in greedy_policies(env)]

figure = Figure(layout="constrained")
ax = figure.subplots()
for n, regrets in curves.items():
    ax.plot(range(0, EPISODES + 1, SCORED_EVERY), regrets, label=f"{n} × {n} torus")
ax.set(xlabel="episodes", ylabel="regret of the greedy policy")
ax.legend()
figure.savefig("regret.png")
