"""Train an agent of your own on a family of environments, and plot its exact regret."""

import numpy as np
from matplotlib.figure import Figure

import cayley

EPISODES, EVERY = 1500, 50


def train(env, seed=0):
    """Run plain Q-learning, and yield the greedy policy every so often."""
    random = np.random.default_rng(seed)
    q = np.zeros((env.observation_space.n, env.action_space.n))
    env.reset(seed=seed)
    for episode in range(EPISODES + 1):
        if episode % EVERY == 0:
            yield q.argmax(axis=1)
        state, _ = env.reset()
        over = False
        while not over:
            explore = random.random() < 0.1
            action = random.integers(q.shape[1]) if explore else q[state].argmax()
            after, reward, finished, cut, _ = env.step(action)
            target = reward if finished else reward + env.discount * q[after].max()
            q[state, action] += 0.2 * (target - q[state, action])
            state, over = after, finished or cut


curves = {}
for n in 4, 6, 8:
    env = cayley.gallery.torus(n, slip=0.1).replace(discount=0.95).env()
    curves[n] = [env.regret(policy) for policy in train(env)]

figure = Figure(layout="constrained")
ax = figure.subplots()
for n, curve in curves.items():
    ax.plot(range(0, EPISODES + 1, EVERY), curve, label=f"{n} × {n} torus")
ax.set(xlabel="episodes", ylabel="regret of the greedy policy")
ax.legend()
figure.savefig("regret.png")
