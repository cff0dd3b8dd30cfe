"""Sutton and Barto's boxes in plain Python. Each plays one episode, and updates its tables.

They draw the same random numbers as the compiled learners, so that the two can be compared.
"""

import math
from collections import Counter, defaultdict

from solvers.learning.options import seeds

ACTIONS = range(3)
MASK = 2**64 - 1


def mix(bits):
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
    return bits ^ bits >> 31


class Plain:
    def __init__(self, env, discount, epsilon=None, step_size=None, initial_value=0.0):
        self.env = env
        self.gamma = discount
        self.schedule = epsilon
        self.step_size = step_size
        self.V = defaultdict(lambda: initial_value)
        self.Q = defaultdict(lambda: initial_value)
        self.tables = [defaultdict(lambda: initial_value) for _ in range(2)]
        self.updates = Counter()
        self.returns = defaultdict(list)
        self.C = Counter()
        self.pi = Counter()
        self.model = {}
        self.episodes = 0

    def begin(self):
        self.bits = mix(self.episodes ^ seeds(0, 1)[0])
        self.episodes += 1
        self.epsilon = self.schedule and self.schedule(self.episodes)
        return self.env.reset()[0]

    def uniform(self):
        self.bits = self.bits + 0x9E3779B97F4A7C15 & MASK
        return mix(self.bits) % 2**52 / 2**52

    def choice(self, things):
        return list(things)[int(self.uniform() * len(things))]

    def step(self, A):
        after, R, terminated, _, _ = self.env.step(A)
        return R, None if terminated else after

    def best(self, S):
        return [a for a in ACTIONS if self.Q[S, a] == max(self.Q[S, b] for b in ACTIONS)]

    def greedy(self, S):
        best = self.best(S)
        return best[0] if len(best) == 1 else self.choice(best)

    def epsilon_greedy(self, S):
        return self.choice(ACTIONS) if self.uniform() < self.epsilon else self.greedy(S)

    def draw(self, probabilities):
        luck = self.uniform()
        return next(a for a in ACTIONS if luck < sum(probabilities[: a + 1]))

    def alpha(self, key):
        self.updates[key] += 1
        return self.step_size(self.updates[key])

    def v(self, S):
        return 0 if S is None else self.V[S]

    def max_q(self, S):
        return 0 if S is None else max(self.Q[S, a] for a in ACTIONS)

    def generate(self, act):
        S, episode = self.begin(), []
        while S is not None:
            A = act(S)
            R, after = self.step(A)
            episode.append((S, A, R))
            S = after
        return episode

    def mc_prediction(self, policy, behaviour=None, every_visit=False, weighted=True):
        b = behaviour or policy
        episode = self.generate(lambda S: self.draw(b))
        G, W = 0, 1
        for t, (S, A, R) in reversed(list(enumerate(episode))):
            G = self.gamma * G + R
            W *= policy[A] / b[A]
            if every_visit or S not in [step[0] for step in episode[:t]]:
                self.returns[S].append((W, G))
                total = sum(w if weighted else 1 for w, _ in self.returns[S])
                self.V[S] = sum(w * g for w, g in self.returns[S]) / total

    def average_first_visits(self, episode):
        G = 0
        for t, (S, A, R) in reversed(list(enumerate(episode))):
            G = self.gamma * G + R
            if (S, A) not in [step[:2] for step in episode[:t]]:
                self.returns[S, A].append(G)
                self.Q[S, A] = sum(self.returns[S, A]) / len(self.returns[S, A])

    def mc_control(self):
        self.average_first_visits(self.generate(self.epsilon_greedy))

    def mc_exploring_starts(self):
        half_length = (1 + len(self.env.log) / max(self.episodes, 1)) / 2
        S, lead, episode = self.begin(), 1, []
        while self.uniform() * half_length > 1:
            lead += 1
        while S is not None:
            A = self.choice(ACTIONS) if len(episode) < lead else self.greedy(S)
            R, after = self.step(A)
            episode.append((S, A, R))
            S = after
        self.average_first_visits(episode[lead - 1 :])

    def mc_off_policy_control(self):
        episode = self.generate(self.epsilon_greedy)
        b = {
            (S, A): self.epsilon / 3 + (1 - self.epsilon) * (A in self.best(S)) / len(self.best(S))
            for S, A, _ in episode
        }
        G, W = 0, 1
        for S, A, R in reversed(episode):
            G = self.gamma * G + R
            self.C[S, A] += W
            old = self.Q[S, A] if math.isfinite(self.Q[S, A]) else 0
            self.Q[S, A] = old + W / self.C[S, A] * (G - old)
            if self.pi[S] not in self.best(S):
                self.pi[S] = self.best(S)[0]
            if self.pi[S] != A:
                break
            W /= b[S, A]

    def td_prediction(self, policy, lam=0, n_steps=1):
        if n_steps > 1:
            return self.n_step(lambda S: self.draw(policy), n_steps, self.V, lambda S, A: S)
        S, z, alpha = self.begin(), Counter(), {}
        while S is not None:
            R, after = self.step(self.draw(policy))
            delta = R + self.gamma * self.v(after) - self.V[S]
            z[S] += 1
            alpha[S] = self.alpha(S)
            for s in z:
                self.V[s] += alpha[s] * delta * z[s]
                z[s] *= self.gamma * lam
            S = after
        return None

    def sarsa(self, n_steps=1):
        self.n_step(self.epsilon_greedy, n_steps, self.Q, lambda S, A: (S, A))

    def n_step(self, act, n, table, key):
        S = [self.begin()]
        A, R, T = [act(S[0])], [None], math.inf
        for t in range(10**6):
            if t < T:
                reward, after = self.step(A[t])
                R.append(reward)
                S.append(after)
                if after is None:
                    T = t + 1
                else:
                    A.append(act(after))
            tau = t - n + 1
            if tau >= 0:
                times = range(tau + 1, min(tau + n, T) + 1)
                G = sum(self.gamma ** (i - tau - 1) * R[i] for i in times)
                if tau + n < T:
                    G += self.gamma**n * table[key(S[tau + n], A[tau + n])]
                updated = key(S[tau], A[tau])
                table[updated] += self.alpha(updated) * (G - table[updated])
            if tau == T - 1:
                return

    def one_step(self, update):
        S = self.begin()
        while S is not None:
            A = self.epsilon_greedy(S)
            R, after = self.step(A)
            update(S, A, R, after)
            S = after

    def q_update(self, S, A, R, after):
        self.Q[S, A] += self.alpha((S, A)) * (R + self.gamma * self.max_q(after) - self.Q[S, A])

    def q_learning(self):
        self.one_step(self.q_update)

    def expected_sarsa(self):
        def update(S, A, R, after):
            expected = 0
            if after is not None:
                pi = [self.epsilon / 3] * 3
                pi[self.best(after)[0]] += 1 - self.epsilon
                expected = sum(pi[a] * self.Q[after, a] for a in ACTIONS)
            self.Q[S, A] += self.alpha((S, A)) * (R + self.gamma * expected - self.Q[S, A])

        self.one_step(update)

    def double_q_learning(self):
        def update(S, A, R, after):
            side = self.choice(range(2))
            Q1, Q2 = self.tables[side], self.tables[1 - side]
            ahead = 0 if after is None else Q2[after, max(ACTIONS, key=lambda a: Q1[after, a])]
            Q1[S, A] += self.alpha((S, A, side)) * (R + self.gamma * ahead - Q1[S, A])
            self.Q[S, A] = (Q1[S, A] + Q2[S, A]) / 2

        self.one_step(update)

    def dyna_q(self, planning_steps):
        def update(S, A, R, after):
            self.q_update(S, A, R, after)
            self.model.setdefault(S, {})[A] = R, after
            for _ in range(planning_steps):
                s = self.choice(self.model)
                a = self.choice(self.model[s])
                r, following = self.model[s][a]
                alpha = self.step_size(self.updates[s, a])
                self.Q[s, a] += alpha * (r + self.gamma * self.max_q(following) - self.Q[s, a])

        self.one_step(update)
