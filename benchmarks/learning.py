"""The learners and the environment, beside Gymnasium's loops and plain Python dictionaries.

A slow peer plays fewer episodes, and its time is scaled up to ours.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from operator import itemgetter
from typing import Any

import gymnasium

import cayley
import solvers
from benchmarks.harness import Row, best_time, in_new_process
from cayley import gallery

GYMNASIUM_EPISODES = 10_000
LEARNED = {
    "blackjack": lambda: gallery.blackjack().expand(),
    "8 pancakes": lambda: gallery.pancake(8).expand(),
    "7 pancakes with slip": lambda: gallery.pancake(7, slip=0.2).expand(),
    "Rubik's cube, scrambles of 3, unexpanded": lambda: gallery.rubiks_cube(scramble=3),
}


def run(only: str) -> Iterator[Row]:
    for work, measure in _plan():
        if only.casefold() in work.casefold():
            yield measure(work)


def _plan() -> Iterator[tuple[str, Callable[[str], Row]]]:
    stick = {"policy": lambda hand: "stick" if hand[0] >= 20 else "hit"}
    predictors = {
        "Monte Carlo prediction": (solvers.mc_prediction, stick, 1000),
        "Every-visit prediction": (solvers.mc_prediction, stick | {"every_visit": True}, 1000),
        "Off-policy prediction": (solvers.mc_prediction, stick | {"behaviour": "uniform"}, 1000),
        "TD(0)": (solvers.td_prediction, stick, 300),
        "TD(λ)": (solvers.td_prediction, stick | {"lam": 0.8}, 300),
        "4-step TD": (solvers.td_prediction, stick | {"n_steps": 4}, 300),
    }
    controllers = {
        "Exploring starts": solvers.mc_exploring_starts,
        "ε-soft control": solvers.mc_control,
        "Off-policy control": solvers.mc_off_policy_control,
        "SARSA": solvers.sarsa,
        "Expected SARSA": solvers.expected_sarsa,
        "Q-learning": solvers.q_learning,
        "Double Q-learning": solvers.double_q_learning,
        "4-step SARSA": partial(solvers.sarsa, n_steps=4),
        "Dyna-Q with 1 planning step": partial(solvers.dyna_q, planning_steps=1),
    }
    learners = predictors | {name: (learner, {}, 300) for name, learner in controllers.items()}
    for name, (learner, keywords, target) in learners.items():
        learn = partial(learner, **keywords)
        yield f"{name}, blackjack, 5 million episodes", partial(_blackjack, learn, 5, target)
    predict = partial(solvers.mc_prediction, **stick)
    yield (
        "Monte Carlo prediction, blackjack, 50 million episodes",
        partial(_blackjack, predict, 50, 1000),
    )
    for name, world, episodes in [
        ("Rubik's cube", _rubik, 30_000),
        ("12 pancakes", _pancakes, 30_000),
        ("the lattice Z²", _lattice, 30_000),
        ("the free group on a, b", _free_group, 30_000),
    ]:
        work = f"Q-learning, unexpanded, {name}, {episodes:,} episodes"
        yield work, partial(_unexpanded, world, episodes)
    for name, make in LEARNED.items():
        yield f"learn, {name}", partial(_learn, make)
    yield "Q-learning in Gymnasium's Taxi, 500 episodes", _taxi
    yield "8 runs of Q-learning on a thread pool, 7 pancakes", _repeated
    yield "Q-learning, unexpanded, 5 million episodes on 6 pancakes", _memory
    for name, task, expand, peer in [
        ("cliff", gallery.cliff, True, "CliffWalking-v1"),
        ("cliff, unexpanded", gallery.cliff, False, "CliffWalking-v1"),
        ("blackjack", gallery.blackjack, True, "Blackjack-v1"),
        ("Rubik's cube, unexpanded", partial(gallery.rubiks_cube, 3), False, "Taxi-v4"),
    ]:
        yield f"50,000 steps of the environment, {name}", partial(_steps, task, expand, peer)


@cache
def _gymnasium_blackjack() -> float:
    """Return the seconds an episode of first-visit prediction takes, as it is usually written."""
    env = gymnasium.make("Blackjack-v1", sab=True)

    def predict() -> float:
        totals, counts, won = defaultdict(float), defaultdict(int), 0.0
        env.reset(seed=0)
        for _ in range(GYMNASIUM_EPISODES):
            hand, over, hands = env.reset()[0], False, []
            while not over:
                hands.append(hand)
                hand, reward, over, _, _ = env.step(int(hand[0] < 20))
            for hand in set(hands):
                totals[hand] += reward
                counts[hand] += 1
            won += reward
        return won / GYMNASIUM_EPISODES

    seconds, mean = best_time(predict, repeats=2)
    assert abs(mean - -0.350111) < 0.04
    return seconds / GYMNASIUM_EPISODES


def _blackjack(learn: Any, millions: int, target: float, work: str) -> Row:
    graph, episodes = gallery.blackjack().expand(), millions * 1_000_000
    learn(graph, episodes=10)
    seconds, estimate = best_time(lambda: learn(graph, episodes=episodes))
    if "policy" in learn.keywords:
        exact = solvers.policy_evaluation(graph, learn.keywords["policy"])
    else:
        exact = solvers.solve(graph, epsilon=estimate.epsilon)
    assert abs(estimate.start_value - exact.start_value) < 0.01
    return Row(work, seconds, "Gymnasium's Blackjack-v1", _gymnasium_blackjack() * episodes, target)


def _learn(make: Callable[[], Any], work: str) -> Row:
    world = make()
    solvers.learn(gallery.cliff(slip=0.1).expand())
    seconds, estimate = best_time(lambda: solvers.learn(world), repeats=1)
    return Row(f"{work}: {estimate.steps:,} steps", seconds)


World = tuple[cayley.Task, list[Callable[[Any], Any]], list[Any], Any, int]
"""A task; and for the dictionary version its moves, its starts, its goal and the most steps."""


def _permuted(task: cayley.Task, radius: int, steps: int) -> World:
    ball = task.expand(radius=radius)
    starts = [ball.element(vertex) for vertex in range(1, len(ball))]
    places = tuple(range(len(starts[0])))
    moves = [itemgetter(*move.apply(places)) for move in task.dynamics().moves]
    return task.replace(start=starts), moves, starts, ball.element(0), steps


def _rubik() -> World:
    return _permuted(gallery.rubiks_cube(), 3, 5)


def _pancakes() -> World:
    return _permuted(gallery.pancake(12), 3, 8)


def _lattice() -> World:
    task = cayley.Task(cayley.abelian({"x": 0, "y": 0}), terminal=(4, 3), step_reward=-1)
    moves = [
        lambda at, x=x, y=y: (at[0] + x, at[1] + y) for x, y in [(1, 0), (-1, 0), (0, 1), (0, -1)]
    ]
    return task, moves, [(0, 0)], (4, 3), 50


def _free_group() -> World:
    def times(letter: str) -> Callable[[str], str]:
        undo = letter.swapcase()
        return lambda word: word[:-1] if word[-1:] == undo else word + letter

    task = cayley.Task("<a, b | >", terminal="a b a^-1 b a b a b", step_reward=-1)
    return task, [times(letter) for letter in "aAbB"], [""], "abAbabab", 12


def _dictionary_q_learning(world: World, episodes: int, epsilon: float) -> int:
    """Learn with a list of values for each state, and return how many steps that took."""
    _, moves, starts, goal, most = world
    count, taken, rng = len(moves), 0, random.Random(0)
    table, uniform = defaultdict(lambda: [0.0] * count), rng.random
    for _ in range(episodes):
        state = starts[int(uniform() * len(starts))]
        row = table[state]
        for _ in range(most):
            action = int(uniform() * count) if uniform() < epsilon else row.index(max(row))
            state, taken = moves[action](state), taken + 1
            if state == goal:
                row[action] = -1.0
                break
            following = table[state]
            row[action] = -1 + max(following)
            row = following
    return taken


def _unexpanded(make: Callable[[], World], episodes: int, work: str) -> Row:
    world = make()
    learn = partial(solvers.q_learning, world[0], 0.2, step_size=1, max_steps=world[-1])
    learn(episodes=10)
    seconds, estimate = best_time(lambda: learn(episodes=episodes), budget=3)
    peer, steps = best_time(lambda: _dictionary_q_learning(world, episodes, 0.2), budget=3)
    assert 0.8 < estimate.steps / steps < 1.25
    return Row(work, seconds, "a dictionary, for this task alone", peer * estimate.steps / steps, 1)


def _taxi(work: str) -> Row:
    env = gymnasium.make("Taxi-v4")

    def by_dictionary() -> int:
        table, rng, steps = defaultdict(lambda: [0.0] * 6), random.Random(0), 0
        for _ in range(500):
            row, over = table[env.reset()[0]], False
            while not over:
                action = rng.randrange(6) if rng.random() < 0.1 else row.index(max(row))
                state, reward, ended, cut, _ = env.step(action)
                row[action] += 0.5 * (reward + (not ended) * max(table[state]) - row[action])
                row, over, steps = table[state], ended or cut, steps + 1
        return steps

    env.reset(seed=0)
    learn = partial(solvers.q_learning, env, 0.1, step_size=0.5)
    learn(episodes=1, max_steps=5)
    seconds, estimate = best_time(lambda: learn(episodes=500), repeats=2)
    peer, steps = best_time(by_dictionary, repeats=2)
    return Row(work, seconds, "a dictionary, for as many steps", peer * estimate.steps / steps)


def _repeated(work: str) -> Row:
    graph = gallery.pancake(7, slip=0.1).expand()
    learn = partial(solvers.q_learning, graph, episodes=20_000)
    learn(episodes=10, max_steps=5)
    with ThreadPoolExecutor(2) as pool:
        repeat = partial(solvers.repeat, solvers.q_learning, graph, runs=8, episodes=20_000)
        seconds, _ = best_time(lambda: repeat(executor=pool), repeats=2)
    peer, _ = best_time(lambda: [learn(seed=seed) for seed in range(8)], repeats=2)
    return Row(work, seconds, "one after another", peer, 1)


def _memory(work: str) -> Row:
    """Show that a hundred times the episodes, among the same states, take little more memory."""
    code = "import cayley, solvers\nsolvers.q_learning(cayley.gallery.pancake(6), episodes={})"
    _, least, _ = in_new_process(code.format(50_000))
    seconds, megabytes, _ = in_new_process(code.format(5_000_000))
    return Row(work, seconds, megabytes=megabytes, megabytes_limit=least + 10)


def _steps(task: Callable[[], cayley.Task], expand: bool, peer: str, work: str) -> Row:
    def play(env: Any) -> None:
        rng, count = random.Random(0), int(env.action_space.n)
        env.reset(seed=0)
        for _ in range(50_000):
            _, _, ended, cut, _ = env.step(int(rng.random() * count))
            if ended or cut:
                env.reset()

    ours, theirs = task().env(expand=expand), gymnasium.make(peer).unwrapped
    seconds, peer_seconds = (best_time(partial(play, env), budget=2)[0] for env in (ours, theirs))
    return Row(work, seconds, f"Gymnasium's {peer}, unwrapped", peer_seconds, 1)
